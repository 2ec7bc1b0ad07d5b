#include "worker/model/family_parts/zero_truncated.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "worker/model/math/special_functions.h"

namespace emfold {
namespace {

// Limits on the unseen zeros for each row that was seen. Counts that are all 1 would need
// infinitely many.
constexpr double kMinZeros = 1e-100;
constexpr double kMaxZeros = 1e10;

// About log(kMaxZeros / kMinZeros), rounded up.
constexpr double kMaxLogFactor = 256;

// The statistics of some members, completed with unseen zeros.
//
// Plain EM adds as many zeros as the old parameters expect, and converges very slowly if they are
// most of the data. With z zeros for each row, a member's objective is at least the plain one plus
// its weight times (1 + z) log(1 + z) - z log z, with equality at the expected z. The M-step
// therefore maximises that bound over a common factor by which every z is multiplied.
class CompletedCounts {
 public:
  CompletedCounts(const CountDistribution& counts, const UpdateGroup& group, int64_t statistics,
                  absl::FunctionRef<void(const UpdateGroup&)> update)
      : counts_(counts),
        seen_(group),
        update_(update),
        members_(group.members.begin(), group.members.end()),
        statistics_(members_.size(), std::vector<double>(statistics)) {
    for (size_t m = 0; m < members_.size(); ++m) {
      members_[m].statistics = statistics_[m].data();
      const double odds = 1 / std::expm1(std::abs(counts.LogOfZero(members_[m].parameters)));
      expected_zeros_.push_back(std::clamp(odds, kMinZeros, kMaxZeros));
    }
  }

  // Runs the plain M-step with exp(log_factor) times the expected zeros. Returns whether more zeros
  // would raise the bound.
  bool UpdateAt(double log_factor) {
    std::vector<double> zeros(members_.size());
    for (size_t m = 0; m < members_.size(); ++m) {
      zeros[m] = std::min(expected_zeros_[m] * std::exp(log_factor), kMaxZeros);
      const double* seen = seen_.members[m].statistics;
      std::copy_n(seen, statistics_[m].size(), statistics_[m].begin());
      counts_.AddZeros(zeros[m] * seen[0], statistics_[m].data());
    }
    update_({.members = members_, .tied = seen_.tied});
    double slope = 0;
    for (size_t m = 0; m < members_.size(); ++m) {
      slope += zeros[m] * seen_.members[m].statistics[0] *
               (counts_.LogOfZero(members_[m].parameters) + std::log1p(1 / zeros[m]));
    }
    return slope > 0;
  }

 private:
  const CountDistribution& counts_;
  const UpdateGroup& seen_;
  absl::FunctionRef<void(const UpdateGroup&)> update_;
  std::vector<Member> members_;
  std::vector<std::vector<double>> statistics_;
  std::vector<double> expected_zeros_;
};

}  // namespace

void UpdateWithUnseenZeros(const CountDistribution& counts, const UpdateGroup& group,
                           int64_t statistics, absl::FunctionRef<void(const UpdateGroup&)> update) {
  CompletedCounts completed(counts, group, statistics, update);
  const auto wants_more = [&](double log_factor) { return completed.UpdateAt(log_factor); };
  const bool goes_up = wants_more(0);
  double near = 0;
  double far = goes_up ? 0.25 : -0.25;
  while (wants_more(far) == goes_up) {
    if (std::abs(far) >= kMaxLogFactor) return;
    near = std::exchange(far, 2 * far);
  }
  completed.UpdateAt(Bisect(wants_more, std::min(near, far), std::max(near, far)));
}

double DrawAboveZero(double log_of_zero, absl::FunctionRef<double(double)> ratio_of_next,
                     absl::FunctionRef<double()> draw, KeyedRandom& random) {
  if (-std::expm1(log_of_zero) >= 0.1) {
    double drawn = 0;
    while (drawn == 0) drawn = draw();
    return drawn;
  }
  double uniform = random.Uniform();
  double x = 1;
  double probability = ratio_of_next(0) / std::expm1(-log_of_zero);
  while (uniform > probability && std::isnormal(probability)) {
    uniform -= probability;
    probability *= ratio_of_next(x++);
  }
  return x;
}

}  // namespace emfold
