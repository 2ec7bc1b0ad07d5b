#include "server/fit/summaries/histograms.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/suggestion.h"
#include "proto/cpp/support/text.h"
#include "server/cluster/model_session.h"
#include "server/fit/plan/data_checks.h"
#include "server/fit/plan/folding.h"
#include "server/fit/plan/profile.h"
#include "server/fit/summaries/marginals.h"
#include "worker/data/cell_text.h"
#include "worker/data/schema.h"
#include "worker/model/estep/row_weights.h"
#include "worker/model/estep/suitability.h"
#include "worker/model/language/spellings.h"
#include "worker/passes/binning_pass.h"

namespace emfold {
namespace {

constexpr int kMaxHistograms = 24;
constexpr int kMaxParts = 32;
constexpr int kMaxLabels = 20;
constexpr int kMaxBins = 60;
constexpr int kPoints = 200;

// The first input that describes each column.
std::vector<int> DescribingInputs(const Model& model) {
  std::vector<int> inputs;
  std::set<std::string> seen;
  for (int j = 0; const Input& input : model.inputs()) {
    if (!input.is_predictor && !input.use.as_lengths && seen.insert(input.use.column).second)
      inputs.push_back(j);
    ++j;
  }
  return inputs;
}

absl::StatusOr<std::vector<int>> Choose(const Model& model, std::vector<int> inputs,
                                        const v1::BinDatasetRequest& request) {
  if (request.columns().empty()) {
    inputs.resize(std::min<size_t>(inputs.size(), kMaxHistograms));
    return inputs;
  }
  if (request.columns_size() > kMaxHistograms)
    return BadInput("one call bins at most ", kMaxHistograms, " columns; name fewer");
  std::vector<std::string> names;
  names.reserve(inputs.size());
  for (const int input : inputs) names.push_back(model.inputs()[input].use.column);
  std::vector<int> chosen;
  for (const std::string& column : request.columns()) {
    const auto found = std::ranges::find(names, column);
    if (found == names.end())
      return BadInput("the model describes no column ", Quoted(column), "; ",
                      Suggestion(column, names));
    chosen.push_back(inputs[found - names.begin()]);
  }
  return chosen;
}

// All the numbers, unless a few far ones would squeeze the rest into a corner.
std::pair<double, double> SpanToShow(const v1::Column& column, const ColumnSummary& summary) {
  const double least = column.has_least() ? ParseNumber(column.least().text()) : 0;
  const double greatest = column.has_greatest() ? ParseNumber(column.greatest().text()) : 1;
  // The sample may have missed the few cells of a column that is nearly all missing.
  if (summary.sample.empty()) return {least, greatest};
  const double low = summary.Quantile(0.01);
  const double high = summary.Quantile(0.99);
  const double margin = (high - low) / 4;
  if (margin == 0 || greatest - least <= 8 * margin)
    return {std::min(least, low), std::max(greatest, high)};
  return {std::max(least, low - margin), std::min(greatest, high + margin)};
}

// Whole numbers get bins of a whole width, and a curve through whole numbers only.
void CutNumbers(const v1::Column& column, const ColumnSummary& summary, Command::Bin::Column& cuts,
                v1::Histogram& histogram) {
  auto [low, high] = SpanToShow(column, summary);
  const auto cells = static_cast<double>(column.cells() - column.missing_cells());
  int bins = std::clamp(static_cast<int>(2.5 * std::cbrt(cells)), 8, kMaxBins);
  if (!column.has_first_fraction() && std::max(-low, high) < 1e15) {
    low = std::floor(low);
    const double values = std::ceil(high) - low + 1;
    cuts.set_width(values <= 2 * bins ? 1 : std::ceil(values / bins));
    bins = static_cast<int>(std::ceil(values / cuts.width()));
    cuts.set_low(low - 0.5);
    const double step = std::ceil(values / kPoints);
    for (int i = 0; i * step < values; ++i) histogram.add_points(low + (i * step));
  } else {
    const double padding = low < high ? 0 : std::max(0.5, 1e-6 * std::abs(low));
    cuts.set_low(low - padding);
    cuts.set_width((high - low + (2 * padding)) / bins);
    for (int i = 0; i < kPoints; ++i)
      histogram.add_points(cuts.low() + ((i + 0.5) / kPoints * bins * cuts.width()));
  }
  cuts.set_bins(bins);
  for (int edge = 0; edge <= bins; ++edge) histogram.add_edges(cuts.low() + (edge * cuts.width()));
}

// Yes and no are binned as the numbers 0 and 1, even if the data has only one of them.
void CutYesAndNo(Command::Bin::Column& cuts, v1::Histogram& histogram) {
  cuts.set_low(-0.5);
  cuts.set_width(1);
  cuts.set_bins(2);
  for (const double edge : {-0.5, 0.5, 1.5}) histogram.add_edges(edge);
  for (const double point : {0.0, 1.0}) histogram.add_points(point);
}

// Once they are counted and the model's curve is known, those two bins become labels.
void LabelYesAndNo(const ColumnInfo& info, v1::Histogram& histogram) {
  const bool is_boolean = IsBoolean(info);
  histogram.clear_edges();
  histogram.clear_points();
  histogram.add_categories(is_boolean ? "no" : "0");
  histogram.add_categories(is_boolean ? "yes" : "1");
}

// Whether every node that describes the column reads it as yes and no.
bool IsYesOrNo(const Model& model, const std::string& column) {
  return std::ranges::all_of(model.inputs(), [&column](const Input& input) {
    return input.use.column != column || input.is_predictor || input.family->imputes_mode;
  });
}

// Few labels keep the model's order. Of many, the commonest come first.
void CutLabels(const ColumnInfo& info, const Input& input, const std::vector<int>& codes,
               Command::Bin::Column& cuts, v1::Histogram& histogram) {
  struct Bin {
    std::string label;
    std::vector<int> codes;
    int64_t cells = 0;
  };
  // Labels that the model does not know come after its own.
  const Labels& known = input.spec->categories();
  const std::vector<int32_t> categories = MatchLabels(known, info.labels());
  std::map<int, Bin> by_position;
  for (const int code : codes) {
    const int category = categories[code - 1];
    Bin& bin = by_position[category > 0 ? category : known.size() + code];
    bin.label = category > 0 ? known[category - 1] : info.labels(code - 1);
    bin.codes.push_back(code);
    bin.cells += info.label_counts(code - 1);
  }
  std::vector<Bin> bins;
  bins.reserve(by_position.size());
  for (auto& [position, bin] : by_position) bins.push_back(std::move(bin));
  if (bins.size() > kMaxLabels) {
    std::ranges::stable_sort(bins, std::greater(), &Bin::cells);
    bins.resize(kMaxLabels);
  }
  cuts.set_bins(static_cast<int>(bins.size()));
  cuts.mutable_bin_of_code()->Resize(info.labels_size() + 1,
                                     BinLayout{.bins = cuts.bins()}.above());
  for (const Bin& bin : bins) {
    for (const int code : bin.codes) cuts.set_bin_of_code(code, histogram.categories_size());
    histogram.add_categories(bin.label);
  }
}

void ReadSums(std::span<const double> sums, const BinLayout& layout, v1::Histogram& histogram) {
  const double cells = std::accumulate(sums.begin() + layout.offset,
                                       sums.begin() + layout.At(layout.distances(), 0), 0.0);
  histogram.set_cells(cells);
  for (int k = 0; k < layout.parts; ++k) {
    double weight = 0;
    const auto take = [&](int slot) {
      weight += sums[layout.At(slot, k)];
      return static_cast<float>(cells > 0 ? sums[layout.At(slot, k)] / cells : 0);
    };
    v1::HistogramPart& part = *histogram.add_parts();
    for (int bin = 0; bin < layout.bins; ++bin) part.add_shares(take(bin));
    part.set_share_below(take(layout.below()));
    part.set_share_above(take(layout.above()));
    if (weight > 0 && !histogram.edges().empty())
      part.set_mean(histogram.edges(0) + (sums[layout.At(layout.distances(), k)] / weight));
  }
}

// Fills in the bins of both.
// `dataset` may be folded, and `schema` is then that of all the rows.
absl::Status PlanBins(Cluster& cluster, const Schema& schema, const ResidentDataset& dataset,
                      const Model& model, const v1::BinDatasetRequest& request,
                      Command::Bin& command, v1::Histograms& histograms) {
  const std::vector<int> all = DescribingInputs(model);
  EMFOLD_ASSIGN_OR_RETURN(const std::vector<int> inputs, Choose(model, all, request));
  histograms.set_omitted_columns(
      std::max(0, static_cast<int>(std::ssize(all) - std::ssize(inputs))));
  const auto with_zeros = [&model](int input) {
    ColumnUse use = model.inputs()[input].use;
    use.without_zeros = false;
    return use;
  };
  FitPlan plan = {.columns = {.weights = request.weight_column()}};
  for (const int input : inputs) plan.uses.insert(with_zeros(input));
  ColumnProfiles profiles;
  EMFOLD_RETURN_IF_ERROR(
      RunProfile(cluster, dataset, plan, /*distinct_rows=*/0, kMaxHistograms, profiles).status());
  for (const int input : inputs) {
    const ColumnUse use = with_zeros(input);
    const Profile::Column& profile = profiles.at(use);
    if (profile.weight == 0) continue;
    const ColumnInfo& info = schema.InfoOf(use.column);
    Command::Bin::Column& cuts = *command.add_columns();
    v1::Histogram& histogram = *histograms.add_columns();
    cuts.set_input(input);
    histogram.set_column(use.column);
    if (use.as_labels) {
      CutLabels(info, model.inputs()[input], profile.codes, cuts, histogram);
    } else if (IsYesOrNo(model, use.column)) {
      CutYesAndNo(cuts, histogram);
    } else {
      CutNumbers(info.column(), profile.summary, cuts, histogram);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::Histograms> BinDataset(Cluster& cluster, const ResidentDataset& dataset,
                                          const Distribution& distribution,
                                          const v1::BinDatasetRequest& request) {
  const Model& model = *distribution.model();
  const std::vector<double>& parameters = distribution.parameters();
  EMFOLD_RETURN_IF_ERROR(CheckColumns(model, *dataset.schema()));
  EMFOLD_RETURN_IF_ERROR(RowWeights::Check(*dataset.schema(), request.weight_column()));
  FitPlan plan = {.columns = {.weights = request.weight_column()},
                  .describes_gaps = DescribesGaps(model)};
  for (const Input& input : model.inputs()) plan.uses.insert(input.use);
  EMFOLD_ASSIGN_OR_RETURN(const Resident folded, FoldRows(cluster, dataset, plan));
  const ResidentDataset& rows = folded != nullptr ? *folded : dataset;
  v1::Histograms histograms;
  Command::Bin command;
  EMFOLD_RETURN_IF_ERROR(
      PlanBins(cluster, *dataset.schema(), rows, model, request, command, histograms));
  if (command.columns().empty()) return histograms;
  const int components = model.root().components();
  command.set_parts(components == 0 || components > kMaxParts ? 1 : components);

  EMFOLD_ASSIGN_OR_RETURN(const auto session,
                          ModelSession::Open(cluster, rows, distribution.model(),
                                             {.weights = request.weight_column()}));
  Round round;
  session->Bin(round, command, parameters, [&](const auto& sums) {
    for (int j = 0; const BinLayout& layout : LayOutBins(command))
      ReadSums(sums[0], layout, *histograms.mutable_columns(j++));
    return absl::OkStatus();
  });
  if (HasMarginals(model, histograms)) {
    session->Expect(round, {{.parameters = parameters, .is_tentative = true}},
                    [&](const auto& expectations) {
                      AddMarginals(model, expectations[0].statistics, histograms);
                      return absl::OkStatus();
                    });
  }
  EMFOLD_RETURN_IF_ERROR(round.Run(cluster));
  for (v1::Histogram& histogram : *histograms.mutable_columns()) {
    if (IsYesOrNo(model, histogram.column()))
      LabelYesAndNo(dataset.schema()->InfoOf(histogram.column()), histogram);
  }
  return histograms;
}

}  // namespace emfold
