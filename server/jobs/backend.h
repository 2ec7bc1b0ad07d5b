#ifndef EMFOLD_SERVER_JOBS_BACKEND_H_
#define EMFOLD_SERVER_JOBS_BACKEND_H_

#include <filesystem>
#include <memory>

#include "server/jobs/scheduler.h"
#include "server/metrics/metrics.h"
#include "server/store/catalog.h"
#include "worker/runtime/cluster.h"

namespace emfold {

// The parts of the service that stand behind every call. They outlive all calls and tasks.
struct Backend {
  Cluster& cluster;
  Catalog& catalog;
  Metrics& metrics;
  std::shared_ptr<Scheduler> scheduler;
  // Where score jobs keep their rows.
  std::filesystem::path spool;
  // Empty if callers may not name files.
  std::filesystem::path data_root;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_BACKEND_H_
