// A fitted model as the service holds it in memory, and its file in the state directory.
// ModelCatalog reads and writes the file, which is one ModelRecord (records.proto). Users never see
// that file: they export model.json (model_file.h).
#ifndef EMFOLD_SERVER_STORE_FILES_STORED_MODEL_H_
#define EMFOLD_SERVER_STORE_FILES_STORED_MODEL_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/store/files/draft_file.h"
#include "server/store/files/records.pb.h"
#include "worker/model/compiled/distribution.h"
#include "worker/model/mstep/running_statistics.h"

namespace emfold {

// Called before a large allocation, to raise the caller's claim on rank 0's memory to `bytes`.
using MakeRoom = absl::FunctionRef<absl::Status(int64_t bytes)>;

struct StoredModel {
  // What the API shows, except for the spec, which is in `distribution`.
  v1::Model info;
  std::shared_ptr<const Distribution> distribution;
  // What an online update continues from.
  std::shared_ptr<const RunningStatistics> running;
  // The memory that the spec takes, and that the whole model takes.
  int64_t spec_bytes = 0;
  int64_t bytes = 0;
  // Null unless its fit found standard errors.
  std::shared_ptr<const v1::Uncertainty> uncertainty;

  // For a model that was fitted by groups, in place of the three pointers above: a serialised
  // StratumRecord for each group, which is the most compact form.
  std::shared_ptr<const std::vector<std::string>> strata;

  static StoredModel OfStrata(v1::Model info, std::vector<std::string> strata);
  // Keeps the errors, and counts their memory.
  void SetUncertainty(v1::Uncertainty errors);

  static StoredModel Of(v1::Model info, std::shared_ptr<const Distribution> distribution,
                        RunningStatistics running);
  // Checks the spec, and builds its distribution.
  static absl::StatusOr<StoredModel> Build(v1::Model info, v1::ModelSpec spec,
                                           RunningStatistics running, MakeRoom make_room);

  static absl::StatusOr<StoredModel> Read(const StateDirectory& directory, v1::Model info,
                                          MakeRoom make_room);
  absl::Status Write(const StateDirectory& directory, DraftFile::Size size) const;
  // The memory that Write needs, beyond that of the model itself.
  int64_t BytesToWrite() const;
};

// Whether the caller can use a model that was fitted by groups.
enum class ModelKinds : uint8_t { kSingle, kAny };

// The record lacks the spec and any errors.
ModelRecord RecordOf(const RunningStatistics& running);
RunningStatistics RunningStatisticsOf(const ModelRecord& record);
// The checksum of its file has vouched for the bytes.
StratumRecord ParseStratum(const std::string& bytes);

inline std::string FileOf(const v1::Model& model) { return model.id() + ".model"; }

}  // namespace emfold

#endif  // EMFOLD_SERVER_STORE_FILES_STORED_MODEL_H_
