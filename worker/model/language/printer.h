// Writes a spec in the model language, so that ParseSpec gives it back. The table of candidates and
// `chosen_spec` use it. For a short description that need not be parsed, see summary.h.
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_PRINTER_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_PRINTER_H_

#include <string>

#include "emfold/v1/model.pb.h"

namespace emfold {

// The spec is not expanded, and may have patterns, ranges, alternatives and autos. The levels of a
// factor are left out, because the language takes them from the data. It has no way to write a
// pattern that needs quotes, which comes out as a name.
std::string PrintSpec(const v1::ModelSpec& spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_PRINTER_H_
