#include "worker/model/families/uniform.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <string>
#include <vector>

#include "proto/cpp/api/status.h"
#include "worker/data/cell_text.h"
#include "worker/model/family_parts/leaf_node.h"
#include "worker/model/math/angles.h"
#include "worker/model/node/noise.h"
#include "worker/model/node/simplex.h"

namespace emfold {
namespace {

struct Ends {
  double lower;
  double upper;
};

// A noise_binary has no range of its own, and a fit sets the others' only once it has the data.
Ends EndsOf(const v1::ModelSpec& spec) {
  const std::string* lower = FindOption(spec, kLowerSetting);
  const std::string* upper = FindOption(spec, kUpperSetting);
  if (lower == nullptr || upper == nullptr) return {.lower = 0, .upper = 1};
  return {.lower = ParseNumber(*lower), .upper = ParseNumber(*upper)};
}

// A leaf with no parameters, under which every possible cell has the log-density -log(volume).
class Uniform : public LeafNode {
 public:
  Needs needs() const override { return {.statistics = 1}; }
  void Prepare(const double* /*parameters*/, double* /*coefficients*/) const override {}

  void Score(const Frame& frame, Tile scores) const override {
    AddScores(frame.block, covariates_, scores);
  }
  void ScoreToImpute(const Frame& frame, Tile scores, Imputer& /*imputer*/) const override {
    AddScores(frame.block, undescribed_, scores);
  }

  void Accumulate(const Frame& frame, ConstTile weights, const double* totals) const override {
    for (int c = 0; c < weights.lines; ++c) Statistics(frame)[c][kTotalWeight] += totals[c];
  }

  void Impute(const Frame& frame, ConstTile weights, Imputer& imputer) const override {
    ForEachMissing(frame, 0, weights, [&](int /*copy*/, int64_t cell, double weight) {
      if (!LacksAny(undescribed_, frame.block, cell)) ImputeCell(cell, weight, imputer);
    });
  }

  void Guess(const DataProfile& /*data_profile*/, double* /*parameters*/) const override {}
  bool Update(const UpdateGroup& /*group*/) const override { return false; }
  void Gradient(const double* /*statistics*/, const double* /*parameters*/,
                double* /*gradient*/) const override {}
  void ExpectStatistics(const double* /*parameters*/, double* /*statistics*/) const override {}

 protected:
  Uniform(const NodeConfig& config, const Family& family, double volume)
      : log_density_(-std::log(volume)),
        spec_(config.spec()),
        admits_(family.admits),
        covariates_(config.CovariatesOfColumn()),
        undescribed_(covariates_) {
    std::erase_if(undescribed_, [](const CovariateInput& each) { return each.is_described; });
  }

  virtual void ImputeCell(int64_t cell, double weight, Imputer& imputer) const = 0;

 private:
  using Covariates = std::vector<CovariateInput>;

  static bool LacksAny(const Covariates& covariates, const Block& block, int64_t cell) {
    return std::ranges::any_of(covariates, [&](const CovariateInput& each) {
      const BoundInput& input = block.inputs[each.input];
      return cell < each.lag || input.IsMissing(cell - each.lag) || input.IsUnseen(cell - each.lag);
    });
  }

  // The real components pass over a response that lacks a covariate, so the noise must too.
  void AddScores(const Block& block, const Covariates& covariates, Tile scores) const {
    const BoundInput& input = block.inputs[Input()];
    for (int i = 0; i < block.real_rows; ++i) {
      const int64_t cell = block.offset + i;
      if (input.IsMissing(cell) || input.IsUnseen(cell) || LacksAny(covariates, block, cell))
        continue;
      const bool is_possible = admits_ == nullptr || admits_(input.numbers[cell], spec_);
      for (int c = 0; c < scores.lines; ++c)
        scores[c][i] += is_possible ? log_density_ : kImpossible;
    }
  }

  double log_density_;
  const v1::ModelSpec& spec_;
  decltype(Family::admits) admits_;
  Covariates covariates_;
  // Imputing integrates over a missing predictor that the model describes. These are the others.
  Covariates undescribed_;
};

const Family& UniformFamilyOf(const v1::ModelSpec& spec) {
  const std::span<const Family> families = UniformFamilies();
  return *std::ranges::find(families, absl::string_view(spec.family()), &Family::name);
}

class UniformNumbers final : public Uniform {
 public:
  explicit UniformNumbers(const NodeConfig& config)
      : UniformNumbers(config, UniformFamilyOf(config.spec()), EndsOf(config.spec())) {}

  void Sample(int /*copy*/, Draw& draw) const override {
    const double step = draw.random.Uniform() * Volume(ends_, is_discrete_);
    const double number = ends_.lower + (is_discrete_ ? std::floor(step) : step);
    draw.Set(Input(), {.number = std::min(number, ends_.upper)});
  }

 private:
  UniformNumbers(const NodeConfig& config, const Family& family, Ends ends)
      : Uniform(config, family, Volume(ends, family.is_discrete)),
        ends_(ends),
        is_discrete_(family.is_discrete) {}

  static double Volume(Ends ends, bool is_discrete) {
    return ends.upper - ends.lower + (is_discrete ? 1 : 0);
  }

  void ImputeCell(int64_t cell, double weight, Imputer& imputer) const override {
    imputer.AddNumber(Input(), cell, weight, (ends_.lower + ends_.upper) / 2);
  }

  Ends ends_;
  bool is_discrete_;
};

class UniformAngles final : public Uniform {
 public:
  explicit UniformAngles(const NodeConfig& config)
      : Uniform(config, UniformFamilyOf(config.spec()),
                2 * std::numbers::pi / RadiansPerUnit(config.spec())),
        period_(PeriodOf(config.spec())) {}

  void Sample(int /*copy*/, Draw& draw) const override {
    const double radians = std::numbers::pi * ((2 * draw.random.Uniform()) - 1);
    draw.Set(Input(), {.number = AngleInUnits(radians, period_)});
  }

 private:
  // It has no mean direction, so it adds nothing to that of the real components.
  void ImputeCell(int64_t /*cell*/, double /*weight*/, Imputer& /*imputer*/) const override {}

  std::optional<double> period_;
};

class UniformLabels final : public Uniform {
 public:
  explicit UniformLabels(const NodeConfig& config)
      : Uniform(config, UniformFamilyOf(config.spec()), config.spec().categories_size()),
        labels_(config.spec().categories().begin(), config.spec().categories().end()),
        probabilities_(labels_.size(), 1.0 / config.spec().categories_size()) {}

  void Sample(int /*copy*/, Draw& draw) const override {
    draw.Set(Input(), {.label = &labels_[DrawIndex(probabilities_, draw.random)]});
  }

 private:
  void ImputeCell(int64_t cell, double weight, Imputer& imputer) const override {
    imputer.AddLabels(Input(), cell, weight, imputer.Keep(probabilities_));
  }

  std::vector<std::string> labels_;
  std::vector<double> probabilities_;
};

std::vector<ParameterInfo> NoParameters(const v1::ModelSpec& /*spec*/) { return {}; }

bool AdmitsWhole(double cell, const v1::ModelSpec& /*spec*/) { return cell == std::floor(cell); }

bool AdmitsZeroOrOne(double cell, const v1::ModelSpec& /*spec*/) { return cell == 0 || cell == 1; }

absl::Status CheckNumber(const v1::ModelSpec& spec) {
  const Ends ends = EndsOf(spec);
  return ends.lower < ends.upper ? absl::OkStatus() : BadInput("lower must be below upper");
}

absl::Status CheckCount(const v1::ModelSpec& spec) {
  const Ends ends = EndsOf(spec);
  if (ends.lower <= ends.upper && AdmitsWhole(ends.lower, spec) && AdmitsWhole(ends.upper, spec))
    return absl::OkStatus();
  return BadInput("lower and upper must be whole numbers, and lower must not be above upper");
}

absl::Status CheckLabel(const v1::ModelSpec& spec) {
  return spec.categories().empty() ? BadInput("it needs its categories") : absl::OkStatus();
}

}  // namespace

std::span<const Family> UniformFamilies() {
  static const auto& families = *new std::vector<Family>{
      {.name = kNoiseNumber,
       .kind = Family::Kind::kScalar,
       .parameters = NoParameters,
       .make = Make<UniformNumbers>,
       .settings = {kLowerSetting, kUpperSetting},
       .check = CheckNumber,
       .support = "a number"},
      {.name = kNoiseCount,
       .kind = Family::Kind::kScalar,
       .parameters = NoParameters,
       .make = Make<UniformNumbers>,
       .settings = {kLowerSetting, kUpperSetting},
       .check = CheckCount,
       .is_discrete = true,
       .admits = AdmitsWhole,
       .support = "a whole number"},
      {.name = kNoiseBinary,
       .kind = Family::Kind::kScalar,
       .parameters = NoParameters,
       .make = Make<UniformNumbers>,
       .is_discrete = true,
       .imputes_mode = true,
       .admits = AdmitsZeroOrOne,
       .support = "0 or 1"},
      {.name = kNoiseAngle,
       .kind = Family::Kind::kScalar,
       .parameters = NoParameters,
       .make = Make<UniformAngles>,
       .settings = {kPeriodSetting},
       .reads_angles = true,
       .support = "an angle"},
      {.name = kNoiseLabel,
       .kind = Family::Kind::kScalar,
       .parameters = NoParameters,
       .make = Make<UniformLabels>,
       .check = CheckLabel,
       .reads_labels = true,
       .support = "a label"},
  };
  return families;
}

}  // namespace emfold
