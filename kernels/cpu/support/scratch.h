#pragma once

#include <cstdint>
#include <vector>

namespace tensorweir::cpu {

inline constexpr int64_t kCacheLine = 64;

// Aligned memory that belongs to this thread until it asks again. So a kernel needs none of its
// own, and can serve many runs at once.
inline char* ThreadScratch(int64_t bytes) {
  struct alignas(kCacheLine) Line {
    char bytes[kCacheLine];
  };
  thread_local std::vector<Line> scratch;
  if (std::ssize(scratch) * kCacheLine < bytes) scratch.resize(bytes / kCacheLine + 1);
  return reinterpret_cast<char*>(scratch.data());
}

}  // namespace tensorweir::cpu
