#include "server/fit/uncertainty/score_products.h"

#include <utility>
#include <vector>

namespace emfold {
namespace {

// The matrix whose lower triangle, row by row, is `factor` times these values.
SquareMatrix SymmetricFromTriangle(int size, std::span<const double> triangle, double factor) {
  SquareMatrix matrix(size);
  const double* next = triangle.data();
  for (int j = 0; j < size; ++j) {
    for (int k = 0; k <= j; ++k) matrix[j][k] = matrix[k][j] = factor * *next++;
  }
  return matrix;
}

}  // namespace

void AddScoreProductsPass(Round& round, ModelSession& session,
                          const MinimalCoordinates& coordinates,
                          const ScoreProductsRequest& request,
                          std::function<void(const SquareMatrix&)> receive) {
  const int size = coordinates.size();
  Command::ScoreProducts command;
  command.set_squares_weights(request.squares_weights);
  for (int j = 0; j < size; ++j) command.add_steps(request.moved[j] - request.point[j]);
  const auto parameters_of = [&](int k) {
    std::vector<double> point(request.point.begin(), request.point.end());
    if (k > 0) point[k - 1] = request.moved[k - 1];
    return coordinates.ParametersAt(point);
  };
  session.SumScoreProducts(
      round, std::move(command), parameters_of,
      [size, factor = request.factor, receive = std::move(receive)](const auto& sums) {
        receive(SymmetricFromTriangle(size, sums[0], factor));
        return absl::OkStatus();
      });
}

}  // namespace emfold
