#include "server/fit/strata/strata_score.h"

#include <algorithm>
#include <set>

#include "proto/cpp/api/job_state.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/base/pausable_task.h"
#include "worker/model/language/spellings.h"
#include "worker/passes/sent_lines.h"

namespace emfold {
namespace {

using Strata = Command::Subset::Strata;

// Rows that are not sequences are scored in tasks of at most this many, to bound their results.
constexpr int64_t kRowsOfTask = 8192;

// What every group's results must have in common.
std::string ShapeOf(const ResultFormat& format) {
  v1::ScoredRows header = format.header();
  header.clear_components();
  header.clear_labels();
  return absl::StrCat(format.lines(), header.SerializeAsString());
}

// The format with the most components. It names them only if every group does so alike.
ResultFormat Widest(const ResultFormat& first, const ResultFormat& second) {
  v1::ScoredRows header = first.header();
  header.set_components(std::max(header.components(), second.header().components()));
  if (!std::ranges::equal(header.labels(), second.header().labels())) header.clear_labels();
  return {std::move(header), first.is_list(), first.lines()};
}

Strata::Results ResultsOf(const v1::ScoredRows& header, const Schema& schema) {
  if (header.has_imputed() || (header.of_steps() && schema.is_grouped()))
    return Strata::RESULTS_OF_ROWS;
  return header.of_steps() ? Strata::RESULTS_OF_LIST_ITEMS : Strata::RESULTS_OF_OBSERVATIONS;
}

// On average, for each row.
int64_t BytesOfResults(const ResultFormat& format, const Schema& schema) {
  constexpr int64_t kBytesOfCell = 32;
  const v1::ScoredRows& header = format.header();
  const int64_t cells = 2 + header.kept().columns_size() + header.imputed().columns_size();
  const int64_t of_line = (kBytesOfCell * cells) + (int64_t{sizeof(double)} * header.components());
  return 1 + (of_line * (header.has_imputed() ? schema.steps() : format.lines()) / schema.rows());
}

}  // namespace

absl::Status CheckStrataScore(const v1::SubmitScoreRequest& request, const Schema& schema,
                              const std::string& column) {
  EMFOLD_RETURN_IF_ERROR(
      InContext("the model was fitted by groups", FindStrataColumn(schema, column).status()));
  if (request.options().has_forecast() || request.options().has_draws()) {
    return BadInput(request.options().has_draws() ? "--draws" : "a forecast",
                    " needs one model, but there is one for each value of ", Quoted(column),
                    "; each entry of \"groups\" in the model's file has a \"model\", which can be "
                    "saved as a file of its own");
  }
  if (request.weight_column().empty()) return absl::OkStatus();
  return InContext("the weights", schema.Find(request.weight_column()).status());
}

absl::StatusOr<std::unique_ptr<StrataScore>> StrataScore::Begin(
    Cluster& cluster, const Resident& dataset, const v1::SubmitScoreRequest& request,
    const StoredModel& model) {
  const Schema& schema = *dataset->schema();
  std::unique_ptr<StrataScore> score(new StrataScore());
  score->column_ = model.info.by_column();
  score->records_ = model.strata;
  EMFOLD_RETURN_IF_ERROR(CheckStrataScore(request, schema, score->column_));
  *score->command_.mutable_score() = request;
  *score->command_.mutable_options() = schema.options();
  Command::Subset which;
  EMFOLD_RETURN_IF_ERROR(cluster.ComputeInSlices([&] {
    score->MatchModels(schema.InfoOf(score->column_), *which.mutable_strata());
    return score->PlanResults(schema, which);
  }));
  EMFOLD_ASSIGN_OR_RETURN(
      score->queue_,
      StrataQueue::Open(cluster, dataset, std::move(which),
                        static_cast<int>(score->models_.size()) + 1,
                        score->format_ ? BytesOfResults(*score->format_, schema) : 0));
  score->AddTasks(schema);
  return score;
}

void StrataScore::MatchModels(const ColumnInfo& info, Strata& strata) {
  Labels values;
  std::vector<int> places;
  for (int place = 0; const std::string& bytes : *records_) {
    PausableTask::PausePoint();
    if (const StratumRecord record = ParseStratum(bytes); record.has_model()) {
      *values.Add() = record.fit().by();
      places.push_back(place);
    }
    ++place;
  }
  const std::vector<int32_t> matches = MatchLabels(values, info.labels());
  std::map<int, int> stratum_of_match;
  for (int label = 0; const int32_t match : matches) {
    if (match == 0 && first_unknown_.empty()) first_unknown_ = info.labels(label);
    if (match > 0 && stratum_of_match.try_emplace(match, models_.size()).second)
      models_.push_back(places[match - 1]);
    ++label;
  }
  stratum_of_match[0] = static_cast<int>(models_.size());
  strata.set_column(info.column().name());
  strata.add_stratum_of_code(stratum_of_match[0]);
  for (const int32_t match : matches) strata.add_stratum_of_code(stratum_of_match[match]);
}

absl::Status StrataScore::PlanResults(const Schema& schema, Command::Subset& which) {
  const v1::SubmitScoreRequest& request = command_.score();
  const v1::ScoreOptions& options = request.options();
  std::set<std::string> columns = {column_, request.weight_column()};
  columns.insert(options.keep_columns().begin(), options.keep_columns().end());
  std::optional<ResultFormat> widest;
  for (const int place : models_) {
    PausableTask::PausePoint();
    StratumRecord record = ParseStratum((*records_)[place]);
    EMFOLD_ASSIGN_OR_RETURN(
        const auto distribution,
        Distribution::Build(std::move(*record.mutable_model()->mutable_spec())));
    const Model& model = *distribution->model();
    for (const Input& input : model.inputs()) {
      EMFOLD_RETURN_IF_ERROR(schema.Find(input.use.column).status());
      columns.insert(input.use.column);
    }
    EMFOLD_ASSIGN_OR_RETURN(const ResultFormat own, ResultFormat::Of(model, schema, options));
    if (widest && ShapeOf(own) != ShapeOf(*widest))
      return BadInput("the model of ", Quoted(record.fit().by()),
                      " gives other kinds of results than the rest; score its rows with it alone");
    widest = Widest(widest.value_or(own), own);
    command_.set_step_column(model.step_column());
  }
  if (!widest) {
    return BadInput("no row has a value of ", Quoted(column_), " that a model was fitted for",
                    first_unknown_.empty() ? "" : "; the first is " + Quoted(first_unknown_));
  }
  command_.set_results(ResultsOf(widest->header(), schema));
  const v1::Column& by = schema.Column(column_);
  const bool wants_rows = request.keep_rows() || options.impute();
  if (wants_rows && command_.results() == Strata::RESULTS_OF_OBSERVATIONS &&
      by.has_first_varying()) {
    return BadInput(CellName(by.first_varying(), column_),
                    ": it differs from the rest of its sequence, which has only one result; ",
                    schema.options().one_sequence()
                        ? "read the rows with --group-by " + Quoted(column_)
                        : "give the sequences ids that no two groups share");
  }
  which.mutable_strata()->set_results(command_.results());
  which.mutable_strata()->set_step_column(command_.step_column());
  columns.erase("");
  if (!options.impute()) which.mutable_columns()->Add(columns.begin(), columns.end());
  if (!wants_rows) return absl::OkStatus();
  *command_.mutable_header() = widest->header();
  format_ = std::move(widest);
  return absl::OkStatus();
}

void StrataScore::AddTasks(const Schema& schema) {
  for (int stratum = 0; stratum <= std::ssize(models_); ++stratum) {
    const Range all = {.end = queue_->RowsOf(stratum)};
    const int64_t length = schema.is_grouped() ? all.size() : kRowsOfTask;
    for (int64_t first = 0; first < all.end; first += length)
      queue_->Add({.stratum = stratum, .rows = all.Intersect(Range{.end = length}.Shifted(first))});
  }
}

absl::StatusOr<std::vector<ResultLines>> StrataScore::Advance() {
  const auto record_of = [this](int stratum) {
    return ParseStratum((*records_)[models_[stratum]]);
  };
  const auto add_spec = [&](Command::ForStrata::Task& task) {
    if (task.stratum() < std::ssize(models_))
      *task.mutable_spec() = record_of(task.stratum()).model().spec();
  };
  EMFOLD_ASSIGN_OR_RETURN(std::vector<StrataQueue::Outcome> outcomes,
                          queue_->RunBatch(command_, add_spec));
  std::vector<ResultLines> parts;
  for (auto& [task, reply] : outcomes) {
    if (reply.has_error() && task.stratum < std::ssize(models_))
      return InContext("the group " + Quoted(record_of(task.stratum).fit().by()),
                       ToStatus(reply.error()));
    EMFOLD_RETURN_IF_ERROR(ToStatus(reply.error()));
    scores_[{task.stratum, task.rows.begin}] = reply.score();
    counts_.unseen += reply.unseen();
    for (Reply::Lines& lines : *reply.mutable_lines())
      counts_.cells_left_missing += parts.emplace_back(TakeLines(lines)).cells_left_missing;
  }
  return parts;
}

v1::ScoreResult StrataScore::Result() const {
  const int64_t unknown = queue_->RowsOf(static_cast<int>(models_.size()));
  v1::ScoreResult sum;
  sum.set_left_out(static_cast<double>(unknown));
  for (const auto& [task, score] : scores_) {
    sum.set_log_likelihood(sum.log_likelihood() + score.log_likelihood());
    sum.set_observations(sum.observations() + score.observations());
    sum.set_rows(sum.rows() + score.rows());
    sum.set_left_out(sum.left_out() + score.left_out());
    sum.set_impossible(sum.impossible() + score.impossible());
  }
  if (sum.impossible() > 0) {
    sum.clear_log_likelihood();
    sum.add_warnings(absl::StrCat("the model of their group gives probability 0 to ",
                                  Counted(sum.impossible(), "observation")));
  }
  if (unknown > 0) {
    sum.add_warnings(absl::StrCat(
        "left out ", Counted(unknown, "row"), " for whose ", Quoted(column_), " there is no model",
        first_unknown_.empty() ? ", as it is missing" : ", such as " + Quoted(first_unknown_)));
  }
  if (counts_.unseen > 0) {
    sum.add_warnings(absl::StrCat("in ", Counted(counts_.unseen, "observation"),
                                  ", a category is unknown to the model of the group, and scores "
                                  "as the rarest known one"));
  }
  if (counts_.cells_left_missing > 0)
    sum.add_warnings(absl::StrCat("could not fill ", Counted(counts_.cells_left_missing, "cell")));
  return sum;
}

}  // namespace emfold
