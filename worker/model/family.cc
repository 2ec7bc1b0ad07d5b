#include "worker/model/family.h"

#include <algorithm>

namespace emfold {

bool SameShape(const v1::ModelSpec& left, const v1::ModelSpec& right) {
  const auto right_agrees = [&right](const auto& option) {
    const auto found = right.options().find(option.first);
    return found != right.options().end() && found->second == option.second;
  };
  return left.family() == right.family() &&
         std::ranges::equal(left.columns(), right.columns(), {}, &v1::ColumnSelector::name,
                            &v1::ColumnSelector::name) &&
         left.options_size() == right.options_size() &&
         std::all_of(left.options().begin(), left.options().end(), right_agrees) &&
         std::ranges::equal(left.categories(), right.categories()) &&
         std::ranges::equal(left.children(), right.children(), SameShape);
}

}  // namespace emfold
