// Measures the observed information by differences of the objective's gradient, which each E-step
// gives (Jamshidian and Jennrich, "Standard errors for EM estimation", 2000). It makes no passes
// itself: its caller asks for the next points, evaluates them together, and hands back the results.
//
// For p coordinates, forward differences take p + 1 E-steps, and nearly always suffice. If they
// show a nearly singular matrix, or a point short of the maximum, Newton's method first moves to
// the maximum, and central differences are taken there. Only that tells a flat ridge from a gentle
// one.
#ifndef EMFOLD_WORKER_MODEL_UNCERTAINTY_INFORMATION_BY_DIFFERENCES_H_
#define EMFOLD_WORKER_MODEL_UNCERTAINTY_INFORMATION_BY_DIFFERENCES_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/model/math/linear_algebra.h"
#include "worker/model/uncertainty/information.h"
#include "worker/model/uncertainty/minimal_coordinates.h"

namespace emfold {

class InformationByDifferences {
 public:
  struct Options {
    // What the objective is multiplied by, and the number of rows that it then stands for.
    double weight_scale = 1;
    double rows = 1;
    // Whether EM stopped by its tolerance.
    bool has_converged = true;
  };

  enum class Outcome : uint8_t { kMeasured, kShortOfMaximum, kSaddle, kNotFinite };

  // `coordinates` must outlive this. If they are empty, there is nothing to measure or to receive.
  InformationByDifferences(const MinimalCoordinates& coordinates, const Options& options);

  bool has_ended() const { return phase_ == Phase::kEnded; }
  // The E-steps so far, and how many more can be made before any of their results is known.
  int evaluations() const { return evaluations_; }
  int CountPending() const;
  // The parameters of a pending E-step, counted from 0.
  std::vector<double> PendingParameters(int pending) const;
  // Takes the result of the first pending E-step.
  void Receive(double log_likelihood, std::span<const double> statistics);

  // The rest require has_ended().
  Outcome outcome() const { return outcome_; }
  const Information& information() const { return information_; }
  // Where the information was measured, and that point after a forward step in one coordinate.
  const std::vector<double>& point() const { return point_; }
  std::vector<double> StepForward(int coordinate) const;

  void Serialise(auto& archive) {
    archive(phase_, outcome_, next_, evaluations_, measurements_, scales_, point_, gradient_,
            objective_, first_objective_, step_, measured_.values(), information_);
  }

 private:
  enum class Phase : uint8_t { kCentre, kForward, kNewton, kCentral, kEnded };

  std::vector<double> Moved(int coordinate, double share_of_scale) const;
  std::vector<double> PendingPoint(int pending) const;
  void ReceiveDifference(const std::vector<double>& gradient);
  void ReceiveNewtonStep(std::vector<double> point, double objective, std::vector<double> gradient);
  void Assess();
  void Begin(Phase phase);
  void End(Outcome outcome);

  const MinimalCoordinates& coordinates_;
  Options options_;
  Phase phase_ = Phase::kCentre;
  Outcome outcome_ = Outcome::kMeasured;
  // The E-steps of this phase and of all, and how many matrices have been measured.
  int next_ = 0;
  int evaluations_ = 0;
  int measurements_ = 0;
  // The steps are shares of these.
  std::vector<double> scales_;
  std::vector<double> point_;
  std::vector<double> gradient_;
  double objective_ = 0;
  double first_objective_ = 0;
  // Newton's next step from `point_`.
  std::vector<double> step_;
  SquareMatrix measured_;
  Information information_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_UNCERTAINTY_INFORMATION_BY_DIFFERENCES_H_
