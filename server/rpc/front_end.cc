#include "server/rpc/front_end.h"

#include <sys/socket.h>
#include <sys/stat.h>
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
#include "proto/cpp/support/last_error.h"
#include "server/rpc/handlers.h"
#include "server/rpc/handover.h"
#include "server/rpc/interceptors.h"
#include "server/rpc/loopback_listener.h"

namespace emfold {
namespace {

// Removes the reflection service, which gRPC adds to every server of a program that links it.
class NoPlugins final : public grpc::ServerBuilderOption {
 public:
  void UpdateArguments(grpc::ChannelArguments* /*arguments*/) override {}
  void UpdatePlugins(std::vector<std::unique_ptr<grpc::ServerBuilderPlugin>>* plugins) override {
    plugins->clear();
  }
};

// Answers PERMISSION_DENIED to every method that its server lacks.
class DenyingService final : public grpc::CallbackGenericService {
  class Reactor final : public grpc::ServerGenericBidiReactor {
   public:
    Reactor() {
      Finish({grpc::StatusCode::PERMISSION_DENIED,
              "the service has no token, so it admits only its own user and root; ask its operator "
              "to start it with --token-file or --allow-local-users"});
    }
    void OnDone() override { delete this; }
  };

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* /*context*/) override {
    return new Reactor();
  }
};

// Whether a process listens on this Unix socket. gRPC would unlink it and take its place.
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
  // Otherwise gRPC takes in megabytes for each call that has not asked for them, such as an upload
  // that waits for memory. A call that is reading still gets a window for its whole message.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
}

// For a server with only the health service. gRPC will not start one without some other service.
void ConfigureForHealth(grpc::ServerBuilder& builder, grpc::CallbackGenericService& other_methods) {
  Configure(builder);
  builder.SetOption(std::make_unique<NoPlugins>());
  builder.RegisterCallbackGenericService(&other_methods);
}

void Intercept(grpc::ServerBuilder& builder, Metrics& metrics, const CallAdmission& admission) {
  std::vector<std::unique_ptr<grpc::experimental::ServerInterceptorFactoryInterface>> factories;
  factories.push_back(MakeInterceptors(metrics, admission));
  builder.experimental().SetInterceptorCreators(std::move(factories));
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
  front_end->admission_ = std::make_unique<CallAdmission>(std::move(tokens), options.max_streams);
  if (options.health_listen != "off") EMFOLD_RETURN_IF_ERROR(front_end->ListenForProbes());
  return front_end;
}

absl::Status FrontEnd::ListenForProbes() {
  grpc::ServerBuilder builder;
  // This answers UNIMPLEMENTED.
  no_other_service_ = std::make_unique<grpc::CallbackGenericService>();
  ConfigureForHealth(builder, *no_other_service_);
  builder.SetMaxReceiveMessageSize(1000);
  builder.AddListeningPort(options_.health_listen, grpc::InsecureServerCredentials(),
                           &health_port_);
  probe_server_ = builder.BuildAndStart();
  if (probe_server_ == nullptr) return CannotListen(options_.health_listen, "--health-listen");
  ShowHealth(probe_server_.get(), /*is_ready=*/false);
  return absl::OkStatus();
}

absl::Status FrontEnd::Listen(const Backend& backend, Lifecycle& lifecycle, LoanDesk* loans,
                              std::function<v1::ServiceStatus()> status) {
  constexpr int kThreadsForBriefCalls = 512;
  grpc::ServerBuilder builder;
  Configure(builder);
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(
      options_.max_streams + CallAdmission::kMaxLoads + kThreadsForBriefCalls));
  Intercept(builder, backend.metrics, *admission_);
  services_.push_back(MakeDatasetService(backend, *admission_, loans));
  services_.push_back(MakeJobService(backend, *admission_, lifecycle));
  services_.push_back(MakeModelService(backend, *admission_));
  services_.push_back(MakeStatusService(*admission_, std::move(status)));
  for (const auto& service : services_) builder.RegisterService(service.get());
  return AdmitsOnlyOwner(options_) ? ListenForOwner(builder, backend.metrics)
                                   : ListenThroughGrpc(builder);
}

absl::Status FrontEnd::ListenThroughGrpc(grpc::ServerBuilder& builder) {
  builder.AddListeningPort(options_.listen, CredentialsOf(options_), &port_);
  if (!IsSocketInUse(options_.listen)) server_ = builder.BuildAndStart();
  if (server_ == nullptr) return CannotListen(options_.listen, "--listen");
  ShowHealth(server_.get(), /*is_ready=*/false);
  absl::string_view path = options_.listen;
  if (options_.allow_local_users && absl::ConsumePrefix(&path, "unix:") &&
      chmod(std::string(path).c_str(), DEFFILEMODE) != 0)
    return absl::UnavailableError("--allow-local-users: cannot change the socket's mode: " +
                                  LastError());
  return absl::OkStatus();
}

absl::Status FrontEnd::ListenForOwner(grpc::ServerBuilder& builder, Metrics& metrics) {
  listener_ = LoopbackListener::Open(options_.listen);
  if (listener_ == nullptr) return CannotListen(options_.listen, "--listen");
  if (!listener_->CanIdentifyCallers()) {
    return absl::FailedPreconditionError(
        "this system does not tell which user has connected, as it lacks or forbids sock_diag; "
        "give --token-file, --listen unix:PATH or --allow-local-users");
  }
  port_ = listener_->port();

  grpc::ServerBuilder denying;
  denying_service_ = std::make_unique<DenyingService>();
  ConfigureForHealth(denying, *denying_service_);
  Intercept(denying, metrics, *admission_);
  LoopbackListener::Handler owner = AddHandover(builder, CredentialsOf(options_));
  LoopbackListener::Handler others = AddHandover(denying, CredentialsOf(options_));
  server_ = builder.BuildAndStart();
  denying_server_ = denying.BuildAndStart();
  if (server_ == nullptr || denying_server_ == nullptr)
    return CannotListen(options_.listen, "--listen");
  ShowHealth(server_.get(), /*is_ready=*/false);
  ShowHealth(denying_server_.get(), /*is_ready=*/false);
  listener_->Start(std::move(owner), std::move(others));
  return absl::OkStatus();
}

void FrontEnd::SetReady(bool is_ready) {
  admission_->set_phase(is_ready ? CallAdmission::Phase::kOpen : CallAdmission::Phase::kStopping);
  ShowHealth(server_.get(), is_ready);
  ShowHealth(denying_server_.get(), is_ready);
  ShowHealth(probe_server_.get(), is_ready);
}

bool FrontEnd::is_ready() const { return admission_->is_open(); }

void FrontEnd::StopListening() {
  listener_.reset();
  Stop(std::move(server_));
  Stop(std::move(denying_server_));
}

}  // namespace emfold
