#include "client/cli/component_table.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "client/cli/terminal.h"
#include "proto/support/text.h"

namespace emfold {
namespace {

constexpr int kComponentsAcross = 6;
constexpr int kMostComponents = 36;
constexpr size_t kMostLines = 48;
constexpr int kMostCategories = 6;

std::string Rounded(double value) {
  // A large value, such as a timestamp, differs from its neighbours only in its last digits.
  if (std::abs(value) >= 1e4 && std::abs(value) < 1e15) return absl::StrFormat("%.1f", value);
  return absl::StrFormat("%.5g", value);
}

std::string Share(double probability) { return absl::StrFormat("%.4f", probability); }

// Lines are named by a column and a parameter, and come in the order in which they first appear.
class Lines {
 public:
  explicit Lines(int components) : components_(components) {}

  void Set(const std::string& subject, const std::string& parameter, int component,
           std::string cell) {
    const auto [entry, is_new] = line_of_.try_emplace({subject, parameter}, lines_.size());
    if (is_new) {
      lines_.push_back({Printable(subject), Printable(parameter)});
      lines_.back().resize(2 + components_);
    }
    lines_[entry->second][2 + component] = std::move(cell);
  }

  void AddNode(const v1::ModelSpec& node, const std::string& prefix, int component) {
    const bool is_mixture = node.family() == "mixture";
    for (const v1::Parameter& parameter : node.parameters()) {
      if (is_mixture || !node.columns().empty()) break;
      Set(prefix + FirstColumn(node), parameter.name(), component, Share(parameter.values(0)));
    }
    for (int k = 0; k < node.children_size(); ++k) {
      const std::string inner = is_mixture ? absl::StrFormat("%s[%d] ", prefix, k) : prefix;
      if (is_mixture) {
        Set(inner + FirstColumn(node), "weight", component, Share(node.parameters(0).values(k)));
      }
      AddNode(node.children(k), inner, component);
    }
    for (int j = 0; j < node.columns_size(); ++j) {
      const std::string subject = prefix + node.columns(j).name();
      if (node.categories().empty()) {
        AddColumn(node, j, subject, component);
      } else {
        AddCategories(node, subject, component);
      }
    }
  }

  std::string Render() {
    is_partial_ = is_partial_ || lines_.size() > kMostLines || components_ > kMostComponents;
    lines_.resize(std::min(lines_.size(), kMostLines));
    std::string text;
    for (int first = 0; first < std::min(components_, kMostComponents);
         first += kComponentsAcross) {
      text += "\n" + RenderComponents(first, std::min(components_, first + kComponentsAcross));
    }
    return text +
           (is_partial_ ? "\n`emfold show` prints the parameters that this leaves out.\n" : "");
  }

 private:
  static const std::string& FirstColumn(const v1::ModelSpec& node) {
    return node.columns().empty() ? FirstColumn(node.children(0)) : node.columns(0).name();
  }

  void AddColumn(const v1::ModelSpec& node, int column, const std::string& subject, int component) {
    for (const v1::Parameter& parameter : node.parameters()) {
      // A number serves every column, and a matrix shows its diagonal.
      const int step =
          parameter.shape_size() == 2 ? parameter.shape(1) + 1 : parameter.shape_size();
      is_partial_ = is_partial_ || step > 2;
      Set(subject, parameter.name() == "covariance" ? "variance" : parameter.name(), component,
          Rounded(parameter.values(column * step)));
    }
  }

  void AddCategories(const v1::ModelSpec& node, const std::string& subject, int component) {
    const auto& probabilities = node.parameters(0).values();
    std::vector<int> shown(node.categories_size());
    std::iota(shown.begin(), shown.end(), 0);
    if (shown.size() > kMostCategories) {
      std::ranges::stable_sort(shown, std::greater(), [&](int j) { return probabilities[j]; });
      shown.resize(kMostCategories / 2);
      is_partial_ = true;
    }
    for (const int j : shown)
      Set(subject, "= " + node.categories(j), component, Share(probabilities[j]));
  }

  std::string RenderComponents(int first, int end) const {
    TextRows rows;
    if (components_ > 1) {
      rows.push_back({"component", ""});
      for (int k = first; k < end; ++k) rows[0].push_back(std::to_string(k));
    }
    for (const auto& line : lines_) {
      rows.push_back({line[0], line[1]});
      rows.back().insert(rows.back().end(), line.begin() + 2 + first, line.begin() + 2 + end);
    }
    return Tabulate(rows, 2);
  }

  int components_;
  TextRows lines_;
  std::map<std::pair<std::string, std::string>, size_t> line_of_;
  bool is_partial_ = false;
};

}  // namespace

std::string ComponentTable(const v1::ModelSpec& model) {
  if (model.family() != "mixture") {
    Lines lines(1);
    lines.AddNode(model, "", 0);
    return lines.Render();
  }
  Lines lines(model.children_size());
  for (int k = 0; k < std::min(model.children_size(), kMostComponents); ++k) {
    lines.Set("weight", "", k, Share(model.parameters(0).values(k)));
    lines.AddNode(model.children(k), "", k);
  }
  return lines.Render();
}

}  // namespace emfold
