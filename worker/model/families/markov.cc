#include "worker/model/families/markov.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "worker/base/pausable_task.h"
#include "worker/base/thread_pool.h"
#include "worker/model/family_parts/label_node.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kInitial, kTransitions };

// The parameters, their logs and their counts all form a table with a column for each label. Row 0
// is for the first step, and row 1 + i for the step after label i: an input's category is its row.

// The part of a sequence from its start or one known label to the next known label.
struct Link {
  // The row of the table for the earlier label, or 0 at the start.
  int from;
  // The cells between them, which are missing.
  Range gap;
  // The column of the table for the later label, or -1 if the sequence ends first.
  int to;
};

// Forward-backward over the missing steps of a link, given both its ends (a Markov bridge).
// `backward_` has, for each step and label, the probability of going on to the link's end, scaled
// so that each step's largest is 1.
class Bridge {
 public:
  Bridge(ConstTile table, const Link& link)
      : table_(table),
        link_(link),
        size_(static_cast<int>(table.stride)),
        backward_(link.gap.size() * size_) {
    const int64_t last = link.gap.size() - 1;
    for (int64_t t = last; t >= 0; --t) {
      PausableTask::PausePoint();
      const std::span<double> backward(&backward_[t * size_], size_);
      for (int i = 0; i < size_; ++i) {
        backward[i] = link.to < 0 ? 1 : table[1 + i][link.to];
        if (t < last && link.to >= 0) backward[i] = ProbabilityOfEnd(1 + i, t + 1);
      }
      // A long gap would underflow.
      const double top = std::ranges::max(backward);
      log_probability_ += std::log(top);
      for (double& value : backward) value /= top > 0 ? top : 1;
    }
    log_probability_ += std::log(ProbabilityOfEnd(link.from, 0));
  }

  double log_probability() const { return log_probability_; }

  // Calls visit(step, posterior) for each missing step. Adds the expected transitions to `counts`,
  // unless it is empty.
  template <typename Visit>
  void Smooth(double weight, Tile counts, Visit visit) const {
    // By row of the table.
    std::vector<double> before(1 + size_);
    before[link_.from] = 1;
    for (int64_t t = 0; t < link_.gap.size(); ++t) {
      PausableTask::PausePoint();
      std::vector<double> now(1 + size_);
      for (int row = 0; row <= size_; ++row) {
        if (before[row] > 0)
          Propagate(row, t, before[row], &now[1], weight, counts.lines > 0 ? counts[row] : nullptr);
      }
      visit(t, std::span<const double>(now).subspan(1));
      before = std::move(now);
    }
    for (int row = 1; row < counts.lines; ++row) counts[row][link_.to] += weight * before[row];
  }

 private:
  // The scaled probability of the link's end, given the row of the table just before a step.
  double ProbabilityOfEnd(int row, int64_t step) const {
    return std::transform_reduce(table_[row], table_[row + 1], &backward_[step * size_], 0.0);
  }

  void Propagate(int row, int64_t step, double share, double* posterior, double weight,
                 double* counts) const {
    const double to_end = ProbabilityOfEnd(row, step);
    for (int j = 0; to_end > 0 && j < size_; ++j) {
      const double flow = share * (table_[row][j] * backward_[(step * size_) + j] / to_end);
      posterior[j] += flow;
      if (counts != nullptr) counts[j] += weight * flow;
    }
  }

  ConstTile table_;
  Link link_;
  int size_;
  std::vector<double> backward_;
  double log_probability_ = 0;
};

class Markov final : public LabelNode {
 public:
  explicit Markov(NodeConfig& config) : LabelNode(config) {}

  // The coefficients are the probabilities, and then any logs. A Bridge has a line for each step.
  Needs needs() const override {
    return {.coefficients = (keeps_logs() ? 2 : 1) * entries(),
            .statistics = 1 + entries(),
            .values_per_missing_step = size()};
  }

  void Prepare(const double* probabilities, double* coefficients) const override {
    ForEachInnerPart(entries(), entries(), [&](Range part) {
      std::copy_n(probabilities + part.begin, part.size(), coefficients + part.begin);
      for (int64_t j = part.begin; j < part.end && keeps_logs(); ++j)
        coefficients[entries() + j] = std::log(probabilities[j]);
    });
  }

  void Score(const Frame& frame, Tile scores) const override {
    const bool has_logs = keeps_logs();
    for (int c = 0; c < scores.lines; ++c) {
      const ConstTile table = Table(Coefficients(frame)[c] + (has_logs ? entries() : 0));
      const auto log_probability = [&](const Link& link) {
        if (!link.gap.empty()) return BridgeOver(frame, c, link).log_probability();
        return has_logs ? table[link.from][link.to] : std::log(table[link.from][link.to]);
      };
      for (int i = 0; i < frame.block.real_rows; ++i) {
        double sum = 0;
        ForEachLink(frame.block, i, [&](const Link& link) { sum += log_probability(link); });
        scores[c][i] += sum;
      }
    }
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    for (int c = 0; c < weights.lines; ++c) {
      Statistics(frame)[c][kTotalWeight] += totals[c];
      const Tile counts = Table(Statistics(frame)[c] + 1);
      for (int i = 0; i < frame.block.real_rows; ++i) {
        const double weight = weights[c][i];
        if (weight == 0) continue;
        ForEachLink(frame.block, i, [&](const Link& link) {
          if (link.gap.empty()) {
            counts[link.from][link.to] += weight;
          } else {
            BridgeOver(frame, c, link).Smooth(weight, counts, [](int64_t, std::span<const double>) {
            });
          }
        });
      }
    }
  }

  // With n labels there are 1 + n (n + 1) statistics.
  void RestoreStatistics(std::span<const double> saved, double* statistics) const override {
    const auto known = static_cast<int64_t>(std::sqrt(static_cast<double>(saved.size())));
    statistics[0] = saved[0];
    for (int64_t row = 0; row <= known; ++row)
      std::copy_n(&saved[1 + (row * known)], known, statistics + 1 + (row * size()));
  }

  bool Update(const UpdateGroup& group) const override {
    UpdateChain(
        group,
        {.initial = kInitial, .transitions = kTransitions, .states = size(), .first_count = 1});
    return false;
  }

  void Gradient(const double* statistics, const double* probabilities,
                double* gradient) const override {
    ChainGradient(probabilities, size(), statistics + 1, gradient);
  }

  void ExpectStatistics(const double* probabilities, double* statistics) const override {
    ExpectChainCounts(probabilities, size(), statistics + 1);
  }

  void Sample(int copy, Draw& draw) const override {
    int row = 0;
    DrawSteps(draw, [&] { row = 1 + DrawLabel(Table(Parameters(draw, copy))[row], draw); });
  }

 private:
  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const override {
    for (int c = 0; c < weights.lines; ++c) {
      for (int i = 0; i < frame.block.real_rows; ++i) {
        const auto fill = [&](const Link& link) {
          if (link.gap.empty() || weights[c][i] == 0) return;
          BridgeOver(frame, c, link)
              .Smooth(0, {}, [&](int64_t step, std::span<const double> posterior) {
                imputer.AddLabels(Input(), link.gap.begin + step, weights[c][i],
                                  imputer.Keep(posterior));
              });
        };
        fill(ForEachLink(frame.block, i, fill));
      }
    }
  }

  int64_t entries() const { return int64_t{size() + 1} * size(); }
  // Caching the logs pays only while the table fits in the CPU cache. Beyond that, fetching an
  // entry costs about as much as computing its log.
  bool keeps_logs() const { return entries() <= int64_t{1} << 20U; }

  template <typename T>
  BasicTile<T> Table(T* values) const {
    return {.data = values, .lines = size() + 1, .stride = size()};
  }

  Bridge BridgeOver(const Frame& frame, int copy, const Link& link) const {
    return {Table(Coefficients(frame)[copy]), link};
  }

  // Returns the link from the last known label to the end, which has probability 1.
  template <typename Visit>
  Link ForEachLink(const Block& block, int row, Visit visit) const {
    const BoundInput& input = block.inputs[Input()];
    const Range cells = block.CellsOf(Input(), row);
    int from = 0;
    int64_t gap_begin = cells.begin;
    for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
      const int category = input.CategoryOf(cell);
      if (category == 0) continue;
      visit(Link{.from = from, .gap = {.begin = gap_begin, .end = cell}, .to = category - 1});
      from = category;
      gap_begin = cell + 1;
    }
    return {.from = from, .gap = {.begin = gap_begin, .end = cells.end}, .to = -1};
  }
};

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& spec) {
  const int size = spec.categories_size();
  return {{.name = "initial",
           .shape = {size},
           .role = ParameterRole::kProbabilities,
           .domain = Domain::kSimplex,
           .category_axes = 1},
          {.name = "transitions",
           .shape = {size, size},
           .role = ParameterRole::kProbabilities,
           .domain = Domain::kSimplex,
           .category_axes = 2}};
}

}  // namespace

Family MarkovFamily() {
  return {.name = "markov",
          .kind = Family::Kind::kScalar,
          .parameters = Parameters,
          .make = Make<Markov>,
          .steps = Family::Steps::kInOrder,
          .reads_labels = true,
          .support = "a first label and transitions whose probabilities are above 0",
          .advice_on_size = "merge the rare labels, or use hmm(K, categorical(...))"};
}

}  // namespace emfold
