#ifndef EMFOLD_SERVER_STORE_SCORE_FILE_H_
#define EMFOLD_SERVER_STORE_SCORE_FILE_H_

#include <cstdint>
#include <filesystem>
#include <utility>

#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/results/result_lines.h"

namespace emfold {

// A score job's results, on disk so that rank 0's memory does not grow with them. The lines lie in
// the order of their arrival, and an index finds each by its position. The files go when the object
// does.
class ScoreFile {
 public:
  ScoreFile(std::filesystem::path path, ResultFormat format)
      : path_(std::move(path)), format_(std::move(format)) {}
  ScoreFile(const ScoreFile&) = delete;
  ScoreFile& operator=(const ScoreFile&) = delete;
  ~ScoreFile();

  int64_t lines() const { return format_.lines(); }

  absl::Status Write(const ResultLines& results);
  // Reads about a megabyte from line `next`, and moves `next` past it.
  absl::StatusOr<v1::ScoredRows> Read(int64_t& next) const;

 private:
  std::filesystem::path IndexPath() const { return path_.string() + ".index"; }

  std::filesystem::path path_;
  ResultFormat format_;
  int64_t bytes_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_STORE_SCORE_FILE_H_
