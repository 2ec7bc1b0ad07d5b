#ifndef EMFOLD_SERVER_FIT_STRATA_STRATA_SCORE_H_
#define EMFOLD_SERVER_FIT_STRATA_STRATA_SCORE_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/fit/strata/strata_queue.h"
#include "server/store/files/stored_model.h"
#include "worker/model/results/result_lines.h"
#include "worker/model/results/score_warnings.h"

namespace emfold {

// Refuses what a model that was fitted by this column cannot do, as far as the schema tells.
absl::Status CheckStrataScore(const v1::SubmitScoreRequest& request, const Schema& schema,
                              const std::string& column);

// Scores each row with the model of its stratum, a batch of strata at a time.
class StrataScore {
 public:
  static absl::StatusOr<std::unique_ptr<StrataScore>> Begin(Cluster& cluster,
                                                            const Resident& dataset,
                                                            const v1::SubmitScoreRequest& request,
                                                            const StoredModel& model);

  // Absent if only the totals are wanted.
  const std::optional<ResultFormat>& format() const { return format_; }
  bool has_ended() const { return queue_->is_empty(); }
  // Returns the batch's results.
  absl::StatusOr<std::vector<ResultLines>> Advance();
  v1::ScoreResult Result() const;

 private:
  StrataScore() = default;

  void MatchModels(const ColumnInfo& info, Command::Subset::Strata& strata);
  absl::Status PlanResults(const Schema& schema, Command::Subset& which);
  void AddTasks(const Schema& schema);

  std::string column_;
  std::shared_ptr<const std::vector<std::string>> records_;
  // For each stratum but the last, which has the rows that no model is for: its place in
  // `records_`.
  std::vector<int> models_;
  std::string first_unknown_;
  Command::ForStrata command_;
  std::optional<ResultFormat> format_;
  std::unique_ptr<StrataQueue> queue_;
  // By stratum and first row, so that they are added up in the same order on any cluster.
  std::map<std::pair<int, int64_t>, v1::ScoreResult> scores_;
  ScoreCounts counts_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_STRATA_STRATA_SCORE_H_
