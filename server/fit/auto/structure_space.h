// All the models that the autos of one fit may become: the columns of each `auto`, and the numbers
// of components to try. StructureRace makes it before anything is fitted.
#ifndef EMFOLD_SERVER_FIT_AUTO_STRUCTURE_SPACE_H_
#define EMFOLD_SERVER_FIT_AUTO_STRUCTURE_SPACE_H_

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "server/cluster/cluster.h"
#include "server/fit/auto/structure.h"
#include "server/fit/plan/fit_data.h"
#include "server/fit/plan/plan.h"

namespace emfold {

class StructureSpace {
 public:
  struct Place {
    std::vector<AutoColumn> columns;
    bool is_in_count = false;
  };

  // Makes one pass for each `auto`. `rows` is the sample size of the training data.
  static absl::StatusOr<StructureSpace> Make(Cluster& cluster, const FitData& data,
                                             const FitPlan& plan, double rows);

  const std::vector<Place>& places() const { return places_; }
  // The user's model for each way to make its own choices, still with its autos. A whole `auto` is
  // a mixture or an hmm of `auto`, with a range.
  const std::vector<CountChoice>& outlines() const { return outlines_; }
  // Whether `auto` is the whole model, so that the user gave no range that must be tried in full.
  bool is_whole_model() const { return is_whole_model_; }
  bool has_states() const { return spec_.family() == "hmm"; }
  bool may_add_noise() const { return may_add_noise_; }
  // Which columns were left out, and why.
  const std::vector<std::string>& notes() const { return notes_; }

  // The sum of the counts that are left to choose.
  int CountOf(const Structure& structure) const;
  // The outlines with one component more or fewer, and those with the same counts.
  std::vector<int> OutlinesBeside(int outline) const;
  // Whether the data has rows enough for it, and it would not take too long.
  bool IsAffordable(const Structure& structure, double rows) const;

  v1::ModelSpec Write(const Structure& structure) const;
  // Leaves the counts open, up to this many if `auto` is the whole model.
  v1::ModelSpec WriteWithRange(const Structure& structure, int max_count) const;

 private:
  StructureSpace() = default;

  v1::ModelSpec Fill(v1::ModelSpec outline, const Structure& structure, bool is_alone) const;

  v1::ModelSpec spec_;
  std::vector<Place> places_;
  std::vector<CountChoice> outlines_;
  bool is_whole_model_ = false;
  bool may_add_noise_ = false;
  std::vector<std::string> notes_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_STRUCTURE_SPACE_H_
