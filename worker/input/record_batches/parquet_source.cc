#include <arrow/io/interfaces.h>
#include <arrow/util/iterator.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "worker/input/record_batches/batch_source.h"

namespace emfold {
namespace {

class ParquetSource final : public BatchSource {
 public:
  arrow::Status Open(const ArrowFile& file) {
    parquet::ReaderProperties of_pages;
    // Reads one page of each column at a time, however large a row group is.
    of_pages.enable_buffered_stream();
    of_pages.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties of_batches(/*use_threads=*/false);
    of_batches.set_pre_buffer(false);
    // Spark writes INT96 timestamps, which would overflow as nanoseconds past the year 2262.
    of_batches.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    parquet::arrow::FileReaderBuilder builder;
    ARROW_RETURN_NOT_OK(builder.Open(file, of_pages));
    ARROW_ASSIGN_OR_RAISE(reader_, builder.properties(of_batches)->Build());
    ARROW_ASSIGN_OR_RAISE(size_, file->GetSize());
    footer_ = reader_->parquet_reader()->metadata();
    return reader_->GetSchema(&schema_);
  }

  const arrow::Schema& schema() const override { return *schema_; }
  int parts() const override { return footer_->num_row_groups(); }
  int64_t RowsOf(int part) const override { return footer_->RowGroup(part)->num_rows(); }

  std::vector<Range> BytesOf(int part, const std::vector<int>& fields) const override {
    // A file ends with the footer's length and the signature.
    constexpr int64_t kEndBytes = 8;
    std::vector<Range> ranges;
    if (part == 0) ranges.push_back({.begin = size_ - kEndBytes - footer_->size(), .end = size_});
    const auto group = footer_->RowGroup(part);
    for (const int leaf : LeavesOf(fields)) {
      const auto chunk = group->ColumnChunk(leaf);
      const int64_t dictionary = chunk->has_dictionary_page() ? chunk->dictionary_page_offset() : 0;
      // A damaged footer may say anything.
      const int64_t begin =
          std::clamp<int64_t>(dictionary > 0 ? dictionary : chunk->data_page_offset(), 0, size_);
      ranges.push_back(
          {.begin = begin,
           .end = begin + std::clamp<int64_t>(chunk->total_compressed_size(), 0, size_ - begin)});
    }
    return ranges;
  }

  arrow::Result<arrow::RecordBatchIterator> Read(Range parts,
                                                 const std::vector<int>& fields) override {
    std::vector<int> groups(parts.size());
    std::iota(groups.begin(), groups.end(), parts.begin);
    const std::vector<int> leaves = LeavesOf(fields);
    reader_->set_batch_size(RowsInBatch(std::ssize(leaves)));
    ARROW_ASSIGN_OR_RAISE(auto batches, reader_->GetRecordBatchReader(groups, leaves));
    return arrow::MakeIteratorFromReader(
        std::shared_ptr<arrow::RecordBatchReader>(std::move(batches)));
  }

 private:
  // Returns the leaf columns under these fields. Parquet numbers only the leaves of its schema.
  std::vector<int> LeavesOf(const std::vector<int>& fields) const {
    const parquet::SchemaDescriptor& tree = *footer_->schema();
    std::vector<int> leaves;
    for (int leaf = 0; leaf < tree.num_columns(); ++leaf) {
      if (std::ranges::binary_search(fields,
                                     tree.group_node()->FieldIndex(*tree.GetColumnRoot(leaf))))
        leaves.push_back(leaf);
    }
    return leaves;
  }

  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  std::shared_ptr<arrow::Schema> schema_;
  int64_t size_ = 0;
};

}  // namespace

arrow::Result<std::unique_ptr<BatchSource>> OpenParquet(const ArrowFile& file) {
  auto source = std::make_unique<ParquetSource>();
  ARROW_RETURN_NOT_OK(source->Open(file));
  return source;
}

}  // namespace emfold
