#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_SUMMARY_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_SUMMARY_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

// An expanded spec's structure in the model language, without values, cut short if it is long.
std::string Summarise(const v1::ModelSpec& spec);

// "family(a, b)".
std::string WriteCall(absl::string_view family, const std::vector<std::string>& arguments);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_SUMMARY_H_
