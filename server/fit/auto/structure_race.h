// Chooses the model for `auto`. FitDriver calls Advance until has_ended(), and then fits the choice
// like any other model.
//
// There are far too many structures to fit them all. The race takes a few up through the numbers of
// components (CountLadder), and then improves the leaders one change at a time (LocalSearch). On
// large data it does that on a sample, and compares the best on many more rows (final_heat.h).
//
// Its work is bounded whatever the size of the data, and no decision depends on a clock. It
// therefore has no checkpoint: a resumed fit runs it again, and reaches the same choice.
#ifndef EMFOLD_SERVER_FIT_AUTO_STRUCTURE_RACE_H_
#define EMFOLD_SERVER_FIT_AUTO_STRUCTURE_RACE_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "emfold/v1/fit.pb.h"
#include "server/fit/auto/count_ladder.h"
#include "server/fit/auto/heat.h"
#include "server/fit/auto/local_search.h"
#include "server/fit/auto/structure_space.h"

namespace emfold {

struct AutoChoice {
  // With no autos. It has a range only under --select blrt.
  v1::ModelSpec spec;
  // Its fit in the race.
  std::shared_ptr<const Distribution> fit;
  // The `candidates`, the `explanation` and any warnings.
  v1::FitResult report;
  // The race's work, in passes over the training data.
  double passes = 0;
};

class StructureRace {
 public:
  // Chooses the columns and draws any sample. The plan must have autos.
  static absl::StatusOr<std::unique_ptr<StructureRace>> Begin(Cluster& cluster, const FitPlan& plan,
                                                              FitData data);

  bool has_ended() const { return proposals_.empty(); }
  // Fits one generation of proposals.
  absl::Status Advance();
  // Requires an Advance that succeeded.
  v1::FitProgress DescribeProgress() const;
  // Requires has_ended().
  absl::StatusOr<AutoChoice> Choose();

 private:
  StructureRace(Cluster& cluster, FitPlan plan, FitData data, StructureSpace space);

  // On about this many rows, or on all of them.
  absl::StatusOr<std::unique_ptr<Heat>> BeginHeat(int64_t rows);
  absl::StatusOr<Resident> Sample(const Resident& dataset, int64_t rows);
  absl::Status Propose();
  double ShareOf(const Heat& heat) const;
  double CountPasses() const;

  Cluster& cluster_;
  FitPlan plan_;
  FitData data_;
  StructureSpace space_;
  int64_t columns_ = 0;
  // The current heat, and the one before it if it is the final.
  std::unique_ptr<Heat> heat_;
  std::unique_ptr<Heat> sampled_;
  // Absent once it has ended.
  std::optional<CountLadder> ladder_;
  LocalSearch local_search_;
  std::vector<Proposal> proposals_;
  int fitted_proposals_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_STRUCTURE_RACE_H_
