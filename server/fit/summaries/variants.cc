#include "server/fit/summaries/variants.h"

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "worker/model/language/parser.h"
#include "worker/model/language/summary.h"
#include "worker/model/node/setting.h"
#include "worker/model/node/walk.h"

namespace emfold {
namespace {

// The columns of a node, and its family or one of its settings.
using Trait = std::pair<std::vector<std::string>, std::string>;

// The columns are needed only to tell one distribution of a model from another.
std::string NameOfNode(const v1::ModelSpec& node, std::vector<std::string> columns,
                       int distributions) {
  if (columns.empty() || distributions == 1) return node.family();
  if (columns.size() > 2) columns = {columns.front(), "..."};
  return WriteCall(node.family(), columns);
}

std::vector<Trait> TraitsOf(const v1::ModelSpec& spec) {
  int distributions = 0;
  ForEachNode(spec,
              [&](const v1::ModelSpec& node) { distributions += node.columns().empty() ? 0 : 1; });
  std::vector<Trait> traits;
  ForEachNode(spec, [&](const v1::ModelSpec& node) {
    std::vector<std::string> columns;
    for (const v1::ColumnSelector& column : node.columns()) columns.push_back(column.name());
    if (node.family() != "record")
      traits.emplace_back(columns, NameOfNode(node, columns, distributions));
    for (const Setting& setting : AllSettings()) {
      if (!setting.is_option()) continue;
      if (const std::string* text = FindScalar(node, setting))
        traits.emplace_back(columns, absl::StrCat(setting.name, "=", *text));
    }
    if (!node.tie().empty())
      traits.emplace_back(columns, absl::StrCat("tie=[", absl::StrJoin(node.tie(), ", "), "]"));
  });
  return traits;
}

}  // namespace

void NameVariants(google::protobuf::RepeatedPtrField<v1::Candidate>& candidates) {
  std::vector<std::vector<Trait>> traits;
  std::map<Trait, int> candidates_with;
  for (const v1::Candidate& each : candidates) {
    const std::vector<Trait>& own =
        traits.emplace_back(TraitsOf(ParseSpec(each.spec()).value_or(v1::ModelSpec())));
    for (const Trait& trait : std::set<Trait>(own.begin(), own.end())) ++candidates_with[trait];
  }
  for (int i = 0; i < candidates.size(); ++i) {
    std::vector<std::string> words;
    for (const Trait& trait : traits[i]) {
      if (candidates_with[trait] < candidates.size()) words.push_back(trait.second);
    }
    candidates.Mutable(i)->set_variant(absl::StrJoin(words, " "));
  }
}

}  // namespace emfold
