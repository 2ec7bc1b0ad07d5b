#include "client/cli/commands/imputed_input.h"

#include <algorithm>
#include <set>
#include <string>

#include "absl/strings/ascii.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/formats.h"

namespace emfold {
namespace {

void AddColumnNames(const v1::ModelSpec& spec, std::set<std::string>& names) {
  for (const v1::ColumnSelector& selector : spec.columns())
    names.insert(absl::AsciiStrToLower(selector.name()));
  for (const v1::ModelSpec& child : spec.children()) AddColumnNames(child, names);
}

void AddLabelColumnNames(const v1::ModelSpec& spec, std::set<std::string>& names) {
  if (!spec.categories().empty()) AddColumnNames(spec, names);
  for (const v1::ModelSpec& child : spec.children()) AddLabelColumnNames(child, names);
}

std::set<std::string> FilledColumns(const v1::ModelSpec& spec, const v1::Dataset& dataset) {
  std::set<std::string> of_model;
  AddColumnNames(spec, of_model);
  const auto lower_name = [](const v1::Column& column) {
    return absl::AsciiStrToLower(column.name());
  };
  // The service matches names loosely. A name that is spelled differently could mean any column.
  const bool names_match = std::ranges::all_of(of_model, [&](const std::string& name) {
    return std::ranges::count(dataset.columns(), name, lower_name) > 0;
  });
  std::set<std::string> filled;
  for (const v1::Column& column : dataset.columns()) {
    if (column.missing_cells() > 0 && (!names_match || of_model.contains(lower_name(column))))
      filled.insert(column.name());
  }
  return filled;
}

}  // namespace

absl::StatusOr<ImputedInput> DescribeImputedInput(Connection& connection,
                                                  const Arguments& arguments,
                                                  const v1::SubmitScoreRequest& request) {
  ImputedInput input;
  EMFOLD_ASSIGN_OR_RETURN(input.dataset, connection.client().GetDataset(request.dataset()));
  EMFOLD_ASSIGN_OR_RETURN(const v1::Model model, connection.client().GetModel(request.model()));
  input.filled_columns = FilledColumns(model.spec(), input.dataset);
  AddLabelColumnNames(model.spec(), input.label_columns);
  AddColumnNames(model.spec(), input.model_columns);
  if (IsColumnar(input.dataset.read_options().format()) && !arguments.remote &&
      !IsResident(arguments.data[0]) && std::ranges::all_of(arguments.data, IsRereadable)) {
    EMFOLD_ASSIGN_OR_RETURN(input.files, InputFile::Find(arguments.data));
    input.copies = std::max(request.options().draws(), 1);
  }
  return input;
}

}  // namespace emfold
