#include "worker/model/estep/bound_model.h"

#include <algorithm>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/estep/covariates.h"
#include "worker/model/estep/suitability.h"
#include "worker/model/language/spellings.h"

namespace emfold {
namespace {

BoundInput BindLabels(const ColumnUse& use, const Labels& known, Shard& shard) {
  BoundInput bound = {shard.View(use)};
  bound.category_of_code.push_back(0);
  std::vector<bool> is_taken(1 + known.size());
  for (const int32_t category : MatchLabels(known, shard.schema().InfoOf(use.column).labels())) {
    bound.category_of_code.push_back(category);
    if (category == 0) {
      bound.has_unseen_labels = true;
    } else if (is_taken[category]) {
      bound.has_shared_categories = true;
    }
    is_taken[category] = true;
  }
  return bound;
}

BoundInput BindInput(const Input& input, Shard& shard) {
  BoundInput bound = input.use.as_labels ? BindLabels(input.use, input.categories(), shard)
                                         : BoundInput{shard.View(input.use)};
  bound.may_be_missing =
      input.use.as_lengths || shard.schema().Column(input.use.column).missing_cells() > 0;
  bound.is_predictor = input.is_predictor;
  if (input.is_predictor) {
    // A level that the model has not seen counts as missing.
    bound.may_be_missing = bound.may_be_missing || bound.has_unseen_labels;
    return bound;
  }
  for (const CellFunction function : input.family->derived)
    bound.derived.push_back(shard.Derived(bound, function, RadiansPerUnit(*input.spec)));
  if (input.family->steps == Family::Steps::kCounted) bound.bags = &shard.BagsOf(bound);
  return bound;
}

struct NamedView {
  const std::string& name;
  const ColumnView& view;
};

absl::Status CheckSameLengths(const Shard& shard, int level, NamedView first, NamedView other) {
  if (std::ssize(other.view.levels) <= level ||
      other.view.levels[level] == first.view.levels[level])
    return absl::OkStatus();
  const Nesting& left = *first.view.levels[level];
  const Nesting& right = *other.view.levels[level];
  const int64_t row =
      std::ranges::mismatch(left.starts, right.starts).in1 - left.starts.begin() - 1;
  if (row == left.size()) return absl::OkStatus();
  return BadInput("row ", shard.FileRow(row) + 1, ": ", Quoted(first.name), " has ",
                  Counted(left[row].size(), "step"), " but ", Quoted(other.name), " has ",
                  right[row].size(),
                  ", and they are one sequence; write null for a missing step, or give each list a "
                  "model of its own");
}

}  // namespace

bool DescribesGaps(const Model& model) {
  return std::ranges::any_of(
      model.units(), [](const Unit& unit) { return unit.family->gate == Family::Gate::kMissing; });
}

absl::StatusOr<BoundModel> BoundModel::Bind(std::shared_ptr<const Model> model, Shard& shard,
                                            const JobColumns& columns) {
  EMFOLD_RETURN_IF_ERROR(CheckColumns(*model, shard.schema()));
  BoundModel bound;
  for (const Input& input : model->inputs()) bound.inputs_.push_back(BindInput(input, shard));
  EMFOLD_ASSIGN_OR_RETURN(
      bound.weights_,
      RowWeights::Bind(shard, columns.weights, model->step_column(), DescribesGaps(*model)));
  bound.weights_.Exclude(shard, ExclusionsOf(*model));
  for (const auto& node : model->nodes()) {
    if (node->needs().workspace != nullptr) bound.nodes_with_workspaces_.push_back(node.get());
  }
  bound.model_ = std::move(model);
  bound.shard_ = &shard;
  EMFOLD_RETURN_IF_ERROR(bound.CheckListsAlign());
  EMFOLD_RETURN_IF_ERROR(CheckCovariates(bound));
  if (columns.labels.empty()) return bound;

  const v1::ModelSpec& root = bound.model_->spec();
  EMFOLD_ASSIGN_OR_RETURN(const ColumnUse use, LabelUse(root, columns.labels, shard.schema()));
  bound.pins_ = BindLabels(use, root.labels(), shard);
  EMFOLD_RETURN_IF_ERROR(CheckSameLengths(
      shard, 0, {.name = bound.model_->inputs()[0].use.column, .view = bound.inputs_[0]},
      {.name = columns.labels, .view = *bound.pins_}));
  return bound;
}

void BoundModel::LimitPages(int64_t bytes) {
  if (!nodes_with_workspaces_.empty())
    page_bytes_ = std::min(page_bytes_, bytes / std::ssize(nodes_with_workspaces_));
}

absl::Status BoundModel::CheckListsAlign() const {
  const auto named = [this](int input) {
    return NamedView{.name = model_->inputs()[input].use.column, .view = inputs_[input]};
  };
  for (const Unit& unit : model_->units()) {
    if (unit.copy > 0 || !unit.family->has_steps()) continue;
    const Placement& place = unit.node->place();
    for (int input = place.first_input + 1; input < place.end_input; ++input) {
      EMFOLD_RETURN_IF_ERROR(
          CheckSameLengths(*shard_, unit.level, named(place.first_input), named(input)));
    }
  }
  return absl::OkStatus();
}

Range BoundModel::FirstBlockOf(Range observations) const {
  const int64_t max_end = std::min(observations.end, observations.begin + kBlockRows);
  if (model_->step_column().empty()) return {.begin = observations.begin, .end = max_end};
  Range block = {.begin = observations.begin, .end = observations.begin + 1};
  for (int64_t steps = weights_.RowsOf(block.begin); block.end < max_end; ++block.end) {
    steps += weights_.RowsOf(block.end);
    if (steps > kMaxBlockSteps) break;
  }
  return block;
}

std::vector<Range> BoundModel::BlocksOf(Range observations) const {
  std::vector<Range> blocks;
  while (!observations.empty())
    observations.begin = blocks.emplace_back(FirstBlockOf(observations)).end;
  return blocks;
}

}  // namespace emfold
