#include "worker/model/results/result_lines.h"

#include <algorithm>
#include <cstring>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/base/raw_bytes.h"
#include "worker/data/cell_text.h"
#include "worker/model/forecast/forecast_plan.h"
#include "worker/model/imputing/conditional_sampler.h"
#include "worker/model/language/summary.h"
#include "worker/model/node/noise.h"
#include "worker/model/results/expected_column.h"

namespace emfold {
namespace {

void TakeCell(absl::string_view& bytes, v1::TableColumn& column) {
  const auto size = ConsumeRaw<int32_t>(bytes);
  column.add_texts(bytes.data(), size);
  bytes.remove_prefix(size);
}

v1::ScoredRows::Status StatusOf(int component, uint8_t mark) {
  if (mark > 1) return static_cast<v1::ScoredRows::Status>(mark);
  if (component < 0) return v1::ScoredRows::STATUS_IMPOSSIBLE;
  return mark == 0 ? v1::ScoredRows::STATUS_OK : v1::ScoredRows::STATUS_UNSEEN_CATEGORY;
}

// These two move a row's posteriors at once. One by one, that would take longer than computing
// them.
void AppendPosteriors(ConstTile posteriors, int row, bool is_possible, std::string& bytes) {
  const size_t start = bytes.size();
  bytes.append(posteriors.lines * sizeof(double), '\0');
  if (!is_possible) return;
  char* const first = &bytes[start];
  for (int k = 0; k < posteriors.lines; ++k)
    std::memcpy(first + (k * sizeof(double)), &posteriors[k][row], sizeof(double));
}

void TakePosteriors(absl::string_view& bytes, int count, v1::ScoredRows& rows) {
  if (count == 0) return;
  google::protobuf::RepeatedField<double>& posteriors = *rows.mutable_posteriors();
  posteriors.Reserve(posteriors.size() + count);
  std::memcpy(posteriors.AddNAlreadyReserved(count), bytes.data(), count * sizeof(double));
  bytes.remove_prefix(count * sizeof(double));
}

absl::Status CheckFiltering(const Model& model, bool of_steps, const v1::ScoreOptions& options) {
  if (options.steps_ahead() < 0)
    return BadInput("--ahead must be 0 or more, not ", options.steps_ahead());
  if (options.filtered() || options.steps_ahead() > 0) {
    if (options.impute())
      return BadInput("imputing uses every step, so it takes neither --filtered nor --ahead");
    if (!of_steps)
      return BadInput("--filtered and --ahead are for the states of an hmm, but the model is ",
                      Summarise(model.spec()));
    if (options.steps_ahead() > 0 && !model.spec().given().empty()) {
      return BadInput(
          "the transitions depend on predictors, whose future values --ahead does not have; use "
          "emfold forecast with --future");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckDraws(const Model& model, const Schema& schema, const v1::ScoreOptions& options) {
  constexpr int kMaxDraws = 100'000;
  if (!options.has_draws()) return absl::OkStatus();
  if (!options.impute()) return BadInput("--draws is for imputing; leave it out");
  if (options.draws() < 1 || options.draws() > kMaxDraws)
    return BadInput("--draws must be from 1 to ", kMaxDraws, ", not ", options.draws());
  return CheckGapsCanBeDrawn(model, schema);
}

}  // namespace

void ResultLines::AddScore(int64_t position, const Score& score, ConstTile posteriors, int row) {
  const bool is_skipped = score.skipped != v1::ScoredRows::STATUS_UNSPECIFIED;
  const int component = is_skipped ? -1 : score.component;
  AppendRaw(is_skipped ? 0 : score.log_density, lines.bytes);
  AppendRaw<int32_t>(component, lines.bytes);
  // The byte is 1 for an unseen label, and above that the status of a skipped row.
  const int unseen = score.has_unseen_label ? 1 : 0;
  AppendRaw(static_cast<uint8_t>(is_skipped ? int{score.skipped} : unseen), lines.bytes);
  if (has_posteriors)
    AppendPosteriors(posteriors, row, /*is_possible=*/component >= 0, lines.bytes);
  lines.bytes.append(score.id.data(), score.id.size());
  EndLine(position);
}

void ResultLines::AddLength(int32_t length) { AppendRaw(length, lines.bytes); }

void ResultLines::AddCell(absl::string_view cell) {
  AddLength(static_cast<int32_t>(cell.size()));
  lines.bytes.append(cell.data(), cell.size());
}

void ResultLines::EndLine(int64_t position) {
  positions.push_back(position);
  lines.starts.push_back(std::ssize(lines.bytes));
}

absl::StatusOr<ResultFormat> ResultFormat::Of(const Model& model, const Schema& schema,
                                              const v1::ScoreOptions& options,
                                              absl::string_view future_csv) {
  EMFOLD_RETURN_IF_ERROR(CheckDraws(model, schema, options));
  if (options.has_forecast()) {
    EMFOLD_ASSIGN_OR_RETURN(const ForecastPlan plan,
                            ForecastPlan::Of(model, schema, options, future_csv));
    v1::ScoredRows forecast;
    *forecast.mutable_imputed() = plan.header;
    return ResultFormat(std::move(forecast), std::vector<bool>(plan.header.columns_size()),
                        schema.observations() * plan.steps);
  }
  std::vector<v1::TableColumn> expected;
  for (const std::string& name : options.expected_columns()) {
    const absl::StatusOr<v1::TableColumn> column = PlanExpectedColumn(model, schema, name, options);
    EMFOLD_RETURN_IF_ERROR(InContext("--expected", column.status()));
    expected.push_back(*column);
  }
  const bool of_steps = HasResultsForSteps(model, schema, options);
  EMFOLD_RETURN_IF_ERROR(CheckFiltering(model, of_steps, options));
  ResultFormat format;
  v1::ScoredRows& header = format.header_;
  if (options.impute()) {
    if (!options.keep_columns().empty())
      return BadInput("imputing keeps every column; leave --keep out");
    for (const ColumnInfo& info : schema.info().columns()) {
      v1::TableColumn& column = *header.mutable_imputed()->add_columns();
      column.set_name(info.column().name());
      column.set_is_text(schema.options().format() == v1::ReadOptions::FORMAT_CSV
                             ? info.has_spellings()
                             : info.has_strings());
      format.is_list_.push_back(info.column().has_list());
    }
    format.lines_ = schema.rows();
    if (options.has_draws()) format.NumberCopies(options.draws());
    return format;
  }
  header.set_components(std::max(model.root().components(), 1));
  header.set_of_steps(of_steps);
  header.set_components_of_sequences(of_steps && !model.HasStates());
  header.set_id_column(schema.options().group_by());
  for (const std::string& label : ComponentLabels(model.spec())) header.add_labels(label);
  format.lines_ = header.of_steps() ? schema.rows() : schema.observations();
  if (header.of_steps() && !schema.is_grouped()) {
    header.set_id_column("row");
    const v1::Column& steps = schema.Column(model.step_column());
    format.lines_ = steps.has_list() ? steps.cells() : 0;
  }
  for (const std::string& column : options.keep_columns())
    EMFOLD_RETURN_IF_ERROR(InContext("--keep", format.Keep(column, schema)));
  for (const v1::TableColumn& column : expected) *header.mutable_kept()->add_columns() = column;
  header.set_expected_columns(options.expected_columns_size());
  return format;
}

void ResultFormat::NumberCopies(int copies) {
  v1::Table& table = *header_.mutable_imputed();
  std::string name = "draw";
  const auto has_name = [&name](const v1::TableColumn& column) { return column.name() == name; };
  while (std::ranges::any_of(table.columns(), has_name)) name += "_id";
  table.add_columns()->set_name(name);
  is_list_.push_back(false);
  lines_ *= copies;
}

absl::Status ResultFormat::Keep(const std::string& column, const Schema& schema) {
  EMFOLD_ASSIGN_OR_RETURN(const int index, schema.Find(column));
  const v1::Column& info = schema[index].column();
  if (info.has_list())
    return BadInput("column ", Quoted(column), " holds lists; keep one with a value in each row");
  if (info.has_first_varying() && !header_.of_steps()) {
    return BadInput(CellName(info.first_varying(), column),
                    ": it differs from the rest of its sequence, which has only one result; keep a "
                    "column that is the same in all its rows");
  }
  header_.mutable_kept()->add_columns()->set_name(info.name());
  return absl::OkStatus();
}

ResultFormat ResultFormat::WithoutPosteriors() const {
  ResultFormat format = *this;
  format.header_.set_components(0);
  return format;
}

void ResultFormat::AppendWidened(absl::string_view line, int components, std::string& bytes) const {
  absl::string_view rest = line;
  if (!header_.has_imputed()) {
    for (int j = 0; j < header_.kept().columns_size(); ++j) {
      const auto size = ConsumeRaw<int32_t>(rest);
      rest.remove_prefix(size);
    }
    rest.remove_prefix(sizeof(double) + sizeof(int32_t) + 1 +
                       (header_.components() * sizeof(double)));
  }
  bytes.append(line.data(), line.size() - rest.size());
  bytes.append((components - header_.components()) * sizeof(double), '\0');
  bytes.append(rest.data(), rest.size());
}

v1::ScoredRows ResultFormat::Decode(int64_t offset, const Texts& lines) const {
  v1::ScoredRows rows = header_;
  rows.set_offset(offset);
  rows.mutable_posteriors()->Reserve(static_cast<int>(lines.size()) * header_.components());
  for (int64_t i = 0; i < lines.size(); ++i) {
    if (header_.has_imputed()) {
      DecodeRow(lines[i], *rows.mutable_imputed());
    } else {
      DecodeScore(lines[i], rows);
    }
  }
  return rows;
}

void ResultFormat::DecodeScore(absl::string_view line, v1::ScoredRows& rows) const {
  const int kept = header_.kept().columns_size();
  for (int j = 0; j < kept; ++j) {
    v1::TableColumn& column = *rows.mutable_kept()->mutable_columns(j);
    TakeCell(line, column);
    if (j < kept - header_.expected_columns() || column.is_text()) continue;
    column.add_numbers(ParseNumber(column.texts(0)));
    column.clear_texts();
  }
  rows.add_log_density(ConsumeRaw<double>(line));
  const auto component = ConsumeRaw<int32_t>(line);
  rows.add_component(component);
  rows.add_status(StatusOf(component, ConsumeRaw<uint8_t>(line)));
  TakePosteriors(line, header_.components(), rows);
  if (!header_.id_column().empty()) rows.add_ids(std::string(line));
}

void ResultFormat::DecodeRow(absl::string_view line, v1::Table& table) const {
  for (int j = 0; v1::TableColumn & column : *table.mutable_columns()) {
    int cells = 1;
    if (is_list_[j++]) column.add_list_lengths(cells = ConsumeRaw<int32_t>(line));
    for (; cells > 0; --cells) TakeCell(line, column);
  }
}

}  // namespace emfold
