#include "server/rpc/front_end.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <chrono>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/generic/async_generic_service.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/resource_quota.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/security/tls_credentials_options.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/rpc/handlers.h"
#include "server/rpc/interceptors.h"

namespace emfold {
namespace {

// Linking reflection adds it to every server.
class NoPlugins final : public grpc::ServerBuilderOption {
 public:
  void UpdateArguments(grpc::ChannelArguments* /*arguments*/) override {}
  void UpdatePlugins(std::vector<std::unique_ptr<grpc::ServerBuilderPlugin>>* plugins) override {
    plugins->clear();
  }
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

std::shared_ptr<grpc::ServerCredentials> CredentialsOf(const ServiceOptions& options) {
  constexpr unsigned kSecondsBetweenReads = 1;
  if (options.tls_cert.empty()) return grpc::InsecureServerCredentials();
  grpc::experimental::TlsServerCredentialsOptions tls(
      std::make_shared<grpc::experimental::FileWatcherCertificateProvider>(
          options.tls_key, options.tls_cert, options.client_ca, kSecondsBetweenReads));
  tls.watch_identity_key_cert_pairs();
  if (!options.client_ca.empty()) {
    tls.watch_root_certs();
    tls.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return grpc::experimental::TlsServerCredentials(tls);
}

absl::Status CannotListen(const std::string& address, absl::string_view flag) {
  const char* const why = absl::StartsWith(address, "unix:")
                              ? "the socket is in use, or its folder is missing or closed"
                              : "the port is in use, or the address is not this machine's";
  return absl::UnavailableError(
      absl::StrCat("cannot listen on ", address, ": ", why, "; choose another with ", flag));
}

void ShowHealth(grpc::Server* server, bool is_ready) {
  if (server == nullptr) return;
  grpc::HealthCheckServiceInterface& health = *server->GetHealthCheckService();
  for (const std::string name : {"", "readiness"}) health.SetServingStatus(name, is_ready);
  for (const std::string& name : ServiceNames()) health.SetServingStatus(name, is_ready);
  health.SetServingStatus("liveness", true);
}

void Stop(std::unique_ptr<grpc::Server> server) {
  if (server != nullptr)
    server->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(300));
}

void Configure(grpc::ServerBuilder& builder) {
  // Otherwise two services would silently share a port.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Otherwise a client's keepalive pings would end a quiet watch.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 1000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  // Ends the calls of a client that vanished, and so frees its half-done upload.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 120'000);
}

}  // namespace

FrontEnd::FrontEnd(const ServiceOptions& options) : options_(options) {}

FrontEnd::~FrontEnd() { Stop(std::move(probe_server_)); }

absl::StatusOr<std::unique_ptr<FrontEnd>> FrontEnd::Start(const ServiceOptions& options) {
  if (!options.tls_cert.empty()) EMFOLD_RETURN_IF_ERROR(CheckTlsFiles(options));
  std::unique_ptr<TokenFile> tokens;
  if (!options.token_file.empty()) {
    tokens = std::make_unique<TokenFile>(options.token_file);
    EMFOLD_RETURN_IF_ERROR(tokens->Read());
  }
  // This is never undone. After sending a large message, gRPC's own shutdown waits for a poller for
  // up to ten seconds.
  grpc_init();
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();

  std::unique_ptr<FrontEnd> front_end(new FrontEnd(options));
  front_end->doorman_ = std::make_unique<Doorman>(std::move(tokens), options.max_streams);
  if (options.health_listen != "off") EMFOLD_RETURN_IF_ERROR(front_end->ListenForProbes());
  return front_end;
}

absl::Status FrontEnd::ListenForProbes() {
  grpc::ServerBuilder builder;
  Configure(builder);
  builder.SetOption(std::make_unique<NoPlugins>());
  builder.SetMaxReceiveMessageSize(1000);
  // A server needs some service beside the health one. This answers UNIMPLEMENTED.
  no_other_service_ = std::make_unique<grpc::CallbackGenericService>();
  builder.RegisterCallbackGenericService(no_other_service_.get());
  builder.AddListeningPort(options_.health_listen, grpc::InsecureServerCredentials(),
                           &health_port_);
  probe_server_ = builder.BuildAndStart();
  if (probe_server_ == nullptr) return CannotListen(options_.health_listen, "--health-listen");
  ShowHealth(probe_server_.get(), /*is_ready=*/false);
  return absl::OkStatus();
}

absl::Status FrontEnd::Listen(const Backend& backend, Lifecycle& lifecycle,
                              std::function<v1::ServiceStatus()> status) {
  constexpr int kThreadsForBriefCalls = 512;
  grpc::ServerBuilder builder;
  Configure(builder);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(
      options_.max_streams + Doorman::kMostLoads + kThreadsForBriefCalls));
  std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> factories;
  factories.push_back(MakeInterceptors(backend.metrics, *doorman_));
  builder.experimental().SetInterceptorCreators(std::move(factories));
  builder.AddListeningPort(options_.listen, CredentialsOf(options_), &port_);
  services_.push_back(MakeDatasetService(backend, *doorman_));
  services_.push_back(MakeJobService(backend, *doorman_, lifecycle));
  services_.push_back(MakeModelService(backend, *doorman_));
  services_.push_back(MakeStatusService(*doorman_, std::move(status)));
  for (const auto& service : services_) builder.RegisterService(service.get());
  if (!IsSocketInUse(options_.listen)) server_ = builder.BuildAndStart();
  if (server_ == nullptr) return CannotListen(options_.listen, "--listen");
  ShowHealth(server_.get(), /*is_ready=*/false);
  return absl::OkStatus();
}

void FrontEnd::SetReady(bool is_ready) {
  doorman_->set_phase(is_ready ? Doorman::Phase::kOpen : Doorman::Phase::kStopping);
  ShowHealth(server_.get(), is_ready);
  ShowHealth(probe_server_.get(), is_ready);
}

bool FrontEnd::is_ready() const { return doorman_->is_open(); }

void FrontEnd::StopListening() { Stop(std::move(server_)); }

}  // namespace emfold
