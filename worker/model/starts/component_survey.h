// Finds which of a fit's top-level components to split, and which to drop, so that the fit can
// start a model with one component more or fewer. The ranks draw a RowSample in which each row has
// its likeliest component, and rank 0 studies it. Both sides build the same layout.
//
// Dropping a component whose posteriors are r_i, and scaling up the other weights, costs about
//
//   sum over i of w_i (-log(1 - r_i) - r_i).
//
// Only the rows where it is the likeliest add much to that. For splits, see principal_cuts.h.
#ifndef EMFOLD_WORKER_MODEL_STARTS_COMPONENT_SURVEY_H_
#define EMFOLD_WORKER_MODEL_STARTS_COMPONENT_SURVEY_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/model/starts/cut.h"
#include "worker/model/starts/row_sample.h"

namespace emfold {

class ComponentSurvey {
 public:
  // Neither list has the noise.
  struct Findings {
    // The most promising first, except that no component has a second before all have had a first.
    std::vector<Cut> cuts;
    // Every component, the cheapest to drop first.
    std::vector<int> drops;
  };

  // The root must have components. It shares out about `rows` rows or steps.
  ComponentSurvey(const Model& model, int64_t rows);

  // The number of values in a sample, which starts as zeros.
  int64_t size() const { return sample_.size(); }
  // Offers a block of rows, or a page of steps, with their weights.
  void Offer(const Block& block, std::span<const double> weights, ConstTile posteriors,
             double* sample) const;
  void Merge(const double* other, double* sample) const { sample_.Merge(other, sample); }
  Findings Read(const double* sample) const;

 private:
  int components_;
  RootCoordinates coordinates_;
  RowSample sample_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_STARTS_COMPONENT_SURVEY_H_
