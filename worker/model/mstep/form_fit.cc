#include "worker/model/mstep/form_fit.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>

#include "worker/base/pausable_task.h"
#include "worker/model/math/common_axes.h"
#include "worker/model/math/linear_algebra.h"

namespace emfold {
namespace {

using Values = std::vector<double>;

// Volumes and their common shape alternate until no volume changes by this share.
constexpr double kVolumeTolerance = 1e-8;
constexpr int kMaxAlternations = 20;

// Common axes are swept until a sweep gains this share of what the first did.
constexpr double kShareOfFirstGain = 0.01;
constexpr double kNegligibleGain = 1e-15;
constexpr int kMaxSweeps = 4;

// Rounding can leave a variance along an axis at or under 0. It is raised to this share of the
// greatest.
constexpr double kLeastShareOfVariance = 1e-30;

// The arithmetic of variances along fixed axes.
struct Diagonal {
  static double Columns(const Values& values) { return static_cast<double>(values.size()); }
  static double Trace(const Values& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
  }
  static std::optional<Values> Inverse(Values values) {
    for (double& value : values) value = 1 / value;
    return values;
  }
  static double Volume(const Values& values) {
    double logs = 0;
    for (const double value : values) logs += std::log(value);
    return std::exp(logs / Columns(values));
  }
};

// The same for whole matrices.
struct Full {
  static double Columns(const Values& values) { return std::sqrt(values.size()); }
  static SquareMatrix Matrix(const Values& values) {
    return {static_cast<int>(Columns(values)), values.data()};
  }
  static double Trace(const Values& values) { return Matrix(values).Trace(); }
  static std::optional<Values> Inverse(const Values& values) {
    const std::optional<SquareMatrix> factor = Cholesky(Matrix(values));
    if (!factor) return std::nullopt;
    return std::move(Gram(InverseOfLower(*factor)).values());
  }
  static double Volume(const Values& values) {
    const std::optional<SquareMatrix> factor = Cholesky(Matrix(values));
    if (!factor) return std::nan("");
    double logs = 0;
    for (int j = 0; j < factor->size(); ++j) logs += 2 * std::log((*factor)[j][j]);
    return std::exp(logs / factor->size());
  }
};

Values Scaled(double factor, Values values) {
  for (double& value : values) value *= factor;
  return values;
}

Values KeptPositive(Values variances) {
  const double least = kLeastShareOfVariance * std::ranges::max(variances);
  for (double& variance : variances) variance = std::max(variance, least);
  return variances;
}

// Rounding can leave a very flat matrix short of positive definite.
void KeepDefinite(Values& matrix) {
  const auto stride = static_cast<size_t>(Full::Columns(matrix)) + 1;
  for (const double lift : {1e-14, 1e-12, 1e-10}) {
    if (Cholesky(Full::Matrix(matrix))) return;
    for (size_t at = 0; at < matrix.size(); at += stride) matrix[at] *= 1 + lift;
  }
}

// The matrix with these variances along the rows of `axes`.
Values AlongAxes(const Values& variances, const SquareMatrix& axes) {
  PausableTask::PausePoint();
  SquareMatrix matrix(axes.size());
  for (int j = 0; j < axes.size(); ++j) matrix.AddOuter(variances[j], axes[j]);
  return std::move(matrix.values());
}

std::vector<SquareMatrix> Matrices(const Covariances& covariances) {
  std::vector<SquareMatrix> matrices;
  for (const Values& values : covariances) matrices.push_back(Full::Matrix(values));
  return matrices;
}

class FormFit {
 public:
  FormFit(CovarianceForm form, std::span<const double> shares, const Covariances& before,
          int max_sweeps)
      : form_(form), shares_(shares), before_(before), max_sweeps_(max_sweeps) {}

  Covariances Fit(const Covariances& estimates) const {
    if (form_.is_diagonal()) return FitScales<Diagonal>(estimates);
    if (form_.orientation == form_.shape) return FitScales<Full>(estimates);
    return form_.orientation == CovarianceForm::kEqual ? FitCommonAxes(estimates)
                                                       : FitOwnAxes(estimates);
  }

 private:
  // Fits the volumes and the shapes, where no axes have to be found.
  template <typename Kind>
  Covariances FitScales(const Covariances& estimates) const {
    const bool shares_volume = form_.volume == CovarianceForm::kEqual;
    if (form_.shape == CovarianceForm::kVariable)
      return shares_volume ? FitEqualVolumes<Kind>(estimates) : estimates;
    if (!shares_volume) return FitProportional<Kind>(estimates);
    return {estimates.size(), WeightedSum(estimates, shares_)};
  }

  // Each estimate is rescaled to the mean of their volumes.
  template <typename Kind>
  Covariances FitEqualVolumes(Covariances estimates) const {
    Values volumes(estimates.size());
    std::ranges::transform(estimates, volumes.begin(), Kind::Volume);
    const double mean = std::inner_product(volumes.begin(), volumes.end(), shares_.begin(), 0.0);
    for (size_t k = 0; k < estimates.size(); ++k)
      estimates[k] = Scaled(mean / volumes[k], std::move(estimates[k]));
    return estimates;
  }

  // C_k = v_k A, by turns of A = sum of w_k S_k / v_k and v_k = trace(inverse(A) S_k) / columns.
  template <typename Kind>
  Covariances FitProportional(const Covariances& estimates) const {
    const size_t count = estimates.size();
    Values volumes(count);
    std::ranges::transform(before_, volumes.begin(),
                           form_.is_diagonal() ? Diagonal::Trace : Full::Trace);
    Values weights(count);
    Values common;
    double change = HUGE_VAL;
    for (int turn = 0; turn < kMaxAlternations && change > kVolumeTolerance; ++turn) {
      PausableTask::PausePoint();
      std::ranges::transform(shares_, volumes, weights.begin(), std::divides());
      common = WeightedSum(estimates, weights);
      const std::optional<Values> inverse = Kind::Inverse(common);
      if (!inverse) break;
      change = 0;
      for (size_t k = 0; k < count; ++k) {
        const double volume =
            std::inner_product(inverse->begin(), inverse->end(), estimates[k].begin(), 0.0) /
            Kind::Columns(common);
        change = std::max(change, std::abs((volume / std::exchange(volumes[k], volume)) - 1));
      }
    }
    Covariances fitted;
    for (const double volume : volumes) fitted.push_back(Scaled(volume, common));
    return fitted;
  }

  // Each component keeps its estimate's eigenvectors, matched by the order of their eigenvalues.
  Covariances FitOwnAxes(const Covariances& estimates) const {
    std::vector<SquareMatrix> axes;
    Covariances variances;
    for (const Values& estimate : estimates) {
      PausableTask::PausePoint();
      Eigensystem system = Decompose(Full::Matrix(estimate));
      axes.push_back(std::move(system.vectors));
      variances.push_back(KeptPositive(std::move(system.values)));
    }
    Covariances fitted = FitScales<Diagonal>(variances);
    for (size_t k = 0; k < fitted.size(); ++k) fitted[k] = AlongAxes(fitted[k], axes[k]);
    return fitted;
  }

  Covariances FitCommonAxes(const Covariances& estimates) const {
    CommonAxes common(Matrices(estimates), CommonEigenvectors(Matrices(before_)));
    Covariances fitted = FitVariancesAlong(common);
    double enough = kNegligibleGain;
    for (int sweep = 0; sweep < max_sweeps_; ++sweep) {
      PausableTask::PausePoint();
      Covariances costs = std::move(fitted);
      for (size_t k = 0; k < costs.size(); ++k) {
        for (double& cost : costs[k]) cost = shares_[k] / cost;
      }
      const double gain = common.Sweep(costs);
      fitted = FitVariancesAlong(common);
      if (gain <= enough) break;
      enough = std::max(enough, kShareOfFirstGain * gain);
    }
    for (Values& each : fitted) each = AlongAxes(each, common.axes());
    return fitted;
  }

  Covariances FitVariancesAlong(const CommonAxes& common) const {
    Covariances variances;
    for (int k = 0; k < std::ssize(shares_); ++k)
      variances.push_back(KeptPositive(common.Diagonal(k)));
    return FitScales<Diagonal>(variances);
  }

  CovarianceForm form_;
  std::span<const double> shares_;
  const Covariances& before_;
  int max_sweeps_;
};

}  // namespace

std::vector<double> WeightedSum(const Covariances& terms, std::span<const double> weights) {
  Values sum(terms[0].size());
  for (size_t k = 0; k < terms.size(); ++k) {
    for (size_t at = 0; at < sum.size(); ++at) sum[at] += weights[k] * terms[k][at];
  }
  return sum;
}

Covariances FitForm(CovarianceForm form, const Covariances& estimates,
                    std::span<const double> shares, const Covariances& before, bool holds_axes) {
  Covariances fitted = FormFit(form, shares, before, holds_axes ? 0 : kMaxSweeps).Fit(estimates);
  if (!form.is_diagonal()) std::ranges::for_each(fitted, KeepDefinite);
  return fitted;
}

}  // namespace emfold
