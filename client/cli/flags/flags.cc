#include "client/cli/flags/flags.h"

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "client/cli/flags/access_flags.h"
#include "client/cli/flags/data_flags.h"
#include "client/cli/flags/flag_kinds.h"
#include "client/cli/flags/usage_hints.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/settings/service_flags.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

// Declares every subcommand, with its flags and its help, to CLI11.
class CommandLine {
 public:
  explicit CommandLine(Arguments& arguments) : arguments_(arguments) {
    app_.set_version_flag("--version", "emfold " EMFOLD_VERSION);
    app_.require_subcommand(0, 1);
    app_.get_formatter()->column_width(32);
    app_.footer(R"text(Examples:
  emfold fit data.csv --model 'mixture(2, mvn(x, y))' --output model.json
  emfold score data.csv --model-file model.json --output rows.csv
  emfold fit --help)text");
    DeclareDescribe();
    DeclareFit();
    DeclareUpdate();
    DeclareScore();
    DeclareForecast();
    DeclareImpute();
    DeclareSample();
    DeclareServe();
    DeclareLoad();
    DeclareLists();
    DeclareJobCommands();
    DeclareModelCommands();
  }

  absl::StatusOr<Subcommand> Parse(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) {
        app_.exit(error);
        return nullptr;
      }
      const std::vector<CLI::App*> chosen = app_.get_subcommands();
      if (chosen.empty() && argc > 1 && argv[1][0] != '-') return NoSuchSubcommand(argv[1]);
      if (!chosen.empty()) EMFOLD_RETURN_IF_ERROR(ExplainUnknownFlag(*chosen[0]));
      return BadInput(Printable(error.what()), "; see `emfold ",
                      chosen.empty() ? "" : chosen[0]->get_name() + " ", "--help`");
    }
    if (chosen_ == nullptr) return BadInput("choose a subcommand\n\n", app_.help());
    CLI::App& command = *app_.get_subcommands()[0];
    if (chosen_ == RunServe) {
      EMFOLD_RETURN_IF_ERROR(CompleteServiceFlags(command, arguments_.service));
    } else if (chosen_ != RunServePrivate) {
      EMFOLD_RETURN_IF_ERROR(CompleteAccessFlags(command));
    }
    arguments_.server_flags = ServerFlagsOf(command);
    return chosen_;
  }

 private:
  absl::Status NoSuchSubcommand(absl::string_view typed) const {
    std::vector<std::string> names;
    for (const CLI::App* command : app_.get_subcommands({})) {
      const bool is_hidden = command->get_group().empty();
      if (!is_hidden) names.push_back(command->get_name());
    }
    return BadInput("there is no subcommand ", Quoted(typed), "; ", SubcommandHint(typed, names));
  }

  // An error for the first unknown flag that has a hint, if there is one.
  static absl::Status ExplainUnknownFlag(const CLI::App& command) {
    std::vector<std::string> flags;
    for (const CLI::Option* option : command.get_options()) {
      for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
    }
    for (const std::string& word : command.remaining()) {
      if (!absl::StartsWith(word, "-")) continue;
      const std::string flag = word.substr(0, word.find('='));
      if (const auto hint = FlagHint(command.get_name(), flag, flags))
        return BadInput(command.get_name(), " has no flag ", Quoted(flag), "; ", *hint);
    }
    return absl::OkStatus();
  }

  CLI::App& Add(const char* name, Subcommand run, const char* summary, const char* examples) {
    CLI::App& command = *app_.add_subcommand(name, summary);
    command.footer(absl::StrCat("Examples:", examples));
    command.callback([this, run] { chosen_ = run; });
    return command;
  }

  // Adds a subcommand that talks to a service, with the flags that all of those share.
  CLI::App& AddClient(const char* name, Subcommand run, const char* summary, const char* examples) {
    CLI::App& command = Add(name, run, summary, examples);
    AddAccessFlags(command, arguments_);
    command.add_flag("--json", arguments_.json, "Print one JSON object");
    return command;
  }

  void AddOutput(CLI::App& command, const char* help) {
    command.add_option("-o,--output", arguments_.output, help)->type_name("FILE");
  }

  void AddReport(CLI::App& command) {
    command
        .add_option("--report", arguments_.report, "Where to write a page about the fit, as HTML")
        ->type_name("FILE");
  }

  void AddOutputOfRows(CLI::App& command, const char* help) {
    AddOutput(command, help);
    command.add_flag("--raw-labels", arguments_.raw_labels,
                     "Put no apostrophe before text that looks like a formula");
  }

  void AddPrivateService(CLI::App& command) { AddPrivateServiceFlags(command, arguments_.service); }

  void AddScheduling(CLI::App& command) {
    v1::Scheduling& scheduling = arguments_.scheduling;
    command
        .add_option_function<int>(
            "--priority", [&scheduling](int priority) { scheduling.set_priority(priority); },
            "From -5 to 5; each step doubles its share of a service [0]")
        ->type_name("N");
    AddTimeSpan(command, "--deadline", "Fail the job if it takes longer, as in 90s or 2h",
                [&scheduling](absl::Duration time) {
                  const timespec parts = absl::ToTimespec(time);
                  scheduling.mutable_deadline()->set_seconds(parts.tv_sec);
                  scheduling.mutable_deadline()->set_nanos(static_cast<int32_t>(parts.tv_nsec));
                });
  }

  void AddData(CLI::App& command) {
    AddDataFlags(command, arguments_);
    AddText(command, "--weights", arguments_.weights, "COL", "A column of weights");
  }

  void AddModelChoice(CLI::App& command) {
    CLI::Option* file = command.add_option("--model-file", arguments_.model_file, "A model.json");
    AddText(command, "--model-name", arguments_.model_name, "MODEL", "A model on the service")
        ->excludes(file->type_name("FILE"));
  }

  void AddLabelsAndDestination(CLI::App& command) {
    AddText(command, "--labels", arguments_.labels, "COL",
            "The component or state of the rows where it is known");
    AddOutput(command, "Where to save model.json");
    AddText(command, "--name", arguments_.name, "NAME", "A name for the model on the service");
  }

  void AddSearch(CLI::App& command) {
    v1::FitOptions& options = arguments_.fit_options;
    AddInteger<uint64_t>(command, "--seed", "Seed of the starts [0]",
                         [&options](uint64_t seed) { options.set_seed(seed); });
    AddInteger<int>(command, "--restarts", "Starts to try [from the size of the problem]",
                    [&options](int starts) { options.set_restarts(starts); });
    AddInteger<int>(command, "--max-iterations", "Cap on iterations for each start [10000]",
                    [&options](int cap) { options.set_max_iterations(cap); });
    AddNumber(command, "--tolerance", "Stop under this gain per row; 0 runs to the cap [1e-8]",
              [&options](double gain) { options.set_tolerance(gain); });
    CLI::Option* init = AddChoice<v1::FitOptions::Init>(
        command, "--init",
        "kmeans++, random-rows, random-responsibilities, quantiles, categories or split-merge "
        "[all]",
        {{"kmeans++", v1::FitOptions::INIT_KMEANS_PLUS_PLUS},
         {"random-rows", v1::FitOptions::INIT_RANDOM_ROWS},
         {"random-responsibilities", v1::FitOptions::INIT_RANDOM_RESPONSIBILITIES},
         {"quantiles", v1::FitOptions::INIT_QUANTILES},
         {"categories", v1::FitOptions::INIT_CATEGORIES},
         {"split-merge", v1::FitOptions::INIT_SPLIT_MERGE}},
        [&options](auto kind) { options.set_init(kind); });
    AddNumber(command, "--init-fraction", "The share of the observations that a start sees [1]",
              [&options](double share) { options.set_init_fraction(share); });
    command.add_option("--init-from", arguments_.init_from, "One start, from this model.json")
        ->type_name("FILE")
        ->excludes(init);
    command.add_flag_callback(
        "--no-acceleration", [&options] { options.set_no_acceleration(true); },
        "Guarantee plain EM, one pass per iteration");
    AddInteger<int64_t>(command, "--batch-size", "Fit online, on batches of this many observations",
                        [&options](int64_t size) { options.set_batch_size(size); });
    AddInteger<int>(command, "--epochs", "How often those batches cover the data [2]",
                    [&options](int epochs) { options.set_epochs(epochs); });
  }

  void AddSelection(CLI::App& command) {
    v1::FitOptions& options = arguments_.fit_options;
    AddChoice<v1::FitOptions::Criterion>(
        command, "--select",
        "Choose among A..B by bic, aic, sabic, caic, icl, blrt or validation [bic]",
        {{"bic", v1::FitOptions::CRITERION_BIC},
         {"aic", v1::FitOptions::CRITERION_AIC},
         {"sabic", v1::FitOptions::CRITERION_SABIC},
         {"caic", v1::FitOptions::CRITERION_CAIC},
         {"icl", v1::FitOptions::CRITERION_ICL},
         {"blrt", v1::FitOptions::CRITERION_BLRT},
         {"validation", v1::FitOptions::CRITERION_VALIDATION}},
        [&options](auto criterion) { options.set_select(criterion); });
    AddChoice<v1::FitOptions::WeightKind>(command, "--weight-kind",
                                          "frequency or sampling [from the weights]",
                                          {{"frequency", v1::FitOptions::WEIGHT_KIND_FREQUENCY},
                                           {"sampling", v1::FitOptions::WEIGHT_KIND_SAMPLING}},
                                          [&options](auto kind) { options.set_weight_kind(kind); })
        ->needs("--weights");
    command
        .add_option("--validation", arguments_.validation,
                    "Held-out data, which picks the start and the iteration")
        ->type_name("DATA");
    AddNumber(command, "--validation-fraction", "Hold out this share of the observations instead",
              [&options](double share) { options.set_validation_fraction(share); });
  }

  void AddUncertainty(CLI::App& command) {
    v1::FitOptions& options = arguments_.fit_options;
    const std::map<std::string, v1::Uncertainty::Method> methods = {
        {"observed", v1::Uncertainty::METHOD_OBSERVED},
        {"robust", v1::Uncertainty::METHOD_ROBUST},
        {"bootstrap", v1::Uncertainty::METHOD_BOOTSTRAP}};
    const auto store = [&options, methods](const std::string& word) {
      options.set_standard_errors(word.empty() ? v1::Uncertainty::METHOD_UNSPECIFIED
                                               : methods.at(word));
    };
    command
        .add_option_function<std::string>(
            "--standard-errors", store,
            "Add errors and intervals: observed, robust or bootstrap [from the weights]")
        ->expected(0, 1)
        ->check(CLI::IsMember(methods).description(""))
        ->type_name("KIND");
    AddNumber(command, "--level", "The probability that each interval covers [0.95]",
              [&options](double level) { options.set_level(level); });
    AddInteger<int>(command, "--replicates", "The replicates of any bootstrap [200]",
                    [&options](int replicates) { options.set_replicates(replicates); });
  }

  void DeclareDescribe() {
    CLI::App& command = AddClient("describe", RunDescribe,
                                  "Show how data is read: each column's type and values", R"text(
  emfold describe data.csv
  emfold describe 'parts/*.csv.gz' --json)text");
    AddDataFlags(command, arguments_);
    AddPrivateService(command);
  }

  void DeclareFit() {
    CLI::App& command = AddClient("fit", RunFit, "Fit a model to data", R"text(
  emfold fit data.csv
  emfold fit data.csv --model 'mixture(1..6, mvn(eruptions, waiting))' --output model.json
  emfold fit data.csv --model 'mixture(3, record(gaussian(bill_*), categorical(island)))'
  emfold fit clicks.csv --group-by user --order-by time --model 'hmm(4, categorical(page))'
  emfold fit @sales --server localhost:50051 --model 'mixture(4, poisson(visits))' --detach)text");
    AddData(command);
    AddText(command, "--model", arguments_.spec, "SPEC",
            "From mixture, hmm, record, gaussian, mvn, categorical and more [auto]");
    AddTexts(command, "--exclude", arguments_.exclude, "A,B",
             "Columns that patterns and auto pass over")
        ->delimiter(',');
    AddText(command, "--by", arguments_.by, "COL", "Fit a model for each value of this column");
    AddLabelsAndDestination(command);
    AddReport(command);
    command.add_flag("--detach", arguments_.detach, "Print the job and return")
        ->excludes("--output")
        ->excludes("--report");
    AddSearch(command);
    AddSelection(command);
    AddUncertainty(command);
    AddScheduling(command);
    AddPrivateService(command);
  }

  void DeclareUpdate() {
    CLI::App& command =
        AddClient("update", RunUpdate, "Fold a new batch of rows into a model", R"text(
  emfold update monday.csv --model-file model.json --output model.json
  emfold update monday.csv --server localhost:50051 --model-name segments --rho 0.1)text");
    AddData(command);
    AddModelChoice(command);
    AddLabelsAndDestination(command);
    v1::Blending& blending = arguments_.blending;
    AddNumber(command, "--rho", "How much the batch counts, up to 1 [its share of all rows]",
              [&blending](double rho) { blending.set_rho(rho); });
    AddNumber(command, "--decay", "In update number t, rho is (offset + t)^-X",
              [&blending](double decay) { blending.set_decay(decay); });
    AddNumber(command, "--offset", "For --decay [1]",
              [&blending](double offset) { blending.set_offset(offset); });
    AddScheduling(command);
    AddPrivateService(command);
  }

  void DeclareScore() {
    CLI::App& command = AddClient("score", RunScore, "Score rows under a model", R"text(
  emfold score new.csv --model-file model.json --output rows.csv
  emfold score prices.csv --one-sequence --model-file hmm.json --ahead 1 --output next.csv
  emfold score @sales --server localhost:50051 --model-name segments --json)text");
    AddData(command);
    AddModelChoice(command);
    AddOutputOfRows(command, "Where to write each row's result, as CSV or .parquet");
    v1::ScoreOptions& options = arguments_.score_options;
    AddTexts(command, "--keep", *options.mutable_keep_columns(), "COL",
             "Copy this column into the output; may be repeated")
        ->needs("--output");
    AddTexts(command, "--expected", *options.mutable_expected_columns(), "COL",
             "Add this column's mean, given the rest of the row; may be repeated")
        ->needs("--output");
    command.add_flag_callback(
        "--filtered", [&options] { options.set_filtered(true); },
        "An hmm's states from no later step");
    AddInteger<int>(command, "--ahead", "An hmm's states this many steps after each row",
                    [&options](int steps) {
                      options.set_filtered(true);
                      options.set_steps_ahead(steps);
                    });
    AddScheduling(command);
    AddPrivateService(command);
  }

  void DeclareForecast() {
    CLI::App& command =
        AddClient("forecast", RunForecast, "Continue each sequence, with intervals", R"text(
  emfold forecast prices.csv --model-file hmm.json --ahead 12 --report fan.html
  emfold forecast sales.csv --model-file hmm.json --ahead 4 --future plans.csv --level 0.9)text");
    AddDataFlags(command, arguments_);
    AddModelChoice(command);
    v1::ScoreOptions& options = arguments_.score_options;
    AddInteger<int>(command, "--ahead", "How many steps", [&options](int steps) {
      options.mutable_forecast()->set_steps(steps);
    })->required();
    AddNumber(command, "--level", "The probability that each interval covers [0.95]",
              [&options](double level) { options.mutable_forecast()->set_level(level); });
    command
        .add_option("--future", arguments_.future,
                    "The predictors of those steps, in any form of DATA")
        ->type_name("FILE");
    AddInteger<uint64_t>(command, "--seed", "Seed of the simulated futures [0]",
                         [&options](uint64_t seed) { options.mutable_forecast()->set_seed(seed); });
    AddOutputOfRows(command,
                    "Where to write the rows, as CSV, .jsonl or .parquet [standard output]");
    command.add_option("--report", arguments_.report, "Where to write fan charts, as HTML")
        ->type_name("FILE");
    AddScheduling(command);
    AddPrivateService(command);
  }

  void DeclareImpute() {
    CLI::App& command = AddClient("impute", RunImpute, "Fill in missing cells from a model", R"text(
  emfold impute survey.csv --model-file model.json --output filled.csv
  emfold impute survey.csv --model-file model.json --draws 20 --output copies.csv)text");
    AddDataFlags(command, arguments_);
    AddModelChoice(command);
    v1::ScoreOptions& options = arguments_.score_options;
    AddInteger<int>(command, "--draws", "Write this many copies, with the cells drawn at random",
                    [&options](int draws) { options.set_draws(draws); });
    AddInteger<uint64_t>(command, "--seed", "Seed of the draws [0]", [&options](uint64_t seed) {
      options.set_seed(seed);
    })->needs("--draws");
    AddOutputOfRows(command,
                    "Where to write the rows, as CSV, .jsonl or .parquet [standard output]");
    AddScheduling(command);
    AddPrivateService(command);
  }

  void DeclareSample() {
    CLI::App& command = AddClient("sample", RunSample, "Draw random rows from a model", R"text(
  emfold sample --model-file model.json --rows 1000 --output rows.csv
  emfold sample --model-file topics.json --rows 50 --length 200 --output documents.jsonl)text");
    AddModelChoice(command);
    AddInteger<int64_t>(command, "--rows", "How many", [this](int64_t rows) {
      arguments_.sample.set_rows(rows);
    })->required();
    AddInteger<uint64_t>(command, "--seed", "Seed of the draws [0]",
                         [this](uint64_t seed) { arguments_.sample.set_seed(seed); });
    AddInteger<int>(command, "--length", "Steps in each sequence, unless the model says [100]",
                    [this](int steps) { arguments_.sample.set_length(steps); });
    AddOutputOfRows(command, "Where to write them, as CSV, .jsonl or .parquet [standard output]");
    AddPrivateService(command);
  }

  void DeclareServe() {
    CLI::App& command =
        Add("serve", RunServe, "Run a service until Ctrl-C, restarting it if it dies", R"text(
  emfold serve --ranks 4
  export EMFOLD_SERVER=127.0.0.1:50051    # in the shells that use it)text");
    AddServiceFlags(command, arguments_.service, /*launches=*/true);
    // The Python package starts its own service with this. The help leaves it out.
    CLI::App& private_service = Add("serve-private", RunServePrivate,
                                    "Run a private service until standard input closes", "");
    private_service.group("");
    AddPrivateService(private_service);
    AddClient("status", RunStatus, "Show a service's ranks, memory and queue",
              "\n  emfold status --server localhost:50051");
  }

  void DeclareLoad() {
    CLI::App& command = AddClient("load", RunLoad, "Keep a file resident on a service", R"text(
  emfold load sales.csv --name sales
  emfold load --remote 'sales/2024-*.csv.gz' --name sales --replace
  emfold fit @sales --model 'mixture(3, gamma(spend))')text");
    AddDataFlags(command, arguments_, "FILE", "Files, a folder or a pattern; - is standard input");
    AddText(command, "--name", arguments_.name, "NAME", "What to call it")->required();
    command.add_flag("--replace", arguments_.replace, "Take the name over from another dataset");
    command.add_flag("--append", arguments_.append, "Add the rows to the dataset of that name");
  }

  void DeclareLists() {
    CLI::App& datasets = AddClient("datasets", RunDatasets, "List the datasets",
                                   "\n  emfold datasets\n  emfold datasets @sales");
    AddText(datasets, "@NAME", arguments_.subject, "", "Show this one's columns and shards");
    AddClient("jobs", RunJobs, "List the jobs", "\n  emfold jobs --server localhost:50051");
    AddClient("models", RunModels, "List the models", "\n  emfold models --json");
  }

  void DeclareJobCommands() {
    CLI::App& watch = AddClient("watch", RunWatch, "Follow a job; Ctrl-C leaves it running",
                                "\n  emfold watch job-3f9a1c2e77b0 --output model.json");
    AddText(watch, "JOB", arguments_.subject, "", "A job's id")->required();
    AddOutput(watch, "Where to save a fit's model.json");
    AddReport(watch);
    CLI::App& report = Add("report", RunReport, "Write a page about a fit, as HTML",
                           "\n  emfold report job-3f9a1c2e77b0 --output report.html");
    AddAccessFlags(report, arguments_);
    AddText(report, "JOB", arguments_.subject, "", "A fit's id")->required();
    AddOutput(report, "Where to write it [JOB.html, or standard output if that is no terminal]");
    CLI::App& cancel =
        AddClient("cancel", RunCancel, "Stop a job", "\n  emfold cancel job-3f9a1c2e77b0");
    AddText(cancel, "JOB", arguments_.subject, "", "A job's id")->required();
  }

  void DeclareModelCommands() {
    CLI::App& show = AddClient("show", RunShow, "Print all of a model's parameters",
                               "\n  emfold show model.json\n  emfold show --model-name segments");
    show.add_option("FILE", arguments_.subject, "A model.json")->type_name("");
    AddText(show, "--model-name", arguments_.model_name, "MODEL", "A model on the service");
    CLI::App& get = AddClient("get", RunGet, "Save a model from a service",
                              "\n  emfold get segments --output model.json");
    AddText(get, "MODEL", arguments_.subject, "", "A model's id or name")->required();
    AddOutput(get, "Where to save model.json [standard output]");
    CLI::App& remove = AddClient("delete", RunDelete, "Delete a dataset, a model or a finished job",
                                 "\n  emfold delete @sales\n  emfold delete segments");
    AddText(remove, "WHAT", arguments_.subject, "", "@NAME, MODEL or JOB")->required();
  }

  Arguments& arguments_;
  CLI::App app_{"Fits mixtures and hidden Markov models by EM, on one machine or many.", "emfold"};
  Subcommand chosen_ = nullptr;
};

}  // namespace

absl::StatusOr<Subcommand> ParseCommandLine(int argc, char** argv, Arguments& arguments) {
  return CommandLine(arguments).Parse(argc, argv);
}

}  // namespace emfold
