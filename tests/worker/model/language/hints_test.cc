#include "worker/model/language/hints.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/fit_guesses.h"
#include "tests/support/ok.h"
#include "worker/model/combinators/registry.h"
#include "worker/model/language/expand.h"
#include "worker/model/language/parser.h"
#include "worker/model/language/ranges.h"

namespace emfold {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

absl::Status Check(const std::string& text) {
  EMFOLD_ASSIGN_OR_RETURN(v1::ModelSpec spec, ParseSpec(text));
  return Expand(std::move(spec), {}).status();
}

std::vector<std::string> NamesOf(const WrongGuess& guess) {
  return absl::StrSplit(guess.names, ' ');
}

// The outermost calls in a sentence, such as "mixture(3, mvn(x, y))".
std::vector<std::string> ModelsIn(absl::string_view sentence) {
  std::vector<std::string> models;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < sentence.size(); ++at) {
    if (sentence[at] == ' ' && depth == 0) start = at + 1;
    if (sentence[at] == '(') ++depth;
    if (sentence[at] == ')' && --depth == 0)
      models.emplace_back(sentence.substr(start, at + 1 - start));
  }
  return models;
}

TEST(Hints, GuessesFromOtherToolsGetTheModelThatTheyMean) {
  const Cases cases = {
      {"gmm(3)", "mixture(3, mvn(x, y))"},
      {"gmm", "mixture(3, mvn(x, y))"},
      {"GaussianMixture(n_components=3)", "mixture(3, mvn(x, y))"},
      {"Mclust(x, G=1:9)", "mixture(1..9, mvn(x, y))"},
      {"kmeans(3)", "form=spherical, tie=[covariance]"},
      {"k-means(3)", "form=spherical, tie=[covariance]"},
      {"lca(3)", "mixture(3, categorical(a, b, c))"},
      {"cbind(a, b) ~ 1", "mixture(3, categorical(a, b, c))"},
      {"GaussianHMM(3)", "hmm(3, mvn(x, y))"},
      {"normal(x)", "gaussian(x)"},
      {"mixture(2, multinormal(x, y))", "as mvn(x, y)"},
      {"lm(y ~ x)", "regression(y, x1, x2)"},
      {"mixture(3, auto)", "only a fit takes auto"},
      {"y ~ x", "not a formula"},
      {"y~x", "not a formula"},
      {"t ~ x", "not a formula"},
      {"mixture(2, y ~ x1 + x2)", "not a formula"},
      {"regression(y ~ x)", "not a formula"},
      {"regression(y~ x)", "not a formula"},
      {"regression(y~x1+x2)", "not a formula"},
      {"mixture(3, mvn(x, y, form=tied))", "write form=EEE"},
      {"mvn(x, y, form=diag)", "write form=diagonal"},
      {"mvn(x, y, form=banded)", "choose from full, diagonal, spherical"},
      {"mixture(mvn(x, y), n_components=3)", "comes first"},
      {"mixture(mvn(x, y), 3)", "comes first"},
      {"mixture(1:9, mvn(x, y))", "such as 1..6"},
      {"mixture(3, gaussian)", "names its columns"},
      {"mvn(x, y, covariance_type=diag)", "form=diagonal"},
      {"mvn(x, y, mean=c(1, 2))", "as [1, 2]"},
      {"gaussian(x, sd=2)", "the square of the standard deviation"},
      {"gamma(x, scale=2)", "1 / scale"},
      {"sequence(poisson(x), lengths=poisson)", "use length"},
      {"hmm(2, poisson(x), lengths=[3, 4])", "--group-by"},
  };
  for (const auto& [text, hint] : cases) ExpectBadInput(Check(text), hint);
}

TEST(Hints, ASettingOnTheWrongNodeIsSentToTheRightOne) {
  const Cases cases = {
      {"mixture(3, mvn(x, y), form=diagonal)", "put it on the mvn inside"},
      {"mixture(3, record(mvn(x, y)), tie=[covariance])", "put it on the mvn inside"},
      {"gaussian(x, y, form=diagonal)", "it is a setting of mvn"},
  };
  for (const auto& [text, hint] : cases) ExpectBadInput(Check(text), hint);
}

TEST(Hints, OnlyAMisspellingGetsANearName) {
  const Cases misspelt = {
      {"guassian", "gaussian"},       {"Gaussian", "gaussian"},
      {"poison", "poisson"},          {"mnv", "mvn"},
      {"catagoricel", "categorical"}, {"NegativeBinomial", "negative_binomial"}};
  for (const auto& [typed, family] : misspelt)
    ExpectBadInput(Check(typed + "(x)"), absl::StrCat("did you mean \"", family, "\"?"));
  for (const std::string other : {"hsmm", "pca", "lsa", "svm", "zeta", "binormal", "logitnormal"})
    ExpectBadInput(Check(other + "(x)"), "choose from mixture, record, gaussian");
}

TEST(Hints, AColumnMayStillHaveATildeInItsName) {
  EXPECT_EQ(Check("regression(a~b, c~d)"), absl::OkStatus());
  ExpectBadInput(Check("gaussian(a~b"), "the text ends");
}

TEST(Hints, EveryGuessIsWrongAndReachesItsAdvice) {
  for (const WrongGuess& guess : FamilyGuesses()) {
    for (const std::string& name : NamesOf(guess))
      ExpectBadInput(Check(name + "(x)"), std::string(guess.advice));
  }
  for (const WrongGuess& guess : WordGuesses()) {
    for (const std::string& name : NamesOf(guess))
      ExpectBadInput(Check("mvn(x, y, form=" + name + ")"), std::string(guess.advice));
  }
  for (const WrongGuess& guess : kFitGuesses) {
    for (const std::string& name : NamesOf(guess))
      ExpectBadInput(Check("mixture(2, mvn(x), " + name + "=1)"), std::string(guess.advice));
  }
  for (const WrongGuess& guess : SettingGuesses()) {
    for (const std::string& name : NamesOf(guess)) {
      const auto gets_advice = [&](const Family& family) {
        const absl::Status status = Check(absl::StrCat(family.name, "(", name, "=1)"));
        return absl::StrContains(status.message(), guess.advice);
      };
      EXPECT_TRUE(std::ranges::any_of(AllFamilies(), gets_advice)) << name;
    }
  }
}

TEST(Hints, EveryModelThatAHintShowsIsValid) {
  std::vector<std::string> models = ModelsIn(kFormulaHint);
  for (const auto guesses : {FamilyGuesses(), SettingGuesses(), WordGuesses(),
                             std::span<const WrongGuess>(kFitGuesses)}) {
    for (const WrongGuess& guess : guesses)
      std::ranges::copy(ModelsIn(guess.advice), std::back_inserter(models));
  }
  EXPECT_GT(models.size(), 30);
  for (const std::string& model : models) {
    for (CountChoice& choice : Ok(ChooseCounts(Ok(ParseSpec(model)))))
      EXPECT_EQ(Expand(std::move(choice.spec), {}).status(), absl::OkStatus()) << model;
  }
}

}  // namespace
}  // namespace emfold
