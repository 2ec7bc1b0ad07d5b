// The subcommand `forecast`, which is a score job whose rows are each sequence's future.
#include <string>

#include "client/cli/commands/commands.h"
#include "client/cli/output/files.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

// The file travels in the request, which must stay under 4 MiB.
constexpr size_t kMaxFutureBytes = 4'000'000;

absl::StatusOr<std::string> ReadFuture(const std::string& path) {
  EMFOLD_RETURN_IF_ERROR(InputFile::Check(path));
  EMFOLD_ASSIGN_OR_RETURN(const auto file, InputFile::Open(path));
  std::string text;
  while (text.size() <= kMaxFutureBytes) {
    EMFOLD_ASSIGN_OR_RETURN(const std::string piece, file->Read());
    if (piece.empty() && text.empty())
      return BadInput(Printable(path), " is empty; give it a header and a row for each step ahead");
    if (piece.empty()) return text;
    text += piece;
  }
  return BadInput(Printable(path),
                  " is larger than the limit of 4 MB; keep only the predictors, or forecast fewer "
                  "sequences at a time");
}

}  // namespace

absl::Status RunForecast(const Arguments& arguments) {
  Arguments scoring = arguments;
  if (scoring.output.empty()) scoring.output.push_back('-');
  if (!arguments.future.empty()) {
    EMFOLD_RETURN_IF_ERROR(OutputFile::Check(arguments.output, {arguments.future}));
    EMFOLD_RETURN_IF_ERROR(OutputFile::Check(arguments.report, {arguments.future}));
    const absl::StatusOr<std::string> text = ReadFuture(arguments.future);
    EMFOLD_RETURN_IF_ERROR(InContext("--future", text.status()));
    scoring.score_options.mutable_forecast()->set_future_csv(*text);
  }
  return RunScore(scoring);
}

}  // namespace emfold
