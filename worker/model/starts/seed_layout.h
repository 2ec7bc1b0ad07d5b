// Where each mixture's seeds, and its sample of rows, lie in the flat arrays of one start. Seeds
// are the K centres of a start that gives each row to the nearest. The Initialiser on rank 0 and
// AssignmentPass on the ranks each build the same layout.
//
// Every mixture, however deeply nested, has its own seeds, which are chosen from the root down.
// Each depth takes at most two passes whatever K is, in the spirit of k-means|| (Bahmani and
// others, 2012). The first draws a sample of the rows, on which rank 0 chooses seeds. The second
// favours the rows far from those seeds and the seeds with few rows, so that a small group is not
// missed.
#ifndef EMFOLD_WORKER_MODEL_STARTS_SEED_LAYOUT_H_
#define EMFOLD_WORKER_MODEL_STARTS_SEED_LAYOUT_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/model/compiled/model.h"
#include "worker/model/starts/row_sample.h"

namespace emfold {

class SeedLayout {
 public:
  // One of the model's inputs, and how many coordinates it gives (see coordinates.h).
  struct Part {
    int input;
    int width;
    // Whether its cells are labels, and whether each row has a sequence of them.
    bool has_labels;
    bool is_nested;
  };

  // The layout for the mixtures of one bank. A seed is a point with `width` coordinates.
  struct Site {
    const Node* node = nullptr;
    std::vector<Part> parts;
    int64_t width = 0;
    Slice seeds;
    // For each seed: what the second pass adds to the squared distance of the rows nearest to it.
    Slice base_chances;
    // Under noise=true, one value: a row whose squared distance from every seed is greater than
    // this starts in the noise.
    Slice reach;
    RowSample sample;
    Slice samples;
  };

  // `rows` has about how many rows each of Model::nodes sees.
  SeedLayout(const Model& model, std::span<const int64_t> rows);

  // One for each of Model::nodes. Its `node` is null if that node has no components.
  const std::vector<Site>& sites() const { return sites_; }
  // How many nodes with components lie inside one another.
  int depths() const { return depths_; }
  int64_t seeds_size() const { return seeds_size_; }
  int64_t samples_size() const { return samples_size_; }

  void MergeSamples(std::span<double> left, std::span<const double> right) const;

 private:
  std::vector<Site> sites_;
  int depths_ = 0;
  int64_t seeds_size_ = 0;
  int64_t samples_size_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_STARTS_SEED_LAYOUT_H_
