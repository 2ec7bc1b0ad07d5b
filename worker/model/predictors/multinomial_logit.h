// MultinomialLogit makes the probabilities of K outcomes depend on predictors. It serves the labels
// of `categorical`, a mixture's weights, each row of an hmm's transitions, and zero inflation.
//
//   p_k = exp(eta_k) / sum over j of exp(eta_j),   with eta_0 = 0
//
// Outcome k > 0 is output k - 1 of a QuadraticModel, which the owner uses for the M-step. With n_k
// a row's weight on outcome k and n their sum, the row has
//
//   g_k = n_k - n p_k,   h_kj = n p_k ([k = j] - p_j).
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_MULTINOMIAL_LOGIT_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_MULTINOMIAL_LOGIT_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "worker/kernels/tile.h"
#include "worker/model/predictors/design.h"
#include "worker/model/predictors/design_block.h"
#include "worker/model/predictors/quadratic_model.h"

namespace emfold {

// In these methods `offsets` may be null. Otherwise it has a value to add to each outcome's eta: 0,
// or kImpossible for a structural zero. A tile has a line for each outcome.
class MultinomialLogit {
 public:
  // `layout` has K - 1 outputs, and so starts at the values of outcome 1.
  MultinomialLogit(const Design& design, const LinearLayout& layout, int64_t statistics_at)
      : model_(design, layout, {}, statistics_at) {}

  const QuadraticModel& model() const { return model_; }
  int outcomes() const { return model_.outputs() + 1; }

  int64_t prepared_size() const { return model_.design().PreparedSize(model_.outputs()); }
  void Prepare(const double* parameters, double* prepared) const {
    model_.design().Prepare(model_.layout(), parameters, prepared);
  }

  // Each row's probabilities, or their logs. A dropped row gets equal ones. The block must be
  // centred on `prepared`.
  void Probabilities(const DesignBlock& block, const double* prepared, const double* offsets,
                     Tile probabilities) const;
  void LogProbabilities(const DesignBlock& block, const double* prepared, const double* offsets,
                        Tile logs) const;
  // The probabilities for the terms that a CovariateReader gives.
  std::vector<double> ProbabilitiesAt(const double* parameters, std::span<const TermValue> terms,
                                      const double* offsets = nullptr) const;

  // Adds the rows to a copy's statistics. counts[k][i] is row i's weight on outcome k.
  void Accumulate(const DesignBlock& block, ConstTile probabilities, ConstTile counts,
                  double* statistics) const;

  // CheckPredictors, on the curvature of the output that has the most.
  absl::Status CheckData(const Member& pooled, const std::string& outcome) const;

 private:
  void Logits(const DesignBlock& block, const double* prepared, const double* offsets,
              Tile logits) const;

  QuadraticModel model_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_MULTINOMIAL_LOGIT_H_
