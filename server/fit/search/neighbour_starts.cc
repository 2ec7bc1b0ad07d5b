#include "server/fit/search/neighbour_starts.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "proto/cpp/api/status.h"
#include "server/fit/plan/search_budget.h"
#include "server/fit/search/finalists.h"
#include "worker/base/random.h"

namespace emfold {
namespace {

// Above the numbers of all other starts.
constexpr int kFirstNumber = 1'000'000'000;

// The noise keeps the ranges of the model's own rows.
Estimate TakeOver(const Distribution& fitted, const Estimator& estimator) {
  std::vector<double> parameters = fitted.parameters();
  estimator.model().ApplyStartingValues(parameters);
  return {.parameters = estimator.Soften(std::move(parameters), kShareAfterSubsample)};
}

void Write(const Cut& cut, Command::AssignByNeighbour::Cut& sent) {
  sent.set_component(cut.component);
  sent.mutable_centres()->Add(cut.centres.begin(), cut.centres.end());
  sent.mutable_slopes()->Add(cut.slopes.begin(), cut.slopes.end());
  sent.set_threshold(cut.threshold);
}

}  // namespace

absl::Status NeighbourStarts::Add(const Neighbour& neighbour, OpenNeighbours& open_neighbours) {
  const Model& model = problem_.em_context.estimator->model();
  const Model& other = *neighbour.distribution->model();
  if (!CanStartFrom(other, model)) return absl::OkStatus();
  Source source = {.distribution = neighbour.distribution, .first_number = NextNumber()};
  if (CanTakeOver(other, model)) {
    ++size_;
    sources_.push_back(std::move(source));
    return absl::OkStatus();
  }
  // The lists of two columns need not have the same lengths.
  const bool has_other_steps = model.HasStates() && !dataset_.schema()->is_grouped() &&
                               model.step_column() != other.step_column();
  if (has_other_steps || !NeedsRandomStarts(model)) return absl::OkStatus();
  absl::StatusOr<std::shared_ptr<OpenNeighbour>> open =
      open_neighbours.Open(neighbour.distribution, dataset_);
  // It was fitted to other rows, and may be unable to read these.
  if (absl::IsInvalidArgument(open.status())) return absl::OkStatus();
  EMFOLD_ASSIGN_OR_RETURN(source.open, std::move(open));
  if (ExtraComponents(other, model) == 0) {
    AddStart(source);
  } else {
    EMFOLD_RETURN_IF_ERROR(AddChanges(neighbour.max_starts, source));
  }
  if (!source.request.starts().empty()) sources_.push_back(std::move(source));
  return absl::OkStatus();
}

absl::Status NeighbourStarts::AddChanges(int max_starts, Source& source) {
  const Model& model = problem_.em_context.estimator->model();
  EMFOLD_ASSIGN_OR_RETURN(const ComponentSurvey::Findings* findings,
                          source.open->Survey(RowsOf(model.root())));
  if (ExtraComponents(*source.distribution->model(), model) > 0) {
    // In this start, the new component takes the rows of the noise.
    if (source.distribution->model()->root().has_noise() && !model.root().has_noise())
      AddStart(source);
    for (const Cut& cut : findings->cuts | std::views::take(max_starts))
      Write(cut, *AddStart(source).mutable_cut());
  } else {
    for (const int component : findings->drops | std::views::take(max_starts))
      AddStart(source).set_dropped(component);
  }
  return absl::OkStatus();
}

int NeighbourStarts::NextNumber() const { return kFirstNumber + earlier_ + size_; }

Command::AssignByNeighbour::Start& NeighbourStarts::AddStart(Source& source) {
  Command::AssignByNeighbour::Start& start = *source.request.add_starts();
  start.set_random_key(KeyedRandom(seed_).For(NextNumber())());
  ++size_;
  return start;
}

int64_t NeighbourStarts::RowsOf(const Node& node) const {
  return static_cast<int64_t>(
      std::ceil(static_cast<double>(problem_.em_context.data.RowsOf(node)) * problem_.share));
}

double NeighbourStarts::AddToRound(Round& round, std::vector<CandidateRun>& runs) {
  const Estimator& estimator = *problem_.em_context.estimator;
  double passes = 0;
  for (Source& source : sources_) {
    if (source.open == nullptr) {
      runs.push_back(
          {.em_run = EmRun(source.first_number, TakeOver(*source.distribution, estimator))});
      continue;
    }
    // Scoring the neighbour and accumulating a start are each about half of an E-step.
    passes += (1 + source.request.starts_size()) / 2.0;
    for (const auto& node : estimator.model().nodes()) source.request.add_rows(RowsOf(*node));
    problem_.session->AssignByNeighbour(
        round, std::move(source.request), estimator.guess(), source.open->session(),
        source.distribution->parameters(),
        [&estimator, &runs, first = source.first_number](const auto& statistics) {
          for (int number = first; const std::span<const double> sums : statistics)
            runs.push_back(
                {.em_run = EmRun(number++, estimator.Start({sums.begin(), sums.end()}))});
          return absl::OkStatus();
        });
  }
  return passes;
}

}  // namespace emfold
