// Lets the candidates of a ModelSelection start from each other's best fits.
//
// A good fit is seldom far from a good fit with one component more or fewer, or of another form.
// So the searches wait after their own starts. In a sweep, each then takes starts from those of its
// neighbours' fits that it has not yet tried. The sweeps end when no fit has changed.
//
// With a choice of many structures, the usual starts for all would take too long. Each search then
// begins with only a few, and just the most promising candidates get the usual ones later.
#ifndef EMFOLD_SERVER_FIT_DRIVER_SWEEPS_H_
#define EMFOLD_SERVER_FIT_DRIVER_SWEEPS_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "server/fit/search/search.h"
#include "worker/base/archive.h"

namespace emfold {

class Sweeps {
 public:
  // The setup with which every search should begin, or nullopt if there are to be no sweeps. The
  // starts run on this share of the data.
  static std::optional<SearchSetup> FirstSetup(const FitPlan& plan,
                                               std::span<const CheckedFit> fits, double share);

  // The searches must outlive it. They are `screened` if their first setup has a FixedEffort.
  Sweeps(Cluster& cluster, const SearchOptions& options,
         std::span<const std::unique_ptr<Search>> searches, bool screened);

  // Call when all the searches wait. Gives some of them more starts, or returns false.
  absl::StatusOr<bool> BeginNext();

  // Must come before the searches' own Serialise.
  absl::Status Serialise(Archive& archive);

 private:
  struct Candidate {
    // Its best fit as this sweep began. Each new one gets a number that no other fit has had.
    int fit = 0;
    Point point;
    bool has_collapsed = false;
    // Its criterion, as far as the starts show it. Lower is better.
    double loss = 0;
    // The numbers of the fits that it has started from.
    std::vector<int> tried;
    bool has_had_usual_starts = false;
    // What this sweep gives it: the candidates to start from, and perhaps the usual starts.
    std::vector<int> sources;
    bool gets_usual_starts = false;
    // Built from `point` when it is first needed.
    std::shared_ptr<const Distribution> distribution;

    void Serialise(Archive& archive) {
      archive(fit, point, has_collapsed, loss, tried, has_had_usual_starts, sources,
              gets_usual_starts);
    }
  };

  void NoteLeader(const Search& search, Candidate& candidate);
  // The candidates, the best first.
  std::vector<int> Rank() const;
  std::vector<int> NeighboursOf(int target, std::span<const int> ranking) const;
  // These two return whether they gave any candidate work.
  bool OfferNeighbours(std::span<const int> ranking);
  bool OfferUsualStarts(std::span<const int> ranking);
  absl::Status ContinueSearches();
  absl::Status ClaimMemory();
  // In the units of CostOfPass.
  double CostSoFar() const;

  Cluster& cluster_;
  const SearchOptions& options_;
  std::span<const std::unique_ptr<Search>> searches_;
  MemoryBudget::Claim memory_;
  std::vector<Candidate> candidates_;
  int fits_ = 0;
  int sweeps_ = 0;
  // No sweep from neighbours begins once the searches have cost this much.
  double max_cost_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_DRIVER_SWEEPS_H_
