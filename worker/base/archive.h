#ifndef EMFOLD_WORKER_BASE_ARCHIVE_H_
#define EMFOLD_WORKER_BASE_ARCHIVE_H_

#include <cstdint>
#include <cstring>
#include <optional>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/strings/string_view.h"

namespace emfold {

// Writes an object's state to bytes, or reads it back, from one list of its members:
//
//   void Transfer(Archive& archive) { archive(count_, history_); }
//
// It takes numbers, enums, optionals, containers and whatever has such a method. The bytes carry no
// names or types, so a change to any list is a new format.
class Archive {
 public:
  // For writing.
  Archive() = default;
  // For reading. The bytes must outlive it.
  explicit Archive(absl::string_view bytes) : is_reading_(true), unread_(bytes) {}

  bool is_reading() const { return is_reading_; }
  std::string& written() { return written_; }
  // After a failure, reads leave their values alone.
  bool has_failed() const { return has_failed_; }
  void Fail() { has_failed_ = true; }
  bool is_at_end() const { return unread_.empty(); }

  template <typename... Values>
  void operator()(Values&... values) {
    (Transfer(values), ...);
  }

  // Writes the value, or returns the one that was written.
  template <typename Value>
  Value Pass(Value value) {
    Transfer(value);
    return value;
  }

  // For what the reader works out for itself, and must find the same.
  template <typename Value>
  void Expect(Value value) {
    has_failed_ = Pass(value) != value || has_failed_;
  }

 private:
  template <typename Value>
  static constexpr bool kIsNumber = std::is_arithmetic_v<Value> || std::is_enum_v<Value>;

  template <typename Value>
  void Transfer(Value& value) {
    if constexpr (kIsNumber<Value>) {
      TransferBytes(&value, sizeof(value));
    } else if constexpr (std::ranges::range<Value>) {
      TransferItems(value);
    } else {
      value.Transfer(*this);
    }
  }

  template <typename Value>
  void Transfer(std::optional<Value>& value) {
    if (!Pass(value.has_value())) {
      value.reset();
    } else {
      Transfer(value ? *value : value.emplace());
    }
  }

  template <typename Items>
  void TransferItems(Items& items) {
    using Item = std::ranges::range_value_t<Items>;
    if constexpr (requires { items.resize(0); }) {
      const auto size = Pass<uint64_t>(items.size());
      has_failed_ = has_failed_ || (is_reading_ && size > unread_.size());
      if (!has_failed_) items.resize(size);
    }
    if constexpr (kIsNumber<Item> && std::ranges::contiguous_range<Items>) {
      TransferBytes(items.data(), items.size() * sizeof(Item));
    } else {
      for (Item& item : items) Transfer(item);
    }
  }

  void TransferBytes(void* bytes, size_t size) {
    has_failed_ = has_failed_ || (is_reading_ && size > unread_.size());
    if (has_failed_ || size == 0) return;
    if (is_reading_) {
      std::memcpy(bytes, unread_.data(), size);
      unread_.remove_prefix(size);
    } else {
      written_.append(static_cast<const char*>(bytes), size);
    }
  }

  bool is_reading_ = false;
  bool has_failed_ = false;
  std::string written_;
  absl::string_view unread_;
};

}  // namespace emfold

#endif  // EMFOLD_WORKER_BASE_ARCHIVE_H_
