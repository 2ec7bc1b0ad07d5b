#include "server/fit/summaries/parameter_tree.h"

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "proto/cpp/support/spec.h"
#include "proto/cpp/support/table_text.h"
#include "server/fit/summaries/roles.h"
#include "worker/model/node/noise.h"
#include "worker/model/node/predictors.h"

namespace emfold {
namespace {

constexpr size_t kPieceBytes = size_t{1} << 18U;

using Row = std::vector<std::string>;
// Returns whether it wants more.
using RowVisitor = absl::FunctionRef<bool(const Row&)>;

std::string Rounded(double value) { return absl::StrFormat("%.10g", value); }

std::string Heading(const v1::ModelSpec& node) {
  std::vector<std::string> arguments;
  for (const v1::ColumnSelector& column : node.columns())
    arguments.push_back(Printable(column.name()));
  if (!node.given().empty() && !IsRegression(node)) {
    std::vector<std::string> names;
    for (const v1::Predictor& predictor : node.given())
      names.push_back(Printable(predictor.column().name()));
    arguments.push_back(absl::StrCat("given=[", absl::StrJoin(names, ", "), "]"));
  }
  const std::map<std::string, std::string> sorted(node.options().begin(), node.options().end());
  for (const auto& [name, value] : sorted) {
    if (IsPositionalOption(name)) {
      arguments.insert(arguments.begin(), value);
    } else {
      arguments.push_back(absl::StrCat(name, "=", Printable(value)));
    }
  }
  if (arguments.empty()) return node.family();
  return absl::StrCat(node.family(), "(", absl::StrJoin(arguments, ", "), ")");
}

// What goes before a child's heading, such as "state 1 (busy): ".
std::string PlaceIn(const v1::ModelSpec& parent, int child) {
  const Roles roles = RolesOf(parent);
  if (roles.takes_length && child > 0) return "length: ";
  if (roles.weights == nullptr) return "";
  const std::string label = LabelOfComponent(parent, child);
  return absl::StrCat(roles.noun, " ", child,
                      label.empty() ? "" : absl::StrCat(" (", Printable(label), ")"), ": ");
}

// The label, component or column at a position on an axis.
std::string NameOf(const v1::ModelSpec& node, int position) {
  if (!node.categories().empty()) return Printable(node.categories(position));
  if (position < node.labels_size()) return Printable(node.labels(position));
  if (node.columns().empty()) return std::to_string(position);
  return Printable(node.columns(position).name());
}

// The column, label, component or transition that one value of the intercept is for.
std::string NameOfOutput(const v1::ModelSpec& node, const Roles& roles, int output) {
  const int width = roles.has_states() ? roles.components() : roles.intercept->values_size();
  return absl::StrCat(roles.has_states() ? NameOf(node, output / width) + " to " : "",
                      NameOf(node, output % width),
                      roles.has_reference && output % width == 0 ? " (reference)" : "");
}

// Whether the first axis of a parameter, or of a prior, runs over the terms.
bool IsByTerm(const Roles& roles, const v1::Parameter& parameter) {
  return roles.slopes != nullptr &&
         (absl::EndsWith(parameter.name(), roles.slopes->name()) ||
          &parameter == roles.predictor_mean || &parameter == roles.predictor_variance);
}

// Each term takes one row, with a value for each output.
bool VisitTerms(const v1::ModelSpec& node, const Roles& roles, const v1::Parameter& parameter,
                std::string title, RowVisitor visit) {
  const int across = parameter.shape_size() > 1 ? roles.intercept->values_size() : 1;
  if (parameter.shape_size() > 1) {
    Row header = {std::exchange(title, ""), ""};
    for (int j = 0; j < across; ++j) header.push_back(NameOfOutput(node, roles, j));
    if (!visit(header)) return false;
  }
  for (int next = 0; const std::string& term : TermNames(node)) {
    Row row = {std::exchange(title, ""), Printable(term)};
    for (int j = 0; j < across; ++j) row.push_back(Rounded(parameter.values(next++)));
    if (!visit(row)) return false;
  }
  return true;
}

// A number takes one row. A list or a matrix takes one for each label, column or component.
// `unestimated` are the rows to mark, in order.
bool VisitParameter(const v1::ModelSpec& node, const v1::Parameter& parameter, std::string title,
                    std::span<const int> unestimated, RowVisitor visit) {
  if (parameter.shape().empty()) return visit({title, "", Rounded(parameter.values(0))});
  const Roles roles = RolesOf(node);
  if (IsByTerm(roles, parameter))
    return VisitTerms(node, roles, parameter, std::move(title), visit);
  const bool has_topics = roles.has_topics();
  const auto name_on_axis = [&](int axis, int position) {
    return has_topics && axis == 0 ? std::to_string(position) : NameOf(node, position);
  };
  const bool is_matrix = parameter.shape_size() == 2;
  // Topics lie side by side, because there are far more words.
  const int down = is_matrix && has_topics ? 1 : 0;
  const int across = is_matrix ? parameter.shape(1 - down) : 1;
  if (is_matrix) {
    Row header = {std::exchange(title, ""), ""};
    for (int j = 0; j < across; ++j) header.push_back(name_on_axis(1 - down, j));
    if (!visit(header)) return false;
  }
  for (int i = 0; i < parameter.shape(down); ++i) {
    Row row = {std::exchange(title, ""), name_on_axis(down, i)};
    for (int j = 0; j < across; ++j)
      row.push_back(
          Rounded(parameter.values(down == 0 ? (i * across) + j : (j * parameter.shape(1)) + i)));
    if (std::ranges::binary_search(unestimated, i)) row.emplace_back("not estimated");
    if (!visit(row)) return false;
  }
  return true;
}

// The term, label, component or column on each axis of one of a parameter's values.
std::string NameOfValue(const v1::ModelSpec& node, const Roles& roles,
                        const std::vector<std::string>& terms, const v1::Parameter& parameter,
                        int index) {
  if (parameter.shape().empty()) return "";
  const int across = parameter.values_size() / parameter.shape(0);
  const int first = index / across;
  if (IsByTerm(roles, parameter)) {
    return Printable(terms[first]) +
           (parameter.shape_size() > 1 ? ", " + NameOfOutput(node, roles, index % across) : "");
  }
  std::string name = roles.has_topics() ? std::to_string(first) : NameOf(node, first);
  if (parameter.shape_size() == 1) return name;
  const bool is_move = &parameter == roles.transitions || roles.has_states();
  return absl::StrCat(name, is_move ? " to " : ", ", NameOf(node, index % across));
}

// Each value takes one row, with its error and its interval.
bool VisitEstimates(const v1::ModelSpec& node, const v1::Parameter& parameter, std::string title,
                    std::span<const int> unestimated, const Estimates& estimates,
                    RowVisitor visit) {
  const Roles roles = RolesOf(node);
  const std::vector<std::string> terms = TermNames(node);
  for (int index = 0; index < parameter.values_size(); ++index) {
    const ValueWithError estimate = estimates.Of(parameter, index);
    std::string value = Rounded(IsVanishing(roles, parameter, index) ? 0 : estimate.value);
    if (estimate.has_error()) value = ValueText(estimate);
    Row row = {std::exchange(title, ""), NameOfValue(node, roles, terms, parameter, index), value,
               ErrorText(estimate), IntervalText(estimate)};
    if (!unestimated.empty() && std::ranges::binary_search(unestimated, index / parameter.shape(1)))
      row.emplace_back("not estimated");
    if (!visit(row)) return false;
  }
  return true;
}

class TreeWriter {
 public:
  TreeWriter(const Estimates& estimates, UnestimatedRows unestimated,
             absl::FunctionRef<bool(absl::string_view)> write)
      : estimates_(estimates), unestimated_(std::move(unestimated)), write_(write) {}

  // The rows are made twice, first to measure the columns, so that only one is held at a time.
  void WriteNode(const v1::ModelSpec& node, const std::string& indent, const std::string& place) {
    if (!Append(absl::StrCat(indent, place, Heading(node), "\n"))) return;
    const std::string inner = indent + "  ";
    ColumnWidths widths;
    VisitRows(node, [&](const Row& row) {
      widths.Measure(row);
      return true;
    });
    VisitRows(node, [&](const Row& row) { return Append(inner + widths.Format(row, 2)); });
    for (int k = 0; k < node.children_size(); ++k)
      WriteNode(node.children(k), inner, PlaceIn(node, k));
  }

  void WriteLine(const std::string& line) { Append(line + "\n"); }

  void Flush() {
    is_wanted_ = is_wanted_ && write_(piece_);
    piece_.clear();
  }

 private:
  void VisitRows(const v1::ModelSpec& node, RowVisitor visit) const {
    const bool has_errors = estimates_.has_errors() && !node.parameters().empty();
    if (has_errors && !visit({"", "", "estimate", "standard error", estimates_.NameOfInterval()}))
      return;
    for (const v1::Parameter& parameter : node.parameters()) {
      const std::string& name = parameter.name();
      const std::string title = absl::StrCat(name, IsFixed(node, name) ? " (fixed)" : "",
                                             IsTied(node, name) ? " (shared)" : "");
      std::span<const int> unestimated;
      if (unestimated_.contains(&node) && &parameter == RolesOf(node).transitions)
        unestimated = unestimated_.at(&node);
      const bool wants_more =
          has_errors ? VisitEstimates(node, parameter, title, unestimated, estimates_, visit)
                     : VisitParameter(node, parameter, title, unestimated, visit);
      if (!wants_more) return;
    }
    for (const v1::Parameter& prior : node.priors()) {
      if (!VisitParameter(node, prior, prior.name(), {}, visit)) return;
    }
  }

  bool Append(absl::string_view text) {
    while (is_wanted_ && !text.empty()) {
      const absl::string_view part = text.substr(0, kPieceBytes - piece_.size());
      absl::StrAppend(&piece_, part);
      text.remove_prefix(part.size());
      if (piece_.size() == kPieceBytes) Flush();
    }
    return is_wanted_;
  }

  const Estimates& estimates_;
  const UnestimatedRows unestimated_;
  const absl::FunctionRef<bool(absl::string_view)> write_;
  std::string piece_;
  bool is_wanted_ = true;
};

}  // namespace

void WriteParameterTree(const v1::ModelSpec& model, const Estimates& estimates,
                        const NodeStatistics& statistics,
                        absl::FunctionRef<bool(absl::string_view)> write) {
  TreeWriter writer(estimates, FindUnestimatedRows(model, statistics), write);
  writer.WriteNode(model, "", "");
  if (estimates.has_errors()) writer.WriteLine("\n" + estimates.MethodInWords());
  writer.Flush();
}

}  // namespace emfold
