#include "worker/model/results/score_warnings.h"

#include <algorithm>
#include <optional>
#include <set>

#include "absl/strings/str_cat.h"
#include "proto/cpp/support/text.h"
#include "worker/data/cell_text.h"
#include "worker/model/estep/covariates.h"
#include "worker/model/estep/suitability.h"
#include "worker/model/language/spellings.h"

namespace emfold {
namespace {

// A model with a category such as "NA" was fitted with --no-default-missing. This warns if the data
// to score was read without that flag.
std::optional<std::string> WarnOfLabelReadAsMissing(const Model& model, const Schema& schema) {
  for (const Unit& unit : model.units()) {
    if (unit.copy > 0 || unit.spec->categories().empty()) continue;
    const ColumnInfo& info = schema.InfoOf(unit.spec->columns(0).name());
    for (const std::string& label : unit.spec->categories()) {
      if (info.column().has_first_missing() && IsMissing(label, {}) &&
          !std::ranges::binary_search(info.labels(), label)) {
        return absl::StrCat("the model has the category ", Quoted(label), " for column ",
                            Quoted(info.column().name()),
                            ", which is read as missing unless you pass --no-default-missing");
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> ColumnsWithUnseenLabels(const Model& model, const Schema& schema) {
  std::set<std::string> columns;
  for (const Input& input : model.inputs()) {
    if (!input.family->reads_labels || input.is_predictor) continue;
    const Labels& labels = schema.InfoOf(input.use.column).labels();
    if (std::ranges::count(MatchLabels(input.spec->categories(), labels), 0) > 0)
      columns.insert(input.use.column);
  }
  return {columns.begin(), columns.end()};
}

std::vector<std::string> ScoreWarnings(const Model& model, const Schema& schema,
                                       const v1::ScoreOptions& options, const ScoreCounts& counts) {
  std::vector<std::string> warnings;
  if (!options.impute()) {
    warnings = WarnOfMissingPredictors(model, schema);
    if (model.ScoresABound()) warnings.insert(warnings.begin(), kWarningOfBound);
  }
  const char* const noun = schema.is_grouped() ? "sequence" : "row";
  if (counts.impossible > 0) {
    warnings.push_back(absl::StrCat("the model gives density zero to ",
                                    Counted(counts.impossible, noun),
                                    options.impute() ? "" : ", so there is no log-likelihood"));
  }
  if (const auto warning = WarnOfLabelReadAsMissing(model, schema)) warnings.push_back(*warning);
  if (counts.unseen > 0) {
    warnings.push_back(absl::StrCat("in ", Counted(counts.unseen, noun), ", a category of ",
                                    QuotedList(ColumnsWithUnseenLabels(model, schema)),
                                    " is unknown to the model, ",
                                    options.impute() ? "so it has no bearing on the filled cells"
                                                     : "and scores as the least likely known one"));
  }
  if (counts.cells_left_missing > 0 && options.has_forecast()) {
    warnings.push_back(absl::StrCat(
        "there is no forecast for ", Counted(counts.cells_left_missing, "sequence"),
        "; a sequence must be possible, and have its mixture's predictors and as many known steps "
        "in a row as the model's lags"));
  } else if (counts.cells_left_missing > 0) {
    warnings.push_back(absl::StrCat(
        Counted(counts.cells_left_missing, "cell"),
        " stayed missing, in rows that are impossible or lack a predictor, or in a set"));
  }
  return warnings;
}

}  // namespace emfold
