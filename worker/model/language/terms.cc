#include "worker/model/language/terms.h"

#include <algorithm>
#include <cmath>
#include <string>

#include "absl/strings/str_cat.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/data/cell_text.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/language/limits.h"
#include "worker/model/language/summary.h"
#include "worker/model/language/tokens.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

// Text with no more labels than this is a factor, whatever they look like.
constexpr int kFewLevels = 20;

bool IsNumber(const std::string& label) { return !std::isnan(ParseNumber(label)); }

// Requires that the column has text.
absl::Status CheckIsMeantAsFactor(const std::string& name, const ColumnInfo& info) {
  const v1::Column& column = info.column();
  if (!info.doubt().empty())
    return BadInput(CellName(column.first_text(), name), ": ", info.doubt());
  const bool has_few = column.has_category_count() && info.labels_size() <= kFewLevels;
  const std::string otherwise = absl::StrCat("write factor(", Printable(Spelling(name)),
                                             ") to give each value a coefficient");
  // Labels such as 1, 2 and 3+ are a factor, but measurements with a slip among them are not.
  const bool is_mostly_numbers =
      column.has_least() &&
      2 * std::ranges::count_if(info.labels(), IsNumber) >= info.labels_size();
  if (is_mostly_numbers && (!has_few || column.has_first_fraction())) {
    return BadInput(CellName(column.first_text(), name), ": ", Quoted(column.first_text().text()),
                    " is not a number, unlike most of this predictor; correct the cell, declare it "
                    "with --missing, or ",
                    otherwise);
  }
  const int64_t cells = column.cells() - column.missing_cells();
  if (has_few || (column.has_category_count() && cells >= int64_t{2} * info.labels_size()))
    return absl::OkStatus();
  return BadInput(
      "the predictor ", Quoted(name), " is text, such as ", Quoted(column.first_text().text()),
      ", and few of its cells are alike; leave out ids, turn dates into numbers, or ", otherwise);
}

absl::StatusOr<bool> IsFactor(const Schema& schema, const std::string& name, bool booleans_too) {
  EMFOLD_ASSIGN_OR_RETURN(const int index, schema.Find(name));
  const ColumnInfo& info = schema[index];
  if (!info.column().has_first_text()) return false;
  if (IsBoolean(info)) return booleans_too;
  EMFOLD_RETURN_IF_ERROR(CheckIsMeantAsFactor(name, info));
  return true;
}

absl::Status MarkOwnFactors(const Schema& schema, v1::ModelSpec& node) {
  if (!IsRegression(node)) {
    for (v1::Predictor& predictor : *node.mutable_given()) {
      if (predictor.is_factor()) continue;
      EMFOLD_ASSIGN_OR_RETURN(const bool is_factor,
                              IsFactor(schema, predictor.column().name(), /*booleans_too=*/true));
      predictor.set_is_factor(is_factor);
    }
    return absl::OkStatus();
  }
  // A regression reads booleans as 1 and 0, which gives the same fit as a factor does.
  google::protobuf::RepeatedPtrField<v1::Predictor> factors;
  for (int j = 1; j < node.columns_size(); ++j) {
    const v1::ColumnSelector& column = node.columns(j);
    if (const v1::Predictor* listed = FindPredictor(node, column.name())) {
      *factors.Add() = *listed;
      continue;
    }
    EMFOLD_ASSIGN_OR_RETURN(const bool is_factor,
                            IsFactor(schema, column.name(), /*booleans_too=*/false));
    if (!is_factor) continue;
    v1::Predictor& factor = *factors.Add();
    *factor.mutable_column() = column;
    factor.set_is_factor(true);
  }
  node.mutable_given()->Swap(&factors);
  return absl::OkStatus();
}

absl::Status CheckOwnTerms(const v1::ModelSpec& node, bool describes_steps) {
  if (LagsOf(node) > 0 && !describes_steps) {
    return BadInput(
        "lags= reads earlier steps, so put it inside sequence(...) or hmm(K, ...), and pass "
        "--one-sequence or --group-by COL");
  }
  for (const v1::Predictor& predictor : node.given()) {
    if (!predictor.is_factor() || predictor.levels_size() > 1) continue;
    return BadInput("the predictor ", Quoted(predictor.column().name()), " has ",
                    Counted(predictor.levels_size(), "level"),
                    ", and a factor needs two or more; leave it out");
  }
  if (LagsOf(node) > 0 && node.categories_size() == 1)
    return BadInput("its column has one label, so its lags tell nothing; leave out lags=");
  if (CountTerms(node) <= kMaxTerms || (IsRegression(node) && !HasFactors(node)))
    return absl::OkStatus();
  return BadInput("its predictors have ", CountTerms(node), " coefficients, and the limit is ",
                  kMaxTerms, "; use fewer of them, or merge rare levels");
}

absl::Status CheckTermsBelow(const v1::ModelSpec& node, bool describes_steps) {
  if (const absl::Status status = CheckOwnTerms(node, describes_steps); !status.ok())
    return InContext(Summarise(node), status);
  for (int k = 0; k < node.children_size(); ++k) {
    const bool is_length = k >= ChildrenOfColumns(node);
    EMFOLD_RETURN_IF_ERROR(CheckTermsBelow(
        node.children(k), !is_length && (describes_steps || FamilyOf(node).has_steps())));
  }
  return absl::OkStatus();
}

void Broadcast(const ParameterInfo& info, v1::Parameter& given) {
  // Model::Build refuses a size past the limit.
  if (!given.shape().empty() || info.size() > kMaxParameters) return;
  const double value = given.values(0);
  given.mutable_shape()->Add(info.shape.begin(), info.shape.end());
  given.mutable_values()->Resize(static_cast<int>(info.size()), value);
}

}  // namespace

absl::Status MarkFactors(const Schema& schema, v1::ModelSpec& expanded) {
  absl::Status status;
  ForEachNode(expanded, [&](v1::ModelSpec& node) {
    if (status.ok()) status = MarkOwnFactors(schema, node);
  });
  return status;
}

absl::Status CheckTerms(const v1::ModelSpec& expanded) {
  return CheckTermsBelow(expanded, /*describes_steps=*/false);
}

void BroadcastCoefficients(v1::ModelSpec& expanded) {
  ForEachNode(expanded, [](v1::ModelSpec& node) {
    if (!HasPredictors(node)) return;
    for (const ParameterInfo& info : ParametersOf(node)) {
      if (info.role != ParameterRole::kSlopes) continue;
      for (v1::Parameter& given : *node.mutable_parameters()) {
        if (given.name() == info.name) Broadcast(info, given);
      }
      for (v1::Parameter& given : *node.mutable_priors()) {
        if (given.name() == absl::StrCat("prior_", info.name)) Broadcast(info, given);
      }
    }
  });
}

}  // namespace emfold
