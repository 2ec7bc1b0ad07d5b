#include "server/fit/driver/sweeps.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <tuple>
#include <utility>

#include "proto/cpp/api/status.h"
#include "server/fit/plan/search_budget.h"
#include "server/fit/summaries/report.h"
#include "worker/model/compiled/footprint.h"
#include "worker/model/starts/random_factors.h"

namespace emfold {
namespace {

// More candidates than this, if they differ in structure, are screened.
constexpr size_t kMaxUnscreened = 12;
constexpr FixedEffort kEffortOfScreening = {.fresh_starts = 2};
// How many of them then get the usual starts, with the budget that this many choices would share.
constexpr int kPromising = 3;
// Others get them too if they are this close to the best.
constexpr double kCloseLoss = 20;
constexpr int kChoicesOfPromising = 9;

// How many others with the same number of components a candidate starts from.
constexpr int kPeers = 2;
constexpr int kStartsFromNeighbour = 2;

constexpr int kMaxSweeps = 12;
// The sweeps may raise the cost by this factor, and by a time too short to notice.
constexpr double kMaxGrowthOfCost = 2;

// A fit to a subsample is expected to lose, on all the rows, what it gained by overfitting: half a
// nat for each parameter.
double LossOf(const Search& search, v1::FitOptions::Criterion criterion) {
  const auto parameters = static_cast<double>(search.free_parameters());
  const double scale = search.fit().weights.scale;
  const double fitted = scale * search.leader().last().log_likelihood;
  const double expected =
      ((fitted - (parameters / 2)) / search.share_of_leader()) + (parameters / 2);
  return (parameters * PriceOfParameter(criterion, scale * search.fit().data.weight_of_rows)) -
         (2 * expected);
}

}  // namespace

std::optional<SearchSetup> Sweeps::FirstSetup(const FitPlan& plan, std::span<const CheckedFit> fits,
                                              double share) {
  // These options say exactly which starts to make.
  const SearchOptions& options = plan.options;
  if (fits.size() < 2 || options.restarts > 0 || options.batch_size > 0 ||
      options.max_iterations == 0 || options.init != v1::FitOptions::INIT_UNSPECIFIED ||
      !CanStartFrom(*fits[0].model, *fits[0].model))
    return std::nullopt;
  // Searches that are too large to share a round run one after another, to save memory.
  double cost = 0;
  for (const CheckedFit& fit : fits) cost += CostOfPass(fit, share);
  if (cost > kMaxCostOfRound) return std::nullopt;
  if (!plan.chooses_structure || fits.size() <= kMaxUnscreened) return SearchSetup();
  return SearchSetup{.effort = kEffortOfScreening};
}

Sweeps::Sweeps(Cluster& cluster, const SearchOptions& options,
               std::span<const std::unique_ptr<Search>> searches, bool screened)
    : cluster_(cluster),
      options_(options),
      searches_(searches),
      memory_(cluster.memory()),
      candidates_(searches.size(), {.has_had_usual_starts = !screened}) {}

absl::StatusOr<bool> Sweeps::BeginNext() {
  EMFOLD_RETURN_IF_ERROR(ClaimMemory());
  if (sweeps_ == 0) max_cost_ = (kMaxGrowthOfCost * CostSoFar()) + kNegligibleCost;
  for (size_t i = 0; i < candidates_.size(); ++i) NoteLeader(*searches_[i], candidates_[i]);
  const std::vector<int> ranking = Rank();
  const bool may_sweep = ++sweeps_ <= kMaxSweeps && CostSoFar() < max_cost_;
  if (!(may_sweep && OfferNeighbours(ranking)) && !OfferUsualStarts(ranking)) return false;
  EMFOLD_RETURN_IF_ERROR(ContinueSearches());
  return true;
}

absl::Status Sweeps::ClaimMemory() {
  int64_t bytes = 0;
  for (const auto& search : searches_) {
    const Model& model = *search->fit().model;
    bytes += BytesOfDistribution(model) +
             BytesOfDoubles(model.sizes().parameters + model.sizes().statistics);
  }
  return memory_.GrowTo({bytes}, "the candidates' fits");
}

double Sweeps::CostSoFar() const {
  double cost = 0;
  for (const auto& search : searches_) cost += search->passes() * CostOfPass(search->fit(), 1);
  return cost;
}

void Sweeps::NoteLeader(const Search& search, Candidate& candidate) {
  candidate.sources.clear();
  candidate.gets_usual_starts = false;
  const EmRun& leader = search.leader();
  if (candidate.fit > 0 && leader.IsAt(candidate.point.objective)) return;
  candidate.fit = ++fits_;
  candidate.point = leader.last();
  candidate.has_collapsed = leader.collapse().has_value();
  candidate.loss = LossOf(search, options_.select);
  candidate.distribution = nullptr;
}

std::vector<int> Sweeps::Rank() const {
  std::vector<int> ranking(candidates_.size());
  std::iota(ranking.begin(), ranking.end(), 0);
  std::ranges::stable_sort(ranking, {}, [this](int i) {
    return std::tuple(candidates_[i].has_collapsed, candidates_[i].loss);
  });
  return ranking;
}

// The best few with as many components. Then, with one fewer and with one more, the best of the
// same structure, or failing that of any.
std::vector<int> Sweeps::NeighboursOf(int target, std::span<const int> ranking) const {
  const CheckedFit& fit = searches_[target]->fit();
  std::vector<int> neighbours;
  for (const int extra : {0, 1, -1}) {
    std::vector<int> others;
    for (const int i : ranking) {
      const Model& other = *searches_[i]->fit().model;
      if (i != target && ExtraComponents(other, *fit.model) == extra &&
          CanStartFrom(other, *fit.model))
        others.push_back(i);
    }
    if (extra != 0) {
      std::ranges::stable_partition(
          others, [&](int i) { return searches_[i]->fit().structure == fit.structure; });
    }
    for (const int i : others | std::views::take(extra == 0 ? kPeers : 1)) neighbours.push_back(i);
  }
  return neighbours;
}

bool Sweeps::OfferNeighbours(std::span<const int> ranking) {
  bool has_offered = false;
  for (const int target : ranking) {
    Candidate& candidate = candidates_[target];
    if (!NeedsRandomStarts(*searches_[target]->fit().model)) continue;
    for (const int source : NeighboursOf(target, ranking)) {
      if (std::ranges::count(candidate.tried, candidates_[source].fit) > 0) continue;
      candidate.tried.push_back(candidates_[source].fit);
      candidate.sources.push_back(source);
      has_offered = true;
    }
  }
  return has_offered;
}

bool Sweeps::OfferUsualStarts(std::span<const int> ranking) {
  bool has_offered = false;
  for (int rank = 0; const int target : ranking | std::views::take(kMaxUnscreened)) {
    Candidate& candidate = candidates_[target];
    if (rank++ >= kPromising && candidate.loss > candidates_[ranking[0]].loss + kCloseLoss) break;
    const Model& model = *searches_[target]->fit().model;
    candidate.gets_usual_starts = !std::exchange(candidate.has_had_usual_starts, true) &&
                                  (NeedsRandomStarts(model) || HasLoneFactors(model));
    has_offered = has_offered || candidate.gets_usual_starts;
  }
  return has_offered;
}

absl::Status Sweeps::ContinueSearches() {
  for (size_t target = 0; target < candidates_.size(); ++target) {
    if (candidates_[target].gets_usual_starts) searches_[target]->Continue({}, kChoicesOfPromising);
    if (candidates_[target].sources.empty()) continue;
    SearchSetup setup = {.effort = FixedEffort()};
    for (const int i : candidates_[target].sources) {
      Candidate& source = candidates_[i];
      if (source.distribution == nullptr) {
        EMFOLD_ASSIGN_OR_RETURN(
            source.distribution,
            BuildDistribution(cluster_, *searches_[i]->fit().model, source.point));
      }
      setup.neighbours.push_back(
          {.distribution = source.distribution, .max_starts = kStartsFromNeighbour});
    }
    searches_[target]->Continue(std::move(setup), /*choices=*/1);
  }
  return absl::OkStatus();
}

absl::Status Sweeps::Serialise(Archive& archive) {
  archive(fits_, sweeps_, max_cost_);
  EMFOLD_RETURN_IF_ERROR(archive.status());
  if (archive.is_reading() && sweeps_ > 0) EMFOLD_RETURN_IF_ERROR(ClaimMemory());
  for (Candidate& candidate : candidates_) archive(candidate);
  EMFOLD_RETURN_IF_ERROR(archive.status());
  return archive.is_reading() ? ContinueSearches() : absl::OkStatus();
}

}  // namespace emfold
