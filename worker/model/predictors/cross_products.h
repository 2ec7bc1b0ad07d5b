// CrossProducts is the layout of the symmetric matrix X'WX among a node's statistics, for diagonal
// weights W. QuadraticModel and LeastSquares keep their second moments in it.
//
// Its indices are 0 for the constant, 1 to n for the dense lines of a DesignBlock, and then the
// levels. Two levels of one factor never share a row, so those entries are not stored. The rest are
//
//   the sum of the weights, the n first moments, and an n by n matrix whose lower triangle counts;
//   for each level, the sum of its rows' weights and their n first moments;
//   for each pair of factors, a table of the weight in each pair of levels.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_CROSS_PRODUCTS_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_CROSS_PRODUCTS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/model/predictors/design.h"
#include "worker/model/predictors/design_block.h"

namespace emfold {

class CrossProducts {
 public:
  // `extra` is that of the DesignBlock. Without any, the indices are the Design's slots.
  explicit CrossProducts(const Design& design, int extra = 0);

  int64_t size() const { return size_; }
  int indices() const { return 1 + dense_ + levels_; }

  // The position of an entry. Requires that one index is not a level's, or that they are equal.
  int64_t At(int i, int j) const;

  // Calls visit(i, j, position) for each stored entry, with i >= j.
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (int i = 0; i < indices(); ++i) {
      for (int j = 0; j < i && j <= dense_; ++j) visit(i, j, At(i, j));
      visit(i, i, At(i, i));
    }
    for (const Table& table : tables_) {
      int64_t position = table.position;
      for (int i = first_level_[table.later]; i < first_level_[table.later + 1]; ++i) {
        for (int j = first_level_[table.earlier]; j < first_level_[table.earlier + 1]; ++j)
          visit(i, j, position++);
      }
    }
  }

  // The weights must be finite, and may be negative.
  void Accumulate(const DesignBlock& block, const double* weights, double* sums) const;

  // Returns X'WX times a vector.
  std::vector<double> Times(const double* sums, std::span<const double> vector) const;

  // Rewrites the sums as if the numbers had been taken about `to` instead of `from`.
  void Recentre(std::span<const double> from, std::span<const double> to, double* sums) const;

 private:
  struct Table {
    int later;
    int earlier;
    int64_t position;
  };

  void AccumulateLevels(const DesignBlock& block, const double* weights, double* sums) const;

  int dense_;
  int levels_;
  // The index of each factor's first term, and then indices().
  std::vector<int> first_level_;
  std::vector<Table> tables_;
  int64_t size_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_CROSS_PRODUCTS_H_
