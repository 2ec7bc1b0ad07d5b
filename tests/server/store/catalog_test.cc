#include <memory>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "server/store/memory_catalog.h"
#include "server/store/stamps.h"
#include "tests/support/ok.h"

namespace emfold {
namespace {

class CatalogTest : public testing::Test {
 protected:
  Catalog& catalog() { return *catalog_; }

  absl::Status AddDataset(const std::string& id, const std::string& name, bool replace = false) {
    StoredDataset dataset;
    dataset.info.set_id(id);
    dataset.info.set_name(name);
    *dataset.info.mutable_create_time() = Now();
    return catalog().AddDataset(dataset, replace);
  }

  v1::Job AddJob(const std::string& id, const std::string& dataset,
                 const std::string& request = "") {
    v1::Job job;
    job.set_id(id);
    job.set_dataset(dataset);
    job.set_request_id(request);
    return Ok(catalog().AddJob(job));
  }

  v1::JobState Finish(const std::string& job, v1::JobState state) {
    JobEnd end;
    end.job.set_state(state);
    if (state == v1::JOB_STATE_SUCCEEDED) end.model.emplace().info.set_id("model of " + job);
    return Ok(catalog().FinishJob(job, end)).state();
  }

 private:
  std::unique_ptr<Catalog> catalog_ = MakeMemoryCatalog([](v1::JobState, v1::JobState) {});
};

TEST_F(CatalogTest, AFinishedJobNeverChanges) {
  AddJob("job", "data");
  EXPECT_TRUE(catalog().KeepRunning("job"));
  EXPECT_EQ(Finish("job", v1::JOB_STATE_CANCELLED), v1::JOB_STATE_CANCELLED);
  EXPECT_FALSE(catalog().KeepRunning("job"));
  catalog().RecordProgress("job", {});
  EXPECT_EQ(Finish("job", v1::JOB_STATE_SUCCEEDED), v1::JOB_STATE_CANCELLED);
  EXPECT_FALSE(catalog().FindModel("model of job").ok());
  EXPECT_EQ(Ok(catalog().EventsAfter("job", 0, absl::ZeroDuration())).events.size(), 3);
}

TEST_F(CatalogTest, ARequestIdMakesOneJobUntilThatIsRemoved) {
  AddJob("first", "data", "request");
  EXPECT_EQ(AddJob("second", "data", "request").id(), "first");
  EXPECT_TRUE(absl::IsFailedPrecondition(catalog().RemoveJob("first")));
  Finish("first", v1::JOB_STATE_FAILED);
  EXPECT_TRUE(catalog().RemoveJob("first").ok());
  EXPECT_EQ(AddJob("third", "data", "request").id(), "third");
}

TEST_F(CatalogTest, AnUnnamedDatasetGoesWithItsLastJob) {
  ASSERT_TRUE(AddDataset("data", "").ok());
  AddJob("a", "data");
  AddJob("b", "data");
  Finish("a", v1::JOB_STATE_SUCCEEDED);
  catalog().RemoveUnusedUploads(absl::InfiniteFuture());
  EXPECT_TRUE(absl::IsFailedPrecondition(catalog().RemoveDataset("data")));
  Finish("b", v1::JOB_STATE_CANCELLED);
  EXPECT_TRUE(absl::IsNotFound(catalog().FindDataset("data").status()));
}

TEST_F(CatalogTest, OnlyOldUnnamedUploadsExpire) {
  ASSERT_TRUE(AddDataset("unnamed", "").ok());
  ASSERT_TRUE(AddDataset("named", "name").ok());
  catalog().RemoveUnusedUploads(absl::Now() - absl::Hours(1));
  EXPECT_TRUE(catalog().FindDataset("unnamed").ok());
  catalog().RemoveUnusedUploads(absl::Now() + absl::Hours(1));
  EXPECT_FALSE(catalog().FindDataset("unnamed").ok());
  EXPECT_TRUE(catalog().FindDataset("named").ok());
}

TEST_F(CatalogTest, ANameIsTakenOverOnlyOnRequest) {
  ASSERT_TRUE(AddDataset("old", "name").ok());
  EXPECT_TRUE(absl::IsAlreadyExists(AddDataset("new", "name")));
  EXPECT_TRUE(AddDataset("new", "name", /*replace=*/true).ok());
  EXPECT_EQ(Ok(catalog().FindDataset("name")).info.id(), "new");
  EXPECT_FALSE(catalog().FindDataset("old").ok());
}

TEST_F(CatalogTest, RemovalsDoNotShiftPages) {
  for (const char* id : {"a", "b", "c"}) ASSERT_TRUE(AddDataset(id, "").ok());
  const auto first = Ok(catalog().ListDatasets({.size = 2}));
  ASSERT_TRUE(catalog().RemoveDataset("a").ok());
  const auto second = Ok(catalog().ListDatasets({.size = 2, .token = first.next_token}));
  ASSERT_EQ(second.items.size(), 1);
  EXPECT_EQ(second.items[0].id(), "c");
  EXPECT_EQ(second.next_token, "");
}

}  // namespace
}  // namespace emfold
