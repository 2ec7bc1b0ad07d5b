#include "worker/model/language/hints.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/fit_guesses.h"
#include "proto/cpp/support/text.h"
#include "worker/data/cell_text.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/node/predictors.h"
#include "worker/model/node/setting.h"

namespace emfold {
namespace {

constexpr const char* kLogisticRegression =
    "write a logistic regression as bernoulli(y, given=[x1, x2])";

constexpr const char* kUseIntercept =
    "use intercept and coefficients, which are on the scale of the link, such as the log of a "
    "rate or the logit of a probability";

constexpr auto kFamilyGuesses = std::to_array<WrongGuess>({
    {.names = "gmm GaussianMixture GaussianMixtureModel BayesianGaussianMixture mog Mclust "
              "densityMclust mvnormalmixEM normalmixEM lpa",
     .advice = "write a Gaussian mixture as mixture(3, mvn(x, y)), or as mixture(1..9, mvn(x, y)) "
               "to choose the number of components"},
    {.names = "KMeans MiniBatchKMeans",
     .advice =
         "the nearest model to k-means is mixture(3, mvn(x, y, form=spherical, tie=[covariance]))"},
    {.names = "lca poLCA latent_class StepMix cbind",
     .advice = "write a latent class model as mixture(3, categorical(a, b, c))"},
    {.names = "flexmix stepFlexmix regmixEM",
     .advice = "write a mixture of regressions as mixture(2, regression(y, x1, x2))"},
    {.names = "mix MixtureModel GeneralMixtureModel",
     .advice = "write a mixture as mixture(3, gaussian(x))"},
    {.names = "GaussianHMM HiddenMarkovModel hidden_markov DenseHMM depmix depmixS4",
     .advice = "write a Gaussian hidden Markov model as hmm(3, mvn(x, y))"},
    {.names = "GMMHMM",
     .advice = "write states that emit mixtures as hmm(3, mixture(2, mvn(x, y)))"},
    {.names = "CategoricalHMM MultinomialHMM DiscreteHMM",
     .advice = "write states that emit labels as hmm(3, categorical(x))"},
    {.names = "PoissonHMM", .advice = "write states that emit counts as hmm(3, poisson(x))"},
    {.names = "MarkovChain", .advice = "write a Markov chain as markov(x)"},
    {.names = "LatentDirichletAllocation", .advice = "write a topic model as lda(10, words)"},
    {.names = "lm ols linear LinearRegression",
     .advice = "write a linear regression as regression(y, x1, x2)"},
    {.names = "glm PoissonRegressor GammaRegressor",
     .advice = "name the family and its predictors, as in poisson(y, given=[x1, x2])"},
    {.names = "logit probit LogisticRegression", .advice = kLogisticRegression},
    {.names = "multinom mlogit MNLogit",
     .advice = "write a multinomial logit as categorical(y, given=[x1, x2])"},
    {.names = "Surv survreg",
     .advice = "write a survival model as weibull(days, censored=still_there, given=[x])"},
    {.names = "ar AutoReg MarkovAutoregression",
     .advice = "write a switching autoregression as hmm(2, gaussian(y, lags=2))"},
    {.names = "independent IndependentComponents product joint",
     .advice = "write independent columns as record(gaussian(x), poisson(y))"},
    {.names = "normal norm dnorm gauss",
     .advice =
         "write a normal distribution as gaussian(x), or as mvn(x, y) for correlated columns"},
    {.names = "multivariate_normal multivariate_gaussian multinormal mvnormal mvnorm",
     .advice = "write a multivariate normal as mvn(x, y)"},
    {.names = "t student students_t", .advice = "write Student's t as student_t(x)"},
    {.names = "mvt", .advice = "write a multivariate t as multivariate_t(x, y)"},
    {.names = "lognorm lnorm", .advice = "write it as lognormal(x)"},
    {.names = "exp expon", .advice = "write it as exponential(x)"},
    {.names = "wald invgauss", .advice = "write it as inverse_gaussian(x)"},
    {.names = "vmf movMF", .advice = "write it as von_mises_fisher(x, y)"},
    {.names = "pois", .advice = "write it as poisson(x)"},
    {.names = "geom", .advice = "write it as geometric(x)"},
    {.names = "binom", .advice = "write it as binomial(x, trials=10)"},
    {.names = "nb nbinom negbin negbinom", .advice = "write it as negative_binomial(x)"},
    {.names = "zip zeroinfl",
     .advice = "write a zero-inflated Poisson as zero_inflated(poisson(x))"},
    {.names = "zinb", .advice = "write it as zero_inflated(negative_binomial(x))"},
    {.names = "cat factor multinoulli", .advice = "write a column of labels as categorical(x)"},
    {.names = "auto", .advice = "only a fit takes auto, so give a model here"},
});

constexpr auto kSettingGuesses = std::to_array<WrongGuess>({
    {.names = "mu loc location means_init", .advice = "use mean", .needs = "mean"},
    {.names = "mu loc mean", .advice = "use location", .needs = "location"},
    {.names = "mu mean meanlog",
     .advice = "use mean_log, the mean of the logarithm",
     .needs = "mean_log"},
    {.names = "sd std sigma scale",
     .advice = "use variance, the square of the standard deviation",
     .needs = "variance"},
    {.names = "var sigma2 covariance", .advice = "use variance", .needs = "variance"},
    {.names = "sd sdlog sigma variance",
     .advice = "use variance_log, the variance of the logarithm",
     .needs = "variance_log"},
    {.names = "cov covars sigma variance", .advice = "use covariance", .needs = "covariance"},
    {.names = "precisions precisions_init",
     .advice = "use covariance, the inverse of the precision",
     .needs = "covariance"},
    {.names = "lambda lam", .advice = "use rate", .needs = "rate"},
    {.names = "scale", .advice = "use rate, which is 1 / scale", .needs = "rate"},
    {.names = "n size n_trials", .advice = "use trials", .needs = "trials"},
    {.names = "p prob", .advice = "use probability", .needs = "probability"},
    {.names = "p prob probs emissionprob", .advice = "use probabilities", .needs = "probabilities"},
    {.names = "levels", .advice = "use categories", .needs = "categories"},
    {.names = "nu dof", .advice = "use df", .needs = "df"},
    {.names = "kappa", .advice = "use concentration", .needs = "concentration"},
    {.names = "weights_init pro pi proportions", .advice = "use weights", .needs = "weights"},
    {.names = "startprob instart", .advice = "use initial", .needs = "initial"},
    {.names = "transmat trstart", .advice = "use transitions", .needs = "transitions"},
    {.names = "covariates predictors exog concomitant", .advice = "use given", .needs = "given"},
    {.names = "offset", .advice = "use exposure, without taking its log", .needs = "exposure"},
    {.names = "lag order ar", .advice = "use lags", .needs = "lags"},
    {.names = "event status censor censoring",
     .advice = "use censored, with a column that is 0 where the event was seen and 1 where not",
     .needs = "censored"},
    {.names = "coef coefs slope slopes", .advice = "use coefficients", .needs = "coefficients"},
    {.names = "lengths", .advice = "use length", .needs = "length"},
    {.names = "tied ties shared",
     .advice = "name the parameters to share, as in mixture(3, mvn(x, y, tie=[covariance]))",
     .needs = "tie"},
    {.names = "fix frozen",
     .advice = "name the parameters to hold, as in gaussian(x, mean=0, fixed=[mean])",
     .needs = "fixed"},
});

constexpr auto kWordGuesses = std::to_array<WrongGuess>({
    {.names = "tied", .advice = "to share one covariance, write form=EEE", .needs = "full"},
    {.names = "diag", .advice = "write form=diagonal", .needs = "diagonal"},
    {.names = "sphere isotropic", .advice = "write form=spherical", .needs = "spherical"},
});

bool HasKeyword(const v1::ModelSpec& node, absl::string_view name) {
  return std::ranges::count(ParameterNames(node), name) > 0 ||
         std::ranges::count(SettingsOf(FamilyOf(node), node), name, &NodeSetting::name) > 0;
}

// Names the first node below `node` that has the keyword.
std::optional<std::string> PointInside(const v1::ModelSpec& node, absl::string_view name) {
  for (const v1::ModelSpec& child : node.children()) {
    if (!FindFamily(child.family()).ok()) continue;
    if (HasKeyword(child, name)) return absl::StrCat("put it on the ", child.family(), " inside");
    if (auto hint = PointInside(child, name)) return hint;
  }
  return std::nullopt;
}

// For a keyword that the node would have without its predictors, or only with some.
std::optional<std::string> PredictorHint(const v1::ModelSpec& node, absl::string_view name) {
  if (!FamilyOf(node).takes(kGivenSetting)) return std::nullopt;
  v1::ModelSpec other;
  other.set_family(node.family());
  if (!HasPredictors(node)) other.add_given();
  if (!HasKeyword(other, name)) return std::nullopt;
  if (!HasPredictors(node)) return "it goes with predictors; add given=[...]";
  if (absl::StartsWith(name, "prior_") || name == kPseudoCountSetting)
    return "with predictors, use prior_coefficients";
  return absl::StrCat("with predictors, ", kUseIntercept);
}

std::vector<absl::string_view> FamiliesThatList(absl::string_view setting) {
  std::vector<absl::string_view> names;
  for (const Family& family : AllFamilies()) {
    if (family.takes(setting)) names.push_back(family.name);
  }
  return names;
}

}  // namespace

std::span<const WrongGuess> FamilyGuesses() { return kFamilyGuesses; }
std::span<const WrongGuess> SettingGuesses() { return kSettingGuesses; }
std::span<const WrongGuess> WordGuesses() { return kWordGuesses; }

absl::StatusOr<const Family*> FindFamilyOrHint(absl::string_view name) {
  absl::StatusOr<const Family*> found = FindFamily(name);
  if (found.ok()) return found;
  std::vector<std::string> names;
  for (const Family& family : AllFamilies()) names.emplace_back(family.name);
  return BadInput(found.status().message(), "; ", KeywordHint(name, names, kFamilyGuesses));
}

std::string SettingHint(const v1::ModelSpec& node, absl::string_view unknown,
                        std::span<const std::string> known) {
  if (auto advice = AdviceOn(unknown, kSettingGuesses, known)) return *std::move(advice);
  if (auto advice = AdviceOn(unknown, kFitGuesses)) return *std::move(advice);
  if (auto hint = PointInside(node, unknown)) return *std::move(hint);
  if (auto hint = PredictorHint(node, unknown)) return *std::move(hint);
  if (const auto families = FamiliesThatList(unknown); !families.empty())
    return absl::StrCat("it is a setting of ", absl::StrJoin(families, ", "));
  return KeywordHint(unknown, known);
}

std::string ParameterHint(const v1::ModelSpec& node, absl::string_view unknown) {
  if (auto hint = PointInside(node, unknown)) return *std::move(hint);
  if (auto hint = PredictorHint(node, unknown)) return *std::move(hint);
  return KeywordHint(unknown, ParameterNames(node), kSettingGuesses);
}

std::optional<std::string> DerivedHint(const v1::ModelSpec& node, absl::string_view name) {
  for (const ParameterInfo& info : ParametersOf(node)) {
    if (info.name != name || !info.is_derived) continue;
    if (info.role == ParameterRole::kInitial)
      return "under initial=stationary, initial follows from the transitions; use those";
    if (!HasPredictors(node)) return absl::StrCat(name, " only describes the data; leave it out");
    return absl::StrCat("with predictors, ", name, " is only an average over the rows; ",
                        kUseIntercept);
  }
  return std::nullopt;
}

absl::Status CheckForMistakenFamily(const Family& family, const v1::Column& column) {
  const bool is_yes_no = ParseNumber(column.least().text()) == 0 &&
                         ParseNumber(column.greatest().text()) == 1 && !column.has_first_fraction();
  if (family.name != "logistic" || !is_yes_no) return absl::OkStatus();
  return BadInput("logistic is a distribution of real numbers, but column ", Quoted(column.name()),
                  " holds only 0 and 1; ", kLogisticRegression);
}

}  // namespace emfold
