#include "server/fit/search/initialiser.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/math/rounding.h"
#include "worker/model/node/noise.h"
#include "worker/model/starts/random_factors.h"
#include "worker/passes/model_passes.h"

namespace emfold {
namespace {

using Kind = v1::FitOptions::Init;
using Partition = Command::Assign::Partition;

// The most doubles that one round's samples may hold, unless a single start needs more.
constexpr int64_t kMaxSampledValues = 2'000'000;
// The cost of a sampling pass relative to an E-step. It measures distances, and accumulates
// nothing.
constexpr double kCostOfSample = 0.5;

// The inputs that a start of this kind can divide a node's rows by. A component that got only some
// values of a predictor could not estimate its slope.
std::vector<int> InputsFor(Kind kind, const Node& node, const Model& model,
                           const DataSummary& data) {
  std::vector<int> inputs;
  for (int j = node.place().first_input; node.real_components() > 1 && j < node.place().end_input;
       ++j) {
    const bool suits = kind == v1::FitOptions::INIT_QUANTILES ? !data.inputs[j].sample.empty()
                                                              : model.inputs()[j].use.as_labels;
    if (suits && !data.inputs[j].is_constant && !model.inputs()[j].is_predictor)
      inputs.push_back(j);
  }
  return inputs;
}

// The kinds of start to cycle through: the one that the user chose, or all that suit the columns.
std::vector<Kind> KindsOfStart(const Model& model, const DataSummary& data,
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

// Chooses the cuts that divide a column among components, into equal parts or random ones.
void CutAtQuantiles(ColumnSummary column, int components, bool evenly, KeyedRandom& random,
                    Partition& partition) {
  if (partition.has_heap()) {
    std::erase(column.sample, partition.heap());
    --components;
  }
  std::vector<double> edges(components, 1);
  for (double& share : edges) share = evenly ? 1 : 0.1 - std::log(random.Uniform());
  std::partial_sum(edges.begin(), edges.end(), edges.begin());
  for (int k = 0; k + 1 < components; ++k)
    partition.add_cuts(column.Quantile(edges[k] / edges.back()));
}

// Assigns categories to components at random. Every component gets one before any gets two.
void DealCategories(int categories, int components, KeyedRandom& random, Partition& partition) {
  for (int j = 0; j < categories; ++j)
    partition.add_components(j < components ? j : static_cast<int>(random() % components));
  for (int j = categories - 1; j > 0; --j)
    partition.mutable_components()->SwapElements(j, static_cast<int>(random() % (j + 1)));
}

// Adds a node's partition to a start by quantiles or categories. `turn` counts the earlier starts
// of the same kind, so that each takes the next column. If a column has a heap of rows on one
// value, every other turn gives the heap a component of its own, which EM would seldom find.
void AddPartition(const Node& node, const Model& model, const DataSummary& data, int64_t turn,
                  uint64_t seed, Command::Assign::Start& start) {
  std::vector<int> inputs = InputsFor(start.kind(), node, model, data);
  if (inputs.empty()) return;
  std::vector<int> heaped = inputs;
  std::erase_if(heaped, [&](int input) { return !FindHeap(data.inputs[input].sample); });
  const bool takes_heap = !heaped.empty() && turn % 2 == 0;
  if (!heaped.empty()) turn /= 2;
  if (takes_heap) inputs = heaped;

  KeyedRandom random = KeyedRandom(start.random_key()).For(node.place().index).For(-1);
  Partition& partition = (*start.mutable_partitions())[node.place().index];
  const uint64_t first = KeyedRandom(seed).For(node.place().index)() % inputs.size();
  partition.set_input(inputs[(first + turn) % inputs.size()]);
  const ColumnSummary& column = data.inputs[partition.input()];
  if (const std::optional<double> heap = FindHeap(column.sample); heap && takes_heap)
    partition.set_heap(*heap);
  if (start.kind() == v1::FitOptions::INIT_QUANTILES) {
    CutAtQuantiles(column, node.real_components(), turn < std::ssize(inputs), random, partition);
  } else {
    DealCategories(model.inputs()[partition.input()].spec->categories_size(),
                   node.real_components(), random, partition);
  }
}

// The more thorough k-means is, the more alike its starts are, so later starts use rougher kinds.
Seeding SeedingOf(Kind kind, int64_t turn) {
  if (kind == v1::FitOptions::INIT_RANDOM_ROWS) return Seeding::kRandomRows;
  if (turn == 0) return Seeding::kRelocated;
  return turn % 2 == 0 ? Seeding::kGreedy : Seeding::kKMeansPlusPlus;
}

Command::Assign RequestWithoutStarts(const EmProblem& problem, const SearchOptions& options) {
  const Estimator& estimator = *problem.em_context.estimator;
  const DataSummary& data = problem.em_context.data;
  Command::Assign request;
  for (const ColumnSummary& column : data.inputs) {
    request.add_means(column.mean);
    request.add_variances(column.Scale());
  }
  for (const auto& node : estimator.model().nodes()) {
    request.add_rows(static_cast<int64_t>(std::ceil(static_cast<double>(data.RowsOf(*node)) *
                                                    problem.share * options.init_fraction)));
  }
  if (options.init_fraction < 1) request.set_fraction(options.init_fraction);
  return request;
}

}  // namespace

Initialiser::Initialiser(const EmProblem& problem, const SearchOptions& options, Range starts,
                         int reliable, ThreadPool& pool)
    : problem_(problem),
      pool_(pool),
      first_number_(static_cast<int>(starts.begin)),
      base_request_(RequestWithoutStarts(problem, options)),
      request_(base_request_),
      layout_(problem.em_context.estimator->model(), AsSpan(base_request_.rows())) {
  const Model& model = problem.em_context.estimator->model();
  const bool has_starting_values = std::ranges::any_of(model.units(), [](const Unit& unit) {
    return unit.node->components() == 0 && unit.given != ParameterSet() && !IsNoise(*unit.spec);
  });
  const std::vector<Kind> kinds = KindsOfStart(model, problem.em_context.data, options);
  for (int64_t number = starts.begin; number < starts.end; ++number) {
    const int64_t place = std::max<int64_t>(number - (reliable - 1), 0);
    const int64_t turn = place / std::ssize(kinds);
    Command::Assign::Start& start = *request_.add_starts();
    start.set_kind(kinds[place % std::ssize(kinds)]);
    // Random responsibilities leave the rest of the model near the pooled fit, so the user's
    // starting values decide where this start goes.
    if (number == 0 && has_starting_values && kinds.size() > 1)
      start.set_kind(v1::FitOptions::INIT_RANDOM_RESPONSIBILITIES);
    start.set_random_key(KeyedRandom(options.seed).For(number)());
    seedings_.push_back(SeedingOf(start.kind(), turn));
    if (start.kind() == v1::FitOptions::INIT_KMEANS_PLUS_PLUS ||
        start.kind() == v1::FitOptions::INIT_RANDOM_ROWS) {
      start.mutable_seeds()->Resize(static_cast<int>(layout_.seeds_size()), 0);
    } else if (start.kind() != v1::FitOptions::INIT_RANDOM_RESPONSIBILITIES) {
      for (const auto& node : model.nodes())
        AddPartition(*node, model, problem.em_context.data, turn, options.seed, start);
    }
  }
}

double Initialiser::AddToRound(Round& round) {
  if (FindPassForSeeds()) return kCostOfSample * AddSamplingPass(round);
  problem_.session->Assign(round, request_, problem_.em_context.estimator->guess(),
                           [this](const auto& statistics) { return Finish(statistics); });
  return request_.starts_size();
}

bool Initialiser::FindPassForSeeds() {
  while (awaiting_.empty()) {
    if (!pass_.is_second) {
      pass_.is_second = true;
      awaiting_ = std::exchange(awaiting_second_, {});
      continue;
    }
    if (pass_.depth + 1 == layout_.depths()) return false;
    pass_ = {.depth = pass_.depth + 1};
    for (int start = 0; start < request_.starts_size(); ++start) {
      if (request_.starts(start).seeds_size() > 0) awaiting_.push_back(start);
    }
  }
  return true;
}

int Initialiser::AddSamplingPass(Round& round) {
  const auto count = static_cast<int>(
      std::clamp<int64_t>(kMaxSampledValues / layout_.samples_size(), 1, std::ssize(awaiting_)));
  Command::Assign search = base_request_;
  search.mutable_search()->set_depth(pass_.depth);
  search.mutable_search()->set_is_second(pass_.is_second);
  for (const int start : std::span(awaiting_).first(count))
    *search.add_starts() = request_.starts(start);
  problem_.session->Sample(round, std::move(search), problem_.em_context.estimator->guess(),
                           layout_.samples_size(), [this](const auto& samples) {
                             ReceiveSamples(samples);
                             return absl::OkStatus();
                           });
  return count;
}

void Initialiser::ReceiveSamples(const std::vector<std::span<const double>>& samples) {
  const Coordinates::Scales scales = {.means = AsSpan(base_request_.means()),
                                      .variances = AsSpan(base_request_.variances())};
  std::vector<uint8_t> needs_second(samples.size());
  ForEachPart(&pool_, std::ssize(samples), std::ssize(samples) * layout_.samples_size(),
              [&](Range part) {
                for (int64_t i = part.begin; i < part.end; ++i) {
                  Command::Assign::Start& start = *request_.mutable_starts(awaiting_[i]);
                  const std::span seeds(start.mutable_seeds()->mutable_data(), start.seeds_size());
                  needs_second[i] = ChooseSeeds(layout_, scales, pass_, seedings_[awaiting_[i]],
                                                KeyedRandom(start.random_key()), samples[i], seeds)
                                        ? 1
                                        : 0;
                }
              });
  for (size_t i = 0; i < samples.size(); ++i) {
    if (needs_second[i] != 0) awaiting_second_.push_back(awaiting_[i]);
  }
  awaiting_.erase(awaiting_.begin(), awaiting_.begin() + std::ssize(samples));
}

absl::Status Initialiser::Finish(const std::vector<std::span<const double>>& statistics) {
  const Estimator& estimator = *problem_.em_context.estimator;
  for (int number = first_number_; const std::span<const double> sums : statistics) {
    if (request_.fraction() > 0 && std::ranges::all_of(sums, [](double sum) { return sum == 0; })) {
      return BadInput("--init-fraction ", FormatNumber(request_.fraction()), " kept none of the ",
                      Counted(problem_.em_context.data.observations, "observation"),
                      " for a start; raise it");
    }
    Estimate start = estimator.Start({sums.begin(), sums.end()});
    if (number > 0) {
      RandomiseLoneFactors(estimator.model(),
                           KeyedRandom(request_.starts(number - first_number_).random_key()),
                           start.parameters);
    }
    candidates_.push_back({.em_run = EmRun(number++, std::move(start))});
  }
  return absl::OkStatus();
}

}  // namespace emfold
