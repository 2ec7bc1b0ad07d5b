#ifndef EMFOLD_SERVER_FIT_SEARCH_EM_RUN_H_
#define EMFOLD_SERVER_FIT_SEARCH_EM_RUN_H_

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "emfold/v1/job.pb.h"
#include "server/cluster/model_session.h"
#include "worker/model/mstep/estimator.h"
#include "worker/model/mstep/extrapolation.h"
#include "worker/model/mstep/thin_components.h"

namespace emfold {

// What the EM runs on one dataset have in common: the M-step, a summary of the data, and the rules
// for stopping.
struct EmContext {
  const Estimator* estimator = nullptr;
  // Describes the data that the runs use, which may be a subsample.
  DataSummary data;
  // The log-likelihood when all the components are alike. A run that does no better has collapsed.
  // Absent where that comparison does not apply.
  std::optional<double> pooled_log_likelihood;
  double tolerance = 0;
  int max_iterations = 0;
  bool accelerates = false;
  // After this many iterations a run stops as if it had converged. Resume can continue it.
  int patience = std::numeric_limits<int>::max();

  // What a search changes.
  void Serialise(auto& archive) {
    archive(data.observations, data.weight, data.weight_of_rows, pooled_log_likelihood, tolerance,
            max_iterations, patience);
  }
};

// An estimate, with the results of the E-step that was run under it.
struct Point {
  Estimate estimate;
  std::vector<double> statistics;
  double log_likelihood = 0;
  // The log-likelihood minus the model's penalty, which comes from its priors.
  double objective = 0;
  // The log-likelihood of the held-out data, if there is any.
  std::optional<double> held_out;
  // The number of M-steps that led to this estimate.
  int iterations = 0;

  void Serialise(auto& archive) {
    archive(estimate, statistics, log_likelihood, objective, held_out, iterations);
  }
};

// One run of EM from one start. It makes no passes itself, so that many runs can share each pass
// over the data: Race takes the parameters from evaluation(), runs the E-step, and gives the result
// to ReceiveEStep, which does the M-step.
//
// With acceleration, a run may replace an EM step by an extrapolated one, called a leap (see
// Extrapolation). A leap that lowers the objective is discarded, and the EM step is taken instead.
//
// A Newton step may overshoot. If one lowers the objective, the run retreats: its next pass tries a
// part of that step. No estimate with a lower objective is accepted.
//
// A run has converged when
//   gain * max(slowness / worth, 1) < tolerance,
// where gain is the last rise in the objective per weighted row. Slowness estimates the gain that
// is left, and worth the gain of the last move, both in EM steps. In plain EM the factor is 1.
class EmRun {
 public:
  EmRun() = default;
  EmRun(int number, Estimate start) : number_(number), next_(std::move(start)) {}
  // Starts from a split-and-merge move. The first pass drives the two halves of the split apart,
  // and the M-step after it gives the starting values.
  EmRun(int number, std::vector<double> parameters, Split split)
      : number_(number),
        next_{.parameters = std::move(parameters)},
        split_(split),
        phase_(Phase::kSplitting) {}

  // The parameters for this run's next E-step.
  ModelSession::Evaluation evaluation() const;
  // Takes the result of the E-step under evaluation(). The run then has new parameters, or has
  // stopped.
  void ReceiveEStep(const ModelSession::Expectation& expectation, std::optional<double> held_out,
                    const EmContext& em_context);
  // Continues a run that converged, if it does not meet the rules for stopping as they now are.
  void Resume(const EmContext& em_context);
  // Stops the run before it has converged.
  void StopEarly(v1::FitResult::StopReason reason, const EmContext& em_context);
  // Checks for a collapse: an empty component, or components that are all alike. If instead it
  // finds thin components, awaits_verdict() turns true. The caller must then score the trials of
  // FindThinComponents and call ReceiveVerdict, before the run continues or is compared.
  void CheckForCollapse(const EmContext& em_context);
  bool awaits_verdict() const { return awaits_verdict_; }
  ThinComponents FindThinComponents(const EmContext& em_context) const;
  // `spurious` describes the spurious component, if there is one.
  void ReceiveVerdict(std::optional<std::string> spurious);

  // Frees what only further iterations would need. Call it once the run has stopped for good.
  void Retire();

  // For memory claims: how many doubles the run holds now, and how many it may after its next pass.
  int64_t values() const;
  int64_t ValuesAfterPass(const EmContext& em_context, bool is_held_out) const;

  int number() const { return number_; }
  bool has_point() const { return !last_.statistics.empty(); }
  const Point& last() const { return last_; }
  // The point to return: the best on held-out data if there is any, and otherwise the last.
  const Point& best() const { return best_held_out_ ? *best_held_out_ : last_; }
  // What runs are ranked by. Higher is better.
  double merit() const { return best().held_out.value_or(best().objective); }
  // The last change in the objective, per weighted row.
  double gain() const { return gain_; }
  v1::FitResult::StopReason stop_reason() const { return stop_reason_; }
  bool stopped() const { return stop_reason_ != v1::FitResult::STOP_REASON_UNSPECIFIED; }
  // Describes the collapse, if one was found.
  const std::optional<std::string>& collapse() const { return collapse_; }

  // Whether an objective is so close to this run's that the two count as the same optimum.
  bool IsAt(double objective) const { return std::abs(objective - last_.objective) < resolution_; }
  // Ranks runs by merit(), except that a collapsed run loses to any other. The lower number wins a
  // tie.
  bool Beats(const EmRun& other) const;

  void Serialise(auto& archive) {
    archive(number_, next_, split_.node, split_.copy, split_.first, split_.second, phase_,
            iterations_, last_, best_held_out_, plain_, extrapolation_, horizon_, gain_,
            resolution_, worth_, slowness_, stop_reason_, collapse_, awaits_verdict_, reversals_,
            retreats_);
  }

 private:
  // Where the parameters in `next_` came from.
  enum class Phase : uint8_t { kSplitting, kStep, kLeap, kRetreat };

  void Accept(const ModelSession::Expectation& expectation, double objective,
              std::optional<double> held_out, const EmContext& em_context);
  void NoteGain(double objective, const EmContext& em_context);
  // Discards a leap that failed, and takes the plain EM step instead.
  void DiscardLeap();
  // Whether `next_` came from a Newton step that went too far.
  bool HasOvershot(double objective, const EmContext& em_context) const;
  void Retreat(const EmContext& em_context);
  // Whether the objective may fall on the way to EM's fixed point.
  bool MayDescend(const Model& model) const;
  // Whether the gain that is left is estimated to be under the tolerance.
  bool IsWithinTolerance(const EmContext& em_context) const;
  void CheckStoppingRules(const EmContext& em_context);
  void ChooseNextEstimate(const EmContext& em_context);

  int number_ = 0;
  // The estimate that the next E-step will use.
  Estimate next_;
  Split split_;
  Phase phase_ = Phase::kStep;
  int iterations_ = 0;
  Point last_;
  // The point with the best held-out log-likelihood so far.
  std::optional<Point> best_held_out_;
  // The plain EM step from `last_`, kept in case a leap fails. Empty while it is in `next_`.
  Estimate plain_;
  Extrapolation extrapolation_;
  // Bounds how far a leap may go, in EM steps. It grows after a success and shrinks after a
  // failure.
  double horizon_ = 4;
  double gain_ = 0;
  // How often the gain has changed sign since the objective last moved by `resolution_`.
  int reversals_ = 0;
  // How often the step from `last_` has been shortened.
  int retreats_ = 0;
  // Objectives that differ by less than this count as equal.
  double resolution_ = 0;
  // As in the class comment. The test of convergence takes the largest of the last three
  // slownesses.
  double worth_ = 1;
  std::array<double, 3> slowness_ = {};
  v1::FitResult::StopReason stop_reason_ = v1::FitResult::STOP_REASON_UNSPECIFIED;
  std::optional<std::string> collapse_;
  bool awaits_verdict_ = false;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SEARCH_EM_RUN_H_
