// Coordinates for a model near its estimate, with exactly one for each parameter that is free to
// move. The information is a matrix in these coordinates, and the delta method leads back from
// them.
//
// They are some of the free coordinates of the parameters' manifolds (see node/manifold.h). A tied
// parameter has them once, and a fixed, derived or structural value has none. A change of a slope
// leaves the linear predictor at the predictors' means as it is. A predictor far from 0, such as a
// year, would otherwise make its slope and the intercept nearly collinear. Covariances that
// share a form have the coordinates of a FormChart, which come last.
#ifndef EMFOLD_WORKER_MODEL_UNCERTAINTY_MINIMAL_COORDINATES_H_
#define EMFOLD_WORKER_MODEL_UNCERTAINTY_MINIMAL_COORDINATES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/model/compiled/model.h"
#include "worker/model/uncertainty/form_chart.h"

namespace emfold {

class MinimalCoordinates {
 public:
  struct Coordinate {
    // A FormChart's coordinates all have the block and the position of its first value.
    const ParameterBlock* block;
    // A position in the model's flat array of parameters.
    int64_t position;
    // A change that moves the distribution by about a standard deviation, or a log by 1.
    double scale;
  };

  // A parameter that has coordinates, and the other units' parameters that are tied to it.
  struct FreeBlock {
    const ParameterBlock* block;
    std::vector<const ParameterBlock*> tied;
  };

  // The model must outlive this. The units that `is_held` marks get no coordinates, and nor does
  // what is tied to them.
  MinimalCoordinates(const Model& model, std::vector<double> estimate,
                     const std::vector<bool>& is_held);

  const Model& model() const { return model_; }
  const std::vector<double>& estimate() const { return estimate_; }
  const std::vector<FreeBlock>& blocks() const { return blocks_; }
  int size() const { return static_cast<int>(coordinates_.size()); }
  const Coordinate& operator[](int j) const { return coordinates_[j]; }

  // The coordinates of the estimate.
  std::vector<double> Origin() const;
  std::vector<double> ParametersAt(std::span<const double> point) const;

  // The chain rule. `gradient` is a function's derivative by the parameters, as ObjectiveGradient
  // lays it out, at `parameters`, which are those at `point`. Returns that by the coordinates.
  std::vector<double> GradientAt(std::span<const double> point, std::span<const double> parameters,
                                 std::span<const double> gradient) const;

 private:
  // A slope's change, times `mean`, is taken off the intercept.
  struct Centring {
    int64_t intercept;
    int64_t slope;
    double mean;
  };

  void AddBlock(FreeBlock free_block, std::span<const double> sensitivities);
  void AddChart(const FormGroup& group);
  void CentreIntercept(const Unit& unit);
  const FreeBlock* Find(const ParameterBlock& block) const;
  std::vector<double> FreeAt(std::span<const double> point) const;

  const Model& model_;
  std::vector<double> estimate_;
  // The manifolds' coordinates of the estimate.
  std::vector<double> free_;
  std::vector<FreeBlock> blocks_;
  std::vector<Coordinate> coordinates_;
  std::vector<Centring> centrings_;
  std::vector<FormChart> charts_;
  // How many coordinates come before those of the charts.
  int plain_size_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_UNCERTAINTY_MINIMAL_COORDINATES_H_
