#include "worker/input/ordering.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "proto/support/status.h"
#include "proto/support/text.h"
#include "worker/data/cell_text.h"
#include "worker/data/schema.h"
#include "worker/input/clues.h"

namespace emfold {
namespace {

absl::Status CheckSortable(const ColumnInfo& times) {
  const std::string& name = times.column().name();
  if (!times.doubt().empty())
    return BadInput(CellName(times.column().first_text(), name), ": ", times.doubt());
  const v1::Cell* cell = FindClue(times, CLUE_WORD);
  if (cell == nullptr) cell = FindClue(times, CLUE_NOT_A_TIME);
  if (cell == nullptr) return absl::OkStatus();
  return BadInput(CellName(*cell, name), ": --order-by cannot sort ", Quoted(cell->text()),
                  "; use numbers, or times such as 2024-01-31 or 2024-01-31T09:30:00Z, or leave it "
                  "out to keep the file's order");
}

bool IsMonthAndYear(const std::string& label) {
  const size_t point = label.find('.');
  const double number = ParseNumber(label);
  return point <= 2 && label.size() == point + 5 && number > 1 && number < 13 &&
         (label.substr(point + 1, 2) == "19" || label.substr(point + 1, 2) == "20");
}

// Names the cell that ruled the last of these orders out.
absl::Status NoOrderFits(const ColumnInfo& times, const std::vector<DateReading>& readings) {
  const DateReading& last = *std::ranges::max_element(
      readings, {},
      [&](const DateReading& reading) { return FindClue(times, reading.against)->row(); });
  const v1::Cell& cell = *FindClue(times, last.against);
  return BadInput(
      CellName(cell, times.column().name()), ": ", Quoted(cell.text()), " is no date in the order ",
      last.name,
      readings.size() == 1
          ? "; correct it, or change --date-order"
          : ", and no other order fits the rows before it; write all the dates in one way");
}

absl::StatusOr<std::string> SettleDates(const ColumnInfo& times, v1::ReadOptions& options) {
  const bool is_given = options.date_order() != v1::ReadOptions::DATE_ORDER_UNSPECIFIED;
  std::vector<DateReading> allowed(kDateReadings.begin(), kDateReadings.end());
  if (is_given)
    allowed = {*std::ranges::find(kDateReadings, options.date_order(), &DateReading::order)};
  std::vector<DateReading> fitting = allowed;
  std::erase_if(fitting, [&](const DateReading& reading) {
    return FindClue(times, reading.against) != nullptr;
  });
  if (fitting.empty()) return NoOrderFits(times, allowed);
  const v1::Cell* doubtful = FindClue(times, CLUE_DOUBTFUL_DATE);
  if (is_given || (doubtful == nullptr && fitting.size() == kDateReadings.size())) return "";
  if (fitting.size() > 1 && doubtful != nullptr) {
    // Where dots part a date, the day comes first.
    const bool has_dots = doubtful->text().find('.') <= 2;
    if (!has_dots || fitting[0].order != v1::ReadOptions::DATE_ORDER_DMY) {
      return BadInput(
          CellName(*doubtful, times.column().name()), ": nothing tells the day from the month in ",
          Quoted(doubtful->text()), "; say which is first with --date-order ",
          absl::StrJoin(fitting, " or ", [](std::string* out, const DateReading& reading) {
            absl::StrAppend(out, reading.name);
          }));
    }
  }
  options.set_date_order(fitting[0].order);
  return absl::StrCat("the dates in ", Quoted(times.column().name()), " are in the order ",
                      fitting[0].name, " (--date-order)");
}

}  // namespace

absl::StatusOr<std::string> SettleOrdering(SchemaInfo& schema) {
  const Schema draft(schema);
  for (ColumnInfo& info : *schema.mutable_columns()) info.clear_clues();
  v1::ReadOptions& options = *schema.mutable_options();
  if (const absl::StatusOr<int> times = draft.Find(options.order_by());
      times.ok() && !options.order_by().empty())
    EMFOLD_RETURN_IF_ERROR(CheckSortable(draft[*times]));
  EMFOLD_RETURN_IF_ERROR(draft.CheckGrouping());
  if (!options.group_by().empty()) options.set_group_by(draft.Column(options.group_by()).name());
  if (options.order_by().empty()) return "";
  const ColumnInfo& times = draft.InfoOf(options.order_by());
  options.set_order_by(times.column().name());
  if (!times.labels().empty() && std::ranges::all_of(times.labels(), IsMonthAndYear)) {
    return absl::StrCat(Quoted(times.column().name()), " is sorted as numbers; if ",
                        Quoted(times.labels(0)), " is a month, write it as in 2024-01");
  }
  return SettleDates(times, options);
}

}  // namespace emfold
