#include "worker/load/stored_rows.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "worker/base/raw_bytes.h"
#include "worker/kernels/tile.h"
#include "worker/load/repartition.h"

namespace emfold {
namespace {

constexpr int64_t kBlockBytes = int64_t{1} << 20U;

size_t BytesOfCode(const ColumnInfo& info) {
  if (info.labels_size() < 1 << 8) return 1;
  return info.labels_size() < 1 << 16 ? 2 : 4;
}

template <typename Values>
void WriteValues(const Values& values, Range range, std::string& block) {
  const absl::string_view bytes = RawBytes(values.data() + range.begin, range.size());
  block.append(bytes.data(), bytes.size());
}

void WriteTexts(const RowTexts& texts, Range cells, std::string& block) {
  for (int64_t cell = cells.begin; cell < cells.end; ++cell)
    AppendRaw(static_cast<uint32_t>(texts[cell].size()), block);
  WriteValues(texts.bytes, {.begin = texts.starts[cells.begin], .end = texts.starts[cells.end]},
              block);
}

// The numbers of the codes, in the order in which the codes first occur. Returns nothing if the
// codes do not determine the numbers.
std::optional<std::vector<double>> NumbersOfCodes(const ColumnInfo& info,
                                                  const EncodedColumn& column, Range cells) {
  std::vector<int32_t> place_of_code(1 + info.labels_size(), -1);
  std::vector<double> numbers;
  for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
    int32_t& place = place_of_code[column.codes[cell]];
    if (place < 0) {
      place = static_cast<int32_t>(numbers.size());
      numbers.push_back(column.numbers[cell]);
    }
    if (std::bit_cast<uint64_t>(numbers[place]) != std::bit_cast<uint64_t>(column.numbers[cell]))
      return std::nullopt;
  }
  return numbers;
}

void WriteColumn(const ColumnInfo& info, const EncodedColumn& column, Range cells,
                 std::string& block) {
  const bool has_codes = EncodedColumn::HasCodes(info);
  const size_t width = BytesOfCode(info);
  for (int64_t cell = cells.begin; has_codes && cell < cells.end; ++cell)
    block.append(RawBytes(&column.codes[cell]).data(), width);
  if (EncodedColumn::HasNumbers(info)) {
    const auto of_codes = has_codes ? NumbersOfCodes(info, column, cells) : std::nullopt;
    block.push_back(of_codes ? 1 : 0);
    if (of_codes) {
      WriteValues(*of_codes, {.end = std::ssize(*of_codes)}, block);
    } else {
      WriteValues(column.numbers, cells, block);
    }
  }
  if (EncodedColumn::HasSpellings(info)) WriteTexts(column.spellings, cells, block);
  if (info.has_originals()) WriteTexts(column.originals, cells, block);
}

// Once anything is amiss it reads only zeros, and is_whole() is false.
class BlockReader {
 public:
  explicit BlockReader(absl::string_view block) : rest_(block) {}

  bool is_whole() const { return is_sound_ && rest_.empty(); }
  // Whether the block has room for this many values.
  bool Expect(int64_t count, size_t bytes_each) {
    is_sound_ = is_sound_ && count >= 0 && static_cast<size_t>(count) <= rest_.size() / bytes_each;
    return is_sound_;
  }
  template <typename T>
  T Next() {
    return Expect(1, sizeof(T)) ? ConsumeRaw<T>(rest_) : T();
  }
  absl::string_view Take(int64_t count, size_t bytes_each) {
    if (!Expect(count, bytes_each)) return {};
    const absl::string_view taken = rest_.substr(0, count * bytes_each);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  template <typename Values>
  void Append(int64_t count, Values& values) {
    const absl::string_view bytes = Take(count, sizeof(values[0]));
    if (bytes.empty()) return;
    values.resize(values.size() + count);
    std::memcpy(&values[values.size() - count], bytes.data(), bytes.size());
  }

  void ReadColumn(const ColumnInfo& info, int64_t cells, EncodedColumn& column) {
    if (EncodedColumn::HasCodes(info)) ReadCodes(info, cells, column.codes);
    if (EncodedColumn::HasNumbers(info)) ReadNumbers(info, cells, column);
    if (EncodedColumn::HasSpellings(info)) ReadTexts(cells, column.spellings);
    if (info.has_originals()) ReadTexts(cells, column.originals);
  }

 private:
  void ReadCodes(const ColumnInfo& info, int64_t cells, CellVector<uint32_t>& codes) {
    const size_t width = BytesOfCode(info);
    const absl::string_view bytes = Take(cells, width);
    for (size_t at = 0; at < bytes.size(); at += width) {
      uint32_t code = 0;
      for (size_t k = 0; k < width; ++k)
        code |= uint32_t{static_cast<uint8_t>(bytes[at + k])} << (8 * k);
      is_sound_ = is_sound_ && std::cmp_less_equal(code, info.labels_size());
      codes.push_back(code);
    }
  }

  void ReadNumbers(const ColumnInfo& info, int64_t cells, EncodedColumn& column) {
    if (Next<uint8_t>() == 0) {
      Append(cells, column.numbers);
      return;
    }
    is_sound_ = is_sound_ && EncodedColumn::HasCodes(info);
    if (!is_sound_) return;
    std::vector<std::optional<double>> of_code(1 + info.labels_size());
    for (const uint32_t code : std::span(column.codes).last(cells)) {
      std::optional<double>& number = of_code[code];
      if (!number) number = Next<double>();
      column.numbers.push_back(*number);
    }
  }

  void ReadTexts(int64_t cells, RowTexts& texts) {
    for (const uint32_t size : FromRawBytes<uint32_t>(Take(cells, sizeof(uint32_t))))
      texts.Add(Take(size, 1));
  }

  absl::string_view rest_;
  bool is_sound_ = true;
};

// The rows from `first` that have about a block's worth of cells and text.
Range RowsOfBlock(const Shard& shard, int64_t first) {
  const auto bytes_up_to = [&](int64_t end) {
    int64_t bytes = 0;
    for (int j = 0; const EncodedColumn& column : shard.encoded().columns) {
      const Nesting* list = shard.ListOf(j++);
      const Range cells = list == nullptr
                              ? Range{.begin = first, .end = end}
                              : Range{.begin = list->starts[first], .end = list->starts[end]};
      bytes += int64_t{sizeof(double)} * std::max(cells.size(), end - first);
      for (const RowTexts* texts : {&column.spellings, &column.originals}) {
        if (texts->size() >= cells.end)
          bytes += texts->starts[cells.end] - texts->starts[cells.begin];
      }
    }
    return bytes;
  };
  int64_t count = std::min(shard.rows() - first, kBlockBytes / int64_t{sizeof(double)});
  while (count > 1 && bytes_up_to(first + count) > kBlockBytes) count /= 2;
  return {.begin = first, .end = first + count};
}

}  // namespace

std::string WriteBlock(const Shard& shard, int64_t first) {
  const Range rows = RowsOfBlock(shard, first);
  std::string block;
  block.reserve(kBlockBytes + (kBlockBytes / 8));
  AppendRaw(rows.size(), block);
  if (shard.schema().is_grouped()) {
    WriteValues(shard.file_rows(), rows, block);
  } else {
    AppendRaw(shard.FileRow(first), block);
  }
  for (const Nesting& list : shard.encoded().lists) WriteValues(list.lengths.numbers, rows, block);
  for (int j = 0; j < shard.schema().size(); ++j) {
    const Nesting* list = shard.ListOf(j);
    WriteColumn(shard.schema()[j], shard.encoded().columns[j],
                list == nullptr
                    ? rows
                    : Range{.begin = list->starts[rows.begin], .end = list->starts[rows.end]},
                block);
  }
  return block;
}

int64_t CountRowsOfBlock(absl::string_view block) { return BlockReader(block).Next<int64_t>(); }

RestoredRows::RestoredRows(SchemaInfo schema, int64_t expected_rows)
    : schema_(std::move(schema)),
      rows_{.columns = std::vector<EncodedColumn>(schema_.size()),
            .lists = std::vector<Nesting>(schema_.lists().size())} {
  origins_.file_size = schema_.rows();
  const double share = static_cast<double>(expected_rows) / static_cast<double>(schema_.rows());
  for (int j = 0; j < schema_.size(); ++j) {
    const auto cells =
        static_cast<size_t>(std::ceil(share * static_cast<double>(schema_[j].column().cells())));
    if (EncodedColumn::HasNumbers(schema_[j])) Reserve(rows_.columns[j].numbers, cells + kRowGroup);
    if (EncodedColumn::HasCodes(schema_[j])) Reserve(rows_.columns[j].codes, cells + kRowGroup);
  }
}

absl::Status RestoredRows::Add(absl::string_view block) {
  BlockReader reader(block);
  const auto count = reader.Next<int64_t>();
  reader.Expect(count, 1);
  if (schema_.is_grouped()) {
    reader.Append(count, origins_.file_rows);
  } else if (const Range rows = Range{.end = count}.Shifted(reader.Next<int64_t>());
             IsFlat(schema_)) {
    AddRun(rows, places_);
  } else {
    for (int64_t row = rows.begin; row < rows.end; ++row) origins_.file_rows.push_back(row);
  }
  std::vector<int64_t> cells_of_list;
  for (Nesting& list : rows_.lists) {
    const int64_t before = list.starts.back();
    for (const double length : FromRawBytes<double>(reader.Take(count, sizeof(double))))
      list.Add(length);
    cells_of_list.push_back(list.starts.back() - before);
  }
  for (int j = 0; j < schema_.size(); ++j) {
    reader.ReadColumn(schema_[j], schema_.ListOf(j) < 0 ? count : cells_of_list[schema_.ListOf(j)],
                      rows_.columns[j]);
  }
  count_ += count;
  if (reader.is_whole()) return absl::OkStatus();
  return absl::DataLossError("the dataset's stored rows are damaged; load it again with --replace");
}

int64_t RestoredRows::BytesToMove() const {
  size_t widest = 0;
  for (const EncodedColumn& column : rows_.columns) {
    widest = std::max(widest, (sizeof(double) * (column.numbers.size() + column.codes.size())) +
                                  column.spellings.bytes.size() + column.originals.bytes.size());
  }
  return static_cast<int64_t>(2 * widest) + (IsFlat(schema_) ? 0 : count_ * kMaxBytesToArrangeRow);
}

Shard RestoredRows::Finish(Transport& transport) && {
  if (IsFlat(schema_))
    return RepartitionFlat(transport, schema_.info(), std::move(rows_), places_, std::nullopt);
  return RepartitionEncoded(transport, schema_.info(), std::move(rows_), std::move(origins_));
}

}  // namespace emfold
