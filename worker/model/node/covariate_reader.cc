#include "worker/model/node/covariate_reader.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <random>

#include "worker/data/cell_text.h"

namespace emfold {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

double NumberOf(DrawnCell cell) {
  return cell.label == nullptr ? cell.number : ParseNumber(*cell.label);
}

// `shares` has an entry for each level but the first, which takes the rest.
DrawnCell DrawLevel(const Covariate& factor, const double* shares, KeyedRandom& random) {
  double left = random.Uniform();
  for (int term = 0; term < factor.terms(); ++term) {
    left -= shares[term];
    if (left < 0) return {.label = &factor.levels->Get(term + 1)};
  }
  return {.label = &factor.levels->Get(0)};
}

void AddLevel(int level, int first_term, std::vector<TermValue>& terms) {
  if (level < 0) terms.push_back({.term = first_term, .value = kMissing});
  if (level > 0) terms.push_back({.term = first_term + level - 1, .value = 1});
}

}  // namespace

int IndexOfLabel(const google::protobuf::RepeatedPtrField<std::string>& labels, DrawnCell cell) {
  auto found = labels.end();
  if (cell.label != nullptr) found = std::ranges::find(labels, *cell.label);
  if (found == labels.end()) {
    const double number = NumberOf(cell);
    found = std::ranges::find_if(
        labels, [number](const std::string& label) { return ParseNumber(label) == number; });
  }
  return found == labels.end() ? -1 : static_cast<int>(found - labels.begin());
}

std::vector<TermValue> CovariateReader::Terms(const Placement& place, const double* means,
                                              const double* variances, Draw& draw) const {
  std::vector<TermValue> terms;
  terms.reserve(covariates_.size());
  // The lags of a first step share one deviate, since neighbouring cells are seldom far apart.
  std::optional<double> deviate;
  int input = FirstInput(place);
  int first_term = 0;
  for (const Covariate& covariate : covariates_) {
    if (covariate.kind != Covariate::Kind::kPredictor) break;
    const bool is_lag = covariate.lag > 0;
    DrawnCell cell;
    if (is_lag ? draw.step() > 0 : !draw.Lacks(input)) {
      const int64_t lag = is_lag ? std::min<int64_t>(covariate.lag, draw.step()) : 0;
      cell = draw.CellOf(input, static_cast<int>(lag));
    } else if (covariate.levels != nullptr) {
      cell = DrawLevel(covariate, means + first_term, draw.random);
    } else {
      const double z = is_lag && deviate ? *deviate : std::normal_distribution()(draw.random);
      if (is_lag) deviate = z;
      cell.number = means[first_term] + (std::sqrt(variances[first_term]) * z);
    }
    if (!is_lag && draw.Lacks(input)) draw.Set(input, cell);
    if (covariate.levels == nullptr) {
      terms.push_back({.term = first_term, .value = NumberOf(cell)});
    } else if (covariate.terms() > 0) {
      AddLevel(IndexOfLabel(*covariate.levels, cell), first_term, terms);
    }
    first_term += covariate.terms();
    ++input;
  }
  return terms;
}

std::vector<TermValue> CovariateReader::Terms(const Placement& place, const Block& block,
                                              int row) const {
  std::vector<TermValue> terms;
  terms.reserve(covariates_.size());
  int input = FirstInput(place);
  int first_term = 0;
  for (const Covariate& covariate : covariates_) {
    if (covariate.kind != Covariate::Kind::kPredictor) break;
    const BoundInput& cells = block.inputs[input++];
    const int64_t cell = block.offset + row - covariate.lag;
    if (covariate.levels == nullptr) {
      terms.push_back({.term = first_term, .value = cells.numbers[cell]});
    } else if (covariate.terms() > 0) {
      AddLevel(cells.CategoryOf(cell) - 1, first_term, terms);
    }
    first_term += covariate.terms();
  }
  return terms;
}

double CovariateReader::Other(Covariate::Kind kind, const Placement& place, double usual,
                              Draw& draw) const {
  const auto found = std::ranges::find(covariates_, kind, &Covariate::kind);
  if (found == covariates_.end()) return usual;
  const int input = FirstInput(place) + static_cast<int>(found - covariates_.begin());
  if (draw.Lacks(input)) draw.Set(input, {.number = usual});
  return draw.Recall(input);
}

}  // namespace emfold
