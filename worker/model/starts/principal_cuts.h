// Finds where one component's rows would best be cut in two, for ComponentSurvey.
//
// Each cut is across one of the first principal axes of the rows, at the threshold that leaves the
// least variance within the halves (Otsu, 1979). With v the variance along the axis, w that within
// the halves and H the entropy of their shares, two normal groups beat one by about
//
//   gain = log(v / w) / 2 - H
//
// for each row. A cut's promise is the rows' weight times the excess of that over the gain of
// cutting one normal group.
#ifndef EMFOLD_WORKER_MODEL_STARTS_PRINCIPAL_CUTS_H_
#define EMFOLD_WORKER_MODEL_STARTS_PRINCIPAL_CUTS_H_

#include <span>
#include <vector>

#include "worker/model/starts/cut.h"
#include "worker/model/starts/row_sample.h"

namespace emfold {

struct PromisingCut {
  Cut cut;
  double promise = 0;
};

// For each axis, 1 over the standard deviation of the rows' offsets, or 0 if they do not vary.
std::vector<double> InverseScales(const RootCoordinates& coordinates,
                                  std::span<const RowSample::Row> rows);

// The most promising first. Empty if the rows are too few or all alike. `inverse_scales` should
// come from the rows of all the components.
std::vector<PromisingCut> FindPrincipalCuts(const RootCoordinates& coordinates,
                                            std::span<const double> inverse_scales,
                                            std::span<const RowSample::Row> rows);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_STARTS_PRINCIPAL_CUTS_H_
