// Works out what `impute` may copy from its input, when it writes Parquet.
#ifndef EMFOLD_CLIENT_CLI_COMMANDS_IMPUTED_INPUT_H_
#define EMFOLD_CLIENT_CLI_COMMANDS_IMPUTED_INPUT_H_

#include "absl/status/statusor.h"
#include "client/cli/commands/commands.h"
#include "client/cli/commands/connection.h"
#include "client/cli/output/parquet_writer.h"

namespace emfold {

// Call it before submitting the request, since an uploaded dataset ends with its job.
absl::StatusOr<ImputedInput> DescribeImputedInput(Connection& connection,
                                                  const Arguments& arguments,
                                                  const v1::SubmitScoreRequest& request);

}  // namespace emfold

#endif  // EMFOLD_CLIENT_CLI_COMMANDS_IMPUTED_INPUT_H_
