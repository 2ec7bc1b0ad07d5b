#include "worker/model/predictors/collinearity.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/math/sparse_matrix.h"

namespace emfold {
namespace {

// Marks the indices of `products` that the check leaves out: the extra lines, and one level of each
// factor whose reference has no rows, since its other levels then add up to the constant.
std::vector<bool> LeftOut(const Design& design, const CrossProducts& products, const double* sums) {
  const int extra = products.indices() - design.slots();
  std::vector<bool> is_left_out(products.indices());
  std::fill_n(is_left_out.begin() + 1 + design.number_count(), extra, true);
  for (const Design::Predictor& factor : design.factors()) {
    double reference = sums[0];
    int last = 0;
    for (int k = 0; k < factor.level_terms(); ++k) {
      const int index = factor.first_slot + extra + k;
      reference -= sums[products.At(index, 0)];
      if (sums[products.At(index, 0)] != 0) last = index;
    }
    if (last > 0 && std::abs(reference) < 1e-10 * std::abs(sums[0])) is_left_out[last] = true;
  }
  return is_left_out;
}

absl::Status ConstantPredictor(const std::string& name, const std::string& outcome) {
  return BadInput("the predictor ", Quoted(name), " of ", outcome,
                  " is constant, and so collinear with the intercept; leave it out");
}

}  // namespace

std::string WarnOfNoCompleteRow(const std::string& outcome) {
  return absl::StrCat("no row has all of ", outcome,
                      " and its predictors, so their regression was not fitted");
}

absl::Status CheckPredictors(const Design& design, const LinearLayout& layout,
                             const CrossProducts& products, const double* sums,
                             const Member& pooled, const std::string& outcome) {
  if (sums[0] == 0 || pooled.held.Has(layout.coefficients) ||
      pooled.prior->Weight(layout.coefficients) > 0)
    return absl::OkStatus();
  for (const Design::Predictor& factor : design.factors()) {
    if (factor.level_terms() < 1) return ConstantPredictor(factor.name, outcome);
  }
  std::vector<bool> is_left_out = LeftOut(design, products, sums);
  std::vector<double> moments(sums, sums + products.size());
  // A held intercept takes the constant out of X, and the numbers then count from zero.
  if (pooled.held.Has(layout.intercept)) {
    is_left_out[0] = true;
    products.Recentre(design.CentreOf(pooled.centre + layout.means_at),
                      std::vector<double>(design.number_count()), moments.data());
  }
  for (const Design::Predictor& number : design.numbers()) {
    if (moments[products.At(number.first_slot, number.first_slot)] == 0)
      return ConstantPredictor(number.name, outcome);
  }

  std::vector<MatrixEntry> entries;
  products.ForEach([&](int i, int j, int64_t position) {
    if (!is_left_out[i] && !is_left_out[j] && moments[position] != 0)
      entries.push_back({.row = i, .column = j, .value = moments[position]});
  });
  const int extra = products.indices() - design.slots();
  std::vector<std::string> names;
  for (const int index : FindDependentUnknowns(entries, products.indices())) {
    if (index == 0) continue;
    const std::string& name =
        design.PredictorOf(index > design.number_count() ? index - extra : index).name;
    if (names.empty() || names.back() != name) names.push_back(name);
  }
  if (names.empty()) return absl::OkStatus();
  if (names.size() == 1) return ConstantPredictor(names[0], outcome);
  return BadInput("the predictors ", QuotedList(names), " of ", outcome,
                  " are collinear, so their coefficients cannot be told apart; leave one of them "
                  "out, or add prior_coefficients");
}

}  // namespace emfold
