#include "server/fit/search/model_traits.h"

#include <algorithm>
#include <cstdint>
#include <iterator>

namespace emfold {
namespace {

// With fewer observations for each component and column, any start separates the rows.
constexpr int64_t kRowsToShowSeparation = 3;

}  // namespace

int MaxComponents(const Model& model) {
  int largest = 1;
  for (const auto& node : model.nodes()) largest = std::max(largest, node->components());
  return largest;
}

bool SuitsShortCut(const Model& model, const DataSummary& data) {
  const Node& root = model.root();
  return std::ranges::count_if(model.nodes(),
                               [](const auto& node) { return node->components() > 0; }) == 1 &&
         root.components() > 1 &&
         std::ranges::any_of(model.inputs(),
                             [](const Input& input) { return !input.use.as_labels; }) &&
         data.RowsOf(root) >=
             kRowsToShowSeparation * root.components() * std::ssize(model.inputs());
}

bool HasClosedForm(const Model& model, const DataSummary& data) {
  const auto reads_labels = [](const Input& input) { return input.use.as_labels; };
  return !model.HasChoice() && !model.TakesNewtonSteps() &&
         std::ranges::all_of(model.inputs(), reads_labels) &&
         std::ranges::none_of(data.inputs, &ColumnSummary::has_missing);
}

}  // namespace emfold
