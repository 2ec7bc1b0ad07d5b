// Settings whose value lists alternatives for a fit to try: form=auto, form=[EEE, VVV] and
// factors=1..4. A spec keeps such a value as text, in the place of a single one. The parser checks
// it, and ChooseCounts makes a spec for each alternative.
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_ALTERNATIVES_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_ALTERNATIVES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/node/setting.h"

namespace emfold {

// Whether the text stands for alternatives, and not for one value of the setting.
bool ListsAlternatives(const Setting& setting, absl::string_view text);

// Whether any setting of any node does.
bool HasAlternatives(const v1::ModelSpec& spec);

// The values, of which there is at least one. Requires ListsAlternatives.
absl::StatusOr<std::vector<std::string>> ReadAlternatives(const Setting& setting,
                                                          absl::string_view text);

// Gives one name to the forms that are the same model. Equal and variable mean the same if there is
// one component, and a single column has no shape and no orientation.
v1::ModelSpec WithCanonicalForms(v1::ModelSpec spec);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_ALTERNATIVES_H_
