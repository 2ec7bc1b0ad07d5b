#include "server/fit/starter.h"

#include <algorithm>
#include <array>
#include <utility>

#include "proto/support/status.h"

namespace emfold {
namespace {

v1::FitOptions::Init KindOf(int64_t start, const SearchOptions& options, bool has_starting_values) {
  constexpr std::array kInTurn = {v1::FitOptions::INIT_KMEANS_PLUS_PLUS,
                                  v1::FitOptions::INIT_RANDOM_ROWS,
                                  v1::FitOptions::INIT_RANDOM_RESPONSIBILITIES};
  if (options.init != v1::FitOptions::INIT_UNSPECIFIED) return options.init;
  // Random shares leave the rest of the model near the pooled fit, so the given values lead.
  if (start == 0 && has_starting_values) return v1::FitOptions::INIT_RANDOM_RESPONSIBILITIES;
  return kInTurn[start % std::ssize(kInTurn)];
}

}  // namespace

Starter::Starter(const Model& model, const Estimator& estimator, const DataSummary& data,
                 const SearchOptions& options, Range starts)
    : estimator_(estimator), layout_(model) {
  request_.mutable_guess()->Add(estimator.guess().begin(), estimator.guess().end());
  for (const ColumnSummary& column : data.inputs) {
    request_.add_means(column.mean);
    request_.add_variances(column.Scale());
  }
  for (const auto& node : model.nodes()) request_.add_rows(data.RowsOf(*node));
  const bool has_starting_values = std::ranges::any_of(model.units(), [](const Unit& unit) {
    return unit.node->components() == 0 && unit.given != ParameterSet();
  });
  for (int64_t number = starts.begin; number < starts.end; ++number) {
    Command::Assign::Start& start = *request_.add_starts();
    start.set_kind(KindOf(number, options, has_starting_values));
    start.set_random_key(KeyedRandom(options.seed).For(number)());
    if (start.kind() != v1::FitOptions::INIT_RANDOM_RESPONSIBILITIES) {
      start.mutable_seeds()->Resize(static_cast<int>(layout_.seeds_size()), 0);
      needing_seeds_.push_back(request_.starts_size() - 1);
    }
  }
}

absl::StatusOr<int> Starter::Advance(ModelSession& session) {
  if (!needing_seeds_.empty() && next_step_ < layout_.steps().size()) {
    return ChooseNextSeeds(session);
  }
  EMFOLD_ASSIGN_OR_RETURN(auto statistics, session.Assign(request_));
  for (std::vector<double>& sums : statistics)
    estimates_.push_back(estimator_.Start(std::move(sums)));
  return request_.starts_size();
}

absl::StatusOr<int> Starter::ChooseNextSeeds(ModelSession& session) {
  const SeedStep step = layout_.steps()[next_step_++];
  Command::Assign search = request_;
  search.mutable_search()->set_depth(step.depth);
  search.mutable_search()->set_seed(step.seed);
  search.clear_starts();
  for (const int start : needing_seeds_) *search.add_starts() = request_.starts(start);
  EMFOLD_ASSIGN_OR_RETURN(const auto candidates, session.Assign(std::move(search)));
  for (size_t i = 0; i < candidates.size(); ++i) {
    auto& seeds = *request_.mutable_starts(needing_seeds_[i])->mutable_seeds();
    layout_.Adopt(step, candidates[i], std::span(seeds.mutable_data(), seeds.size()));
  }
  return static_cast<int>(candidates.size());
}

}  // namespace emfold
