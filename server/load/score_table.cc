#include "server/load/score_table.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "proto/cpp/api/status.h"
#include "worker/model/compiled/footprint.h"
#include "worker/model/estep/suitability.h"
#include "worker/model/estep/working_memory.h"
#include "worker/model/results/row_scorer.h"
#include "worker/scoring/encode_table.h"

namespace emfold {
namespace {

int64_t CellsOf(const v1::Table& table) {
  int64_t cells = 0;
  for (const v1::TableColumn& column : table.columns())
    cells +=
        column.numbers_size() + column.texts_size() + column.integers_size() + column.floats_size();
  return cells;
}

// The memory of the columns while they are built and repartitioned. Every cell may be a new label.
int64_t BytesToEncode(const v1::Table& table) {
  constexpr int64_t kBytesForColumn = 2000;
  constexpr int64_t kBytesForCell = 32;
  return (2 * static_cast<int64_t>(table.ByteSizeLong())) + (kBytesForCell * CellsOf(table)) +
         (kBytesForColumn * table.columns_size());
}

int64_t BytesToBind(const Model& model) {
  constexpr int64_t kBytesToMatchLabel = 40;
  int64_t labels = 0;
  for (const Input& input : model.inputs())
    labels = std::max<int64_t>(labels, input.categories().size());
  return kBytesToMatchLabel * labels;
}

// At most three forms of the results exist at once, out of four: as lines, sorted, parsed and
// serialised.
int64_t BytesOfResults(const ResultFormat& format, const v1::Table& table, int draws) {
  constexpr int64_t kBytesForLine = 100;
  constexpr int64_t kBytesForText = 100;
  const v1::ScoredRows& header = format.header();
  const int64_t texts_in_line = header.kept().columns_size() + (header.id_column().empty() ? 0 : 1);
  const int64_t texts =
      header.has_imputed() ? (CellsOf(table) * std::max(draws, 1)) : format.lines() * texts_in_line;
  return (format.lines() * (kBytesForLine + (3 * BytesOfDoubles(header.components())))) +
         (kBytesForText * texts);
}

Texts InOrder(RowScorer& scorer, int64_t count) {
  std::vector<std::string> in_order(count);
  size_t bytes = 0;
  for (ResultLines results = scorer.Next(); !results.positions.empty(); results = scorer.Next()) {
    bytes += results.lines.bytes.size();
    for (int64_t i = 0; const int64_t position : results.positions)
      in_order[position] = std::string(results.lines[i++]);
  }
  Texts lines;
  lines.bytes.reserve(bytes);
  for (const std::string& line : in_order) lines.Add(line);
  return lines;
}

}  // namespace

absl::StatusOr<v1::ScoreRowsResponse> ScoreTable(
    const Distribution& distribution, const v1::Table& table, const v1::ReadOptions& read_options,
    const v1::ScoreOptions& options, const std::function<absl::Status(int64_t)>& make_room) {
  if (options.has_forecast()) return BadInput("a forecast takes a job; ask for it in SubmitScore");
  int64_t bytes = 0;
  const auto add_room = [&](int64_t more) {
    bytes += more;
    return make_room ? make_room(bytes) : absl::OkStatus();
  };
  EMFOLD_RETURN_IF_ERROR(add_room(BytesToEncode(table) + BytesToBind(*distribution.model())));
  EMFOLD_ASSIGN_OR_RETURN(Shard shard, EncodeTable(table, read_options));
  EMFOLD_ASSIGN_OR_RETURN(const BoundModel bound,
                          BoundModel::Bind(distribution.model(), shard, {}));
  EMFOLD_ASSIGN_OR_RETURN(const ResultFormat format,
                          ResultFormat::Of(bound.model(), shard.schema(), options));
  EMFOLD_RETURN_IF_ERROR(CheckAngles(bound.model(), shard.schema()));
  // A posterior for every row and component has to fit in one response.
  constexpr int64_t kMaxPosteriors = 16'000'000;
  const int components = options.impute() ? 0 : bound.model().root().components();
  if (format.lines() * components > kMaxPosteriors) {
    return BadInput("with ", components, " components one call scores at most ",
                    kMaxPosteriors / components, " rows; send fewer, or submit a score job");
  }
  EMFOLD_RETURN_IF_ERROR(
      add_room(BytesToScoreRows(bound, options) + BytesOfResults(format, table, options.draws())));
  RowScorer scorer(bound, distribution.parameters(), distribution.coefficients(), options);
  v1::ScoreRowsResponse response;
  *response.mutable_scores() = format.Decode(0, InOrder(scorer, format.lines()));
  for (const std::string& warning :
       ScoreWarnings(bound.model(), shard.schema(), options, scorer.counts()))
    response.add_warnings(warning);
  return response;
}

}  // namespace emfold
