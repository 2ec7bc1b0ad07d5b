// `auto` as a node of a spec, as in mixture(3, record(poisson(n), auto)). It stands for a model
// that the fit chooses, and has at most columns. Planning a fit calls FindAutos, and the fit then
// puts a model in each place with ReplaceAutos.
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_AUTOS_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_AUTOS_H_

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "emfold/v1/model.pb.h"
#include "worker/data/schema.h"

namespace emfold {

inline constexpr absl::string_view kAuto = "auto";
inline constexpr absl::string_view kAutoTakesColumns =
    "auto takes only columns, as in auto(a, b*); put a count or a setting on a model around it, as "
    "in mixture(3, auto, given=[age])";

inline bool IsAuto(const v1::ModelSpec& node) { return node.family() == kAuto; }

// Whether any node of the spec is an auto.
bool HasAutos(const v1::ModelSpec& spec);

struct AutoPlace {
  // Never empty, and with no patterns. Schema::Find knows each name.
  std::vector<std::string> columns;
  // Whether the user chose the columns: in the auto's brackets, or in another component of the same
  // mixture. Otherwise they are all that the rest of the model leaves over.
  bool is_named = false;
  // Whether it is the whole model, and so stands for a mixture or an hmm with a range of counts.
  bool is_root = false;
  // Whether a mixture or an hmm is above it.
  bool is_in_count = false;
  // Whether an hmm or a sequence is above it, so that it describes one step.
  bool describes_steps = false;
};

// The place of each auto, from left to right. A bare auto takes those `candidates` that no other
// field of the records above it describes, and that neither they nor the nodes above it depend on.
// Refuses a spec that is not well formed, or whose columns are unknown or form no distribution.
absl::StatusOr<std::vector<AutoPlace>> FindAutos(const v1::ModelSpec& spec, const Schema& schema,
                                                 std::span<const std::string> candidates);

// Puts models[i] in place i. A record in the place of a record's field gives it its own fields.
v1::ModelSpec ReplaceAutos(v1::ModelSpec spec, std::span<const v1::ModelSpec> models);

// The part of a spec that is a model without its autos, and so can be checked before they are
// chosen. Absent if there is none. `places` come from FindAutos.
std::optional<v1::ModelSpec> PartWithoutAutos(const v1::ModelSpec& spec,
                                              std::span<const AutoPlace> places,
                                              std::span<const std::string> candidates);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_AUTOS_H_
