// Prints the families and their settings as JSON. It is a tool of the build, and is not installed.
//
// The clients cannot link the registry, and the Python package must install with no server at
// hand. So client/generate_language.py turns this output into source files that are committed.
#include <algorithm>
#include <iostream>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/substitute.h"
#include "nlohmann/json.hpp"
#include "proto/cpp/support/fit_guesses.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/file/model_file.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/setting.h"

namespace emfold {
namespace {

using Json = nlohmann::json;

Json DescribeSetting(const NodeSetting& setting) {
  const Setting& row = *setting.row;
  return {{"name", setting.name},
          {"help", absl::Substitute(row.help, setting.parameter ? setting.parameter->name : "")},
          {"python_type", std::string(row.type->python_type)},
          {"words", row.words},
          {"default", std::string(row.default_value)},
          {"is_required", row.if_absent == Setting::IfAbsent::kRefused},
          {"is_positional", row.is_positional}};
}

Json DescribeFamily(const Family& family) {
  v1::ModelSpec node;
  node.set_family(std::string(family.name));
  Json settings = Json::array();
  std::vector<std::string> parameters = ParameterNames(node);
  std::set<std::string> listed;
  const auto add_settings = [&] {
    for (const NodeSetting& setting : SettingsOf(family, node)) {
      if (listed.insert(setting.name).second) settings.push_back(DescribeSetting(setting));
    }
  };
  add_settings();
  const auto add_parameters = [&] {
    for (const ParameterInfo& info : ParametersOf(node)) {
      const std::string name(info.name);
      if (!info.is_summary() && std::ranges::count(parameters, name) == 0)
        parameters.push_back(name);
    }
  };
  // Predictors bring parameters of their own, and priors on those. Factors bring parameters too.
  if (family.takes(kGivenSetting)) {
    node.add_given();
    add_settings();
    add_parameters();
  }
  if (family.takes(kFactorsSetting)) {
    (*node.mutable_options())[kFactorsSetting] = std::string("1");
    add_parameters();
  }
  return {{"name", node.family()},
          {"children_key", family.has_children() ? ChildrenKey(family) : ""},
          {"is_scalar", family.kind == Family::Kind::kScalar},
          {"is_regression", IsRegression(node)},
          {"has_steps", family.has_steps()},
          {"takes_count", family.takes_count()},
          {"parameters", parameters},
          {"settings", settings}};
}

Json DescribeLanguage() {
  Json language;
  for (const Family& family : AllFamilies()) language["families"].push_back(DescribeFamily(family));
  for (const WrongGuess& guess : kFitGuesses)
    language["fit_guesses"][std::string(guess.names)] = std::string(guess.advice);
  return language;
}

}  // namespace
}  // namespace emfold

int main() {
  try {
    std::cout << emfold::DescribeLanguage().dump(2) << '\n';
  } catch (const nlohmann::json::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return std::cout.flush() ? 0 : 1;
}
