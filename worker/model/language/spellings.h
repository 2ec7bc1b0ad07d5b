// Which spellings are one label. A dataset keeps each cell as it was typed, and a model matches
// them to its own labels: when it collects those, and when it is bound to a dataset.
//
// Spellings are one label if they differ only in zeros after a whole number's point (10, 10.0), in
// how accents are encoded or, among booleans, in case. Other numbers may be codes or versions, so
// 007 and 1.10 are not 7 and 1.1.
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_SPELLINGS_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_SPELLINGS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "google/protobuf/repeated_ptr_field.h"

namespace emfold {

using Labels = google::protobuf::RepeatedPtrField<std::string>;

// The spellings in the same order, with only the plainest of those that are one label.
Labels DistinctLabels(const Labels& spellings);

// For each spelling, the position of its label in `known`, counted from 1, or else 0. An exact
// match comes first, so a model that lists both 10 and 10.0 tells them apart. Last, a time in ISO
// 8601 matches the same time, since a Parquet file and a data frame spell one differently.
std::vector<int32_t> MatchLabels(const Labels& known, const Labels& spellings);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_SPELLINGS_H_
