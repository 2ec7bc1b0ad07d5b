#ifndef EMFOLD_SERVER_FIT_STRATA_STRATUM_LINES_H_
#define EMFOLD_SERVER_FIT_STRATA_STRATUM_LINES_H_

#include <cstdint>
#include <vector>

#include "worker/model/results/result_lines.h"
#include "worker/runtime/rank.h"

namespace emfold {

// Makes the results of a stratum's rows those of the whole job: it gives each its position among
// all the results, and as many posteriors as the largest model has.
class StratumLines {
 public:
  explicit StratumLines(const StratumTask& task);

  // `format` is that of the stratum's own score.
  void Add(const ResultLines& own, const ResultFormat& format, Reply::Stratum& outcome) const;
  // For rows that have no model: results that say so, or when imputing the rows as they are.
  void AddUnscored(Reply::Stratum& outcome) const;

 private:
  struct Result {
    int64_t position;
    // In the shard of strata.
    int64_t row;
  };

  void AddRowAsItIs(int64_t row, ResultLines& lines) const;
  void AddUnknownGroup(const Result& result, ResultLines& lines) const;

  const StratumTask& task_;
  std::vector<Result> results_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_STRATA_STRATUM_LINES_H_
