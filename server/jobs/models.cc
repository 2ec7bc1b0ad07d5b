#include "server/jobs/models.h"

#include <utility>

#include "proto/support/ids.h"
#include "proto/support/status.h"
#include "server/store/model_file.h"
#include "server/store/stamps.h"
#include "worker/model/language/summary.h"

namespace emfold {

StoredModel NewModel(std::shared_ptr<const Distribution> distribution, const std::string& name,
                     const std::string& job) {
  v1::Model info;
  info.set_id(NewId(kModelId));
  info.set_name(name);
  info.set_summary(Summarise(distribution->spec()));
  info.set_job(job);
  *info.mutable_create_time() = Now();
  return {.info = std::move(info), .distribution = std::move(distribution)};
}

absl::StatusOr<v1::Model> ImportModel(Catalog& catalog, const std::string& name,
                                      const std::string& text) {
  EMFOLD_RETURN_IF_ERROR(CheckName(name));
  EMFOLD_ASSIGN_OR_RETURN(v1::ModelSpec spec, ReadModelFile(text));
  EMFOLD_ASSIGN_OR_RETURN(auto distribution, Distribution::Build(std::move(spec)));
  const StoredModel model = NewModel(std::move(distribution), name, "");
  EMFOLD_RETURN_IF_ERROR(catalog.AddModel(model));
  return model.info;
}

}  // namespace emfold
