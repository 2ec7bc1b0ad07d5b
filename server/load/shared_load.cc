#include "server/load/shared_load.h"

#include <algorithm>
#include <string>

#include "proto/cpp/api/job_state.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/formats.h"
#include "worker/input/bytes/file_kind.h"
#include "worker/input/bytes/limits.h"
#include "worker/input/bytes/lines.h"
#include "worker/input/columnar/columnar_file.h"
#include "worker/input/pieces/layout.h"
#include "worker/input/pieces/sheet_splitter.h"
#include "worker/input/pieces/splitter.h"

namespace emfold {
namespace {

// What is detected from the start of a text file.
struct Head {
  FileLayout layout;
  bool allows_ranges;
};

absl::StatusOr<Head> ReadHead(const SharedFileReader& reader, Splitter splitter) {
  // Stop at the first piece. The layout is known by then, and the rest may be slow to decompress.
  const auto stop = [](const std::string& /*piece*/, bool /*ends_file*/) {
    return absl::CancelledError();
  };
  constexpr int64_t kStep = 2 * kMinHeadBytes;
  absl::Status status;
  for (int64_t begin = 0; status.ok() && !splitter.has_layout(); begin += kStep) {
    if (begin >= reader.size()) {
      status = splitter.Finish(stop);
    } else {
      std::string bytes;
      EMFOLD_RETURN_IF_ERROR(reader.Read(begin, begin + kStep, bytes));
      status = splitter.Add(bytes, stop);
    }
  }
  // An error after the layout is ignored here, since a slot will meet it in file order.
  if (!splitter.has_layout()) return status;
  return Head{.layout = splitter.layout(), .allows_ranges = splitter.allows_ranges()};
}

absl::Status SplitWhole(const SharedFileReader& reader, Splitter splitter, LayoutSink sink) {
  const auto pass_on = [&](std::string piece, bool ends_file) {
    return sink(std::move(piece), splitter.layout(), ends_file);
  };
  constexpr int64_t kStep = Splitter::kPieceBytes;
  std::string bytes;
  for (int64_t begin = 0; begin < reader.size(); begin += kStep) {
    EMFOLD_RETURN_IF_ERROR(reader.Read(begin, begin + kStep, bytes));
    EMFOLD_RETURN_IF_ERROR(splitter.Add(bytes, pass_on));
  }
  return splitter.Finish(pass_on);
}

// Returns where the text ends without its last `lines` lines, which is no earlier than `begin`.
absl::StatusOr<int64_t> EndWithoutFooter(const SharedFileReader& reader, int64_t begin, int lines) {
  if (lines == 0) return reader.size();
  std::string tail;
  for (int64_t bytes = kMinHeadBytes; bytes <= int64_t{kMaxRecordBytes}; bytes *= 2) {
    const int64_t start = std::max(begin, reader.size() - bytes);
    EMFOLD_RETURN_IF_ERROR(reader.Read(start, reader.size(), tail));
    const auto kept = static_cast<int64_t>(LengthWithoutLastLines(tail, lines));
    if (kept > 0 || start == begin) return start + kept;
  }
  return NoEndOfRow();
}

// An upload spreads such a file's rows over the ranks as they are read.
absl::Status RefuseIfLent(const SharedFile& file) {
  if (!IsLent(file)) return absl::OkStatus();
  return absl::FailedPreconditionError("the ranks cannot share the reading of it; upload it");
}

// One for each thread, as far as a quarter of the memory goes.
int CountDecoders(Cluster& cluster, int64_t bytes_of_decoder) {
  const int64_t affordable =
      std::ranges::min(cluster.memory().limits()) / 4 / std::max<int64_t>(bytes_of_decoder, 1);
  return static_cast<int>(
      std::clamp<int64_t>(affordable * cluster.ranks(), cluster.ranks(), cluster.threads()));
}

}  // namespace

absl::StatusOr<uint64_t> SharedLoad::Feed(Load& load) {
  // This error waits until the pieces before it are parsed, since they may hold an earlier one.
  absl::Status fault;
  const auto has_more = [&] { return fault.ok() && (file_ != nullptr || begun_ < files_.size()); };
  while (has_more() || load.has_work()) {
    while (has_more() && !load.SpareSlots().empty()) {
      const absl::Status status = file_ == nullptr ? BeginFile(load) : ScanAndAddRanges(load);
      EMFOLD_RETURN_IF_ERROR(of_load_);
      fault = InContext(source().name, status);
    }
    if (load.has_work()) EMFOLD_RETURN_IF_ERROR(load.Step());
  }
  EMFOLD_RETURN_IF_ERROR(fault);
  return fingerprint_ + load.fingerprint();
}

LoadPiece SharedLoad::NewPiece(std::shared_ptr<const LoadFile> file) const {
  LoadPiece piece = {.file = std::move(file)};
  *piece.place.mutable_file() = source().file;
  piece.place.set_file_number(static_cast<int>(begun_));
  return piece;
}

absl::Status SharedLoad::BeginFile(Load& load) {
  ++begun_;
  EMFOLD_ASSIGN_OR_RETURN(const auto reader, SharedFileReader::Open(source().file));
  std::string start;
  EMFOLD_RETURN_IF_ERROR(reader->Read(0, kSignatureBytes, start));
  const v1::ReadOptions::Format format = FormatBySignature(start, options_);
  if (format == v1::ReadOptions::FORMAT_XLSX) {
    EMFOLD_RETURN_IF_ERROR(RefuseIfLent(source().file));
    return FeedFromRankZero(*reader, load, [&](LayoutSink sink) {
      return SplitSheet(reader->descriptor(), options_, Splitter::kPieceBytes, load.CuttingBudget(),
                        sink);
    });
  }
  return IsColumnar(format) ? AddColumnarParts(*reader, format, load) : BeginText(*reader, load);
}

absl::Status SharedLoad::AddFingerprint(const SharedFileReader& reader, Range bytes) {
  constexpr int64_t kStep = Splitter::kPieceBytes;
  std::string part;
  for (int64_t begin = bytes.begin; begin < bytes.end; begin += kStep) {
    EMFOLD_RETURN_IF_ERROR(reader.Read(begin, std::min(begin + kStep, bytes.end), part));
    EMFOLD_ASSIGN_OR_RETURN(const uint64_t share, reader.Fingerprint(begin, part, begun_));
    fingerprint_ += share;
  }
  return absl::OkStatus();
}

// The pieces of one command must all name files or all have texts, so these get commands of their
// own.
absl::Status SharedLoad::FeedFromRankZero(const SharedFileReader& reader, Load& load,
                                          absl::FunctionRef<absl::Status(LayoutSink)> split) {
  EMFOLD_RETURN_IF_ERROR(of_load_ = load.CatchUp());
  TextPieces pieces(source().name, load.rules());
  EMFOLD_RETURN_IF_ERROR(split([&](std::string text, const FileLayout& layout, bool ends_file) {
    load.Add(pieces.Next(std::move(text), layout, ends_file));
    if (ends_file || load.SpareSlots().empty()) of_load_ = load.CatchUp();
    return of_load_;
  }));
  EMFOLD_RETURN_IF_ERROR(AddFingerprint(reader, {.begin = 0, .end = reader.size()}));
  // Check that the file did not change while it was being read.
  return SharedFileReader::Open(source().file).status();
}

// Makes one run for each thread, so that most rows of a single file are read by the rank that will
// keep them.
absl::Status SharedLoad::AddColumnarParts(const SharedFileReader& reader,
                                          v1::ReadOptions::Format format, Load& load) {
  const ColumnChoice choice =
      ColumnChoice(options_).WithFolderColumns(FolderColumnsOf(source().name, load.rules()));
  EMFOLD_ASSIGN_OR_RETURN(const auto columnar,
                          ColumnarFile::Open(reader.descriptor(), format, choice));
  const auto file = LoadFile::Of(source().name, columnar->layout(), load.rules());
  const std::vector<Range> runs = columnar->Divide(
      CountDecoders(load.cluster(), BytesToDecode(file->layout.columns_size(), reader.size())));
  if (runs.size() == 1 && files_.size() == 1 && load.cluster().ranks() > 1)
    EMFOLD_RETURN_IF_ERROR(RefuseIfLent(source().file));
  for (const Range run : runs) {
    LoadPiece piece = NewPiece(file);
    piece.place.set_begin(run.begin);
    piece.place.set_end(run.end);
    load.Add(std::move(piece));
  }
  return absl::OkStatus();
}

absl::Status SharedLoad::BeginText(const SharedFileReader& reader, Load& load) {
  const auto new_splitter = [&] {
    return Splitter(options_, load.rules(), Splitter::kPieceBytes, load.CuttingBudget());
  };
  EMFOLD_ASSIGN_OR_RETURN(const Head head, ReadHead(reader, new_splitter()));
  if (head.layout.is_one_object() || !head.allows_ranges)
    EMFOLD_RETURN_IF_ERROR(RefuseIfLent(source().file));
  if (head.layout.is_one_object()) {
    return FeedFromRankZero(
        reader, load, [&](LayoutSink sink) { return SplitWhole(reader, new_splitter(), sink); });
  }
  auto file = LoadFile::Of(source().name, head.layout, load.rules());
  if (!head.allows_ranges) {
    LoadPiece piece = NewPiece(std::move(file));
    piece.place.set_is_whole_file(true);
    load.Add(std::move(piece));
    return absl::OkStatus();
  }
  file_ = std::move(file);
  added_ = scanned_ = file_->layout.first_byte();
  EMFOLD_ASSIGN_OR_RETURN(end_, EndWithoutFooter(reader, added_, options_.skip_footer()));
  EMFOLD_RETURN_IF_ERROR(AddFingerprint(reader, {.begin = 0, .end = added_}));
  EMFOLD_RETURN_IF_ERROR(AddFingerprint(reader, {.begin = end_, .end = reader.size()}));
  state_ = ScanState::kBeforeCell;
  const int64_t share = (source().file.size() / load.cluster().threads()) + 1;
  range_bytes_ = std::clamp(share, max_range_bytes_ / 32, max_range_bytes_);
  return absl::OkStatus();
}

bool SharedLoad::HasRangeToScan() const {
  return scanned_ + range_bytes_ + file_->layout.tail_bytes() < end_;
}

absl::Status SharedLoad::ScanAndAddRanges(Load& load) {
  if (!HasRangeToScan()) {
    AddRange(end_, load, /*ends_file=*/true);
    file_ = nullptr;
    return absl::OkStatus();
  }
  // Each range is scanned by the rank that will parse nearly the same bytes, and so has them
  // cached.
  Command command;
  Command::PieceAssignments& assignments = *command.mutable_scan_pieces();
  *assignments.add_layouts() = file_->layout;
  for (const Load::ParserSlot slot : load.SpareSlots()) {
    if (!HasRangeToScan()) break;
    Command::PieceAssignments::Piece& range = *assignments.add_pieces();
    range.set_rank(slot.rank);
    *range.mutable_file() = source().file;
    range.set_begin(scanned_);
    range.set_end(scanned_ += range_bytes_);
  }
  EMFOLD_ASSIGN_OR_RETURN(const Cluster::Result result, load.cluster().Run(command));
  std::vector<const Reply::Piece*> scans(assignments.pieces_size());
  for (const Reply::Piece& scan : result.reply.pieces()) scans[scan.index()] = &scan;
  for (int i = 0; i < assignments.pieces_size(); ++i)
    EMFOLD_RETURN_IF_ERROR(FollowScan(assignments.pieces(i), *scans[i], load));
  return absl::OkStatus();
}

absl::Status SharedLoad::FollowScan(const Command::PieceAssignments::Piece& range,
                                    const Reply::Piece& scan, Load& load) {
  EMFOLD_RETURN_IF_ERROR(ToStatus(scan.error()));
  const int state = static_cast<int>(state_);
  state_ = static_cast<ScanState>(scan.end_states(state));
  if (scan.record_ends(state) > 0) {
    AddRange(scan.record_ends(state), load);
  } else if (range.end() - added_ > int64_t{kMaxPieceBytes}) {
    AddRange(range.end(), load);
    return NoEndOfRow();
  }
  return absl::OkStatus();
}

void SharedLoad::AddRange(int64_t end, Load& load, bool ends_file) {
  LoadPiece piece = NewPiece(file_);
  piece.place.set_begin(std::exchange(added_, end));
  piece.place.set_end(end);
  piece.place.set_ends_file(ends_file);
  load.Add(std::move(piece));
}

}  // namespace emfold
