#include "server/backend/models.h"

#include <utility>

#include "proto/cpp/api/ids.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "server/store/catalog/stamps.h"
#include "worker/model/file/model_file.h"
#include "worker/model/language/summary.h"

namespace emfold {

namespace {

v1::Model NewInfo(const RunningStatistics& running, const v1::FittedData& fitted_data,
                  const std::string& name, const std::string& job) {
  v1::Model info;
  info.set_id(NewId(kModelId));
  info.set_name(name);
  info.set_job(job);
  info.set_version(running.updates + 1);
  *info.mutable_create_time() = Now();
  if (fitted_data.ByteSizeLong() > 0) *info.mutable_fitted_data() = fitted_data;
  return info;
}

absl::StatusOr<std::string> CheckAndSerialise(ModelFile group) {
  const auto distribution = Distribution::Build(std::move(group.spec));
  EMFOLD_RETURN_IF_ERROR(InContext("the group " + Quoted(group.by), distribution.status()));
  const v1::ModelSpec& spec = (*distribution)->spec();
  StratumRecord record;
  record.mutable_fit()->set_by(group.by);
  record.mutable_fit()->set_summary(Summarise(spec));
  *record.mutable_fitted_data() = group.fitted_data;
  ModelRecord& model = *record.mutable_model() = RecordOf(group.running);
  *model.mutable_spec() = spec;
  if (group.uncertainty && HasShapeOf(*group.uncertainty, spec))
    *model.mutable_uncertainty() = *std::move(group.uncertainty);
  return record.SerializeAsString();
}

absl::StatusOr<StoredModel> ImportGroups(ModelFile file, const std::string& name) {
  std::vector<std::string> strata;
  for (ModelFile& group : file.groups) {
    EMFOLD_ASSIGN_OR_RETURN(strata.emplace_back(), CheckAndSerialise(std::move(group)));
  }
  return NewModelOfStrata(file.by, std::move(strata), file.fitted_data, name, /*job=*/"");
}

ModelFile FileOfGroup(StratumRecord record) {
  ModelRecord& model = *record.mutable_model();
  ModelFile file = {.spec = std::move(*model.mutable_spec()),
                    .running = RunningStatisticsOf(model),
                    .fitted_data = record.fitted_data(),
                    .by = record.fit().by()};
  if (model.has_uncertainty()) file.uncertainty = std::move(*model.mutable_uncertainty());
  return file;
}

absl::StatusOr<StoredModel> ReadModel(const File& text_file, const std::string& name,
                                      CallMemory& memory) {
  std::string text(text_file.Size(), '\0');
  EMFOLD_RETURN_IF_ERROR(text_file.ReadAt(0, text.data(), std::ssize(text)));
  EMFOLD_ASSIGN_OR_RETURN(ModelFile file, ReadModelFile(std::move(text)));
  if (!file.groups.empty()) return ImportGroups(std::move(file), name);
  v1::Model info = NewInfo(file.running, file.fitted_data, name, /*job=*/"");
  EMFOLD_ASSIGN_OR_RETURN(StoredModel model,
                          StoredModel::Build(std::move(info), std::move(file.spec),
                                             std::move(file.running), memory.AsMakeRoom()));
  if (file.uncertainty && HasShapeOf(*file.uncertainty, model.distribution->spec()))
    model.SetUncertainty(*std::move(file.uncertainty));
  model.info.set_summary(Summarise(model.distribution->spec()));
  return model;
}

}  // namespace

StoredModel NewModel(std::shared_ptr<const Distribution> distribution, RunningStatistics running,
                     const v1::FittedData& fitted_data, const std::string& name,
                     const std::string& job) {
  v1::Model info = NewInfo(running, fitted_data, name, job);
  info.set_summary(Summarise(distribution->spec()));
  return StoredModel::Of(std::move(info), std::move(distribution), std::move(running));
}

StoredModel NewModelOfStrata(const std::string& column, std::vector<std::string> strata,
                             const v1::FittedData& fitted_data, const std::string& name,
                             const std::string& job) {
  v1::Model info = NewInfo(RunningStatistics(), fitted_data, name, job);
  info.set_by_column(column);
  info.set_summary(absl::StrCat(Counted(std::ssize(strata), "group"), " by ", Quoted(column)));
  return StoredModel::OfStrata(std::move(info), std::move(strata));
}

void ExportModel(const StoredModel& model, absl::FunctionRef<bool(absl::string_view)> write) {
  if (model.strata == nullptr) {
    WriteModelFile(model.distribution->spec(), *model.running, model.info.fitted_data(), write,
                   model.uncertainty.get());
    return;
  }
  auto next = model.strata->begin();
  const auto next_group = [&]() -> std::optional<ModelFile> {
    while (next != model.strata->end()) {
      if (StratumRecord record = ParseStratum(*next++); record.has_model())
        return FileOfGroup(std::move(record));
    }
    return std::nullopt;
  };
  WriteModelFileOfGroups(model.info.by_column(), model.info.fitted_data(), next_group, write);
}

absl::StatusOr<v1::Model> ImportModel(const Backend& backend, const std::string& name,
                                      absl::FunctionRef<std::optional<absl::string_view>()> next,
                                      CallMemory& memory) {
  EMFOLD_RETURN_IF_ERROR(CheckName(name));
  EMFOLD_ASSIGN_OR_RETURN(
      DraftFile text,
      DraftFile::Create(backend.directory, NewId(kModelId) + ".json", DraftFile::Size::kBulky));
  int64_t size = 0;
  int64_t bytes_to_read = 0;
  while (const std::optional<absl::string_view> part = next()) {
    bytes_to_read += BytesToReadModelFile(*part);
    // A file that can never fit is refused now, by the budget's own error, before the rest is sent.
    if (bytes_to_read > backend.cluster.memory().limits()[0])
      EMFOLD_RETURN_IF_ERROR(memory.GrowTo(bytes_to_read));
    EMFOLD_RETURN_IF_ERROR(text.WriteAt(size, *part));
    size += std::ssize(*part);
  }
  v1::Model imported;
  const auto keep = [&]() -> absl::Status {
    EMFOLD_RETURN_IF_ERROR(memory.GrowTo(bytes_to_read));
    EMFOLD_ASSIGN_OR_RETURN(const StoredModel model, ReadModel(text.file(), name, memory));
    EMFOLD_RETURN_IF_ERROR(memory.GrowTo(model.bytes + model.BytesToWrite()));
    EMFOLD_ASSIGN_OR_RETURN(imported, backend.catalog.models().Add(model));
    return absl::OkStatus();
  };
  EMFOLD_RETURN_IF_ERROR(memory.Run(keep));
  return imported;
}

}  // namespace emfold
