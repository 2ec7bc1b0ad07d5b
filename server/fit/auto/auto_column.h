// A column that `auto` models, and the families that it may have. ChooseColumns makes these. The
// race picks a family for each, and calls the functions here to write its candidates and to compare
// their likelihoods.
//
// A density f gives a cell that was rounded to a step h the probability h f(x), or nearly. Only
// with that factor can it be compared with a family of counts or labels.
#ifndef EMFOLD_SERVER_FIT_AUTO_AUTO_COLUMN_H_
#define EMFOLD_SERVER_FIT_AUTO_AUTO_COLUMN_H_

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "emfold/v1/model.pb.h"

namespace emfold {

struct ColumnFamily {
  // The densities come first.
  enum Base : uint8_t {
    kGaussian,
    kLognormal,
    kGamma,
    kBeta,
    kPoisson,
    kNegativeBinomial,
    kBinomial,
    kBernoulli,
    kCategorical,
    kMultinomial
  };

  Base base = kGaussian;
  bool is_zero_inflated = false;

  bool is_density() const { return base <= kBeta; }
  // Such as "gamma" or "zero_inflated(gamma)".
  std::string Name() const;

  auto operator<=>(const ColumnFamily&) const = default;
};

struct AutoColumn {
  std::string name;
  // As in ColumnUse.
  int level = 0;
  // Whether each row holds a list, which `multinomial` or `sequence` describes.
  bool is_list = false;
  // Never empty. The first is the best guess from the column's margin.
  std::vector<ColumnFamily> families;
  // Whether it may be a column of the block (see structure.h). If so, `gaussian` is among
  // `families`.
  bool may_join_block = false;
  // Whether its greatest number is 1, which `beta` needs help to describe.
  bool reaches_one = false;
  // Its greatest number less its least.
  double range = 0;
  // The step h between its numbers. It is positive.
  double resolution = 1;
  // The total weight of its present cells, and of those that are 0. Both are 0 for text.
  double weight = 0;
  double weight_of_zeros = 0;
  // For `binomial`.
  int trials = 0;
  // For `categorical` and `multinomial`: how many labels it has.
  int labels = 0;
};

struct FamilyOfColumn {
  const AutoColumn* column;
  ColumnFamily family;
};

// The unexpanded fields of a record that describes these columns independently. Columns with the
// same family and settings share a call. Probabilities get a small `pseudo_count`, so that a label
// which one component never saw is unlikely there, and not impossible.
std::vector<v1::ModelSpec> WriteFields(std::span<const FamilyOfColumn> assignment);

// What to add to a log-likelihood in which the column has this family: log h for each cell that a
// density describes. A column of a block counts as `gaussian`.
double ResolutionTerm(const AutoColumn& column, ColumnFamily family);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_AUTO_COLUMN_H_
