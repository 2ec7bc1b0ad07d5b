#include "client/cli/commands/lending.h"

#include <fcntl.h>

#include <cstdint>
#include <filesystem>

#include "client/cli/commands/connection.h"
#include "client/cli/output/terminal.h"
#include "proto/cpp/support/loans.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

// Below this an upload is as fast.
constexpr uintmax_t kMinBytes = 8'000'000;

bool AreWorthLending(const std::vector<std::string>& paths) {
  uintmax_t bytes = 0;
  for (const std::string& path : paths) {
    std::error_code error;
    bytes += std::filesystem::file_size(path, error);
    if (error || !IsRereadable(path)) return false;
  }
  return bytes >= kMinBytes && paths.size() <= kMaxFilesInLoan;
}

}  // namespace

std::optional<absl::StatusOr<v1::Dataset>> LoadByLending(Client& client,
                                                         v1::LoadDatasetRequest request,
                                                         const std::vector<std::string>& paths) {
  if (!AreWorthLending(paths)) return std::nullopt;
  const absl::StatusOr<v1::ServiceStatus> service = client.GetStatus();
  if (!service.ok()) return service.status();
  std::vector<Descriptor> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) {
    files.emplace_back(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    request.add_paths(Printable(path));
  }
  const Descriptor loan = Lend(service->loan_desk(), request.request_id(), files);
  if (!loan.is_open()) return std::nullopt;
  const StatusLine line;
  line.Show("loading " + request.paths(0));
  absl::StatusOr<v1::Dataset> dataset = client.LoadLentFiles(request);
  if (absl::IsFailedPrecondition(dataset.status())) return std::nullopt;
  return dataset;
}

}  // namespace emfold
