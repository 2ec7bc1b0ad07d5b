// Loads a dataset again after an eviction or a restart. An upload comes back from its encoded
// rows. Remote files are read by the same steps as in the first load. Residency calls it.
#ifndef EMFOLD_SERVER_BACKEND_RELOAD_H_
#define EMFOLD_SERVER_BACKEND_RELOAD_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "server/cluster/resident_dataset.h"
#include "server/store/files/record_file.h"
#include "server/store/files/records.pb.h"
#include "server/store/files/state_directory.h"
#include "worker/input/pieces/data_root.h"

namespace emfold {

class Load;

// Where the rows can be read from: stored uploads, and the files under --data-root.
struct Sources {
  const StateDirectory& directory;
  // Empty if the service has no --data-root.
  std::filesystem::path data_root;
};

// Records the files' paths, sizes and times in `part`, so that they can be found again.
void NoteRemoteFiles(const std::vector<NamedFile>& files, const Sources& sources,
                     DatasetPart& part);

// Whether every part's source is still there and unchanged, as far as shows without reading it.
bool CanReload(const DatasetRecord& record, const Sources& sources);

// Replays the file of an upload's messages into a load. After an error, the caller should still let
// the load catch up, since that may find an error earlier in the file.
absl::Status FeedUpload(RecordReader reader, const DatasetPart& part, const Sources& sources,
                        Load& load);

// Calls `visit` with the number and the rows of each part, before those are joined. It fails with
// FAILED_PRECONDITION if a remote file has changed, or cannot be read.
absl::StatusOr<Resident> Reload(Cluster& cluster, const DatasetRecord& record,
                                const Sources& sources,
                                absl::FunctionRef<void(int part, const ResidentDataset&)> visit);

// If a reload failed for a reason that may pass, such as a missing file: what the job is waiting
// for, in words for people.
std::optional<std::string> WhatReloadLacks(const absl::Status& status);

}  // namespace emfold

#endif  // EMFOLD_SERVER_BACKEND_RELOAD_H_
