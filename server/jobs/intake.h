#ifndef EMFOLD_SERVER_JOBS_INTAKE_H_
#define EMFOLD_SERVER_JOBS_INTAKE_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "server/jobs/backend.h"
#include "worker/runtime/load.h"

namespace emfold {

// A dataset on its way into the service. One that does not finish leaves nothing behind.
class Intake {
 public:
  struct Destination {
    std::string name;
    bool replace;
    bool append;
    std::string request_id;
  };

  // An error from `check` ends the load.
  static absl::StatusOr<std::unique_ptr<Intake>> Begin(const Backend& backend,
                                                       Destination destination,
                                                       v1::ReadOptions options,
                                                       std::function<absl::Status()> check);
  Intake(const Intake&) = delete;
  Intake& operator=(const Intake&) = delete;
  ~Intake();

  // That the dataset will have.
  const std::string& id() const { return id_; }
  // With what an appended dataset adds to them.
  const v1::ReadOptions& options() const { return part_.options(); }

  // Takes a turn to parse them. One thread at a time.
  absl::Status Parse(std::vector<LoadPiece> pieces);
  // `file` holds all that was parsed, or is empty if that was not kept. It goes if this fails.
  absl::StatusOr<v1::Dataset> FinishUpload(const std::string& file);
  // In place of both.
  absl::StatusOr<v1::Dataset> LoadRemote(std::vector<NamedFile> files);

 private:
  Intake(const Backend& backend, Destination destination, v1::ReadOptions options,
         std::function<absl::Status()> check);

  // Whether the dataset that has the name holds the rows of an earlier attempt at this load.
  static bool IsRepeat(const Backend& backend, const Destination& destination);

  // These three need the turn.
  Load& load();
  absl::StatusOr<v1::Dataset> Finish(Turn& turn);
  absl::Status Append(Turn& turn, Resident& rows, DatasetRecord& record,
                      DatasetCatalog::Succession& succession);

  const Backend& backend_;
  Destination destination_;
  std::string id_;
  DatasetPart part_;
  Share share_;
  std::unique_ptr<Load> load_;
  // Whether the catalog has been given the upload's file.
  bool has_handed_over_ = false;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_JOBS_INTAKE_H_
