// The first part of the race of structures. It takes each of FirstStructures up through the numbers
// of components, starting every fit from those with one fewer. A structure drops out once more
// components have stopped helping it, or it cannot catch up with the others.
#ifndef EMFOLD_SERVER_FIT_AUTO_COUNT_LADDER_H_
#define EMFOLD_SERVER_FIT_AUTO_COUNT_LADDER_H_

#include <vector>

#include "server/fit/auto/heat.h"

namespace emfold {

class CountLadder {
 public:
  explicit CountLadder(const StructureSpace& space);

  // The proposals for the next number of components, or none at the end. The heat must have fitted
  // the earlier ones.
  std::vector<Proposal> Next(const Heat& heat);

 private:
  // A structure's fits so far, by their counts. They have the lowest counts first.
  std::vector<const Contender*> FitsOf(Structure structure, const Heat& heat) const;
  bool IsWorthGoingOn(const Structure& structure, const Heat& heat) const;

  const StructureSpace& space_;
  std::vector<Structure> structures_;
  // The count of the next proposals.
  int count_;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_COUNT_LADDER_H_
