// Everything that the service remembers. Each call is one atomic change, so an implementation that
// makes a call durable before it returns makes the service durable.
#ifndef EMFOLD_SERVER_STORE_CATALOG_H_
#define EMFOLD_SERVER_STORE_CATALOG_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "emfold/v1/dataset.pb.h"
#include "emfold/v1/job.pb.h"
#include "server/store/score_file.h"
#include "worker/model/distribution.h"
#include "worker/model/running_statistics.h"
#include "worker/runtime/resident_dataset.h"

namespace emfold {

// A job holds its dataset and its model by these pointers, so neither can vanish under it.
struct StoredDataset {
  v1::Dataset info;
  std::shared_ptr<const ResidentDataset> resident;
};

struct StoredModel {
  // Without the spec.
  v1::Model info;
  std::shared_ptr<const Distribution> distribution;
  std::shared_ptr<const RunningStatistics> running;
};

// How a job ended, and what it leaves behind.
struct JobEnd {
  // Its state and outcome.
  v1::Job job;
  std::optional<StoredModel> model;
  std::shared_ptr<const ScoreFile> scores;
};

struct PageRequest {
  int size = 0;
  std::string token;
};

// Oldest first.
template <typename Item>
struct Page {
  std::vector<Item> items;
  std::string next_token;
};

// Safe for any thread. Datasets and models are found by id or by name.
class Catalog {
 public:
  virtual ~Catalog() = default;

  virtual absl::Status AddDataset(StoredDataset dataset, bool replace) = 0;
  // Takes the name over from the dataset with this id, unless that has gone.
  virtual absl::Status SucceedDataset(const std::string& id, StoredDataset dataset) = 0;
  virtual absl::StatusOr<StoredDataset> FindDataset(const std::string& dataset) = 0;
  virtual absl::StatusOr<Page<v1::Dataset>> ListDatasets(const PageRequest& page) = 0;
  // Refuses one that an unfinished job uses.
  virtual absl::Status RemoveDataset(const std::string& dataset) = 0;
  // An unnamed dataset goes with the last job that uses it. This removes those that none has used.
  virtual void RemoveUnusedUploads(absl::Time made_before) = 0;

  // Takes the name over from any model that has it.
  virtual absl::Status AddModel(StoredModel model) = 0;
  virtual absl::StatusOr<StoredModel> FindModel(const std::string& model) = 0;
  virtual absl::StatusOr<Page<v1::Model>> ListModels(const PageRequest& page) = 0;
  virtual absl::Status RemoveModel(const std::string& model) = 0;

  // Queues the job and returns it, unless its request id is taken: then returns that job.
  virtual absl::StatusOr<v1::Job> AddJob(v1::Job job) = 0;
  virtual std::optional<v1::Job> FindRequest(const std::string& request_id) = 0;
  virtual absl::StatusOr<v1::Job> FindJob(const std::string& job) = 0;
  virtual absl::StatusOr<Page<v1::Job>> ListJobs(const PageRequest& page) = 0;
  // Refuses one that has not finished.
  virtual absl::Status RemoveJob(const std::string& job) = 0;

  // False once the job has finished or is gone. Otherwise marks it as running, if it is not yet.
  virtual bool KeepRunning(const std::string& job) = 0;
  // These two do nothing to a finished job.
  virtual void RecordProgress(const std::string& job, const v1::FitProgress& progress) = 0;
  virtual absl::StatusOr<v1::Job> FinishJob(const std::string& job, JobEnd end) = 0;

  struct News {
    std::vector<v1::JobEvent> events;
    // Whether there will be no more.
    bool finished = false;
  };

  // Waits up to `patience` for an event after this sequence number, or for the job to finish.
  virtual absl::StatusOr<News> EventsAfter(const std::string& job, int64_t sequence,
                                           absl::Duration patience) = 0;

  // Null unless the job has succeeded and kept its rows.
  virtual std::shared_ptr<const ScoreFile> ScoresOf(const std::string& job) = 0;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_STORE_CATALOG_H_
