// What to tell someone whose model has an unknown name in it.
//
// Most such names are not misspellings. They are what scikit-learn, hmmlearn, SciPy or R calls the
// same thing, so the hint shows how the model language says it. The parser, the checks and the
// reader of model.json call these.
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_HINTS_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_HINTS_H_

#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "emfold/v1/dataset.pb.h"
#include "emfold/v1/model.pb.h"
#include "proto/cpp/support/suggestion.h"
#include "worker/model/node/family.h"

namespace emfold {

// Other tools' names for a family, for a setting or a parameter, and for a setting's word.
std::span<const WrongGuess> FamilyGuesses();
std::span<const WrongGuess> SettingGuesses();
std::span<const WrongGuess> WordGuesses();

// As FindFamily, but the error ends with a hint.
absl::StatusOr<const Family*> FindFamilyOrHint(absl::string_view name);

// For a name before "=" that is not among the node's `known` settings and parameters. This and the
// next also notice a name that belongs on another node, as in mixture(3, mvn(x, y), form=diagonal),
// and so require that the node's children have registered families.
std::string SettingHint(const v1::ModelSpec& node, absl::string_view unknown,
                        std::span<const std::string> known);

// For a name in tie= or fixed= that is no parameter of the node.
std::string ParameterHint(const v1::ModelSpec& node, absl::string_view unknown);

// Refuses a family that other tools' users would apply to this column by mistake. That is logistic
// on a column of 0 and 1, where they mean a logistic regression.
absl::Status CheckForMistakenFamily(const Family& family, const v1::Column& column);

inline constexpr const char* kFormulaHint =
    "a model is not a formula; write y ~ x1 + x2 as regression(y, x1, x2), and a mixture of them "
    "as mixture(2, regression(y, x1, x2))";

// What to write in place of a parameter that only follows from the others, as `weights` does beside
// given=. Nothing for any other name.
std::optional<std::string> DerivedHint(const v1::ModelSpec& node, absl::string_view name);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_HINTS_H_
