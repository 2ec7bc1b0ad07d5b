// The Pass that summarises a dataset before a fit: the weights, each column's mean and variance or
// its labels, and how many rows are distinct. The fit uses it to check the data and to choose its
// initial parameters.
#ifndef EMFOLD_WORKER_PASSES_PROFILE_PASS_H_
#define EMFOLD_WORKER_PASSES_PROFILE_PASS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "worker/model/estep/row_weights.h"
#include "worker/model/node/update_group.h"
#include "worker/passes/pass.h"
#include "worker/protocol/commands.pb.h"

namespace emfold {

// The result of the pass. Rows of weight zero are left out.
struct Profile {
  struct Column {
    // The total weight of the cells that are not missing.
    double weight = 0;
    // Among its numbers.
    double least = 0;
    double greatest = 0;
    ColumnSummary summary;
    // The codes that occur, for a column read as labels.
    std::vector<int> codes;
  };

  double weight = 0;
  double weight_of_rows = 0;
  int64_t observations = 0;
  double least_weight = 0;
  // Kish's effective sample size, (sum w)^2 / sum w^2.
  double effective_observations = 0;
  bool has_fractional_weights = false;
  // Counted only up to the request's `distinct_rows`.
  int distinct_rows = 0;
  // The weight of the observations that lack a mixture's predictor.
  double left_out = 0;
  // How many sequences have no step beyond their lags.
  int64_t short_sequences = 0;
  std::vector<Column> columns;
};

// Where the parts of a Profile lie in the pass's flat result. The request must outlive the layout.
class ProfileLayout {
 public:
  ProfileLayout(const Schema& schema, const Command::Profile& request);

  int64_t size() const { return edges_.back(); }
  Profile Read(std::span<const double> result) const;

 private:
  friend class ProfilePass;

  template <typename T>
  std::span<T> ColumnIn(std::span<T> result, int column) const {
    return result.subspan(edges_[column], edges_[column + 1] - edges_[column]);
  }

  const Command::Profile& request_;
  std::vector<int64_t> edges_;
};

class ProfilePass final : public Pass {
 public:
  ProfilePass(Shard& shard, RowWeights weights, const Command::Profile& request);

  int64_t size() const override { return layout_.size(); }
  absl::Status Run(Range observations, int thread, std::span<double> result) const override;
  void Combine(std::span<double> left, std::span<const double> right) const override;

 private:
  // Calls visit(cells, weight) for each observation of positive weight.
  template <typename Visit>
  void ForEachObservation(const ColumnView& view, Range observations, Visit visit) const;
  void CountItems(const ColumnView& view, Range observations, std::span<double> items) const;
  void SummariseNumbers(const ColumnView& view, bool without_zeros, Range observations,
                        std::span<double> moments) const;
  // The observations that may be drawn from any column that has one cell for each.
  std::vector<int64_t> FindCandidates(Range observations) const;
  void DrawSample(int column, Range observations, std::span<const int64_t> candidates,
                  std::span<double> sample) const;
  void DrawSampleOfFolded(const ColumnView& view, Range observations,
                          std::span<double> sample) const;
  // Hashes an observation's modelled cells. Returns nothing if all are missing.
  std::optional<uint64_t> HashOf(int64_t observation) const;
  void NoteDistinctRows(Range observations, std::span<double> result) const;

  const Shard& shard_;
  RowWeights weights_;
  ProfileLayout layout_;
  std::vector<ColumnView> views_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_PASSES_PROFILE_PASS_H_
