#include "worker/protocol/model_outline.h"

#include <algorithm>
#include <map>
#include <string>

#include "worker/base/pausable_task.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

void CopyShape(const v1::ModelSpec& from, v1::ModelSpec& to) {
  to.set_family(from.family());
  if (from.has_count()) to.set_count(from.count());
  *to.mutable_columns() = from.columns();
  *to.mutable_given() = from.given();
  *to.mutable_options() = from.options();
  *to.mutable_labels() = from.labels();
  for (const v1::ModelSpec& child : from.children()) CopyShape(child, *to.add_children());
}

}  // namespace

Command::Outline OutlineOf(const v1::ModelSpec& expanded) {
  Command::Outline outline;
  CopyShape(expanded, *outline.mutable_spec());
  std::map<std::string, int> last_list_of_column;
  ForEachNode(expanded, [&](const v1::ModelSpec& node) {
    PausableTask::PausePoint();
    if (node.categories().empty()) {
      outline.add_list_of_node(-1);
      return;
    }
    int& list = last_list_of_column.try_emplace(node.columns(0).name(), -1).first->second;
    if (list < 0 || !std::ranges::equal(outline.lists(list).categories(), node.categories())) {
      list = outline.lists_size();
      *outline.add_lists()->mutable_categories() = node.categories();
    }
    outline.add_list_of_node(list);
  });
  return outline;
}

v1::ModelSpec SpecOf(const Command::Outline& outline) {
  v1::ModelSpec spec = outline.spec();
  auto next = outline.list_of_node().begin();
  ForEachNode(spec, [&](v1::ModelSpec& node) {
    PausableTask::PausePoint();
    if (const int list = *next++; list >= 0)
      *node.mutable_categories() = outline.lists(list).categories();
  });
  return spec;
}

}  // namespace emfold
