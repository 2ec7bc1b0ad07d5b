// A Load's claim on the ranks' memory. The size of a piece's cells is unknown until it has been
// parsed, so each step first claims an estimate from the pieces so far.
#ifndef EMFOLD_SERVER_LOAD_LOAD_MEMORY_H_
#define EMFOLD_SERVER_LOAD_LOAD_MEMORY_H_

#include <cstdint>
#include <functional>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "server/cluster/memory_budget.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

class LoadMemory {
 public:
  // Called in place of Claim::GrowTo, with the same contract.
  using Grower =
      std::function<absl::Status(MemoryBudget::Claim&, const RankBytes&, absl::string_view what)>;

  // One piece's part in a step.
  struct Work {
    int rank;
    // How many bytes the slot will parse, and whether rank 0 holds them until it sends them.
    int64_t text_bytes;
    bool is_sent;
    // The memory that the slot needs to decode a columnar file.
    int64_t decoder_bytes = 0;
  };

  LoadMemory(MemoryBudget& budget, bool is_one_sequence);

  void set_grower(Grower grower) { grower_ = std::move(grower); }
  // Whether a command on all the load's rows may take longer than a time slice.
  bool is_large() const;
  const RankBytes& claimed() const { return claim_.bytes(); }
  // How many slots are worth their memory on a rank, for a table with this many columns.
  int64_t SlotsFor(int rank, int64_t columns) const;

  // Claims memory for the reader that cuts pieces on rank 0.
  absl::Status ClaimToCut(int64_t bytes);
  absl::Status ClaimForStep(std::span<const Work> step);
  // Claims what the ranks reported after a step. JSON's rows will be padded to `least_cells` in
  // all.
  absl::Status ClaimParsed(const Reply& reply, int64_t least_cells);
  // Call it once nothing more will be parsed.
  void EndReading();
  absl::Status ClaimForSchema(const SchemaInfo& schema);
  MemoryBudget::Claim Release() && { return std::move(claim_); }

 private:
  absl::Status ClaimWith(RankBytes more);

  const RankBytes& limits_;
  bool is_one_sequence_;
  MemoryBudget::Claim claim_;
  Grower grower_;
  // What each rank would need to repartition the rows so far, and the sum of the ranks' reports.
  RankBytes to_repartition_;
  int64_t parsed_bytes_ = 0;
  int64_t text_bytes_ = 0;
  int64_t cutting_bytes_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_LOAD_LOAD_MEMORY_H_
