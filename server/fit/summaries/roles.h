// Finds the parameters of a fitted node that the summaries lay out specially. It reads only the
// node's Family and its ParameterInfo, so a new family needs at most its link here. A node that has
// none of these parameters is shown with a line for each of its own.
#ifndef EMFOLD_SERVER_FIT_SUMMARIES_ROLES_H_
#define EMFOLD_SERVER_FIT_SUMMARIES_ROLES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "emfold/v1/model.pb.h"

namespace emfold {

// Each pointer is into the node's spec, and is null if no parameter has that role.
struct Roles {
  // What the node's components are called: "component", "state" or "topic".
  std::string noun = "component";
  // A value for each component. Only a node that has components has it.
  const v1::Parameter* weights = nullptr;
  // What one of those values is called.
  std::string weight_name;
  // Between its states, or between its labels.
  const v1::Parameter* transitions = nullptr;
  // Over its labels, along the last axis. For a chain they are those of the first step.
  const v1::Parameter* label_probabilities = nullptr;
  const v1::Parameter* location = nullptr;
  // With predictors a node has these, and no location. LinearPredictors reads them.
  const v1::Parameter* intercept = nullptr;
  const v1::Parameter* slopes = nullptr;
  const v1::Parameter* predictor_mean = nullptr;
  const v1::Parameter* predictor_variance = nullptr;
  // A variance or a covariance. Only a normal distribution has it, and its location is its mean.
  const v1::Parameter* variance = nullptr;
  // A factor analyser has these, and its `variance` is only the noise.
  const v1::Parameter* loadings = nullptr;

  // Those that are estimated, apart from an intercept and slopes.
  std::vector<const v1::Parameter*> plain;
  // Those of them whose values are probabilities.
  std::vector<const v1::Parameter*> probabilities;
  // The mean of a count in one row. A rate for each unit of an exposure has no scale, and is not
  // it.
  const v1::Parameter* mean_count = nullptr;

  // Whether the intercept and the slopes are logits against the first along their last axis.
  bool has_reference = false;
  // Whether its children describe different columns of one row.
  bool is_product = false;
  // Whether a second child describes the length of a sequence, and no column.
  bool takes_length = false;
  // Whether its cells are labels or yes and no, which have no place on an axis.
  bool reads_labels = false;
  // Whether an observation holds many labels, as a document holds words.
  bool reads_many_labels = false;

  int components() const { return weights == nullptr ? 1 : weights->values_size(); }
  bool has_states() const { return weights != nullptr && transitions != nullptr; }
  bool has_topics() const { return weights != nullptr && label_probabilities != nullptr; }
};

// An empty spec, which stands for a deleted model, has no roles.
Roles RolesOf(const v1::ModelSpec& node);

// What is linear in the predictors, as a function of what the node predicts.
enum class Link : uint8_t { kIdentity, kLog, kLogit, kMultinomialLogit };
Link LinkOf(const v1::ModelSpec& node);

// Under this, a probability or a mean count is one that EM was driving to 0.
inline constexpr double kVanishing = 1e-9;
// Whether a value is such a one, whose digits mean nothing.
bool IsVanishing(const Roles& roles, const v1::Parameter& parameter, int index);

// Whether the language writes an option first and without its name, as in lda(3, words).
bool IsPositionalOption(const std::string& name);

// Which of a parameter's values is for one of its node's columns. A number serves every column, and
// a matrix gives its diagonal.
int IndexForColumn(const v1::Parameter& parameter, int column);
inline double ValueForColumn(const v1::Parameter& parameter, int column) {
  return parameter.values(IndexForColumn(parameter, column));
}

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_SUMMARIES_ROLES_H_
