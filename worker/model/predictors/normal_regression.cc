#include "worker/model/predictors/normal_regression.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "proto/cpp/support/text.h"
#include "worker/model/family_parts/ellipsoid_block.h"
#include "worker/model/family_parts/leaf_node.h"
#include "worker/model/family_parts/supports.h"
#include "worker/model/node/calibrated.h"
#include "worker/model/node/continuous.h"
#include "worker/model/node/covariate_reader.h"
#include "worker/model/node/predictors.h"
#include "worker/model/predictors/collinearity.h"
#include "worker/model/predictors/covariate_parameters.h"
#include "worker/model/predictors/least_squares.h"

namespace emfold {
namespace {

// A fit is exact, up to rounding, if its residual variance is under this share of the response's.
constexpr double kExactShare = 1e-20;

using Line = std::array<double, kBlockRows>;

// The coefficients are what Design::Prepare writes, and then the Ellipsoid of the residuals.
class NormalRegression final : public LeafNode, public Continuous, public Calibrated {
 public:
  NormalRegression(const v1::ModelSpec& spec, const ParameterInfo& covariance, NormalScale scale)
      : is_log_(scale == NormalScale::kLogs),
        reader_(spec),
        design_(spec),
        fit_(design_, CountDescribedColumns(spec), covariance) {
    for (int j = 0; j < size(); ++j) names_.push_back(spec.columns(j).name());
  }

  Needs needs() const override {
    return {
        .coefficients = design_.PreparedSize(size()) + Ellipsoid::Length(size()),
        .statistics = fit_.products().size(),
        .temporary_lines = DesignBlock::LinesNeeded(design_, EllipsoidBlock::LinesNeeded(size()))};
  }

  void Prepare(const double* parameters, double* coefficients) const override {
    design_.Prepare(fit_.layout(), parameters, coefficients);
    PrepareEllipsoid(std::vector<double>(size()).data(), fit_.covariance().Read(parameters),
                     {.values = coefficients + design_.PreparedSize(size()), .size = size()});
  }

  void Score(const Frame& frame, Tile scores) const override {
    const Block& block = frame.block;
    Batch batch = Gather(frame);
    for (int c = 0; c < scores.lines; ++c) {
      SetCopy(frame, c, batch);
      Line densities{};
      batch.residuals.AddNormalLogDensities(densities.data());
      for (int i = 0; is_log_ && i < block.real_rows; ++i)
        densities[i] -= block.DerivedAt(Input(), i);
      for (const int i : batch.design.dropped())
        densities[i] = is_log_ && block.NumberAt(Input(), i) <= 0 ? kImpossible : 0;
      std::transform(scores[c], scores[c] + block.real_rows, densities.begin(), scores[c],
                     std::plus());
    }
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* /*totals*/) const override {
    Batch batch = Gather(frame);
    Line kept{};
    for (int c = 0; c < weights.lines; ++c) {
      SetCopy(frame, c, batch);
      std::copy_n(weights[c], frame.block.rows, kept.begin());
      for (const int i : batch.design.dropped()) kept[i] = 0;
      fit_.products().Accumulate(batch.design, kept.data(), Statistics(frame)[c]);
      batch.residuals.AddMissingCovariance(kept.data(), fit_.ResidualMoments(Statistics(frame)[c]));
    }
  }

  void Guess(const DataProfile& data_profile, double* parameters) const override {
    SquareMatrix covariance(size());
    for (int j = 0; j < size(); ++j) {
      const ColumnSummary& column = data_profile.columns[j];
      parameters[j] = is_log_ ? std::log(PositiveMean(column)) : column.mean;
      covariance[j][j] = ScaleOf(column);
    }
    fit_.covariance().Write(covariance, parameters);
    fit_.summary().Guess(data_profile, parameters);
  }

  bool Update(const UpdateGroup& group) const override {
    fit_.UpdateSummaries(group);
    fit_.UpdateLines(group);
    bool floored = false;
    group.ForEachFree(ResidualCovariance::kParameter, [&](Members sharing) {
      if (const std::optional<SquareMatrix> estimate = fit_.EstimateCovariance(sharing))
        floored = fit_.covariance().Set(sharing, *estimate) || floored;
    });
    return floored;
  }

  void Gradient(const double* statistics, const double* parameters,
                double* gradient) const override {
    fit_.Gradient(statistics, parameters, gradient);
  }
  void ExpectStatistics(const double* parameters, double* statistics) const override {
    fit_.ExpectStatistics(parameters, statistics);
  }
  void Recentre(const Member& member, double* moved) const override {
    fit_.Recentre(member, moved);
  }
  double Penalty(const double* parameters, const Prior& prior) const override {
    return fit_.Penalty(parameters, prior);
  }
  void Confine(const Member& member) const override { fit_.covariance().Confine(member); }

  absl::Status CheckData(const Member& pooled) const override {
    return CheckPredictors(design_, fit_.layout(), fit_.products(), pooled.statistics, pooled,
                           QuotedList(names_));
  }

  // The residual variance of a close fit is lost to cancellation until the statistics are taken
  // about the fitted coefficients, so such a fit needs another pass. So do an mvn's missing cells.
  bool Refine(const Member& pooled, DataProfile& data_profile) const override {
    fit_.UpdateLines({.members = {&pooled, 1}});
    const std::optional<SquareMatrix> estimate = fit_.EstimateCovariance({&pooled, 1});
    if (!estimate) return false;
    SquareMatrix variances(size());
    for (int j = 0; j < size(); ++j)
      variances[j][j] = std::max((*estimate)[j][j], kExactShare * ScaleOf(data_profile.columns[j]));
    fit_.covariance().Write(variances, pooled.parameters);
    const SquareMatrix before = fit_.covariance().Read(pooled.centre);
    const SquareMatrix after = fit_.covariance().Read(pooled.parameters);
    for (int j = 0; j < size(); ++j) {
      const bool is_imputed = size() > 1 && data_profile.columns[j].has_missing;
      if (after[j][j] < (is_imputed ? 0.98 : 1e-8) * before[j][j]) return true;
    }
    return false;
  }

  std::vector<double> Survey(const Member& pooled,
                             std::vector<std::string>& warnings) const override {
    const bool has_rows = pooled.statistics[kTotalWeight] > 0;
    if (!has_rows) warnings.push_back(WarnOfNoCompleteRow(QuotedList(names_)));
    fit_.UpdateLines({.members = {&pooled, 1}});
    const SquareMatrix estimate =
        fit_.EstimateCovariance({&pooled, 1}).value_or(SquareMatrix(size()));
    DataProfile residuals = {.rows = pooled.data_profile->rows};
    for (int j = 0; j < size(); ++j) {
      const ColumnSummary& column = pooled.data_profile->columns[j];
      const bool is_exact = column.is_constant || estimate[j][j] <= kExactShare * ScaleOf(column);
      residuals.columns.push_back({.mean = std::sqrt(ScaleOf(column)),
                                   .variance = estimate[j][j],
                                   .is_constant = is_exact});
      if (!has_rows || !is_exact || column.is_constant) continue;
      warnings.push_back(absl::StrCat(
          "column ", Quoted(names_[j]),
          " is an exact linear function of its predictors, so its variance is only a floor"));
    }
    const bool is_regularised =
        pooled.prior->ridge > 0 || pooled.prior->Weight(ResidualCovariance::kParameter) > 0;
    return fit_.covariance().Survey(estimate, residuals, names_, is_regularised, warnings);
  }

  double Mean(const double* parameters, int column) const override {
    return MeanOfCell(parameters, AtMeans(parameters, column));
  }
  std::vector<double> Spread(const double* parameters) const override {
    return fit_.covariance().Spread(parameters);
  }
  bool RaiseSpread(std::span<const double> least, double* parameters) const override {
    return fit_.covariance().RaiseSpread(least, parameters);
  }
  bool SpreadIsOnOwnScale() const override { return true; }
  double SpreadPerVariance(const double* parameters) const override {
    return is_log_ ? std::exp(-2 * AtMeans(parameters, 0)) : 1;
  }

  void Sample(int copy, Draw& draw) const override {
    const double* parameters = Parameters(draw, copy);
    const double* means = parameters + fit_.layout().means_at;
    const std::vector<double> noise =
        DrawGaps(EllipsoidIn(place().coefficients.In(draw.coefficients)[copy]), draw.random);
    const std::vector<TermValue> terms =
        reader_.Terms(place(), means, means + design_.terms(), draw);
    for (int j = 0; j < size(); ++j) {
      const double y = Design::Predict(fit_.layout(), j, parameters, terms) + noise[j];
      if (!std::isnan(y)) draw.Set(Input(j), {.number = is_log_ ? AboveZero(std::exp(y)) : y});
    }
  }

 private:
  // The residuals are the design's extra lines.
  struct Batch {
    DesignBlock design;
    EllipsoidBlock residuals;
  };

  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const override {
    Batch batch = Gather(frame);
    for (int c = 0; c < weights.lines; ++c) {
      const double* parameters = Parameters(frame, c);
      SetCopy(frame, c, batch);
      for (int j = 0; j < size(); ++j) {
        ForEachMissing(frame, j, weights.Lines(c, 1),
                       [&](int /*copy*/, int64_t cell, double weight) {
                         const auto row = static_cast<int>(cell - frame.block.offset);
                         const double y = batch.residuals.cells()[j][row] +
                                          Design::Predict(fit_.layout(), j, parameters,
                                                          reader_.Terms(place(), frame.block, row));
                         if (!std::isnan(y))
                           imputer.AddNumber(Input(j), cell, weight, MeanOfCell(parameters, y));
                       });
      }
    }
  }

  int size() const { return fit_.layout().outputs; }
  double ScaleOf(const ColumnSummary& column) const { return is_log_ ? 1 : column.Scale(); }
  double AtMeans(const double* parameters, int column) const {
    return design_.Predict(fit_.layout(), column, parameters, parameters + fit_.layout().means_at);
  }
  double MeanOfCell(const double* parameters, double y) const {
    return is_log_ ? std::exp(y + (Spread(parameters)[0] / 2)) : y;
  }
  Ellipsoid EllipsoidIn(const double* coefficients) const {
    return {.values = coefficients + design_.PreparedSize(size()), .size = size()};
  }
  const double* ResponsesOf(const Block& block, int column) const {
    return is_log_ ? block.Derived(Input()) : block.Numbers(Input(column)).values;
  }

  Batch Gather(const Frame& frame) const {
    const Block& block = frame.block;
    Batch batch = {
        .design = DesignBlock(design_, block, place().end_input, frame.temporary, size()),
        .residuals = EllipsoidBlock(block, Input(), size(),
                                    frame.temporary.Lines(1 + design_.number_count(),
                                                          EllipsoidBlock::LinesNeeded(size())))};
    for (const EllipsoidBlock::Pattern& pattern : batch.residuals.patterns()) {
      if (std::ssize(pattern.missing) < size()) continue;
      for (const int i : pattern.rows) batch.design.Drop(i);
    }
    for (int i = 0; is_log_ && i < block.real_rows; ++i) {
      if (block.NumberAt(Input(), i) <= 0) batch.design.Drop(i);
    }
    return batch;
  }

  // The sum starts from -y, so that a large intercept cancels before the rest is added.
  void SetCopy(const Frame& frame, int copy, Batch& batch) const {
    const double* coefficients = Coefficients(frame)[copy];
    const int rows = frame.block.rows;
    const Tile lines = batch.design.dense().Lines(1 + design_.number_count(), size());
    for (int j = 0; j < size(); ++j) {
      const double* y = ResponsesOf(frame.block, j);
      std::transform(y, y + rows, lines[j], std::negate());
    }
    batch.design.Centre(coefficients);
    batch.design.AddOutputs(coefficients, lines);
    for (int j = 0; j < size(); ++j) {
      std::transform(lines[j], lines[j] + rows, lines[j], std::negate());
      for (const int i : batch.design.dropped()) lines[j][i] = 0;
    }
    batch.residuals.SetEllipsoid(EllipsoidIn(coefficients));
  }

  bool is_log_;
  CovariateReader reader_;
  Design design_;
  LeastSquares fit_;
  std::vector<std::string> names_;
};

}  // namespace

bool IsNormalRegression(const v1::ModelSpec& spec) {
  return HasPredictors(spec) &&
         std::ranges::count(CovariatesOf(spec), Covariate::Kind::kCensoring, &Covariate::kind) == 0;
}

std::vector<ParameterInfo> NormalRegressionParameters(const v1::ModelSpec& spec,
                                                      const std::vector<ParameterInfo>& plain) {
  return ParametersWithPredictors(spec, plain[0], {plain[1]});
}

std::unique_ptr<Node> MakeNormalRegression(const v1::ModelSpec& spec,
                                           const std::vector<ParameterInfo>& plain,
                                           NormalScale scale) {
  return std::make_unique<NormalRegression>(spec, plain[1], scale);
}

// A plain equation regresses a column on the earlier ones' gaps from their means. Those means now
// move with the predictors too.
std::vector<LinearEquation> NormalRegressionEquations(const v1::ModelSpec& spec,
                                                      const double* parameters,
                                                      PlainEquations plain) {
  const int size = CountDescribedColumns(spec);
  if (!HasPredictors(spec)) return plain(spec, parameters, parameters + size);
  const std::vector<Covariate> covariates = CovariatesOf(spec);
  const auto is_number = [](const Covariate& covariate) {
    return covariate.kind == Covariate::Kind::kPredictor && covariate.levels == nullptr &&
           covariate.lag == 0;
  };
  if (!std::ranges::all_of(covariates, is_number)) return {};
  const auto terms = static_cast<int>(covariates.size());
  const ConstTile slopes = {.data = parameters + size, .lines = terms, .stride = size};
  std::vector<LinearEquation> equations = plain(spec, parameters, slopes[terms]);
  for (LinearEquation& equation : equations) {
    const std::vector<LinearEquation::Term> earlier = equation.terms;
    for (int t = 0; t < terms; ++t) {
      double slope = slopes[t][equation.column];
      for (const LinearEquation::Term& term : earlier) slope -= term.slope * slopes[t][term.column];
      equation.terms.push_back({.column = size + t, .slope = slope, .centre = 0});
    }
  }
  return equations;
}

}  // namespace emfold
