#include "worker/model/family.h"

#include <algorithm>

#include "absl/strings/numbers.h"

namespace emfold {

bool Family::takes_count() const {
  return kind == Kind::kChoice || std::ranges::count(options, kCountOption, &Option::name) > 0;
}

int ComponentCount(const v1::ModelSpec& spec) {
  if (spec.has_count()) return spec.count();
  const auto option = spec.options().find(kCountOption);
  return option == spec.options().end() ? spec.children_size() : CountOf(option->second);
}

int CountOf(absl::string_view text) {
  int count = 0;
  return absl::SimpleAtoi(text, &count) ? std::max(count, 0) : 0;
}

bool SameOptions(const v1::ModelSpec& left, const v1::ModelSpec& right) {
  const auto right_agrees = [&right](const auto& option) {
    const auto found = right.options().find(option.first);
    return found != right.options().end() && found->second == option.second;
  };
  return left.options_size() == right.options_size() &&
         std::all_of(left.options().begin(), left.options().end(), right_agrees);
}

bool SameShape(const v1::ModelSpec& left, const v1::ModelSpec& right) {
  return left.family() == right.family() &&
         std::ranges::equal(left.columns(), right.columns(), {}, &v1::ColumnSelector::name,
                            &v1::ColumnSelector::name) &&
         SameOptions(left, right) && std::ranges::equal(left.categories(), right.categories()) &&
         std::ranges::equal(left.children(), right.children(), SameShape);
}

}  // namespace emfold
