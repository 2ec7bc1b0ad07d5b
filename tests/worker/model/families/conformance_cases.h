// One entry, at least, for every registered family.
#ifndef EMFOLD_TESTS_WORKER_MODEL_FAMILIES_CONFORMANCE_CASES_H_
#define EMFOLD_TESTS_WORKER_MODEL_FAMILIES_CONFORMANCE_CASES_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace emfold {

// A row's cells by column. A label is read as a number.
struct Row : std::map<std::string, double> {
  std::map<std::string, std::vector<double>> lists;
};

struct ConformanceCase {
  std::string name;
  // With every value, and components in order of weight.
  std::string truth;
  // The same with no values.
  std::string to_fit;
  int free_parameters;
  // The textbook formula, written without any of emfold's code.
  std::function<double(const Row&)> density;
  // Of a sampled sequence.
  int length = 5;
};

std::vector<ConformanceCase> ConformanceCases();
// Those among them that read lists.
std::vector<ConformanceCase> SequenceCases();
// Those with factors=.
std::vector<ConformanceCase> FactorCases();

double Normal(double x, double mean, double variance);
double Poisson(double x, double rate);
// Labels count from 1.
double Label(double x, const std::vector<double>& probabilities);

}  // namespace emfold

#endif  // EMFOLD_TESTS_WORKER_MODEL_FAMILIES_CONFORMANCE_CASES_H_
