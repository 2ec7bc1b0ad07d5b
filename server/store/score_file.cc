#include "server/store/score_file.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <span>
#include <system_error>
#include <vector>

#include "absl/strings/str_cat.h"

namespace emfold {
namespace {

// A row is these doubles, the posteriors last.
enum Field : uint8_t { kLogDensity, kComponent, kStatus, kPosteriors };

constexpr auto kDoubleBytes = static_cast<int64_t>(sizeof(double));

}  // namespace

ScoreFile::~ScoreFile() {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

int64_t ScoreFile::width() const { return kPosteriors + components_; }

int64_t ScoreFile::rows_per_batch() const { return std::max<int64_t>(1, 131'072 / width()); }

absl::Status ScoreFile::Write(const v1::ScoredRows& scored) const {
  std::vector<double> values;
  values.reserve(scored.log_density_size() * width());
  auto posteriors = scored.posteriors().begin();
  for (int i = 0; i < scored.log_density_size(); ++i, posteriors += components_) {
    values.insert(values.end(), {scored.log_density(i), static_cast<double>(scored.component(i)),
                                 static_cast<double>(scored.status(i))});
    values.insert(values.end(), posteriors, posteriors + components_);
  }
  // Appending creates the file, and updating then keeps what it holds.
  std::ofstream(path_, std::ios::app).close();
  std::fstream file(path_, std::ios::binary | std::ios::in | std::ios::out);
  file.seekp(scored.offset() * width() * kDoubleBytes);
  file.write(reinterpret_cast<const char*>(values.data()), std::ssize(values) * kDoubleBytes);
  if (file.flush()) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "the service cannot write the scores to ", path_.string(), ": ",
      std::generic_category().message(errno), "; make room, or give it another --state-dir"));
}

absl::StatusOr<v1::ScoredRows> ScoreFile::Read(Range rows) const {
  std::vector<double> values(rows.size() * width());
  std::ifstream file(path_, std::ios::binary);
  file.seekg(rows.begin * width() * kDoubleBytes);
  if (!file.read(reinterpret_cast<char*>(values.data()), std::ssize(values) * kDoubleBytes)) {
    return absl::DataLossError(
        absl::StrCat("the service cannot read ", path_.string(), "; score the data again"));
  }
  v1::ScoredRows scored;
  scored.set_offset(rows.begin);
  scored.set_components(components_);
  for (int64_t i = 0; i < rows.size(); ++i) {
    const std::span<const double> row = std::span(values).subspan(i * width(), width());
    scored.add_log_density(row[kLogDensity]);
    scored.add_component(static_cast<int>(row[kComponent]));
    scored.add_status(static_cast<v1::ScoredRows::Status>(static_cast<int>(row[kStatus])));
    scored.mutable_posteriors()->Add(row.begin() + kPosteriors, row.end());
  }
  return scored;
}

}  // namespace emfold
