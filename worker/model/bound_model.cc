#include "worker/model/bound_model.h"

#include <utility>

#include "proto/support/status.h"

namespace emfold {
namespace {

absl::StatusOr<int> FindColumn(const Input& input, const Schema& schema) {
  const Family& family = *input.family;
  if (family.reads_labels) return schema.FindLabels(input.column, family.name);
  EMFOLD_ASSIGN_OR_RETURN(const int index, schema.FindNumbers(input.column, family.name));
  const v1::Column& column = schema[index].column();
  if (!family.allows_missing && column.has_first_missing()) {
    return BadInput(CellName(column.first_missing().row(), input.column), ": the cell is missing, ",
                    "which ", family.name, " cannot take; drop such rows");
  }
  return index;
}

BoundInput BindInput(const Input& input, int column, Shard& shard) {
  const ColumnInfo& info = shard.schema()[column];
  BoundInput bound = {.may_be_missing = info.column().missing_cells() > 0};
  if (!input.family->reads_labels) {
    bound.numbers = shard.numbers(column);
    for (const CellFunction function : input.family->derived) {
      bound.derived.push_back(shard.Derived(column, function));
    }
    return bound;
  }
  bound.codes = shard.codes(column);
  bound.category_of_code.push_back(0);
  for (const std::string& label : info.labels()) {
    const auto found = input.category_of_label.find(label);
    const bool seen = found != input.category_of_label.end();
    bound.category_of_code.push_back(seen ? found->second : 0);
    bound.has_unseen_labels = bound.has_unseen_labels || !seen;
  }
  return bound;
}

}  // namespace

absl::Status BoundModel::Check(const Model& model, const Schema& schema) {
  for (const Input& input : model.inputs())
    EMFOLD_RETURN_IF_ERROR(FindColumn(input, schema).status());
  return absl::OkStatus();
}

absl::StatusOr<BoundModel> BoundModel::Bind(std::shared_ptr<const Model> model, Shard& shard,
                                            const std::string& weights_column) {
  BoundModel bound;
  for (const Input& input : model->inputs()) {
    EMFOLD_ASSIGN_OR_RETURN(const int column, FindColumn(input, shard.schema()));
    bound.inputs_.push_back(BindInput(input, column, shard));
  }
  EMFOLD_ASSIGN_OR_RETURN(bound.weights_, RowWeights::Bind(shard, weights_column));
  bound.model_ = std::move(model);
  bound.shard_ = &shard;
  return bound;
}

}  // namespace emfold
