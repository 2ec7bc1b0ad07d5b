#include "server/store/score_file.h"

#include <algorithm>
#include <fstream>
#include <span>
#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proto/support/last_error.h"

namespace emfold {
namespace {

constexpr int64_t kBatchBytes = int64_t{1} << 20U;
constexpr int64_t kMostLinesInBatch = 32'768;
constexpr auto kEntryBytes = static_cast<int64_t>(sizeof(Range));

// Calls `visit` for each longest run of the items in which `follows` holds for every neighbour.
template <typename Follows, typename Visit>
void ForEachRun(int64_t items, Follows follows, Visit visit) {
  for (Range run = {.begin = 0, .end = 1}; run.begin < items; run.begin = run.end++) {
    while (run.end < items && follows(run.end - 1, run.end)) ++run.end;
    visit(run);
  }
}

}  // namespace

ScoreFile::~ScoreFile() {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
  std::filesystem::remove(IndexPath(), ignored);
}

absl::Status ScoreFile::Write(const ResultLines& results) {
  const Texts& lines = results.lines;
  std::ofstream file(path_, std::ios::binary | std::ios::app);
  file.write(lines.bytes.data(), std::ssize(lines.bytes));
  std::vector<Range> entries(lines.size());
  for (int64_t i = 0; i < lines.size(); ++i)
    entries[i] = Range{.begin = lines.starts[i], .end = lines.starts[i + 1]}.Shifted(bytes_);
  bytes_ += std::ssize(lines.bytes);

  // Appending creates the index, and updating then keeps what it holds.
  std::ofstream(IndexPath(), std::ios::app).close();
  std::fstream index(IndexPath(), std::ios::binary | std::ios::in | std::ios::out);
  const std::vector<int64_t>& positions = results.positions;
  ForEachRun(
      lines.size(), [&](int64_t a, int64_t b) { return positions[a] + 1 == positions[b]; },
      [&](Range run) {
        index.seekp(positions[run.begin] * kEntryBytes);
        index.write(reinterpret_cast<const char*>(&entries[run.begin]), run.size() * kEntryBytes);
      });
  if (file.flush() && index.flush()) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat("the service cannot write the scores to ",
                                                   path_.string(), ": ", LastError(),
                                                   "; make room, or give it another --state-dir"));
}

absl::StatusOr<v1::ScoredRows> ScoreFile::Read(int64_t& next) const {
  if (lines() == 0) return format_.Decode(0, {});
  std::vector<Range> entries(std::min(kMostLinesInBatch, lines() - next));
  std::ifstream index(IndexPath(), std::ios::binary);
  index.seekg(next * kEntryBytes);
  index.read(reinterpret_cast<char*>(entries.data()), std::ssize(entries) * kEntryBytes);
  Texts batch;
  for (const Range entry : entries) {
    if (batch.starts.back() < kBatchBytes)
      batch.starts.push_back(batch.starts.back() + entry.size());
  }
  batch.bytes.resize(batch.starts.back());

  std::ifstream file;
  // Scattered lines would each fill a buffer.
  file.rdbuf()->pubsetbuf(nullptr, 0);
  file.open(path_, std::ios::binary);
  ForEachRun(
      batch.size(), [&](int64_t a, int64_t b) { return entries[a].end == entries[b].begin; },
      [&](Range run) {
        file.seekg(entries[run.begin].begin);
        file.read(&batch.bytes[batch.starts[run.begin]],
                  batch.starts[run.end] - batch.starts[run.begin]);
      });
  if (!index || !file) {
    return absl::DataLossError(
        absl::StrCat("the service cannot read ", path_.string(), "; score the data again"));
  }
  return format_.Decode(std::exchange(next, next + batch.size()), batch);
}

}  // namespace emfold
