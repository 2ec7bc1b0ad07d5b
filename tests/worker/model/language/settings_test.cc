// These tests run over the whole table of settings, so they cover a new row without an edit.
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/support/model_text.h"
#include "tests/support/ok.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/families/uniform.h"
#include "worker/model/file/model_file.h"
#include "worker/model/language/expand.h"
#include "worker/model/language/parser.h"
#include "worker/model/language/summary.h"
#include "worker/model/node/setting.h"

namespace emfold {
namespace {

v1::ModelSpec EmptyNode(const Family& family) {
  v1::ModelSpec node;
  node.set_family(std::string(family.name));
  return node;
}

// A valid value, or nothing where the family has none.
std::string ExampleOf(const Family& family, const Setting& setting) {
  // These change a node's parameters, so the tests of predictors and of factors cover them.
  if (setting.name == kGivenSetting || setting.name == kLagsSetting ||
      setting.name == kInitialSetting || setting.name == kFactorsSetting)
    return "";
  if (setting.type == &value_types::kParameterNames) {
    const std::vector<std::string> names = ParameterNames(EmptyNode(family));
    return names.empty() ? "" : names[0];
  }
  if (!setting.words.empty()) return setting.words.back();
  if (setting.type->shape == ValueType::Shape::kModel) return "poisson";
  return setting.type == &value_types::kBoolean ? "true" : "3";
}

// A call with every setting that the family takes.
std::string CallWithAllSettings(const Family& family) {
  std::vector<std::string> arguments = {family.has_children() ? "poisson(x)" : "x"};
  if (family.takes_count()) arguments.insert(arguments.begin(), "2");
  if (family.kind == Family::Kind::kVector) arguments.emplace_back("y");
  for (const NodeSetting& setting : SettingsOf(family, EmptyNode(family))) {
    const std::string value = ExampleOf(family, *setting.row);
    if (!setting.row->is_positional && !value.empty())
      arguments.push_back(absl::StrCat(setting.name, "=", value));
  }
  return WriteCall(family.name, arguments);
}

TEST(Settings, FamiliesListOnlyRowsOfTheTable) {
  for (const Family& family : AllFamilies()) {
    for (const absl::string_view name : family.settings)
      EXPECT_NE(FindSetting(name), nullptr) << family.name << " lists " << name;
  }
}

TEST(Settings, EachRowIsUsedAndNoNodeHasTwoKeysOfOneName) {
  std::set<const Setting*> used;
  std::vector<Family> families(AllFamilies().begin(), AllFamilies().end());
  families.insert(families.end(), UniformFamilies().begin(), UniformFamilies().end());
  for (const Family& family : families) {
    const std::vector<std::string> parameters = ParameterNames(EmptyNode(family));
    std::set<std::string> names(parameters.begin(), parameters.end());
    for (const NodeSetting& setting : SettingsOf(family, EmptyNode(family))) {
      const absl::string_view file_key = setting.row->file_key;
      EXPECT_TRUE(names.insert(file_key.empty() ? setting.name : std::string(file_key)).second)
          << family.name << " " << setting.name;
      used.insert(setting.row);
    }
  }
  for (const Setting& setting : AllSettings()) {
    EXPECT_TRUE(used.contains(&setting)) << setting.name;
    EXPECT_EQ(setting.is_list(), setting.list_field.get != nullptr) << setting.name;
  }
}

TEST(Settings, EachSurvivesExpandingAndModelJson) {
  for (const Family& family : AllFamilies()) {
    const std::string call = CallWithAllSettings(family);
    SCOPED_TRACE(call);
    const v1::ModelSpec expanded = Ok(Expand(Ok(ParseSpec(call)), {}));
    const std::string json = ModelText(expanded);
    for (const NodeSetting& setting : SettingsOf(family, expanded)) {
      if (ExampleOf(family, *setting.row).empty()) continue;
      // The indent is that of the top node.
      EXPECT_THAT(json, testing::HasSubstr(absl::StrCat("\n  \"", setting.name, "\": ")));
    }
    const v1::ModelSpec read = Ok(Expand(Ok(ReadModelFile(json)).spec, {}));
    EXPECT_EQ(ModelText(read), json);
    EXPECT_TRUE(SameShape(read, expanded));
  }
}

TEST(Settings, ASummaryHasTheOptionsInCanonicalTextAndTheConstraints) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"von_mises(x, period=3.6e2)", "von_mises(x, period=360)"},
      {"mvn(x, y, form=full, ridge=1)", "mvn(x, y)"},
      {"lda(04, x)", "lda(4, x)"},
      {"binomial(x, zero_truncated=false, trials=5)",
       "binomial(x, trials=5, zero_truncated=false)"},
      {"gaussian(x, fixed=mean, key=k, tie=variance)", "gaussian(x, tie=[variance], fixed=[mean])"},
  };
  for (const auto& [text, summary] : cases)
    EXPECT_EQ(Summarise(Ok(Expand(Ok(ParseSpec(text)), {}))), summary);
}

TEST(Settings, ASpecThatBypassesTheParserIsCheckedAlike) {
  const auto check = [](const std::string& text, const auto& change) {
    v1::ModelSpec spec = Ok(ParseSpec(text));
    change(spec);
    return Expand(std::move(spec), {}).status();
  };
  const auto option = [](const char* name, const char* value) {
    return [=](v1::ModelSpec& spec) { (*spec.mutable_options())[name] = value; };
  };
  ExpectBadInput(check("mvn(x, y)", option("form", "tied")), "form=EEE");
  ExpectBadInput(check("von_mises(x)", option("period", "-1")), "period must be a number above 0");
  ExpectBadInput(check("gaussian(x)", option("period", "1")), "no option \"period\"");
  ExpectBadInput(check("gaussian(x)", [](auto& spec) { spec.add_categories("a"); }),
                 "it has no categories");
  ExpectBadInput(check("gaussian(x)", [](auto& spec) { spec.add_tie("rate"); }),
                 "no parameter of gaussian");
  ExpectBadInput(check("mixture(2, gaussian(x), tie=weights)",
                       [](auto& spec) {
                         spec.add_tie("mean");
                         spec.mutable_children(0)->set_family("normal");
                       }),
                 "there is no family");
}

}  // namespace
}  // namespace emfold
