// A fit's first look at its data: the weights, each column's scale, and how many rows differ.
#ifndef EMFOLD_WORKER_RUNTIME_PROFILE_PASS_H_
#define EMFOLD_WORKER_RUNTIME_PROFILE_PASS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "worker/model/row_weights.h"
#include "worker/model/update_group.h"
#include "worker/runtime/commands.pb.h"
#include "worker/runtime/pass.h"

namespace emfold {

// Rows of weight zero have no part in it.
struct Profile {
  struct Column {
    // Of the cells that are not missing.
    double weight = 0;
    ColumnSummary summary;
    // The codes that occur, for a column read as labels.
    std::vector<int> codes;
  };

  double weight = 0;
  int64_t rows = 0;
  double least_weight = 0;
  // No more than were asked for.
  int distinct_rows = 0;
  std::vector<Column> columns;
};

// Where the parts of a profile lie in a pass's result. The request must outlive it.
class ProfileLayout {
 public:
  ProfileLayout(const Schema& schema, const Command::Profile& request);

  Profile Read(std::span<const double> result) const;

 private:
  friend class ProfilePass;

  int64_t size() const { return edges_.back(); }

  template <typename T>
  std::span<T> ColumnIn(std::span<T> result, int column) const {
    return result.subspan(edges_[column], edges_[column + 1] - edges_[column]);
  }

  const Command::Profile& request_;
  std::vector<int64_t> edges_;
};

class ProfilePass final : public Pass {
 public:
  ProfilePass(const Shard& shard, RowWeights weights, const Command::Profile& request)
      : shard_(shard), weights_(std::move(weights)), layout_(shard.schema(), request) {}

  int64_t size() const override { return layout_.size(); }
  absl::Status Run(Range rows, int thread, std::span<double> result) const override;
  void Combine(std::span<double> left, std::span<const double> right) const override;

 private:
  void SummariseNumbers(int column, Range rows, std::span<double> moments) const;
  void NoteDistinctRows(Range rows, std::span<double> result) const;

  const Shard& shard_;
  RowWeights weights_;
  ProfileLayout layout_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_RUNTIME_PROFILE_PASS_H_
