#include "server/fit/auto/explanation.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "proto/cpp/support/text.h"

namespace emfold {
namespace {

std::string InList(std::vector<std::string> items) {
  if (items.size() < 2) return absl::StrJoin(items, "");
  const std::string last = items.back();
  items.pop_back();
  return absl::StrCat(absl::StrJoin(items, ", "), " and ", last);
}

std::string NameCriterion(const RaceRecord& record) {
  if (record.select == v1::FitOptions::CRITERION_VALIDATION) return "held-out deviance";
  if (record.select != v1::FitOptions::CRITERION_UNSPECIFIED &&
      record.select != v1::FitOptions::CRITERION_BLRT) {
    return std::string(
        absl::StripPrefix(v1::FitOptions::Criterion_Name(record.select), "CRITERION_"));
  }
  const Leaderboard& leaderboard = record.last.leaderboard();
  const auto has_misfit = [](const Contender* each) { return each->score.misfit > 0; };
  if (std::ranges::none_of(leaderboard.Ranking(), has_misfit)) return "an adjusted BIC";
  return leaderboard.charges_misfit()
             ? "an adjusted BIC that favours distinct groups"
             : "an adjusted BIC, with no charge for overlap because the gains of further "
               "components end abruptly";
}

std::string CountModels(const Heat& heat, int64_t training_rows) {
  const int64_t rows = heat.rows().schema()->rows();
  return absl::StrCat(Counted(heat.leaderboard().size(), "model"),
                      rows < training_rows ? absl::StrCat(" on a sample of ", rows, " rows") : "");
}

std::string DescribeComparison(const RaceRecord& record) {
  std::string models = CountModels(record.last, record.training_rows);
  if (record.sampled != nullptr)
    models =
        absl::StrCat(CountModels(*record.sampled, record.training_rows), ", and then ", models);
  return absl::StrCat("auto compared ", models, ", by ", NameCriterion(record), ".");
}

std::string DescribeForm(const std::string& form) {
  constexpr std::array kAspects = {"volume", "shape", "orientation"};
  std::vector<std::string> own;
  std::vector<std::string> shared;
  for (size_t i = 0; i < kAspects.size(); ++i) {
    if (form[i] != 'I') (form[i] == 'V' ? own : shared).emplace_back(kAspects[i]);
  }
  std::vector<std::string> facts;
  if (form[2] == 'I') facts.emplace_back(form[1] == 'I' ? "are spheres" : "have no correlations");
  if (!own.empty()) facts.push_back("differ in " + InList(own));
  if (!shared.empty()) facts.push_back("have the same " + InList(shared));
  return absl::StrCat("Its components ", absl::StrJoin(facts, ", and "), ".");
}

// A way in which another model may differ from the chosen one.
struct Difference {
  const char* words;
  std::function<bool(const Contender&)> is_true_of;
};

std::vector<Difference> DifferencesFrom(const Contender& chosen, const StructureSpace& space) {
  const auto differs_in = [&chosen](auto feature) {
    return [&chosen, feature](const Contender& other) {
      return other.count == chosen.count &&
             !std::ranges::equal(other.structure.places, chosen.structure.places, {}, feature,
                                 feature);
    };
  };
  const auto has_heavy_tails = [](const ComponentModel& model) {
    return model.covariance.has_heavy_tails;
  };
  const auto shape_of = [](const ComponentModel& model) {
    Covariance shape = model.covariance;
    shape.has_heavy_tails = false;
    return shape;
  };
  const bool has_states = space.has_states();
  return {{.words = has_states ? "fewer states" : "fewer components",
           .is_true_of = [&chosen](const Contender& other) { return other.count < chosen.count; }},
          {.words = has_states ? "more states" : "more components",
           .is_true_of = [&chosen](const Contender& other) { return other.count > chosen.count; }},
          {.words = "another covariance", .is_true_of = differs_in(shape_of)},
          {.words = std::ranges::any_of(chosen.structure.places, has_heavy_tails) ? "normal tails"
                                                                                  : "heavy tails",
           .is_true_of = differs_in(has_heavy_tails)},
          {.words = "other families", .is_true_of = differs_in(&ComponentModel::families)},
          {.words = chosen.structure.has_noise ? "no noise" : "a noise component",
           .is_true_of = [&chosen](const Contender& other) {
             return other.structure.has_noise != chosen.structure.has_noise;
           }}};
}

std::string DescribeMargins(const RaceRecord& record) {
  const bool with_misfit = record.last.leaderboard().charges_misfit();
  const std::vector<const Contender*> ranking = record.last.leaderboard().Ranking(with_misfit);
  std::vector<std::string> margins;
  for (const Difference& difference : DifferencesFrom(*ranking[0], record.space)) {
    const auto rival = std::ranges::find_if(ranking, [&](const Contender* each) {
      return each->score.is_sound && difference.is_true_of(*each);
    });
    if (rival == ranking.end()) continue;
    margins.push_back(absl::StrFormat(
        "%.1f with %s", LossOf(**rival, with_misfit) - LossOf(*ranking[0], with_misfit),
        difference.words));
  }
  if (margins.empty()) return "";
  return absl::StrCat("The best other model is behind by ", InList(margins),
                      ". Under 10 is a close call.");
}

}  // namespace

std::vector<std::string> ExplainChoice(const RaceRecord& record) {
  std::vector<std::string> sentences = {DescribeComparison(record)};
  const Contender& chosen = *record.last.leaderboard().Ranking()[0];
  const ComponentModel& model = chosen.structure.places[0];
  if (chosen.structure.places.size() == 1 && model.covariance.factors == 0 &&
      chosen.result.distribution->model()->root().real_components() > 1 &&
      BlockSize(model, record.space.places()[0].columns) > 1) {
    sentences.push_back(DescribeForm(model.covariance.form));
  }
  if (std::string margins = DescribeMargins(record); !margins.empty())
    sentences.push_back(std::move(margins));
  return sentences;
}

}  // namespace emfold
