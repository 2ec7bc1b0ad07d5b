#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_PARSER_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_PARSER_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

// Compiles the model language. It checks names and syntax; Expand and Model::Build check the rest,
// for specs that arrive as messages too.
absl::StatusOr<v1::ModelSpec> ParseSpec(absl::string_view source);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_PARSER_H_
