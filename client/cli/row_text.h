// Rows as the text of a file.
#ifndef EMFOLD_CLIENT_CLI_ROW_TEXT_H_
#define EMFOLD_CLIENT_CLI_ROW_TEXT_H_

#include <string>

#include "emfold/v1/dataset.pb.h"
#include "emfold/v1/model.pb.h"

namespace emfold {

// The batch that starts at 0 gets a header.
std::string ScoresAsCsv(const v1::ScoredRows& rows);

// Requires a table without lists.
std::string TableAsCsv(const v1::Table& table, bool with_header);

std::string TableAsJsonLines(const v1::Table& table);

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_ROW_TEXT_H_
