#include "worker/model/file/model_file.h"

#include "tests/fuzz/fuzz.h"
#include "tests/support/model_text.h"
#include "worker/model/compiled/distribution.h"

namespace emfold {
void Fuzz(const std::string& input) {
  const absl::StatusOr<ModelFile> file = ReadModelFile(input);
  if (!IsAccepted(file.status())) return;
  const auto distribution = Distribution::Build(file->spec);
  if (!IsAccepted(distribution.status())) return;
  const std::string saved = ModelText((*distribution)->spec(), file->running, file->fitted_data);
  const absl::StatusOr<ModelFile> again = ReadModelFile(saved);
  Require(again.ok(), again.status().ToString());
  const auto rebuilt = Distribution::Build(again->spec);
  Require(rebuilt.ok(), rebuilt.status().ToString());
  Require(ModelText((*rebuilt)->spec(), again->running, again->fitted_data) == saved,
          "a saved model reads back as another");
}

}  // namespace emfold
