#include "worker/model/estep/suitability.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/data/cell_text.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/language/summary.h"
#include "worker/model/math/angles.h"

namespace emfold {
namespace {

// For a covariate that has more cells than its node has rows.
absl::Status CheckIsOneValue(const Input& input, const v1::Column& column) {
  const std::string fix =
      absl::StrCat(", but ", input.family->name, " needs one value for each ",
                   input.use.level == 0 ? "observation" : "step",
                   "; use a column that has one, or give this one to a node inside the sequence");
  if (column.has_list())
    return BadInput("the predictor ", Quoted(input.use.column), " holds lists", fix);
  if (!column.has_first_varying()) return absl::OkStatus();
  return BadInput(CellName(column.first_varying().row(), input.use.column),
                  ": the predictor differs from the rest of its sequence", fix);
}

// Checks that a column is nested in as many sequences as the node that reads it expects.
absl::Status CheckLevel(const Input& input, int column, const Schema& schema) {
  const int depth = schema.DepthOf(column);
  const std::string name = Quoted(input.use.column);
  if (input.use.level == depth || input.use.as_lengths) return absl::OkStatus();
  if (input.use.level == depth + 1 && schema.ListOf(column) < 0 && schema.IsAllMissing(column))
    return absl::OkStatus();
  // A row's predictor serves for every step of its lists.
  if (input.use.level == depth + 1 && schema.ListOf(column) < 0 && !input.use.along.empty())
    return absl::OkStatus();
  if (input.is_predictor && input.use.level < depth)
    return CheckIsOneValue(input, schema[column].column());
  if (input.use.level > 2)
    return BadInput("sequences nest at most 2 deep, as groups of rows that hold lists, but column ",
                    name, " is inside ", input.use.level);
  if (input.use.level > depth && !schema.is_grouped()) {
    return BadInput(input.sequence, " needs sequences", depth > 0 ? " of lists" : "",
                    ", but column ", name, " has one ", depth > 0 ? "list" : "cell",
                    " in each row; group the rows with --group-by COL, or pass --one-sequence",
                    input.family->steps == Family::Steps::kCounted
                        ? ". It counts the labels of a list itself, and takes no columns of counts"
                        : "");
  }
  if (input.use.level > depth) {
    return BadInput(input.sequence,
                    " is inside another sequence, so it needs a list in each row of column ", name,
                    "; give the lists as arrays in JSON Lines, or drop one of the two");
  }
  const v1::Column& info = schema[column].column();
  const std::string fix =
      absl::StrCat("; put ", input.family->name, " inside sequence(...) or hmm(K, ...)");
  if (info.has_list()) {
    return BadInput(input.family->name, " reads one ",
                    input.use.level > 0 ? "list or step" : "cell", " at a time, but column ", name,
                    input.use.level > 0 ? " has a list in each row of a group" : " holds lists",
                    fix);
  }
  if (!info.has_first_varying()) return absl::OkStatus();
  return BadInput(CellName(info.first_varying().row(), input.use.column),
                  ": it differs from the rest of its sequence, but ", input.family->name,
                  " reads one value for each", fix, ", or do not group the rows");
}

// The cells that the schema keeps for each column: its least, its greatest and its first fraction.
using KnownCells = std::map<std::string, std::vector<v1::Cell>>;
// Each of those cells that a node rules out, with the family that does so.
using Violations = std::map<std::pair<std::string, const v1::Cell*>, const Family*>;

// A mixture or an hmm rules a cell out only if all its components do.
Violations FindViolations(const v1::ModelSpec& spec, const KnownCells& known_cells) {
  const Family& family = FamilyOf(spec);
  Violations violations;
  for (const v1::ColumnSelector& column : spec.columns()) {
    // A censored cell is a limit, which may lie outside the support.
    if (family.admits == nullptr || FindCovariate(spec, Covariate::Kind::kCensoring) != nullptr)
      break;
    for (const v1::Cell& cell : known_cells.at(column.name())) {
      if (!family.admits(ParseNumber(cell.text()), spec))
        violations[{column.name(), &cell}] = &family;
    }
  }
  for (int k = 0; k < ChildrenOfColumns(spec); ++k) {
    Violations of_child = FindViolations(spec.children(k), known_cells);
    if (family.kind == Family::Kind::kChoice && k > 0) {
      std::erase_if(violations,
                    [&](const auto& violation) { return !of_child.contains(violation.first); });
    } else {
      violations.merge(of_child);
    }
  }
  if (family.has_children() && family.admits != nullptr) {
    std::erase_if(violations, [&](const auto& violation) {
      return family.admits(ParseNumber(violation.first.second->text()), spec);
    });
  }
  return violations;
}

}  // namespace

absl::Status CheckColumns(const Model& model, const Schema& schema) {
  for (const Input& input : model.inputs()) {
    if (input.use.as_lengths) continue;
    EMFOLD_ASSIGN_OR_RETURN(const int column, schema.Find(input.use.column));
    EMFOLD_RETURN_IF_ERROR(CheckLevel(input, column, schema));
    const auto find = input.use.as_labels ? &Schema::FindLabels : &Schema::FindNumbers;
    EMFOLD_RETURN_IF_ERROR((schema.*find)(input.use.column, input.family->name).status());
  }
  return absl::OkStatus();
}

absl::Status CheckAngles(const Model& model, const Schema& schema) {
  for (const Input& input : model.inputs()) {
    if (!ReadsRadians(input)) continue;
    const v1::Column& column = schema.Column(input.use.column);
    for (const v1::Cell* cell : {&column.greatest(), &column.least()}) {
      if (cell->row() == 0 || std::abs(ParseNumber(cell->text())) <= kMaxRadians) continue;
      return BadInput(CellName(*cell, input.use.column), ": ", cell->text(),
                      " is more than a full circle in radians, which ", input.family->name,
                      " reads by default; give the model the length of one, as period=360 for "
                      "degrees or period=24 for hours");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckSupport(const Model& model, const Schema& schema) {
  EMFOLD_RETURN_IF_ERROR(CheckAngles(model, schema));
  KnownCells known_cells;
  for (const Input& input : model.inputs()) {
    const v1::Column& column = schema.Column(input.use.column);
    std::vector<v1::Cell>& cells = known_cells[input.use.column] = {
        column.first_fraction(), column.least(), column.greatest()};
    std::erase_if(cells, [](const v1::Cell& cell) { return cell.row() == 0; });
  }
  const Violations violations = FindViolations(model.spec(), known_cells);
  if (violations.empty()) return absl::OkStatus();
  const auto& [place, family] = *std::ranges::min_element(
      violations, {}, [](const auto& violation) { return violation.first.second->row(); });
  return OutsideSupport(CellName(*place.second, place.first), place.second->text(), *family);
}

absl::StatusOr<ColumnUse> LabelUse(const v1::ModelSpec& root, const std::string& column,
                                   const Schema& schema) {
  const Family& family = FamilyOf(root);
  if (family.kind != Family::Kind::kChoice) {
    return BadInput(
        "--labels names the components of a mixture or the states of an hmm, but the model is ",
        Summarise(root));
  }
  const absl::StatusOr<int> index = schema.FindLabels(column, "labels");
  EMFOLD_RETURN_IF_ERROR(InContext("--labels", index.status()));
  const v1::Column& info = schema[*index].column();
  ColumnUse use = {.column = column, .level = family.has_steps() ? 1 : 0, .as_labels = true};
  if (use.level == 0 && info.has_first_varying()) {
    return BadInput(CellName(info.first_varying().row(), column),
                    ": the label differs from the rest of its sequence, but a mixture gives a "
                    "whole sequence to one component; give each one label");
  }
  if (info.has_list() != (use.level == 1 && !schema.is_grouped())) {
    return BadInput("--labels: ", family.name, " needs a label for each ",
                    use.level == 1 ? "step" : "observation", ", but column ", Quoted(column),
                    info.has_list() ? " holds lists" : " holds no lists");
  }
  return use;
}

absl::Status OutsideSupport(const std::string& place, const std::string& cell,
                            const Family& family) {
  return BadInput(place, ": ", cell, " is impossible under ", family.name, ", which needs ",
                  family.support, "; correct the data, or choose another family");
}

}  // namespace emfold
