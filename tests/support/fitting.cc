#include "tests/support/fitting.h"

#include <utility>
#include <vector>

#include "proto/support/status.h"
#include "proto/support/text.h"
#include "server/fit/driver.h"
#include "tests/support/ok.h"
#include "tests/support/thread_world.h"
#include "worker/data/csv_splitter.h"
#include "worker/model/language/parser.h"

namespace emfold {
namespace {

absl::StatusOr<Fitted> FitOn(Cluster& cluster, const std::string& csv,
                             const v1::SubmitFitRequest& request) {
  EMFOLD_ASSIGN_OR_RETURN(ResidentDataset dataset, LoadCsv(cluster, csv));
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

std::string AsCsv(const v1::Table& table) {
  std::string csv;
  for (const v1::TableColumn& column : table.columns()) absl::StrAppend(&csv, column.name(), ",");
  csv.back() = '\n';
  for (int i = 0; i < table.columns(0).numbers_size() + table.columns(0).texts_size(); ++i) {
    for (const v1::TableColumn& column : table.columns()) {
      absl::StrAppend(
          &csv, column.texts().empty() ? FormatNumber(column.numbers(i)) : column.texts(i), ",");
    }
    csv.back() = '\n';
  }
  return csv;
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

absl::StatusOr<ResidentDataset> LoadCsv(Cluster& cluster, const std::string& csv) {
  constexpr size_t kPieceBytes = 500;
  CsvSplitter splitter(kPieceBytes);
  std::vector<std::string> pieces;
  for (size_t first = 0; first < csv.size(); first += kPieceBytes) {
    EMFOLD_ASSIGN_OR_RETURN(pieces.emplace_back(), splitter.Add(csv.substr(first, kPieceBytes)));
  }
  EMFOLD_ASSIGN_OR_RETURN(pieces.emplace_back(), splitter.Finish());
  std::erase(pieces, "");

  Load load(cluster, splitter.column_names(), {}, splitter.header_lines());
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
