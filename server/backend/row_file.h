// The file in which the state directory keeps the rows of one upload, encoded. It depends neither
// on the number of ranks nor on how a later release reads text.
#ifndef EMFOLD_SERVER_BACKEND_ROW_FILE_H_
#define EMFOLD_SERVER_BACKEND_ROW_FILE_H_

#include <string>

#include "server/cluster/resident_dataset.h"
#include "server/cluster/turns.h"
#include "server/store/files/state_directory.h"

namespace emfold {

// Fetches the rows from the ranks, and publishes the file. They must be those of one load.
absl::Status WriteRowFile(Cluster& cluster, const ResidentDataset& rows,
                          const StateDirectory& directory, const std::string& name, Turn& turn);

// Deals the file's rows to the ranks. It needs the turn.
absl::StatusOr<Resident> ReadRowFile(Cluster& cluster, const StateDirectory& directory,
                                     const std::string& name);

}  // namespace emfold

#endif  // EMFOLD_SERVER_BACKEND_ROW_FILE_H_
