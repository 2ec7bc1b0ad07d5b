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

namespace emfold {

struct ClientOptions {
  // Each is PEM text.
  struct Tls {
    // Empty to trust the system's.
    std::string authorities;
    // For a service that asks for a client certificate.
    std::string certificate;
    std::string key;
  };

  std::optional<Tls> tls;
  std::string token;
  // Lets the token go to another machine without TLS.
  bool plaintext_token = false;

  // How long a call waits for a service that is restarting. One that has never answered is taken
  // not to exist, unless it is expected.
  absl::Duration patience = absl::Minutes(5);
  bool expects_service = false;
  // Called, on the thread of the call, when such a wait has begun.
  std::function<void()> on_outage;
};

// For a load that may have to be repeated. Submissions get one by themselves.
std::string NewRequestId();

// Safe for any thread. Errors carry the service's code and message.
//
// Calls carry on across a restart of the service: a submission makes one job, and a stream loses
// and repeats nothing. Only a load or an import that is under way fails, with UNAVAILABLE.
class Client {
 public:
  // Gives the next bytes of a file, at most a few megabytes, and nothing at its end.
  using Source = absl::FunctionRef<absl::StatusOr<std::string>()>;

  // Fills in the next message of an upload, and says whether there is one.
  using Messages = absl::FunctionRef<absl::StatusOr<bool>(v1::UploadDatasetRequest&)>;

  // Takes one message of a stream. An error ends the call.
  template <typename Message>
  using Sink = absl::FunctionRef<absl::Status(const Message&)>;

  // HOST:PORT or unix:PATH. It connects on the first call.
  explicit Client(std::string address, ClientOptions options = {});
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  absl::StatusOr<v1::ServiceStatus> GetStatus();

  // `options` is the first message. The rest carry the files, or the batches.
  absl::StatusOr<v1::Dataset> UploadDataset(v1::UploadDatasetRequest options, Messages rest);
  absl::StatusOr<v1::Dataset> LoadDataset(const v1::LoadDatasetRequest& request);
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
  // Returns the finished job, whether or not it succeeded.
  absl::StatusOr<v1::Job> WatchJob(const std::string& job, Sink<v1::JobEvent> events);
  absl::Status StreamScores(const std::string& job, Sink<v1::ScoredRows> rows);
  absl::StatusOr<v1::AccumulateResponse> Accumulate(const v1::AccumulateRequest& request);
  absl::StatusOr<v1::Histograms> GetHistograms(const std::string& job);
  absl::StatusOr<v1::Histograms> BinDataset(const v1::BinDatasetRequest& request);

  absl::StatusOr<v1::Model> GetModel(const std::string& model);
  absl::StatusOr<std::vector<v1::Model>> ListModels();
  absl::StatusOr<v1::Model> ImportModel(const std::string& name, Source json);
  // The text of its model.json.
  absl::StatusOr<std::string> ExportModel(const std::string& model);
  absl::Status DeleteModel(const std::string& model);
  absl::Status Sample(const v1::SampleRequest& request, Sink<v1::SampleResponse> rows);
  absl::StatusOr<v1::ScoreRowsResponse> ScoreRows(const v1::ScoreRowsRequest& request);

  // Ends every load and streaming call, now and later, with CANCELLED. The others still work, so
  // that the caller can tidy up.
  void Interrupt();

 private:
  class Transport;

  std::unique_ptr<Transport> transport_;
};

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CPP_CLIENT_H_
