#include "server/fit/driver/model_selection.h"

#include <algorithm>
#include <utility>

#include "proto/cpp/api/status.h"
#include "server/fit/plan/folding.h"
#include "server/fit/plan/plan_subset.h"
#include "server/fit/plan/search_budget.h"
#include "server/fit/summaries/report.h"

namespace emfold {
namespace {

// Whether every candidate can have the budget that it would have alone.
bool AffordsWholeBudgets(std::span<const CheckedFit> fits, const SearchOptions& options) {
  constexpr double kMaxCost = 10 * kNegligibleCost;
  double cost = 0;
  for (const CheckedFit& fit : fits) {
    const SearchBudget alone = PlanSearchBudget(fit, options, /*choices=*/1, /*share=*/1);
    cost += alone.budget.value_or(0) * CostOfPass(fit, 1);
  }
  return cost <= kMaxCost;
}

// Mini-batches, fractions and the test's simulations need each row by itself.
bool MayFold(const SearchOptions& options) {
  return options.max_iterations > 0 && options.batch_size == 0 && options.init_fraction == 1 &&
         options.select != v1::FitOptions::CRITERION_BLRT;
}

}  // namespace

absl::StatusOr<std::unique_ptr<ModelSelection>> ModelSelection::Begin(
    Cluster& cluster, const FitPlan& plan, FitData data, std::span<const SearchSetup> setups) {
  const Resident unfolded = data.training;
  if (MayFold(plan.options)) {
    EMFOLD_ASSIGN_OR_RETURN(const Resident folded, FoldRows(cluster, *unfolded, plan));
    if (folded != nullptr) data.training = folded;
  }
  EMFOLD_ASSIGN_OR_RETURN(std::vector<CheckedFit> fits, CheckData(cluster, *data.training, plan));
  if (fits.size() > 1 && fits[0].weights.is_in_doubt &&
      plan.options.select != v1::FitOptions::CRITERION_VALIDATION)
    return AmbiguousWeightsError(plan.columns.weights, "the number of components");
  const bool tests = plan.options.select == v1::FitOptions::CRITERION_BLRT;
  const CheckedFit& largest = LargestFit(fits);
  if (tests) EMFOLD_RETURN_IF_ERROR(LikelihoodRatioTest::Check(plan, data, largest));
  Command::Subset which = ChooseSubsample(largest, *data.training->schema(), plan.options,
                                          static_cast<int>(fits.size()));
  if (which.stride() > 0) {
    // A sample of folded rows could miss the commonest of them.
    which.set_stride(which.stride() * unfolded->schema()->rows() / data.training->schema()->rows());
    EMFOLD_ASSIGN_OR_RETURN(data.subsample, MakeSubset(cluster, *unfolded, which, plan));
    if (data.subsample->schema()->rows() == 0) data.subsample = nullptr;
  }
  std::unique_ptr<ModelSelection> selection(new ModelSelection(cluster, plan, std::move(data)));
  selection->largest_ = &largest - fits.data();
  EMFOLD_RETURN_IF_ERROR(selection->BeginSearches(cluster, std::move(fits), setups));
  if (tests) {
    selection->test_ = std::make_unique<LikelihoodRatioTest>(cluster, plan, selection->data_,
                                                             selection->searches_);
  }
  return selection;
}

absl::Status ModelSelection::BeginSearches(Cluster& cluster, std::vector<CheckedFit> fits,
                                           std::span<const SearchSetup> setups) {
  const std::optional<SearchSetup> before_sweeps =
      setups.empty() ? Sweeps::FirstSetup(plan_, fits, data_.ShareOfSubsample()) : std::nullopt;
  const bool shares_budget = !setups.empty() || !AffordsWholeBudgets(fits, plan_.options);
  const Search::Company company = {.neighbours = &neighbours_,
                                   .choices = shares_budget ? static_cast<int>(fits.size()) : 1,
                                   .waits = before_sweeps.has_value()};
  for (CheckedFit& fit : fits) {
    SearchSetup setup = setups.empty() ? before_sweeps.value_or(SearchSetup()) : setups[fit.choice];
    EMFOLD_ASSIGN_OR_RETURN(
        searches_.emplace_back(),
        Search::Begin(cluster, plan_, data_, std::move(fit), std::move(setup), company));
  }
  if (before_sweeps) {
    sweeps_ = std::make_unique<Sweeps>(cluster, plan_.options, searches_,
                                       /*screened=*/before_sweeps->effort.has_value());
  }
  return absl::OkStatus();
}

absl::Status ModelSelection::AdvanceSweeps() {
  if (sweeps_ == nullptr || !std::ranges::all_of(searches_, &Search::is_waiting))
    return absl::OkStatus();
  EMFOLD_ASSIGN_OR_RETURN(const bool goes_on, sweeps_->BeginNext());
  if (goes_on) return absl::OkStatus();
  sweeps_.reset();
  for (const auto& search : searches_) search->Release();
  return absl::OkStatus();
}

double ModelSelection::passes() const {
  // The profile of the columns was the first pass.
  double passes = 1;
  for (const auto& search : searches_) passes += search->passes();
  return passes + (test_ != nullptr ? test_->passes() : 0);
}

bool ModelSelection::has_ended() const {
  return HaveSearchesEnded() && (test_ == nullptr || test_->has_ended());
}

bool ModelSelection::HaveSearchesEnded() const {
  return std::ranges::all_of(
      searches_, [](const auto& search) { return search->search_result().has_value(); });
}

// Stops the searches that seem unable to beat one that has finished. Models with too many
// components converge the most slowly of all, and then lose anyway.
void ModelSelection::StopLosingSearches() {
  // With held-out data or labels, the criterion does not use the log-likelihood that EM reports.
  if (data_.held_out != nullptr || plan_.label_use) return;
  // The test needs every candidate's maximum.
  if (test_ != nullptr) return;
  for (const auto& rival : searches_) {
    const std::optional<SearchResult>& search_result = rival->search_result();
    if (!search_result || search_result->em_run.collapse()) continue;
    const SearchResult& to_beat = *search_result;
    for (const auto& search : searches_)
      search->StopIfCannotReach(
          LogLikelihoodToMatch(to_beat, search->free_parameters(), plan_.options.select));
  }
}

absl::StatusOr<bool> ModelSelection::AddToRound(Round& round) {
  if (test_ != nullptr && HaveSearchesEnded()) {
    EMFOLD_RETURN_IF_ERROR(test_->AddToRound(round));
    return true;
  }
  EMFOLD_RETURN_IF_ERROR(AdvanceSweeps());
  StopLosingSearches();
  double cost = 0;
  bool is_improving = false;
  for (const auto& search : searches_) {
    if (search->search_result() || search->is_waiting() || cost >= kMaxCostOfRound) continue;
    EMFOLD_ASSIGN_OR_RETURN(const double own, search->AddToRound(round));
    EMFOLD_RETURN_IF_ERROR(round.status());
    cost += own;
    is_improving = is_improving || search->is_improving();
  }
  return is_improving;
}

void ModelSelection::CloseFinished() {
  for (const auto& search : searches_) search->CloseIfDone();
}

std::optional<v1::FitProgress> ModelSelection::DescribeProgress() const {
  std::optional<v1::FitProgress> progress;
  int starts = 0;
  int finished = 0;
  for (const auto& search : searches_) {
    starts += search->starts();
    finished += search->finished_starts();
    v1::FitProgress own;
    if (search->DescribeLeader(own) && (!progress || own.objective() > progress->objective()))
      progress = own;
  }
  if (progress) {
    progress->set_starts(starts);
    progress->set_finished_starts(finished);
    if (test_ != nullptr) test_->DescribeProgress(*progress);
  }
  return progress;
}

ModelSelection::Outcome ModelSelection::Choose() const {
  std::vector<const SearchResult*> search_results;
  search_results.reserve(searches_.size());
  for (const auto& search : searches_) {
    if (const std::optional<SearchResult>& search_result = search->search_result())
      search_results.push_back(&*search_result);
  }
  v1::FitResult result;
  std::optional<size_t> by_test;
  if (test_ != nullptr) by_test = test_->chosen();
  const size_t chosen = Report(search_results, plan_, by_test, result);
  if (test_ != nullptr) test_->Describe(result);
  return {.result = std::move(result),
          .search = searches_[chosen].get(),
          .search_result = search_results[chosen]};
}

}  // namespace emfold
