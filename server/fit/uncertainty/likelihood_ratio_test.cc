#include "server/fit/uncertainty/likelihood_ratio_test.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

// In nats: little beside the gains that are compared, which are several nats.
constexpr double kGainLeft = 2e-3;
constexpr int kReplicatesInBatch = 4;
// Keeps the replicates' random numbers apart from those of the starts and the bootstrap's errors.
constexpr int kKeyOfTests = -4;
// 1 - level is not exact in binary.
constexpr double kRounding = 1e-9;

// The least g at which a test cannot reject.
int CountToKeep(const SearchOptions& options) {
  return static_cast<int>(
      std::floor(((1 - options.level) * (options.replicates + 1.0)) + kRounding));
}

const SearchResult* ResultOf(const Search& search) {
  const std::optional<SearchResult>& result = search.search_result();
  return result ? &*result : nullptr;
}

}  // namespace

absl::Status LikelihoodRatioTest::Check(const FitPlan& plan, const FitData& data,
                                        const CheckedFit& largest) {
  const SearchOptions& options = plan.options;
  if (largest.counts.size() != 1) {
    return BadInput(
        "--select blrt tests the counts of one range, but this model has several; give the others "
        "a single count, or use --select bic");
  }
  if (CountToKeep(options) == 0) {
    return BadInput("with ", Counted(options.replicates, "replicate"),
                    " the test can never reject at --level ", FormatNumber(options.level),
                    "; raise --replicates to ",
                    FormatNumber(std::ceil((1 / (1 - options.level)) - 1 - kRounding)), " or more");
  }
  if (options.batch_size > 0 || options.max_iterations == 0 || data.held_out != nullptr) {
    return BadInput(
        "--select blrt compares the maxima of the likelihood of all the rows; leave out "
        "--batch-size, --validation, --validation-fraction and --max-iterations 0");
  }
  const std::optional<std::string> obstacle = FindObstacleToSimulation(*largest.model, plan);
  if (!obstacle) return absl::OkStatus();
  return BadInput("--select blrt cannot simulate data like this, because ", *obstacle,
                  "; use --select bic");
}

absl::Status LikelihoodRatioTest::AddToRound(Round& round) {
  if (models_ == nullptr) EMFOLD_RETURN_IF_ERROR(BeginTest());
  if (batch_ == 0) EMFOLD_RETURN_IF_ERROR(BeginBatch());
  std::vector<NullReplicate*> running;
  for (const auto& replicate : std::span(replicates_).first(batch_)) {
    if (replicate->has_ended()) continue;
    EMFOLD_RETURN_IF_ERROR(replicate->Simulate());
    const auto advance = [&replicate] {
      replicate->Advance();
      return absl::OkStatus();
    };
    EMFOLD_RETURN_IF_ERROR(
        models_->larger.refits->session().Compute(NullReplicate::kStartsInBatch, advance));
    if (!replicate->has_ended()) running.push_back(replicate.get());
  }
  for (NullReplicate* replicate : running) {
    replicate->AddToRound(round);
    EMFOLD_RETURN_IF_ERROR(round.status());
  }
  if (running.empty()) EndBatch();
  return absl::OkStatus();
}

absl::Status LikelihoodRatioTest::BeginTest() {
  const Search& smaller = *searches_[chosen_];
  const Search& larger = *searches_[chosen_ + 1];
  if (source_.dataset == nullptr) {
    EMFOLD_ASSIGN_OR_RETURN(source_,
                            SourceOfSimulations(cluster_, data_.training, plan_, smaller.fit()));
  }
  auto models = std::make_unique<ModelPair>();
  models->options = plan_.options;
  models->smaller.real = ResultOf(smaller);
  models->larger.real = ResultOf(larger);
  EMFOLD_ASSIGN_OR_RETURN(models->smaller.refits,
                          RefitContext::Begin(cluster_, source_, smaller.fit(), kGainLeft));
  EMFOLD_ASSIGN_OR_RETURN(models->larger.refits,
                          RefitContext::Begin(cluster_, source_, larger.fit(), kGainLeft));
  const EmRun& best = models->larger.real->em_run;
  if (!best.collapse()) {
    models->gain = best.best().log_likelihood - models->smaller.real->em_run.best().log_likelihood;
  }
  models_ = std::move(models);
  return absl::OkStatus();
}

absl::Status LikelihoodRatioTest::OpenReplicates(size_t count) {
  const auto runs = static_cast<int64_t>(count);
  EMFOLD_RETURN_IF_ERROR(models_->smaller.refits->ClaimRuns(runs));
  EMFOLD_RETURN_IF_ERROR(models_->larger.refits->ClaimRuns(runs * NullReplicate::kMaxRuns));
  while (replicates_.size() < count) {
    EMFOLD_ASSIGN_OR_RETURN(std::unique_ptr<NullReplicate> replicate,
                            NullReplicate::Open(*models_, cluster_.pool()));
    replicates_.push_back(std::move(replicate));
  }
  return absl::OkStatus();
}

absl::Status LikelihoodRatioTest::BeginBatch() {
  batch_ = models_->larger.refits->ChooseBatch(
      std::min(kReplicatesInBatch, plan_.options.replicates - finished_), NullReplicate::kMaxRuns,
      /*are_simulated=*/true);
  EMFOLD_RETURN_IF_ERROR(OpenReplicates(batch_));
  // The key has the count itself, so a test's p-value does not depend on where the range begins.
  const KeyedRandom random =
      KeyedRandom(plan_.options.seed).For(kKeyOfTests).For(models_->smaller.real->counts[0]);
  for (size_t i = 0; i < batch_; ++i) replicates_[i]->Restart(random.For(finished_ + i)());
  return absl::OkStatus();
}

// Replicates count in the order of their numbers, so the size of a batch changes no result.
void LikelihoodRatioTest::EndBatch() {
  const int to_keep = CountToKeep(plan_.options);
  for (size_t i = 0; i < batch_ && as_extreme_ < to_keep; ++i) {
    ++finished_;
    as_extreme_ += replicates_[i]->is_as_extreme() ? 1 : 0;
    failures_ += replicates_[i]->has_failed() ? 1 : 0;
    passes_ += replicates_[i]->passes();
  }
  batch_ = 0;
  has_kept_ = as_extreme_ == to_keep;
  if (has_kept_ || finished_ == plan_.options.replicates) EndTest();
}

void LikelihoodRatioTest::EndTest() {
  p_values_.push_back((as_extreme_ + 1.0) / (finished_ + 1.0));
  if (!has_kept_) ++chosen_;
  finished_ = as_extreme_ = 0;
  replicates_.clear();
  models_.reset();
  if (has_ended()) source_ = ReplicateSource();
}

void LikelihoodRatioTest::DescribeProgress(v1::FitProgress& progress) const {
  if (models_ == nullptr) return;
  const int count = models_->smaller.real->counts[0];
  progress.set_stage(absl::StrCat("test of ", count, " against ", count + 1));
  progress.set_finished_parts(finished_);
  progress.set_parts(plan_.options.replicates);
}

void LikelihoodRatioTest::Describe(v1::FitResult& result) const {
  for (int larger = 1; const double p_value : p_values_)
    result.mutable_candidates(larger++)->set_blrt_p(p_value);
  if (failures_ == 0) return;
  result.add_warnings(absl::StrCat(
      Counted(failures_, "simulated data set"),
      " had values that the model cannot score, and counted for the smaller number of components; "
      "compare the choice with that of --select bic"));
}

absl::Status LikelihoodRatioTest::Serialise(Archive& archive) {
  archive(chosen_, has_kept_, p_values_, failures_, passes_, finished_, as_extreme_, batch_);
  EMFOLD_RETURN_IF_ERROR(archive.status());
  if (archive.is_reading() && batch_ > 0) {
    EMFOLD_RETURN_IF_ERROR(BeginTest());
    EMFOLD_RETURN_IF_ERROR(OpenReplicates(batch_));
  }
  for (size_t i = 0; i < batch_; ++i) replicates_[i]->Serialise(archive);
  return archive.status();
}

}  // namespace emfold
