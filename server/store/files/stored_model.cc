#include "server/store/files/stored_model.h"

#include <iterator>
#include <limits>
#include <optional>
#include <utility>

#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "proto/cpp/api/status.h"
#include "proto/cpp/support/text.h"
#include "server/store/files/record_file.h"
#include "server/store/files/records.pb.h"
#include "worker/model/compiled/footprint.h"
#include "worker/model/language/spec_bytes.h"

namespace emfold {
namespace {

int64_t BytesOf(const RunningStatistics& running) {
  constexpr int64_t kBytesForNode = 40;
  int64_t bytes = 0;
  for (const std::vector<double>& sums : running.nodes)
    bytes += kBytesForNode + BytesOfDoubles(std::ssize(sums));
  return bytes;
}

int64_t BytesOf(const v1::Uncertainty& errors) {
  return static_cast<int64_t>(errors.SpaceUsedLong());
}

// The whole ModelRecord, without first copying the spec into it.
absl::StatusOr<std::string> Serialise(const ModelRecord& without_spec, const v1::ModelSpec& spec) {
  using google::protobuf::io::CodedOutputStream;
  constexpr uint32_t kLengthDelimited = 2;
  constexpr uint32_t kSpecTag = (uint32_t{ModelRecord::kSpecFieldNumber} << 3U) | kLengthDelimited;
  const size_t of_spec = spec.ByteSizeLong();
  const size_t size = CodedOutputStream::VarintSize32(kSpecTag) +
                      CodedOutputStream::VarintSize64(of_spec) + of_spec +
                      without_spec.ByteSizeLong();
  if (size > std::numeric_limits<int>::max()) {
    return BadInput("the model takes ", FormatBytes(static_cast<double>(size)),
                    ", and a stored one may take 2 GiB; use fewer components or labels");
  }
  std::string bytes(size, '\0');
  google::protobuf::io::ArrayOutputStream array(bytes.data(), static_cast<int>(size));
  {
    CodedOutputStream stream(&array);
    stream.WriteTag(kSpecTag);
    stream.WriteVarint64(of_spec);
    spec.SerializeWithCachedSizes(&stream);
    without_spec.SerializeWithCachedSizes(&stream);
  }
  return bytes;
}

absl::StatusOr<ModelRecord> ReadModelRecord(const StateDirectory& directory,
                                            const std::string& name, MakeRoom make_room) {
  // This covers the file's bytes and their parsed form. The model's own size is not yet known.
  constexpr int64_t kMemoryForByte = 3;
  EMFOLD_ASSIGN_OR_RETURN(RecordReader reader, RecordReader::Open(directory, name));
  EMFOLD_RETURN_IF_ERROR(make_room(kMemoryForByte * reader.file().Size()));
  EMFOLD_ASSIGN_OR_RETURN(const std::string bytes, reader.Next());
  ModelRecord record;
  if (!record.ParseFromString(bytes))
    return absl::DataLossError("the model's file is unreadable; restore it from a backup");
  return record;
}

}  // namespace

ModelRecord RecordOf(const RunningStatistics& running) {
  ModelRecord record;
  record.set_rows(running.rows);
  record.set_effective_rows(running.effective_rows);
  record.set_updates(running.updates);
  for (const auto& [name, column] : running.columns) {
    ModelRecord::Column& stored = (*record.mutable_columns())[name];
    stored.set_mean(column.mean);
    stored.set_variance(column.variance);
    stored.set_resolution(column.resolution);
  }
  for (const std::vector<double>& sums : running.nodes)
    record.add_nodes()->mutable_values()->Add(sums.begin(), sums.end());
  record.mutable_checksums()->Add(running.checksums.begin(), running.checksums.end());
  return record;
}

RunningStatistics RunningStatisticsOf(const ModelRecord& record) {
  RunningStatistics running = {.rows = record.rows(),
                               .effective_rows = record.effective_rows(),
                               .updates = record.updates()};
  for (const auto& [name, column] : record.columns())
    running.columns[name] = {
        .mean = column.mean(), .variance = column.variance(), .resolution = column.resolution()};
  for (const ModelRecord::Sums& sums : record.nodes())
    running.nodes.emplace_back(sums.values().begin(), sums.values().end());
  running.checksums.assign(record.checksums().begin(), record.checksums().end());
  return running;
}

StratumRecord ParseStratum(const std::string& bytes) {
  StratumRecord record;
  record.ParseFromString(bytes);
  return record;
}

StoredModel StoredModel::OfStrata(v1::Model info, std::vector<std::string> strata) {
  StoredModel model = {.info = std::move(info)};
  for (const std::string& record : strata)
    model.bytes += int64_t{sizeof(std::string)} + std::ssize(record);
  model.strata = std::make_shared<const std::vector<std::string>>(std::move(strata));
  return model;
}

StoredModel StoredModel::Of(v1::Model info, std::shared_ptr<const Distribution> distribution,
                            RunningStatistics running) {
  const int64_t spec_bytes = BytesOfSpec(distribution->spec());
  const int64_t bytes = BytesOfDistribution(*distribution->model()) + BytesOf(running);
  return {.info = std::move(info),
          .distribution = std::move(distribution),
          .running = std::make_shared<RunningStatistics>(std::move(running)),
          .spec_bytes = spec_bytes,
          .bytes = bytes};
}

void StoredModel::SetUncertainty(v1::Uncertainty errors) {
  bytes += BytesOf(errors);
  uncertainty = std::make_shared<const v1::Uncertainty>(std::move(errors));
}

absl::StatusOr<StoredModel> StoredModel::Build(v1::Model info, v1::ModelSpec spec,
                                               RunningStatistics running, MakeRoom make_room) {
  // The nodes copy some labels. The values are also parameters, coefficients, and one more array
  // while those are prepared.
  EMFOLD_RETURN_IF_ERROR(
      make_room((2 * BytesOfStructure(spec)) + (4 * BytesOfValues(spec)) + BytesOf(running)));
  EMFOLD_ASSIGN_OR_RETURN(auto distribution, Distribution::Build(std::move(spec)));
  StoredModel model = Of(std::move(info), std::move(distribution), std::move(running));
  EMFOLD_RETURN_IF_ERROR(make_room(model.bytes));
  return model;
}

absl::StatusOr<StoredModel> StoredModel::Read(const StateDirectory& directory, v1::Model info,
                                              MakeRoom make_room) {
  v1::ModelSpec spec;
  RunningStatistics running;
  std::optional<v1::Uncertainty> errors;
  {
    EMFOLD_ASSIGN_OR_RETURN(ModelRecord record,
                            ReadModelRecord(directory, FileOf(info), make_room));
    if (auto& strata = *record.mutable_strata(); !strata.empty()) {
      return OfStrata(std::move(info), {std::make_move_iterator(strata.begin()),
                                        std::make_move_iterator(strata.end())});
    }
    spec = std::move(*record.mutable_spec());
    running = RunningStatisticsOf(record);
    if (record.has_uncertainty()) errors = std::move(*record.mutable_uncertainty());
  }
  EMFOLD_ASSIGN_OR_RETURN(StoredModel model,
                          Build(std::move(info), std::move(spec), std::move(running), make_room));
  if (!errors) return model;
  model.SetUncertainty(*std::move(errors));
  EMFOLD_RETURN_IF_ERROR(make_room(model.bytes));
  return model;
}

absl::Status StoredModel::Write(const StateDirectory& directory, DraftFile::Size size) const {
  ModelRecord without_spec = running == nullptr ? ModelRecord() : RecordOf(*running);
  if (uncertainty != nullptr) *without_spec.mutable_uncertainty() = *uncertainty;
  if (strata != nullptr) without_spec.mutable_strata()->Add(strata->begin(), strata->end());
  EMFOLD_ASSIGN_OR_RETURN(
      const std::string record,
      Serialise(without_spec,
                strata == nullptr ? distribution->spec() : v1::ModelSpec::default_instance()));
  return WriteRecord(directory, FileOf(info), size, record);
}

int64_t StoredModel::BytesToWrite() const {
  if (strata != nullptr) return 2 * bytes;
  const int64_t copied = BytesOf(*running) + (uncertainty == nullptr ? 0 : BytesOf(*uncertainty));
  return static_cast<int64_t>(distribution->spec().ByteSizeLong()) + (2 * copied);
}

}  // namespace emfold
