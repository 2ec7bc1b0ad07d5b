#include "worker/model/starts/seeding.h"

#include <cmath>
#include <utility>
#include <vector>

#include "worker/base/pausable_task.h"
#include "worker/model/starts/k_means.h"
#include "worker/model/starts/trimming.h"

namespace emfold {
namespace {

constexpr int kLloydSteps = 3;

// The share of the rows that is taken for noise. It is not known, so the later starts vary it.
constexpr double kUsualTrimmedShare = 0.15;
constexpr double kMinTrimmedShare = 0.03;
constexpr double kMaxTrimmedShare = 0.5;

double TrimmedShare(Seeding seeding, KeyedRandom random) {
  if (seeding == Seeding::kRelocated) return kUsualTrimmedShare;
  return std::lerp(kMinTrimmedShare, kMaxTrimmedShare, random.Uniform());
}

// A component that has labelled rows keeps one of them as its seed.
std::vector<bool> SeedAtLabelledRows(const RowSample& layout, const double* sample,
                                     const PointSet& points, Tile seeds) {
  std::vector<bool> is_fixed(seeds.lines);
  for (int k = 0; k < seeds.lines; ++k) {
    const double* row = layout.ReadLabelled(k, sample);
    is_fixed[k] = row != nullptr;
    if (row != nullptr) points.MakeCentre(row, seeds[k]);
  }
  return is_fixed;
}

// Returns whether a second sample could improve the seeds.
bool PlaceSeeds(Seeding seeding, int seeds, SeedPass pass, bool is_last, KMeans& k_means) {
  if (seeding == Seeding::kRandomRows) return !k_means.DrawAtRandom();
  if (seeding == Seeding::kKMeansPlusPlus) {
    k_means.DrawByDistance(1);
    return true;
  }
  if (seeding == Seeding::kRelocated && pass.is_second) {
    k_means.Assign();
  } else {
    k_means.DrawByDistance(2 + static_cast<int>(std::log(seeds)));
  }
  k_means.Iterate(is_last ? kLloydSteps : 1);
  if (seeding == Seeding::kRelocated && is_last) k_means.Relocate();
  return true;
}

}  // namespace

bool ChooseSeeds(const SeedLayout& layout, Coordinates::Scales scales, SeedPass pass,
                 Seeding seeding, KeyedRandom random, std::span<const double> samples,
                 std::span<double> seeds) {
  bool needs_second = false;
  for (const SeedLayout::Site& site : layout.sites()) {
    if (site.node == nullptr || site.node->place().depth != pass.depth) continue;
    for (int c = 0; c < site.seeds.copies; ++c) {
      PausableTask::PausePoint();
      const double* sample = site.samples.In(samples.data())[c];
      const KeyedRandom of_copy = random.For(site.node->place().index).For(c);
      std::vector<Coordinates::Axis> axes = Coordinates::AxesOf(site, scales);
      std::vector<RowSample::Row> rows = site.sample.Read(sample);
      if (site.node->has_noise())
        rows = WithoutSparsest(axes, rows, TrimmedShare(seeding, of_copy.For(-3)));
      PointSet points(std::move(axes), std::move(rows));
      if (points.size() == 0) continue;
      const Tile own = {.data = site.seeds.In(seeds.data())[c],
                        .lines = site.node->real_components(),
                        .stride = site.width};
      KMeans k_means(points, own, SeedAtLabelledRows(site.sample, sample, points, own),
                     of_copy.For(pass.is_second ? -2 : -1));
      const bool is_last = pass.is_second || site.sample.IsWhole(sample);
      needs_second =
          (PlaceSeeds(seeding, own.lines, pass, is_last, k_means) && !is_last) || needs_second;
      k_means.WriteBaseChances(site.base_chances.In(seeds.data())[c]);
      if (site.node->has_noise()) *site.reach.In(seeds.data())[c] = ReachOf(own, points);
    }
  }
  return needs_second;
}

}  // namespace emfold
