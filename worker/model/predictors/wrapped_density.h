// WrappedDensity is the base class of censoring and of truncation at zero. Both change a density's
// likelihood and keep its parameters, so it passes every other call on to the density inside.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_WRAPPED_DENSITY_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_WRAPPED_DENSITY_H_

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "worker/model/predictors/row_density.h"

namespace emfold {

template <typename Inner>
class WrappedDensity : public RowDensity {
 public:
  explicit WrappedDensity(std::unique_ptr<Inner> wrapped) : inner_(std::move(wrapped)) {}

  std::span<const Link> links() const final { return inner_->links(); }
  std::vector<ParameterInfo> shared_parameters() const final { return inner_->shared_parameters(); }
  double Width(const Coordinates& at) const final { return inner_->Width(at); }
  double spread_power() const final { return inner_->spread_power(); }
  double CellsPerEta(const Coordinates& at) const final { return inner_->CellsPerEta(at); }
  Limits LimitsAt(const Coordinates& at, const ColumnSummary& column) const final {
    return inner_->LimitsAt(at, column);
  }
  Coordinates Guess(const ColumnSummary& column) const final { return inner_->Guess(column); }
  double Mean(const Coordinates& at, double trials) const override {
    return inner_->Mean(at, trials);
  }
  double Sample(const Coordinates& at, double trials, KeyedRandom& random) const override {
    return inner_->Sample(at, trials, random);
  }

 protected:
  const Inner& inner() const { return *inner_; }

 private:
  std::unique_ptr<Inner> inner_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_WRAPPED_DENSITY_H_
