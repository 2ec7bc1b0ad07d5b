// Records how each number of a column was written, usually in one or three bytes. ColumnBuilder can
// rebuild the column's labels from the log and the numbers, and the log takes far less time and
// memory than a dictionary of labels.
#ifndef EMFOLD_WORKER_INPUT_TABLE_SPELLING_LOG_H_
#define EMFOLD_WORKER_INPUT_TABLE_SPELLING_LOG_H_

#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "worker/base/row_vector.h"

namespace emfold {

class SpellingLog {
 public:
  // What is needed, beside a cell's number, to reproduce its text.
  struct Entry {
    // Two cells with the same number and style have the same text, unless they are implied or
    // literal.
    uint32_t style;
    absl::string_view literal;

    bool is_implied() const;
    bool is_literal() const;
    // Returns the cell's text. Requires that the entry is not implied.
    std::string Spell(double number) const;
  };

  // Returns the entries in the order in which they were added.
  class Reader {
   public:
    explicit Reader(const SpellingLog& log) : rest_(log.bytes_.data(), log.bytes_.size()) {}
    Entry Next();

   private:
    absl::string_view rest_;
  };

  int64_t Bytes() const { return static_cast<int64_t>(bytes_.capacity()); }

  // Adds a cell that ParseNumber reads as a finite number.
  void AddNumber(absl::string_view cell);
  // Adds any cell, by storing its whole text.
  void AddLiteral(absl::string_view cell);
  // Adds cells whose text the caller can reproduce without the log.
  void AddImplied(int64_t count = 1);

 private:
  RowString bytes_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_INPUT_TABLE_SPELLING_LOG_H_
