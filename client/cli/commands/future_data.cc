#include "client/cli/commands/future_data.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"

namespace emfold {

absl::Status CheckFuture(const Arguments& arguments) {
  EMFOLD_RETURN_IF_ERROR(OutputFile::Check(arguments.output, {arguments.future}));
  EMFOLD_RETURN_IF_ERROR(OutputFile::Check(arguments.report, {arguments.future}));
  if (arguments.future == "-" && std::ranges::count(arguments.data, "-") > 0)
    return BadInput("DATA already takes the standard input; give a file");
  return IsResident(arguments.future)
             ? absl::OkStatus()
             : CheckData({.data = {arguments.future}, .remote = arguments.remote});
}

absl::StatusOr<std::string> ProvideFuture(Connection& connection, const Arguments& arguments,
                                          const std::string& history) {
  EMFOLD_ASSIGN_OR_RETURN(const v1::Dataset data, connection.client().GetDataset(history));
  const v1::ReadOptions& of_data = data.read_options();
  Arguments future = {.data = {arguments.future}, .remote = arguments.remote};
  v1::ReadOptions& options = future.read_options;
  *options.mutable_missing() = of_data.missing();
  options.set_no_default_missing(arguments.read_options.no_default_missing());
  options.set_decimal_mark(arguments.read_options.decimal_mark());
  options.set_encoding(arguments.read_options.encoding());
  options.set_skip_empty_rows(true);
  EMFOLD_ASSIGN_OR_RETURN(std::string id, connection.ProvideData(future));
  if (of_data.order_by().empty() || IsResident(arguments.future)) return id;

  // Only a load tells whether the future has the column that orders the data.
  EMFOLD_ASSIGN_OR_RETURN(const v1::Dataset unsorted, connection.client().GetDataset(id));
  const auto is_order = [&](const v1::Column& column) {
    return absl::EqualsIgnoreCase(column.name(), of_data.order_by());
  };
  if (std::ranges::none_of(unsorted.columns(), is_order)) return id;
  if (!arguments.remote && !IsRereadable(arguments.future)) {
    return BadInput("sorting by ", Quoted(of_data.order_by()),
                    " reads it twice, which a pipe cannot be; give a file, or drop that column");
  }
  options.set_one_sequence(true);
  options.set_order_by(of_data.order_by());
  options.set_date_order(of_data.date_order());
  return connection.ProvideData(future);
}

}  // namespace emfold
