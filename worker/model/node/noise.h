// What a spec says about the noise component of mixture(K, m, noise=true). The language, the search
// and the summaries all ask through these functions. For a compiled model, pass Model::spec().
//
// In an expanded spec the K "real" components are children 0 to K - 1, and the noise is child K.
// ComponentCount and Node::components count all K + 1, while the spec's `count` stays K.
#ifndef EMFOLD_WORKER_MODEL_NODE_NOISE_H_
#define EMFOLD_WORKER_MODEL_NODE_NOISE_H_

#include <string>
#include <vector>

#include "emfold/v1/model.pb.h"

namespace emfold {

// The families of the noise's leaves, which families/uniform.h describes.
inline constexpr const char* kNoiseNumber = "noise_number";
inline constexpr const char* kNoiseCount = "noise_count";
inline constexpr const char* kNoiseBinary = "noise_binary";
inline constexpr const char* kNoiseAngle = "noise_angle";
inline constexpr const char* kNoiseLabel = "noise_label";

// Whether this node is a mixture with noise=true, whether or not it has been expanded.
bool HasNoise(const v1::ModelSpec& spec);

// Whether this node is a noise component, or a part of one.
bool IsNoise(const v1::ModelSpec& spec);

// Whether this node is a leaf of a noise component that has a `lower` and an `upper` end.
bool TakesRange(const v1::ModelSpec& spec);

// The number of a node's children, apart from a noise component that has been written out.
int RealChildren(const v1::ModelSpec& spec);

// The number of a node's components, states or topics, apart from the noise.
int RealComponentCount(const v1::ModelSpec& spec);

// The names of the first components. With noise there is one for each, which may be empty.
std::vector<std::string> ComponentLabels(const v1::ModelSpec& spec);
// Empty if the component has no name.
std::string LabelOfComponent(const v1::ModelSpec& spec, int component);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_NODE_NOISE_H_
