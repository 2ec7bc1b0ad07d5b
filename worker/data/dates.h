#ifndef EMFOLD_WORKER_DATA_DATES_H_
#define EMFOLD_WORKER_DATA_DATES_H_

#include <array>
#include <optional>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "emfold/v1/dataset.pb.h"

namespace emfold {

using DateOrder = v1::ReadOptions::DateOrder;

// A date, a time of day or both, as people write them. Without an offset it is in UTC.
class WrittenTime {
 public:
  static std::optional<WrittenTime> Parse(absl::string_view cell);

  // Nothing if there is no such day.
  std::optional<absl::Time> In(DateOrder order) const;

 private:
  struct Field {
    int value;
    // 0 for the name of a month.
    int digits;
  };
  class Parser;

  // As written if the order is needed, and otherwise year, month and day.
  std::array<Field, 3> date_ = {
      {{.value = 1970, .digits = 4}, {.value = 1, .digits = 1}, {.value = 1, .digits = 1}}};
  // False if a name of a month, or a year that comes first in full, leaves no choice.
  bool needs_order_ = false;
  absl::Duration since_midnight_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_DATA_DATES_H_
