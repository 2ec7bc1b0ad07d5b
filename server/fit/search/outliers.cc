#include "server/fit/search/outliers.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "proto/cpp/api/status.h"
#include "worker/data/cell_text.h"
#include "worker/model/compiled/component.h"
#include "worker/model/node/noise.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/simplex.h"
#include "worker/passes/least_likely_pass.h"

namespace emfold {
namespace {

// A row is an outlier if its component has fewer than `max_rows` rows, and without that component
// its log-density would fall by over `least_loss` nats. Under a normal, the two tiers' losses are
// at about 6 and 30 standard deviations.
struct Tier {
  double max_rows;
  double least_loss;
};
constexpr std::array<Tier, 2> kTiers = {
    {{.max_rows = kRowsOfOutliers, .least_loss = 20}, {.max_rows = 10.5, .least_loss = 500}}};
constexpr double kMaxShareOfRows = 0.1;
constexpr int kMaxRows = 100;

// In a larger component, a few rows are outliers if a gap of kMinGap nats separates their
// log-densities from all the others. The gap times their number must also reach kGapForRow for each
// row of the smallest component. Under a normal, they would then make most of its variance.
constexpr int kMaxAbsorbedRows = 10;
constexpr double kMinGap = 10;
constexpr double kGapForRow = 0.3;
// A heavy tail has gaps too, so the gap must be this many times the span of the next kNextRows
// rows.
constexpr double kLeadOfGap = 10;
constexpr int kNextRows = 10;

// A column's bulk is its middle 90%. A far cell lies at least kWidthsOfFarCell widths of the bulk
// from the median, and kLeadOfFarCell times as far as any cell that is not far.
constexpr double kShareOutsideBulk = 0.05;
constexpr double kWidthsOfFarCell = 20;
constexpr double kLeadOfFarCell = 5;

// What leaving rows out must gain beyond the BIC's penalty, in nats: in all, and for each row.
// Merely giving up an outlier's share of the weights gains one or two.
constexpr double kMarginToLeaveOut = 5;
constexpr double kMarginForRow = 2;

constexpr size_t kMaxRowsNamed = 10;

constexpr const char* kAdvice =
    "if that is an error or a code for \"missing\", correct it or declare it with --missing";

using ColumnNames = std::set<absl::string_view>;

// A noise component takes the far cells of these columns, so they distort nothing.
ColumnNames ColumnsWithNoise(const Model& model) {
  ColumnNames columns;
  for (const Input& input : model.inputs()) {
    if (IsNoise(*input.spec)) columns.insert(input.use.column);
  }
  return columns;
}

bool ReadsNumbers(const Component& component, const Model& model, const ColumnNames& apart_from) {
  const Placement& place = component.parent->node->place();
  return std::any_of(model.inputs().begin() + place.first_input,
                     model.inputs().begin() + place.end_input, [&](const Input& input) {
                       return !input.use.as_labels && !input.is_predictor &&
                              !apart_from.contains(input.use.column);
                     });
}

// Whether a cell far from the rest of its column is suspect. An exposure may be of any size, and so
// may a cell that its covariates explain. The model's scores judge those, unless it has collapsed.
bool IsJudgedByValue(const Input& input, bool has_scores) {
  const auto is_predictor = [](const Covariate& covariate) {
    return covariate.kind == Covariate::Kind::kPredictor && covariate.lag == 0;
  };
  const auto explains = [](const Covariate& covariate) {
    return covariate.kind != Covariate::Kind::kCensoring;
  };
  if (input.is_predictor) return is_predictor(input.covariate);
  return !has_scores || std::ranges::none_of(CovariatesOf(*input.spec), explains);
}

// Whether all the scored rows are of one size. Sequences of different lengths have log-densities
// far apart, so gaps between those mean nothing.
bool ScoresRowsOfOneSize(const Model& model) {
  return std::ranges::all_of(model.inputs(), [&](const Input& input) {
    return input.use.level == (model.HasStates() ? 1 : 0);
  });
}

Command::LeastLikely Request(std::span<const double> parameters, std::span<const double> baseline,
                             int rows) {
  Command::LeastLikely request;
  request.mutable_parameters()->Add(parameters.begin(), parameters.end());
  request.mutable_baseline()->Add(baseline.begin(), baseline.end());
  request.set_rows(rows);
  return request;
}

// Given rows in order of rising log-density, returns the longest prefix that ends at a wide enough
// gap.
std::span<const UnlikelyRow> RowsBelowGap(std::span<const UnlikelyRow> rows,
                                          double rows_of_component) {
  for (int64_t count = std::ssize(rows) - kNextRows; count > 0; --count) {
    const double gap = rows[count].log_density - rows[count - 1].log_density;
    const double span = rows[count + kNextRows - 1].log_density - rows[count].log_density;
    if (gap >= std::max({kMinGap, kLeadOfGap * span,
                         kGapForRow * rows_of_component / static_cast<double>(count)}))
      return rows.first(count);
  }
  return {};
}

// Returns the prefix of rows that have far cells. Here a row's `log_density` is minus its distance
// from the median, in widths of the bulk. Rows within one width are not listed.
std::span<const UnlikelyRow> RowsOfFarCells(std::span<const UnlikelyRow> rows, int64_t most) {
  for (int64_t count = std::min(std::ssize(rows), most); count > 0; --count) {
    const double next = count < std::ssize(rows) ? -rows[count].log_density : 1;
    if (-rows[count - 1].log_density >= std::max(kWidthsOfFarCell, kLeadOfFarCell * next))
      return rows.first(count);
  }
  return {};
}

// Adds the passes of the three tests to a round, and collects the rows that they find.
class OutlierFinder {
 public:
  OutlierFinder(const Estimator& estimator, const Point& fitted, const DataSummary& data)
      : model_(estimator.model()),
        statistics_(fitted.statistics),
        // Softened, so that a label which the other components never saw makes no row an outlier.
        parameters_(estimator.Soften(fitted.estimate.parameters, kDiscreteSmoothing)),
        unit_weight_(data.unit_weight),
        with_noise_(ColumnsWithNoise(model_)),
        components_(ListComponents(model_)) {
    std::erase_if(components_, [this](Component each) {
      return IsFixed(model_, each) || !ReadsNumbers(each, model_, with_noise_);
    });
  }

  bool has_components() const { return !components_.empty(); }
  bool has_noise() const { return !with_noise_.empty(); }

  // Adds a pass only if the schema's extremes show that some column has a far cell. Returns whether
  // it did.
  bool AddFarCellPass(const Schema& schema, const DataSummary& data, bool has_scores,
                      ModelSession& session, Round& round) {
    Command::LeastLikely request = Request({}, {}, kMaxRows + 1);
    ColumnNames seen = with_noise_;
    for (int j = 0; j < std::ssize(data.inputs); ++j) {
      const ColumnUse& use = model_.inputs()[j].use;
      const ColumnSummary& summary = data.inputs[j];
      if (summary.sample.empty() || use.as_lengths ||
          !IsJudgedByValue(model_.inputs()[j], has_scores) || !seen.insert(use.column).second)
        continue;
      const double centre = summary.Quantile(0.5);
      const double width =
          summary.Quantile(1 - kShareOutsideBulk) - summary.Quantile(kShareOutsideBulk);
      const v1::Column& column = schema.Column(use.column);
      const double reach = std::max(ParseNumber(column.greatest().text()) - centre,
                                    centre - ParseNumber(column.least().text()));
      if (width == 0 || reach < kWidthsOfFarCell * width) continue;
      Command::LeastLikely::Bulk& bulk = *request.add_bulks();
      bulk.set_input(j);
      bulk.set_centre(centre);
      bulk.set_width(width);
    }
    if (request.bulks().empty()) return false;
    const auto most = std::clamp<int64_t>(
        static_cast<int64_t>(kShareOutsideBulk * static_cast<double>(schema.rows())), 1, kMaxRows);
    session.FindLeastLikely(round, std::move(request), [this, most](const auto& results) {
      const std::vector<UnlikelyRow> rows = ReadUnlikelyRows(results[0]);
      for (const UnlikelyRow& each : RowsOfFarCells(rows, most)) of_far_cells_.insert(each.row);
      return absl::OkStatus();
    });
    return true;
  }

  // Adds a pass only if some component is small enough for the tier. Returns whether it did.
  bool AddSmallComponentPass(Tier tier, ModelSession& session, Round& round) {
    std::vector<double> without = parameters_;
    int removed = 0;
    for (const Component& component : components_) {
      const double most = std::min(tier.max_rows * unit_weight_,
                                   kMaxShareOfRows * component.WeightWithSiblings(statistics_));
      if (component.Weight(statistics_) >= most) continue;
      component.SwitchOff(without);
      ++removed;
    }
    if (removed == 0) return false;
    const double share = removed / static_cast<double>(components_.size());
    session.FindLeastLikely(round, Request(without, parameters_, kMaxRows),
                            [this, tier, share](const auto& results) {
                              for (const auto [change, row] : ReadUnlikelyRows(results[0])) {
                                if (change < -tier.least_loss && rows_.insert(row).second)
                                  share_of_components_ = share;
                              }
                              return absl::OkStatus();
                            });
    return true;
  }

  void AddLargeComponentPass(ModelSession& session, Round& round) {
    double min_rows = HUGE_VAL;
    for (const Component& component : components_)
      min_rows = std::min(min_rows, component.Weight(statistics_) / unit_weight_);
    // Take at most a third of the smallest component, since a whole wide one can lie below a gap.
    const auto most = static_cast<int>(std::min<double>(kMaxAbsorbedRows, min_rows / 3));
    session.FindLeastLikely(round, Request(parameters_, {}, most + kNextRows),
                            [this, min_rows](const auto& results) {
                              const std::vector<UnlikelyRow> rows = ReadUnlikelyRows(results[0]);
                              for (const UnlikelyRow& each : RowsBelowGap(rows, min_rows))
                                rows_.insert(each.row);
                              return absl::OkStatus();
                            });
  }

  Outliers Result(const Schema& schema) const {
    // If this is false, the model scores whole sequences, and cannot say which row is at fault.
    const bool scores_rows = schema.is_grouped() == model_.HasStates();
    std::set<int64_t> rows = of_far_cells_;
    if (scores_rows || rows.empty()) rows.insert(rows_.begin(), rows_.end());
    return {.rows = {rows.begin(), rows.end()},
            .share_of_components = share_of_components_,
            .are_exact = scores_rows || !of_far_cells_.empty()};
  }

 private:
  const Model& model_;
  std::span<const double> statistics_;
  std::vector<double> parameters_;
  double unit_weight_;
  ColumnNames with_noise_;
  std::vector<Component> components_;
  // The outliers that the model's scores show, and those that the columns' values show.
  std::set<int64_t> rows_;
  std::set<int64_t> of_far_cells_;
  double share_of_components_ = 0;
};

// The start of a warning, such as "row 7 lies" or "rows 7, 9 and 3 more lie".
std::string SubjectOf(std::span<const int64_t> rows) {
  const std::span<const int64_t> named = rows.first(std::min(rows.size(), kMaxRowsNamed));
  return absl::StrCat(
      rows.size() == 1 ? "row " : "rows ",
      absl::StrJoin(named, ", ",
                    [](std::string* text, int64_t row) { absl::StrAppend(text, row + 1); }),
      named.size() < rows.size() ? absl::StrCat(" and ", rows.size() - named.size(), " more") : "",
      rows.size() == 1 ? " lies" : " lie");
}

}  // namespace

absl::StatusOr<Outliers> FindOutliers(Cluster& cluster, const ResidentDataset& dataset,
                                      const JobColumns& columns, const Estimator& estimator,
                                      const EmRun& fitted, const DataSummary& data) {
  const Model& model = estimator.model();
  if (std::ranges::all_of(model.inputs(), [](const Input& input) { return input.use.as_labels; }))
    return Outliers();
  OutlierFinder finder(estimator, fitted.best(), data);
  if (!finder.has_components()) return Outliers();
  EMFOLD_ASSIGN_OR_RETURN(const auto session,
                          ModelSession::Open(cluster, dataset, estimator.shared_model(), columns));
  Round round;
  bool has_passes =
      finder.AddFarCellPass(*dataset.schema(), data, !fitted.collapse(), *session, round);
  if (!fitted.collapse()) {
    bool has_small = false;
    for (const Tier tier : kTiers)
      has_small = finder.AddSmallComponentPass(tier, *session, round) || has_small;
    // The rows that a noise component holds lie below a gap too.
    const bool tests_large = !has_small && !finder.has_noise() && ScoresRowsOfOneSize(model);
    if (tests_large) finder.AddLargeComponentPass(*session, round);
    has_passes = has_passes || has_small || tests_large;
  }
  if (has_passes) EMFOLD_RETURN_IF_ERROR(round.Run(cluster));
  return finder.Result(*dataset.schema());
}

bool IsBetterWithout(const Outliers& outliers, const SearchResult& with,
                     const ModelSession::ScoreTotals& score_with, const SearchResult& without,
                     const ModelSession::ScoreTotals& score_without) {
  if (without.em_run.collapse() ||
      score_without.weight_of_rows < (1 - kMaxShareOfRows) * with.totals.weight_of_rows)
    return false;
  const double more_parameters =
      static_cast<double>(without.free_parameters) -
      (static_cast<double>(with.free_parameters) * (1 - outliers.share_of_components));
  const double price =
      (std::max(more_parameters, 0.0) * std::log(without.scale * score_with.weight_of_rows) / 2) +
      kMarginToLeaveOut + (kMarginForRow * static_cast<double>(outliers.rows.size()));
  // This many rows may be a real group. Charging the entropy, as the ICL does, leaves them out only
  // in favour of components that lie apart.
  const double entropy = std::ssize(outliers.rows) > kMaxAbsorbedRows ? score_without.entropy : 0;
  return without.scale * (score_without.log_likelihood - entropy - score_with.log_likelihood) >
         price;
}

std::string WarnOfOutliers(const Outliers& outliers) {
  return absl::StrCat(outliers.are_exact ? "" : "the sequence at ", SubjectOf(outliers.rows),
                      " far from all the others; ", kAdvice);
}

std::string WarnOfRowsLeftOut(std::span<const int64_t> rows, double log_likelihood, double bic) {
  return absl::StrFormat(
      "%s far from all the others, and would have distorted their components, so the parameters "
      "were fitted to the others alone, whose log-likelihood is %.10g and BIC %.10g; %s",
      SubjectOf(rows), log_likelihood, bic, kAdvice);
}

}  // namespace emfold
