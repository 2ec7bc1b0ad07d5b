#include "worker/model/starts/seed_layout.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"

namespace emfold {
namespace {

// The most coordinates that a sequence of labels gives.
constexpr int kMaxLabelShares = 128;

// A sample has kRowsPerSeed rows for each seed, and at least kMinRows. It shrinks, down to
// kMinRowsPerSeed, if a bank's samples would otherwise hold more than kMaxValues coordinates.
constexpr int64_t kRowsPerSeed = 24;
constexpr int64_t kMinRowsPerSeed = 4;
constexpr int64_t kMaxValues = int64_t{1} << 19U;
constexpr int64_t kMinRows = 128;

int64_t RowsToSample(const SeedLayout::Site& site, int64_t rows_of_node) {
  const int64_t seeds = site.node->real_components();
  const int64_t wanted = std::max(kRowsPerSeed * seeds, kMinRows);
  const int64_t affordable = kMaxValues / (site.width * site.node->place().copies);
  return std::min(std::max(rows_of_node, seeds),
                  std::clamp(affordable, kMinRowsPerSeed * seeds, wanted));
}

std::vector<SeedLayout::Part> PartsOf(const Placement& place, const Model& model) {
  std::vector<SeedLayout::Part> parts;
  absl::flat_hash_set<std::pair<absl::string_view, bool>> columns;
  for (int index = place.first_input; index < place.end_input; ++index) {
    const Input& input = model.inputs()[index];
    // Rows that share a factor's level need have nothing else in common.
    if (input.is_predictor && input.use.as_labels) continue;
    if (!columns.emplace(input.use.column, input.use.as_lengths).second) continue;
    const bool is_nested = input.use.level > place.level;
    const bool counts_labels = input.use.as_labels && is_nested;
    parts.push_back(
        {.input = index,
         .width = counts_labels ? std::min(input.spec->categories_size(), kMaxLabelShares) : 1,
         .has_labels = input.use.as_labels,
         .is_nested = is_nested});
  }
  return parts;
}

}  // namespace

SeedLayout::SeedLayout(const Model& model, std::span<const int64_t> rows)
    : sites_(model.nodes().size()) {
  for (const auto& node : model.nodes()) {
    if (node->components() == 0) continue;
    const Placement& place = node->place();
    Site& site = sites_[place.index] = {.node = node.get(), .parts = PartsOf(place, model)};
    for (const Part& part : site.parts) site.width += part.width;
    site.seeds = Slice::Reserve(site.width * node->real_components(), place.copies, seeds_size_);
    site.base_chances = Slice::Reserve(node->real_components(), place.copies, seeds_size_);
    site.reach = Slice::Reserve(node->has_noise() ? 1 : 0, place.copies, seeds_size_);
    site.sample = RowSample(RowsToSample(site, rows[place.index]), site.width,
                            place.depth == 0 ? model.spec().labels_size() : 0);
    site.samples = Slice::Reserve(site.sample.size(), place.copies, samples_size_);
    depths_ = std::max(depths_, place.depth + 1);
  }
}

void SeedLayout::MergeSamples(std::span<double> left, std::span<const double> right) const {
  for (const Site& site : sites_) {
    for (int c = 0; c < site.samples.copies; ++c)
      site.sample.Merge(site.samples.In(right.data())[c], site.samples.In(left.data())[c]);
  }
}

}  // namespace emfold
