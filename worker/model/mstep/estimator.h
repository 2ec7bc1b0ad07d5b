// The M-step of a whole model: turns the statistics that were summed over all the ranks into
// parameters. It runs on rank 0, for a Search or an online update. It calls Estimable::Update once
// for each UnitGroup, which is where units that share a key are pooled, takes a FormStep
// for each FormGroup, and applies the ResolutionFloor.
//
// A fit calls it in this order:
//
//   1. Refine, after each pass under guess(), until it returns false.
//   2. Survey, which makes the pooled fit: every component fitted to all the rows.
//   3. Start, once for each start.
//   4. Step, after each E-step.
#ifndef EMFOLD_WORKER_MODEL_MSTEP_ESTIMATOR_H_
#define EMFOLD_WORKER_MODEL_MSTEP_ESTIMATOR_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "worker/model/compiled/model.h"
#include "worker/model/mstep/resolution_floor.h"

namespace emfold {

// What a fit learns of its data before any model is tried.
struct DataSummary {
  // One for each of the model's inputs.
  std::vector<ColumnSummary> inputs;
  // The number of observations of positive weight, and the sum and the least of those weights.
  int64_t observations = 0;
  double weight = 0;
  double least_weight = 1;
  // The total weight if a sequence counts once for each of its rows.
  double weight_of_rows = 0;
  // The weight that is as much evidence as one row. It is 1 for frequency weights, and
  // (sum of w^2) / (sum of w) for sampling weights.
  double unit_weight = 1;

  // How many of a node's rows have positive weight.
  int64_t RowsOf(const Node& node) const {
    return inputs[node.place().first_input].items[node.place().level];
  }
};

struct Estimate {
  std::vector<double> parameters;
  // The units whose variance reached a floor in the last M-step, in the order of their groups.
  std::vector<int> floored;

  void Serialise(auto& archive) { archive(parameters, floored); }
};

class Estimator {
 public:
  // With a pool, a large M-step is spread over its threads.
  Estimator(std::shared_ptr<const Model> model, const DataSummary& data,
            ThreadPool* pool = nullptr);

  const Model& model() const { return *model_; }
  const std::shared_ptr<const Model>& shared_model() const { return model_; }

  // Saves or restores what Refine and Survey have learnt.
  void Serialise(auto& archive) {
    archive(refinements_, guess_, pooled_statistics_, pooled_parameters_, floors_);
    for (DataProfile& data_profile : data_profiles_) {
      archive(data_profile.survey);
      // Refine lowers these under heavy tails.
      for (ColumnSummary& column : data_profile.columns) archive(column.variance);
    }
  }

  // The parameters under which Survey's and Start's statistics must be taken.
  const std::vector<double>& guess() const { return guess_; }

  // Takes the statistics of each pass before Refine does. Returns an error if the first shows that
  // the data cannot determine the parameters, as with collinear predictors. A fit of no iterations
  // `keeps_given` values, so the data need not determine those.
  absl::Status CheckData(std::span<const double> pooled, bool keeps_given = false) const;
  // Takes the statistics of a pass in which every component got an even share of every row. If it
  // returns true, the guess has moved and the pass must be made again.
  bool Refine(std::span<const double> pooled);
  // Takes the last of those passes, and returns warnings about the data. It must come before Start
  // and Step.
  std::vector<std::string> Survey(std::vector<double> pooled);

  // In place of Refine and Survey, for an online update: makes the pooled fit from statistics that
  // were taken under `parameters`.
  std::vector<std::string> SurveyStatistics(std::span<const double> statistics,
                                            std::span<const double> parameters);
  // After Survey: every component fitted to all the rows.
  const std::vector<double>& pooled() const { return pooled_parameters_; }

  // A start's first estimate, from the statistics of an Assigner's pass. The spec's starting values
  // take precedence.
  Estimate Start(std::vector<double> statistics) const;

  // Raises each probability to at least `share` of its value in the pooled fit, because EM never
  // revives a zero. A rate that may be 0 is raised too, to at most `share`. Fixed parameters and
  // structural probabilities stay as they are.
  std::vector<double> Soften(std::vector<double> parameters, double share) const;

  // One M-step, from statistics taken under `previous`.
  Estimate Step(std::span<const double> statistics, const std::vector<double>& previous) const;

  // Brings parameters that were extrapolated from `stepped` back within the limits that an M-step
  // keeps. The units that were at a floor in `stepped` keep their values from there.
  void Confine(std::span<double> parameters, const Estimate& stepped) const;

  // Warnings about a finished fit, such as separation, from the statistics taken under it.
  std::vector<std::string> Warnings(std::span<const double> statistics,
                                    std::span<const double> parameters) const;

  // Frees what only Start and Confine need.
  void Retire();

 private:
  Member MemberOf(const Unit& unit, const double* statistics, const double* centre,
                  double* parameters, ParameterSet held) const;
  // A member whose parameters are a copy, kept in `own`.
  Member MemberToRead(const Unit& unit, std::span<const double> statistics,
                      std::span<const double> parameters, std::vector<double>& own) const;
  // Returns whether a variance reached a floor.
  bool Update(const UnitGroup& group, ParameterSet Unit::* held, const double* statistics,
              const double* centre, Estimate& estimate) const;
  // Adds rows of this total weight, distributed like the whole data, to a unit's statistics.
  void AddPooled(const Unit& unit, double weight, std::span<double> statistics) const;

  std::shared_ptr<const Model> model_;
  ThreadPool* pool_;
  double least_weight_;
  int refinements_ = 0;
  // These two have an entry for each of Model::nodes.
  std::vector<DataProfile> data_profiles_;
  std::vector<ResolutionFloor> floors_;
  std::vector<double> guess_;
  std::vector<double> pooled_statistics_;
  std::vector<double> pooled_parameters_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_MSTEP_ESTIMATOR_H_
