#include "worker/model/estep/working_memory.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "worker/base/pausable_task.h"
#include "worker/model/compiled/footprint.h"
#include "worker/model/estep/unseen_labels.h"

namespace emfold {
namespace {

// Imputation's entry for a missing cell while its hash table grows, and each component's term in
// the entry for a missing label.
constexpr int64_t kBytesOfCellEstimate = 300;
constexpr int64_t kBytesOfLabelTerm = 40;
// The entries of an unseen label in a map and in a hash table.
constexpr int64_t kBytesOfUnseenLabel = 160;
// A line's position and its start.
constexpr int64_t kBytesToIndexLine = 16;
// A cell or an id as text, with its length.
constexpr int64_t kBytesOfCellText = 24;

// The greatest that `measure` gives for any block, whose observations count from the shard's first.
int64_t MaxOverBlocks(const BoundModel& bound, absl::FunctionRef<int64_t(Range)> measure) {
  const OwnChunks& chunks = bound.shard().chunks();
  int64_t greatest = 0;
  for (int64_t chunk = chunks.all().begin; chunk < chunks.all().end; ++chunk) {
    PausableTask::PausePoint();
    for (const Range block : bound.BlocksOf(chunks.ObservationsOf(chunk)))
      greatest = std::max(greatest, measure(block.Shifted(-chunks.observations().begin)));
  }
  return greatest;
}

// The most steps that one block of a node over sequences has.
int64_t MaxSteps(const BoundModel& bound, const Node& node) {
  const BoundInput& input = bound.inputs()[node.place().first_input];
  const auto down = [&input](int level, Range items) {
    const RowVector<int64_t>& starts = input.levels[level]->starts;
    return Range{.begin = starts[items.begin], .end = starts[items.end]};
  };
  return MaxOverBlocks(bound, [&](Range block) {
    const Range steps = down(0, block);
    if (node.place().level == 1) return steps.size();
    int64_t greatest = 0;
    for (int64_t first = steps.begin; first < steps.end; first += kBlockRows) {
      const Range page = steps.Intersect({.begin = first, .end = first + kBlockRows});
      greatest = std::max(greatest, down(1, page).size());
    }
    return greatest;
  });
}

int64_t LongestOf(const RowVector<int64_t>& starts) {
  int64_t longest = 0;
  for (size_t i = 1; i < starts.size(); ++i) longest = std::max(longest, starts[i] - starts[i - 1]);
  return longest;
}

bool MayHaveGaps(const BoundInput& input) {
  return input.may_be_missing || input.has_unseen_labels;
}

// The longest run of missing or unseen labels in any sequence.
int64_t LongestGap(const BoundInput& input) {
  const Nesting& sequences = *input.levels.back();
  int64_t longest = 0;
  for (int64_t i = 0; MayHaveGaps(input) && i < sequences.size(); ++i) {
    PausableTask::PausePoint();
    int64_t gap = 0;
    for (int64_t cell = sequences[i].begin; cell < sequences[i].end; ++cell) {
      gap = input.CategoryOf(cell) == 0 ? gap + 1 : 0;
      longest = std::max(longest, gap);
    }
  }
  return longest;
}

// Whether the node, like markov, works out a distribution over all its labels for each missing one.
bool BridgesGaps(const Node& node) { return node.needs().values_per_missing_step > 0; }

// The first copy of each bank that reads columns.
std::vector<const Unit*> LeavesOf(const Model& model) {
  std::vector<const Unit*> leaves;
  for (const Unit& unit : model.units()) {
    if (unit.copy == 0 && unit.node->place().is_leaf) leaves.push_back(&unit);
  }
  return leaves;
}

// The temporary memory of one call to the leaf.
int64_t BytesOfLeaf(const BoundModel& bound, const Node& leaf) {
  const BoundInput& input = bound.inputs()[leaf.place().first_input];
  const Node::Needs needs = leaf.needs();
  int64_t values = 0;
  if (needs.values_per_missing_step > 0)
    values += LongestGap(input) * needs.values_per_missing_step;
  if (needs.values_per_distinct_label > 0)
    values += PadRows(LongestOf(input.bags->starts)) * needs.values_per_distinct_label;
  return BytesOfDoubles(values);
}

// The bytes that each missing cell of an input takes, and each unseen label.
struct BytesPerCell {
  int64_t missing = 0;
  int64_t unseen = 0;
};
// The most that the missing cells and unseen labels of any one block take.
int64_t BytesOfGaps(const BoundModel& bound,
                    absl::FunctionRef<BytesPerCell(const Unit&)> per_cell_of) {
  std::vector<std::pair<const BoundInput*, BytesPerCell>> inputs_with_gaps;
  for (const Unit* leaf : LeavesOf(bound.model())) {
    const BytesPerCell per_cell = per_cell_of(*leaf);
    for (int j = leaf->node->place().first_input; j < leaf->node->place().end_input; ++j) {
      const BoundInput& input = bound.inputs()[j];
      if ((per_cell.missing > 0 && input.may_be_missing) || input.has_unseen_labels)
        inputs_with_gaps.emplace_back(&input, per_cell);
    }
  }
  if (inputs_with_gaps.empty()) return 0;
  return MaxOverBlocks(bound, [&inputs_with_gaps](Range block) {
    int64_t bytes = 0;
    for (const auto& [input, per_cell] : inputs_with_gaps) {
      const Range cells = input->CellsOf(block);
      for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
        if (input->IsMissing(cell)) bytes += per_cell.missing;
        if (input->IsUnseen(cell)) bytes += per_cell.unseen;
      }
    }
    return bytes;
  });
}

BytesPerCell BytesPerCellToImpute(const Unit& leaf) {
  int64_t bytes = kBytesOfCellEstimate;
  if (leaf.family->reads_labels) {
    const int64_t kept = leaf.node->needs().values_per_missing_step;
    bytes += leaf.node->place().copies * std::max(leaf.node->components(), 1) *
             (kBytesOfLabelTerm + BytesOfDoubles(kept));
  }
  return {.missing = bytes, .unseen = bytes};
}

// A drawn cell is kept once, or at worst by every particle if it is a lag.
BytesPerCell BytesPerCellToDraw(const Unit& leaf) {
  constexpr int64_t kBytesOfDrawnCell = 80;
  return {.missing = kBytesOfDrawnCell * (LagsOf(*leaf.spec) > 0 ? kParticles : 1)};
}

// Drawing a path keeps a vector of log-densities for each step.
int64_t BytesToDraw(const BoundModel& bound) {
  constexpr int64_t kBytesForStep = 80;
  int64_t bytes = BytesOfGaps(bound, BytesPerCellToDraw);
  for (const Node* node : bound.nodes_with_workspaces()) {
    bytes += (MaxSteps(bound, *node) + kParticles) *
             (kBytesForStep + BytesOfDoubles(node->components()));
  }
  return bytes;
}

BytesPerCell BytesPerCellToWeigh(const Unit& leaf) {
  const size_t labels = leaf.spec->categories_size();
  const auto mixed = static_cast<int64_t>(labels > UnseenLabels::kMaxLabelsToMix ? 1 : labels);
  return {.unseen = kBytesOfUnseenLabel + BytesOfDoubles(mixed)};
}

// Each path keeps at most two cells for each input, since a lag is an input. The text of --future
// is copied a few times, and each of its cells is kept as text and as a value.
int64_t BytesToForecast(const BoundModel& bound, absl::string_view future) {
  constexpr int64_t kBytesForPath = 160;
  constexpr int64_t kBytesForInput = 32;
  constexpr int64_t kBytesForFutureCell = 100;
  const int64_t cells = std::ranges::count(future, ',') + std::ranges::count(future, '\n');
  return (kMaxForecastPaths * (kBytesForPath + (kBytesForInput * std::ssize(bound.inputs())))) +
         (4 * std::ssize(future)) + (kBytesForFutureCell * cells);
}

// An ExpectedColumn has its own evaluator, a column of missing cells, and a block's results.
int64_t BytesToExpect(const BoundModel& bound) {
  const Shard& shard = bound.shard();
  int64_t steps = 0;
  for (const BoundInput& input : bound.inputs()) {
    if (!input.levels.empty()) steps = std::max(steps, LongestOf(input.levels[0]->starts));
  }
  return BytesToEvaluate(bound) + BytesOfDoubles(shard.steps() + steps) +
         (kBytesOfCellText * steps);
}

}  // namespace

int64_t BytesToEvaluate(const BoundModel& bound) {
  const Model& model = bound.model();
  const int components = model.root().components();
  int64_t bytes = BytesOfDoubles(model.sizes().scratch +
                                 ((model.sizes().temporary_lines + components) * kLineStride));
  for (const Node* node : bound.nodes_with_workspaces()) {
    const int64_t steps = MaxSteps(bound, *node);
    const Node::Needs needs = node->needs();
    bytes += needs.workspace->WorkspaceBytes(steps, bound.page_bytes());
    // Only the root is ever decoded.
    if (node == &model.root())
      bytes += BytesOfDoubles(needs.values_per_decoded_page * (steps / kBlockRows));
  }
  int64_t of_leaves = 0;
  for (const Unit* leaf : LeavesOf(model))
    of_leaves = std::max(of_leaves, BytesOfLeaf(bound, *leaf->node));
  return bytes + of_leaves;
}

int64_t BytesToWeighUnseenLabels(const BoundModel& bound) {
  return BytesOfGaps(bound, BytesPerCellToWeigh);
}

int64_t BytesToScoreRows(const BoundModel& bound, const v1::ScoreOptions& options,
                         absl::string_view future_csv) {
  const int64_t bytes = BytesToEvaluate(bound) + BytesToWeighUnseenLabels(bound);
  if (options.has_forecast()) return bytes + BytesToForecast(bound, future_csv);
  if (!options.impute()) return bytes + (options.expected_columns_size() * BytesToExpect(bound));
  if (options.has_draws())
    return bytes + BytesOfGaps(bound, BytesPerCellToImpute) + BytesToDraw(bound);
  // Lone gaps in a lagged column are filled like expected cells.
  std::set<std::string> lagged;
  for (const Input& input : bound.model().inputs()) {
    if (input.covariate.lag > 0) lagged.insert(input.use.column);
  }
  return bytes + BytesOfGaps(bound, BytesPerCellToImpute) +
         (lagged.empty() ? 0 : std::ssize(lagged) * BytesToExpect(bound));
}

// A batch overshoots by one row, or by one block's lines.
int64_t BytesOfLines(const BoundModel& bound, const v1::ScoreOptions& options,
                     int64_t batch_bytes) {
  const Shard& shard = bound.shard();
  if (options.has_forecast()) return 2 * batch_bytes;
  if (options.impute()) {
    int64_t cells = 0;
    int64_t of_row = 0;
    for (int column = 0; column < shard.schema().size(); ++column) {
      const Nesting* list = shard.ListOf(column);
      cells += list == nullptr ? shard.rows() : list->starts.back();
      of_row += list == nullptr ? 1 : LongestOf(list->starts);
    }
    if (options.has_draws()) cells = (cells + shard.rows()) * options.draws();
    return std::min((2 * batch_bytes) + (kBytesOfCellText * of_row),
                    (kBytesOfCellText + kBytesToIndexLine) * cells);
  }
  const int64_t of_line =
      BytesOfDoubles(2 + bound.model().root().components()) +
      (kBytesOfCellText * (options.keep_columns_size() + options.expected_columns_size())) +
      kBytesToIndexLine;
  const bool may_be_steps = bound.model().HasStates() || !options.expected_columns().empty();
  const int64_t lines = may_be_steps ? shard.steps() : shard.observations().size();
  return std::min((2 * batch_bytes) + (kBlockRows * of_line), lines * of_line);
}

int64_t CountNonzeroStatistics(const BoundModel& bound) {
  const Range observations = {.begin = 0, .end = bound.shard().observations().size()};
  const int64_t chunks = bound.shard().chunks().all().size();
  int64_t count = 0;
  for (const Unit& unit : bound.model().units()) {
    const Placement& place = unit.node->place();
    const BoundInput& input = bound.inputs()[place.first_input];
    int64_t own = chunks * place.statistics.size;
    // A label adds to one count for each topic. A gap in a chain adds to them all.
    if (unit.family->reads_labels && !(BridgesGaps(*unit.node) && MayHaveGaps(input))) {
      own = std::min(own, std::max(unit.node->components(), 1) *
                              (input.CellsOf(observations).size() + (4 * chunks)));
    }
    count += own;
  }
  return count;
}

}  // namespace emfold
