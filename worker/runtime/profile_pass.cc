#include "worker/runtime/profile_pass.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <iterator>
#include <set>

#include "proto/support/status.h"
#include "worker/base/random.h"

namespace emfold {
namespace {

// A result starts with these, then has the sorted hashes of some distinct rows, then the columns.
enum Head : uint8_t { kTotalWeight, kRows, kLeastWeight, kDistinctRows, kHashes };

// A column of numbers. A column of labels has a weight for each code.
enum Numbers : uint8_t { kWeight, kMean, kScatter, kLeast, kMost, kNumbersSize };

// Chan, Golub and LeVeque's update, in which large means do not cancel.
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
  left[kLeast] = std::min(left[kLeast], right[kLeast]);
  left[kMost] = std::max(left[kMost], right[kMost]);
}

Profile::Column ReadNumbers(std::span<const double> numbers) {
  if (numbers[kLeast] == numbers[kMost]) {
    return {.weight = numbers[kWeight], .summary = {.mean = numbers[kLeast], .is_constant = true}};
  }
  return {.weight = numbers[kWeight],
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
    const int codes = 1 + schema[column.index()].labels_size();
    edges_.push_back(edges_.back() + (column.as_labels() ? codes : int{kNumbersSize}));
  }
}

Profile ProfileLayout::Read(std::span<const double> result) const {
  Profile profile = {.weight = result[kTotalWeight],
                     .rows = static_cast<int64_t>(result[kRows]),
                     .least_weight = result[kLeastWeight],
                     .distinct_rows = static_cast<int>(result[kDistinctRows])};
  for (int j = 0; j < request_.columns_size(); ++j) {
    const auto read = request_.columns(j).as_labels() ? ReadLabels : ReadNumbers;
    profile.columns.push_back(read(ColumnIn(result, j)));
  }
  return profile;
}

absl::Status ProfilePass::Run(Range rows, int /*thread*/, std::span<double> result) const {
  EMFOLD_RETURN_IF_ERROR(weights_.CheckSigns(rows));
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const double weight = weights_[row];
    if (weight == 0) continue;
    result[kLeastWeight] = result[kRows] == 0 ? weight : std::min(result[kLeastWeight], weight);
    result[kTotalWeight] += weight;
    ++result[kRows];
  }
  NoteDistinctRows(rows, result);
  for (int j = 0; const auto& column : layout_.request_.columns()) {
    const std::span<double> part = layout_.ColumnIn(result, j++);
    if (!column.as_labels()) {
      SummariseNumbers(column.index(), rows, part);
      continue;
    }
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      part[shard_.codes(column.index())[row - shard_.rows().begin]] += weights_[row];
    }
  }
  return absl::OkStatus();
}

void ProfilePass::SummariseNumbers(int column, Range rows, std::span<double> moments) const {
  const auto for_each_cell = [&](auto visit) {
    const double* numbers = shard_.numbers(column);
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const double x = numbers[row - shard_.rows().begin];
      if (weights_[row] > 0 && !std::isnan(x)) visit(x, weights_[row]);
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

void ProfilePass::NoteDistinctRows(Range rows, std::span<double> result) const {
  std::set<double> hashes;
  for (int64_t row = rows.begin;
       row < rows.end && std::ssize(hashes) < layout_.request_.distinct_rows(); ++row) {
    const int64_t at = row - shard_.rows().begin;
    uint64_t hash = 0;
    bool all_missing = true;
    for (const auto& column : layout_.request_.columns()) {
      // Adding 0 turns -0 into 0.
      const double cell = column.as_labels() ? shard_.codes(column.index())[at]
                                             : shard_.numbers(column.index())[at] + 0.0;
      all_missing = all_missing && (column.as_labels() ? cell == kMissingCode : std::isnan(cell));
      hash = KeyedRandom(hash).For(std::bit_cast<uint64_t>(cell))();
    }
    if (weights_[row] > 0 && !all_missing) hashes.insert(static_cast<double>(hash >> 11U));
  }
  StoreHashes(hashes, result);
}

void ProfilePass::Combine(std::span<double> left, std::span<const double> right) const {
  if (right[kRows] == 0) return;
  left[kLeastWeight] =
      left[kRows] == 0 ? right[kLeastWeight] : std::min(left[kLeastWeight], right[kLeastWeight]);
  left[kTotalWeight] += right[kTotalWeight];
  left[kRows] += right[kRows];

  std::vector<double> hashes;
  std::ranges::set_union(HashesIn(left), HashesIn(right), std::back_inserter(hashes));
  hashes.resize(std::min<size_t>(hashes.size(), layout_.request_.distinct_rows()));
  StoreHashes(hashes, left);

  for (int j = 0; j < layout_.request_.columns_size(); ++j) {
    if (layout_.request_.columns(j).as_labels()) {
      Pass::Combine(layout_.ColumnIn(left, j), layout_.ColumnIn(right, j));
    } else {
      CombineNumbers(layout_.ColumnIn(left, j), layout_.ColumnIn(right, j));
    }
  }
}

}  // namespace emfold
