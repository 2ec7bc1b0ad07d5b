#include "server/rpc/front_end.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <chrono>
#include <map>
#include <utility>

#include "absl/strings/strip.h"
#include "emfold/v1/service.grpc.pb.h"
#include "grpc/support/log.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "grpcpp/support/server_interceptor.h"
#include "server/rpc/handlers.h"
#include "spdlog/spdlog.h"

namespace emfold {
namespace {

using grpc::experimental::InterceptionHookPoints;
using grpc::experimental::Interceptor;

std::vector<std::string> ServiceNames() {
  return {v1::DatasetService::service_full_name(), v1::JobService::service_full_name(),
          v1::ModelService::service_full_name()};
}

class CallCounter final : public Interceptor {
 public:
  CallCounter(Metrics& metrics, const std::string& method) : metrics_(metrics), method_(method) {}

  void Intercept(grpc::experimental::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(InterceptionHookPoints::PRE_SEND_STATUS)) {
      metrics_.CountRpc(method_,
                        static_cast<absl::StatusCode>(batch->GetSendStatus().error_code()));
    }
    batch->Proceed();
  }

 private:
  Metrics& metrics_;
  const std::string& method_;
};

// Counts only emfold's own methods, so that no caller can invent a label.
class CallCounterFactory final : public grpc::experimental::ServerInterceptorFactoryInterface {
 public:
  explicit CallCounterFactory(Metrics& metrics) : metrics_(metrics) {
    for (const std::string& name : ServiceNames()) {
      const auto& service =
          *google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(name);
      for (int i = 0; i < service.method_count(); ++i) {
        const std::string method(service.method(i)->name());
        method_of_path_[absl::StrCat("/", name, "/", method)] = method;
        metrics.DeclareRpc(method);
      }
    }
  }

  Interceptor* CreateServerInterceptor(grpc::experimental::ServerRpcInfo* info) override {
    const auto found = method_of_path_.find(info->method() == nullptr ? "" : info->method());
    return found == method_of_path_.end() ? nullptr : new CallCounter(metrics_, found->second);
  }

 private:
  Metrics& metrics_;
  std::map<std::string, std::string> method_of_path_;
};

// gRPC would unlink another service's socket, and take its place.
bool IsSocketInUse(absl::string_view address) {
  if (!absl::ConsumePrefix(&address, "unix:")) return false;
  sockaddr_un peer = {.sun_family = AF_UNIX};
  address.copy(peer.sun_path, sizeof(peer.sun_path) - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const bool answers = connect(probe, reinterpret_cast<const sockaddr*>(&peer), sizeof(peer)) == 0;
  close(probe);
  return answers;
}

void Configure(grpc::ServerBuilder& builder, Metrics& metrics) {
  // Otherwise two services would silently share a port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Otherwise a client's keepalive pings would end a quiet watch.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 1000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  // Ends the calls of a client that vanished, and so frees its half-done upload.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 120'000);
  std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> factories;
  factories.push_back(std::make_unique<CallCounterFactory>(metrics));
  builder.experimental().SetInterceptorCreators(std::move(factories));
}

}  // namespace

absl::StatusOr<std::unique_ptr<FrontEnd>> FrontEnd::Start(const Backend& backend,
                                                          const std::string& address) {
  // This is never undone. After sending a large message, gRPC's own shutdown waits for a poller for
  // up to ten seconds.
  grpc_init();
  // What gRPC logs also comes back as a status, in plainer words.
  gpr_set_log_function([](gpr_log_func_args* line) { spdlog::debug("grpc: {}", line->message); });
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  std::unique_ptr<FrontEnd> front_end(new FrontEnd());
  grpc::ServerBuilder builder;
  Configure(builder, backend.metrics);
  builder.AddListeningPort(address, grpc::InsecureServerCredentials(), &front_end->port_);
  for (const auto make : {MakeDatasetService, MakeJobService, MakeModelService}) {
    builder.RegisterService(front_end->services_.emplace_back(make(backend)).get());
  }
  if (!IsSocketInUse(address)) front_end->server_ = builder.BuildAndStart();
  if (front_end->server_ == nullptr) {
    return absl::UnavailableError(absl::StrCat("cannot listen on ", address,
                                               ": the port is in use, or the address is not this "
                                               "machine's; choose another with --listen"));
  }
  for (const std::string& name : ServiceNames()) {
    front_end->server_->GetHealthCheckService()->SetServingStatus(name, true);
  }
  return front_end;
}

FrontEnd::FrontEnd() = default;
FrontEnd::~FrontEnd() = default;

void FrontEnd::Stop() {
  server_->GetHealthCheckService()->Shutdown();
  server_->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(300));
}

}  // namespace emfold
