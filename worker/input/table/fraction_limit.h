// Limits how many distinct fractions (numbers that are not whole) a wide table keeps as labels. In
// a table of embeddings nearly every cell is distinct, and labels would take ten times the memory
// of the numbers. A column over the limit can be read only as numbers.
#ifndef EMFOLD_WORKER_INPUT_TABLE_FRACTION_LIMIT_H_
#define EMFOLD_WORKER_INPUT_TABLE_FRACTION_LIMIT_H_

#include <cstdint>
#include <optional>
#include <span>

#include "absl/strings/string_view.h"
#include "worker/data/schema_info.pb.h"

namespace emfold {

// In a table of up to this many columns, each may have kMaxFractionalCategories fractions.
inline constexpr int kMaxNarrowColumns = 32;

// A parser counts its fractions again only once its rows have grown by this factor.
inline constexpr int64_t kGrowthBetweenReviews = 8;

// Returns a key for counting distinct fractions, or nothing if the cell is not a fraction. `number`
// is ParseNumber(cell).
std::optional<uint64_t> FractionKey(absl::string_view cell, double number);

// Whether the column is exempt from the limit, as those of --as-typed, --group-by and --order-by
// are.
bool KeepsAllFractions(const v1::Column& column, const v1::ReadOptions& options);

// Returns a column's equal share of the distinct fractions that a narrow table can have.
int ShareOfFractions(int64_t columns, const ReadRules& rules);

// Returns the most distinct fractions that a column with labels may have. That is its share if more
// than kMaxNarrowColumns columns exceed theirs, and otherwise kMaxFractionalCategories. Each
// column's count need be exact only up to one past the share. More rows or columns can only lower
// the limit, so a parser can apply it to its own part of the table.
int FractionLimit(std::span<const int> counts, const ReadRules& rules);

// Removes the labels of the columns that exceed the limit.
void LimitFractions(SchemaInfo& schema);
void DropLabels(ColumnInfo& info);

}  // namespace emfold

#endif  // EMFOLD_WORKER_INPUT_TABLE_FRACTION_LIMIT_H_
