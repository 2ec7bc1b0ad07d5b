// The settings of the model language: each name=value of a node, other than a starting value.
//
// A setting is one row of the table in setting_table.cc. The parser, the checks, Expand, the
// summary, model.json and Python's functions all read that table, and have no list of their own.
// docs/development.md says how to add a row.
#ifndef EMFOLD_WORKER_MODEL_NODE_SETTING_H_
#define EMFOLD_WORKER_MODEL_NODE_SETTING_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/node/family.h"
#include "worker/model/node/parameter.h"
#include "worker/model/node/value_type.h"

namespace emfold {

using TextList = google::protobuf::RepeatedPtrField<std::string>;

struct Setting {
  // What happens to an option that a spec leaves out.
  enum class IfAbsent : uint8_t { kStaysAbsent, kDefaultIsWritten, kRefused };

  // The accessors of a field of ModelSpec.
  template <typename Value>
  struct Field {
    const Value& (v1::ModelSpec::*get)() const = nullptr;
    Value* (v1::ModelSpec::*get_mutable)() = nullptr;
  };

  // With `applies_to_parameter`, $0 stands for the parameter's name, here and in `help`.
  std::string name;
  const ValueType* type;
  // One or two sentences for Python's docstrings.
  absl::string_view help;
  // For value_types::kWord.
  std::vector<std::string> words;
  absl::string_view default_value;
  IfAbsent if_absent = IfAbsent::kStaysAbsent;

  // Which nodes take it. With neither rule, they are those whose Family::settings names it.
  bool (*applies)(const Family& family, const v1::ModelSpec& node) = nullptr;
  // Makes the row one setting for each parameter that passes.
  bool (*applies_to_parameter)(const ParameterInfo& parameter) = nullptr;

  // Where a spec keeps it. A list needs a field. A scalar with no field is an "option", and is kept
  // in ModelSpec::options. An array is kept in ModelSpec::priors, and a model is the last child.
  Field<std::string> scalar_field;
  Field<TextList> list_field;

  // Whether it is written first and with no name, as the K of lda(K, tokens) is.
  bool is_positional = false;
  // Whether it changes what the parameters mean, so that nodes that share them must agree on it.
  bool must_match_to_share = false;
  // Whether it restricts the fit, and leaves the distribution as it is.
  bool is_constraint = false;
  // Its key in model.json, if a parameter has the same name. Both can then be written.
  absl::string_view file_key;

  bool is_list() const { return type->shape == ValueType::Shape::kList; }
  bool is_option() const {
    return type->shape == ValueType::Shape::kScalar && scalar_field.get == nullptr;
  }
};

// The table, in the order of model.json.
std::span<const Setting> AllSettings();

// Null if no row has that name.
const Setting* FindSetting(absl::string_view name);

// False for a row with `applies_to_parameter`, which only SettingsOf can name.
bool TakesSetting(const Family& family, const v1::ModelSpec& node, const Setting& setting);

// A setting as one node takes it.
struct NodeSetting {
  // Such as "prior_mean", where the row has "prior_$0".
  std::string name;
  const Setting* row;
  // For a row with `applies_to_parameter`.
  std::optional<ParameterInfo> parameter;
};

// All that a node takes, in the table's order. Those about one parameter come last, side by side.
std::vector<NodeSetting> SettingsOf(const Family& family, const v1::ModelSpec& node);

// The text of a scalar, or null if the node does not give it.
const std::string* FindScalar(const v1::ModelSpec& node, const Setting& setting);
std::string& MutableScalar(v1::ModelSpec& node, const Setting& setting);

// The text of a scalar, or else its default. Requires that the table has the name.
absl::string_view SettingOrDefault(const v1::ModelSpec& node, absl::string_view name);

inline const TextList& ListOf(const v1::ModelSpec& node, const Setting& setting) {
  return (node.*setting.list_field.get)();
}
inline TextList& MutableList(v1::ModelSpec& node, const Setting& setting) {
  return *(node.*setting.list_field.get_mutable)();
}

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_SETTING_H_
