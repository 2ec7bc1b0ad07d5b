// Every setting of the model language. setting.h explains the members of a row.
//
// After a change here, run `./dev generate` to bring Python's functions up to date.
#include <algorithm>
#include <vector>

#include "worker/model/node/setting.h"

namespace emfold {
namespace {

using IfAbsent = Setting::IfAbsent;
using Spec = v1::ModelSpec;

bool AnyNode(const Family& /*family*/, const Spec& /*node*/) { return true; }

bool ReadsLabels(const Family& family, const Spec& /*node*/) { return family.reads_labels; }

bool HasComponents(const Family& family, const Spec& /*node*/) {
  return family.kind == Family::Kind::kChoice;
}

bool HasProbabilities(const Family& family, const Spec& node) {
  return std::ranges::any_of(family.parameters(node), &ParameterInfo::holds_probabilities);
}

bool HasConjugatePrior(const ParameterInfo& parameter) {
  return !parameter.is_derived && (parameter.takes_prior || parameter.holds_probabilities());
}

}  // namespace

std::span<const Setting> AllSettings() {
  static const auto& table = *new std::vector<Setting>{
      {.name = kCountSetting,
       .type = &value_types::kCount,
       .help = "The number of topics.",
       .if_absent = IfAbsent::kRefused,
       .is_positional = true},

      {.name = kGivenSetting,
       .type = &value_types::kPredictors,
       .help = "The predictors: columns, patterns, or `factor(column)` to read numbers as labels."},

      {.name = kLagsSetting,
       .type = &value_types::kCount,
       .help =
           "How many earlier steps of its own columns are predictors, inside a sequence or hmm.",
       .must_match_to_share = true},

      {.name = kTrialsSetting,
       .type = &value_types::kCountOrColumn,
       .help = "The number of trials in each row, or a column that holds it.",
       .if_absent = IfAbsent::kRefused},

      {.name = kExposureSetting,
       .type = &value_types::kColumn,
       .help = "A column that multiplies the mean of the count."},

      {.name = kCensoredSetting,
       .type = &value_types::kColumn,
       .help = "A column with 0 for an exact cell, 1 for a lower limit and -1 for an upper limit."},

      {.name = kInitialSetting,
       .type = &value_types::kWord,
       .help = "With `stationary`, the chain starts in its stationary distribution.",
       .words = {"stationary"},
       .must_match_to_share = true,
       .file_key = "initial_kind"},

      {.name = kFormSetting,
       .type = &value_types::kWord,
       .help = "Whether the covariances' volume, shape and orientation are Equal, Variable or the "
               "Identity.",
       .words = {"full", "diagonal", "spherical", "EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE",
                 "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV"},
       .default_value = "full",
       .if_absent = IfAbsent::kDefaultIsWritten,
       .must_match_to_share = true},

      {.name = kFactorsSetting,
       .type = &value_types::kCount,
       .help = "The number of factors: the covariance is `loadings` squared, plus `noise`.",
       .must_match_to_share = true},

      {.name = kPeriodSetting,
       .type = &value_types::kPositiveNumber,
       .help = "The length of a full circle, such as 360 or 24. Without it, angles are radians.",
       .must_match_to_share = true},

      // It stays absent, so that a fit can set it on the length of a group.
      {.name = kZeroTruncatedSetting,
       .type = &value_types::kBoolean,
       .help = "Whether a count of 0 cannot occur.",
       .default_value = "false",
       .must_match_to_share = true},

      {.name = kNoiseSetting,
       .type = &value_types::kBoolean,
       .help = "Whether a last, uniform component takes the rows that belong to no other.",
       .default_value = "false"},

      {.name = kLowerSetting,
       .type = &value_types::kNumber,
       .help = "The lower end of the noise's range in a column."},

      {.name = kUpperSetting,
       .type = &value_types::kNumber,
       .help = "The upper end of the noise's range in a column."},

      {.name = "categories",
       .type = &value_types::kLabels,
       .help = "The labels, in the order of their probabilities. By default the data's, sorted.",
       .applies = ReadsLabels,
       .list_field = {.get = &Spec::categories, .get_mutable = &Spec::mutable_categories}},

      {.name = "labels",
       .type = &value_types::kLabels,
       .help = "The names of the first components or states.",
       .applies = HasComponents,
       .list_field = {.get = &Spec::labels, .get_mutable = &Spec::mutable_labels}},

      {.name = kPseudoCountSetting,
       .type = &value_types::kAmount,
       .help = "Added to every count from which a probability is estimated.",
       .applies = HasProbabilities},

      {.name = kRidgeSetting,
       .type = &value_types::kAmount,
       .help = "Added to every variance after each M-step."},

      {.name = "prior_$0",
       .type = &value_types::kParameterValue,
       .help = "The mode of a conjugate prior on `$0`.",
       .applies_to_parameter = HasConjugatePrior},

      {.name = "prior_$0_weight",
       .type = &value_types::kAmount,
       .help = "How many rows the prior on `$0` is worth; 1 by default.",
       .applies_to_parameter = HasConjugatePrior},

      {.name = "fixed",
       .type = &value_types::kParameterNames,
       .help = "The parameters that keep their starting values.",
       .applies = AnyNode,
       .list_field = {.get = &Spec::fixed, .get_mutable = &Spec::mutable_fixed},
       .is_constraint = true},

      {.name = "key",
       .type = &value_types::kName,
       .help = "Nodes with the same key share their parameters.",
       .applies = AnyNode,
       .scalar_field = {.get = &Spec::key, .get_mutable = &Spec::mutable_key},
       .is_constraint = true},

      {.name = "tie",
       .type = &value_types::kParameterNames,
       .help = "The parameters to share: under `key`, or else across the nearest mixture or hmm.",
       .applies = AnyNode,
       .list_field = {.get = &Spec::tie, .get_mutable = &Spec::mutable_tie},
       .is_constraint = true},

      {.name = kLengthSetting,
       .type = &value_types::kModel,
       .help = "A model of the number of steps: a family of counts, with no column."},
  };
  return table;
}

}  // namespace emfold
