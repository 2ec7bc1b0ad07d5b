#ifndef EMFOLD_WORKER_MODEL_EVALUATOR_H_
#define EMFOLD_WORKER_MODEL_EVALUATOR_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "worker/base/aligned_vector.h"
#include "worker/model/bound_model.h"

namespace emfold {

inline std::vector<Range> BlocksOf(Range rows) {
  std::vector<Range> blocks;
  for (int64_t first = rows.begin; first < rows.end; first += kBlockRows) {
    blocks.push_back(rows.Intersect({.begin = first, .end = first + kBlockRows}));
  }
  return blocks;
}

// One thread's working memory for taking blocks through a model.
class Evaluator {
 public:
  explicit Evaluator(const BoundModel& bound);

  // Moves to a block. It must start a multiple of kRowGroup after the shard does.
  void Seek(Range rows);

  const BoundModel& bound() const { return bound_; }
  const Block& block() const { return frame_.block; }
  std::span<const double> weights() const { return std::span(weights_).first(block().real_rows); }

  // Returns each row's log-density.
  std::span<const double> Score(const double* coefficients);

  // The rest follow Score.
  double LogLikelihood() const;
  void Accumulate(double* statistics);
  // One line for each component of the top-level mixture, or a single line of ones.
  ConstTile Posteriors();
  // Names the first row of positive weight that has density zero, with the cell at fault.
  absl::Status ExplainImpossibleRow();

  // In place of Score and Accumulate, for a start.
  void AccumulateAssigned(const double* coefficients, Assigner& assigner, double* statistics);

 private:
  int InputToBlame(int row) const;
  std::string DescribeCell(int input, int row) const;

  const BoundModel& bound_;
  AlignedVector<double> scratch_;
  AlignedVector<double> temporary_;
  AlignedVector<double> posteriors_;
  AlignedVector<double> weights_;
  AlignedVector<double> log_densities_;
  double total_weight_ = 0;
  Frame frame_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_EVALUATOR_H_
