// Takes a new dataset into the service: directs its Load, adds it to the catalog, and hands its
// rows to Residency. An Upload calls all the methods but LoadRemote and LoadLent. An
// ingestion that does not finish leaves nothing behind.
//
// A load is crowded out if it is refused memory that it would get on an idle service. It then frees
// its rows, waits, and reads its input again (see memory_budget.h).
#ifndef EMFOLD_SERVER_BACKEND_INGESTION_H_
#define EMFOLD_SERVER_BACKEND_INGESTION_H_

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/backend/backend.h"
#include "server/load/load.h"

namespace emfold {

class Ingestion {
 public:
  struct Destination {
    std::string name;
    bool replace;
    bool append;
    std::string request_id;
  };

  // `check` is polled during the load, and an error from it ends the load.
  static absl::StatusOr<std::unique_ptr<Ingestion>> Begin(const Backend& backend,
                                                          Destination destination,
                                                          v1::ReadOptions options,
                                                          std::function<absl::Status()> check);
  Ingestion(const Ingestion&) = delete;
  Ingestion& operator=(const Ingestion&) = delete;
  ~Ingestion();

  // The id that the dataset will have.
  const std::string& id() const { return id_; }
  // For an append, these include the options that are taken from the existing dataset.
  const v1::ReadOptions& options() const { return part_.options(); }

  // How many pieces the ranks can parse at once. Safe for any thread.
  int slots() const { return slots_; }

  absl::StatusOr<v1::Dataset> LoadRemote(const std::vector<NamedFile>& files);
  // The files are gone after the call, so the rows are stored as an upload's are.
  absl::StatusOr<v1::Dataset> LoadLent(const std::vector<NamedFile>& files);

  // The rest are for an upload, and for one thread at a time. These four each take a turn.
  // ClaimToCut claims the memory that rank 0 needs to cut the input into pieces.
  absl::Status ClaimToCut(int64_t bytes);
  absl::Status Parse(std::vector<LoadPiece> pieces);
  absl::StatusOr<v1::Dataset> FinishUpload();
  // In place of the other three: loads the whole upload from the file of its messages.
  absl::StatusOr<v1::Dataset> ReplayUpload(RecordReader messages);

  // Whether the last of those calls was crowded out. The rows so far have then been freed.
  bool is_crowded_out() const { return need_.has_value(); }
  // If the load was crowded out, waits until it is worth starting again.
  absl::Status AwaitMemory();
  void DropRows();
  // A service that keeps nothing can do without a file, if no other work is using memory. All work
  // uses some of rank 0's, of which `own_bytes` are the caller's.
  static bool NeedsFile(const Backend& backend, int64_t own_bytes = 0);
  // Makes the load end by writing its rows to the state directory.
  void StoreRows() { part_.set_rows(id_ + ".rows"); }
  // For an upload without a file, which cannot start again and so must wait with its memory. Two
  // such uploads could deadlock, so the caller must allow only one at a time.
  void KeepRowsWhileWaiting() { keeps_rows_ = true; }

 private:
  Ingestion(const Backend& backend, Destination destination, v1::ReadOptions options,
            std::function<absl::Status()> check);

  // Whether the dataset that has the name holds the rows of an earlier attempt at this load.
  static bool IsRepeat(const Backend& backend, const Destination& destination);

  // Runs `work` in a turn. If it fails, frees the load's memory before the turn ends.
  absl::Status InTurn(bool keeps_place, absl::FunctionRef<absl::Status()> work);
  absl::StatusOr<v1::Dataset> FeedAndFinish(absl::FunctionRef<absl::Status()> feed);
  // For input that can be read again.
  absl::StatusOr<v1::Dataset> FeedUntilLoaded(absl::FunctionRef<absl::Status()> feed);

  // These four need the turn.
  absl::Status GrowOrWait(MemoryBudget::Claim& claim, const RankBytes& bytes,
                          absl::string_view what);
  Load& load();
  absl::StatusOr<v1::Dataset> Finish(Turn& turn);
  absl::StatusOr<Resident> FindEarlier(Turn& turn, const ResidentDataset& rows,
                                       DatasetRecord& record,
                                       DatasetCatalog::Succession& succession);

  const Backend& backend_;
  Destination destination_;
  std::string id_;
  DatasetPart part_;
  Share share_;
  // Null between turns.
  Turn* turn_ = nullptr;
  std::unique_ptr<Load> load_;
  std::atomic<int> slots_;
  bool keeps_rows_ = false;
  std::optional<MemoryBudget::Need> need_;
  // It lasts through the attempt that follows the wait.
  std::optional<MemoryBudget::Reservation> reservation_;
  // The id of the dataset that it appends to, once FindEarlier has looked that up.
  std::string appended_to_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_BACKEND_INGESTION_H_
