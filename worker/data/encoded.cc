#include "worker/data/encoded.h"

#include "proto/cpp/support/text.h"

namespace emfold {

void EncodedColumn::Append(const ColumnInfo& info, const EncodedColumn& from, Range cells) {
  const auto append = [cells](const auto& source, auto& target) {
    Extend(target, std::span(source).subspan(cells.begin, cells.size()));
  };
  if (HasNumbers(info)) append(from.numbers, numbers);
  if (HasCodes(info)) append(from.codes, codes);
  const auto append_texts = [cells](const RowTexts& source, RowTexts& target) {
    for (int64_t cell = cells.begin; cell < cells.end; ++cell) target.Add(source[cell]);
  };
  if (HasSpellings(info)) append_texts(from.spellings, spellings);
  if (info.has_originals()) append_texts(from.originals, originals);
}

std::string EncodedColumn::Spelling(const ColumnInfo& info, int64_t cell) const {
  if (HasCodes(info))
    return codes[cell] == kMissingCode ? "" : info.labels(static_cast<int>(codes[cell]) - 1);
  if (cell < spellings.size() && !spellings[cell].empty()) return std::string(spellings[cell]);
  return std::isnan(numbers[cell]) ? "" : FormatNumber(numbers[cell]);
}

std::string EncodedColumn::AsTyped(const ColumnInfo& info, int64_t cell) const {
  const bool has_original = cell < originals.size() && !originals[cell].empty();
  return has_original ? std::string(originals[cell]) : Spelling(info, cell);
}

}  // namespace emfold
