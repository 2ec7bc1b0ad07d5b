#ifndef EMFOLD_CLIENT_CLI_OUTPUT_ROW_WRITER_H_
#define EMFOLD_CLIENT_CLI_OUTPUT_ROW_WRITER_H_

#include <deque>
#include <functional>
#include <future>
#include <string>

#include "absl/status/status.h"
#include "client/cli/output/files.h"
#include "client/cli/output/row_text.h"

namespace emfold {

// Writes batches of results as text. Each batch is formatted on a thread of its own while later
// ones arrive, and they reach the file in order. A table is written as CSV, unless the path asks
// for JSON Lines or the table holds lists.
class RowWriter {
 public:
  RowWriter(OutputFile& file, std::string path, bool has_raw_labels)
      : file_(file), path_(std::move(path)), has_raw_labels_(has_raw_labels) {}

  absl::Status Write(const v1::Table& table);
  absl::Status Write(const v1::ScoredRows& rows);
  absl::Status Commit();

 private:
  struct Formatted {
    std::string text;
    std::string first_formula;
  };

  absl::Status Format(std::function<std::string(CsvWriter&)> format);
  absl::Status WriteOldest();

  OutputFile& file_;
  std::string path_;
  bool has_raw_labels_;
  bool is_empty_ = true;
  std::string first_formula_;
  std::deque<std::future<Formatted>> formatting_;
};

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_OUTPUT_ROW_WRITER_H_
