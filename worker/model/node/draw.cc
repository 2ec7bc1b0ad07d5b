#include "worker/model/node/draw.h"

#include <utility>

#include "worker/base/pausable_task.h"
#include "worker/data/cell_text.h"

namespace emfold {

DrawnValue& Draw::At(int input, int lag) {
  const Target& target = targets_[input];
  DrawnValue* value = &columns_[target.column];
  for (int level = 0; level < std::min<int64_t>(target.level, std::ssize(steps_)); ++level) {
    value->is_list = true;
    const int64_t index = steps_[level] - (level + 1 == std::ssize(steps_) ? lag : 0);
    if (std::ssize(value->items) <= index) value->items.resize(index + 1);
    value = &value->items[index];
  }
  return *value;
}

double Draw::Recall(int input) {
  const DrawnCell cell = At(input).cell;
  return cell.label == nullptr ? cell.number : ParseNumber(*cell.label);
}

void Draw::ForEachStep(int first_input, int end_input, double length,
                       absl::FunctionRef<void()> draw_step) {
  if (keeps_lengths) {
    ForEachGivenStep(first_input, end_input, draw_step);
    return;
  }
  cells_left_ -= length * (end_input - first_input);
  is_too_long_ = cells_left_ < 0;
  if (is_too_long_) return;
  const auto steps = static_cast<int64_t>(length);

  for (int input = first_input; input < end_input; ++input) {
    if (targets_[input].level <= std::ssize(steps_)) continue;
    DrawnValue& list = At(input);
    list.is_list = true;
    if (std::ssize(list.items) < steps) list.items.resize(steps);
  }
  for (steps_.push_back(0); steps_.back() < steps; ++steps_.back()) draw_step();
  steps_.pop_back();
}

// A kept step is still drawn, and then restored, because an hmm draws its first state there.
void Draw::ForEachGivenStep(int first_input, int end_input, absl::FunctionRef<void()> draw_step) {
  const int64_t steps = std::ssize(At(first_input).items);
  std::vector<std::pair<int, DrawnCell>> kept;
  for (steps_.push_back(0); step() < steps; ++steps_.back()) {
    PausableTask::PausePoint();
    kept.clear();
    for (int input = first_input; input < end_input; ++input) {
      if (step() < targets_[input].kept_steps && targets_[input].level == std::ssize(steps_))
        kept.emplace_back(input, CellOf(input));
    }
    draw_step();
    for (const auto& [input, cell] : kept) Set(input, cell);
  }
  steps_.pop_back();
}

void Draw::AtStep(int64_t step, absl::FunctionRef<void()> draw_step) {
  steps_.push_back(step);
  draw_step();
  steps_.pop_back();
}

}  // namespace emfold
