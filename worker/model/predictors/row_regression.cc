#include "worker/model/predictors/row_regression.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

#include "worker/kernels/elementwise.h"
#include "worker/kernels/lines.h"
#include "worker/kernels/products.h"
#include "worker/model/node/predictors.h"

namespace emfold {
namespace {

// The lines that follow those of the DesignBlock. The derivatives and the density's own come next.
enum Line : uint8_t { kCells, kEta, kOffsets, kSizes, kOwnLines };

int PairsOf(int coordinates) { return coordinates * (coordinates + 1) / 2; }

// The log of an exposure of 0 must be finite.
double LogOfExposure(double exposure) { return std::max(std::log(exposure), kSmallestExponent); }

LinearLayout LayoutOf(const v1::ModelSpec& spec, const RowDensity& density) {
  if (!HasPredictors(spec)) return {.outputs = 0};
  return {.means_at = CountTerms(spec) + density.coordinates()};
}

std::vector<QuadraticModel::Constant> ConstantsOf(const v1::ModelSpec& spec,
                                                  const RowDensity& density) {
  std::vector<QuadraticModel::Constant> constants;
  if (HasPredictors(spec)) {
    for (int a = 1; a < density.coordinates(); ++a) {
      constants.push_back(
          {.parameter = 1 + a,
           .position = CountTerms(spec) + a,
           .link = {.coordinate = a, .function = RowDensity::Link::Function::kLog}});
    }
    return constants;
  }
  constants.resize(density.coordinates());
  for (int index = 0; const RowDensity::Link& link : density.links()) {
    constants[link.coordinate] = {.parameter = index, .position = index, .link = link};
    ++index;
  }
  return constants;
}

}  // namespace

Regression::Regression(const v1::ModelSpec& spec, std::unique_ptr<RowDensity> density,
                       std::unique_ptr<Node> plain)
    : column_(spec.columns(0).name()),
      density_(std::move(density)),
      plain_(std::move(plain)),
      reader_(spec),
      design_(spec),
      summary_(design_, {.parameter = 1 + density_->coordinates(),
                         .means_at = LayoutOf(spec, *density_).means_at}),
      model_(design_, LayoutOf(spec, *density_), ConstantsOf(spec, *density_), size_sum_at() + 1),
      mean_size_at_(density_->coordinates() + (3 * design_.terms())) {
  auto from_end = static_cast<int>(reader_.covariates().size());
  for (const Covariate& covariate : reader_.covariates()) {
    if (covariate.kind == Covariate::Kind::kExposure) has_exposure_ = true;
    if (covariate.kind == Covariate::Kind::kCensoring) {
      censoring_from_end_ = from_end;
    } else if (covariate.kind != Covariate::Kind::kPredictor) {
      size_from_end_ = from_end;
    }
    --from_end;
  }
}

// The coefficients are the density's coordinates, and then what Design::Prepare writes.
Node::Needs Regression::needs() const {
  const int coordinates = density_->coordinates();
  return {.coefficients = RowDensity::kMaxCoordinates + design_.PreparedSize(model_.outputs()),
          .statistics = model_.statistics_end(),
          .temporary_lines = DesignBlock::LinesNeeded(design_) + kOwnLines + coordinates +
                             PairsOf(coordinates) + density_->working_lines()};
}

void Regression::Prepare(const double* parameters, double* coefficients) const {
  std::ranges::copy(CoordinatesAt(parameters, 0, 1), coefficients);
  design_.Prepare(model_.layout(), parameters, coefficients + RowDensity::kMaxCoordinates);
}

Regression::Batch Regression::Gather(const Frame& frame) const {
  const Block& block = frame.block;
  const int coordinates = density_->coordinates();
  const Tile lines = frame.temporary.Lines(DesignBlock::LinesNeeded(design_), kOwnLines);
  const Tile gradient = lines.Lines(kOwnLines, coordinates);
  const Tile curvature = gradient.Lines(coordinates, PairsOf(coordinates));
  Batch batch = {.design = DesignBlock(design_, block, place().end_input, frame.temporary),
                 .rows = {.rows = block.rows,
                          .cells = lines[kCells],
                          .eta = lines[kEta],
                          .temporary = curvature.Lines(curvature.lines, density_->working_lines())},
                 .eta = lines.Lines(kEta, 1),
                 .derivatives = {.gradient = gradient, .curvature = curvature}};
  const auto read = [&](int input) {
    const kernels::Cells cells = block.Numbers(input);
    for (int i = 0; cells.may_be_missing && i < block.real_rows; ++i) {
      if (std::isnan(cells.values[i])) batch.design.Drop(i);
    }
    return cells.values;
  };
  if (!block.inputs[Input()].derived.empty()) batch.rows.derived = block.Derived(Input());
  if (censoring_from_end_ > 0) batch.rows.censoring = read(place().end_input - censoring_from_end_);
  std::copy_n(read(Input()), block.rows, lines[kCells]);
  if (size_from_end_ > 0) {
    std::copy_n(read(place().end_input - size_from_end_), block.rows, lines[kSizes]);
    batch.sizes = lines[kSizes];
    if (!has_exposure_) batch.rows.trials = lines[kSizes];
  }
  for (const int i : batch.design.dropped()) {
    lines[kCells][i] = std::numeric_limits<double>::quiet_NaN();
    lines[kSizes][i] = 1;
  }
  if (has_exposure_) {
    kernels::LogProbabilities(lines[kSizes], block.rows, lines[kOffsets]);
    for (double& offset : std::span(lines[kOffsets], block.rows))
      offset = std::max(offset, kSmallestExponent);
    batch.offsets = lines[kOffsets];
  }
  return batch;
}

void Regression::SetCopy(const double* coefficients, Batch& batch) const {
  const double* prepared = coefficients + RowDensity::kMaxCoordinates;
  double* eta = batch.eta[0];
  const int rows = batch.rows.rows;
  std::copy_n(coefficients, RowDensity::kMaxCoordinates, batch.rows.shared.begin());
  std::fill_n(eta, rows, coefficients[0]);
  if (batch.offsets != nullptr) kernels::Add(eta, batch.offsets, rows, eta);
  if (!has_predictors()) return;
  batch.design.Centre(prepared);
  batch.design.AddOutputs(prepared, batch.eta);
}

void Regression::Score(const Frame& frame, Tile scores) const {
  Batch batch = Gather(frame);
  for (int c = 0; c < scores.lines; ++c) {
    SetCopy(Coefficients(frame)[c], batch);
    density_->Score(batch.rows, scores[c]);
  }
}

void Regression::Accumulate(const Frame& frame, ConstTile weights, const double* /*totals*/) const {
  Batch batch = Gather(frame);
  const int rows = frame.block.rows;
  std::array<double, kBlockRows> kept{};
  for (int c = 0; c < weights.lines; ++c) {
    double* statistics = Statistics(frame)[c];
    std::copy_n(weights[c], rows, kept.begin());
    for (const int i : batch.design.dropped()) kept[i] = 0;
    SetCopy(Coefficients(frame)[c], batch);
    summary_.Accumulate(batch.design, kept.data(), statistics);
    if (batch.sizes != nullptr) {
      kernels::AccumulateDots({.data = batch.sizes, .lines = 1}, rows,
                              {.data = kept.data(), .lines = 1},
                              {.data = statistics + size_sum_at(), .lines = 1});
    }
    density_->Differentiate(batch.rows, batch.derivatives);
    for (int a = 0; a < model_.coordinates(); ++a) {
      kernels::Weigh(kept.data(), rows, batch.derivatives.gradient[a]);
      model_.AddGradient(batch.design, a, batch.derivatives.gradient[a], statistics);
      for (int b = 0; b <= a; ++b) {
        double* curvature = batch.derivatives.curvature[PairsOf(a) + b];
        kernels::Weigh(kept.data(), rows, curvature);
        model_.AddCurvature(batch.design, a, b, curvature, statistics);
      }
    }
  }
}

double Regression::MeanSize(const double* parameters) const {
  return size_from_end_ > 0 && parameters[mean_size_at_] > 0 ? parameters[mean_size_at_] : 1;
}

RowDensity::Coordinates Regression::CoordinatesAt(const double* parameters, double eta,
                                                  double size) const {
  RowDensity::Coordinates at = {eta};
  for (const QuadraticModel::Constant& constant : model_.constants())
    at[constant.link.coordinate] = constant.Read(parameters);
  if (has_exposure_) at[0] += LogOfExposure(size);
  return at;
}

RowDensity::Coordinates Regression::Typical(const double* parameters) const {
  const LinearLayout& layout = model_.layout();
  return CoordinatesAt(parameters,
                       design_.Predict(layout, 0, parameters, parameters + layout.means_at),
                       MeanSize(parameters));
}

double Regression::TypicalMean(const double* parameters) const {
  return density_->Mean(Typical(parameters), MeanSize(parameters));
}

void Regression::Sample(int copy, Draw& draw) const {
  const double* parameters = Parameters(draw, copy);
  const double* means = parameters + model_.layout().means_at;
  const double eta = Design::Predict(model_.layout(), 0, parameters,
                                     reader_.Terms(place(), means, means + design_.terms(), draw));
  const double usual = MeanSize(parameters);
  const double size =
      has_exposure_ ? reader_.Other(Covariate::Kind::kExposure, place(), usual, draw)
                    : reader_.Other(Covariate::Kind::kTrials, place(), std::round(usual), draw);
  reader_.Other(Covariate::Kind::kCensoring, place(), 0, draw);
  if (std::isnan(eta) || std::isnan(size)) return;
  draw.Set(Input(),
           {.number = density_->Sample(CoordinatesAt(parameters, eta, size), size, draw.random)});
}

void Regression::Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const {
  const Block& block = frame.block;
  ForEachMissing(frame, 0, weights, [&](int copy, int64_t cell, double weight) {
    const double* parameters = Parameters(frame, copy);
    const auto row = static_cast<int>(cell - block.offset);
    const double eta =
        Design::Predict(model_.layout(), 0, parameters, reader_.Terms(place(), block, row));
    const double size =
        size_from_end_ > 0 ? block.NumberAt(place().end_input - size_from_end_, row) : 1;
    if (std::isnan(eta) || std::isnan(size)) return;
    imputer.AddNumber(Input(), cell, weight,
                      density_->Mean(CoordinatesAt(parameters, eta, size), size));
  });
}

}  // namespace emfold
