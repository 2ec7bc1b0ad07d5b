// Prints the service's summary of a fit or an update on a terminal.
#ifndef EMFOLD_CLIENT_CLI_OUTPUT_SUMMARY_TEXT_H_
#define EMFOLD_CLIENT_CLI_OUTPUT_SUMMARY_TEXT_H_

#include <string>
#include <vector>

#include "emfold/v1/summary.pb.h"

namespace emfold {

// Its text and its tables, with a blank line between blocks. Headings and pictures are left out.
std::string SummaryText(const v1::Summary& summary);

// Parts of at most `columns_across` columns, each of which repeats the columns of labels.
std::vector<v1::TextTable> SplitWideTable(const v1::TextTable& table);

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_OUTPUT_SUMMARY_TEXT_H_
