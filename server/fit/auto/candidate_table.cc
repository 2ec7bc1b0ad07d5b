#include "server/fit/auto/candidate_table.h"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <set>
#include <vector>

#include "proto/cpp/api/status.h"
#include "server/fit/summaries/report.h"
#include "server/fit/summaries/variants.h"

namespace emfold {
namespace {

constexpr size_t kBestListed = 20;

std::vector<const Contender*> Shortlist(const Leaderboard& leaderboard) {
  std::vector<const Contender*> listed;
  std::set<int> outlines;
  for (const Contender* each : leaderboard.Ranking()) {
    const bool is_first_of_outline = outlines.insert(each->structure.outline).second;
    if (is_first_of_outline || (listed.size() < kBestListed && each->score.is_sound))
      listed.push_back(each);
  }
  return listed;
}

absl::Status ScoreAgain(Cluster& cluster, const ResidentDataset& whole, const std::string& weights,
                        std::span<const Contender* const> contenders,
                        std::span<ModelSession::ScoreTotals> totals) {
  std::vector<std::unique_ptr<ModelSession>> sessions;
  Round round;
  for (size_t i = 0; i < contenders.size(); ++i) {
    const Distribution& fitted = *contenders[i]->result.distribution;
    EMFOLD_ASSIGN_OR_RETURN(
        sessions.emplace_back(),
        ModelSession::Open(cluster, whole, fitted.model(), {.weights = weights}));
    sessions.back()->Score(round, fitted.parameters(), /*with_entropy=*/true,
                           [&own = totals[i]](const auto& scores) {
                             own = scores[0];
                             return absl::OkStatus();
                           });
  }
  return round.Run(cluster);
}

}  // namespace

absl::StatusOr<double> TabulateCandidates(
    Cluster& cluster, const Heat& heat, const ResidentDataset& whole, const std::string& weights,
    google::protobuf::RepeatedPtrField<v1::Candidate>& table) {
  const std::vector<const Contender*> listed = Shortlist(heat.leaderboard());
  std::vector<ModelSession::ScoreTotals> totals;
  totals.reserve(listed.size());
  for (const Contender* each : listed) totals.push_back(each->result.totals);
  const bool had_other_rows = &heat.rows() != &whole;
  if (had_other_rows) EMFOLD_RETURN_IF_ERROR(ScoreAgain(cluster, whole, weights, listed, totals));

  const bool with_misfit = heat.leaderboard().charges_misfit();
  for (int i = 0; i < std::ssize(listed); ++i) {
    v1::Candidate& row = *table.Add() = DescribeCandidate(listed[i]->result, totals[i]);
    row.set_rank(i + 1);
    row.set_chosen(i == 0);
    row.set_collapsed(!listed[i]->score.is_sound);
    row.set_behind(LossOf(*listed[i], with_misfit) - LossOf(*listed[0], with_misfit));
  }
  NameVariants(table);
  std::stable_sort(table.pointer_begin(), table.pointer_end(),
                   [](const v1::Candidate* first, const v1::Candidate* second) {
                     return std::ranges::lexicographical_compare(first->counts(), second->counts());
                   });
  return had_other_rows ? static_cast<double>(listed.size()) : 0;
}

void AddReportOfRace(const v1::FitResult& report, v1::FitResult& result) {
  if (!report.candidates().empty()) result.clear_candidates();
  result.MergeFrom(report);
  for (v1::Candidate& row : *result.mutable_candidates()) {
    if (!row.chosen() || !row.has_behind()) continue;
    v1::Candidate final = result.criteria();
    *final.mutable_counts() = row.counts();
    final.set_variant(row.variant());
    final.set_rank(row.rank());
    final.set_chosen(true);
    final.set_behind(0);
    row = std::move(final);
  }
}

}  // namespace emfold
