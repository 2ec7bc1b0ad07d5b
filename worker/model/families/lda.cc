#include "worker/model/families/lda.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "proto/cpp/api/status.h"
#include "worker/base/aligned_vector.h"
#include "worker/base/thread_pool.h"
#include "worker/kernels/elementwise.h"
#include "worker/kernels/products.h"
#include "worker/kernels/topics.h"
#include "worker/model/families/dirichlet.h"
#include "worker/model/family_parts/label_node.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/math/special_functions.h"
#include "worker/model/node/clustering.h"
#include "worker/model/node/latent.h"

namespace emfold {
namespace {

enum ParameterIndex : uint8_t { kConcentration, kTopics };

// A document's inference stops when its gammas move by less than this on average.
constexpr double kGammaTolerance = 1e-4;
constexpr int kMaxSweeps = 300;

// The variational E-step for one document under one set of topics. Each line has a value for each
// distinct word of the document.
class Document {
 public:
  explicit Document(int topics)
      : gammas_(PadRows(topics), 1),
        expected_logs_(topics),
        shares_(PadRows(topics)),
        topic_sums_(topics) {}

  std::span<double> gammas() { return std::span(gammas_).first(topics()); }
  const std::vector<double>& expected_logs() const { return expected_logs_; }

  // `by_word` has a line of the topics' probabilities for each word of the vocabulary.
  void Gather(kernels::SparseRow terms, ConstTile by_word) {
    terms_ = terms;
    for (int n = 0; n < terms.size; ++n) Prefetch(by_word[terms.keys[n]], topics());
    values_.resize((topics() + kLines) * padded());
    std::fill_n(values_.data(), values_.size(), 0.0);
    std::copy_n(terms.counts, terms.size, Lines()[kCounts]);
    kernels::AddLookups(terms.keys, terms.size, by_word, Topics());
  }

  // Iterates the gammas to their fixed point. It always starts from equal shares, so that a score
  // depends on nothing but the parameters.
  void InferGammas(const double* concentration) {
    const double length = std::reduce(terms_.counts, terms_.counts + terms_.size);
    for (int k = 0; k < topics(); ++k) gammas_[k] = concentration[k] + (length / topics());
    for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
      kernels::ExpDigamma(gammas_.data(), topics(), shares_.data());
      ExplainWords();
      std::fill_n(topic_sums_.data(), topics(), 0.0);
      kernels::AccumulateDots(Lines().Lines(kRatios, 1), padded(), Topics(),
                              {.data = topic_sums_.data(), .lines = topics(), .stride = 1});
      double moved = 0;
      for (int k = 0; k < topics(); ++k) {
        const double gamma = concentration[k] + (shares_[k] * topic_sums_[k]);
        moved += std::abs(gamma - std::exchange(gammas_[k], gamma));
      }
      if (moved < kGammaTolerance * topics()) break;
    }
  }

  // Computes from the gammas E[log theta], shares = exp(E[log theta]) up to a factor, and each
  // word's probability under those shares.
  void ComputeExpectations() {
    const double of_sum = Digamma(TotalOfGammas());
    for (int k = 0; k < topics(); ++k) expected_logs_[k] = Digamma(gammas_[k]) - of_sum;
    max_expected_log_ = std::ranges::max(expected_logs_);
    for (int k = 0; k < topics(); ++k)
      shares_[k] = expected_logs_[k] - max_expected_log_ > -400
                       ? std::exp(expected_logs_[k] - max_expected_log_)
                       : 0;
    ExplainWords();
  }

  // Bound and AddTokens each need ComputeExpectations first, and overwrite some of its results, so
  // call only one. The bound leaves out the log of the prior's normaliser.
  double Bound(const double* concentration) {
    double bound = -LogGamma(TotalOfGammas());
    for (int k = 0; k < topics(); ++k)
      bound += ((concentration[k] - gammas_[k]) * expected_logs_[k]) + LogGamma(gammas_[k]);
    double* logs = Lines()[kRatios];
    kernels::LogProbabilities(Lines()[kMixed], padded(), logs);
    for (int n = 0; n < terms_.size; ++n) bound += terms_.counts[n] * (logs[n] + max_expected_log_);
    return bound;
  }

  // Adds the expected number of tokens that each topic produced: for each word, and in total.
  void AddTokens(double weight, Tile by_word, double* of_topics) {
    for (int n = 0; n < terms_.size; ++n) Prefetch(by_word[terms_.keys[n]], topics());
    const Tile tokens = Topics();
    const double* ratios = Lines()[kRatios];
    for (int k = 0; k < topics(); ++k) {
      const double share = shares_[k];
      for (int n = 0; n < terms_.size; ++n)
        tokens[k][n] = weight * (share * tokens[k][n] * ratios[n]);
    }
    kernels::AccumulateLookups(terms_.keys, terms_.size, tokens, by_word);
    kernels::SumLines(tokens, padded(), topic_sums_.data());
    for (int k = 0; k < topics(); ++k) of_topics[k] += topic_sums_[k];
  }

 private:
  // A line for each topic follows.
  enum Line : uint8_t { kCounts, kMixed, kRatios, kLines };

  int topics() const { return static_cast<int>(topic_sums_.size()); }
  int padded() const { return static_cast<int>(PadRows(terms_.size)); }
  Tile Lines() { return {.data = values_.data(), .stride = padded()}; }
  Tile Topics() { return Lines().Lines(kLines, topics()); }
  double TotalOfGammas() const { return std::reduce(gammas_.begin(), gammas_.begin() + topics()); }

  void ExplainWords() {
    kernels::ExplainWords(Topics(), shares_.data(),
                          {.rows = padded(),
                           .counts = Lines()[kCounts],
                           .mixed = Lines()[kMixed],
                           .ratios = Lines()[kRatios]});
  }

  std::vector<double> gammas_;
  std::vector<double> expected_logs_;
  std::vector<double> shares_;
  std::vector<double> topic_sums_;
  AlignedVector<double> values_;
  kernels::SparseRow terms_ = {};
  double max_expected_log_ = 0;
};

// The coefficients are the concentration, the log of its normaliser, and the topics word by word.
// The statistics are the weight, each topic's share of it, the weight and the sums of E[log theta]
// of the documents that have tokens, and the counts word by word.
class Lda final : public LabelNode, public Latent, public Clustering {
 public:
  explicit Lda(NodeConfig& config) : LabelNode(config), topics_(ComponentCount(config.spec())) {}

  // Each topic has a line of gammas.
  Needs needs() const override {
    const int64_t entries = int64_t{topics_} * size();
    return {.coefficients = topics_ + 1 + entries,
            .statistics = first_count() + entries,
            .components = topics_,
            .scratch_lines = topics_,
            .values_per_distinct_label = Terms::kValuesPerLabel + topics_};
  }

  void Prepare(const double* parameters, double* coefficients) const override {
    std::copy_n(parameters, topics_, coefficients);
    coefficients[topics_] = LogGamma(std::reduce(parameters, parameters + topics_));
    for (int k = 0; k < topics_; ++k) coefficients[topics_] -= LogGamma(parameters[k]);
    ForEachInnerPart(size(), int64_t{topics_} * size(), [&](Range words) {
      ConstTile topics = Topics(parameters);
      topics.data += words.begin;
      kernels::Transpose(topics,
                         ByWord(coefficients + topics_ + 1)
                             .Lines(static_cast<int>(words.begin), static_cast<int>(words.size())));
    });
  }

  void Score(const Frame& frame, Tile scores) const override {
    Document document(topics_);
    ForEachDocument(frame, [&](int c, int i, kernels::SparseRow terms) {
      const double* concentration = Coefficients(frame)[c];
      document.Gather(terms, ByWord(concentration + topics_ + 1));
      document.InferGammas(concentration);
      document.ComputeExpectations();
      if (terms.size > 0) scores[c][i] += concentration[topics_] + document.Bound(concentration);
      for (int k = 0; k < topics_; ++k) Gammas(frame, c)[k][i] = document.gammas()[k];
    });
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    for (int c = 0; c < weights.lines; ++c) Statistics(frame)[c][kTotalWeight] += totals[c];
    Document document(topics_);
    ForEachDocument(frame, [&](int c, int i, kernels::SparseRow terms) {
      if (weights[c][i] == 0 || terms.size == 0) return;
      for (int k = 0; k < topics_; ++k) document.gammas()[k] = Gammas(frame, c)[k][i];
      document.Gather(terms, ByWord(Coefficients(frame)[c] + topics_ + 1));
      AddExpected(document, weights[c][i], Statistics(frame)[c]);
    });
  }

  // A start gives all the tokens of a document to the topics in the same shares.
  void AccumulateAssigned(const Frame& frame, ConstTile weights, const double* totals,
                          Assigner& assigner) const override {
    bool descend = true;
    for (int c = 0; c < weights.lines; ++c) {
      Statistics(frame)[c][kTotalWeight] += totals[c];
      descend = assigner.Assign(*this, c, frame, weights[c], Gammas(frame, c));
    }
    if (!descend) return;
    std::vector<double> of_topics(topics_);
    ForEachDocument(frame, [&](int c, int i, kernels::SparseRow terms) {
      if (weights[c][i] == 0 || terms.size == 0) return;
      for (int k = 0; k < topics_; ++k) of_topics[k] = Gammas(frame, c)[k][i] * weights[c][i];
      kernels::AccumulateSparse(terms, of_topics.data(),
                                ByWord(Statistics(frame)[c] + first_count()));
    });
  }

  // Topics divide tokens and not rows, so a split has no rows to assign. Only their parameters
  // separate them.
  void AccumulateSplit(const Frame& frame, ConstTile weights, const double* totals,
                       const Split& /*split*/) const override {
    Accumulate(frame, weights, totals);
  }

  void Posteriors(const Frame& frame, Tile posteriors) const override {
    for (int i = 0; i < frame.block.real_rows; ++i) {
      for (int k = 0; const double share : SharesOf(frame, 0, i)) posteriors[k++][i] = share;
    }
  }

  bool Update(const UpdateGroup& group) const override {
    group.ForEachFree(kConcentration, [this](Members sharing) {
      const double weight = SumOf(sharing, 1 + topics_);
      if (weight <= 0 || topics_ == 1) return;
      std::vector<double> mean_logs(topics_);
      for (int k = 0; k < topics_; ++k) mean_logs[k] = SumOf(sharing, 2 + topics_ + k) / weight;
      std::vector<double> fitted(topics_);
      FitConcentrations(mean_logs, fitted);
      for (const Member& member : sharing) std::ranges::copy(fitted, member.parameters);
    });
    ForEachInnerPart(topics_, int64_t{topics_} * size(), [&](Range topics) {
      for (int64_t k = topics.begin; k < topics.end; ++k) {
        UpdateSimplex(group, {.parameter = kTopics,
                              .position = topics_ + (k * size()),
                              .size = size(),
                              .first_count = first_count() + k,
                              .count_stride = topics_});
      }
    });
    return false;
  }

  // The gammas maximise the bound, so it changes with the parameters as if they were constant.
  void Gradient(const double* statistics, const double* parameters,
                double* gradient) const override {
    ConcentrationGradient(std::span(parameters, topics_), statistics + 1 + topics_, gradient);
    for (int64_t k = 0; k < topics_; ++k) {
      SimplexGradient(Topics(parameters)[k], size(), statistics + first_count() + k,
                      gradient + topics_ + (k * size()), topics_);
    }
  }

  void ExpectStatistics(const double* parameters, double* statistics) const override {
    ExpectLogShares(std::span(parameters, topics_), statistics + 1 + topics_);
    for (int k = 0; k < topics_; ++k)
      ExpectCounts(Topics(parameters)[k], size(), statistics + first_count() + k, topics_);
  }

  void Sample(int copy, Draw& draw) const override {
    const double* parameters = Parameters(draw, copy);
    const std::vector<double> shares = DrawShares(std::span(parameters, topics_), draw.random);
    DrawSteps(draw, [&] { DrawLabel(Topics(parameters)[DrawIndex(shares, draw.random)], draw); });
  }

  void Guess(const DataProfile& data_profile, double* parameters) const override {
    LabelNode::Guess(data_profile, parameters);
    std::fill_n(parameters, topics_, 1.0 / topics_);
  }

 private:
  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const override {
    const BoundInput& input = frame.block.inputs[Input()];
    ForEachMissing(frame, 0, weights, [&](int copy, int64_t cell, double weight) {
      const auto row = static_cast<int>(input.levels.back()->ItemOf(cell) - frame.block.offset);
      // An extra token multiplies the bound by at least the largest term of this sum over the
      // topics, and so by at least the mean of the terms.
      if (input.IsUnseen(cell)) weight /= topics_;
      for (int k = 0; const double share : SharesOf(frame, copy, row)) {
        imputer.AddLabels(Input(), cell, weight * share,
                          Distribution(Topics(Parameters(frame, copy))[k++]));
      }
    });
  }

  int first_count() const { return 2 + (2 * topics_); }
  ConstTile Topics(const double* parameters) const {
    return {.data = parameters + topics_, .lines = topics_, .stride = size()};
  }
  template <typename T>
  BasicTile<T> ByWord(T* values) const {
    return {.data = values, .lines = size(), .stride = topics_};
  }
  Tile Gammas(const Frame& frame, int copy) const {
    return {.data = place().scratch.In(frame.scratch)[copy], .lines = topics_};
  }

  std::vector<double> SharesOf(const Frame& frame, int copy, int row) const {
    std::vector<double> shares(topics_);
    for (int k = 0; k < topics_; ++k) shares[k] = Gammas(frame, copy)[k][row];
    const double sum = std::reduce(shares.begin(), shares.end());
    for (double& share : shares) share /= sum;
    return shares;
  }

  template <typename Visit>
  void ForEachDocument(const Frame& frame, Visit visit) const {
    Terms terms;
    for (int i = 0; i < frame.block.real_rows; ++i) {
      FindTerms(frame.block, i, terms);
      for (int c = 0; c < place().copies; ++c) visit(c, i, terms.row());
    }
  }

  void AddExpected(Document& document, double weight, double* statistics) const {
    document.ComputeExpectations();
    statistics[1 + topics_] += weight;
    for (int k = 0; k < topics_; ++k)
      statistics[2 + topics_ + k] += weight * document.expected_logs()[k];
    document.AddTokens(weight, ByWord(statistics + first_count()), statistics + kComponentWeights);
  }

  int topics_;
};

// Far above the limit on a fitted concentration, the terms of the bound cancel.
absl::Status CheckConcentration(const v1::ModelSpec& spec) {
  const v1::Parameter* given = FindParameter(spec, "concentration");
  if (given == nullptr || std::ranges::max(given->values()) <= 2e8) return absl::OkStatus();
  return BadInput(
      "concentration must be at most 2e8; for equal shares in every list, use multinomial");
}

std::vector<ParameterInfo> Parameters(const v1::ModelSpec& spec) {
  const int topics = ComponentCount(spec);
  return {{.name = "concentration",
           .shape = {topics},
           .role = ParameterRole::kShape,
           .domain = Domain::kPositive,
           .leads_split = true,
           .component_axes = 1},
          {.name = "topics",
           .shape = {topics, spec.categories_size()},
           .role = ParameterRole::kProbabilities,
           .domain = Domain::kSimplex,
           .component_axes = 1,
           .category_axes = 1}};
}

}  // namespace

Family LdaFamily() {
  return {.name = "lda",
          .kind = Family::Kind::kScalar,
          .parameters = Parameters,
          .make = Make<Lda>,
          .settings = {kCountSetting},
          .check = CheckConcentration,
          .steps = Family::Steps::kCounted,
          .reads_labels = true,
          .scores_a_bound = true,
          .support = "labels that some topic gives a probability above 0",
          .advice_on_size = "use fewer topics, or drop the rare words"};
}

}  // namespace emfold
