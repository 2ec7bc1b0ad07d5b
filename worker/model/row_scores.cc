#include "worker/model/row_scores.h"

#include <algorithm>
#include <cmath>

#include "proto/support/status.h"
#include "worker/data/table_builder.h"

namespace emfold {
namespace {

bool IsEmptyRow(const Block& block, int row) {
  return std::ranges::all_of(block.inputs, [&](const BoundInput& input) {
    const int64_t at = block.offset + row;
    return input.codes != nullptr ? input.category_of_code[input.codes[at]] == 0
                                  : std::isnan(input.numbers[at]);
  });
}

void AppendBlock(Evaluator& evaluator, const double* coefficients, v1::ScoredRows& scored) {
  const std::span<const double> log_densities = evaluator.Score(coefficients);
  const ConstTile posteriors = evaluator.Posteriors();
  const std::bitset<kBlockRows> unseen = RowsWithUnseenLabels(evaluator.block());
  for (int i = 0; i < std::ssize(log_densities); ++i) {
    // The log of weights that add up to 1 is only nearly 0.
    const bool empty = std::abs(log_densities[i]) < 1e-12 && IsEmptyRow(evaluator.block(), i);
    scored.add_log_density(empty ? 0 : log_densities[i]);
    const bool possible = std::isfinite(log_densities[i]);
    int likeliest = 0;
    for (int k = 0; k < posteriors.lines; ++k) {
      scored.add_posteriors(possible ? posteriors[k][i] : 0);
      if (posteriors[k][i] > posteriors[likeliest][i]) likeliest = k;
    }
    scored.add_component(possible ? likeliest : -1);
    const auto status =
        unseen[i] ? v1::ScoredRows::STATUS_UNSEEN_CATEGORY : v1::ScoredRows::STATUS_OK;
    scored.add_status(possible ? status : v1::ScoredRows::STATUS_IMPOSSIBLE);
  }
}

}  // namespace

std::bitset<kBlockRows> RowsWithUnseenLabels(const Block& block) {
  std::bitset<kBlockRows> unseen;
  for (const BoundInput& input : block.inputs) {
    for (int i = 0; input.has_unseen_labels && i < block.real_rows; ++i) {
      const uint32_t code = input.codes[block.offset + i];
      if (code != kMissingCode && input.category_of_code[code] == 0) unseen.set(i);
    }
  }
  return unseen;
}

v1::ScoredRows ScoreRows(Evaluator& evaluator, const double* coefficients, Range rows) {
  v1::ScoredRows scored;
  scored.set_offset(rows.begin);
  scored.set_components(std::max(evaluator.bound().model().root().components(), 1));
  for (const Range block : BlocksOf(rows)) {
    evaluator.Seek(block);
    AppendBlock(evaluator, coefficients, scored);
  }
  return scored;
}

absl::StatusOr<v1::ScoredRows> ScoreTable(const Distribution& distribution, const v1::Table& table,
                                          const v1::ReadOptions& options) {
  EMFOLD_ASSIGN_OR_RETURN(Shard shard, EncodeTable(table, options));
  // A posterior for every row and component has to fit in one response.
  constexpr int64_t kMostPosteriors = 16'000'000;
  const int components = distribution.model()->root().components();
  if (shard.rows().size() * components > kMostPosteriors) {
    return BadInput("with ", components, " components one call scores at most ",
                    kMostPosteriors / components, " rows; send fewer, or submit a score job");
  }
  EMFOLD_ASSIGN_OR_RETURN(const BoundModel bound,
                          BoundModel::Bind(distribution.model(), shard, ""));
  Evaluator evaluator(bound);
  return ScoreRows(evaluator, distribution.coefficients().data(), shard.rows());
}

}  // namespace emfold
