// A Design describes a node's design matrix X: which of its inputs are predictors, and how their
// coefficients give linear predictors. Every node with given= or lags= owns one.
//
// A "slot" is a column of X. Slot 0 is the constant 1. The numbers come next, each minus its
// centre, so that nothing cancels for a year or a timestamp. The levels of the factors come last.
// They are never stored as columns: a row only records which level it has.
//
// An "output" is one linear predictor. A Poisson has one, and an mvn has one for each column.
#ifndef EMFOLD_WORKER_MODEL_PREDICTORS_DESIGN_H_
#define EMFOLD_WORKER_MODEL_PREDICTORS_DESIGN_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "emfold/v1/model.pb.h"
#include "worker/model/node/covariate_reader.h"
#include "worker/model/node/update_group.h"

namespace emfold {

// Where some outputs' values lie among a copy's parameters, which are in the user's units.
struct LinearLayout {
  int outputs = 1;
  // The indices of `intercept` and `coefficients` in the family's list.
  int intercept = 0;
  int coefficients = 1;
  // Output a has its intercept at intercept_at + a, and its coefficient of term t at
  // coefficients_at + t * stride + a.
  int64_t intercept_at = 0;
  int64_t coefficients_at = 1;
  int64_t stride = 1;
  // The offset of predictor_mean, which holds the numbers' centres.
  int64_t means_at = 0;
};

class Design {
 public:
  struct Predictor {
    // Such as "price", "zone" and "rate[t-1]".
    std::string name;
    // How far before the end of the node's inputs its own lies.
    int from_end;
    int lag;
    int first_term;
    int first_slot;
    // A factor's labels. The first is the reference, which has no term.
    std::vector<std::string> levels;

    int level_terms() const { return static_cast<int>(levels.size()) - 1; }
  };

  explicit Design(const v1::ModelSpec& spec);

  const std::vector<Predictor>& numbers() const { return numbers_; }
  const std::vector<Predictor>& factors() const { return factors_; }
  int number_count() const { return static_cast<int>(numbers_.size()); }
  int terms() const { return static_cast<int>(term_of_slot_.size()) - 1; }
  int slots() const { return 1 + terms(); }
  // These two require a slot above 0.
  int TermOf(int slot) const { return term_of_slot_[slot]; }
  const Predictor& PredictorOf(int slot) const;

  // Where an output's value for a slot lies among the parameters, and which parameter that is.
  int64_t PositionOf(const LinearLayout& layout, int output, int slot) const;
  static int ParameterOf(const LinearLayout& layout, int slot) {
    return slot == 0 ? layout.intercept : layout.coefficients;
  }

  // A number's summary over all the data.
  static const ColumnSummary& SummaryOf(const Predictor& number, const DataProfile& data_profile) {
    return *(data_profile.columns.end() - number.from_end);
  }
  // The variance of a number's slot over all the data, and 1 for any other slot.
  double ScaleOf(int slot, const DataProfile& data_profile) const;

  // The numbers' centres, from the predictor_mean at `means`.
  std::vector<double> CentreOf(const double* means) const;

  // An output's value for each slot, if the numbers are taken about `centre`.
  std::vector<double> Read(const LinearLayout& layout, int output, const double* parameters,
                           std::span<const double> centre) const;
  // The same for `to` minus `from`.
  std::vector<double> Change(const LinearLayout& layout, int output, const double* from,
                             const double* to, std::span<const double> centre) const;
  // Adds such a change to the parameters.
  void Add(const LinearLayout& layout, int output, const double* change,
           std::span<const double> centre, double* parameters) const;
  // Converts the derivatives by an output's slots to derivatives by its parameters.
  void WriteGradient(const LinearLayout& layout, int output, const double* by_slot,
                     std::span<const double> centre, double* gradient) const;

  // What DesignBlock reads from a node's coefficients: the centre, and each output's slots.
  int64_t PreparedSize(int outputs) const { return number_count() + (int64_t{outputs} * slots()); }
  void Prepare(const LinearLayout& layout, const double* parameters, double* prepared) const;

  // An output where the terms have these values, such as those of predictor_mean.
  double Predict(const LinearLayout& layout, int output, const double* parameters,
                 const double* values) const;
  // The same for the terms that a CovariateReader gives.
  static double Predict(const LinearLayout& layout, int output, const double* parameters,
                        std::span<const TermValue> terms);

 private:
  // Makes slot 0 the value at `centre` rather than at zero.
  void MoveIntercept(std::span<const double> centre, std::vector<double>& by_slot) const;

  std::vector<Predictor> numbers_;
  std::vector<Predictor> factors_;
  std::vector<int> term_of_slot_ = {-1};
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_PREDICTORS_DESIGN_H_
