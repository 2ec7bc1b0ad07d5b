#include "tests/support/fitting.h"

#include <utility>
#include <vector>

#include "client/cli/row_text.h"
#include "proto/support/status.h"
#include "server/fit/driver.h"
#include "tests/support/ok.h"
#include "tests/support/thread_world.h"
#include "worker/data/splitter.h"
#include "worker/model/language/parser.h"
#include "worker/model/results/sampler.h"

namespace emfold {
namespace {

absl::StatusOr<Fitted> FitOn(Cluster& cluster, const std::string& csv,
                             const v1::SubmitFitRequest& request) {
  EMFOLD_ASSIGN_OR_RETURN(ResidentDataset dataset, LoadText(cluster, csv));
  EMFOLD_ASSIGN_OR_RETURN(FitPlan plan, PlanFit(request, *dataset.schema, nullptr));
  Metrics metrics(cluster.ranks());
  FitDriver driver(cluster, metrics, std::make_shared<ResidentDataset>(std::move(dataset)),
                   std::move(plan));
  while (driver.fitted() == nullptr) EMFOLD_RETURN_IF_ERROR(driver.Advance());
  return Fitted{.result = driver.result(), .distribution = driver.fitted()};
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
  return has_lists ? TableAsJsonLines(table) : TableAsCsv(table, /*with_header=*/true);
}

void WithCluster(int ranks, int threads, const std::function<void(Cluster&)>& use) {
  RunWorld(ranks, [&](Transport& transport) {
    if (transport.rank() != 0) {
      ServeRankZero(transport, threads);
      return;
    }
    Cluster cluster(transport, threads, [](const CommandReport&) {});
    use(cluster);
  });
}

absl::StatusOr<ResidentDataset> LoadText(Cluster& cluster, const std::string& text,
                                         const v1::ReadOptions& options) {
  constexpr size_t kPieceBytes = 500;
  Splitter splitter(options.format(), kPieceBytes);
  std::vector<std::string> pieces;
  for (size_t first = 0; first < text.size(); first += kPieceBytes) {
    EMFOLD_ASSIGN_OR_RETURN(pieces.emplace_back(), splitter.Add(text.substr(first, kPieceBytes)));
  }
  EMFOLD_ASSIGN_OR_RETURN(pieces.emplace_back(), splitter.Finish());
  std::erase(pieces, "");

  Load load(cluster, splitter, options);
  for (auto next = pieces.begin(); next != pieces.end();) {
    const auto end = next + std::min<int64_t>(cluster.ranks(), pieces.end() - next);
    EMFOLD_RETURN_IF_ERROR(load.Parse({std::exchange(next, end), end}));
  }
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

}  // namespace emfold
