#ifndef EMFOLD_SERVER_RPC_FRONT_END_H_
#define EMFOLD_SERVER_RPC_FRONT_END_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "emfold/v1/status.pb.h"
#include "proto/cpp/settings/service_options.h"
#include "proto/cpp/support/loans.h"
#include "server/jobs/lifecycle.h"
namespace grpc {
class CallbackGenericService;
class Server;
class ServerBuilder;
class Service;
}  // namespace grpc

namespace emfold {

class CallAdmission;
class LoopbackListener;

// Owns the gRPC servers of rank 0. RunService starts it first, so that health probes are answered
// while the state is being opened.
//
// The main server has emfold's services, and the standard health and reflection services. Up to two
// more have only the health service:
//   - one on --health-listen, for probes that cannot use TLS;
//   - one that takes other users' connections to a port without a token, and denies their calls.
//
// The health of the name "liveness" is always SERVING. That of "", "readiness" and each of emfold's
// services follows SetReady.
class FrontEnd {
 public:
  // Checks the credentials' files, and starts to answer on --health-listen as alive but not ready.
  static absl::StatusOr<std::unique_ptr<FrontEnd>> Start(const ServiceOptions& options);
  FrontEnd(const FrontEnd&) = delete;
  FrontEnd& operator=(const FrontEnd&) = delete;
  ~FrontEnd();

  // Starts the main server, which refuses calls until SetReady(true). The arguments must stay valid
  // until StopListening.
  absl::Status Listen(const Backend& backend, Lifecycle& lifecycle, LoanDesk* loans,
                      std::function<v1::ServiceStatus()> status);
  // After SetReady(false), calls are told that the service is stopping.
  void SetReady(bool is_ready);
  // Gives the calls under way a moment, cancels the rest, and returns when all have ended.
  void StopListening();

  bool is_ready() const;
  int port() const { return port_; }
  int health_port() const { return health_port_; }

 private:
  explicit FrontEnd(const ServiceOptions& options);

  absl::Status ListenForProbes();
  // The two ways to open the main port: gRPC listens by itself, or a LoopbackListener does and
  // sorts the connections by user.
  absl::Status ListenThroughGrpc(grpc::ServerBuilder& builder);
  absl::Status ListenForOwner(grpc::ServerBuilder& builder, Metrics& metrics);

  const ServiceOptions& options_;
  std::unique_ptr<CallAdmission> admission_;
  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
  std::unique_ptr<grpc::CallbackGenericService> no_other_service_;
  std::unique_ptr<grpc::Server> probe_server_;
  std::unique_ptr<grpc::CallbackGenericService> denying_service_;
  std::unique_ptr<grpc::Server> denying_server_;
  std::unique_ptr<LoopbackListener> listener_;
  int port_ = 0;
  int health_port_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_RPC_FRONT_END_H_
