// The table of a model's main parameters, with a column for each top-level component.
#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proto/cpp/support/spec.h"
#include "server/fit/summaries/blocks.h"
#include "server/fit/summaries/linear_predictors.h"
#include "server/fit/summaries/roles.h"
#include "worker/model/node/noise.h"

namespace emfold {
namespace {

using Cell = v1::TextTable::Cell;

constexpr int kComponentsAcross = 6;
constexpr int kComponentsAcrossWithErrors = 4;
constexpr int kMaxComponents = 36;
constexpr int kMaxRows = 48;
// Of more labels than this, each component lists only its likeliest.
constexpr size_t kMaxLabels = 6;
constexpr size_t kLabelsListed = 3;
constexpr size_t kWordsListed = 8;
// A factor with more coefficients than this lists only its first few.
constexpr int kMaxLevels = 12;
constexpr int kLevelsListed = 3;

std::span<const double> RowOf(const v1::Parameter& parameter, int row) {
  const size_t size = parameter.shape(parameter.shape_size() - 1);
  return {parameter.values().data() + (row * size), size};
}

// The positions of the greatest values, greatest first. Of equal ones the earlier comes first.
std::vector<size_t> Greatest(std::span<const double> values, size_t count) {
  std::vector<size_t> positions(std::min(count, values.size()));
  const auto rank = [values](size_t j) { return std::pair(-values[j], j); };
  std::ranges::partial_sort_copy(std::views::iota(size_t{0}, values.size()), positions, {}, rank,
                                 rank);
  return positions;
}

// Fills in the table one component after another. A row is named by a subject, which is mostly a
// column of the data, and by a parameter. Components that have the same two names share the row.
class TableWriter {
 public:
  TableWriter(const Estimates& estimates, TableContent content, int components,
              v1::TextTable& table)
      : estimates_(estimates), content_(content), components_(components), table_(table) {}

  void AddModel(const v1::ModelSpec& model) {
    if (RolesOf(model).weights == nullptr) {
      AddNode(model, "");
      return;
    }
    for (component_ = 0; component_ < components_; ++component_)
      AddComponent(model, component_, "", "");
  }

 private:
  Cell CellOf(const v1::Parameter& parameter, int index,
              const absl::FormatSpec<double>& format) const {
    const ValueWithError estimate = estimates_.Of(parameter, index);
    return content_ == TableContent::kIntervals ? TextCell(IntervalText(estimate))
                                                : EstimateCell(estimate, format);
  }

  Cell Rounded(const v1::Parameter& parameter, int index) const {
    // A large value, such as a timestamp, differs from its neighbours only in its last digits.
    const double size = std::abs(parameter.values(index));
    if (size >= 1e4 && size < 1e15) return CellOf(parameter, index, "%.1f");
    return CellOf(parameter, index, "%.5g");
  }

  Cell Probability(const v1::Parameter& parameter, int index) const {
    return CellOf(parameter, index, "%.4f");
  }

  // The probability of label j, in one row of a parameter.
  Cell LabelWithProbability(const v1::ModelSpec& node, const v1::Parameter& parameter, int row,
                            int j) const {
    Cell cell = CellOf(parameter, (row * node.categories_size()) + j, "%.3f");
    if (!cell.text().empty()) cell.set_text(Shortened(node.categories(j)) + " " + cell.text());
    return cell;
  }

  void Set(const std::string& subject, const std::string& parameter, Cell cell) {
    auto found = rows_.find({subject, parameter});
    if (found == rows_.end()) {
      if (table_.rows_size() == kMaxRows) {
        table_.set_is_partial(true);
        return;
      }
      v1::TextTable::Row* row = table_.add_rows();
      AddCells({Shortened(subject), Shortened(parameter)}, *row);
      for (int k = 0; k < components_; ++k) row->add_cells();
      found = rows_.emplace(std::pair(subject, parameter), row).first;
    }
    *found->second->mutable_cells(2 + component_) = std::move(cell);
  }

  // `prefix` says in which inner components the node lies, as in "[1] [0] ".
  void AddNode(const v1::ModelSpec& node, const std::string& prefix) {
    const Roles roles = RolesOf(node);
    const std::string subject = prefix + FirstColumn(node);
    if (roles.weights != nullptr) {
      for (int k = 0; k < roles.components(); ++k) {
        const std::string inner = absl::StrFormat("%s[%d] ", prefix, k);
        AddComponent(node, k, inner, inner + FirstColumn(node));
      }
    } else if (!node.children().empty()) {
      // A gate's probability is its first parameter.
      if (!node.parameters().empty())
        Set(subject, node.parameters(0).name(), Probability(node.parameters(0), 0));
      if (roles.slopes != nullptr) AddTerms(LinearPredictors(node), 0, subject + " logit of zero");
      for (const v1::ModelSpec& child : node.children()) AddNode(child, prefix);
    } else if (roles.transitions != nullptr) {
      AddChain(node, roles, subject);
    } else if (roles.slopes != nullptr) {
      AddRegression(node, roles, prefix);
    } else if (roles.label_probabilities != nullptr) {
      AddLabels(node, roles, 0, subject);
    } else {
      for (int j = 0; j < node.columns_size(); ++j) AddColumn(node, roles, j, prefix);
    }
  }

  // Component k of a node. Its weight and transitions go under `subject`, if there is one.
  void AddComponent(const v1::ModelSpec& node, int k, const std::string& prefix,
                    const std::string& subject) {
    const Roles roles = RolesOf(node);
    const auto set = [&](const std::string& name, Cell cell) {
      Set(subject.empty() ? name : subject, subject.empty() ? "" : name, std::move(cell));
    };
    if (k < node.labels_size()) set("label", TextCell(Shortened(node.labels(k))));
    set(roles.weight_name, Probability(*roles.weights, k));
    for (int to = 0; roles.has_states() && to < std::min(roles.components(), kMaxComponents); ++to)
      set(absl::StrCat("then ", to),
          Probability(*roles.transitions, (k * roles.components()) + to));
    if (roles.slopes != nullptr) AddLogits(node, roles, k, subject);
    if (roles.has_topics()) {
      AddLabels(node, roles, k, prefix + FirstColumn(node));
    } else if (k < RealChildren(node)) {
      AddNode(node.children(k), prefix);
    }
  }

  void AddColumn(const v1::ModelSpec& node, const Roles& roles, int j, const std::string& prefix) {
    for (const v1::Parameter* parameter : roles.plain) {
      if (parameter == roles.loadings) {
        for (int k = 0; k < parameter->shape(1); ++k) {
          Set(prefix + node.columns(j).name(), absl::StrCat("loading ", k + 1),
              Rounded(*parameter, (j * parameter->shape(1)) + k));
        }
        continue;
      }
      if (parameter->shape_size() == 2 && parameter->shape(1) > 1) table_.set_is_partial(true);
      const int index = IndexForColumn(*parameter, j);
      // The chance of a yes is shown like that of a label, and so is a value that vanishes.
      const bool is_probability = roles.reads_labels || IsVanishing(roles, *parameter, index);
      // One column's entry in a covariance is its variance.
      const bool is_variance = parameter == roles.variance && roles.loadings == nullptr;
      Set(prefix + node.columns(j).name(), is_variance ? "variance" : parameter->name(),
          is_probability ? Probability(*parameter, index) : Rounded(*parameter, index));
    }
  }

  void AddRegression(const v1::ModelSpec& node, const Roles& roles, const std::string& prefix) {
    const LinearPredictors linear(node);
    if (!roles.has_reference) {
      for (int j = 0; j < linear.outputs(); ++j) {
        AddTerms(linear, j, prefix + node.columns(j).name());
        AddColumn(node, roles, j, prefix);
      }
      return;
    }
    for (int label = 1; label < std::min(linear.outputs(), kMaxRows); ++label) {
      AddTerms(linear, label,
               absl::StrCat(prefix, FirstColumn(node), " logit ", node.categories(label), " vs ",
                            node.categories(0)));
    }
  }

  // The logit of component k's weight, or those of the transitions from state k.
  void AddLogits(const v1::ModelSpec& node, const Roles& roles, int k, const std::string& subject) {
    const LinearPredictors linear(node);
    const std::string start = subject.empty() ? "logit" : subject + " logit";
    const int count = roles.components();
    if (roles.has_states()) {
      for (int to = 1; to < std::min(count, kMaxComponents); ++to)
        AddTerms(linear, (k * count) + to, absl::StrCat(start, " then ", to, " vs 0"));
    } else if (k > 0 || subject.empty()) {
      // The top-level reference keeps its zeros, which put these rows beside the weights.
      AddTerms(linear, k, start + " vs 0");
    }
  }

  void AddTerms(const LinearPredictors& linear, int output, const std::string& subject) {
    const Roles& roles = linear.roles();
    Set(subject, "intercept", Rounded(*roles.intercept, output));
    for (int j = 0; j < std::ssize(linear.terms()); ++j) {
      const LinearPredictors::Term& term = linear.terms()[j];
      if (term.terms_of_factor > kMaxLevels && term.position >= kLevelsListed) {
        table_.set_is_partial(true);
      } else {
        Set(subject, "* " + term.name, Rounded(*roles.slopes, (j * linear.outputs()) + output));
      }
    }
  }

  void AddLabels(const v1::ModelSpec& node, const Roles& roles, int topic,
                 const std::string& subject) {
    const std::span<const double> probabilities = RowOf(*roles.label_probabilities, topic);
    if (probabilities.size() <= kMaxLabels) {
      for (int j = 0; j < node.categories_size(); ++j) {
        Set(subject, "= " + node.categories(j),
            Probability(*roles.label_probabilities, (topic * node.categories_size()) + j));
      }
      return;
    }
    table_.set_is_partial(true);
    const size_t listed = roles.reads_many_labels ? kWordsListed : kLabelsListed;
    for (int place = 0; const int j : Greatest(probabilities, listed)) {
      Set(subject, absl::StrCat("#", ++place),
          LabelWithProbability(node, *roles.label_probabilities, topic, j));
    }
  }

  // The likeliest label to start with, and to follow each.
  void AddChain(const v1::ModelSpec& node, const Roles& roles, const std::string& subject) {
    table_.set_is_partial(true);
    const auto add = [&](const std::string& name, const v1::Parameter& parameter, int row) {
      const int j = Greatest(RowOf(parameter, row), 1)[0];
      Set(subject, name, LabelWithProbability(node, parameter, row, j));
    };
    add("first", *roles.label_probabilities, 0);
    for (int from = 0; from < std::min(node.categories_size(), kMaxRows); ++from)
      add("after " + node.categories(from), *roles.transitions, from);
  }

  const Estimates& estimates_;
  const TableContent content_;
  const int components_;
  v1::TextTable& table_;
  std::map<std::pair<std::string, std::string>, v1::TextTable::Row*> rows_;
  // The top-level component whose column is being filled in.
  int component_ = 0;
};

void RemoveBlankRows(v1::TextTable& table) {
  const auto is_blank = [&table](const v1::TextTable::Row& row) {
    return std::all_of(row.cells().begin() + table.label_columns(), row.cells().end(),
                       [](const Cell& cell) { return cell.text().empty(); });
  };
  auto& rows = *table.mutable_rows();
  rows.erase(std::ranges::remove_if(rows, is_blank).begin(), rows.end());
}

}  // namespace

v1::TextTable ComponentTable(const v1::ModelSpec& model, const Estimates& estimates,
                             TableContent content, const std::string& corner,
                             const Names& headings) {
  const int components = RolesOf(model).components();
  const int shown = std::min(components, kMaxComponents);
  v1::TextTable table;
  table.set_label_columns(2);
  table.set_columns_across(estimates.has_errors() ? kComponentsAcrossWithErrors
                                                  : kComponentsAcross);
  table.set_is_partial(shown < components);
  if (shown > 1) {
    AddCells({corner, ""}, *table.mutable_header());
    for (int k = 0; k < shown; ++k) {
      Cell& heading = *table.mutable_header()->add_cells();
      heading.set_text(headings[k]);
      heading.set_colour(k);
    }
  }
  TableWriter(estimates, content, shown, table).AddModel(model);
  if (content == TableContent::kIntervals) {
    // The table of estimates has said so.
    table.set_is_partial(false);
    RemoveBlankRows(table);
  }
  return table;
}

}  // namespace emfold
