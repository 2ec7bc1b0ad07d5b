// The types of value that a setting of the model language can have.
//
// The parser, the checks, model.json and Python's functions know only the five shapes below. All
// else that they need comes from a ValueType, so a new type is one more constant in this file.
#ifndef EMFOLD_WORKER_MODEL_NODE_VALUE_TYPE_H_
#define EMFOLD_WORKER_MODEL_NODE_VALUE_TYPE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "absl/strings/string_view.h"

namespace emfold {

// One value, as model.json holds it. A spec holds it as text.
using ScalarValue = std::variant<double, bool, std::string>;

// The canonical text, so that equal values compare equal in a spec.
std::string ToText(const ScalarValue& value);

struct ValueType {
  enum class Shape : uint8_t {
    // One word or number: period=360.
    kScalar,
    // Scalars in brackets, which a list of one may leave out: tie=[mean, variance].
    kList,
    // A number, or nested lists of numbers: prior_mean=[0, 5].
    kArray,
    // Another model: length=poisson.
    kModel,
    // Columns, patterns and factors, kept in ModelSpec::given: given=[a, b*, factor(c)].
    kPredictors,
  };

  Shape shape;
  // Reads a scalar, or one item of a list. Gives nothing if the text is not valid. The result
  // decides whether model.json has quotes, so one type may accept both numbers and names.
  std::optional<ScalarValue> (*read)(absl::string_view text) = nullptr;
  // What `read` accepts. It ends the sentence "expected ...".
  absl::string_view description;
  // The keyword's annotation in Python. client/python/emfold/_spec.py defines the aliases.
  absl::string_view python_type;
};

namespace value_types {

// A whole number from 1 up.
extern const ValueType kCount;
// That, or the name of a column.
extern const ValueType kCountOrColumn;
extern const ValueType kColumn;
extern const ValueType kNumber;
extern const ValueType kPositiveNumber;
extern const ValueType kBoolean;
// One of the setting's own `words`.
extern const ValueType kWord;
// Any text.
extern const ValueType kName;
// A list of texts, no two of them equal.
extern const ValueType kLabels;
// A list of the node's own parameters.
extern const ValueType kParameterNames;
// One number for each node, 0 or more.
extern const ValueType kAmount;
// Numbers with the shape and the domain of the parameter that the setting is about.
extern const ValueType kParameterValue;
extern const ValueType kModel;
extern const ValueType kPredictors;

}  // namespace value_types
}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_VALUE_TYPE_H_
