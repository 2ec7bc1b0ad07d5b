#include "worker/model/seeds.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/container/flat_hash_set.h"

namespace emfold {

namespace {

constexpr int kMostLabelShares = 128;

}  // namespace

SeedLayout::SeedLayout(const Model& model) : model_(model), sites_(model.nodes().size()) {
  std::map<int, int> most_components_at_depth;
  for (const auto& node : model.nodes()) {
    if (node->components() == 0) continue;
    const Placement& place = node->place();
    Site& site = sites_[place.index];
    absl::flat_hash_set<std::pair<absl::string_view, bool>> columns;
    for (int index = place.first_input; index < place.end_input; ++index) {
      const Input& input = model.inputs()[index];
      if (!columns.emplace(input.use.column, input.use.as_lengths).second) continue;
      const bool counts_labels = input.use.as_labels && input.use.level > place.level;
      site.parts.push_back(
          {.input = index,
           .width = counts_labels ? std::min(input.spec->categories_size(), kMostLabelShares) : 1});
      site.width += site.parts.back().width;
    }
    const int64_t cells = site.width;
    site.seeds = Slice::Reserve(cells * node->components(), place.copies, seeds_size_);
    site.candidates = Slice::Reserve(1 + cells, place.copies, candidates_size_);
    int& most = most_components_at_depth[place.depth];
    most = std::max(most, node->components());
  }
  for (const auto& [depth, components] : most_components_at_depth) {
    for (int seed = 0; seed < components; ++seed) steps_.push_back({.depth = depth, .seed = seed});
  }
}

void SeedLayout::KeepBest(std::span<double> left, std::span<const double> right) const {
  for (const Site& site : sites_) {
    for (int c = 0; c < site.candidates.copies; ++c) {
      double* kept = site.candidates.In(left.data())[c];
      const double* other = site.candidates.In(right.data())[c];
      if (other[0] > kept[0]) std::copy_n(other, site.candidates.size, kept);
    }
  }
}

void SeedLayout::Adopt(SeedStep step, std::span<const double> candidates,
                       std::span<double> seeds) const {
  for (const auto& node : model_.nodes()) {
    if (node->place().depth != step.depth || step.seed >= node->components()) continue;
    const Site& site = SiteOf(*node);
    const int64_t cells = site.width;
    for (int c = 0; c < site.seeds.copies; ++c) {
      const double* winner = site.candidates.In(candidates.data())[c];
      double* own = site.seeds.In(seeds.data())[c];
      // A nested mixture can run out of distinct rows. Its first seed then serves twice.
      const bool none_left = winner[0] == 0 && step.seed > 0;
      std::copy_n(none_left ? own : winner + 1, cells, own + (step.seed * cells));
    }
  }
}

}  // namespace emfold
