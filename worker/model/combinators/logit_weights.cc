#include "worker/model/combinators/logit_weights.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include "worker/kernels/lines.h"
#include "worker/model/node/simplex.h"
#include "worker/model/predictors/newton_step.h"

namespace emfold {
namespace {

// How far each parameter's index lies after that of the averages.
enum ParameterOffset : uint8_t { kIntercept = 1, kCoefficients, kPredictorMean };

}  // namespace

LogitWeights::LogitWeights(const Node& owner, const v1::ModelSpec& spec,
                           const WeightsLayout& layout)
    : owner_(owner),
      layout_(layout),
      design_(spec),
      reader_(spec),
      means_at_(layout.position + ((2 + design_.terms()) * layout.size())),
      summary_at_(layout.first_count + layout.size()),
      summary_(design_, {.parameter = layout.parameter + kPredictorMean,
                         .means_at = means_at_,
                         .statistics_at = summary_at_}),
      statistics_(summary_at_ + summary_.statistics()) {
  logits_.reserve(layout.sets);
  for (int64_t set = 0; set < layout.sets; ++set) {
    // Where the average of the set's outcome 1 lies.
    const int64_t first = layout.position + (layout.is_gate ? 0 : (set * layout.outcomes) + 1);
    const LinearLayout linear = {.outputs = layout.outcomes - 1,
                                 .intercept = layout.parameter + kIntercept,
                                 .coefficients = layout.parameter + kCoefficients,
                                 .intercept_at = first + layout.size(),
                                 .coefficients_at = first + (2 * layout.size()),
                                 .stride = layout.size(),
                                 .means_at = means_at_};
    logits_.emplace_back(design_, linear, statistics_);
    statistics_ += logits_.back().model().statistics();
  }
}

// After the design's lines come a set's counts, its probabilities, and each row's weight.
Node::Needs LogitWeights::AddNeeds(Node::Needs needs) const {
  needs.coefficients = layout_.coefficients + (layout_.sets * logits_[0].prepared_size());
  needs.statistics = statistics_;
  needs.temporary_lines = std::max(needs.temporary_lines,
                                   DesignBlock::LinesNeeded(design_) + (2 * layout_.outcomes) + 1);
  return needs;
}

void LogitWeights::Prepare(const double* parameters, double* coefficients) const {
  double* prepared = coefficients + layout_.coefficients;
  for (const MultinomialLogit& logit : logits_) {
    logit.Prepare(parameters, prepared);
    prepared += logit.prepared_size();
  }
}

DesignBlock LogitWeights::BlockOf(const Frame& frame) const {
  return {design_, frame.block, owner_.place().end_input,
          frame.temporary.Lines(0, DesignBlock::LinesNeeded(design_))};
}

const double* LogitWeights::Prepared(const Frame& frame, int copy, int set) const {
  return owner_.place().coefficients.In(frame.coefficients)[copy] + layout_.coefficients +
         (set * logits_[0].prepared_size());
}

std::vector<int> LogitWeights::DroppedRows(const Frame& frame) const {
  return BlockOf(frame).dropped();
}

void LogitWeights::WriteLogs(const Frame& frame, Tile logs) const {
  DesignBlock block = BlockOf(frame);
  const int copies = owner_.place().copies;
  for (int c = 0; c < copies; ++c) {
    block.Centre(Prepared(frame, c, 0));
    logits_[0].LogProbabilities(block, Prepared(frame, c, 0), nullptr,
                                logs.Lines(c, layout_.outcomes, copies));
  }
}

void LogitWeights::WriteProbabilities(const Frame& frame, Tile probabilities) const {
  DesignBlock block = BlockOf(frame);
  for (int c = 0; c < owner_.place().copies; ++c) {
    block.Centre(Prepared(frame, c, 0));
    for (int set = 0; set < layout_.sets; ++set) {
      const int first = ((c * layout_.sets) + set) * layout_.outcomes;
      logits_[set].Probabilities(block, Prepared(frame, c, set), nullptr,
                                 probabilities.Lines(first, layout_.outcomes));
    }
  }
  for (int line = 0; line < probabilities.lines; ++line) {
    std::transform(probabilities[line], probabilities[line] + block.rows(), probabilities[line],
                   [](double p) { return p > kSmallestEstimate ? p : kSmallestEstimate; });
  }
}

void LogitWeights::AccumulateRows(const Frame& frame, ConstTile counts) const {
  const int copies = owner_.place().copies;
  for (int c = 0; c < copies; ++c) {
    AccumulateSets(frame, c, [&](int /*set*/, Tile lines) {
      for (int k = 0; k < lines.lines; ++k)
        std::copy_n(counts[(k * copies) + c], frame.block.rows, lines[k]);
    });
  }
}

void LogitWeights::AccumulateSets(const Frame& frame, int copy, WriteSet write_counts,
                                  std::optional<WriteSet> write_probabilities) const {
  DesignBlock block = BlockOf(frame);
  block.Centre(Prepared(frame, copy, 0));
  const Tile counts = frame.temporary.Lines(DesignBlock::LinesNeeded(design_), layout_.outcomes);
  const Tile probabilities = counts.Lines(counts.lines, counts.lines);
  double* row_weights = probabilities[probabilities.lines];
  double* statistics = owner_.place().statistics.In(frame.statistics)[copy];
  std::fill_n(row_weights, block.rows(), 0.0);
  for (int set = 0; set < layout_.sets; ++set) {
    write_counts(set, counts);
    for (int k = 0; k < counts.lines; ++k)
      kernels::Add(counts[k], row_weights, block.rows(), row_weights);
    if (write_probabilities) {
      (*write_probabilities)(set, probabilities);
    } else {
      logits_[set].Probabilities(block, Prepared(frame, copy, set), nullptr, probabilities);
    }
    logits_[set].Accumulate(block, probabilities, counts, statistics);
  }
  summary_.Accumulate(block, row_weights, statistics);
}

std::vector<TermValue> LogitWeights::DrawTerms(int copy, Draw& draw) const {
  const double* means = owner_.place().parameters.In(draw.parameters)[copy] + means_at_;
  return reader_.Terms(owner_.place(), means, means + design_.terms(), draw);
}

std::optional<int> LogitWeights::Sample(int copy, int set, Draw& draw) const {
  const std::vector<TermValue> terms = DrawTerms(copy, draw);
  if (std::ranges::any_of(terms, [](TermValue term) { return std::isnan(term.value); }))
    return std::nullopt;
  const double* parameters = owner_.place().parameters.In(draw.parameters)[copy];
  return DrawIndex(logits_[set].ProbabilitiesAt(parameters, terms), draw.random);
}

void LogitWeights::Guess(const DataProfile& data_profile, double* parameters) const {
  std::fill(parameters + layout_.position, parameters + means_at_, 0.0);
  std::fill_n(parameters + layout_.position, layout_.size(), 1.0 / layout_.outcomes);
  summary_.Guess(data_profile, parameters);
}

bool LogitWeights::Update(const UpdateGroup& group) const {
  std::vector<Member> members(group.members.begin(), group.members.end());
  std::vector<std::vector<double>> with_prior;
  with_prior.reserve(members.size());
  for (Member& member : members) {
    if (member.prior->Weight(layout_.parameter) == 0) continue;
    double* statistics =
        with_prior.emplace_back(member.statistics, member.statistics + statistics_).data();
    for (int set = 0; set < layout_.sets; ++set) AddPriorRows(member, set, statistics);
    member.statistics = statistics;
  }
  for (int set = 0; layout_.outcomes > 1 && set < layout_.sets; ++set)
    TakeNewtonStep(logits_[set].model(), {.members = members, .tied = group.tied});
  group.ForEachSet(layout_.parameter, [this](Members sharing) { UpdateAverages(sharing); });
  summary_.Update(group);
  return false;
}

std::vector<double> LogitWeights::ReadSet(const double* values, int set, double total) const {
  if (layout_.is_gate) return {total - *values, *values};
  const double* first = values + (int64_t{set} * layout_.outcomes);
  return {first, first + layout_.outcomes};
}

std::vector<double> LogitWeights::ProbabilitiesAtMeans(const double* parameters, int set) const {
  std::vector<TermValue> means;
  means.reserve(design_.terms());
  for (int term = 0; term < design_.terms(); ++term)
    means.push_back({.term = term, .value = parameters[means_at_ + term]});
  return logits_[set].ProbabilitiesAt(parameters, means);
}

// The numbers are centred on their means, so only the constant and the levels are not 0 there. The
// curvature is that of rows spread over the levels, which is no less and fits CrossProducts.
void LogitWeights::AddPriorRows(const Member& member, int set, double* statistics) const {
  const QuadraticModel& model = logits_[set].model();
  const double* means = member.centre + means_at_;
  std::vector<double> x(design_.slots());
  x[0] = 1;
  for (int slot = 1 + design_.number_count(); slot < design_.slots(); ++slot)
    x[slot] = means[design_.TermOf(slot)];
  const double rows = member.prior->Weight(layout_.parameter);
  const std::vector<double> mode = ReadSet(&member.prior->values[layout_.position], set, 1);
  const std::vector<double> p = ProbabilitiesAtMeans(member.centre, set);
  for (int a = 0; a < model.outputs(); ++a) {
    for (int slot = 0; slot < design_.slots(); ++slot)
      statistics[model.GradientAt(a) + slot] += rows * (mode[a + 1] - p[a + 1]) * x[slot];
    for (int b = 0; b <= a; ++b) {
      const double curvature = rows * p[a + 1] * ((a == b ? 1 : 0) - p[b + 1]);
      model.products().ForEach([&](int i, int j, int64_t position) {
        statistics[model.CurvatureAt(a, b) + position] += curvature * x[i] * (i == j ? 1 : x[j]);
      });
    }
  }
}

// An intercept's derivative is its outcome's count less the sum of its probabilities. So that sum
// follows from the derivative at the new parameters, exactly once they have stopped moving.
void LogitWeights::UpdateAverages(Members sharing) const {
  std::vector<std::vector<double>> sums(layout_.sets, std::vector<double>(layout_.outcomes));
  for (const Member& member : sharing) {
    std::vector<double> moved(member.statistics, member.statistics + statistics_);
    for (int set = 0; set < layout_.sets; ++set) {
      const QuadraticModel& model = logits_[set].model();
      model.Move(member.centre, member.parameters, model.CentreOf(member.centre), moved.data());
      std::vector<double>& sum = sums[set];
      std::ranges::transform(sum,
                             ReadSet(&moved[layout_.first_count], set, moved[Node::kTotalWeight]),
                             sum.begin(), std::plus());
      for (int a = 0; a < model.outputs(); ++a) {
        sum[a + 1] -= moved[model.GradientAt(a)];
        sum[0] += moved[model.GradientAt(a)];
      }
    }
  }
  for (int64_t set = 0; set < layout_.sets; ++set) {
    std::vector<double>& averages = sums[set];
    if (std::reduce(averages.begin(), averages.end()) <= 0) continue;
    for (double& average : averages) average = std::max(average, kSmallestEstimate);
    NormaliseRows(averages, averages.size());
    if (layout_.is_gate) averages = {std::min(averages[1], std::nextafter(1.0, 0.0))};
    for (const Member& member : sharing)
      std::ranges::copy(averages, member.parameters + layout_.position + (set * layout_.outcomes));
  }
}

void LogitWeights::Gradient(const double* statistics, const double* parameters,
                            double* gradient) const {
  for (const MultinomialLogit& logit : logits_)
    logit.model().Gradient(statistics, parameters, gradient);
}

// The counts serve only the averages, which the next batches correct.
void LogitWeights::ExpectStatistics(const double* /*parameters*/, double* statistics) const {
  for (const MultinomialLogit& logit : logits_) logit.model().ExpectStatistics(statistics);
}

void LogitWeights::Recentre(const Member& member, double* moved) const {
  for (const MultinomialLogit& logit : logits_) logit.model().Recentre(member, moved);
  summary_.Recentre(member, moved);
}

double LogitWeights::Penalty(const double* parameters, const Prior& prior) const {
  const double rows = prior.Weight(layout_.parameter);
  double penalty = 0;
  for (int set = 0; set < layout_.sets; ++set) {
    penalty += logits_[set].model().Penalty(parameters, prior);
    if (rows == 0) continue;
    const std::vector<double> mode = ReadSet(&prior.values[layout_.position], set, 1);
    const std::vector<double> p = ProbabilitiesAtMeans(parameters, set);
    for (int k = 0; k < layout_.outcomes; ++k) {
      if (mode[k] > 0)
        penalty += rows * mode[k] * std::log(mode[k] / std::max(p[k], kSmallestEstimate));
    }
  }
  return penalty;
}

// The pooled fit gives every set the same rows.
absl::Status LogitWeights::CheckData(const Member& pooled) const {
  if (layout_.outcomes == 1) return absl::OkStatus();
  return logits_[0].CheckData(pooled, std::string(layout_.name));
}

std::vector<std::string> LogitWeights::Warnings(const Member& fitted) const {
  std::vector<std::string> warnings;
  for (int set = 0; layout_.outcomes > 1 && set < layout_.sets; ++set) {
    for (std::string& warning :
         WarnOfSeparation(logits_[set].model(), fitted, fitted.statistics + summary_at_,
                          std::string(layout_.name))) {
      if (std::ranges::find(warnings, warning) == warnings.end())
        warnings.push_back(std::move(warning));
    }
  }
  return warnings;
}

}  // namespace emfold
