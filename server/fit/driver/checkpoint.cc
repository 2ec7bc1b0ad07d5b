// Saves and restores the state of a fit. Whatever follows from the request and the data is computed
// again on resuming, so a checkpoint holds only what the searches' rounds have changed.

#include "proto/cpp/api/status.h"
#include "server/fit/driver/driver.h"

namespace emfold {
namespace {

// Raise it with any change to a Serialise, or to what the values mean. A job with an older
// checkpoint then starts again, which loses only time.
constexpr int32_t kFormat = 7;

}  // namespace

void SearchResult::Serialise(Archive& archive) {
  archive(counts, em_run, iterations, stop_reason, totals.log_likelihood, totals.weight,
          totals.weight_of_rows, totals.entropy, totals.impossible_rows, totals.unseen_rows, scale,
          free_parameters, warnings, starts, starts_at_best, tally, shares, smallest_share, text);
}

absl::Status Search::Serialise(Archive& archive) {
  archive.Expect(fit_.model->sizes().parameters);
  archive.Expect(fit_.model->sizes().statistics);
  const int64_t bytes = archive.Pass(memory_.bytes());
  EMFOLD_RETURN_IF_ERROR(archive.status());
  if (archive.is_reading()) EMFOLD_RETURN_IF_ERROR(memory_.GrowTo(bytes));
  if (archive.Pass(full_.session != nullptr) && archive.is_reading())
    EMFOLD_RETURN_IF_ERROR(OpenProblems());
  const bool has_sample = archive.Pass(sample_.session != nullptr);
  if (archive.is_reading() && has_sample) sample_.em_context = full_.em_context;
  if (archive.is_reading() && !has_sample) sample_ = {};
  archive(fit_.warnings, estimator_, full_.em_context, sample_.em_context, stage_, schedule_,
          waiting_, rules_, optima_, tally_, tally_of_final_, passes_, search_result_);
  archive(company_.waits, earlier_starts_, has_reserved_start_);

  const Range none;
  Range starts = initialiser_ ? initialiser_->starts() : none;
  archive(starts.begin, starts.end);
  EMFOLD_RETURN_IF_ERROR(archive.status());
  if (archive.is_reading() && search_result_) {
    estimator_.Retire();
    EMFOLD_RETURN_IF_ERROR(memory_.ClaimResult(search_result_->em_run.values()));
    EMFOLD_ASSIGN_OR_RETURN(
        search_result_->distribution,
        BuildDistribution(cluster_, *fit_.model, search_result_->em_run.best()));
  }
  if (archive.is_reading() && !starts.empty()) BeginStarts(starts);
  if (initialiser_) archive(*initialiser_);
  if (archive.Pass(race_ != nullptr)) {
    if (archive.is_reading()) race_ = std::make_unique<Race>();
    archive(*race_);
  }
  if (archive.Pass(batches_ != nullptr)) {
    if (archive.is_reading())
      batches_ = std::make_unique<MiniBatches>(cluster_, *data_.training, plan_, full_.em_context);
    archive(*batches_);
  }
  return archive.status();
}

absl::Status ModelSelection::Serialise(Archive& archive) {
  archive.Expect(searches_.size());
  EMFOLD_RETURN_IF_ERROR(archive.status());
  if (archive.Pass(sweeps_ != nullptr) && sweeps_ != nullptr) {
    EMFOLD_RETURN_IF_ERROR(sweeps_->Serialise(archive));
  } else {
    sweeps_.reset();
  }
  for (const auto& search : searches_) EMFOLD_RETURN_IF_ERROR(search->Serialise(archive));
  return test_ != nullptr ? test_->Serialise(archive) : absl::OkStatus();
}

absl::Status FitDriver::Serialise(Archive& archive) {
  archive.Expect(kFormat);
  archive(steps_, left_out_, outliers_, replacements_, earlier_passes_);
  const bool has_second = archive.Pass(without_outliers_ != nullptr);
  EMFOLD_RETURN_IF_ERROR(archive.status());
  if (archive.is_reading() && !left_out_.empty()) {
    EMFOLD_ASSIGN_OR_RETURN(selection_, SelectWithout({}));
  }
  if (archive.is_reading() && has_second) {
    EMFOLD_ASSIGN_OR_RETURN(without_outliers_, SelectWithout(outliers_.rows));
  }
  EMFOLD_RETURN_IF_ERROR(selection_->Serialise(archive));
  if (has_second) EMFOLD_RETURN_IF_ERROR(without_outliers_->Serialise(archive));
  const bool has_errors = archive.Pass(errors_ != nullptr);
  EMFOLD_RETURN_IF_ERROR(archive.status());
  if (archive.is_reading() && has_errors) EMFOLD_RETURN_IF_ERROR(BeginErrors());
  return has_errors ? errors_->Serialise(archive) : absl::OkStatus();
}

absl::Status FitDriver::Checkpoint(Archive::Sink sink) {
  Archive archive(std::move(sink));
  EMFOLD_RETURN_IF_ERROR(Serialise(archive));
  return archive.Finish();
}

absl::Status FitDriver::Resume(Archive::Source source, uint64_t max_bytes) {
  while (selection_ == nullptr) EMFOLD_RETURN_IF_ERROR(Advance());
  Archive archive(std::move(source), max_bytes);
  EMFOLD_RETURN_IF_ERROR(Serialise(archive));
  return archive.Finish();
}

}  // namespace emfold
