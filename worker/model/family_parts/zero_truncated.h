// ZeroTruncated makes a family of counts conditional on a count above 0: p(x) / (1 - p(0)). The
// count families make their nodes with MakeCounts, which applies it if the spec says
// zero_truncated=true. It models the length of a group, for example, because a group with no rows
// is never seen.
//
// The statistics are those of the plain family. Each row that was seen stands for p(0) / (1 - p(0))
// zeros that were not, so the M-step is the plain one with those zeros added (Dempster, Laird and
// Rubin, 1977, section 4.2).
#ifndef EMFOLD_WORKER_MODEL_FAMILY_PARTS_ZERO_TRUNCATED_H_
#define EMFOLD_WORKER_MODEL_FAMILY_PARTS_ZERO_TRUNCATED_H_

#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/functional/function_ref.h"
#include "worker/model/node/draw.h"
#include "worker/model/node/family.h"
#include "worker/model/node/update_group.h"

namespace emfold {

// What truncation needs to know of a family of counts.
class CountDistribution {
 public:
  virtual ~CountDistribution() = default;

  // log p(0).
  virtual double LogOfZero(const double* parameters) const = 0;
  // p(x + 1) / p(x).
  virtual double RatioOfNext(const double* parameters, double x) const = 0;
  // Adds rows of 0 to a copy's statistics.
  virtual void AddZeros(double weight, double* statistics) const = 0;
};

// Finds the number of unseen zeros together with the parameters. `update` is the plain M-step, and
// each member has `statistics` values.
void UpdateWithUnseenZeros(const CountDistribution& counts, const UpdateGroup& group,
                           int64_t statistics, absl::FunctionRef<void(const UpdateGroup&)> update);

// Draws a count above 0, from a distribution with this log p(0) and these ratios p(x + 1) / p(x).
// It repeats `draw` until that gives one. If most of the distribution is at 0, that would be slow,
// so it inverts the distribution function instead.
double DrawAboveZero(double log_of_zero, absl::FunctionRef<double(double)> ratio_of_next,
                     absl::FunctionRef<double()> draw, KeyedRandom& random);

// `Counts` is a NumericNode of one column, and a CountDistribution.
template <typename Counts>
class ZeroTruncated final : public Counts {
 public:
  using Counts::Counts;

  // The last coefficient is log(1 - p(0)).
  Node::Needs needs() const override {
    Node::Needs needs = Counts::needs();
    ++needs.coefficients;
    return needs;
  }

  void Prepare(const double* parameters, double* coefficients) const override {
    Counts::Prepare(parameters, coefficients);
    const double above_zero = ShareAboveZero(parameters);
    // If p(0) is 1, the plain family already makes every count above 0 impossible.
    coefficients[last_coefficient()] = above_zero > 0 ? std::log(above_zero) : 0;
  }

  void Score(const Frame& frame, Tile scores) const override {
    Counts::Score(frame, scores);
    const double* x = frame.block.Numbers(this->Input()).values;
    for (int c = 0; c < scores.lines; ++c) {
      const double log_above_zero = this->Coefficients(frame)[c][last_coefficient()];
      for (int i = 0; i < frame.block.real_rows; ++i) {
        if (x[i] > 0) scores[c][i] -= log_above_zero;
        if (x[i] == 0) scores[c][i] = kImpossible;
      }
    }
  }

  bool Update(const UpdateGroup& group) const override {
    UpdateWithUnseenZeros(*this, group, this->place().statistics.size,
                          [this](const UpdateGroup& completed) { Counts::Update(completed); });
    return false;
  }

  // It is the plain gradient of the rows together with the zeros that they stand for.
  void Gradient(const double* statistics, const double* parameters,
                double* gradient) const override {
    const double above_zero = ShareAboveZero(parameters);
    if (above_zero <= 0) return;
    std::vector<double> completed(statistics, statistics + this->place().statistics.size);
    this->AddZeros(statistics[0] * std::exp(this->LogOfZero(parameters)) / above_zero,
                   completed.data());
    Counts::Gradient(completed.data(), parameters, gradient);
  }

  void Sample(int copy, Draw& draw) const override {
    const double* parameters = this->Parameters(draw, copy);
    const auto ratio_of_next = [&](double x) { return this->RatioOfNext(parameters, x); };
    const auto draw_plain = [&] {
      Counts::Sample(copy, draw);
      return draw.Recall(this->Input());
    };
    draw.Set(this->Input(), {.number = DrawAboveZero(this->LogOfZero(parameters), ratio_of_next,
                                                     draw_plain, draw.random)});
  }

 private:
  double Mean(const double* parameters, int column) const override {
    const double above_zero = ShareAboveZero(parameters);
    return above_zero > 0 ? Counts::Mean(parameters, column) / above_zero : 1;
  }

  double ShareAboveZero(const double* parameters) const {
    return -std::expm1(this->LogOfZero(parameters));
  }
  int64_t last_coefficient() const { return this->place().coefficients.size - 1; }
};

// For Family::make.
template <typename Counts>
std::unique_ptr<Node> MakeCounts(NodeConfig& config) {
  return IsZeroTruncated(config.spec()) ? Make<ZeroTruncated<Counts>>(config)
                                        : Make<Counts>(config);
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILY_PARTS_ZERO_TRUNCATED_H_
