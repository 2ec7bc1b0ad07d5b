// Turns the text of a model, such as "mixture(3, mvn(x, y))", into a ModelSpec. Planning a fit
// calls it. The grammar is:
//
//   node     = family "(" argument { "," argument } ")" | "auto" [ "(" column { "," column } ")" ]
//   argument = count [".." count] | node | column | name "=" value
//   value    = word | "[" value { "," value } "]"
//
// A name is a parameter of the family or a row of the table of settings. The value of length= is a
// node, whose families need no column and no brackets. alternatives.h has the values that list
// several to try.
//
// A spec then goes through ChooseCounts (ranges.h), Expand, AddCategories and Model::Build.
#ifndef EMFOLD_WORKER_MODEL_LANGUAGE_PARSER_H_
#define EMFOLD_WORKER_MODEL_LANGUAGE_PARSER_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

// Checks the syntax and the names, and an error points at its place in the text. Expand and
// Model::Build check the rest, because a spec can also arrive as a message.
absl::StatusOr<v1::ModelSpec> ParseSpec(absl::string_view source);

}  // namespace emfold

#endif  // EMFOLD_WORKER_MODEL_LANGUAGE_PARSER_H_
