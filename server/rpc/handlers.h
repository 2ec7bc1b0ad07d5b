// What the three services' handlers share.
#ifndef EMFOLD_SERVER_RPC_HANDLERS_H_
#define EMFOLD_SERVER_RPC_HANDLERS_H_

#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "grpcpp/impl/service_type.h"
#include "grpcpp/support/status.h"
#include "proto/support/status.h"
#include "proto/support/text.h"
#include "server/jobs/backend.h"
#include "worker/base/out_of_memory.h"

namespace emfold {

std::unique_ptr<grpc::Service> MakeDatasetService(const Backend& backend);
std::unique_ptr<grpc::Service> MakeJobService(const Backend& backend);
std::unique_ptr<grpc::Service> MakeModelService(const Backend& backend);

// Runs a handler's body, which returns an absl::Status.
template <typename Body>
grpc::Status Handle(Body body) {
  // A message travels escaped in a header, and clients drop the call if that passes 8 KiB.
  constexpr size_t kLongestMessage = 2000;
  const absl::Status status = CatchOutOfMemory([&body]() -> absl::Status { return body(); });
  absl::string_view message = status.message().substr(0, kLongestMessage);
  while (!IsUtf8(message)) message.remove_suffix(1);
  return {static_cast<grpc::StatusCode>(status.code()), std::string(message)};
}

// The same for a body that returns the response or an error.
template <typename Response, typename Body>
grpc::Status Respond(Response* response, Body body) {
  return Handle([&]() -> absl::Status {
    EMFOLD_ASSIGN_OR_RETURN(*response, body());
    return absl::OkStatus();
  });
}

// `list` is one of the catalog's List functions.
template <typename Request, typename Response, typename Item>
grpc::Status RespondWithPage(Catalog& catalog,
                             absl::StatusOr<Page<Item>> (Catalog::*list)(const PageRequest&),
                             const Request& request, Response& response,
                             google::protobuf::RepeatedPtrField<Item>& items) {
  return Handle([&]() -> absl::Status {
    EMFOLD_ASSIGN_OR_RETURN(Page<Item> page, (catalog.*list)({.size = request.page_size(),
                                                              .token = request.page_token()}));
    for (Item& item : page.items) items.Add(std::move(item));
    response.set_next_page_token(page.next_token);
    return absl::OkStatus();
  });
}

inline absl::Status CallerLeft() { return absl::CancelledError("the call was cancelled"); }

}  // namespace emfold

#endif  // EMFOLD_SERVER_RPC_HANDLERS_H_
