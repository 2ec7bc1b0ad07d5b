#include "server/fit/neighbours/open_neighbours.h"

#include "proto/cpp/api/status.h"

namespace emfold {

absl::StatusOr<const ComponentSurvey::Findings*> OpenNeighbour::Survey(int64_t rows) {
  if (!findings_.contains(rows)) {
    Round round;
    session_->SurveyComponents(round, distribution_->parameters(), rows, [&](const auto& samples) {
      findings_[rows] = ComponentSurvey(*distribution_->model(), rows).Read(samples[0].data());
      return absl::OkStatus();
    });
    EMFOLD_RETURN_IF_ERROR(round.Run(cluster_));
  }
  return &findings_[rows];
}

absl::StatusOr<std::shared_ptr<OpenNeighbour>> OpenNeighbours::Open(
    const std::shared_ptr<const Distribution>& distribution, const ResidentDataset& dataset) {
  std::erase_if(open_, [](const auto& entry) { return entry.second.expired(); });
  const std::pair key(distribution.get(), dataset.handle());
  if (const auto found = open_.find(key); found != open_.end()) return found->second.lock();
  EMFOLD_ASSIGN_OR_RETURN(
      std::unique_ptr<ModelSession> session,
      ModelSession::Open(cluster_, dataset, distribution->model(), {.weights = weights_}));
  EMFOLD_RETURN_IF_ERROR(session->ClaimToExpect(1));
  auto neighbour = std::make_shared<OpenNeighbour>(cluster_, distribution, std::move(session));
  open_[key] = neighbour;
  return neighbour;
}

}  // namespace emfold
