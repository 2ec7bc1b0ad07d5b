#include "worker/model/language/well_formed.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/suggestion.h"
#include "proto/cpp/support/text.h"
#include "worker/base/pausable_task.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/language/alternatives.h"
#include "worker/model/language/hints.h"
#include "worker/model/language/limits.h"
#include "worker/model/language/prior.h"
#include "worker/model/node/noise.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

absl::Status CheckKnown(const std::string& name, const std::vector<std::string>& known,
                        absl::string_view what) {
  if (std::ranges::find(known, name) != known.end()) return absl::OkStatus();
  return BadInput("there is no ", what, " ", Quoted(name), "; ", KeywordHint(name, known));
}

absl::Status CheckArguments(const v1::ModelSpec& spec, const Family& family) {
  if (family.has_children() && (spec.children().empty() || !spec.columns().empty())) {
    return BadInput("it takes one or more models, and no columns, as in ", spec.family(),
                    family.takes_count() ? "(3, gaussian(x))" : "(gaussian(x))");
  }
  if (!family.has_children() && (spec.columns().empty() || !spec.children().empty())) {
    return BadInput("it takes one or more columns, and no models");
  }
  if (family.kind == Family::Kind::kWrapper &&
      spec.children_size() > (family.takes_length() ? 2 : 1)) {
    return BadInput("it takes one model; join several with record(...)");
  }
  if (spec.has_max_count()) return BadInput("only a fit takes a range of counts");
  if (!spec.has_count()) return absl::OkStatus();
  if (!family.takes_count()) return BadInput("it takes no count");
  if (spec.count() < 1) return BadInput("the count must be 1 or more, not ", spec.count());
  if (spec.children_size() > 1) {
    return BadInput("a count copies one model, but there are ", spec.children_size(),
                    "; join them with record(...), or drop the count to list unlike components");
  }
  return absl::OkStatus();
}

absl::Status CheckLength(const v1::ModelSpec& length) {
  bool is_count = true;
  bool suits = true;
  bool has_noise = false;
  ForEachNode(length, [&](const v1::ModelSpec& node) {
    const Family& family = FamilyOf(node);
    const bool is_mixture = family.kind == Family::Kind::kChoice && !family.has_steps();
    has_noise = has_noise || HasNoise(node);
    is_count = is_count && (family.is_discrete || is_mixture || family.gate == Family::Gate::kZero);
    suits = suits && (node.columns().empty() ||
                      (node.columns_size() == 1 && node.columns(0).name() == kLengthColumn));
  });
  if (has_noise) return BadInput("the model of its length takes no noise; leave out noise=true");
  if (!is_count)
    return BadInput(
        "its length is a count; use poisson, negative_binomial, geometric or binomial, or a "
        "mixture of them");
  return suits ? absl::OkStatus()
               : BadInput("its length is counted, and is no column; write it as in length=poisson");
}

absl::Status CheckOption(const v1::ModelSpec& spec, const Setting& setting) {
  if (setting.is_positional) {
    if (ComponentCount(spec) > 0) return absl::OkStatus();
    return BadInput("it needs a count, as in ", spec.family(), "(10, tokens)");
  }
  const std::string* given = FindScalar(spec, setting);
  if (given != nullptr && ListsAlternatives(setting, *given))
    return BadInput("only a fit takes several values of ", setting.name, "; give one");
  if (given != nullptr && setting.type->read(*given)) return CheckChoice(spec, setting, *given);
  if (setting.if_absent == Setting::IfAbsent::kRefused)
    return BadInput("it needs ", setting.name, "=N, ", setting.type->description);
  if (given == nullptr) return absl::OkStatus();
  return BadInput(setting.name, " must be ", setting.type->description, ", not ", Quoted(*given));
}

absl::Status CheckList(const v1::ModelSpec& spec, const Family& family, const Setting& setting) {
  const TextList& items = ListOf(spec, setting);
  if (items.empty()) return absl::OkStatus();
  if (!TakesSetting(family, spec, setting)) return BadInput("it has no ", setting.name);
  absl::flat_hash_set<absl::string_view> seen(items.size());
  for (const std::string& item : items) {
    EMFOLD_RETURN_IF_ERROR(CheckChoice(spec, setting, item));
    if (setting.type == &value_types::kLabels && !seen.insert(item).second)
      return BadInput(Quoted(item), " is listed twice in ", setting.name);
  }
  return absl::OkStatus();
}

absl::Status CheckPredictors(const v1::ModelSpec& spec, const Family& family) {
  if (LagsOf(spec) > kMaxLags) return BadInput("lags must be at most ", kMaxLags);
  if (spec.given().empty()) return absl::OkStatus();
  if (!family.takes(kGivenSetting) && !IsRegression(spec))
    return BadInput("it has no setting \"given\"; ", SettingHint(spec, kGivenSetting, {}));
  if (StartsStationary(spec)) {
    return BadInput(
        "with given= the transitions change from step to step, so the chain has no stationary "
        "distribution; leave out initial=stationary");
  }
  for (const v1::Predictor& predictor : spec.given()) {
    const std::string name = Quoted(predictor.column().name());
    if (!predictor.is_factor() && !predictor.levels().empty())
      return BadInput("the predictor ", name, " has levels, but is no factor");
    absl::flat_hash_set<absl::string_view> seen;
    for (const std::string& level : predictor.levels()) {
      if (!seen.insert(level).second)
        return BadInput(Quoted(level), " is listed twice in the levels of ", name);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckSettings(const v1::ModelSpec& spec, const Family& family) {
  PausableTask::PausePoint();
  EMFOLD_RETURN_IF_ERROR(CheckPredictors(spec, family));
  std::vector<std::string> options;
  for (const Setting& setting : AllSettings()) {
    if (setting.is_list()) {
      EMFOLD_RETURN_IF_ERROR(CheckList(spec, family, setting));
    } else if (setting.is_option() && TakesSetting(family, spec, setting)) {
      options.push_back(setting.name);
      EMFOLD_RETURN_IF_ERROR(CheckOption(spec, setting));
    }
  }
  for (const auto& [name, value] : spec.options())
    EMFOLD_RETURN_IF_ERROR(CheckKnown(name, options, "option"));
  if (spec.labels_size() > RealComponentCount(spec))
    return BadInput("it has more labels than components");
  return absl::OkStatus();
}

bool FillsItsShape(const v1::Parameter& parameter) {
  double size = 1;
  for (const int length : parameter.shape()) size *= std::max(length, 0);
  return size > 0 && size == parameter.values_size();
}

absl::Status CheckValues(const google::protobuf::RepeatedPtrField<v1::Parameter>& given,
                         const std::vector<std::string>& names, absl::string_view what) {
  for (const v1::Parameter& parameter : given) {
    EMFOLD_RETURN_IF_ERROR(CheckKnown(parameter.name(), names, what));
    if (std::ranges::count(given, parameter.name(), &v1::Parameter::name) > 1) {
      return BadInput(parameter.name(), " is given twice");
    }
    if (!FillsItsShape(parameter)) {
      return BadInput(parameter.name(), " has ", Counted(parameter.values_size(), "value"),
                      ", which does not match its shape");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckArrays(const v1::ModelSpec& spec) {
  EMFOLD_RETURN_IF_ERROR(CheckValues(spec.parameters(), ParameterNames(spec), "parameter"));
  if (spec.priors().empty()) return absl::OkStatus();
  return CheckValues(spec.priors(), PriorNames(spec), "prior");
}

absl::Status CheckNode(const v1::ModelSpec& spec, int depth) {
  EMFOLD_ASSIGN_OR_RETURN(const Family* family, FindFamilyOrHint(spec.family()));
  const bool becomes_record =
      family->kind == Family::Kind::kScalar &&
      (spec.columns_size() > 1 ||
       std::ranges::any_of(spec.columns(), &v1::ColumnSelector::is_pattern));
  if (depth + (becomes_record ? 1 : 0) > kMaxDepth)
    return BadInput("models nest at most ", kMaxDepth, " deep");
  EMFOLD_RETURN_IF_ERROR(InContext(spec.family(), CheckArguments(spec, *family)));
  // The children come first, because a hint about a setting looks at their families.
  for (const v1::ModelSpec& child : spec.children())
    EMFOLD_RETURN_IF_ERROR(CheckNode(child, depth + 1));
  EMFOLD_RETURN_IF_ERROR(InContext(spec.family(), CheckSettings(spec, *family)));
  EMFOLD_RETURN_IF_ERROR(InContext(spec.family(), CheckArrays(spec)));
  if (family->takes_length() && spec.children_size() == 2)
    return InContext(spec.family(), CheckLength(spec.children(1)));
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckChoice(const v1::ModelSpec& node, const Setting& setting,
                         const std::string& text) {
  if (setting.type == &value_types::kWord && std::ranges::count(setting.words, text) == 0) {
    return BadInput("there is no ", setting.name, " ", Quoted(text), "; ",
                    KeywordHint(text, setting.words, WordGuesses()));
  }
  if (setting.type != &value_types::kParameterNames) return absl::OkStatus();
  const std::vector<std::string> names = ParameterNames(node);
  if (const auto hint = DerivedHint(node, text)) return BadInput(setting.name, ": ", *hint);
  if (std::ranges::count(names, text) > 0) return absl::OkStatus();
  return BadInput(setting.name, " names ", Quoted(text), ", which is no parameter of ",
                  node.family(), "; ", ParameterHint(node, text));
}

absl::Status CheckWellFormed(const v1::ModelSpec& spec) { return CheckNode(spec, 1); }

}  // namespace emfold
