// Decides which columns `auto` models, from the schema and one profile of the data. The race calls
// it before it writes any candidate. left_out_columns.h and allowed_families.h have the rules.
#ifndef EMFOLD_SERVER_FIT_AUTO_COLUMN_CHOICE_H_
#define EMFOLD_SERVER_FIT_AUTO_COLUMN_CHOICE_H_

#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/cluster/cluster.h"
#include "server/cluster/resident_dataset.h"
#include "server/fit/auto/auto_column.h"

namespace emfold {

struct ColumnRequest {
  // The columns to consider, which must exist.
  std::vector<std::string> names;
  // Those that the user named one by one. They are left out only if no family can describe them.
  std::set<std::string> named;
  // The column of weights, or empty.
  std::string weights;
  // Whether `auto` stands inside an hmm or a sequence whose steps are the cells of lists.
  bool describes_cells_of_lists = false;
};

struct ChosenColumns {
  // In the order of the request. Never empty.
  std::vector<AutoColumn> columns;
  // Which columns were left out, and why. They become warnings of the fit.
  std::vector<std::string> notes;
};

// Makes one pass over the data. It is an error if no column can be modelled.
absl::StatusOr<ChosenColumns> ChooseColumns(Cluster& cluster, const ResidentDataset& dataset,
                                            const ColumnRequest& request);

// Sets each column's `weight` and `weight_of_zeros` to those in a subset of the data, in one pass.
// ResolutionTerm then suits the log-likelihoods of that subset.
absl::Status WeighColumns(Cluster& cluster, const ResidentDataset& subset,
                          const std::string& weights, std::span<AutoColumn> columns);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_COLUMN_CHOICE_H_
