// The text of `emfold show`: every parameter of a model, as an indented tree of tables.
#ifndef EMFOLD_SERVER_FIT_SUMMARIES_PARAMETER_TREE_H_
#define EMFOLD_SERVER_FIT_SUMMARIES_PARAMETER_TREE_H_

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "emfold/v1/model.pb.h"
#include "server/fit/summaries/estimates.h"
#include "server/fit/summaries/transitions.h"

namespace emfold {

// The text is larger than the model, so it goes to `write` in pieces and is never held whole.
// Writing ends early if that returns false. The statistics tell which transitions no step informs.
void WriteParameterTree(const v1::ModelSpec& model, const Estimates& estimates,
                        const NodeStatistics& statistics,
                        absl::FunctionRef<bool(absl::string_view)> write);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SUMMARIES_PARAMETER_TREE_H_
