#include "client/cli/flags/usage_hints.h"

#include <array>

#include "proto/cpp/support/fit_guesses.h"
#include "proto/cpp/support/suggestion.h"

namespace emfold {
namespace {

constexpr auto kSubcommandGuesses = std::to_array<WrongGuess>({
    {.names = "predict predict_proba score_samples transform classify assign decode viterbi "
              "posterior evaluate",
     .advice = "`emfold score DATA --model-file model.json --output rows.csv` gives each row's "
               "component, probabilities and log-density"},
    {.names = "train learn estimate cluster fit_predict",
     .advice = "`emfold fit DATA` fits a model"},
    {.names = "partial_fit", .advice = "`emfold update` folds new rows into a model"},
    {.names = "simulate generate sim", .advice = "`emfold sample` draws rows from a model"},
    {.names = "fill fillna", .advice = "`emfold impute` fills in missing cells"},
    {.names = "summary print inspect info coef parameters",
     .advice = "`emfold show` prints a model, and `emfold describe` summarises data"},
    {.names = "plot", .advice = "`emfold fit DATA --report fit.html` draws the fit"},
    {.names = "start", .advice = "`emfold serve` runs a service"},
    {.names = "stop kill", .advice = "`emfold cancel` stops a job, and Ctrl-C stops a service"},
    {.names = "upload import store", .advice = "`emfold load` keeps data on a service"},
    {.names = "download export save", .advice = "`emfold get` saves a model from a service"},
    {.names = "list ls", .advice = "use `emfold datasets`, `emfold jobs` or `emfold models`"},
    {.names = "remove rm", .advice = "use `emfold delete`"},
    {.names = "help", .advice = "use `emfold --help`"},
    {.names = "version", .advice = "use `emfold --version`"},
});

constexpr auto kFlagGuesses = std::to_array<WrongGuess>({
    {.names = "model m", .advice = "give a model.json with --model-file", .needs = "--model-file"},
    {.names = "model_file",
     .advice = "give a model.json to start from with --init-from",
     .needs = "--init-from"},
    {.names = "n n_samples", .advice = "use --rows", .needs = "--rows"},
    {.names = "random_state", .advice = "use --seed", .needs = "--seed"},
    {.names = "out", .advice = "use --output", .needs = "--output"},
});

}  // namespace

std::string SubcommandHint(absl::string_view unknown, std::span<const std::string> subcommands) {
  return KeywordHint(unknown, subcommands, kSubcommandGuesses);
}

std::optional<std::string> FlagHint(absl::string_view subcommand, absl::string_view unknown,
                                    std::span<const std::string> flags) {
  if (auto advice = AdviceOn(unknown, kFlagGuesses, flags)) return advice;
  if (subcommand == "fit") {
    if (auto advice = AdviceOn(unknown, kFitGuesses)) return advice;
  }
  return SpellingHint(unknown, flags);
}

}  // namespace emfold
