#ifndef EMFOLD_TESTS_SUPPORT_MODEL_TEXT_H_
#define EMFOLD_TESTS_SUPPORT_MODEL_TEXT_H_

#include <string>

#include "worker/model/file/model_file.h"

namespace emfold {

// A whole model.json.
inline std::string ModelText(const v1::ModelSpec& spec, const RunningStatistics& running = {},
                             const v1::FittedData& fitted_data = {}) {
  std::string text;
  WriteModelFile(spec, running, fitted_data, [&text](absl::string_view piece) {
    text.append(piece.data(), piece.size());
    return true;
  });
  return text;
}

}  // namespace emfold

#endif  // EMFOLD_TESTS_SUPPORT_MODEL_TEXT_H_
