// A neighbour is another model's fit to the same rows, whose posteriors give a Search some starts.
// Its families, forms and columns may differ. Both roots must be mixtures, or both HMMs. Apart from
// any noise, the neighbour must have as many components, one fewer or one more.
#ifndef EMFOLD_SERVER_FIT_NEIGHBOURS_NEIGHBOUR_H_
#define EMFOLD_SERVER_FIT_NEIGHBOURS_NEIGHBOUR_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "server/cluster/model_session.h"
#include "worker/model/compiled/distribution.h"
#include "worker/model/starts/component_survey.h"

namespace emfold {

struct Neighbour {
  std::shared_ptr<const Distribution> distribution;
  // How many of its components to try splitting or dropping, the most promising first.
  int max_starts = 2;
};

// Whether a fit of `neighbour` can start a search for `target`.
bool CanStartFrom(const Model& neighbour, const Model& target);

// A neighbour that is open on the ranks.
class OpenNeighbour {
 public:
  OpenNeighbour(Cluster& cluster, std::shared_ptr<const Distribution> distribution,
                std::unique_ptr<ModelSession> session)
      : cluster_(cluster), distribution_(std::move(distribution)), session_(std::move(session)) {}

  const Distribution& distribution() const { return *distribution_; }
  const ModelSession& session() const { return *session_; }
  // Which components to split or drop. The first call runs a round of its own.
  absl::StatusOr<const ComponentSurvey::Findings*> Survey();

 private:
  Cluster& cluster_;
  std::shared_ptr<const Distribution> distribution_;
  std::unique_ptr<ModelSession> session_;
  std::optional<ComponentSurvey::Findings> findings_;
};

// Lets the searches of one fit share their open neighbours. Each stays open while a search holds it.
class OpenNeighbours {
 public:
  // `weights` names the column of the rows' weights, if there is one.
  OpenNeighbours(Cluster& cluster, std::string weights)
      : cluster_(cluster), weights_(std::move(weights)) {}

  absl::StatusOr<std::shared_ptr<OpenNeighbour>> Open(
      const std::shared_ptr<const Distribution>& distribution, const ResidentDataset& dataset);

 private:
  Cluster& cluster_;
  std::string weights_;
  // By the distribution and the dataset's handle.
  std::map<std::pair<const Distribution*, uint64_t>, std::weak_ptr<OpenNeighbour>> open_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_NEIGHBOURS_NEIGHBOUR_H_
