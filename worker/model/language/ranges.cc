#include "worker/model/language/ranges.h"

#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "worker/model/language/alternatives.h"
#include "worker/model/language/limits.h"
#include "worker/model/language/printer.h"
#include "worker/model/language/spec_bytes.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

// Each way to choose one value from every list so far. The last list varies fastest.
template <typename Value>
using Combinations = std::vector<std::vector<Value>>;

template <typename Value>
void CombineWith(const std::vector<Value>& values, Combinations<Value>& combinations) {
  Combinations<Value> longer;
  for (const std::vector<Value>& combination : combinations) {
    for (const Value& value : values) longer.emplace_back(combination).push_back(value);
  }
  combinations = std::move(longer);
}

// The choices of one spec, in the order of its nodes and then of the table of settings.
class Choices {
 public:
  absl::Status AddThoseOf(const v1::ModelSpec& node) {
    if (node.has_max_count()) EMFOLD_RETURN_IF_ERROR(AddRange(node));
    for (const Setting* setting : OpenSettings(node)) {
      EMFOLD_ASSIGN_OR_RETURN(const std::vector<std::string> values,
                              ReadAlternatives(*setting, *FindScalar(node, *setting)));
      EMFOLD_RETURN_IF_ERROR(CheckRoomFor(std::ssize(values)));
      CombineWith(values, settings_);
    }
    return absl::OkStatus();
  }

  int64_t size() const { return std::ssize(counts_) * std::ssize(settings_); }

  std::vector<CountChoice> Apply(const v1::ModelSpec& spec) const {
    std::vector<CountChoice> choices;
    absl::flat_hash_set<std::string> seen;
    for (const std::vector<int>& counts : counts_) {
      for (int structure = 0; structure < std::ssize(settings_); ++structure) {
        CountChoice choice = {.counts = counts,
                              .spec = With(counts, settings_[structure], spec),
                              .structure = structure};
        if (settings_.size() > 1 && !seen.insert(PrintSpec(WithCanonicalForms(choice.spec))).second)
          continue;
        if (!counts.empty() || !settings_[structure].empty()) choice.text = PrintSpec(choice.spec);
        choices.push_back(std::move(choice));
      }
    }
    return choices;
  }

 private:
  static std::vector<const Setting*> OpenSettings(const v1::ModelSpec& node) {
    std::vector<const Setting*> open;
    if (node.options().empty()) return open;
    for (const Setting& setting : AllSettings()) {
      const std::string* text = setting.is_option() ? FindScalar(node, setting) : nullptr;
      if (text != nullptr && ListsAlternatives(setting, *text)) open.push_back(&setting);
    }
    return open;
  }

  static v1::ModelSpec With(const std::vector<int>& counts, const std::vector<std::string>& values,
                            v1::ModelSpec spec) {
    auto count = counts.begin();
    auto value = values.begin();
    ForEachNode(spec, [&](v1::ModelSpec& node) {
      if (node.has_max_count()) node.set_count(*count++);
      node.clear_max_count();
      for (const Setting* setting : OpenSettings(node)) MutableScalar(node, *setting) = *value++;
    });
    return spec;
  }

  absl::Status CheckRoomFor(int64_t values) const {
    if (values * size() <= kMaxChoices) return absl::OkStatus();
    return BadInput("the ranges and forms give over ", kMaxChoices, " models to fit; narrow them");
  }

  absl::Status AddRange(const v1::ModelSpec& node) {
    const int64_t length = int64_t{node.max_count()} - node.count() + 1;
    if (node.count() < 1 || length < 1)
      return BadInput(node.family(), ": a range of counts runs from low to high, from 1 up");
    EMFOLD_RETURN_IF_ERROR(CheckRoomFor(length));
    std::vector<int> values(length);
    for (int more = 0; int& value : values) value = node.count() + more++;
    CombineWith(values, counts_);
    return absl::OkStatus();
  }

  Combinations<int> counts_ = Combinations<int>(1);
  Combinations<std::string> settings_ = Combinations<std::string>(1);
};

}  // namespace

absl::StatusOr<std::vector<CountChoice>> ChooseCounts(const v1::ModelSpec& spec) {
  Choices choices;
  absl::Status status;
  ForEachNode(spec, [&](const v1::ModelSpec& node) {
    if (status.ok()) status = choices.AddThoseOf(node);
  });
  EMFOLD_RETURN_IF_ERROR(status);
  if (choices.size() > 1 &&
      std::cmp_greater(choices.size() * BytesOfSpec(spec), kMaxRepeatedBytes)) {
    return BadInput("the ", choices.size(), " models to fit take over ",
                    FormatBytes(kMaxRepeatedBytes), " to write out; narrow the ranges");
  }
  return choices.Apply(spec);
}

}  // namespace emfold
