// Chooses the number of components, and turns what the searches found into a FitResult. With p free
// parameters, n effective rows and log-likelihood L, the criteria are
//
//   BIC   = p log n - 2 L,
//   AIC   = 2 p - 2 L,
//   SABIC = p log((n + 2) / 24) - 2 L   (Sclove, 1987),
//   CAIC  = p (log n + 1) - 2 L         (Bozdogan, 1987),
//   ICL   = BIC + 2 (entropy of the top-level posteriors).
//
// The lowest wins. Under sampling weights, L and the entropy are first multiplied by the weights'
// scale (see weight_kind.h).
#ifndef EMFOLD_SERVER_FIT_SUMMARIES_REPORT_H_
#define EMFOLD_SERVER_FIT_SUMMARIES_REPORT_H_

#include <optional>
#include <span>

#include "emfold/v1/job.pb.h"
#include "server/fit/plan/plan.h"
#include "server/fit/search/search.h"

namespace emfold {

// Chooses the best of the candidates, fills in the result's figures and warnings, and returns the
// index of the choice. A collapsed candidate loses to any other. `by_test` is the choice under
// --select blrt.
size_t Report(std::span<const SearchResult* const> search_results, const FitPlan& plan,
              std::optional<size_t> by_test, v1::FitResult& result);

// What a criterion charges for one parameter, with this sample size.
double PriceOfParameter(v1::FitOptions::Criterion criterion, double rows);

// A row of the table of candidates, from the fit's score on the whole data.
v1::Candidate DescribeCandidate(const SearchResult& search_result,
                                const ModelSession::ScoreTotals& totals);

// Sets the figures that follow from the returned model's score on the whole data.
void ReportTotals(const SearchResult& search_result, const ModelSession::ScoreTotals& totals,
                  v1::FitResult& result);

// The log-likelihood at which a model with this many parameters would tie with `rival`. For ICL it
// is a lower bound.
double LogLikelihoodToMatch(const SearchResult& rival, int64_t free_parameters,
                            v1::FitOptions::Criterion criterion);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SUMMARIES_REPORT_H_
