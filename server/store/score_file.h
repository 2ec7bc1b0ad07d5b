#ifndef EMFOLD_SERVER_STORE_SCORE_FILE_H_
#define EMFOLD_SERVER_STORE_SCORE_FILE_H_

#include <cstdint>
#include <filesystem>
#include <utility>

#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"
#include "worker/base/range.h"

namespace emfold {

// A score job's rows, on disk so that rank 0's memory does not grow with them. Rows have one width,
// so the ranks' parts can arrive in any order. The file goes when the object does.
class ScoreFile {
 public:
  ScoreFile(std::filesystem::path path, int64_t rows, int components)
      : path_(std::move(path)), rows_(rows), components_(components) {}
  ScoreFile(const ScoreFile&) = delete;
  ScoreFile& operator=(const ScoreFile&) = delete;
  ~ScoreFile();

  int64_t rows() const { return rows_; }

  // How many rows fill about a megabyte.
  int64_t rows_per_batch() const;

  absl::Status Write(const v1::ScoredRows& scored) const;
  absl::StatusOr<v1::ScoredRows> Read(Range rows) const;

 private:
  int64_t width() const;

  std::filesystem::path path_;
  int64_t rows_;
  int components_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_STORE_SCORE_FILE_H_
