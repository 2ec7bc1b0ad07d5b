#include "worker/model/node/covariance_form.h"

#include "worker/model/node/family.h"

namespace emfold {

CovarianceForm CovarianceForm::Of(const v1::ModelSpec& spec) {
  const std::string* word = FindOption(spec, kFormSetting);
  if (word == nullptr) return {};
  const std::string code = CodeOfForm(*word);
  // The checks ask for a node's parameters before they have refused an unknown word.
  if (code.size() != 3 || code.find_first_not_of("EVI") != std::string::npos) return {};
  return {.volume = static_cast<Part>(code[0]),
          .shape = static_cast<Part>(code[1]),
          .orientation = static_cast<Part>(code[2])};
}

int64_t CovarianceForm::SharedDimension(int64_t columns) const {
  return (volume == kEqual ? 1 : 0) + (shape == kEqual ? columns - 1 : 0) +
         (orientation == kEqual ? columns * (columns - 1) / 2 : 0);
}

ParameterInfo CovarianceForm::Parameter(absl::string_view name, int columns) const {
  ParameterInfo info = {.name = name,
                        .role = ParameterRole::kSpread,
                        .domain = is_diagonal() ? Domain::kPositive : Domain::kCovariance,
                        .takes_prior = true};
  if (!is_spherical()) info.shape.assign(is_diagonal() ? 1 : 2, columns);
  return info;
}

std::string CodeOfForm(absl::string_view word) {
  if (word == "spherical") return "VII";
  if (word == "diagonal") return "VVI";
  if (word == "full") return "VVV";
  return std::string(word);
}

}  // namespace emfold
