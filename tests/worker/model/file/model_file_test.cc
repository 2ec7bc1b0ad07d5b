#include "worker/model/file/model_file.h"

#include <string>
#include <utility>
#include <vector>

#include "proto/cpp/api/status.h"
#include "tests/support/fitting.h"
#include "tests/support/model_text.h"
#include "tests/support/ok.h"

namespace emfold {
namespace {

// Every later emfold must read this text, which uses every key of version 1.
constexpr const char* kVersionOne = R"({
  "format": "emfold-model",
  "version": 1,
  "family": "mixture",
  "weights": [1],
  "fixed": ["weights"],
  "components": [
    {
      "family": "record",
      "fields": [
        {
          "family": "mvn",
          "columns": ["x", "y \"z\""],
          "form": "full",
          "mean": [0.1, -2e-30],
          "covariance": [
            [2, 0.5],
            [0.5, 1]
          ],
          "key": "shared",
          "tie": ["covariance"]
        },
        {
          "family": "categorical",
          "columns": ["label"],
          "categories": ["007", "東京"],
          "probabilities": [0.25, 0.75]
        }
      ]
    }
  ]
}
)";

absl::Status Open(const std::string& text) {
  EMFOLD_ASSIGN_OR_RETURN(ModelFile file, ReadModelFile(text));
  return Distribution::Build(std::move(file.spec)).status();
}

TEST(ModelFile, VersionOneOpensWhole) {
  const auto distribution = Ok(Distribution::Build(Ok(ReadModelFile(kVersionOne)).spec));
  EXPECT_THAT(distribution->parameters(),
              testing::ElementsAre(0.1, -2e-30, 2, 0.5, 0.5, 1, 0.25, 0.75, 1));
  EXPECT_EQ(ModelText(distribution->spec()), kVersionOne);
}

TEST(ModelFile, NamesWhatIsWrong) {
  struct Damage {
    std::string from;
    std::string to;
    std::string cause;
  };
  const std::vector<Damage> cases = {
      {.from = "emfold-model", .to = "other", .cause = "lacks \"format\""},
      {.from = "\"version\": 1", .to = "\"version\": 2", .cause = "upgrade emfold"},
      {.from = "[1],", .to = "[1]", .cause = "line 6"},
      {.from = "\"mean\"", .to = "\"means\"", .cause = R"(components[0]: fields[0]: "means")"},
      {.from = "\"mean\": [0.1, -2e-30],", .to = "", .cause = "has no value for mean"},
      {.from = "0.1,", .to = "null,", .cause = "expected a number"},
      {.from = "0.1,", .to = "1e999,", .cause = "overflow"},
      {.from = "[0.5, 1]", .to = "[0.5]", .cause = "differ in length"},
      {.from = "[0.5, 1]", .to = "[0.5, -1]", .cause = "positive definite"},
      {.from = "0.75", .to = "0.5", .cause = "add up to 1"},
      {.from = "東京", .to = "007", .cause = "listed twice"},
      {.from = "\"mvn\"", .to = "7", .cause = "expected text"},
  };
  for (const Damage& damage : cases) {
    std::string text = kVersionOne;
    ExpectBadInput(Open(text.replace(text.find(damage.from), damage.from.size(), damage.to)),
                   damage.cause);
  }
}

TEST(ModelFile, NoTruncationPasses) {
  const std::string text = kVersionOne;
  for (size_t length = 0; length + 1 < text.size(); ++length) {
    ExpectBadInput(Open(text.substr(0, length)), "not JSON");
  }
}

}  // namespace
}  // namespace emfold
