#include "worker/model/distribution.h"

#include <cmath>
#include <string>
#include <utility>

#include "proto/support/status.h"
#include "proto/support/text.h"
#include "worker/model/language/expand.h"

namespace emfold {

absl::StatusOr<std::shared_ptr<const Distribution>> Distribution::Build(v1::ModelSpec spec) {
  EMFOLD_ASSIGN_OR_RETURN(spec, Expand(std::move(spec), {}));
  EMFOLD_ASSIGN_OR_RETURN(std::shared_ptr<const Model> model, Model::Build(std::move(spec)));
  EMFOLD_RETURN_IF_ERROR(model->CheckComplete());
  return std::shared_ptr<const Distribution>(new Distribution(std::move(model)));
}

Distribution::Distribution(std::shared_ptr<const Model> model)
    : model_(std::move(model)), parameters_(model_->sizes().parameters) {
  model_->ApplyStartingValues(parameters_);
  coefficients_ = model_->Prepare(parameters_);
}

v1::Table Distribution::Sample(uint64_t seed, Range rows) const {
  v1::Table table;
  struct Output {
    v1::TableColumn* column = nullptr;
    // Unlike components may read one column as numbers and as labels.
    bool as_text = false;
  };
  absl::flat_hash_map<std::string, Output> outputs;
  for (const Input& input : model_->inputs()) {
    Output& output = outputs[input.column];
    if (output.column == nullptr) output.column = table.add_columns();
    output.column->set_name(input.column);
    output.as_text = output.as_text || input.family->reads_labels;
  }
  std::vector<Output> output_of_input;
  for (const Input& input : model_->inputs()) output_of_input.push_back(outputs[input.column]);

  std::vector<std::pair<int, DrawnCell>> cells;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    cells.clear();
    Draw draw = {.parameters = parameters_.data(),
                 .coefficients = coefficients_.data(),
                 .random = KeyedRandom(seed).For(row),
                 .cells = cells};
    model_->root().Sample(0, draw);
    for (const auto& [input, cell] : cells) {
      const Output& output = output_of_input[input];
      if (!output.as_text) {
        output.column->add_numbers(cell.number);
      } else if (cell.label != nullptr) {
        output.column->add_texts(*cell.label);
      } else {
        output.column->add_texts(std::isnan(cell.number) ? "" : FormatNumber(cell.number));
      }
    }
  }
  return table;
}

}  // namespace emfold
