#include "worker/model/file/fitted_data_json.h"

#include <array>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/suggestion.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

using Json = nlohmann::json;
// The names of an enum's values, from 1.
using Words = std::array<const char*, 3>;

constexpr Words kDateOrders = {"dmy", "mdy", "ymd"};
constexpr Words kTypes = {"number", "text", "boolean"};

template <typename Enum>
absl::StatusOr<Enum> ReadWord(const Json& json, const Words& words) {
  for (int value = 1; const char* word : words) {
    if (json == word) return static_cast<Enum>(value);
    ++value;
  }
  return BadInput("expected one of ", absl::StrJoin(words, ", "));
}

absl::Status ReadLabelTypes(const Json& json, v1::FittedData& fitted) {
  if (!json.is_object()) return BadInput("expected an object, but found ", json.type_name());
  for (const auto& [column, word] : json.items()) {
    EMFOLD_ASSIGN_OR_RETURN((*fitted.mutable_label_types())[column],
                            ReadWord<v1::Column::Type>(word, kTypes));
  }
  return absl::OkStatus();
}

absl::Status ReadMember(const std::string& key, const Json& json, v1::FittedData& fitted) {
  if (key == "label_types") return ReadLabelTypes(json, fitted);
  if (key == "date_order") {
    EMFOLD_ASSIGN_OR_RETURN(const auto order,
                            ReadWord<v1::ReadOptions::DateOrder>(json, kDateOrders));
    fitted.set_date_order(order);
  } else if (key == "one_sequence") {
    if (!json.is_boolean()) return BadInput("expected true or false, but found ", json.type_name());
    fitted.set_one_sequence(json.get<bool>());
  } else if (key == "group_by" || key == "order_by") {
    if (!json.is_string()) return BadInput("expected text in quotes, but found ", json.type_name());
    json.get_to(key == "group_by" ? *fitted.mutable_group_by() : *fitted.mutable_order_by());
  } else {
    const std::vector<std::string> known = {"group_by", "one_sequence", "order_by", "date_order",
                                            "label_types"};
    return BadInput("there is no such key; ", KeywordHint(key, known));
  }
  return absl::OkStatus();
}

}  // namespace

Json FittedDataAsJson(const v1::FittedData& fitted) {
  Json json = Json::object();
  if (!fitted.group_by().empty()) json["group_by"] = fitted.group_by();
  if (fitted.one_sequence()) json["one_sequence"] = true;
  if (!fitted.order_by().empty()) json["order_by"] = fitted.order_by();
  if (fitted.date_order() != v1::ReadOptions::DATE_ORDER_UNSPECIFIED)
    json["date_order"] = kDateOrders.at(fitted.date_order() - 1);
  for (const auto& [column, type] : fitted.label_types())
    json["label_types"][column] = kTypes.at(type - 1);
  return json;
}

absl::Status ReadFittedData(const Json& json, v1::FittedData& fitted) {
  if (!json.is_object()) return BadInput("expected an object, but found ", json.type_name());
  for (const auto& [key, value] : json.items())
    EMFOLD_RETURN_IF_ERROR(InContext(Quoted(key), ReadMember(key, value, fitted)));
  if (fitted.one_sequence() && !fitted.group_by().empty())
    return BadInput("one_sequence and group_by exclude each other; keep one");
  return absl::OkStatus();
}

}  // namespace emfold
