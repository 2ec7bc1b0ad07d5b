// A C++ client for the emfold service. proto/emfold/v1 documents the requests and the results.
#ifndef EMFOLD_CLIENT_CPP_CLIENT_H_
#define EMFOLD_CLIENT_CPP_CLIENT_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "emfold/v1/dataset.pb.h"
#include "emfold/v1/histogram.pb.h"
#include "emfold/v1/job.pb.h"
#include "emfold/v1/model.pb.h"
#include "emfold/v1/status.pb.h"
#include "emfold/v1/summary.pb.h"

namespace emfold {

struct ClientOptions {
  // Each member is PEM text.
  struct Tls {
    // The certificate authorities to trust. Leave it empty to trust the system's.
    std::string authorities;
    // For a service that asks for a client certificate.
    std::string certificate;
    std::string key;
  };

  std::optional<Tls> tls;
  std::string token;
  // Lets the token go to another machine without TLS.
  bool plaintext_token = false;

  // How long a call waits for a service that is restarting. If the service has never answered this
  // client, a call fails at once, unless `expects_service` is set.
  absl::Duration patience = absl::Minutes(5);
  bool expects_service = false;
  // Called, on the thread of the call, when such a wait has begun.
  std::function<void()> on_outage;
};

// Returns a random id for a load that may have to be repeated. The Submit calls make their own if
// the request has none.
std::string NewRequestId();

// Has a method for each RPC. It is safe for any thread, and errors carry the service's code and
// message.
//
// Calls are retried across a restart of the service: a submission still makes only one job, and a
// stream loses and repeats nothing. A load or an import that is under way fails with UNAVAILABLE,
// as does a Sample stream that has begun and that names its model by name and not by id.
class Client {
 public:
  // Returns the next bytes of a file, at most a few megabytes, or an empty string at its end.
  using Source = absl::FunctionRef<absl::StatusOr<std::string>()>;

  // Fills in the next message of an upload, and says whether there is one.
  using Messages = absl::FunctionRef<absl::StatusOr<bool>(v1::UploadDatasetRequest&)>;

  // Takes one message of a stream. An error ends the call.
  template <typename Message>
  using Sink = absl::FunctionRef<absl::Status(const Message&)>;

  // `address` is HOST:PORT or unix:PATH. The client connects on its first call.
  explicit Client(std::string address, ClientOptions options = {});
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  absl::StatusOr<v1::ServiceStatus> GetStatus();

  // `options` is the first message. The rest carry the files, or the batches.
  absl::StatusOr<v1::Dataset> UploadDataset(v1::UploadDatasetRequest options, Messages rest);
  absl::StatusOr<v1::Dataset> LoadDataset(const v1::LoadDatasetRequest& request);
  absl::StatusOr<v1::Dataset> LoadLentFiles(const v1::LoadDatasetRequest& request);
  absl::StatusOr<v1::Dataset> GetDataset(const std::string& dataset);
  absl::StatusOr<std::vector<v1::Dataset>> ListDatasets();
  absl::Status DeleteDataset(const std::string& dataset);

  absl::StatusOr<v1::Job> SubmitFit(const v1::SubmitFitRequest& request);
  absl::StatusOr<v1::Job> SubmitUpdate(const v1::SubmitUpdateRequest& request);
  absl::StatusOr<v1::Job> SubmitScore(const v1::SubmitScoreRequest& request);
  absl::StatusOr<v1::Job> GetJob(const std::string& job);
  absl::StatusOr<std::vector<v1::Job>> ListJobs();
  absl::StatusOr<v1::Job> CancelJob(const std::string& job);
  absl::Status DeleteJob(const std::string& job);
  // Passes each event to `events`, and returns the finished job, whether or not it succeeded.
  absl::StatusOr<v1::Job> WatchJob(const std::string& job, Sink<v1::JobEvent> events);
  absl::Status StreamScores(const std::string& job, Sink<v1::ScoredRows> rows);
  absl::StatusOr<v1::AccumulateResponse> Accumulate(const v1::AccumulateRequest& request);
  absl::StatusOr<v1::Histograms> GetHistograms(const std::string& job);
  absl::StatusOr<v1::Histograms> BinDataset(const v1::BinDatasetRequest& request);

  absl::StatusOr<v1::Model> GetModel(const std::string& model);
  absl::StatusOr<std::vector<v1::Model>> ListModels();
  absl::StatusOr<v1::Model> ImportModel(const std::string& name, Source json);
  // Returns the text of the model's model.json.
  absl::StatusOr<std::string> ExportModel(const std::string& model);
  // For a model that was fitted by groups.
  absl::StatusOr<std::vector<v1::GroupFit>> ListGroups(const std::string& model);
  // The text of `emfold show`.
  absl::StatusOr<std::string> ShowModel(const std::string& model);
  absl::StatusOr<v1::Summary> GetSummary(const v1::GetSummaryRequest& request);
  absl::Status DeleteModel(const std::string& model);
  absl::Status Sample(const v1::SampleRequest& request, Sink<v1::SampleResponse> rows);
  absl::StatusOr<v1::ScoreRowsResponse> ScoreRows(const v1::ScoreRowsRequest& request);

  // Ends every load and streaming call, now and later, with CANCELLED. Brief calls still work, so
  // that the caller can tidy up.
  void Interrupt();

 private:
  class Transport;

  std::unique_ptr<Transport> transport_;
};

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CPP_CLIENT_H_
