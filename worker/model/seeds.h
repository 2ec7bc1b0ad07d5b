// Starts that give each row to the nearest of K seed rows.
//
// Every mixture, however deeply nested, has its own seeds. They are chosen from the top down, one
// for each mixture of a depth in each pass: every row draws a key, and the highest key wins. With
// key = weight / Exp(1) that is a draw in proportion to weight, and it does not depend on who holds
// which rows.
#ifndef EMFOLD_WORKER_MODEL_SEEDS_H_
#define EMFOLD_WORKER_MODEL_SEEDS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/model/model.h"

namespace emfold {

// Which seed a pass chooses.
struct SeedStep {
  int depth = 0;
  int seed = 0;
};

// Where each mixture's seeds, and its candidate for the next one, lie in flat arrays.
class SeedLayout {
 public:
  // An input, and how many Coordinates it gives.
  struct Part {
    int input;
    int width;
  };

  // The mixtures of one bank. A seed is a row's coordinates; a candidate is a key and a seed.
  struct Site {
    std::vector<Part> parts;
    int64_t width = 0;
    Slice seeds;
    Slice candidates;
  };

  explicit SeedLayout(const Model& model);

  const Site& SiteOf(const Node& node) const { return sites_[node.place().index]; }
  const std::vector<SeedStep>& steps() const { return steps_; }
  int64_t seeds_size() const { return seeds_size_; }
  int64_t candidates_size() const { return candidates_size_; }

  // left = the better of left and right, for each mixture.
  void KeepBest(std::span<double> left, std::span<const double> right) const;

  // Records the winners of a pass.
  void Adopt(SeedStep step, std::span<const double> candidates, std::span<double> seeds) const;

 private:
  const Model& model_;
  std::vector<Site> sites_;
  std::vector<SeedStep> steps_;
  int64_t seeds_size_ = 0;
  int64_t candidates_size_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_SEEDS_H_
