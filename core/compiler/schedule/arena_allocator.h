// A best-fit allocator of offsets, with which memory planning lays out a run's arena.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

namespace tensorweir {

// Hands out ranges of an arena that does not exist yet, and so finds how large it has to be.
class ArenaAllocator {
 public:
  // Returns the offset of the smallest free range that fits, or else of more space at the end.
  int64_t Take(int64_t bytes) {
    if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
      const auto [size, offset] = *fit;
      Remove(offset);
      if (size > bytes) Add(offset + bytes, size - bytes);
      return offset;
    }
    int64_t offset = size_;
    if (!by_offset_.empty() && End(*by_offset_.rbegin()) == size_) {
      offset = by_offset_.rbegin()->first;
      Remove(offset);
    }
    size_ = offset + bytes;
    return offset;
  }

  void Give(int64_t offset, int64_t bytes) {
    if (by_offset_.contains(offset + bytes)) bytes += Remove(offset + bytes);
    if (const auto next = by_offset_.lower_bound(offset);
        next != by_offset_.begin() && End(*std::prev(next)) == offset) {
      offset = std::prev(next)->first;
      bytes += Remove(offset);
    }
    Add(offset, bytes);
  }

  int64_t size() const { return size_; }

 private:
  static int64_t End(std::pair<int64_t, int64_t> range) { return range.first + range.second; }
  void Add(int64_t offset, int64_t bytes) {
    by_offset_[offset] = bytes;
    by_size_.emplace(bytes, offset);
  }
  int64_t Remove(int64_t offset) {
    const int64_t bytes = by_offset_.extract(offset).mapped();
    by_size_.erase({bytes, offset});
    return bytes;
  }

  // Both of these list the free ranges.
  std::map<int64_t, int64_t> by_offset_;
  std::set<std::pair<int64_t, int64_t>> by_size_;
  int64_t size_ = 0;
};

}  // namespace tensorweir
