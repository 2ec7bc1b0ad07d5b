// A step on the degrees of freedom (df) of a t distribution that raises the likelihood directly,
// for the M-step in families/student_t.cc. EM's own step on df shrinks as 1 / df^2, and so takes
// thousands of iterations on nearly normal data.
//
// A row with p observed cells, at squared Mahalanobis distance d, has the log-density
//
//   LogConstantOfT(df, p) - (df + p) / 2 log(1 + d / df) - log |scatter| / 2.
//
// Dividing df * scatter by 1 + e adds log(1 + e b) to the first logarithm, with b = d / (df + d).
// That is at most e b - (e b)^2 / 2 + (e b)^3 / 3, so the weighted sums of b, b^2 and b^3 give a
// lower bound on the gain. The bound is exact to third order, and tighter the larger df is.
#ifndef EMFOLD_WORKER_MODEL_FAMILY_PARTS_DEGREES_OF_FREEDOM_H_
#define EMFOLD_WORKER_MODEL_FAMILY_PARTS_DEGREES_OF_FREEDOM_H_

#include <cstdint>
#include <vector>

namespace emfold {

// Tails no heavier than a normal's would send df to infinity. Here the log-likelihood is within
// about 1e-8 a row of that limit.
inline constexpr double kMaxDegrees = 1e8;
// Rows that repeat would send it to 0, where every density but theirs underflows.
inline constexpr double kMinDegrees = 1e-3;

// log(Gamma((df + p) / 2) / Gamma(df / 2) / (df pi)^(p / 2)).
double LogConstantOfT(double df, int cells);

// The sums that the bound needs, over rows of up to `columns` cells, all under one df.
class TailSums {
 public:
  static int64_t Length(int columns) { return kWeights + columns + 1; }

  // Adds a row to Length(columns) values. `ratio` is d / df, and `log` is log(1 + ratio).
  static void AddRow(double weight, double cells, double ratio, double log, double* sums) {
    const double b = ratio / (1 + ratio);
    sums[kLogs] += weight * log;
    double power = weight;
    for (int k = 0; k < kOrder; ++k) {
      power *= b;
      sums[kPowers + k] += power;
      sums[kPowersByCells + k] += cells * power;
    }
    sums[kWeights + static_cast<int>(cells)] += weight;
  }

  struct Step {
    double df;
    // What the scatter is to be multiplied by.
    double stretch = 1;
    // A lower bound on the rise in log-likelihood.
    double gain = 0;
  };

  TailSums(int columns, double df) : columns_(columns), df_(df), sums_(Length(columns)) {}

  void Add(const double* sums);
  // Adds the expected sums of complete rows of this total weight, under the current parameters.
  void AddExpected(double weight);
  double weight() const;

  // Returns the step with the highest bound on its gain. With `stretches`, the scatter is rescaled
  // along with df, on the path along which their estimates are uncorrelated. The stretch is then
  // above kMinStretch.
  Step BestStep(bool stretches) const;
  static constexpr double kMinStretch = 0.1;

 private:
  static constexpr int kOrder = 3;
  // The last are the weights of the rows with each number of cells.
  enum Sum : uint8_t {
    kLogs = 0,
    kPowers = 1,
    kPowersByCells = kPowers + kOrder,
    kWeights = kPowersByCells + kOrder
  };

  Step StepTo(double df, bool stretches) const;

  int columns_;
  double df_;
  std::vector<double> sums_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_FAMILY_PARTS_DEGREES_OF_FREEDOM_H_
