#include "client/cli/parquet/score_batch.h"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>

#include <cmath>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "client/cli/output/row_text.h"
#include "proto/cpp/api/job_state.h"

namespace emfold {
namespace {

class Columns {
 public:
  explicit Columns(const v1::ScoredRows& rows) : rows_(rows) {}

  // In the order of ScoreColumns.
  arrow::Result<arrow::ArrayVector> Build() && {
    if (!rows_.id_column().empty()) ARROW_RETURN_NOT_OK(AddTexts(rows_.ids()));
    for (const v1::TableColumn* kept : KeptColumns(rows_))
      ARROW_RETURN_NOT_OK(kept->numbers().empty() ? AddTexts(kept->texts())
                                                  : AddNumbers(kept->numbers()));
    ARROW_RETURN_NOT_OK(
        Add<arrow::DoubleBuilder>([this](int i) { return std::optional(rows_.log_density(i)); }));
    ARROW_RETURN_NOT_OK(
        Add<arrow::Int32Builder>([this](int i) { return IfPossible(i, rows_.component(i)); }));
    if (!rows_.labels().empty())
      ARROW_RETURN_NOT_OK(
          Add<arrow::StringBuilder>([this](int i) { return UnlessEmpty(LabelOf(rows_, i)); }));
    for (int k = 0; k < rows_.components(); ++k) {
      ARROW_RETURN_NOT_OK(Add<arrow::DoubleBuilder>([this, k](int i) {
        return IfPossible(i, rows_.posteriors((i * rows_.components()) + k));
      }));
    }
    const std::string usual = NameOf(v1::ScoredRows::STATUS_OK);
    ARROW_RETURN_NOT_OK(Add<arrow::StringBuilder>([&](int i) {
      return std::optional(rows_.status(i) == v1::ScoredRows::STATUS_OK ? usual
                                                                        : NameOf(rows_.status(i)));
    }));
    return std::move(arrays_);
  }

 private:
  static std::optional<std::string> UnlessEmpty(const std::string& text) {
    return text.empty() ? std::nullopt : std::optional(text);
  }

  template <typename Value>
  std::optional<Value> IfPossible(int row, Value value) const {
    return rows_.component(row) < 0 ? std::nullopt : std::optional(value);
  }

  template <typename Builder, typename CellOf>
  arrow::Status Add(const CellOf& cell_of) {
    Builder builder;
    ARROW_RETURN_NOT_OK(builder.Reserve(rows_.log_density_size()));
    for (int i = 0; i < rows_.log_density_size(); ++i) {
      const auto cell = cell_of(i);
      if (!cell) {
        builder.UnsafeAppendNull();
      } else if constexpr (std::is_same_v<Builder, arrow::StringBuilder>) {
        ARROW_RETURN_NOT_OK(builder.Append(*cell));
      } else {
        builder.UnsafeAppend(*cell);
      }
    }
    return builder.Finish(&arrays_.emplace_back());
  }

  arrow::Status AddTexts(const google::protobuf::RepeatedPtrField<std::string>& texts) {
    return Add<arrow::StringBuilder>([&texts](int i) { return UnlessEmpty(texts[i]); });
  }

  arrow::Status AddNumbers(const google::protobuf::RepeatedField<double>& numbers) {
    return Add<arrow::DoubleBuilder>([&numbers](int i) {
      return std::isnan(numbers[i]) ? std::nullopt : std::optional(numbers[i]);
    });
  }

  const v1::ScoredRows& rows_;
  arrow::ArrayVector arrays_;
};

}  // namespace

arrow::Result<std::shared_ptr<arrow::RecordBatch>> ScoreBatch(const v1::ScoredRows& rows) {
  ARROW_ASSIGN_OR_RAISE(const arrow::ArrayVector arrays, Columns(rows).Build());
  arrow::FieldVector fields;
  for (const std::string& name : ScoreColumns(rows))
    fields.push_back(arrow::field(name, arrays[fields.size()]->type()));
  return arrow::RecordBatch::Make(arrow::schema(fields), rows.log_density_size(), arrays);
}

}  // namespace emfold
