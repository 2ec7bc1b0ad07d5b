#ifndef EMFOLD_SERVER_STORE_COLLECTION_H_
#define EMFOLD_SERVER_STORE_COLLECTION_H_

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/numbers.h"
#include "proto/support/status.h"
#include "proto/support/text.h"
#include "server/store/catalog.h"

namespace emfold {

// Entries in the order of their arrival, each found by its id or by an optional alias. An entry's
// `info` is the message that lists show.
template <typename Entry>
class Collection {
 public:
  using Info = decltype(Entry::info);

  // `noun` and `advice` are for the message about an entry that is not there.
  Collection(std::string noun, std::string advice)
      : noun_(std::move(noun)), advice_(std::move(advice)) {}

  // The alias, if there is one, leaves any entry that had it.
  Entry& Add(Entry entry, const std::string& alias) {
    number_of_[entry.info.id()] = ++last_number_;
    if (!alias.empty()) number_of_[alias] = last_number_;
    return entries_.emplace(last_number_, std::move(entry)).first->second;
  }

  Entry* FindOrNull(const std::string& key) {
    const auto found = number_of_.find(key);
    return found == number_of_.end() ? nullptr : &entries_.at(found->second);
  }

  absl::StatusOr<Entry*> Find(const std::string& key) {
    if (Entry* entry = FindOrNull(key)) return entry;
    return absl::NotFoundError(
        absl::StrCat("there is no ", noun_, " ", Quoted(key), "; ", advice_));
  }

  void Remove(const Entry& entry, const std::string& alias) {
    number_of_.erase(alias);
    entries_.erase(number_of_.extract(entry.info.id()).mapped());
  }

  const std::map<int64_t, Entry>& entries() const { return entries_; }

  // A token is the number of the last entry listed, so removals do not shift the pages.
  absl::StatusOr<Page<Info>> List(const PageRequest& request) const {
    constexpr int kDefaultSize = 100;
    constexpr int kLargestSize = 1000;
    // Well under the 4 MiB that a client accepts by default.
    constexpr size_t kLargestBytes = size_t{2} << 20U;
    if (request.size < 0) return BadInput("page_size must be 0 or more, not ", request.size);
    int64_t last = 0;
    if (!request.token.empty() && !absl::SimpleAtoi(request.token, &last)) {
      return BadInput("page_token ", Quoted(request.token), " is not from an earlier response");
    }
    const int size = request.size == 0 ? kDefaultSize : std::min(request.size, kLargestSize);
    Page<Info> page;
    size_t bytes = 0;
    for (auto entry = entries_.upper_bound(last); entry != entries_.end(); ++entry) {
      bytes += entry->second.info.ByteSizeLong();
      if (std::ssize(page.items) == size || (bytes > kLargestBytes && !page.items.empty())) {
        page.next_token = absl::StrCat(last);
        break;
      }
      page.items.push_back(entry->second.info);
      last = entry->first;
    }
    return page;
  }

 private:
  std::string noun_;
  std::string advice_;
  std::map<int64_t, Entry> entries_;
  absl::flat_hash_map<std::string, int64_t> number_of_;
  int64_t last_number_ = 0;
};

}  // namespace emfold

#endif  // EMFOLD_SERVER_STORE_COLLECTION_H_
