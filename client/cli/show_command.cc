// show, which prints every parameter of a model as an indented tree.
#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "client/cli/connection.h"
#include "client/cli/terminal.h"
#include "proto/support/status.h"
#include "proto/support/text.h"

namespace emfold {
namespace {

std::string Rounded(double value) { return absl::StrFormat("%.10g", value); }

std::string Heading(const v1::ModelSpec& node) {
  std::vector<std::string> arguments;
  for (const v1::ColumnSelector& column : node.columns())
    arguments.push_back(Printable(column.name()));
  for (const auto& [name, value] : node.options())
    arguments.push_back(absl::StrCat(name, "=", value));
  if (arguments.empty()) return node.family();
  return absl::StrCat(node.family(), "(", absl::StrJoin(arguments, ", "), ")");
}

std::string Title(const v1::ModelSpec& node, const v1::Parameter& parameter) {
  const auto lists = [&](const auto& names) {
    return std::ranges::count(names, parameter.name()) > 0;
  };
  const bool shared = !node.key().empty() && (node.tie().empty() || lists(node.tie()));
  return absl::StrCat(parameter.name(), lists(node.fixed()) ? " (fixed)" : "",
                      shared ? " (shared)" : "");
}

// A number takes one line. A list or a matrix takes one for each category, column or component.
void AddLines(const v1::ModelSpec& node, const v1::Parameter& parameter, TextRows& lines) {
  const int count = parameter.shape().empty() ? 1 : parameter.shape(0);
  for (int i = 0; i < count; ++i) {
    std::string label;
    if (!parameter.shape().empty())
      label = i < node.columns_size() ? node.columns(i).name() : std::to_string(i);
    if (!node.categories().empty()) label = node.categories(i);
    std::vector<std::string>& line = lines.emplace_back();
    line = {i == 0 ? Title(node, parameter) : "", Printable(label)};
    const int across = parameter.values_size() / count;
    for (int j = 0; j < across; ++j) line.push_back(Rounded(parameter.values((i * across) + j)));
  }
}

void Print(const v1::ModelSpec& node, const std::string& indent, const std::string& number) {
  std::cout << indent << number << Heading(node);
  TextRows lines;
  for (const v1::Parameter& parameter : node.parameters()) AddLines(node, parameter, lines);
  std::string table = "\n" + Tabulate(lines, 2);
  table.pop_back();
  std::cout << absl::StrReplaceAll(table, {{"\n", absl::StrCat("\n", indent, "  ")}}) << '\n';
  for (int k = 0; k < node.children_size(); ++k) {
    Print(node.children(k), indent + "  ",
          node.family() == "mixture" ? absl::StrCat("component ", k, ": ") : "");
  }
}

}  // namespace

absl::Status RunShow(const Arguments& arguments) {
  if (arguments.subject.empty() == arguments.model_name.empty()) {
    return BadInput("show takes either a model.json or --model-name");
  }
  EMFOLD_RETURN_IF_ERROR(arguments.subject.empty()
                             ? Connection::RequireServer(arguments, "--model-name")
                             : InputFile::Check(arguments.subject));
  EMFOLD_ASSIGN_OR_RETURN(const auto connection, Connection::Open(arguments));
  std::string id = arguments.model_name;
  if (id.empty()) {
    EMFOLD_ASSIGN_OR_RETURN(id, connection->ProvideModel(arguments.subject));
  }
  if (arguments.json) {
    EMFOLD_ASSIGN_OR_RETURN(const std::string text, connection->client().ExportModel(id));
    std::cout << text;
  } else {
    EMFOLD_ASSIGN_OR_RETURN(const v1::Model model, connection->client().GetModel(id));
    Print(model.spec(), "", "");
  }
  return absl::OkStatus();
}

}  // namespace emfold
