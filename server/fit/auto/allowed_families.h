// The rules for the families that `auto` may give a column, and for its first guess among them.
// ChooseColumns applies them. A family is allowed only if every cell lies in its support.
#ifndef EMFOLD_SERVER_FIT_AUTO_ALLOWED_FAMILIES_H_
#define EMFOLD_SERVER_FIT_AUTO_ALLOWED_FAMILIES_H_

#include "server/fit/auto/auto_column.h"
#include "server/fit/auto/column_facts.h"

namespace emfold {

// Fills in all but the name, the level and the weights. Requires that there is no ReasonToRefuse.
// With `is_list`, each row's cells are described together, and only the first guess is allowed.
AutoColumn AllowFamilies(const ColumnFacts& facts, bool is_list);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_ALLOWED_FAMILIES_H_
