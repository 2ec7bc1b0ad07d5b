// Makes the starts that a Search takes from its neighbours. A fit of the same model hands over its
// parameters. Any other shares out the rows by its posteriors (see NeighbourAssigner), and one
// M-step gives the start. It all takes one round, so a checkpoint need not hold this object.
#ifndef EMFOLD_SERVER_FIT_SEARCH_NEIGHBOUR_STARTS_H_
#define EMFOLD_SERVER_FIT_SEARCH_NEIGHBOUR_STARTS_H_

#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "server/fit/neighbours/neighbour.h"
#include "server/fit/neighbours/open_neighbours.h"
#include "server/fit/search/race.h"

namespace emfold {

class NeighbourStarts {
 public:
  // `problem` is open on `dataset`, and both must outlive this object. The search has made
  // `earlier` starts.
  NeighbourStarts(const EmProblem& problem, const ResidentDataset& dataset, uint64_t seed,
                  int earlier)
      : problem_(problem), dataset_(dataset), seed_(seed), earlier_(earlier) {}

  // Plans the neighbour's starts, if it can give any. It may run commands.
  absl::Status Add(const Neighbour& neighbour, OpenNeighbours& open_neighbours);
  int size() const { return size_; }

  // Returns the cost in passes over the data. Once the round has run, `runs` has the new ones too.
  double AddToRound(Round& round, std::vector<CandidateRun>& runs);

 private:
  struct Source {
    std::shared_ptr<const Distribution> distribution;
    // Null if it hands over its parameters.
    std::shared_ptr<OpenNeighbour> open;
    Command::AssignByNeighbour request;
    int first_number;
  };

  int NextNumber() const;
  Command::AssignByNeighbour::Start& AddStart(Source& source);
  absl::Status AddChanges(int max_starts, Source& source);
  int64_t RowsOf(const Node& node) const;

  const EmProblem& problem_;
  const ResidentDataset& dataset_;
  uint64_t seed_;
  int earlier_;
  int size_ = 0;
  std::vector<Source> sources_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SEARCH_NEIGHBOUR_STARTS_H_
