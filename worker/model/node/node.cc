#include "worker/model/node/node.h"

#include "worker/model/node/calibrated.h"
#include "worker/model/node/clustering.h"
#include "worker/model/node/continuous.h"
#include "worker/model/node/decoder.h"
#include "worker/model/node/estimable.h"
#include "worker/model/node/generative.h"
#include "worker/model/node/latent.h"

namespace emfold {

// The roles are looked up here, once, so that no pass pays for a cast.
void Node::PlaceAt(const Placement& place) {
  const Needs own = needs();
  place_ = place;
  components_ = own.components;
  has_noise_ = own.has_noise;
  kept_statistics_ = own.statistics - own.transient_statistics;
  generative_ = &dynamic_cast<const Generative&>(*this);
  estimable_ = dynamic_cast<const Estimable*>(this);
  calibrated_ = dynamic_cast<const Calibrated*>(this);
  continuous_ = dynamic_cast<const Continuous*>(this);
  latent_ = dynamic_cast<const Latent*>(this);
  clustering_ = dynamic_cast<const Clustering*>(this);
  decodable_ = dynamic_cast<const Decodable*>(this);
}

}  // namespace emfold
