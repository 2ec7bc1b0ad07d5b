// The rules by which `auto` leaves a column out. ChooseColumns applies them.
//
// To drop a real measurement is worse than to keep an id. So numbers are suspected only if their
// name or spelling says that they are no quantity, or if chance would hardly give their pattern.
#ifndef EMFOLD_SERVER_FIT_AUTO_LEFT_OUT_COLUMNS_H_
#define EMFOLD_SERVER_FIT_AUTO_LEFT_OUT_COLUMNS_H_

#include <string>

#include "server/fit/auto/column_facts.h"

namespace emfold {

// Why no family can describe the column, or empty if one can.
std::string ReasonToRefuse(const ColumnFacts& facts);

// Why the column seems to say nothing about groups, or empty. Requires no ReasonToRefuse.
std::string ReasonToSuspect(const ColumnFacts& facts);

// Whether a column of numbers holds names of things, and no quantity. If it is modelled at all, it
// is as labels.
bool HoldsCodes(const ColumnFacts& facts);

}  // namespace emfold

#endif  // EMFOLD_SERVER_FIT_AUTO_LEFT_OUT_COLUMNS_H_
