#include "worker/model/node/noise.h"

#include "worker/model/node/family.h"

namespace emfold {

bool HasNoise(const v1::ModelSpec& spec) {
  const std::string* noise = FindOption(spec, kNoiseSetting);
  return noise != nullptr && *noise == "true";
}

// A mixture's first child is real, so only a node inside the noise leads to such a leaf.
bool IsNoise(const v1::ModelSpec& spec) {
  return spec.children().empty() ? spec.family().starts_with("noise_") : IsNoise(spec.children(0));
}

bool TakesRange(const v1::ModelSpec& spec) {
  return spec.family() == kNoiseNumber || spec.family() == kNoiseCount;
}

int RealChildren(const v1::ModelSpec& spec) {
  const int size = spec.children_size();
  return size > 1 && HasNoise(spec) && IsNoise(spec.children(size - 1)) ? size - 1 : size;
}

int RealComponentCount(const v1::ModelSpec& spec) {
  if (spec.has_count()) return spec.count();
  const std::string* count = FindOption(spec, kCountSetting);
  return count == nullptr ? RealChildren(spec) : CountOf(*count);
}

std::vector<std::string> ComponentLabels(const v1::ModelSpec& spec) {
  std::vector<std::string> labels(spec.labels().begin(), spec.labels().end());
  if (!HasNoise(spec)) return labels;
  labels.resize(RealComponentCount(spec));
  labels.push_back(LabelOfComponent(spec, RealComponentCount(spec)));
  return labels;
}

std::string LabelOfComponent(const v1::ModelSpec& spec, int component) {
  if (component < spec.labels_size()) return spec.labels(component);
  return HasNoise(spec) && component == RealComponentCount(spec) ? "noise" : "";
}

}  // namespace emfold
