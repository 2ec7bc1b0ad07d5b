#include "server/fit/starter.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "proto/support/status.h"
#include "proto/support/text.h"

namespace emfold {
namespace {

using Kind = v1::FitOptions::Init;
using Partition = Command::Assign::Partition;

// The inputs that a start of this kind can divide a node's rows by.
std::vector<int> InputsFor(Kind kind, const Node& node, const Model& model,
                           const DataSummary& data) {
  std::vector<int> inputs;
  for (int j = node.place().first_input; node.components() > 1 && j < node.place().end_input; ++j) {
    const bool suits = kind == v1::FitOptions::INIT_QUANTILES ? !data.inputs[j].sample.empty()
                                                              : model.inputs()[j].use.as_labels;
    if (suits && !data.inputs[j].is_constant) inputs.push_back(j);
  }
  return inputs;
}

std::vector<Kind> Portfolio(const Model& model, const DataSummary& data,
                            const SearchOptions& options) {
  if (options.init == v1::FitOptions::INIT_SPLIT_MERGE)
    return {v1::FitOptions::INIT_KMEANS_PLUS_PLUS};
  if (options.init != v1::FitOptions::INIT_UNSPECIFIED) return {options.init};
  std::vector<Kind> kinds = {v1::FitOptions::INIT_KMEANS_PLUS_PLUS, v1::FitOptions::INIT_QUANTILES,
                             v1::FitOptions::INIT_RANDOM_ROWS, v1::FitOptions::INIT_CATEGORIES,
                             v1::FitOptions::INIT_RANDOM_RESPONSIBILITIES};
  for (const Kind kind : {v1::FitOptions::INIT_QUANTILES, v1::FitOptions::INIT_CATEGORIES}) {
    if (std::ranges::all_of(model.nodes(), [&](const auto& node) {
          return InputsFor(kind, *node, model, data).empty();
        }))
      std::erase(kinds, kind);
  }
  return kinds;
}

// Equal parts the first time that a column is cut, and random ones after that.
void CutAtQuantiles(const ColumnSummary& column, int components, bool evenly, KeyedRandom& random,
                    Partition& partition) {
  std::vector<double> edges(components, 1);
  for (double& share : edges) share = evenly ? 1 : 0.1 - std::log(random.Uniform());
  std::partial_sum(edges.begin(), edges.end(), edges.begin());
  for (int k = 0; k + 1 < components; ++k)
    partition.add_cuts(column.Quantile(edges[k] / edges.back()));
}

// Every component gets one before any gets two.
void DealCategories(int categories, int components, KeyedRandom& random, Partition& partition) {
  for (int j = 0; j < categories; ++j)
    partition.add_components(j < components ? j : static_cast<int>(random() % components));
  for (int j = categories - 1; j > 0; --j)
    partition.mutable_components()->SwapElements(j, static_cast<int>(random() % (j + 1)));
}

// `turn` counts the earlier starts of the same kind, which took the earlier columns.
void AddPartitions(const Model& model, const DataSummary& data, int64_t turn, uint64_t seed,
                   Command::Assign::Start& start) {
  KeyedRandom random(start.random_key());
  for (const auto& node : model.nodes()) {
    const std::vector<int> inputs = InputsFor(start.kind(), *node, model, data);
    if (inputs.empty()) continue;
    Partition& partition = (*start.mutable_partitions())[node->place().index];
    const uint64_t first = KeyedRandom(seed).For(node->place().index)() % inputs.size();
    partition.set_input(inputs[(first + turn) % inputs.size()]);
    if (start.kind() == v1::FitOptions::INIT_QUANTILES) {
      CutAtQuantiles(data.inputs[partition.input()], node->components(), turn < std::ssize(inputs),
                     random, partition);
    } else {
      DealCategories(model.inputs()[partition.input()].spec->categories_size(), node->components(),
                     random, partition);
    }
  }
}

}  // namespace

Starter::Starter(const Track& track, const SearchOptions& options, Range starts)
    : track_(track),
      first_number_(static_cast<int>(starts.begin)),
      layout_(track.terrain.estimator->model()) {
  const Estimator& estimator = *track.terrain.estimator;
  const Model& model = estimator.model();
  const DataSummary& data = track.terrain.data;
  request_.mutable_guess()->Add(estimator.guess().begin(), estimator.guess().end());
  for (const ColumnSummary& column : data.inputs) {
    request_.add_means(column.mean);
    request_.add_variances(column.Scale());
  }
  for (const auto& node : model.nodes()) {
    request_.add_rows(static_cast<int64_t>(
        std::ceil(static_cast<double>(data.RowsOf(*node)) * track.share * options.init_fraction)));
  }
  if (options.init_fraction < 1) request_.set_fraction(options.init_fraction);
  const bool has_starting_values = std::ranges::any_of(model.units(), [](const Unit& unit) {
    return unit.node->components() == 0 && unit.given != ParameterSet();
  });
  const std::vector<Kind> kinds = Portfolio(model, data, options);
  for (int64_t number = starts.begin; number < starts.end; ++number) {
    Command::Assign::Start& start = *request_.add_starts();
    start.set_kind(kinds[number % std::ssize(kinds)]);
    // Random shares leave the rest of the model near the pooled fit, so the given values lead.
    if (number == 0 && has_starting_values && kinds.size() > 1)
      start.set_kind(v1::FitOptions::INIT_RANDOM_RESPONSIBILITIES);
    start.set_random_key(KeyedRandom(options.seed).For(number)());
    if (start.kind() == v1::FitOptions::INIT_KMEANS_PLUS_PLUS ||
        start.kind() == v1::FitOptions::INIT_RANDOM_ROWS) {
      start.mutable_seeds()->Resize(static_cast<int>(layout_.seeds_size()), 0);
      needing_seeds_.push_back(request_.starts_size() - 1);
    } else if (start.kind() != v1::FitOptions::INIT_RANDOM_RESPONSIBILITIES) {
      AddPartitions(model, data, number / std::ssize(kinds), options.seed, start);
    }
  }
}

int Starter::Ask(Round& round) {
  if (!needing_seeds_.empty() && next_step_ < layout_.steps().size()) return AskForSeeds(round);
  track_.session->Assign(round, request_,
                         [this](const auto& statistics) { return Finish(statistics); });
  return request_.starts_size();
}

int Starter::AskForSeeds(Round& round) {
  const SeedStep step = layout_.steps()[next_step_++];
  Command::Assign search = request_;
  search.mutable_search()->set_depth(step.depth);
  search.mutable_search()->set_seed(step.seed);
  search.clear_starts();
  for (const int start : needing_seeds_) *search.add_starts() = request_.starts(start);
  track_.session->Assign(round, std::move(search), [this, step](const auto& candidates) {
    for (size_t i = 0; i < candidates.size(); ++i) {
      auto& seeds = *request_.mutable_starts(needing_seeds_[i])->mutable_seeds();
      layout_.Adopt(step, candidates[i], std::span(seeds.mutable_data(), seeds.size()));
    }
    return absl::OkStatus();
  });
  return static_cast<int>(needing_seeds_.size());
}

absl::Status Starter::Finish(const std::vector<std::span<const double>>& statistics) {
  const Estimator& estimator = *track_.terrain.estimator;
  for (int number = first_number_; const std::span<const double> sums : statistics) {
    if (request_.fraction() > 0 && std::ranges::all_of(sums, [](double sum) { return sum == 0; })) {
      return BadInput("--init-fraction ", FormatNumber(request_.fraction()), " kept none of the ",
                      Counted(track_.terrain.data.observations, "observation"),
                      " for a start; raise it");
    }
    entrants_.push_back({.climb = Climb(number++, estimator.Start({sums.begin(), sums.end()}))});
  }
  return absl::OkStatus();
}

}  // namespace emfold
