#include "worker/model/estep/zero_density.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <vector>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/estep/suitability.h"
#include "worker/model/language/summary.h"
#include "worker/model/node/steps.h"

namespace emfold {
namespace {

// A node that gives a row or a step density zero, although none of its children does.
struct Fault {
  int node;
  int level;
  int64_t item;
  auto operator<=>(const Fault&) const = default;
};

// Scores one impossible row again under each node, from the root down, to find the faults.
class FaultFinder {
 public:
  explicit FaultFinder(const Evaluator& evaluator)
      : bound_(evaluator.bound()), frame_(evaluator.frame()) {
    for (const Unit& unit : bound_.model().units()) unit_of_[unit.spec] = &unit;
  }

  // Describes the fault that the most components share.
  absl::Status Explain(int row) {
    Trace(bound_.model().spec(), RowOf(frame_.block, row));
    const auto& [fault, votes] =
        *std::ranges::max_element(votes_, {}, [](const auto& entry) { return entry.second.count; });
    return Describe(*votes.unit, fault);
  }

 private:
  struct Votes {
    const Unit* unit = nullptr;
    int count = 0;
  };

  static Block RowOf(Block block, int row) {
    block.offset += row;
    block.real_rows = 1;
    block.rows = kRowGroup;
    return block;
  }

  std::vector<bool> RuledOut(const v1::ModelSpec& spec, const Block& block) {
    const Unit& unit = *unit_of_.at(&spec);
    scores_.assign(unit.node->place().copies * kLineStride, 0);
    const Tile scores = {.data = scores_.data(), .lines = unit.node->place().copies};
    unit.node->Score(frame_.With(block), scores);
    std::vector<bool> ruled_out(block.real_rows);
    for (int i = 0; i < block.real_rows; ++i) ruled_out[i] = !std::isfinite(scores[unit.copy][i]);
    return ruled_out;
  }

  // Requires that the node gives density zero to the block's only row.
  void Trace(const v1::ModelSpec& spec, const Block& row) {
    const Unit& unit = *unit_of_.at(&spec);
    bool found = unit.family->has_steps() && TraceSteps(unit, row);
    for (int k = unit.family->has_steps() ? ChildrenOfColumns(*unit.spec) : 0;
         k < spec.children_size(); ++k) {
      if (!RuledOut(spec.children(k), row)[0]) continue;
      Trace(spec.children(k), row);
      found = true;
    }
    if (found) return;
    Votes& votes =
        votes_[{.node = unit.node->place().index, .level = row.level, .item = row.offset}];
    votes = {.unit = &unit, .count = votes.count + 1};
  }

  // Looks for a step that no state can yield.
  bool TraceSteps(const Unit& unit, const Block& row) {
    const Steps steps(row, unit.node->place());
    for (int64_t number = 0; number < steps.pages() && ChildrenOfColumns(*unit.spec) > 0;
         ++number) {
      const Block page = steps.Page(number);
      std::vector<bool> by_all(page.real_rows, true);
      for (int k = 0; k < ChildrenOfColumns(*unit.spec); ++k) {
        const std::vector<bool> by_one = RuledOut(unit.spec->children(k), page);
        for (int t = 0; t < page.real_rows; ++t) by_all[t] = by_all[t] && by_one[t];
      }
      const auto step = static_cast<int>(std::ranges::find(by_all, true) - by_all.begin());
      if (step == page.real_rows) continue;
      for (int k = 0; k < ChildrenOfColumns(*unit.spec); ++k)
        Trace(unit.spec->children(k), RowOf(page, step));
      return true;
    }
    return false;
  }

  absl::Status Describe(const Unit& unit, const Fault& fault) const {
    const Placement& place = unit.node->place();
    const Shard& shard = bound_.shard();
    const Input& first = bound_.model().inputs()[place.first_input];
    const int64_t row =
        1 + shard.FileRow(shard.RowOf(bound_.inputs()[place.first_input], fault.level, fault.item));
    const std::string cell = CellName(row, first.use.column);
    if (frame_.pins != nullptr && unit.spec == &bound_.model().spec()) {
      return BadInput(
          "row ", row, ": the labels of the observation that starts here are impossible under ",
          Summarise(*unit.spec), "; correct them, or the zeros among its starting values");
    }
    if (IsZeroTruncated(*unit.spec) &&
        bound_.inputs()[place.first_input].numbers[fault.item] == 0) {
      return BadInput(cell, ": ", first.use.as_lengths ? "an empty list" : "0",
                      " is impossible under ", Summarise(*unit.spec), "; correct the data, or set ",
                      kZeroTruncatedSetting, "=false");
    }
    if (first.use.as_lengths)
      return OutsideSupport(cell, "the length " + Spell(place.first_input, fault.item),
                            *unit.family);
    if (unit.family->has_steps())
      return OutsideSupport(cell, "the sequence that starts here", *unit.family);
    if (unit.family->has_children())
      return OutsideSupport(absl::StrCat("row ", row), "it", *unit.family);
    if (place.end_input == place.first_input + 1 || unit.family->kind == Family::Kind::kScalar)
      return OutsideSupport(cell, Spell(place.first_input, fault.item), *unit.family);
    std::vector<std::string> cells;
    for (int input = place.first_input; input < place.end_input; ++input) {
      if (bound_.model().inputs()[input].covariate.lag > 0) continue;
      cells.push_back(
          absl::StrCat(bound_.model().inputs()[input].use.column, " = ", Spell(input, fault.item)));
    }
    return OutsideSupport(absl::StrCat("row ", row), QuotedList(cells), *unit.family);
  }

  std::string Spell(int input, int64_t cell) const {
    const BoundInput& bound = bound_.inputs()[input];
    if (bound.IsMissing(cell)) return "missing";
    if (bound.codes == nullptr) return FormatNumber(bound.numbers[cell]);
    const Schema& schema = bound_.shard().schema();
    return Quoted(
        bound.source->Spelling(schema.InfoOf(bound_.model().inputs()[input].use.column), cell));
  }

  const BoundModel& bound_;
  Frame frame_;
  absl::flat_hash_map<const v1::ModelSpec*, const Unit*> unit_of_;
  std::map<Fault, Votes> votes_;
  AlignedVector<double> scores_;
};

}  // namespace

absl::Status ExplainImpossible(const Evaluator& evaluator, std::span<const double> log_densities) {
  for (int row = 0; row < std::ssize(log_densities); ++row) {
    if (evaluator.weights()[row] > 0 && !std::isfinite(log_densities[row]))
      return FaultFinder(evaluator).Explain(row);
  }
  return BadInput("the log-likelihood overflowed; rescale the data or the weights");
}

}  // namespace emfold
