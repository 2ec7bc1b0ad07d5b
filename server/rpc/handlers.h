// The factories of the four gRPC services, which FrontEnd registers, and the helpers that their
// handlers share.
#ifndef EMFOLD_SERVER_RPC_HANDLERS_H_
#define EMFOLD_SERVER_RPC_HANDLERS_H_

#include <functional>
#include <memory>
#include <utility>

#include "emfold/v1/status.pb.h"
#include "grpcpp/impl/service_type.h"
#include "grpcpp/server_context.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/loans.h"
#include "server/jobs/lifecycle.h"
#include "server/rpc/call_admission.h"

namespace emfold {

// `loans` is null if the service takes none.
std::unique_ptr<grpc::Service> MakeDatasetService(const Backend& backend, CallAdmission& admission,
                                                  LoanDesk* loans);
std::unique_ptr<grpc::Service> MakeJobService(const Backend& backend, CallAdmission& admission,
                                              Lifecycle& lifecycle);
std::unique_ptr<grpc::Service> MakeModelService(const Backend& backend, CallAdmission& admission);
std::unique_ptr<grpc::Service> MakeStatusService(CallAdmission& admission,
                                                 std::function<v1::ServiceStatus()> status);

// Answers a List call with one page of `catalog`, which holds the datasets, the jobs or the models.
template <typename Part, typename Request, typename Response, typename Item>
absl::Status FillPage(Part& catalog, const Request& request, Response& response,
                      google::protobuf::RepeatedPtrField<Item>& items) {
  EMFOLD_ASSIGN_OR_RETURN(
      Page<Item> page, catalog.List({.size = request.page_size(), .token = request.page_token()}));
  for (Item& item : page.items) items.Add(std::move(item));
  response.set_next_page_token(page.next_token);
  return absl::OkStatus();
}

inline absl::Status CallerLeft() { return absl::CancelledError("the call was cancelled"); }

// A check that fails once the caller has cancelled. Work done for a call polls it, as
// Share::Options::check.
inline std::function<absl::Status()> WhileCallerWaits(const grpc::ServerContext* context) {
  return [context] { return context->IsCancelled() ? CallerLeft() : absl::OkStatus(); };
}

}  // namespace emfold

#endif  // EMFOLD_SERVER_RPC_HANDLERS_H_
