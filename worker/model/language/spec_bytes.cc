#include "worker/model/language/spec_bytes.h"

#include <string>

#include "worker/model/node/walk.h"

namespace emfold {
namespace {

// With the pointer to it.
constexpr int64_t kBytesOfString = 56;
constexpr int64_t kBytesOfSelector = 56;
constexpr int64_t kBytesOfParameter = 200;
constexpr int64_t kBytesOfNode = 450;

int64_t BytesOfText(const std::string& text) {
  constexpr int64_t kMaxInlineLength = 15;
  constexpr int64_t kOverhead = 16;
  return kBytesOfString + (std::ssize(text) > kMaxInlineLength ? std::ssize(text) + kOverhead : 0);
}

}  // namespace

int64_t BytesOfLabels(const Labels& labels) {
  int64_t bytes = 0;
  for (const std::string& label : labels) bytes += BytesOfText(label);
  return bytes;
}

int64_t BytesOfColumns(const v1::ModelSpec& node) {
  int64_t bytes = 0;
  for (const v1::ColumnSelector& column : node.columns())
    bytes += kBytesOfSelector + BytesOfText(column.name());
  for (const v1::Predictor& predictor : node.given()) {
    bytes += (2 * kBytesOfSelector) + BytesOfText(predictor.column().name()) +
             BytesOfLabels(predictor.levels());
  }
  return bytes;
}

int64_t BytesOfStructure(const v1::ModelSpec& spec) {
  int64_t bytes = 0;
  ForEachNode(spec, [&bytes](const v1::ModelSpec& node) {
    bytes += kBytesOfNode + BytesOfColumns(node) + BytesOfLabels(node.categories());
  });
  return bytes;
}

int64_t BytesOfValues(const v1::ModelSpec& spec) {
  int64_t bytes = 0;
  ForEachNode(spec, [&bytes](const v1::ModelSpec& node) {
    for (const auto* list : {&node.parameters(), &node.priors()}) {
      for (const v1::Parameter& parameter : *list)
        bytes += kBytesOfParameter + (int64_t{sizeof(double)} * parameter.values_size());
    }
  });
  return bytes;
}

}  // namespace emfold
