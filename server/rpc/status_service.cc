#include <functional>
#include <utility>

#include "emfold/v1/service.grpc.pb.h"
#include "server/rpc/handlers.h"

namespace emfold {
namespace {

class StatusService final : public v1::StatusService::Service {
 public:
  StatusService(Doorman& doorman, std::function<v1::ServiceStatus()> status)
      : doorman_(doorman), status_(std::move(status)) {}

  grpc::Status GetStatus(grpc::ServerContext* context, const v1::GetStatusRequest* /*request*/,
                         v1::ServiceStatus* response) override {
    return doorman_.Respond(context, response, status_);
  }

 private:
  Doorman& doorman_;
  std::function<v1::ServiceStatus()> status_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeStatusService(Doorman& doorman,
                                                 std::function<v1::ServiceStatus()> status) {
  return std::make_unique<StatusService>(doorman, std::move(status));
}

}  // namespace emfold
