// Appending: makes a dataset with the rows of several, one after another, as if their files had
// been joined. Rank 0 merges the schemas, and then every rank builds its shard.
#ifndef EMFOLD_WORKER_LOAD_CONCATENATE_H_
#define EMFOLD_WORKER_LOAD_CONCATENATE_H_

#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "worker/comm/transport.h"
#include "worker/data/shard.h"

namespace emfold {

// Merges two schemas, matching columns by name. The result lacks what is known only once the rows
// are grouped.
absl::StatusOr<SchemaInfo> ConcatenateSchemas(const Schema& first, const Schema& second);

// The second schema without the labels that joining would drop because the first has none, as for
// measurements. Returns nothing if there are no such labels.
std::optional<SchemaInfo> WithoutLostLabels(const Schema& first, const Schema& second);

// Fills in what a merged schema lacks, if the two parts' schemas tell it. Returns whether they do.
bool CountWithoutJoining(const Schema& first, const Schema& second, SchemaInfo& whole);

// Returns this rank's shard of the joined dataset. Every rank must call it together.
Shard Concatenate(Transport& transport, std::span<const Shard* const> parts,
                  const SchemaInfo& whole);

}  // namespace emfold

#endif  // EMFOLD_WORKER_LOAD_CONCATENATE_H_
