// Armadillo's mixtures of Gaussians, behind a C function that armadillo.py calls.
#include <armadillo>

namespace {

template <typename Mixture, typename Covariances>
double Fit(const arma::mat& rows, const arma::mat& means, const Covariances& covariances,
           int iterations) {
  Mixture mixture;
  mixture.set_params(means, covariances,
                     arma::normalise(arma::ones<arma::rowvec>(means.n_cols), 1));
  mixture.learn(rows, means.n_cols, arma::eucl_dist, arma::keep_existing, /*km_iter=*/0, iterations,
                /*var_floor=*/0, /*print_mode=*/false);
  return mixture.sum_log_p(rows);
}

}  // namespace

// From equal weights and identity covariances. Returns the log-likelihood.
extern "C" double FitGaussians(double* rows, int row_count, double* means, int components, int size,
                               bool is_full, int iterations) {
  const arma::mat data(rows, size, row_count, /*copy_aux_mem=*/false);
  const arma::mat centres(means, size, components);
  if (!is_full)
    return Fit<arma::gmm_diag>(data, centres, arma::mat(size, components, arma::fill::ones),
                               iterations);
  arma::cube identities(size, size, components);
  identities.each_slice() = arma::eye(size, size);
  return Fit<arma::gmm_full>(data, centres, identities, iterations);
}
