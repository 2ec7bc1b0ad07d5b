#include <array>
#include <functional>

#include "gmock/gmock.h"
#include "server/fit/driver/driver.h"
#include "tests/support/fitting.h"
#include "tests/support/ok.h"

namespace emfold {
namespace {

struct Case {
  const char* truth;
  int rows;
  const char* spec;
  std::function<void(v1::FitOptions&)> adjust;
};

constexpr const char* kClusters =
    "mixture(3, record(gaussian(x, mean=[0, 3, 5], variance=1), poisson(n, rate=[1, 9, 4])), "
    "weights=[0.5, 0.3, 0.2])";
constexpr const char* kRegimes =
    "hmm(2, gaussian(x, mean=[0, 2], variance=1), initial=[0.5, 0.5], transitions=[[0.9, 0.1], "
    "[0.2, 0.8]])";

// Between them, they pass through every stage of a search.
std::vector<Case> Cases() {
  const auto some_starts = [](v1::FitOptions& options) { options.set_restarts(7); };
  return {
      {.truth = kClusters, .rows = 300, .spec = "mixture(1..3, mvn(x, n))", .adjust = some_starts},
      // Sweeps, in which the counts start from each other's fits.
      {.truth = kClusters,
       .rows = 100,
       .spec = "mixture(1..3, poisson(n))",
       .adjust = [](auto&) {}},
      {.truth = kClusters, .rows = 200, .spec = "mixture(3, gaussian(x))", .adjust = [](auto&) {}},
      {.truth = kClusters,
       .rows = 19'000,
       .spec = "mixture(2, gaussian(x))",
       .adjust = [](v1::FitOptions& options) { options.set_batch_size(3000); }},
      {.truth = kClusters, .rows = 60'000, .spec = "mixture(2, poisson(n))", .adjust = some_starts},
      {.truth = kClusters,
       .rows = 200,
       .spec = "auto",
       .adjust =
           [](v1::FitOptions& options) {
             options.set_restarts(2);
             options.set_validation_fraction(0.3);
             options.set_max_iterations(30);
           }},
      {.truth = kClusters,
       .rows = 300,
       .spec = "mixture(2, mvn(x, n))",
       .adjust =
           [](v1::FitOptions& options) {
             options.set_restarts(2);
             options.set_standard_errors(v1::Uncertainty::METHOD_ROBUST);
           }},
      // Outliers so far that the survey lowers the floor of the scale.
      {.truth = "mixture(2, gaussian(x, mean=0, variance=[1, 1e22]), weights=[0.98, 0.02])",
       .rows = 200,
       .spec = "mixture(2, student_t(x))",
       .adjust = some_starts},
      // A point mass that needs verdicts, and wild rows that are left out.
      {.truth = "mixture(3, gaussian(x, mean=[0, 8, 1e4], variance=[1e-30, 1, 1]), "
                "weights=[0.4, 0.58, 0.02])",
       .rows = 200,
       .spec = "mixture(2, gaussian(x))",
       .adjust = [](auto&) {}},
      {.truth = kRegimes, .rows = 60, .spec = "hmm(2, student_t(x))", .adjust = some_starts}};
}

std::string Trace(const FitDriver& driver) {
  const std::optional<v1::FitProgress>& progress = driver.progress();
  return absl::StrCat(driver.steps(), progress ? progress->SerializeAsString() : "",
                      driver.fitted() == nullptr ? ""
                                                 : driver.result().SerializeAsString() +
                                                       driver.fitted()->spec().SerializeAsString());
}

// The same data and request, on one cluster.
class Site {
 public:
  Site(Cluster& cluster, const std::string& file, const v1::SubmitFitRequest& request)
      : cluster_(cluster),
        metrics_(cluster.ranks()),
        data_(Ok(LoadText(cluster, file))),
        plan_(Ok(PlanFit(request, *data_->schema(), nullptr, nullptr))) {}

  std::unique_ptr<FitDriver> NewDriver() {
    return std::make_unique<FitDriver>(cluster_, &metrics_, FitData{.whole = data_}, plan_);
  }

 private:
  Cluster& cluster_;
  Metrics metrics_;
  Resident data_;
  FitPlan plan_;
};

std::string CheckpointOf(FitDriver& driver) {
  std::string bytes;
  const auto append = [&bytes](absl::string_view piece) {
    bytes.append(piece.data(), piece.size());
    return absl::OkStatus();
  };
  EXPECT_EQ(driver.Checkpoint(append), absl::OkStatus());
  return bytes;
}

// In pieces that cut through its numbers.
absl::Status Resume(FitDriver& driver, absl::string_view bytes) {
  const size_t size = bytes.size();
  const auto next = [&bytes] {
    const absl::string_view piece = bytes.substr(0, 101);
    bytes.remove_prefix(piece.size());
    return std::string(piece);
  };
  return driver.Resume(next, size);
}

void MoveAfterEveryStep(std::array<Site, 2>& sites) {
  const std::unique_ptr<FitDriver> undisturbed = sites[0].NewDriver();
  std::unique_ptr<FitDriver> moved = sites[1].NewDriver();
  while (undisturbed->fitted() == nullptr) {
    if (moved->has_checkpoint()) {
      const std::string checkpoint = CheckpointOf(*moved);
      moved = sites[moved->steps() % 2].NewDriver();
      ASSERT_EQ(Resume(*moved, checkpoint), absl::OkStatus());
    }
    ASSERT_TRUE(undisturbed->Advance().ok() && moved->Advance().ok());
    ASSERT_EQ(Trace(*moved), Trace(*undisturbed));
  }
  EXPECT_GT(moved->steps(), 10);
  EXPECT_EQ(moved->TakeUncertainty().value_or(v1::Uncertainty()).SerializeAsString(),
            undisturbed->TakeUncertainty().value_or(v1::Uncertainty()).SerializeAsString());
}

class CheckpointOfCase : public testing::TestWithParam<size_t> {};

TEST_P(CheckpointOfCase, AFitThatMovesAfterEveryStepKeepsItsBits) {
  const Case own = Cases()[GetParam()];
  const std::string file = AsFile(SampleOf(DistributionOf(own.truth), /*seed=*/1, own.rows));
  v1::SubmitFitRequest request;
  request.set_spec_text(own.spec);
  own.adjust(*request.mutable_options());
  WithCluster(1, 1, [&](Cluster& one) {
    WithCluster(3, 1, [&](Cluster& three) {
      std::array<Site, 2> sites = {Site(one, file, request), Site(three, file, request)};
      MoveAfterEveryStep(sites);
    });
  });
}

INSTANTIATE_TEST_SUITE_P(Cases, CheckpointOfCase, testing::Range<size_t>(0, Cases().size()));

TEST(Checkpoint, OneOfAnotherFormatOrFitIsRefused) {
  WithCluster(1, 1, [](Cluster& cluster) {
    const std::string file = AsFile(SampleOf(DistributionOf(kClusters), /*seed=*/1, /*rows=*/100));
    v1::SubmitFitRequest request;
    request.set_spec_text("mixture(2, gaussian(x))");
    Site site(cluster, file, request);
    const std::unique_ptr<FitDriver> driver = site.NewDriver();
    while (driver->steps() < 10) ASSERT_TRUE(driver->Advance().ok());
    const std::string checkpoint = CheckpointOf(*driver);
    for (const std::string& other :
         {"\x7F" + checkpoint.substr(1), checkpoint.substr(0, 500), checkpoint + "more"})
      EXPECT_TRUE(absl::IsDataLoss(Resume(*site.NewDriver(), other)));
    request.set_spec_text("mixture(3, gaussian(x))");
    EXPECT_TRUE(absl::IsDataLoss(Resume(*Site(cluster, file, request).NewDriver(), checkpoint)));
  });
}

}  // namespace

}  // namespace emfold
