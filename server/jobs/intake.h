#ifndef EMFOLD_SERVER_JOBS_INTAKE_H_
#define EMFOLD_SERVER_JOBS_INTAKE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "server/jobs/backend.h"
#include "worker/runtime/load.h"

namespace emfold {
// A dataset on its way into the service, on the thread of its call. One that does not finish leaves
// nothing behind.
class Intake {
 public:
  struct Destination {
    std::string name;
    bool replace;
    bool append;
  };

  static absl::StatusOr<std::unique_ptr<Intake>> Begin(const Backend& backend,
                                                       Destination destination,
                                                       v1::ReadOptions options);
  Intake(const Intake&) = delete;
  Intake& operator=(const Intake&) = delete;
  ~Intake();

  // With what an appended dataset adds to them.
  const v1::ReadOptions& options() const { return options_; }
  // Only errands may touch it.
  Load& load();

  absl::StatusOr<v1::Dataset> Finish();

 private:
  Intake(const Backend& backend, Destination destination, v1::ReadOptions options);

  // These three are for errands.
  absl::StatusOr<v1::Dataset> Settle();
  absl::StatusOr<v1::Dataset> Append(const ResidentDataset& rows,
                                     const std::vector<std::string>& notes);
  std::shared_ptr<const ResidentDataset> Keep(ResidentDataset resident) const;

  const Backend& backend_;
  Destination destination_;
  v1::ReadOptions options_;
  std::unique_ptr<Load> load_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_INTAKE_H_
