#include "worker/runtime/score_table.h"

#include <string>
#include <vector>

#include "proto/support/status.h"
#include "worker/model/results/row_scorer.h"
#include "worker/runtime/settle.h"

namespace emfold {

absl::StatusOr<v1::ScoredRows> ScoreTable(const Distribution& distribution, const v1::Table& table,
                                          const v1::ReadOptions& read_options,
                                          const v1::ScoreOptions& options) {
  EMFOLD_ASSIGN_OR_RETURN(Shard shard, EncodeTable(table, read_options));
  EMFOLD_ASSIGN_OR_RETURN(const BoundModel bound,
                          BoundModel::Bind(distribution.model(), shard, {}));
  EMFOLD_ASSIGN_OR_RETURN(const ResultFormat format,
                          ResultFormat::Of(bound.model(), shard.schema(), options));
  // A posterior for every row and component has to fit in one response.
  constexpr int64_t kMostPosteriors = 16'000'000;
  const int components = options.impute() ? 0 : bound.model().root().components();
  if (format.lines() * components > kMostPosteriors) {
    return BadInput("with ", components, " components one call scores at most ",
                    kMostPosteriors / components, " rows; send fewer, or submit a score job");
  }
  std::vector<std::string> in_order(format.lines());
  RowScorer scorer(bound, distribution.parameters(), distribution.coefficients(), options);
  for (ResultLines results = scorer.Next(); !results.positions.empty(); results = scorer.Next()) {
    for (int64_t i = 0; const int64_t position : results.positions)
      in_order[position] = std::string(results.lines[i++]);
  }
  Texts lines;
  for (const std::string& line : in_order) lines.Add(line);
  return format.Decode(0, lines);
}

}  // namespace emfold
