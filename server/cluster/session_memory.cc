#include "server/cluster/session_memory.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "proto/cpp/api/status.h"
#include "worker/comm/piecewise_sum.h"
#include "worker/model/compiled/footprint.h"
#include "worker/passes/pass_plan.h"

namespace emfold {
namespace {

constexpr absl::string_view kSubject = "the model";

// A BoundInput, and for each label its category and a slot of the table that matches it.
constexpr int64_t kBytesToBindInput = 200;
constexpr int64_t kBytesToBindLabel = 50;

// A reply is held as a message, then parsed, and then merged.
constexpr int64_t kCopiesOfReply = 3;

// The rank's subtree in the reduction: itself, and the ranks whose answers reach it.
Range RanksUnder(int rank, int ranks) {
  const int span = rank == 0 ? ranks : 1 << std::countr_zero(static_cast<unsigned>(rank));
  return {.begin = rank, .end = std::min(rank + span, ranks)};
}

}  // namespace

SessionMemory::SessionMemory(const Cluster& cluster, const Model& model)
    : SessionMemory(cluster, {.sizes = model.sizes(), .structure = BytesOfBareModel(model)},
                    std::make_shared<MemoryBudget::Claim>(cluster.memory())) {
  int64_t labels = 0;
  for (const Input& input : model.inputs())
    labels = std::max<int64_t>(labels, input.categories().size());
  figures_.binding =
      (kBytesToBindInput * std::ssize(model.inputs())) + (kBytesToBindLabel * labels);
  for (const int threads : cluster.threads_of_ranks())
    figures_.preparing.push_back(BytesToWorkOn(model, threads));
}

SessionMemory::SessionMemory(const Cluster& cluster, Figures figures,
                             std::shared_ptr<MemoryBudget::Claim> of_structure)
    : cluster_(cluster),
      figures_(std::move(figures)),
      of_structure_(std::move(of_structure)),
      of_work_(cluster.memory()) {}

SessionMemory SessionMemory::ForAnotherDataset() const {
  return {cluster_, figures_, of_structure_};
}

absl::Status SessionMemory::ClaimStructure() {
  RankBytes bytes(cluster_.ranks(), figures_.structure);
  // Rank 0 shares the job's own model.
  bytes[0] = 0;
  EMFOLD_RETURN_IF_ERROR(of_structure_->GrowTo(std::move(bytes), kSubject));
  return of_work_.GrowTo(RankBytes(cluster_.ranks(), figures_.binding), kSubject);
}

absl::Status SessionMemory::ClaimRound(const std::vector<Pass>& passes) {
  if (claimed_rounds_.contains(passes)) return absl::OkStatus();
  RankBytes bytes(cluster_.ranks());
  for (int rank = 0; rank < cluster_.ranks(); ++rank) bytes[rank] = BytesOfRound(passes, rank);
  EMFOLD_RETURN_IF_ERROR(of_work_.GrowTo(std::move(bytes), kSubject));
  claimed_rounds_.insert(passes);
  return absl::OkStatus();
}

int64_t SessionMemory::BytesOfRound(const std::vector<Pass>& passes, int rank) const {
  const Reply::Workload& workload = workloads_[rank];
  const int threads = cluster_.threads_of_ranks()[rank];
  const int64_t evaluators = std::min<int64_t>(threads, workload.filled_chunks());
  int64_t of_command = 0;
  int64_t of_coefficients = 0;
  int64_t of_results = 0;
  // The passes run one after another, so this is a maximum and not a sum.
  int64_t of_running = figures_.preparing[rank];
  for (const Pass& pass : passes) {
    const PassPlan plan({.size = pass.result_values,
                         .chunks = {.begin = workload.first_chunk(), .end = workload.end_chunk()},
                         .steps = workload.steps(),
                         .threads = threads,
                         .memory_limit = cluster_.memory().limits()[rank]});
    of_command +=
        BytesOfDoubles((pass.parameter_sets * figures_.sizes.parameters) + pass.request_values);
    of_coefficients += BytesOfDoubles(pass.parameter_sets * figures_.sizes.coefficients);
    std::optional<int64_t> nonzeros;
    if (pass.statistics_sets > 0) nonzeros = pass.statistics_sets * workload.nonzero_statistics();
    of_results += plan.Bytes(nonzeros);
    if (cluster_.ranks() > 1) {
      of_results +=
          kCopiesOfReply *
          BytesOfDoubles(nonzeros ? std::min(pass.result_values, ValuesOfPiece(cluster_.ranks()))
                                  : pass.result_values);
    }
    const int64_t of_thread = ((pass.evaluators - 1) * workload.thread_bytes()) +
                              BytesOfDoubles(pass.thread_values) +
                              (pass.weighs_unseen_labels ? workload.scoring_bytes() : 0);
    of_running = std::max(of_running, std::min<int64_t>(plan.threads(), evaluators) * of_thread);
  }
  // The serialised command is freed before its work begins.
  const int64_t of_message = cluster_.ranks() > 1 ? of_command : 0;
  return figures_.binding + (evaluators * workload.thread_bytes()) + of_command +
         std::max(of_message, of_coefficients + of_results + of_running);
}

absl::Status SessionMemory::ClaimResults(const Workloads& workloads) {
  const int64_t of_parameters = BytesOfDoubles(figures_.sizes.parameters);
  RankBytes bytes(cluster_.ranks());
  for (int rank = 0; rank < cluster_.ranks(); ++rank) {
    // The parameters count twice, because the first command holds a copy.
    bytes[rank] = figures_.binding + (2 * of_parameters) + figures_.preparing[rank] +
                  BytesOfDoubles(figures_.sizes.coefficients) + workloads[rank].scorer_bytes();
    const Range under = RanksUnder(rank, cluster_.ranks());
    for (int64_t other = under.begin; other < under.end; ++other)
      bytes[rank] += kCopiesOfReply * workloads[static_cast<int>(other)].line_bytes();
  }
  return of_work_.GrowTo(std::move(bytes), "the rows' results");
}

}  // namespace emfold
