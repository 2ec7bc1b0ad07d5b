#include "worker/input/splitter.h"

#include <span>

#include "proto/support/status.h"
#include "worker/input/layout.h"
#include "worker/input/limits.h"

namespace emfold {
absl::Status Splitter::Add(absl::string_view bytes, Sink sink) {
  return decoder_.Add(
      bytes, [&](absl::string_view text) { return AddText(text, /*is_last=*/false, sink); });
}

absl::Status Splitter::Finish(Sink sink) {
  EMFOLD_RETURN_IF_ERROR(decoder_.Finish(
      [&](absl::string_view text) { return AddText(text, /*is_last=*/false, sink); }));
  EMFOLD_RETURN_IF_ERROR(AddText("", /*is_last=*/true, sink));
  absl::Status ending =
      layout_.format() == v1::ReadOptions::FORMAT_JSON_ARRAY ? marker_.Finish() : absl::OkStatus();
  // What follows a broken array's last whole element would only give a vaguer error.
  if (!ending.ok()) pending_.resize(record_end_);
  EMFOLD_RETURN_IF_ERROR(sink(std::move(pending_)));
  return ending;
}

bool Splitter::allows_ranges() const {
  return decoder_.is_verbatim() && layout_.format() != v1::ReadOptions::FORMAT_JSON_ARRAY;
}

absl::Status Splitter::AddText(absl::string_view text, bool is_last, Sink sink) {
  if (has_layout()) return AddRows(text, sink);
  pending_.append(text.data(), text.size());
  if (pending_.size() < next_detection_at_ && !is_last) return absl::OkStatus();
  next_detection_at_ = pending_.size() + (pending_.size() / 4);
  EMFOLD_ASSIGN_OR_RETURN(std::optional<FileLayout> layout,
                          DetectLayout(pending_, is_last, options_));
  if (!layout) return absl::OkStatus();
  for (const std::string& note : decoder_.notes()) layout_.add_notes(note);
  layout_.MergeFrom(*layout);
  const std::string head = std::exchange(pending_, {});
  return AddRows(absl::string_view(head).substr(layout_.first_byte()), sink);
}

absl::Status Splitter::AddRows(absl::string_view text, Sink sink) {
  while (!text.empty()) {
    const absl::string_view part = text.substr(0, piece_bytes_);
    text.remove_prefix(part.size());
    const size_t before = pending_.size();
    if (pending_.capacity() < before + part.size())
      pending_.reserve(before + piece_bytes_ + kSpareBytes);
    pending_.append(part.data(), part.size());
    size_t end = 0;
    if (layout_.format() == v1::ReadOptions::FORMAT_JSON_ARRAY) {
      end = marker_.Mark(std::span(pending_).subspan(before));
    } else {
      const Scan scan = ScanRecords(part, layout_, state_);
      end = scan.record_end;
      state_ = scan.state;
    }
    if (end > 0) record_end_ = before + end;
    if (record_end_ > 0 && pending_.size() >= piece_bytes_ / 2) {
      std::string piece = std::exchange(pending_, pending_.substr(record_end_));
      piece.resize(std::exchange(record_end_, 0));
      EMFOLD_RETURN_IF_ERROR(sink(std::move(piece)));
    } else if (pending_.size() > kMaxPieceBytes) {
      EMFOLD_RETURN_IF_ERROR(sink(std::exchange(pending_, {})));
      return NoEndOfRow();
    }
  }
  return absl::OkStatus();
}

absl::Status NoEndOfRow() {
  return BadInput("no row ends within the limit of ", kMaxRecordBytes >> 20U,
                  " MiB; remove any long run of blank lines");
}

}  // namespace emfold
