// Sort keys for the column of --order-by, which may hold numbers, dates or periods. The meaning of
// one cell can depend on the rest of the column, which tells the century of 1/31/62, and whether
// 12.2023 is a month.
#ifndef EMFOLD_WORKER_DATA_TIME_ORDER_H_
#define EMFOLD_WORKER_DATA_TIME_ORDER_H_

#include <compare>
#include <cstdint>
#include <string>

#include "worker/data/dates.h"
#include "worker/data/encoded.h"
#include "worker/data/schema.h"

namespace emfold {

// A cell's sort key. It has two parts, because one double cannot hold a time in nanoseconds.
struct SortKey {
  double coarse = 0;
  double fine = 0;

  auto operator<=>(const SortKey&) const = default;
};

// Gives each row its sort key, for SortByTime.
class TimeOrder {
 public:
  // The schema must have an --order-by column, and must outlive this object.
  explicit TimeOrder(const Schema& schema);

  SortKey SortKeyOf(const EncodedColumn& column, int64_t row) const;

  // Whether cells that read as numbers, such as 12.2023 or 2023.12, are months or weeks.
  bool has_dotted_periods() const { return dotted_ != Dotted::kNo; }

 private:
  enum class Dotted : uint8_t { kNo, kYearFirst, kYearLast };

  static Dotted DottedFormOf(const ColumnInfo& info);
  SortKey SortKeyOfText(const std::string& cell) const;

  const ColumnInfo& info_;
  DateOrder order_;
  Dotted dotted_ = Dotted::kNo;
  int first_year_ = kPosixFirstYear;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_TIME_ORDER_H_
