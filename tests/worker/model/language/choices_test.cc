#include <string>
#include <vector>

#include "tests/support/fitting.h"
#include "tests/support/ok.h"
#include "worker/model/language/autos.h"
#include "worker/model/language/expand.h"
#include "worker/model/language/parser.h"
#include "worker/model/language/printer.h"
#include "worker/model/language/ranges.h"

namespace emfold {
namespace {

using Strings = std::vector<std::string>;

Strings ChoicesOf(const std::string& text) {
  const std::vector<CountChoice> choices = Ok(ChooseCounts(Ok(ParseSpec(text))));
  Strings texts;
  texts.reserve(choices.size());
  for (const CountChoice& choice : choices) texts.push_back(choice.text);
  return texts;
}

TEST(Printer, WritesWhatTheParserRead) {
  for (const char* text : {
           "auto",
           "mixture(2..4, record(poisson(n), auto(a, b*), auto), given=[age, factor(z*)])",
           R"(gaussian(auto, "a b", "a*", "", "'q", "say \"\\\"", "x=[1]"))",
           "mixture(3, mvn(x*, form=[EEE, VVV]), weights=[0.5, 0.25, 0.25])",
           "hmm(1..3, mvn(*, form=auto), initial=stationary)",
           "mvn(a, b, c, factors=1..2, tie=[noise])",
           "mvn(x, y, fixed=[mean], key=k, mean=[0.1, -2], covariance=[[2, 0], [0, 1]])",
           "regression(y, x, factor(zone))",
           "lda(5, tokens)",
           "sequence(categorical(c, categories=[a, \"b c\"]), length=poisson(length))",
           "categorical(c, pseudo_count=1)",
       }) {
    EXPECT_EQ(PrintSpec(Ok(ParseSpec(text))), text);
  }
}

TEST(Choices, EveryAlternativeGoesWithEveryCount) {
  EXPECT_EQ(ChoicesOf("mixture(1..2, mvn(x, y, form=[EEE, VVV, full, EII]))"),
            (Strings{"mixture(1, mvn(x, y, form=EEE))", "mixture(1, mvn(x, y, form=EII))",
                     "mixture(2, mvn(x, y, form=EEE))", "mixture(2, mvn(x, y, form=VVV))",
                     "mixture(2, mvn(x, y, form=EII))"}));
  EXPECT_EQ(ChoicesOf("mvn(*, factors=2..3)"), (Strings{"mvn(*, factors=2)", "mvn(*, factors=3)"}));
  // One component is a sphere, an ellipsoid along the axes, or any ellipsoid.
  EXPECT_EQ(ChoicesOf("mixture(1..9, mvn(*, form=auto))").size(), 3 + (8 * 14));
  // One column has an equal or a variable variance.
  EXPECT_EQ(ChoicesOf("mixture(2, mvn(x, form=auto))").size(), 2);
}

TEST(Choices, MistakesAreRefused) {
  for (const char* text :
       {"mvn(x, y, form=[])", "mvn(x, y, form=[EEE, VVW])", "mvn(*, factors=3..1)",
        "mvn(*, factors=1..2000000000)", "auto(a, form=EEE)", "auto(mvn(a))"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(ParseSpec(text).status())) << text;
  }
  EXPECT_FALSE(ChooseCounts(Ok(ParseSpec("mixture(1..200, mvn(*, form=auto))"))).ok());
  EXPECT_FALSE(Expand(Ok(ParseSpec("mvn(x, y, form=auto)")), {}).ok());
}

TEST(Autos, AreReplacedFromLeftToRight) {
  const std::vector<v1::ModelSpec> models = {Ok(ParseSpec("gamma(a)")),
                                             Ok(ParseSpec("record(mvn(b, c), beta(d))"))};
  const v1::ModelSpec spec = Ok(ParseSpec("mixture(2, record(auto(a), poisson(n), auto))"));
  EXPECT_EQ(PrintSpec(ReplaceAutos(spec, models)),
            "mixture(2, record(gamma(a), poisson(n), mvn(b, c), beta(d)))");
}

}  // namespace
}  // namespace emfold
