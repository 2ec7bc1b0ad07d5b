#include "server/fit/summaries/report.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "proto/cpp/support/text.h"
#include "server/fit/summaries/variants.h"
#include "worker/model/estep/suitability.h"

namespace emfold {
namespace {

// A collapsed candidate gets a warning if its criterion is this much better than the chosen one's.
constexpr double kLeadOfCollapsedCount = 20;

using Totals = ModelSession::ScoreTotals;

double RowsOf(const SearchResult& search_result, const Totals& totals) {
  return search_result.scale * totals.weight_of_rows;
}

double Penalised(v1::FitOptions::Criterion criterion, const SearchResult& search_result,
                 const Totals& totals) {
  return (static_cast<double>(search_result.free_parameters) *
          PriceOfParameter(criterion, RowsOf(search_result, totals))) -
         (2 * search_result.scale * totals.log_likelihood);
}

// An hmm has posteriors for each step, and any other model for each observation.
void DescribeSeparation(const SearchResult& search_result, const Totals& totals,
                        v1::Candidate& candidate) {
  const Model& model = *search_result.distribution->model();
  const int components = model.root().components();
  if (components > 0) candidate.set_smallest_share(search_result.smallest_share);
  if (components < 2) return;
  const double classified = model.HasStates() ? totals.weight_of_rows : totals.weight;
  candidate.set_entropy(1 - (totals.entropy / (classified * std::log(components))));
}

v1::Candidate Describe(const SearchResult& search_result) {
  return DescribeCandidate(search_result, search_result.totals);
}

// A candidate's score under the criterion. Lower is better.
double CriterionOf(const v1::Candidate& candidate, v1::FitOptions::Criterion criterion) {
  if (criterion == v1::FitOptions::CRITERION_AIC) return candidate.aic();
  if (criterion == v1::FitOptions::CRITERION_SABIC) return candidate.sabic();
  if (criterion == v1::FitOptions::CRITERION_CAIC) return candidate.caic();
  if (criterion == v1::FitOptions::CRITERION_ICL) return candidate.icl();
  return criterion == v1::FitOptions::CRITERION_VALIDATION ? -candidate.validation_log_likelihood()
                                                           : candidate.bic();
}

void WarnOfOutcome(const SearchResult& search_result, const FitPlan& plan, v1::FitResult& result) {
  const EmRun& em_run = search_result.em_run;
  if (search_result.distribution->model()->ScoresABound()) result.add_warnings(kWarningOfBound);
  if (const std::optional<std::string>& collapse = em_run.collapse()) {
    result.add_warnings(absl::StrCat(
        "every start collapsed, so the log-likelihood may mislead: in the one returned, ",
        *collapse, "; try fewer components, or more --restarts"));
  }
  if (search_result.stop_reason == v1::FitResult::STOP_REASON_MAX_ITERATIONS) {
    result.add_warnings(absl::StrCat("the fit stopped at the cap of ",
                                     Counted(plan.options.max_iterations, "iteration"),
                                     " without converging; raise --max-iterations or --tolerance"));
  }
  if (search_result.stop_reason == v1::FitResult::STOP_REASON_OBJECTIVE_FELL) {
    result.add_warnings(
        "the fit stopped because the log-likelihood fell, which a floored variance or rounding can "
        "cause; try fewer components, or a larger --tolerance");
  }
}

void WarnOfRange(std::span<const SearchResult* const> search_results, const SearchResult& chosen,
                 const FitPlan& plan, v1::FitResult& result) {
  std::set<int> tried;
  for (const SearchResult* each : search_results) {
    if (!each->counts.empty()) tried.insert(each->counts[0]);
  }
  if (search_results.size() < plan.choices.size()) {
    result.add_warnings(
        absl::StrCat("the data has too few distinct rows for ",
                     Counted(std::ssize(plan.choices) - std::ssize(search_results), "model"),
                     " of the range, which were skipped"));
  } else if (tried.size() > 1 && !chosen.counts.empty() && chosen.counts[0] == *tried.rbegin()) {
    result.add_warnings(absl::StrCat(chosen.counts[0],
                                     " is the largest number of components that was tried, so more "
                                     "may be better; widen the range"));
  }
}

void WarnOfCollapsedCount(std::span<const SearchResult* const> search_results,
                          const v1::Candidate& chosen, const FitPlan& plan, v1::FitResult& result) {
  const v1::FitOptions::Criterion criterion = plan.options.select;
  const auto loss = [&](const SearchResult* each) {
    return CriterionOf(Describe(*each), criterion);
  };
  const SearchResult& best = *std::ranges::min(search_results, {}, loss);
  if (const std::optional<std::string>& collapse = best.em_run.collapse();
      collapse && loss(&best) < CriterionOf(chosen, criterion) - kLeadOfCollapsedCount) {
    const std::string name =
        plan.chooses_structure
            ? Printable(best.text)
            : absl::StrCat("the fit with ", absl::StrJoin(best.counts, " and "), " components");
    result.add_warnings(
        absl::StrCat(name, " scored better, but was set aside because ", *collapse));
  }
}

void Rank(v1::FitOptions::Criterion criterion,
          google::protobuf::RepeatedPtrField<v1::Candidate>& table) {
  std::vector<v1::Candidate*> order;
  for (v1::Candidate& each : table) order.push_back(&each);
  std::ranges::stable_sort(order, {}, [criterion](const v1::Candidate* each) {
    return std::tuple(each->collapsed(), CriterionOf(*each, criterion));
  });
  for (int rank = 0; v1::Candidate * each : order) each->set_rank(++rank);
}

}  // namespace

double PriceOfParameter(v1::FitOptions::Criterion criterion, double effective_rows) {
  const double rows = std::max(effective_rows, 1.0);
  if (criterion == v1::FitOptions::CRITERION_AIC) return 2;
  if (criterion == v1::FitOptions::CRITERION_SABIC) return std::log((rows + 2) / 24);
  return criterion == v1::FitOptions::CRITERION_CAIC ? std::log(rows) + 1 : std::log(rows);
}

v1::Candidate DescribeCandidate(const SearchResult& search_result, const Totals& totals) {
  v1::Candidate candidate;
  candidate.mutable_counts()->Add(search_result.counts.begin(), search_result.counts.end());
  candidate.set_spec(search_result.text);
  candidate.set_log_likelihood(totals.log_likelihood);
  candidate.set_free_parameters(search_result.free_parameters);
  candidate.set_bic(Penalised(v1::FitOptions::CRITERION_BIC, search_result, totals));
  candidate.set_aic(Penalised(v1::FitOptions::CRITERION_AIC, search_result, totals));
  candidate.set_sabic(Penalised(v1::FitOptions::CRITERION_SABIC, search_result, totals));
  candidate.set_caic(Penalised(v1::FitOptions::CRITERION_CAIC, search_result, totals));
  candidate.set_icl(candidate.bic() + (2 * search_result.scale * totals.entropy));
  DescribeSeparation(search_result, totals, candidate);
  if (const std::optional<double>& held_out = search_result.em_run.best().held_out)
    candidate.set_validation_log_likelihood(*held_out);
  candidate.set_converged(search_result.stop_reason == v1::FitResult::STOP_REASON_CONVERGED);
  candidate.set_collapsed(search_result.em_run.collapse().has_value());
  return candidate;
}

void ReportTotals(const SearchResult& search_result, const ModelSession::ScoreTotals& totals,
                  v1::FitResult& result) {
  result.set_log_likelihood(totals.log_likelihood);
  *result.mutable_criteria() = DescribeCandidate(search_result, totals);
  result.set_bic(result.criteria().bic());
  result.set_observations(totals.weight);
  result.set_rows(totals.weight_of_rows);
  result.set_effective_rows(search_result.scale * totals.weight_of_rows);
}

double LogLikelihoodToMatch(const SearchResult& rival, int64_t free_parameters,
                            v1::FitOptions::Criterion criterion) {
  const v1::Candidate candidate = Describe(rival);
  const double price = PriceOfParameter(criterion, RowsOf(rival, rival.totals));
  return ((static_cast<double>(free_parameters) * price) - CriterionOf(candidate, criterion)) /
         (2 * rival.scale);
}

size_t Report(std::span<const SearchResult* const> search_results, const FitPlan& plan,
              std::optional<size_t> by_test, v1::FitResult& result) {
  auto& table = *result.mutable_candidates();
  for (const SearchResult* search_result : search_results) table.Add(Describe(*search_result));
  Rank(plan.options.select, table);
  auto best = std::ranges::min_element(table, {}, &v1::Candidate::rank);
  if (by_test) best = table.begin() + static_cast<int>(*by_test);
  best->set_chosen(true);
  const size_t position = best - table.begin();
  const SearchResult& chosen = *search_results[position];
  const Point& point = chosen.em_run.best();

  ReportTotals(chosen, chosen.totals, result);
  result.set_free_parameters(best->free_parameters());
  result.set_converged(best->converged());
  if (point.held_out) result.set_validation_log_likelihood(*point.held_out);
  const bool is_of_all_rows = !plan.label_use && plan.options.validation_fraction == 0;
  result.set_objective(is_of_all_rows
                           ? best->log_likelihood() - (point.log_likelihood - point.objective)
                           : point.objective);
  result.set_iterations(chosen.iterations);
  result.set_stop_reason(chosen.stop_reason);
  result.set_starts(chosen.starts);
  result.set_starts_at_best(chosen.starts_at_best);
  result.set_collapsed_starts(chosen.tally.collapsed);
  result.set_dropped_starts(chosen.tally.dropped);
  for (const std::string& warning : chosen.warnings) result.add_warnings(warning);
  WarnOfOutcome(chosen, plan, result);
  WarnOfRange(search_results, chosen, plan, result);
  WarnOfCollapsedCount(search_results, *best, plan, result);
  if (plan.chooses_structure) {
    result.set_chosen_spec(chosen.text);
    NameVariants(table);
  }
  if (chosen.text.empty()) table.Clear();
  return position;
}

}  // namespace emfold
