#include "worker/model/combinators/registry.h"

#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/combinators/gates.h"
#include "worker/model/combinators/hmm.h"
#include "worker/model/combinators/mixture.h"
#include "worker/model/combinators/record.h"
#include "worker/model/combinators/sequence.h"
#include "worker/model/families/bernoulli_set.h"
#include "worker/model/families/binomial.h"
#include "worker/model/families/categorical.h"
#include "worker/model/families/dirichlet.h"
#include "worker/model/families/exponential.h"
#include "worker/model/families/gamma.h"
#include "worker/model/families/gaussian.h"
#include "worker/model/families/geometric.h"
#include "worker/model/families/inverse_gaussian.h"
#include "worker/model/families/lda.h"
#include "worker/model/families/logistic.h"
#include "worker/model/families/lognormal.h"
#include "worker/model/families/markov.h"
#include "worker/model/families/multinomial.h"
#include "worker/model/families/mvn.h"
#include "worker/model/families/negative_binomial.h"
#include "worker/model/families/poisson.h"
#include "worker/model/families/regression.h"
#include "worker/model/families/student_t.h"
#include "worker/model/families/uniform.h"
#include "worker/model/families/von_mises_fisher.h"
#include "worker/model/families/weibull.h"

namespace emfold {

std::span<const Family> AllFamilies() {
  static const auto& families = *new std::vector<Family>{
      MixtureFamily(),
      RecordFamily(),
      GaussianFamily(),
      MvnFamily(),
      PoissonFamily(),
      GammaFamily(),
      CategoricalFamily(),
      LognormalFamily(),
      ExponentialFamily(),
      InverseGaussianFamily(),
      WeibullFamily(),
      BetaFamily(),
      StudentTFamily(),
      VonMisesFamily(),
      NegativeBinomialFamily(),
      GeometricFamily(),
      BernoulliFamily(),
      BinomialFamily(),
      MultivariateTFamily(),
      DirichletFamily(),
      VonMisesFisherFamily(),
      OptionalFamily(),
      ZeroInflatedFamily(),
      HmmFamily(),
      SequenceFamily(),
      MarkovFamily(),
      MultinomialFamily(),
      BernoulliSetFamily(),
      LdaFamily(),
      RegressionFamily(),
      LogisticFamily(),
  };
  return families;
}

absl::StatusOr<const Family*> FindFamily(absl::string_view name) {
  for (const Family& family : AllFamilies()) {
    if (family.name == name) return &family;
  }
  for (const Family& family : UniformFamilies()) {
    if (family.name == name) return &family;
  }
  return BadInput("there is no family ", Quoted(name));
}

const Family& FamilyOf(const v1::ModelSpec& spec) { return *FindFamily(spec.family()).value(); }

std::vector<std::string> ParameterNames(const v1::ModelSpec& spec) {
  std::vector<std::string> names;
  for (const ParameterInfo& info : ParametersOf(spec)) names.emplace_back(info.name);
  return names;
}

}  // namespace emfold
