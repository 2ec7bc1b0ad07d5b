// Judges each column's families within the components of a fitted mixture or hmm. The race uses the
// scores to propose other families, and then fits the proposal.
//
// One pass brings a sample of rows with their posteriors to rank 0. Each family is fitted to each
// component's share of a column, as in an M-step. A column of an `mvn` is judged by its margin
// within each component, so its scores ignore the correlations that it would lose by leaving.
#ifndef EMFOLD_SERVER_FIT_AUTO_FAMILY_SCORES_H_
#define EMFOLD_SERVER_FIT_AUTO_FAMILY_SCORES_H_

#include <span>
#include <vector>

#include "server/cluster/model_session.h"
#include "server/cluster/round.h"
#include "server/fit/auto/auto_column.h"
#include "worker/model/compiled/model.h"

namespace emfold {

// scores[j][f] belongs to columns[j].families[f]. It is the log-likelihood with its ResolutionTerm,
// less half the log of the rows for each parameter, in nats. Higher is better, and only differences
// within a column have a meaning. A column that was not judged has no scores.
using FamilyScores = std::vector<std::vector<double>>;

struct FittedComponents {
  // The model of the session, whose root is a mixture or an hmm.
  const Model* model;
  std::span<const double> parameters;
  // How many components or states it has, without any noise component.
  int count;
  // The sample size that the criterion uses. The scores are scaled to this many rows or steps.
  double rows;
};

// Adds a pass to the round, unless no column has a choice of families. `scores` gets an entry for
// each column at once, and is filled in when the round runs. It and `columns` must last until then.
void ScoreFamilies(ModelSession& session, Round& round, const FittedComponents& fitted,
                   std::span<const AutoColumn> columns, FamilyScores& scores);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_FAMILY_SCORES_H_
