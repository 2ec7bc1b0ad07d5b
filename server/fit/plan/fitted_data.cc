#include "server/fit/plan/fitted_data.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>

#include "proto/cpp/support/formats.h"
#include "worker/data/cell_text.h"

namespace emfold {
namespace {

// The type to record for a column of labels, or nullopt if their spelling already tells it.
std::optional<v1::Column::Type> TypeToRemember(const Input& input, const Schema& schema) {
  const auto all_labels = [&](auto test) { return std::ranges::all_of(input.categories(), test); };
  const ColumnInfo& info = schema.InfoOf(input.use.column);
  if (all_labels([](const std::string& label) { return label == "true" || label == "false"; })) {
    // A batch can send booleans only as texts.
    const bool are_strings =
        info.has_strings() && schema.options().format() != v1::ReadOptions::FORMAT_BATCHES;
    return are_strings ? std::nullopt : std::optional(v1::Column::TYPE_BOOLEAN);
  }
  const bool is_text = info.has_strings() || info.column().has_first_text();
  if (is_text &&
      all_labels([](const std::string& label) { return !std::isnan(ParseNumber(label)); }))
    return v1::Column::TYPE_TEXT;
  return std::nullopt;
}

void RememberGrouping(const v1::ReadOptions& options, v1::FittedData& fitted) {
  fitted.set_group_by(options.group_by());
  fitted.set_one_sequence(options.one_sequence());
  fitted.set_order_by(options.order_by());
  fitted.set_date_order(options.order_by().empty() ? v1::ReadOptions::DATE_ORDER_UNSPECIFIED
                                                   : options.date_order());
}

}  // namespace

v1::FittedData DescribeFittedData(const Model& model, const Schema& schema) {
  v1::FittedData fitted;
  RememberGrouping(schema.options(), fitted);
  for (const Input& input : model.inputs()) {
    if (!input.use.as_labels) continue;
    if (const auto type = TypeToRemember(input, schema))
      (*fitted.mutable_label_types())[input.use.column] = *type;
  }
  return fitted;
}

v1::FittedData UpdateFittedData(v1::FittedData fitted, const v1::ReadOptions& batch) {
  const bool has_same_groups = LooseName(batch.group_by()) == LooseName(fitted.group_by()) &&
                               batch.one_sequence() == fitted.one_sequence();
  if (IsGrouped(batch) && (!has_same_groups || !batch.order_by().empty()))
    RememberGrouping(batch, fitted);
  return fitted;
}

void ApplyLabelTypes(const v1::FittedData& fitted, v1::Table& sample) {
  for (v1::TableColumn& column : *sample.mutable_columns()) {
    const auto found = fitted.label_types().find(column.name());
    if (found != fitted.label_types().end())
      column.set_is_text(found->second == v1::Column::TYPE_TEXT);
  }
}

}  // namespace emfold
