// The observed information I, which is minus the Hessian of the objective in MinimalCoordinates,
// and what it says about each direction. InformationByDifferences measures it.
//
// A coordinate on a boundary is held, and so is one about which the data says nothing. The rest of
// I is scaled to a unit diagonal and split into eigenvectors. Those with an eigenvalue of 0 are the
// directions in which the model is not identified. A function of the parameters is identified if it
// is constant along all of them, and its variance then follows from any generalised inverse of I
// (Rao, "Linear Statistical Inference and its Applications", 1973, section 4a).
#ifndef EMFOLD_WORKER_MODEL_UNCERTAINTY_INFORMATION_H_
#define EMFOLD_WORKER_MODEL_UNCERTAINTY_INFORMATION_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/model/math/linear_algebra.h"
#include "worker/model/uncertainty/minimal_coordinates.h"

namespace emfold {

class Information {
 public:
  enum class Status : uint8_t { kFree, kOnBoundary, kUninformed };

  Information() = default;
  // Row j of `measured` is minus the derivative of `gradient` by coordinate j. If EM has converged,
  // a variance or a shape whose gradient is not 0 must be at a limit of the M-step.
  Information(const MinimalCoordinates& coordinates, const SquareMatrix& measured,
              std::span<const double> gradient, bool has_converged);

  Status status(int coordinate) const { return statuses_[coordinate]; }
  // These two are those of the scaled matrix. The asymmetry shows how exactly it was measured.
  double least_eigenvalue() const { return eigenvalues_[0]; }
  double asymmetry() const { return asymmetry_; }

  // The step towards the maximum, which is damped along nearly flat directions.
  std::vector<double> NewtonStep(std::span<const double> gradient) const;
  // Multiplies by the generalised inverse of I.
  std::vector<double> Solve(std::span<const double> vector) const;
  // Whether a function with this derivative changes along a direction in which I is singular.
  bool IsAlongFlatDirection(std::span<const double> derivative) const;

  void Serialise(auto& archive) {
    archive(statuses_, scales_, eigenvalues_, eigenvectors_, asymmetry_, flat_);
  }

 private:
  std::span<const double> Eigenvector(size_t k) const {
    return std::span(eigenvectors_).subspan(k * scales_.size(), scales_.size());
  }
  std::vector<double> Scaled(std::span<const double> vector) const;
  // Divides by each eigenvalue from number `first` on, but by no less than `least`.
  std::vector<double> Divide(std::span<const double> vector, size_t first, double least) const;

  std::vector<Status> statuses_;
  // 1 / sqrt(I_jj), or 0 for a coordinate that is held.
  std::vector<double> scales_;
  // Smallest first. The first `flat_` count as 0.
  std::vector<double> eigenvalues_;
  std::vector<double> eigenvectors_;
  double asymmetry_ = 0;
  size_t flat_ = 0;
};

double Dot(std::span<const double> a, std::span<const double> b);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_UNCERTAINTY_INFORMATION_H_
