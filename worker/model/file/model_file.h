// Reads and writes model.json, the portable form of a fitted model. Importing and exporting a model
// call these, and docs/models.md describes the format.
//
// A node's keys are its family's parameters and the rows of the table of settings, so a new family
// or setting needs no code here. Version 1 is released: every later emfold must read it.
#ifndef EMFOLD_WORKER_MODEL_FILE_MODEL_FILE_H_
#define EMFOLD_WORKER_MODEL_FILE_MODEL_FILE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "emfold/v1/model.pb.h"
#include "worker/model/mstep/running_statistics.h"

namespace emfold {

inline constexpr const char* kModelFileFormat = "emfold-model";
// It rises only when a key changes its meaning. A reader refuses a key that it does not know.
inline constexpr int kModelFileVersion = 1;

struct ModelFile {
  v1::ModelSpec spec;
  // What online updates build on. Empty if the file has no key "running".
  RunningStatistics running;
  v1::FittedData fitted_data;
  // Absent if the file has none, or if its values were edited after the errors were found.
  std::optional<v1::Uncertainty> uncertainty;

  // The file of a fit by groups has `fitted_data`, the column, and a whole file for each group, in
  // which `by` is the group's value.
  std::string by;
  std::vector<ModelFile> groups;
};

// The key under which a node lists its children.
const char* ChildrenKey(const Family& family);

// Hands the text to `write` about a megabyte at a time, until that returns false. Every number
// reads back as the same double.
void WriteModelFile(const v1::ModelSpec& spec, const RunningStatistics& running,
                    const v1::FittedData& fitted_data,
                    absl::FunctionRef<bool(absl::string_view)> write,
                    const v1::Uncertainty* uncertainty = nullptr);

// The same for a fit by groups. `next_group` gives each group's file, and then nothing.
void WriteModelFileOfGroups(const std::string& column, const v1::FittedData& fitted_data,
                            absl::FunctionRef<std::optional<ModelFile>()> next_group,
                            absl::FunctionRef<bool(absl::string_view)> write);

// Checks the JSON, the version and the keys. Distribution::Build checks the values.
absl::StatusOr<ModelFile> ReadModelFile(std::string text);

// Whether a file's errors still have the shape of its model, once that is built. Building writes
// out any values that the file gave in short.
bool HasShapeOf(const v1::Uncertainty& uncertainty, const v1::ModelSpec& built);

// The memory that ReadModelFile takes for this part of a file, with the text itself. It adds up
// over the parts, wherever they are cut.
int64_t BytesToReadModelFile(absl::string_view part);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FILE_MODEL_FILE_H_
