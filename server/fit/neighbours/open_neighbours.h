// Opens neighbours on the ranks, once for all the searches that start from them in the same round.
#ifndef EMFOLD_SERVER_FIT_NEIGHBOURS_OPEN_NEIGHBOURS_H_
#define EMFOLD_SERVER_FIT_NEIGHBOURS_OPEN_NEIGHBOURS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "server/cluster/model_session.h"
#include "worker/model/compiled/distribution.h"
#include "worker/model/starts/component_survey.h"

namespace emfold {

class OpenNeighbour {
 public:
  OpenNeighbour(Cluster& cluster, std::shared_ptr<const Distribution> distribution,
                std::unique_ptr<ModelSession> session)
      : cluster_(cluster), distribution_(std::move(distribution)), session_(std::move(session)) {}

  const Distribution& distribution() const { return *distribution_; }
  const ModelSession& session() const { return *session_; }
  // Which components to split or drop, judged on about this many rows or steps. The first call for
  // each number runs a round of its own.
  absl::StatusOr<const ComponentSurvey::Findings*> Survey(int64_t rows);

 private:
  Cluster& cluster_;
  std::shared_ptr<const Distribution> distribution_;
  std::unique_ptr<ModelSession> session_;
  std::map<int64_t, ComponentSurvey::Findings> findings_;
};

// Each neighbour stays open while a search holds it.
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

#endif  // EMFOLD_SERVER_FIT_NEIGHBOURS_OPEN_NEIGHBOURS_H_
