#ifndef EMFOLD_SERVER_METRICS_METRICS_H_
#define EMFOLD_SERVER_METRICS_METRICS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "emfold/v1/job.pb.h"
#include "worker/runtime/cluster.h"

namespace emfold {

// Every metric that the service exports. Any thread may report to it.
class Metrics {
 public:
  explicit Metrics(int ranks);
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;
  ~Metrics();

  // Starts to answer at http://HOST:PORT/metrics, and returns the port.
  absl::StatusOr<int> Serve(const std::string& address);

  // Publishes a method's series at zero.
  void DeclareRpc(const std::string& method);
  void CountRpc(const std::string& method, absl::StatusCode code);

  void ObserveCommand(const CommandReport& report);
  void ObserveMStep(double seconds);

  // Unspecified stands for a job that is new, or deleted.
  void MoveJob(v1::JobState from, v1::JobState to);

  // Only the most recently active fits keep their series.
  void ReportFit(const std::string& job, const v1::FitProgress& progress);

 private:
  struct Series;

  std::unique_ptr<Series> series_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_METRICS_METRICS_H_
