#include "worker/passes/profile_pass.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <set>

#include "proto/cpp/api/status.h"
#include "worker/base/random.h"
#include "worker/model/math/rounding.h"

namespace emfold {
namespace {

// A result starts with these, then has the sorted hashes of some distinct rows, then the columns.
enum Head : uint8_t {
  kTotalWeight,
  kWeightOfRows,
  kObservations,
  kMinWeight,
  // sqrt(sum w^2), which unlike the sum itself does not overflow or underflow.
  kNormOfWeights,
  kFractionalWeights,
  kLeftOut,
  kShortSequences,
  kDistinctRows,
  kHashes
};

// A column's part starts with a count of the items of each level. A column of labels then has a
// weight for each code, and one of numbers has the values below.
constexpr int kLevels = 3;
enum Numbers : uint8_t { kWeight, kMean, kScatter, kMin, kMax, kNumbersSize };

// A sampled column ends with a count, and that many pairs of a key and a cell, by rising key.
constexpr int kSampleCells = 200;
constexpr int kSampleSize = 1 + (2 * kSampleCells);
// About this many cells have keys low enough to be looked at.
constexpr double kCellsToDraw = 25.0 * kSampleCells;
using KeyedCells = std::vector<std::pair<double, double>>;

void ReadSample(std::span<const double> sample, KeyedCells& drawn) {
  for (int i = 0; i < sample[0]; ++i) drawn.emplace_back(sample[1 + (2 * i)], sample[2 + (2 * i)]);
}

void StoreLowestKeys(KeyedCells drawn, std::span<double> sample) {
  std::ranges::sort(drawn);
  drawn.resize(std::min<size_t>(drawn.size(), kSampleCells));
  sample[0] = static_cast<double>(drawn.size());
  for (size_t i = 0; i < drawn.size(); ++i)
    std::tie(sample[1 + (2 * i)], sample[2 + (2 * i)]) = drawn[i];
}

// Merges two means and sums of squared deviations by the pairwise update of Chan, Golub and
// LeVeque, in which large means do not cancel.
void CombineNumbers(std::span<double> left, std::span<const double> right) {
  if (right[kWeight] == 0) return;
  if (left[kWeight] == 0) {
    std::ranges::copy(right, left.begin());
    return;
  }
  const double gap = right[kMean] - left[kMean];
  const double share = right[kWeight] / (left[kWeight] + right[kWeight]);
  left[kScatter] += right[kScatter] + (gap * gap * left[kWeight] * share);
  left[kMean] += gap * share;
  left[kWeight] += right[kWeight];
  left[kMin] = std::min(left[kMin], right[kMin]);
  left[kMax] = std::max(left[kMax], right[kMax]);
}

Profile::Column ReadNumbers(std::span<const double> numbers) {
  if (numbers[kMin] == numbers[kMax]) {
    return {.weight = numbers[kWeight],
            .least = numbers[kMin],
            .greatest = numbers[kMax],
            .summary = {.mean = numbers[kMin], .is_constant = true}};
  }
  return {.weight = numbers[kWeight],
          .least = numbers[kMin],
          .greatest = numbers[kMax],
          .summary = {.mean = numbers[kMean], .variance = numbers[kScatter] / numbers[kWeight]}};
}

Profile::Column ReadLabels(std::span<const double> weight_of_code) {
  Profile::Column column;
  for (int code = 1; code < std::ssize(weight_of_code); ++code) {
    column.weight += weight_of_code[code];
    if (weight_of_code[code] > 0) column.codes.push_back(code);
  }
  column.summary.is_constant = column.codes.size() == 1;
  return column;
}

std::span<const double> HashesIn(std::span<const double> result) {
  return result.subspan(kHashes, static_cast<size_t>(result[kDistinctRows]));
}

template <typename Hashes>
void StoreHashes(const Hashes& hashes, std::span<double> result) {
  result[kDistinctRows] = static_cast<double>(hashes.size());
  std::ranges::copy(hashes, result.begin() + kHashes);
}

}  // namespace

ProfileLayout::ProfileLayout(const Schema& schema, const Command::Profile& request)
    : request_(request), edges_{kHashes + request.distinct_rows()} {
  for (const auto& column : request.columns()) {
    const int codes = 1 + schema.InfoOf(column.name()).labels_size();
    edges_.push_back(edges_.back() + kLevels + (column.as_labels() ? codes : int{kNumbersSize}) +
                     (column.is_sampled() ? kSampleSize : 0));
  }
}

Profile ProfileLayout::Read(std::span<const double> result) const {
  Profile profile = {
      .weight = result[kTotalWeight],
      .weight_of_rows = result[kWeightOfRows],
      .observations = static_cast<int64_t>(result[kObservations]),
      .least_weight = result[kMinWeight],
      .effective_observations = std::pow(result[kTotalWeight] / result[kNormOfWeights], 2),
      .has_fractional_weights = result[kFractionalWeights] > 0,
      .distinct_rows = static_cast<int>(result[kDistinctRows]),
      .left_out = result[kLeftOut],
      .short_sequences = static_cast<int64_t>(result[kShortSequences])};
  for (int j = 0; j < request_.columns_size(); ++j) {
    const auto read = request_.columns(j).as_labels() ? ReadLabels : ReadNumbers;
    const std::span<const double> part = ColumnIn(result, j);
    ColumnSummary& summary = profile.columns.emplace_back(read(part.subspan(kLevels))).summary;
    for (int level = 0; level < kLevels; ++level)
      summary.items[level] = static_cast<int64_t>(part[level]);
    KeyedCells drawn;
    if (request_.columns(j).is_sampled()) ReadSample(part.last(kSampleSize), drawn);
    for (const auto& [key, cell] : drawn) summary.sample.push_back(cell);
    std::ranges::sort(summary.sample);
    summary.resolution = FindResolution(summary.sample);
  }
  return profile;
}

ProfilePass::ProfilePass(Shard& shard, RowWeights weights, const Command::Profile& request)
    : shard_(shard), weights_(std::move(weights)), layout_(shard.schema(), request) {
  for (const auto& column : request.columns()) {
    views_.push_back(shard.View({.column = column.name(),
                                 .level = column.level(),
                                 .as_labels = column.as_labels(),
                                 .as_lengths = column.as_lengths(),
                                 .along = column.along()}));
  }
}

template <typename Visit>
void ProfilePass::ForEachObservation(const ColumnView& view, Range observations,
                                     Visit visit) const {
  for (int64_t i = observations.begin; i < observations.end; ++i) {
    if (weights_[i] > 0) visit(view.CellsOf(i - shard_.observations().begin), weights_[i]);
  }
}

absl::Status ProfilePass::Run(Range observations, int /*thread*/, std::span<double> result) const {
  EMFOLD_RETURN_IF_ERROR(weights_.CheckSigns(observations));
  result[kLeftOut] = weights_.WeightLeftOut(observations);
  for (int64_t i = observations.begin; i < observations.end; ++i) {
    const double weight = weights_[i];
    if (weight == 0) continue;
    result[kMinWeight] = result[kObservations] == 0 ? weight : std::min(result[kMinWeight], weight);
    result[kTotalWeight] += weight;
    result[kWeightOfRows] += weight * static_cast<double>(weights_.RowsOf(i));
    ++result[kObservations];
    if (weights_.RowsOf(i) == 0) ++result[kShortSequences];
    if (weights_.are_ones()) continue;
    result[kNormOfWeights] = std::hypot(result[kNormOfWeights], weight);
    result[kFractionalWeights] += weight != std::floor(weight) ? 1 : 0;
  }
  if (weights_.are_ones()) result[kNormOfWeights] = std::sqrt(result[kObservations]);
  NoteDistinctRows(observations, result);
  const std::vector<int64_t> candidates = FindCandidates(observations);
  for (int j = 0; const ColumnView& view : views_) {
    const std::span<double> part = layout_.ColumnIn(result, j);
    if (layout_.request_.columns(j).is_sampled())
      DrawSample(j, observations, candidates, part.last(kSampleSize));
    const bool without_zeros = layout_.request_.columns(j++).without_zeros();
    part[0] = result[kObservations];
    CountItems(view, observations, part);
    if (view.codes == nullptr) {
      SummariseNumbers(view, without_zeros, observations, part.subspan(kLevels));
      continue;
    }
    ForEachObservation(view, observations, [&](Range cells, double weight) {
      for (int64_t cell = cells.begin; cell < cells.end; ++cell)
        part[kLevels + view.codes[cell]] += weight;
    });
  }
  return absl::OkStatus();
}

void ProfilePass::CountItems(const ColumnView& view, Range observations,
                             std::span<double> items) const {
  for (ColumnView down_to = view; !down_to.levels.empty(); down_to.levels.pop_back()) {
    ForEachObservation(down_to, observations, [&](Range cells, double /*weight*/) {
      items[down_to.levels.size()] += static_cast<double>(cells.size());
    });
  }
}

void ProfilePass::SummariseNumbers(const ColumnView& view, bool without_zeros, Range observations,
                                   std::span<double> moments) const {
  const auto for_each_cell = [&](auto visit) {
    const auto visit_all = [&](Range cells, double weight) {
      for (const double x : std::span(view.numbers + cells.begin, cells.size())) {
        if (!std::isnan(x) && (x != 0 || !without_zeros)) visit(x, weight);
      }
    };
    if (weights_.are_ones()) {
      visit_all(view.CellsOf(observations.Shifted(-shard_.observations().begin)), 1);
    } else {
      this->ForEachObservation(view, observations, visit_all);
    }
  };
  double total = 0;
  double sum = 0;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for_each_cell([&](double x, double weight) {
    total += weight;
    sum += weight * x;
    least = std::min(least, x);
    most = std::max(most, x);
  });
  if (total == 0) return;
  const double mean = std::clamp(sum / total, least, most);
  double scatter = 0;
  for_each_cell([&](double x, double weight) { scatter += weight * (x - mean) * (x - mean); });
  std::ranges::copy(std::array{total, mean, scatter, least, most}, moments.begin());
}

std::vector<int64_t> ProfilePass::FindCandidates(Range observations) const {
  const double share = kCellsToDraw / static_cast<double>(shard_.schema().observations());
  std::vector<int64_t> candidates;
  for (int64_t i = observations.begin; i < observations.end; ++i) {
    if (KeyedRandom(i).Uniform() < share) candidates.push_back(i);
  }
  return candidates;
}

// Draws a weighted sample, by keeping the cells with the lowest uniform / weight. Only a share of a
// large column is considered, which still leaves many more cells than the sample needs.
void ProfilePass::DrawSample(int column, Range observations, std::span<const int64_t> candidates,
                             std::span<double> sample) const {
  if (layout_.request_.is_folded()) {
    DrawSampleOfFolded(views_[column], observations, sample);
    return;
  }
  const ColumnView& view = views_[column];
  const Schema& schema = shard_.schema();
  const int64_t cells = view.levels.empty()
                            ? schema.observations()
                            : schema.Column(layout_.request_.columns(column).name()).cells();
  const double share = kCellsToDraw / static_cast<double>(cells);
  KeyedCells drawn;
  const auto draw_from = [&](int64_t i) {
    KeyedRandom random(i);
    const Range own = view.CellsOf(i - shard_.observations().begin);
    for (int64_t cell = own.begin; cell < own.end; ++cell) {
      const double uniform = random.Uniform();
      if (uniform < share && weights_[i] > 0 && !view.IsMissing(cell))
        drawn.emplace_back(uniform / weights_[i], view.numbers[cell]);
    }
  };
  if (view.levels.empty()) {
    std::ranges::for_each(candidates, draw_from);
  } else {
    for (int64_t i = observations.begin; i < observations.end; ++i) draw_from(i);
  }
  StoreLowestKeys(std::move(drawn), sample);
}

// Each of a row's copies has an exponential key, so that a common value is as common in the sample.
// The gap to the lowest of n such keys is exponential with rate n (Renyi, 1953).
void ProfilePass::DrawSampleOfFolded(const ColumnView& view, Range observations,
                                     std::span<double> sample) const {
  const double limit = kCellsToDraw / static_cast<double>(shard_.schema().info().file_size());
  KeyedCells drawn;
  for (int64_t i = observations.begin; i < observations.end; ++i) {
    const int64_t cell = i - shard_.observations().begin;
    if (view.IsMissing(cell)) continue;
    KeyedRandom random(i);
    double key = 0;
    for (auto copies = static_cast<int64_t>(weights_[i]); copies > 0; --copies) {
      key -= std::log(random.Uniform()) / static_cast<double>(copies);
      if (key >= limit) break;
      drawn.emplace_back(key, view.numbers[cell]);
    }
  }
  StoreLowestKeys(std::move(drawn), sample);
}

std::optional<uint64_t> ProfilePass::HashOf(int64_t observation) const {
  uint64_t hash = 0;
  bool all_missing = true;
  for (int j = 0; const ColumnView& view : views_) {
    if (!layout_.request_.columns(j++).is_modelled()) continue;
    const Range cells = view.CellsOf(observation - shard_.observations().begin);
    hash = KeyedRandom(hash).For(cells.size())();
    // An empty list is a value.
    if (cells.empty() &&
        !std::isnan(view.levels[0]->lengths.numbers[observation - shard_.observations().begin]))
      all_missing = false;
    for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
      // Adding 0 turns -0 into 0.
      const double value = view.codes != nullptr ? view.codes[cell] : view.numbers[cell] + 0.0;
      all_missing = all_missing && view.IsMissing(cell);
      hash = KeyedRandom(hash).For(std::bit_cast<uint64_t>(value))();
    }
  }
  return all_missing ? std::nullopt : std::optional(hash);
}

void ProfilePass::NoteDistinctRows(Range observations, std::span<double> result) const {
  std::set<double> hashes;
  for (int64_t i = observations.begin;
       i < observations.end && std::ssize(hashes) < layout_.request_.distinct_rows(); ++i) {
    const std::optional<uint64_t> hash = HashOf(i);
    if (hash && weights_[i] > 0) hashes.insert(static_cast<double>(*hash >> 11U));
  }
  StoreHashes(hashes, result);
}

void ProfilePass::Combine(std::span<double> left, std::span<const double> right) const {
  left[kLeftOut] += right[kLeftOut];
  if (right[kObservations] == 0) return;
  left[kMinWeight] =
      left[kObservations] == 0 ? right[kMinWeight] : std::min(left[kMinWeight], right[kMinWeight]);
  for (const int total :
       {kTotalWeight, kWeightOfRows, kObservations, kFractionalWeights, kShortSequences})
    left[total] += right[total];
  left[kNormOfWeights] = std::hypot(left[kNormOfWeights], right[kNormOfWeights]);

  std::vector<double> hashes;
  std::ranges::set_union(HashesIn(left), HashesIn(right), std::back_inserter(hashes));
  hashes.resize(std::min<size_t>(hashes.size(), layout_.request_.distinct_rows()));
  StoreHashes(hashes, left);

  for (int j = 0; j < layout_.request_.columns_size(); ++j) {
    const std::span<double> into = layout_.ColumnIn(left, j);
    const std::span<const double> from = layout_.ColumnIn(right, j);
    if (layout_.request_.columns(j).as_labels()) {
      Pass::Combine(into, from);
    } else {
      Pass::Combine(into.first(kLevels), from.first(kLevels));
      CombineNumbers(into.subspan(kLevels, kNumbersSize), from.subspan(kLevels, kNumbersSize));
    }
    if (!layout_.request_.columns(j).is_sampled()) continue;
    KeyedCells drawn;
    ReadSample(into.last(kSampleSize), drawn);
    ReadSample(from.last(kSampleSize), drawn);
    StoreLowestKeys(std::move(drawn), into.last(kSampleSize));
  }
}

}  // namespace emfold
