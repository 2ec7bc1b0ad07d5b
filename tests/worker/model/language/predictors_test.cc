#include "worker/model/node/predictors.h"

#include <string>
#include <utility>
#include <vector>

#include "tests/support/model_text.h"
#include "tests/support/ok.h"
#include "worker/model/file/model_file.h"
#include "worker/model/language/expand.h"
#include "worker/model/language/parser.h"
#include "worker/model/language/summary.h"
#include "worker/model/node/family.h"

namespace emfold {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

absl::StatusOr<v1::ModelSpec> Expanded(const std::string& text) {
  const std::vector<std::string> columns = {"y", "n", "x1", "x2", "time"};
  absl::StatusOr<v1::ModelSpec> spec = ParseSpec(text);
  return spec.ok() ? Expand(*std::move(spec), columns) : spec;
}

TEST(Predictors, ASummaryNamesThemAndCanBePastedBack) {
  const Cases cases = {
      {"poisson(n, exposure=time, given=*)", "poisson(n, given=[y, x1, x2], exposure=time)"},
      {"gaussian(y, given=[x*, factor(x2)])", "gaussian(y, given=[x1, factor(x2)])"},
      {"gaussian(y, n, given=['a b', 'c*'])", R"(gaussian(y, n, given=["a b", "c*"]))"},
      {"gaussian(y, given=[])", "gaussian(y)"},
      {"mixture(2, gaussian(*), given=[x1, x2])",
       "mixture(2, gaussian(y, n, time), given=[x1, x2])"},
      {"regression(y, x1, factor(x2))", "regression(y, x1, factor(x2))"},
      {"binomial(y, trials=n)", "binomial(y, trials=n)"},
      {"hmm(2, gaussian(y, intercept=0, lags=2), initial=stationary)",
       "hmm(2, gaussian(y, lags=2), initial=stationary)"},
  };
  for (const auto& [text, summary] : cases) {
    EXPECT_EQ(Summarise(Ok(Expanded(text))), summary);
    EXPECT_EQ(Summarise(Ok(Expanded(summary))), summary);
  }
}

TEST(Predictors, MistakesAreToldTheirFix) {
  const Cases cases = {
      {"poisson(n, rate=2, given=[x1])", "use intercept and coefficients"},
      {"poisson(n, intercept=2)", "add given="},
      {"mixture(2, poisson(n), weights=[0.5, 0.5], given=[x1])", "only an average"},
      {"poisson(n, given=[n])", "cannot also depend on it"},
      {"mixture(2, poisson(n), given=[n])", "cannot also depend on it"},
      {"poisson(n, given=[x1, x1])", "twice"},
      {"poisson(n, given=[log(x1)])", "a column or factor(column)"},
      {"gaussian(y, exposure=time)", "it is a setting of"},
      {"binomial(y, trials=0)", "a whole number from 1 up, or a column"},
      {"hmm(2, poisson(n), given=[x1], initial=stationary)", "no stationary distribution"},
      {"record(poisson(n, given=[y]), gaussian(y, given=[n]))", "in a circle"},
  };
  for (const auto& [text, hint] : cases) ExpectBadInput(Expanded(text).status(), hint);
}

TEST(Predictors, ModelJsonKeepsLevelsAndNamesTheTerms) {
  v1::ModelSpec spec =
      Ok(Expanded("hmm(1, gaussian(y, given=[x1, factor(x2)], lags=1, coefficients=[1, 2, 3, 4]), "
                  "initial=stationary)"));
  for (const char* level : {"a", "b", "c"})
    spec.mutable_children(0)->mutable_given(1)->add_levels(level);
  const std::string json = ModelText(spec);
  EXPECT_THAT(json, testing::HasSubstr(R"("terms": ["x1", "x2=b", "x2=c", "y[t-1]"])"));
  const v1::ModelSpec read_back = Ok(ReadModelFile(json)).spec;
  EXPECT_TRUE(SameShape(read_back, spec));
  EXPECT_TRUE(StartsStationary(read_back));

  std::string edited = json;
  edited.replace(edited.find("x2=b"), 4, "x2=a");
  ExpectBadInput(ReadModelFile(edited).status(), "do not match the predictors");
}

}  // namespace
}  // namespace emfold
