#include "server/backend/reload.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "server/backend/row_file.h"
#include "server/load/piece_cutter.h"
#include "server/load/shared_load.h"
#include "server/store/catalog/dataset_catalog.h"
#include "server/store/files/record_file.h"
#include "worker/input/bytes/spool.h"
#include "worker/load/concatenate.h"

namespace emfold {
namespace {

// The status payload that marks a failure that may pass. Its value is what to wait for.
constexpr absl::string_view kTransientPayload = "emfold/reload-lacks";
// A file that is too short, and was written to within this time, may still be being copied back.
constexpr absl::Duration kTimeToSettle = absl::Seconds(5);

absl::Status MarkTransient(absl::string_view what, absl::Status fault) {
  fault.SetPayload(kTransientPayload, absl::Cord(absl::StrCat(what, ": ", fault.message())));
  return fault;
}

absl::Status Unreadable(absl::string_view why) {
  return MarkTransient("a file", absl::FailedPreconditionError(why));
}

absl::Status Changed(const std::string& subject) {
  return absl::FailedPreconditionError(
      absl::StrCat(subject,
                   " has changed since it was loaded from the service's --data-root; put "
                   "it back, or load the dataset again with --replace"));
}

bool MayBeGrowing(const SharedFile& found, const DatasetPart::RemoteFile& whole) {
  const absl::Duration age = absl::Now() - absl::FromUnixNanos(found.modified_nanoseconds());
  return found.size() < whole.size() && absl::AbsDuration(age) < kTimeToSettle;
}

absl::StatusOr<NamedFile> FindAgain(const DatasetPart::RemoteFile& file, const Sources& sources) {
  const std::string name = Printable(file.path());
  if (sources.data_root.empty())
    return Unreadable(name + " lies under a --data-root; start the service with that again");
  absl::StatusOr<std::vector<NamedFile>> found = FindUnderRoot(sources.data_root, file.path());
  if (!found.ok()) return Unreadable(found.status().message());
  if (MayBeGrowing(found->front().file, file)) return Unreadable(name + " is still being written");
  if (found->size() != 1 || found->front().file.size() != file.size()) return Changed(name);
  if (!file.name().empty()) found->front().name = file.name();
  return std::move(found->front());
}

absl::Status FeedRemote(const DatasetPart& part, const Sources& sources, Load& load) {
  std::vector<NamedFile> files;
  for (const DatasetPart::RemoteFile& file : part.files()) {
    EMFOLD_ASSIGN_OR_RETURN(files.emplace_back(), FindAgain(file, sources));
  }
  const std::string subject =
      files.size() == 1
          ? files[0].name
          : absl::StrCat(files[0].name, ", or another of the ", files.size(), " files,");
  const absl::StatusOr<uint64_t> fingerprint =
      SharedLoad(std::move(files), part.options()).Feed(load);
  // These codes mean that a rank cannot read a file, or sees a different one from rank 0.
  if (absl::IsFailedPrecondition(fingerprint.status()) || absl::IsDataLoss(fingerprint.status()))
    return Unreadable(fingerprint.status().message());
  // These files loaded before, so bad input now also means that they have changed.
  if (fingerprint.ok() ? *fingerprint != part.fingerprint()
                       : absl::IsInvalidArgument(fingerprint.status()))
    return Changed(subject);
  return fingerprint.status();
}

absl::Status FeedStoredUpload(const DatasetPart& part, const Sources& sources, Load& load) {
  EMFOLD_ASSIGN_OR_RETURN(RecordReader reader,
                          RecordReader::Open(sources.directory, part.upload()));
  return FeedUpload(std::move(reader), part, sources, load);
}

absl::StatusOr<Resident> ReloadPart(Cluster& cluster, const DatasetPart& part,
                                    const Sources& sources) {
  if (!part.rows().empty()) return ReadRowFile(cluster, sources.directory, part.rows());
  Load load(cluster, part.options(), part.rules());
  const absl::Status status = part.files().empty() ? FeedStoredUpload(part, sources, load)
                                                   : FeedRemote(part, sources, load);
  if (Spool::IsFault(status)) return MarkTransient("room to reload its dataset", status);
  EMFOLD_RETURN_IF_ERROR(status);
  return load.Finish();
}

absl::StatusOr<Resident> Join(Cluster& cluster, std::span<const Resident> parts) {
  SchemaInfo whole = parts[0]->schema()->info();
  for (const Resident& part : parts.subspan(1)) {
    EMFOLD_ASSIGN_OR_RETURN(whole, ConcatenateSchemas(Schema(std::move(whole)), *part->schema()));
  }
  return JoinParts(cluster, parts, std::move(whole));
}

}  // namespace

absl::Status FeedUpload(RecordReader reader, const DatasetPart& part, const Sources& sources,
                        Load& load) {
  PieceCutter cutter(part.options(), part.rules(), sources.directory.PathOf(""),
                     Splitter::kPieceBytes, load.CuttingBudget());
  const auto add = [&load](LoadPiece piece) {
    const bool is_large = piece.text.size() > 2 * Splitter::kPieceBytes;
    load.Add(std::move(piece));
    return is_large || load.SpareSlots().empty() ? load.CatchUp() : absl::OkStatus();
  };
  for (v1::UploadDatasetRequest message;;) {
    EMFOLD_ASSIGN_OR_RETURN(const std::string record, reader.Next());
    if (record.empty()) return cutter.Finish(add);
    if (!message.ParseFromString(record)) return reader.file().Damaged();
    EMFOLD_RETURN_IF_ERROR(cutter.Add(message, add));
  }
}

void NoteRemoteFiles(const std::vector<NamedFile>& files, const Sources& sources,
                     DatasetPart& part) {
  std::error_code error;
  const std::filesystem::path root = std::filesystem::canonical(sources.data_root, error);
  for (const NamedFile& file : files) {
    DatasetPart::RemoteFile& noted = *part.add_files();
    noted.set_path(std::filesystem::path(file.file.path()).lexically_relative(root));
    if (noted.path() != file.name) noted.set_name(file.name);
    noted.set_size(file.file.size());
    noted.set_modified_nanoseconds(file.file.modified_nanoseconds());
  }
}

bool CanReload(const DatasetRecord& record, const Sources& sources) {
  const auto is_untouched = [&sources](const DatasetPart::RemoteFile& file) {
    const absl::StatusOr<NamedFile> found = FindAgain(file, sources);
    return found.ok() && found->file.modified_nanoseconds() == file.modified_nanoseconds();
  };
  return std::ranges::all_of(record.parts(), [&](const DatasetPart& part) {
    return part.files().empty() ? !FileOf(part).empty()
                                : std::ranges::all_of(part.files(), is_untouched);
  });
}

absl::StatusOr<Resident> Reload(Cluster& cluster, const DatasetRecord& record,
                                const Sources& sources,
                                absl::FunctionRef<void(int part, const ResidentDataset&)> visit) {
  // Find all the files first. A job that waits for one retries often, and should not read the
  // earlier parts each time.
  for (const DatasetPart& part : record.parts()) {
    for (const DatasetPart::RemoteFile& file : part.files())
      EMFOLD_RETURN_IF_ERROR(FindAgain(file, sources).status());
  }
  std::vector<Resident> parts;
  for (int i = 0; i < record.parts_size(); ++i) {
    EMFOLD_ASSIGN_OR_RETURN(parts.emplace_back(), ReloadPart(cluster, record.parts(i), sources));
    visit(i, *parts.back());
    if (parts.size() > 1 && (i + 1 == record.parts_size() || AreDueToJoin(cluster, parts))) {
      EMFOLD_ASSIGN_OR_RETURN(Resident joined, Join(cluster, parts));
      parts = {std::move(joined)};
    }
  }
  return parts[0];
}

std::optional<std::string> WhatReloadLacks(const absl::Status& status) {
  const auto what = status.GetPayload(kTransientPayload);
  return what ? std::optional(std::string(*what)) : std::nullopt;
}

}  // namespace emfold
