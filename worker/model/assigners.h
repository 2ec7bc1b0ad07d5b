// The ways in which a start shares the rows out among components.
#ifndef EMFOLD_WORKER_MODEL_ASSIGNERS_H_
#define EMFOLD_WORKER_MODEL_ASSIGNERS_H_

#include <optional>
#include <span>

#include "worker/model/node.h"
#include "worker/model/seeds.h"

namespace emfold {

// An equal share of every row to every component, so that each sees the pooled data.
class EvenAssigner final : public Assigner {
 public:
  bool Assign(const Node& node, int copy, const Block& block, const double* weights,
              Tile shares) override;
};

// Shares drawn uniformly from the simplex. Over many rows they would average out, and leave the
// components so alike that EM would stop at once. A few rows therefore count as much as all the
// rest.
class RandomAssigner final : public Assigner {
 public:
  RandomAssigner(KeyedRandom random, int64_t rows) : random_(random), rows_(rows) {}

  bool Assign(const Node& node, int copy, const Block& block, const double* weights,
              Tile shares) override;

 private:
  KeyedRandom random_;
  int64_t rows_;
};

// Each row to its nearest seed, on standardised columns. While seeds are still being chosen, it
// stops at the depth of the step, and offers that mixture's rows as candidates.
class NearestSeedAssigner final : public Assigner {
 public:
  struct Search {
    SeedStep step;
    KeyedRandom random;
    // True for k-means++. Otherwise all the rows that differ from the seeds are equally likely.
    bool favours_far_rows;
    std::span<double> candidates;
  };

  // `means` and `variances` have an entry for each input.
  struct Scales {
    std::span<const double> means;
    std::span<const double> variances;
  };

  NearestSeedAssigner(const SeedLayout& layout, Scales scales, std::span<const double> seeds,
                      std::optional<Search> search)
      : layout_(layout), scales_(scales), seeds_(seeds), search_(search) {}

  bool Assign(const Node& node, int copy, const Block& block, const double* weights,
              Tile shares) override;

 private:
  // closeness[k][i] = minus the squared distance from row i to seed k.
  void Measure(const SeedLayout::Site& site, int copy, const Block& block, Tile closeness) const;
  void Offer(const Search& search, const Node& node, int copy, const Block& block,
             const double* weights, ConstTile closeness) const;
  double CellOf(const Block& block, int input, int row) const;

  const SeedLayout& layout_;
  Scales scales_;
  std::span<const double> seeds_;
  std::optional<Search> search_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_ASSIGNERS_H_
