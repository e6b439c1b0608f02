// The limits that an operator can move. Each refusal names the flag that does so.
#pragma once

#include <chrono>
#include <cstdint>

namespace tensorweir {

struct Limits {
  int64_t message_bytes = int64_t{2} << 30;
  int64_t rest_body_bytes = 256 << 20;
  int64_t nodes = 10'000'000;  // This counts one graph with its functions.
  int rank = 254;              // It is at most kMaxRank.
  int64_t tensor_bytes = INT64_MAX;
  int nesting = 32;      // Lists and optionals may nest this deep. It is at most kMaxNesting.
  int call_depth = 500;  // Calls, conditionals and loops may nest this deep.
  int64_t image_pixels = int64_t{1} << 28;
  int plans = 4096;  // One session keeps at most this many.
  std::chrono::seconds run_time = std::chrono::days(1);
  int64_t queue_bytes = 512 << 20;  // One tenant's open requests may take this much together.
  int64_t memory_bytes = 0;         // Zero leaves it to HostMemoryLimit.
};

// These are the process's limits. They are set before a second thread starts, and only read after.
inline constinit Limits limits;

}  // namespace tensorweir
