#include "worker/model/hidden/hmm_decoder.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "worker/model/hidden/viterbi.h"
#include "worker/model/math/linear_algebra.h"

namespace emfold {
namespace {

// Multiplies two transition matrices. Rows are scaled back to a sum of 1, or their rounding errors
// would grow with every squaring.
SquareMatrix Compose(const SquareMatrix& first, const SquareMatrix& second) {
  const int size = first.size();
  SquareMatrix product(size);
  for (int i = 0; i < size; ++i) {
    for (int k = 0; k < size; ++k) {
      for (int j = 0; j < size; ++j) product[i][j] += first[i][k] * second[k][j];
    }
    const double sum = std::reduce(product[i], product[i] + size);
    for (int j = 0; j < size; ++j) product[i][j] /= sum;
  }
  return product;
}

SquareMatrix TransitionsOver(int steps, const Chain& chain) {
  SquareMatrix square(chain.states);
  SquareMatrix power(chain.states);
  for (int i = 0; i < chain.states; ++i) {
    std::copy_n(chain.transitions[i], chain.states, square[i]);
    power[i][i] = 1;
  }
  for (; steps > 0; steps /= 2) {
    if (steps % 2 == 1) power = Compose(power, square);
    if (steps > 1) square = Compose(square, square);
  }
  return power;
}

class HmmDecoder final : public Decoder {
 public:
  HmmDecoder(const Steps& steps, const Chain& chain, std::function<Emission(const Block&)> emit,
             Options options, Trellis& trellis)
      : steps_(steps),
        emit_(std::move(emit)),
        trellis_(trellis),
        filters_(options.filtered),
        values_(chain.states * kLineStride),
        posteriors_{.data = values_.data(), .lines = chain.states},
        next_page_(steps.pages() - 1) {
    trellis_.Forward(steps, {chain}, emit_, {.data = is_possible_.data(), .lines = 1});
    for (double& value : is_possible_) value = std::isfinite(value) ? 1 : 0;
    if (!options.filtered && options.finds_path) viterbi_.emplace(steps, chain, emit_);
    if (options.steps_ahead > 0) ahead_ = TransitionsOver(options.steps_ahead, chain);
    page_.posteriors = posteriors_;
  }

  const Page* Previous() override {
    if (next_page_ < 0) return nullptr;
    const int64_t page = next_page_--;
    page_.steps = steps_.Page(page);
    trellis_.SelectPage(page, emit_);
    const std::vector<Steps::Run> runs = steps_.RunsIn(page);
    MarkLags(runs);
    for (const Steps::Run& run : runs) {
      if (filters_ || viterbi_) trellis_.ReadLogDensities(run, page_.log_densities);
      for (int t = run.begin; t < run.end && filters_; ++t) Filter(t);
    }
    if (filters_) return &page_;
    trellis_.Smooth(0, is_possible_.data(), posteriors_);
    for (int t = 0; t < page_.steps.real_rows; ++t) Normalise(t);
    if (!viterbi_) return &page_;
    viterbi_->Trace(page, emit_, page_.states);
    for (const Steps::Run& run : runs) {
      if (is_possible_[run.sequence] == 0)
        std::fill_n(&page_.states[run.begin], run.end - run.begin, -1);
    }
    return &page_;
  }

 private:
  void MarkLags(const std::vector<Steps::Run>& runs) {
    page_.is_lag.fill(false);
    Steps::ClearGaps(runs, page_.steps.real_rows, posteriors_);
    Steps::ForEachGap(runs, page_.steps.real_rows, [this](int begin, int end) {
      std::fill_n(&page_.is_lag[begin], end - begin, true);
      std::fill_n(&page_.log_densities[begin], end - begin, 0.0);
      std::fill_n(&page_.states[begin], end - begin, -1);
    });
  }

  // Rounding in a long backward pass could otherwise leave a probability above 1.
  void Normalise(int t) const {
    double sum = 0;
    for (int k = 0; k < posteriors_.lines; ++k) sum += posteriors_[k][t];
    for (int k = 0; k < posteriors_.lines && sum > 0; ++k) posteriors_[k][t] /= sum;
  }

  void Filter(int t) {
    const int states = posteriors_.lines;
    for (int k = 0; k < states; ++k) posteriors_[k][t] = ahead_ ? 0 : trellis_.Filtered(0, t, k);
    for (int i = 0; ahead_ && i < states; ++i) {
      const double now = trellis_.Filtered(0, t, i);
      for (int k = 0; k < states; ++k) posteriors_[k][t] += now * (*ahead_)[i][k];
    }
    Normalise(t);
    page_.states[t] = std::isfinite(page_.log_densities[t]) ? LikeliestOf(posteriors_, t) : -1;
  }

  Steps steps_;
  std::function<Emission(const Block&)> emit_;
  Trellis& trellis_;
  bool filters_;
  std::optional<Viterbi> viterbi_;
  std::optional<SquareMatrix> ahead_;
  // 1 or 0 for each sequence.
  std::array<double, kBlockRows> is_possible_ = {};
  std::vector<double> values_;
  Tile posteriors_;
  Page page_ = {};
  int64_t next_page_;
};

}  // namespace

std::unique_ptr<Decoder> MakeHmmDecoder(const Steps& steps, const Chain& chain,
                                        std::function<Emission(const Block&)> emit,
                                        Decoder::Options options, Trellis& trellis) {
  return std::make_unique<HmmDecoder>(steps, chain, std::move(emit), options, trellis);
}

}  // namespace emfold
