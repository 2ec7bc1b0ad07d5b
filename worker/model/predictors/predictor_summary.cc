#include "worker/model/predictors/predictor_summary.h"

#include <algorithm>
#include <functional>

#include "worker/kernels/lines.h"
#include "worker/kernels/products.h"

namespace emfold {

void AddPredictorSummaries(int terms, std::vector<ParameterInfo>& parameters) {
  parameters.push_back({.name = "predictor_mean",
                        .shape = {terms},
                        .role = ParameterRole::kPredictorMean,
                        .domain = Domain::kReal});
  parameters.push_back({.name = "predictor_variance",
                        .shape = {terms},
                        .role = ParameterRole::kPredictorVariance,
                        .domain = Domain::kNonNegative});
}

void PredictorSummary::Guess(const DataProfile& data_profile, double* parameters) const {
  double* means = parameters + layout_.means_at;
  for (const Design::Predictor& number : design_.numbers()) {
    const ColumnSummary& column = Design::SummaryOf(number, data_profile);
    means[number.first_term] = column.mean;
    means[design_.terms() + number.first_term] = column.Scale();
  }
}

void PredictorSummary::Accumulate(const DesignBlock& block, const double* weights,
                                  double* statistics) const {
  double* sums = statistics + layout_.statistics_at;
  block.AddSums({.data = weights, .lines = 1}, {.data = sums, .lines = 1});
  const Tile weighted = block.working().Lines(0, 1);
  for (int j = 0; j < design_.number_count(); ++j) {
    const Tile gaps = block.dense().Lines(1 + j, 1);
    kernels::Multiply(weights, gaps[0], block.rows(), weighted[0]);
    kernels::AccumulateDots(gaps, block.rows(), weighted,
                            {.data = sums + design_.slots() + j, .lines = 1});
  }
}

// A level's column is not centred, and is its own square.
PredictorSummary::Moments PredictorSummary::MomentsAbout(const Member& member, int slot,
                                                         double point) const {
  const double* sums = member.statistics + layout_.statistics_at;
  const bool is_number = slot <= design_.number_count();
  const double shift =
      point - (is_number ? member.centre[layout_.means_at + design_.TermOf(slot)] : 0);
  const double first = sums[slot] - (sums[0] * shift);
  const double squares = sums[is_number ? design_.slots() + slot - 1 : slot];
  return {.first = first, .second = squares - (shift * (sums[slot] + first))};
}

void PredictorSummary::Update(const UpdateGroup& group) const {
  const auto weight_at = static_cast<int>(layout_.statistics_at);
  group.ForEachFree(layout_.parameter, [&](Members sharing) {
    const double weight = SumOf(sharing, weight_at);
    for (int slot = 1; slot < design_.slots() && weight > 0; ++slot) {
      const int64_t position = layout_.means_at + design_.TermOf(slot);
      const double origin = slot <= design_.number_count() ? sharing[0].centre[position] : 0;
      double sum = 0;
      for (const Member& member : sharing) sum += MomentsAbout(member, slot, origin).first;
      SetAll(sharing, position, origin + (sum / weight));
    }
  });
  group.ForEachFree(layout_.parameter + 1, [&](Members sharing) {
    const double weight = SumOf(sharing, weight_at);
    for (int slot = 1; slot < design_.slots() && weight > 0; ++slot) {
      const int64_t position = layout_.means_at + design_.TermOf(slot);
      double sum = 0;
      for (const Member& member : sharing)
        sum += MomentsAbout(member, slot, member.parameters[position]).second;
      SetAll(sharing, position + design_.terms(), std::max(sum / weight, 0.0));
    }
  });
}

void PredictorSummary::Recentre(const Member& member, double* moved) const {
  double* sums = moved + layout_.statistics_at;
  for (int slot = 1; slot <= design_.number_count(); ++slot) {
    const Moments moments =
        MomentsAbout(member, slot, member.parameters[layout_.means_at + design_.TermOf(slot)]);
    sums[slot] = moments.first;
    sums[design_.slots() + slot - 1] = moments.second;
  }
}

}  // namespace emfold
