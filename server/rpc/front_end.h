#ifndef EMFOLD_SERVER_RPC_FRONT_END_H_
#define EMFOLD_SERVER_RPC_FRONT_END_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/jobs/backend.h"

namespace grpc {
class Server;
class Service;
}  // namespace grpc

namespace emfold {

// The gRPC server: emfold's services, with the standard health and reflection ones.
class FrontEnd {
 public:
  // `address` is HOST:PORT or unix:PATH.
  static absl::StatusOr<std::unique_ptr<FrontEnd>> Start(const Backend& backend,
                                                         const std::string& address);
  FrontEnd(const FrontEnd&) = delete;
  FrontEnd& operator=(const FrontEnd&) = delete;
  ~FrontEnd();

  int port() const { return port_; }

  // Gives the calls under way a moment, cancels the rest, and returns when all have ended. Their
  // errands must still be running.
  void Stop();

 private:
  FrontEnd();

  std::vector<std::unique_ptr<grpc::Service>> services_;
  std::unique_ptr<grpc::Server> server_;
  int port_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_RPC_FRONT_END_H_
