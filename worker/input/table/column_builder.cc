#include "worker/input/table/column_builder.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/base/pausable_task.h"
#include "worker/data/amounts.h"
#include "worker/data/cell_text.h"
#include "worker/data/schema.h"
#include "worker/kernels/elementwise.h"
#include "worker/kernels/tile.h"

namespace emfold {
namespace {

constexpr size_t kExampleBytes = 80;
// After either of these hints, no point in the column can separate thousands.
constexpr FormatHints kRulesOutThousandsPoints =
    Bit(FORMAT_HINT_WORD) | Bit(FORMAT_HINT_DECIMAL_POINT);

bool IsCalled(const v1::Column& column, const std::string& name) {
  return !name.empty() && LooseName(column.name()) == LooseName(name);
}

bool KeepsSpellings(const v1::Column& column, const v1::ReadOptions& options) {
  const auto is_this = [&](const std::string& name) { return IsCalled(column, name); };
  return is_this(options.group_by()) || std::ranges::any_of(options.as_typed(), is_this);
}

bool KeepsOriginals(const v1::Column& column, const v1::ReadOptions& options) {
  return KeepsSpellings(column, options) ||
         std::ranges::any_of(options.keep_spellings(), [&](const std::string& pattern) {
           return MatchesPattern(LooseName(pattern), LooseName(column.name()));
         });
}

std::vector<double> MissingCodes(const v1::ReadOptions& options) {
  std::vector<double> codes;
  for (const std::string& text : options.missing()) {
    const bool has_comma = FormatHintsOfText(text) == Bit(FORMAT_HINT_DECIMAL_COMMA);
    const double code = ParseNumber(has_comma ? PlainNumber(text, ',') : text);
    if (!std::isnan(code)) codes.push_back(code);
  }
  return codes;
}

bool HasTooManyFractions(std::span<const double> numbers) {
  if (numbers.size() <= kMaxFractionalCategories) return false;
  absl::flat_hash_set<double> fractions;
  return std::ranges::any_of(numbers, [&](double number) {
    if (IsFractional(number)) fractions.insert(number);
    return fractions.size() > kMaxFractionalCategories;
  });
}

std::string Respell(const std::string& cell, const Respelling& respelling) {
  const Respelling::Kind kind = respelling.kind();
  if (kind == Respelling::BY_REPLACEMENTS) {
    const auto found = respelling.replacements().find(cell);
    return found == respelling.replacements().end() ? cell : found->second;
  }
  if (IsPlaceholder(cell) || IsMarkOfNoNumber(cell)) return "";
  if (kind == Respelling::TO_SAME_CASE) return cell;
  if (kind == Respelling::TO_LOWER_CASE) return absl::AsciiStrToLower(cell);
  const std::optional<Amount> amount =
      respelling.has_amounts() ? Amount::Parse(cell) : std::nullopt;
  const std::string plain = PlainNumber(amount ? amount->number : cell,
                                        kind == Respelling::FROM_DECIMAL_COMMA ? ',' : '.');
  return plain.empty() ? cell : plain;
}

}  // namespace

ColumnBuilder::ColumnBuilder(const v1::Column& column, const v1::ReadOptions& options,
                             const ReadRules& rules)
    : options_(&options),
      rules_(&rules),
      awaits_notation_(options.format() == v1::ReadOptions::FORMAT_CSV),
      keeps_spellings_(KeepsSpellings(column, options)),
      keeps_originals_(KeepsOriginals(column, options)),
      holds_ids_(IsCalled(column, options.group_by())),
      holds_times_(IsCalled(column, options.order_by())),
      fractions_can_be_missing_(std::ranges::any_of(options.missing(), IsMeasurement)) {
  if (!rules.matches_codes_by_text() && !keeps_spellings_) missing_codes_ = MissingCodes(options);
  v1::Column& own = *info_.mutable_column();
  own.set_name(column.name());
  own.set_unnamed(column.unnamed());
  if (column.has_list()) own.set_list(column.list());
  own.set_type(v1::Column::TYPE_NUMBER);
}

int64_t ColumnBuilder::Bytes() const {
  const size_t of_cell = sizeof(double) + (keeps_labels_ || log_ ? sizeof(uint32_t) : 0);
  size_t bytes = of_cell * cells();
  // Once a column has any such text, every cell needs an offset.
  for (const RowTexts* texts : {&encoded_.spellings, &encoded_.originals}) {
    if (texts->size() > 0) bytes += (sizeof(int64_t) * cells()) + texts->bytes.size();
  }
  return static_cast<int64_t>(bytes) + (log_ ? log_->Bytes() : 0);
}

bool ColumnBuilder::IsMissingCode(absl::string_view cell) const {
  return !missing_codes_.empty() && std::ranges::count(missing_codes_, ParseNumber(cell)) > 0;
}

bool ColumnBuilder::HasAmbiguousPoint(absl::string_view cell) const {
  return awaits_notation_ && FormatHintsOfNumber(cell) == Bit(FORMAT_HINT_DOUBTFUL_POINT);
}

bool ColumnBuilder::IsMissingCell(absl::string_view cell) const {
  return IsMissing(cell, *options_) || (IsMissingCode(cell) && !HasAmbiguousPoint(cell));
}

absl::Status ColumnBuilder::AddAnyCell(absl::string_view cell) {
  if (IsMissingCell(cell)) {
    AddMissing();
    if (keeps_originals_) KeepOriginal(cell);
    return absl::OkStatus();
  }
  EMFOLD_RETURN_IF_ERROR(AddPresent(cell, cell));
  if (IsMissingCode(cell)) NoteFormatHints(Bit(FORMAT_HINT_DOUBTFUL_CODE), cell);
  // The column may yet lose its labels, and this cell's spelling with them.
  if (const double number = encoded_.numbers.back();
      keeps_originals_ && !NeedsSpelling(cell, number) && FormatNumber(number) != cell)
    KeepOriginal(cell);
  return absl::OkStatus();
}

absl::Status ColumnBuilder::AddPresent(absl::string_view cell, absl::string_view label) {
  if (keeps_labels_) return AddLabel(cell, label);
  absl::Status status = ParseAndRecord(cell);
  KeepSpelling(cells() - 1, cell);
  LogSpelling(cells() - 1, cell, label);
  if (holds_ids_) SampleId(cell);
  is_measurement_ = has_fraction_ && (format_hints_ & kRulesOutThousandsPoints) != 0 &&
                    !keeps_spellings_ && !fractions_can_be_missing_;
  return status;
}

absl::Status ColumnBuilder::Add(double number) {
  if (!is_measurement_ || !AddFraction(number))
    return AddAnyCell(std::isnan(number) ? "" : FormatNumber(number));
  if (log_) log_->AddImplied();
  return absl::OkStatus();
}

absl::Status ColumnBuilder::Add(std::span<const double> numbers) {
  // Spelling out the labels only to drop them would take longer than the rest of a large batch.
  if (keeps_labels_ && !fractions_can_be_missing_ && HasTooManyFractions(numbers)) DropLabels();
  for (; !numbers.empty(); numbers = numbers.subspan(1)) {
    if (is_measurement_) {
      // Fractions between the known extremes change nothing in the description, so copy them in
      // bulk.
      const int64_t run = kernels::LeadingFractions(numbers.data(), std::ssize(numbers),
                                                    least_.value, greatest_.value);
      Extend(encoded_.numbers, numbers.first(run));
      if (log_) log_->AddImplied(run);
      numbers = numbers.subspan(run);
      if (numbers.empty()) break;
    }
    EMFOLD_RETURN_IF_ERROR(Add(numbers.front()));
  }
  return absl::OkStatus();
}

void ColumnBuilder::Expect(int64_t count) {
  // A shard pads its columns, and evening out the ranks may bring a few more rows.
  Reserve(encoded_.numbers, cells() + count + (count / 64) + kRowGroup);
}

void ColumnBuilder::PadTo(int64_t count) {
  while (cells() < count) AddMissing();
}

void ColumnBuilder::AddMissing() {
  encoded_.numbers.push_back(std::numeric_limits<double>::quiet_NaN());
  if (keeps_labels_) encoded_.codes.push_back(kMissingCode);
  if (log_) log_->AddImplied();
  v1::Column& column = *info_.mutable_column();
  if (!column.has_first_missing()) RecordExample("", *column.mutable_first_missing());
  column.set_missing_cells(column.missing_cells() + 1);
}

absl::Status ColumnBuilder::ParseAndRecord(absl::string_view cell) {
  const double number = ParseNumber(cell);
  encoded_.numbers.push_back(number);
  if (std::isnan(number)) return RecordText(cell);
  if (std::isfinite(number)) {
    NoteFinite(number);
  } else if (!column().has_first_infinite()) {
    RecordExample(cell, *info_.mutable_column()->mutable_first_infinite());
  }
  if ((format_hints_ & kRulesOutThousandsPoints) == 0)
    NoteFormatHints(FormatHintsOfNumber(cell), cell);
  return absl::OkStatus();
}

absl::Status ColumnBuilder::RecordText(absl::string_view cell) {
  if (!IsUtf8(cell)) {
    return BadInput("column ", Quoted(column().name()), " holds ", Quoted(cell),
                    ", which is not UTF-8; name the file's encoding with --encoding");
  }
  if (!column().has_first_text()) {
    RecordExample(cell, *info_.mutable_column()->mutable_first_text());
    info_.mutable_column()->set_type(v1::Column::TYPE_TEXT);
  }
  if ((format_hints_ & Bit(FORMAT_HINT_WORD)) != 0) return absl::OkStatus();
  FormatHints format_hints = RecordNotation(cell);
  if (holds_times_) {
    const FormatHints of_time =
        format_hints == Bit(FORMAT_HINT_WORD) ? FormatHintsOfTime(cell, years_) : 0;
    format_hints = of_time != 0 ? of_time : format_hints | Bit(FORMAT_HINT_NOT_A_TIME);
  }
  NoteFormatHints(format_hints, cell);
  return absl::OkStatus();
}

FormatHints ColumnBuilder::RecordNotation(absl::string_view cell) {
  const FormatHints format_hints = FormatHintsOfText(cell);
  if (IsMarkOfNoNumber(cell))
    return rules_->reads_symbols_as_words() ? Bit(FORMAT_HINT_WORD) : format_hints;
  if (rules_->reads_symbols_as_words())
    return format_hints == Bit(FORMAT_HINT_DOT) ? Bit(FORMAT_HINT_WORD) : format_hints;
  if (format_hints != Bit(FORMAT_HINT_WORD))
    return IsPlaceholder(cell) ? format_hints : format_hints | Bit(FORMAT_HINT_BARE_NUMBER);
  const std::optional<Amount> amount = awaits_notation_ ? Amount::Parse(cell) : std::nullopt;
  if (!amount) return format_hints;
  v1::Cell& first = (*info_.mutable_units())[std::string(amount->unit)];
  if (first.row() == 0) RecordExample(cell, first);
  return FormatHintsOfText(amount->number);
}

void ColumnBuilder::NoteFinite(double number) {
  if (number < least_.value) least_ = {.value = number, .cell = cells()};
  if (number > greatest_.value) greatest_ = {.value = number, .cell = cells()};
  if (!has_fraction_ && IsFractional(number)) {
    has_fraction_ = true;
    RecordExample(FormatNumber(number), *info_.mutable_column()->mutable_first_fraction());
  }
}

void ColumnBuilder::NoteFormatHints(FormatHints format_hints, absl::string_view cell) {
  for (FormatHints fresh = format_hints & ~format_hints_; fresh != 0; fresh &= fresh - 1)
    RecordExample(cell, (*info_.mutable_format_hints())[std::countr_zero(fresh)]);
  format_hints_ |= format_hints;
}

// Whether the number alone would lose the cell's identity. That is so for text, and for digits that
// serve as a name: too many for a double, with a leading zero or plus, or hexadecimal.
bool ColumnBuilder::NeedsSpelling(absl::string_view cell, double number) const {
  constexpr size_t kExactDigits = 15;
  if (keeps_spellings_ || !std::isfinite(number)) return true;
  if (IsFractional(number)) return false;
  if (cell[0] == '+') return true;
  absl::ConsumePrefix(&cell, "-");
  return std::ranges::all_of(cell, absl::ascii_isxdigit) &&
         (cell.size() > kExactDigits || (cell.size() > 1 && cell[0] == '0') ||
          !std::ranges::all_of(cell, absl::ascii_isdigit));
}

void ColumnBuilder::KeepSpelling(int64_t position, absl::string_view cell) {
  if (NeedsSpelling(cell, encoded_.numbers[position])) {
    info_.set_has_spellings(true);
    encoded_.spellings.PadTo(position);
    encoded_.spellings.Add(cell);
  } else if ((format_hints_ & kRulesOutThousandsPoints) == 0 &&
             FormatHintsOfNumber(cell) == Bit(FORMAT_HINT_DOUBTFUL_POINT)) {
    has_ambiguous_point_.resize(position);
    has_ambiguous_point_.push_back(true);
  }
}

void ColumnBuilder::KeepOriginal(absl::string_view cell) {
  if (cell.empty()) return;
  info_.set_has_originals(true);
  encoded_.originals.PadTo(cells() - 1);
  encoded_.originals.Add(cell);
}

void ColumnBuilder::RecordExample(absl::string_view cell, v1::Cell& place) const {
  place.set_row(cells());
  place.set_text(std::string(StartOf(cell, kExampleBytes)));
}

absl::StatusOr<bool> ColumnBuilder::AddRespelled(const std::string& cell,
                                                 const Respelling& respelling) {
  const std::string plain = Respell(cell, respelling);
  if (IsMissingCell(plain)) {
    AddMissing();
    return false;
  }
  EMFOLD_RETURN_IF_ERROR(respelling.has_amounts() ? AddPresent(plain, cell) : Add(plain));
  // A measurement is not an id, and its text would take more room than its number.
  if (!respelling.keeps_labels()) return plain != cell && !absl::StrContains(plain, '.');
  return plain != cell && !respelling.has_amounts();
}

absl::StatusOr<ColumnBuilder> ColumnBuilder::Respelled(const Respelling& respelling) const {
  ColumnBuilder plain(column(), *options_, *rules_);
  plain.awaits_notation_ = false;
  plain.keeps_originals_ = false;
  plain.info_.set_has_strings(info_.has_strings());
  plain.keeps_labels_ = respelling.keeps_labels();
  plain.may_defer_labels_ = may_defer_labels_;
  plain.encoded_.numbers.reserve(cells());
  const std::vector<absl::string_view> label_of = LabelOfEachCode();
  const auto text_of = [&](int64_t i) -> std::string {
    if (keeps_labels_) return std::string(label_of[encoded_.codes[i]]);
    if (i < std::ssize(has_ambiguous_point_) && has_ambiguous_point_[i])
      return absl::StrFormat("%.3f", encoded_.numbers[i]);
    return i < encoded_.spellings.size() ? std::string(encoded_.spellings[i]) : "";
  };
  for (int64_t i = 0; i < cells(); ++i) {
    PausableTask::PausePoint();
    const std::string text = text_of(i);
    bool is_worth_keeping = false;
    if (text.empty()) {
      EMFOLD_RETURN_IF_ERROR(plain.Add(encoded_.numbers[i]));
    } else {
      EMFOLD_ASSIGN_OR_RETURN(is_worth_keeping, plain.AddRespelled(text, respelling));
    }
    if (i < encoded_.originals.size() && !encoded_.originals[i].empty()) {
      plain.KeepOriginal(encoded_.originals[i]);
    } else if (is_worth_keeping || keeps_originals_) {
      plain.KeepOriginal(text);
    }
  }
  return plain;
}

ColumnInfo ColumnBuilder::Describe() const {
  ColumnInfo info = info_;
  v1::Column& column = *info.mutable_column();
  column.set_cells(cells());
  const auto describe = [](const Extreme& extreme, v1::Cell& cell) {
    cell.set_row(extreme.cell);
    cell.set_text(FormatNumber(extreme.value));
  };
  if (least_.cell > 0) {
    describe(least_, *column.mutable_least());
    describe(greatest_, *column.mutable_greatest());
  }
  if (holds_times_) {
    for (const std::set<int>& years : years_)
      info.add_years()->mutable_values()->Add(years.begin(), years.end());
  }
  if (keeps_labels_) {
    for (const auto& [text, label] : labels_) info.add_labels(text);
    std::sort(info.mutable_labels()->pointer_begin(), info.mutable_labels()->pointer_end(),
              [](const std::string* left, const std::string* right) { return *left < *right; });
    for (const std::string& text : info.labels()) info.add_label_counts(labels_.at(text).cells);
    column.set_category_count(info.labels_size());
  }
  return info;
}

}  // namespace emfold
