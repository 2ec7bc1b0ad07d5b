#include "worker/input/table/fraction_limit.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "worker/base/checksum.h"
#include "worker/data/cell_text.h"
#include "worker/data/schema.h"

namespace emfold {
namespace {

constexpr int64_t kMaxFractionsInTable = int64_t{kMaxNarrowColumns} * kMaxFractionalCategories;
// Enough for a scale of ratings, in a table of any width.
constexpr int kMinShare = 16;

int CountFractions(const ColumnInfo& info) {
  // The column lost its labels because it had too many.
  if (!info.column().has_category_count() && info.column().has_first_fraction())
    return kMaxFractionalCategories + 1;
  absl::flat_hash_set<uint64_t> keys;
  for (const std::string& label : info.labels()) {
    if (const std::optional<uint64_t> key = FractionKey(label, ParseNumber(label)))
      keys.insert(*key);
  }
  return static_cast<int>(keys.size());
}

}  // namespace

std::optional<uint64_t> FractionKey(absl::string_view cell, double number) {
  if (IsFractional(number)) return std::bit_cast<uint64_t>(number);
  if (std::isnan(number) && absl::StrContains(cell, ',') && IsMeasurement(cell))
    return Checksum(cell);
  return std::nullopt;
}

bool KeepsAllFractions(const v1::Column& column, const v1::ReadOptions& options) {
  const auto is_this = [&](const std::string& name) {
    return !name.empty() && LooseName(column.name()) == LooseName(name);
  };
  return is_this(options.group_by()) || is_this(options.order_by()) ||
         std::ranges::any_of(options.as_typed(), is_this);
}

int ShareOfFractions(int64_t columns, const ReadRules& rules) {
  if (columns <= kMaxNarrowColumns || rules.keeps_fractions_of_wide_tables())
    return kMaxFractionalCategories;
  return std::max(kMinShare, static_cast<int>(kMaxFractionsInTable / columns));
}

int FractionLimit(std::span<const int> counts, const ReadRules& rules) {
  const int share = ShareOfFractions(std::ssize(counts), rules);
  const int64_t above = std::ranges::count_if(counts, [share](int count) { return count > share; });
  return above > kMaxNarrowColumns ? share : kMaxFractionalCategories;
}

void LimitFractions(SchemaInfo& schema) {
  if (schema.columns_size() <= kMaxNarrowColumns) return;
  std::vector<int> counts;
  for (const ColumnInfo& info : schema.columns())
    counts.push_back(KeepsAllFractions(info.column(), schema.options()) ? 0 : CountFractions(info));
  const int limit = FractionLimit(counts, schema.rules());
  for (int j = 0; j < schema.columns_size(); ++j) {
    if (counts[j] > limit) DropLabels(*schema.mutable_columns(j));
  }
}

void DropLabels(ColumnInfo& info) {
  info.mutable_column()->clear_category_count();
  info.clear_labels();
  info.clear_label_counts();
}

}  // namespace emfold
