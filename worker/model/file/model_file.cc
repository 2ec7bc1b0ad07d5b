#include "worker/model/file/model_file.h"

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "nlohmann/json.hpp"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/suggestion.h"
#include "proto/cpp/support/text.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/file/fitted_data_json.h"
#include "worker/model/file/uncertainty_json.h"
#include "worker/model/language/hints.h"
#include "worker/model/language/limits.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/setting.h"

namespace emfold {
namespace {

using Json = nlohmann::json;

absl::Status ReadText(const Json& json, std::string& text) {
  if (!json.is_string()) return BadInput("expected text in quotes, but found ", json.type_name());
  text = json.get<std::string>();
  return absl::OkStatus();
}

absl::Status ReadTexts(const Json& json, TextList& texts) {
  if (!json.is_array()) return BadInput("expected a list, but found ", json.type_name());
  for (const Json& item : json) EMFOLD_RETURN_IF_ERROR(ReadText(item, *texts.Add()));
  return absl::OkStatus();
}

absl::Status ReadNumbers(const Json& json, int axis, v1::Parameter& parameter) {
  if (axis == parameter.shape_size()) {
    if (!json.is_number()) return BadInput("expected a number, but found ", json.type_name());
    parameter.add_values(json.get<double>());
    return absl::OkStatus();
  }
  if (!json.is_array() || std::ssize(json) != parameter.shape(axis)) {
    return BadInput("its lists differ in length");
  }
  for (const Json& item : json) EMFOLD_RETURN_IF_ERROR(ReadNumbers(item, axis + 1, parameter));
  return absl::OkStatus();
}

// The first item of each list gives the shape, and ReadNumbers holds the rest to it.
absl::Status ReadArray(const std::string& name, const Json& json, v1::Parameter& parameter) {
  parameter.set_name(name);
  for (const Json* list = &json;
       list->is_array() && !list->empty() && parameter.shape_size() < kMaxDepth;
       list = &list->front()) {
    parameter.add_shape(static_cast<int>(list->size()));
  }
  return ReadNumbers(json, 0, parameter);
}

absl::Status ReadColumns(const Json& json, v1::ModelSpec& spec) {
  TextList names;
  EMFOLD_RETURN_IF_ERROR(ReadTexts(json, names));
  for (const std::string& name : names) spec.add_columns()->set_name(name);
  return absl::OkStatus();
}

// A spec holds an option as text, which CheckWellFormed checks against the setting's type.
absl::Status ReadScalar(const Setting& setting, const Json& json, v1::ModelSpec& spec) {
  std::string& text = MutableScalar(spec, setting);
  if (!setting.is_option() || (!json.is_number() && !json.is_boolean()))
    return ReadText(json, text);
  text = json.is_number() ? FormatNumber(json.get<double>()) : json.dump();
  return absl::OkStatus();
}

absl::Status ReadGiven(const Json& json, v1::ModelSpec& spec) {
  TextList names;
  EMFOLD_RETURN_IF_ERROR(ReadTexts(json, names));
  for (const std::string& name : names) spec.add_given()->mutable_column()->set_name(name);
  return absl::OkStatus();
}

// It needs `given`, or the columns of a regression.
absl::Status ReadLevels(const Json& json, v1::ModelSpec& spec) {
  if (!json.is_object()) return BadInput("expected an object, but found ", json.type_name());
  if (IsRegression(spec) && spec.given().empty()) {
    for (int j = 1; j < spec.columns_size(); ++j) {
      if (json.contains(spec.columns(j).name()))
        *spec.add_given()->mutable_column() = spec.columns(j);
    }
  }
  for (const auto& item : json.items()) {
    if (FindPredictor(spec, item.key()) == nullptr)
      return BadInput(Quoted(item.key()), " is not among the predictors");
  }
  for (v1::Predictor& predictor : *spec.mutable_given()) {
    const auto levels = json.find(predictor.column().name());
    if (levels == json.end()) continue;
    predictor.set_is_factor(true);
    EMFOLD_RETURN_IF_ERROR(ReadTexts(*levels, *predictor.mutable_levels()));
  }
  return absl::OkStatus();
}

// The names only label the coefficients, so an edit that reorders them must not pass unnoticed.
absl::Status CheckTermNames(const Json& json, const v1::ModelSpec& spec) {
  TextList written;
  EMFOLD_RETURN_IF_ERROR(ReadTexts(json, written));
  if (written.size() == CountTerms(spec) && std::ranges::equal(written, TermNames(spec))) {
    return absl::OkStatus();
  }
  return BadInput(
      "they do not match the predictors and their levels, which give the order of the "
      "coefficients; correct them, or delete the key");
}

// The scalar setting that a key gives, or null. "initial" is one only if its value is a word.
const Setting* FindScalarSetting(const std::string& key, const Json& json,
                                 const v1::ModelSpec& spec) {
  for (const Setting& setting : AllSettings()) {
    if (setting.type->shape != ValueType::Shape::kScalar) continue;
    const bool is_named = setting.file_key.empty() ? key == setting.name
                                                   : key == setting.file_key ||
                                                         (key == setting.name && json.is_string());
    if (is_named && TakesSetting(FamilyOf(spec), spec, setting)) return &setting;
  }
  return nullptr;
}

// Reads the keys that decide which parameters a node has, and so must come first. Returns them.
absl::StatusOr<std::set<std::string>> ReadStructure(const Json& json, v1::ModelSpec& spec) {
  std::set<std::string> keys;
  for (const auto& [key, read_member] :
       {std::pair("columns", &ReadColumns), std::pair(kGivenSetting, &ReadGiven),
        std::pair("levels", &ReadLevels)}) {
    if (!json.contains(key)) continue;
    EMFOLD_RETURN_IF_ERROR(InContext(Quoted(key), read_member(json[key], spec)));
    keys.insert(key);
  }
  for (const auto& [key, value] : json.items()) {
    const Setting* setting = FindScalarSetting(key, value, spec);
    if (setting == nullptr) continue;
    EMFOLD_RETURN_IF_ERROR(InContext(Quoted(key), ReadScalar(*setting, value, spec)));
    keys.insert(key);
  }
  return keys;
}

// A list, a parameter or a prior.
absl::Status ReadMember(const std::string& key, const Json& json, v1::ModelSpec& spec) {
  // An empty list is valid on any node, so it is CheckWellFormed that refuses a misplaced one.
  if (const Setting* setting = FindSetting(key); setting != nullptr && setting->is_list())
    return ReadTexts(json, MutableList(spec, *setting));
  std::vector<std::string> known = ParameterNames(spec);
  if (std::ranges::count(known, key) > 0) return ReadArray(key, json, *spec.add_parameters());
  const Family& family = FamilyOf(spec);
  for (const NodeSetting& setting : SettingsOf(family, spec)) {
    if (setting.name == key) return ReadArray(key, json, *spec.add_priors());
    known.push_back(setting.name);
  }
  known.emplace_back(family.has_children() ? ChildrenKey(family) : "columns");
  return BadInput(family.name, " has no such key; ", KeywordHint(key, known));
}

absl::Status ReadNode(const Json& json, int depth, v1::ModelSpec& spec) {
  if (depth > kMaxDepth + 1) return BadInput("models nest at most ", kMaxDepth, " deep");
  if (!json.is_object() || !json.contains("family")) {
    return BadInput("expected an object with the key \"family\"");
  }
  EMFOLD_RETURN_IF_ERROR(InContext("family", ReadText(json["family"], *spec.mutable_family())));
  EMFOLD_ASSIGN_OR_RETURN(const Family* family, FindFamilyOrHint(spec.family()));
  EMFOLD_ASSIGN_OR_RETURN(const std::set<std::string> done, ReadStructure(json, spec));
  for (const auto& [key, value] : json.items()) {
    if (key == "family" || key == "terms" || done.contains(key)) continue;
    if (key == "length" && family->takes_length()) continue;
    if (!family->has_children() || key != ChildrenKey(*family)) {
      EMFOLD_RETURN_IF_ERROR(InContext(Quoted(key), ReadMember(key, value, spec)));
      continue;
    }
    if (!value.is_array()) return BadInput(key, ": expected a list, but found ", value.type_name());
    for (const Json& child : value) {
      const std::string place = absl::StrCat(key, "[", spec.children_size(), "]");
      EMFOLD_RETURN_IF_ERROR(InContext(place, ReadNode(child, depth + 1, *spec.add_children())));
    }
  }
  if (json.contains("terms"))
    EMFOLD_RETURN_IF_ERROR(InContext(Quoted("terms"), CheckTermNames(json["terms"], spec)));
  if (!family->takes_length()) return absl::OkStatus();
  if (spec.children_size() != 1) return BadInput("of: expected a list of one model");
  return json.contains("length")
             ? InContext("length", ReadNode(json["length"], depth + 1, *spec.add_children()))
             : absl::OkStatus();
}

// The key "running". Gives nothing if any part of it is damaged.
std::optional<RunningStatistics> ReadRunning(const Json& json) {
  constexpr double kMaxUpdates = 1e15;
  try {
    RunningStatistics running = {.rows = json.at("rows"),
                                 .effective_rows = json.at("effective_rows"),
                                 .nodes = json.at("statistics"),
                                 .checksums = json.value("checksums", std::vector<uint32_t>())};
    for (const auto& [name, moments] : json.at("columns").items())
      running.columns[name] = {.mean = moments.at(0),
                               .variance = moments.at(1),
                               .resolution = moments.size() > 2 ? moments.at(2).get<double>() : 0};
    const double updates = json.at("updates");
    if (running.rows <= 0 || running.effective_rows <= 0 || updates < 0 || updates > kMaxUpdates)
      return std::nullopt;
    running.updates = static_cast<int64_t>(updates);
    return running;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

absl::StatusOr<Json> Parse(const std::string& text) {
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    // What follows the library's own tag gives the line and the column.
    const absl::string_view what = error.what();
    return BadInput("it is not JSON (", Printable(what.substr(what.find(' ') + 1, 160)),
                    "); use a file that `emfold fit --output` wrote");
  }
}

absl::Status CheckHead(Json& json) {
  if (!json.is_object() || json["format"] != kModelFileFormat) {
    return BadInput("it lacks \"format\": ", Json(kModelFileFormat).dump(),
                    "; use a file that `emfold fit --output` wrote");
  }
  const Json& version = json["version"];
  if (!version.is_number() || version < 1) {
    return BadInput("its \"version\" must be a number from 1 up");
  }
  if (version > kModelFileVersion) {
    return BadInput("it has version ", version.dump(), ", but this emfold reads up to ",
                    kModelFileVersion, "; upgrade emfold");
  }
  return absl::OkStatus();
}

absl::StatusOr<ModelFile> ReadModel(Json& json) {
  ModelFile file;
  if (json.contains("running")) {
    std::optional<RunningStatistics> running = ReadRunning(json["running"]);
    if (!running)
      return BadInput(
          "its running statistics are damaged; delete the key \"running\", which only updates "
          "need");
    file.running = *std::move(running);
  }
  if (json.contains("fitted_data")) {
    EMFOLD_RETURN_IF_ERROR(
        InContext("fitted_data", ReadFittedData(json["fitted_data"], file.fitted_data)));
  }
  const Json uncertainty = std::move(json["uncertainty"]);
  for (const char* key : {"format", "version", "fitted_data", "running", "uncertainty"})
    json.erase(key);
  EMFOLD_RETURN_IF_ERROR(ReadNode(json, 1, file.spec));
  if (!uncertainty.is_null()) {
    const Json& model = json;
    EMFOLD_ASSIGN_OR_RETURN(file.uncertainty, ReadUncertainty(uncertainty, model, file.spec));
  }
  return file;
}

absl::StatusOr<ModelFile> ReadGroup(Json& json) {
  if (!json.is_object() || json.size() != 2 || !json.contains("by") || !json.contains("model"))
    return BadInput(R"(expected an object with the keys "by" and "model")");
  EMFOLD_RETURN_IF_ERROR(InContext("model", CheckHead(json["model"])));
  EMFOLD_ASSIGN_OR_RETURN(ModelFile group, ReadModel(json["model"]));
  EMFOLD_RETURN_IF_ERROR(InContext("by", ReadText(json["by"], group.by)));
  return group;
}

absl::StatusOr<ModelFile> ReadGroups(Json& json) {
  ModelFile file;
  EMFOLD_RETURN_IF_ERROR(InContext("by", ReadText(json["by"], file.by)));
  if (json.contains("fitted_data")) {
    EMFOLD_RETURN_IF_ERROR(
        InContext("fitted_data", ReadFittedData(json["fitted_data"], file.fitted_data)));
  }
  Json groups = std::move(json["groups"]);
  for (const char* key : {"format", "version", "by", "fitted_data", "groups"}) json.erase(key);
  if (!json.empty()) return BadInput("a file of groups has no key ", Quoted(json.begin().key()));
  if (file.by.empty() || !groups.is_array() || groups.empty())
    return BadInput(R"("by" must name a column, and "groups" must list at least one group)");
  std::set<std::string> values;
  for (Json& each : groups) {
    absl::StatusOr<ModelFile> group = ReadGroup(each);
    EMFOLD_RETURN_IF_ERROR(
        InContext(absl::StrCat("groups[", file.groups.size(), "]"), group.status()));
    if (!values.insert(group->by).second)
      return BadInput("two groups are for ", Quoted(group->by), "; delete one");
    file.groups.push_back(*std::move(group));
  }
  return file;
}

}  // namespace

const char* ChildrenKey(const Family& family) {
  if (family.kind == Family::Kind::kWrapper) return "of";
  if (family.kind != Family::Kind::kChoice) return "fields";
  return family.has_steps() ? "states" : "components";
}

int64_t BytesToReadModelFile(absl::string_view part) {
  // A comma stands for a value, a quote for half a string, and the brackets for a list and a node.
  // Each is held twice: as parsed JSON, and in the spec.
  constexpr std::array<std::pair<char, int64_t>, 4> kBytesPerSign = {
      {{',', 32}, {'"', 48}, {'[', 100}, {'{', 400}}};
  int64_t bytes = std::ssize(part);
  for (const auto& [sign, each] : kBytesPerSign) bytes += each * std::ranges::count(part, sign);
  return bytes;
}

absl::StatusOr<ModelFile> ReadModelFile(std::string text) {
  EMFOLD_ASSIGN_OR_RETURN(Json json, Parse(std::exchange(text, {})));
  EMFOLD_RETURN_IF_ERROR(CheckHead(json));
  return json.contains("groups") ? ReadGroups(json) : ReadModel(json);
}

}  // namespace emfold
