#ifndef EMFOLD_SERVER_STORE_MEMORY_CATALOG_H_
#define EMFOLD_SERVER_STORE_MEMORY_CATALOG_H_

#include <functional>
#include <memory>

#include "server/store/catalog.h"

namespace emfold {

// Told of each job that is added, changes state or is removed. It must not call the catalog.
using JobObserver = std::function<void(v1::JobState from, v1::JobState to)>;

// A catalog that lasts as long as the process.
std::unique_ptr<Catalog> MakeMemoryCatalog(JobObserver observer);

// The error for a dataset's name that is in use.
absl::Status NameTaken(const std::string& name);

}  // namespace emfold

#endif  // EMFOLD_SERVER_STORE_MEMORY_CATALOG_H_
