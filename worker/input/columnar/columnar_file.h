// Reads Parquet and Arrow IPC files as batches, for uploads and for files under the data root. The
// implementation is in worker/input/arrow_module, which is loaded when the first file is opened.
#ifndef EMFOLD_WORKER_INPUT_COLUMNAR_COLUMNAR_FILE_H_
#define EMFOLD_WORKER_INPUT_COLUMNAR_COLUMNAR_FILE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "worker/base/range.h"
#include "worker/input/table/column_choice.h"
#include "worker/input/table/input.pb.h"

namespace emfold {

// For each column of durations a layout has this note, followed by the column's name. It is for the
// load, and not for the user. A column of plain numbers has TYPE_NUMBER.
inline constexpr const char* kNoteOfDurations = "durations: ";

// A file has parts that can be read independently: Parquet's row groups, or an IPC file's record
// batches. An IPC stream is one part. A *run* is a range of the slices into which every part's rows
// are cut, so that threads can share a large part. All the work runs on the calling thread.
class ColumnarFile {
 public:
  using Observer = std::function<void(int64_t offset, absl::string_view bytes)>;

  // The size of a run.
  struct Extent {
    // As the file declares it, or 0 if it does not say.
    int64_t rows = 0;
    // The ranges of all the runs together cover every byte on which the chosen columns depend.
    std::vector<Range> bytes;
  };

  // Duplicates the descriptor, and may move its file position.
  static absl::StatusOr<std::unique_ptr<ColumnarFile>> Open(int descriptor,
                                                            v1::ReadOptions::Format format,
                                                            const ColumnChoice& choice);
  virtual ~ColumnarFile() = default;

  virtual const FileLayout& layout() const = 0;
  // Divides the file into at least one and at most `runs` runs, of about as many rows each.
  virtual std::vector<Range> Divide(int runs) const = 0;
  // Selects the run to read. Call it once, before Next. `observe` is shown what Next reads.
  virtual absl::StatusOr<Extent> Begin(Range run, Observer observe) = 0;
  // Replaces `rows` with the next batch, which has the layout's columns without their names. It
  // leaves `rows` empty while it passes over the rows before the run, and at the end, where it
  // returns false.
  virtual absl::StatusOr<bool> Next(v1::Table& rows) = 0;

 private:
  virtual absl::Status ReadLayout(int descriptor, const ColumnChoice& choice) = 0;
};

// The module's only entry point. The caller owns the result.
extern "C" ColumnarFile* EmfoldNewColumnarFile(v1::ReadOptions::Format format);

}  // namespace emfold

#endif  // EMFOLD_WORKER_INPUT_COLUMNAR_COLUMNAR_FILE_H_
