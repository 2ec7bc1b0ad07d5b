#ifndef EMFOLD_WORKER_INPUT_ARROW_MODULE_OBSERVED_FILE_H_
#define EMFOLD_WORKER_INPUT_ARROW_MODULE_OBSERVED_FILE_H_

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <memory>
#include <utility>

#include "worker/input/columnar/columnar_file.h"

namespace emfold {

// A file that shows an observer whatever is read from it. Arrow's ReadAt locks, seeks and reads.
// NOLINTNEXTLINE(misc-multiple-inheritance): Arrow's base class has the two parents.
class ObservedFile final : public arrow::io::RandomAccessFile {
 public:
  explicit ObservedFile(std::shared_ptr<arrow::io::RandomAccessFile> file)
      : file_(std::move(file)) {}

  void set_observer(ColumnarFile::Observer observe) { observe_ = std::move(observe); }

  arrow::Result<int64_t> Read(int64_t size, void* bytes) override {
    ARROW_ASSIGN_OR_RAISE(const int64_t count, file_->ReadAt(position_, size, bytes));
    Pass({static_cast<const char*>(bytes), static_cast<size_t>(count)});
    return count;
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, file_->ReadAt(position_, size));
    Pass({buffer->data_as<char>(), static_cast<size_t>(buffer->size())});
    return buffer;
  }
  arrow::Status Seek(int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Result<int64_t> GetSize() override { return file_->GetSize(); }
  arrow::Status Close() override { return file_->Close(); }
  bool closed() const override { return file_->closed(); }

 private:
  void Pass(absl::string_view read) {
    if (observe_) observe_(position_, read);
    position_ += std::ssize(read);
  }

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  ColumnarFile::Observer observe_;
  int64_t position_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_INPUT_ARROW_MODULE_OBSERVED_FILE_H_
