// Decides which starts a Search tries next, and when it has tried enough.
//
// Starts run in batches, each of which is one Race. Batches of fresh starts come first. Batches of
// split-and-merge moves from the best result so far follow (see SplitMerge).
//
// A default search first tries a short cut. If two k-means starts agree on components that barely
// overlap, and no move improves on them, the problem is easy and the search ends.
//
// Any starts from neighbours are a batch before all those. Under a FixedEffort they race together
// with the fresh starts, and one batch of moves follows.
#ifndef EMFOLD_SERVER_FIT_SEARCH_START_SCHEDULE_H_
#define EMFOLD_SERVER_FIT_SEARCH_START_SCHEDULE_H_

#include <cstdint>
#include <optional>

#include "server/fit/plan/search_budget.h"
#include "server/fit/search/race.h"

namespace emfold {

class StartSchedule {
 public:
  // The search's plan for its starts.
  struct Outline {
    SearchBudget search_budget;
    // The number of the first start to run. Earlier numbers are reserved for the final stage.
    int first_start = 0;
    // How many of the starts are fresh, with the rest being moves. Absent if there are no moves.
    std::optional<int> fresh_starts;
    bool tries_short_cut = false;
    // The largest number of components of any node.
    int components = 1;
    // These have no part in the numbers and the counts above.
    int neighbour_starts = 0;
    // Whether it comes from a FixedEffort.
    bool is_fixed = false;

    void Serialise(auto& archive) {
      archive(search_budget, first_start, fresh_starts, tries_short_cut, components,
              neighbour_starts, is_fixed);
    }
  };
  struct StartBatch {
    // The numbers of its own starts. Empty if it has only those from neighbours.
    Range starts;
    bool is_of_moves;
    Race::Rules rules;
    // How many moves the search made before this batch.
    int earlier_moves;
  };

  StartSchedule() = default;
  explicit StartSchedule(const Outline& outline);

  // The starts that are planned at present. Next revises the number.
  int starts() const {
    return outline_.neighbour_starts + end_of_starts() -
           (outline_.is_fixed ? outline_.first_start : 0);
  }
  // Whether start 0 is left for the final stage.
  bool reserves_start() const { return !outline_.is_fixed && outline_.first_start > 0; }
  int starts_per_batch() const { return outline_.search_budget.starts_per_batch; }
  // The starts with a lower number than this use the most thorough k-means. See Initialiser.
  int reliable_starts() const;

  // Between batches: whether the short cut needs to know how much the components overlap. The
  // caller then gives ReceiveEntropy the mean entropy of a row's posteriors under the best start.
  bool NeedsEntropy(const BestOptima& optima) const;
  void ReceiveEntropy(double entropy);
  // Returns the next batch, or nullopt when there are no more. `passes` have been made so far, and
  // `data` describes the rows that the batches run on.
  std::optional<StartBatch> Next(const BestOptima& optima, double passes, const DataSummary& data);

  void Serialise(auto& archive) {
    archive(outline_, short_cut_, fresh_starts_, moves_per_batch_, next_start_, moves_, origin_,
            idle_start_batches_, guaranteed_batches_, has_begun_);
  }

 private:
  // The last step of the short cut that was taken.
  enum class ShortCut : uint8_t { kNothing, kStarts, kEntropy, kMoves, kGivenUp };

  int end_of_starts() const { return outline_.search_budget.starts; }
  std::optional<StartBatch> NextOfFixedEffort(bool has_neighbours);
  StartBatch Take(int starts, bool is_of_moves, Race::Rules rules);
  // Ends the fresh starts early, and adds or cancels moves, by the budget and the results so far.
  void Revise(const CandidateRun& leader, double passes, double budget, const DataSummary& data);

  Outline outline_;
  ShortCut short_cut_ = ShortCut::kGivenUp;
  int fresh_starts_ = 1;
  int moves_per_batch_ = 0;
  int next_start_ = 0;
  int moves_ = 0;
  // The objective that the last batch of moves began from, and how many such batches in a row have
  // found nothing better.
  std::optional<double> origin_;
  int idle_start_batches_ = 0;
  // How many more batches of moves will run even if the budget is spent.
  int guaranteed_batches_ = 1;
  bool has_begun_ = false;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SEARCH_START_SCHEDULE_H_
