// One replicate of the bootstrap likelihood-ratio test. It simulates data from the fit with K
// components, fits K and K + 1 to that, and tells whether K + 1 gains as much there as on the real
// data. LikelihoodRatioTest runs a batch of them in shared rounds, and reuses each for the next.
//
// The fit with K starts from the values that made the data. The fit with K + 1 races a batch of
// starts. A search that is weaker than the real data's would find smaller gains, and the test would
// reject too often. So unless the answer is already clear, further batches run until they have as
// many starts as the real search had, or until as many agree as would end that search.
#ifndef EMFOLD_SERVER_FIT_UNCERTAINTY_NULL_REPLICATE_H_
#define EMFOLD_SERVER_FIT_UNCERTAINTY_NULL_REPLICATE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "server/fit/search/initialiser.h"
#include "server/fit/search/search.h"
#include "server/fit/uncertainty/refit.h"

namespace emfold {

// What the replicates of one test have in common.
struct ModelPair {
  struct Side {
    // The fit to the real data, and the context of refits of the same Model.
    const SearchResult* real = nullptr;
    std::unique_ptr<RefitContext> refits;
  };

  Side smaller;
  Side larger;
  // The log-likelihood that the larger model gains on the real data.
  double gain = 0;
  SearchOptions options;
};

class NullReplicate {
 public:
  static constexpr int kStartsInBatch = 12;
  // The EM runs that a replicate holds at once: a batch, the real fit's values, and the optima.
  static constexpr int kMaxRuns = kStartsInBatch + 1 + static_cast<int>(BestOptima::kMaxLeaders);

  // Opens its two sessions. The arguments must outlive it.
  static absl::StatusOr<std::unique_ptr<NullReplicate>> Open(const ModelPair& models,
                                                             ThreadPool& pool);
  NullReplicate(const NullReplicate&) = delete;
  NullReplicate& operator=(const NullReplicate&) = delete;
  ~NullReplicate() = default;

  // Becomes the replicate with this key.
  void Restart(uint64_t random_key);
  // Draws the cells, unless that is done. It runs commands, so call it before a round gets a pass.
  absl::Status Simulate();
  // Both must be called for each round until has_ended(), in this order.
  void Advance();
  void AddToRound(Round& round);

  bool has_ended() const { return has_ended_; }
  bool has_failed() const { return null_.has_failed(); }
  // Whether the larger model gains at least as much as on the real data. A failure counts as that,
  // so that it never helps to reject.
  bool is_as_extreme() const { return has_failed() || Gain() >= models_.gain; }
  double passes() const { return passes_; }

  void Serialise(Archive& archive);

 private:
  NullReplicate(const ModelPair& models, ThreadPool& pool) : models_(models), pool_(pool) {}

  double Gain() const;
  // A gain so far under the real one that no further start could close the gap.
  double HopelessGain() const;
  bool NeedsMoreStarts() const;
  void BeginFreshStarts();
  void BeginMoves();

  const ModelPair& models_;
  ThreadPool& pool_;
  EmProblem smaller_;
  EmProblem larger_;
  bool is_simulated_ = false;

  uint64_t random_key_ = 0;
  Refit null_;
  // How many batches of starts have begun.
  int batches_ = 0;
  std::optional<Initialiser> initialiser_;
  Race race_;
  BestOptima optima_;
  Race::Tally tally_;
  double passes_ = 0;
  bool has_ended_ = false;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_UNCERTAINTY_NULL_REPLICATE_H_
