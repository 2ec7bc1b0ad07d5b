#include "tests/support/fitting.h"

#include <utility>
#include <vector>

#include "client/cli/output/row_text.h"
#include "proto/cpp/api/status.h"
#include "server/fit/driver/driver.h"
#include "server/fit/online/update.h"
#include "tests/support/feed_text.h"
#include "tests/support/ok.h"
#include "tests/support/thread_world.h"
#include "worker/model/language/parser.h"
#include "worker/model/results/sampler.h"

namespace emfold {
namespace {

absl::StatusOr<Fitted> FitOn(Cluster& cluster, const std::string& csv,
                             const v1::SubmitFitRequest& request) {
  EMFOLD_ASSIGN_OR_RETURN(const Resident dataset, LoadText(cluster, csv));
  EMFOLD_ASSIGN_OR_RETURN(FitPlan plan, PlanFit(request, *dataset->schema(), nullptr, nullptr));
  Metrics metrics(cluster.ranks());
  FitDriver driver(cluster, &metrics, {.whole = dataset}, std::move(plan));
  while (driver.fitted() == nullptr) EMFOLD_RETURN_IF_ERROR(driver.Advance());
  return Fitted{
      .result = driver.result(), .distribution = driver.fitted(), .running = driver.TakeRunning()};
}

}  // namespace

std::shared_ptr<const Distribution> DistributionOf(const std::string& spec) {
  return Ok(Distribution::Build(Ok(ParseSpec(spec))));
}

v1::Table SampleOf(const std::shared_ptr<const Distribution>& distribution, uint64_t seed, int rows,
                   int length) {
  v1::SampleRequest request;
  request.set_seed(seed);
  request.set_rows(rows);
  request.set_as_lists(true);
  if (std::ranges::any_of(distribution->model()->inputs(),
                          [](const Input& input) { return input.use.level > 0; }))
    request.set_length(length);
  return Ok(Ok(Sampler::Begin(distribution, request)).Next(std::numeric_limits<size_t>::max()));
}

std::string AsFile(const v1::Table& table) {
  const bool has_lists = std::ranges::any_of(
      table.columns(), [](const auto& column) { return !column.list_lengths().empty(); });
  return has_lists ? TableAsJsonLines(table)
                   : CsvWriter(/*is_raw=*/true).Table(table, /*with_header=*/true);
}

void WithCluster(int ranks, int threads, const std::function<void(Cluster&)>& use) {
  RunWorld(ranks, [&](Transport& transport) {
    if (transport.rank() != 0) {
      ServeRankZero(transport, {.threads = threads});
      return;
    }
    Cluster cluster(transport, {.threads = threads}, {});
    use(cluster);
  });
}

absl::StatusOr<Resident> LoadText(Cluster& cluster, const std::string& text,
                                  const v1::ReadOptions& options) {
  constexpr size_t kPieceBytes = 500;
  Load load(cluster, options);
  EMFOLD_RETURN_IF_ERROR(FeedText(text, options, kPieceBytes, load));
  return load.Finish();
}

absl::StatusOr<Fitted> Fit(const std::string& csv, const v1::SubmitFitRequest& request, int ranks,
                           int threads) {
  absl::StatusOr<Fitted> fitted;
  WithCluster(ranks, threads, [&](Cluster& cluster) { fitted = FitOn(cluster, csv, request); });
  return fitted;
}

absl::StatusOr<Fitted> Fit(const std::string& csv, const std::string& spec) {
  v1::SubmitFitRequest request;
  request.set_spec_text(spec);
  return Fit(csv, request);
}

absl::StatusOr<Fitted> StepFrom(const std::string& csv, const Distribution& start) {
  v1::SubmitFitRequest request;
  *request.mutable_spec() = start.spec();
  request.mutable_options()->set_max_iterations(1);
  request.mutable_options()->set_no_acceleration(true);
  return Fit(csv, request);
}

Fitted Update(Fitted model, const std::vector<std::string>& batches, const v1::Blending& blending) {
  v1::SubmitUpdateRequest request;
  *request.mutable_blending() = blending;
  WithCluster(/*ranks=*/1, /*threads=*/1, [&](Cluster& cluster) {
    for (const std::string& batch : batches) {
      Updated updated = Ok(UpdateModel(cluster, *Ok(LoadText(cluster, batch)), request,
                                       *model.distribution, model.running));
      model = {.distribution = updated.distribution, .running = std::move(updated.running)};
    }
  });
  return model;
}

}  // namespace emfold
