#include "server/main/limit_flags.h"

#include "absl/flags/flag.h"
#include "base/errors.h"
#include "core/tensor/value.h"

namespace {
constexpr tensorweir::Limits kDefaults;
}

ABSL_FLAG(int64_t, max_message_mb, kDefaults.message_bytes >> 20,
          "The most MiB in one gRPC request.");
ABSL_FLAG(int64_t, max_rest_body_mb, kDefaults.rest_body_bytes >> 20,
          "The most MiB in one REST request.");
ABSL_FLAG(int64_t, max_nodes, kDefaults.nodes,
          "The most nodes in a session's graph, counting those of its functions.");
ABSL_FLAG(int64_t, max_rank, kDefaults.rank, "The most dimensions of a tensor.");
ABSL_FLAG(int64_t, max_tensor_mb, 0, "The most MiB in one tensor; 0 means --max_memory_mb.");
ABSL_FLAG(int64_t, max_nesting, kDefaults.nesting, "How deep tensor lists and optionals may nest.");
ABSL_FLAG(int64_t, max_call_depth, kDefaults.call_depth,
          "How deep a graph's function calls, conditionals and loops may nest.");
ABSL_FLAG(int64_t, max_image_pixels, kDefaults.image_pixels, "The most pixels of a decoded image.");
ABSL_FLAG(int64_t, max_plans, kDefaults.plans, "How many compiled plans a session keeps.");
ABSL_FLAG(int64_t, max_run_seconds, kDefaults.run_time.count(),
          "The most seconds that one run, or one training step, may take.");
ABSL_FLAG(int64_t, max_queue_mb, kDefaults.queue_bytes >> 20,
          "The most MiB in one tenant's running and waiting requests. It is capped at a quarter of "
          "the memory.");
ABSL_FLAG(int64_t, max_memory_mb, 0,
          "The most MiB that all tenants together may hold; 0 means seven eighths of the memory of "
          "the machine or container.");

namespace tensorweir {

absl::StatusOr<Limits> ReadLimitFlags() {
  // Each level takes some of a thread's stack, whose size main.cc sets.
  constexpr int kMaxCallDepth = 1000;
  absl::Status status;
  const auto read = [&](const absl::Flag<int64_t>& flag, int64_t most, int64_t least = 1) {
    const int64_t value = absl::GetFlag(flag);
    if (value < least || value > most) {
      status.Update(InvalidArgument("--", absl::GetFlagReflectionHandle(flag).Name(), " is ", value,
                                    ", but must be from ", least, " to ", most));
    }
    return static_cast<int>(std::clamp(value, least, most));
  };
  const int64_t tensor_mb = read(FLAGS_max_tensor_mb, INT32_MAX, 0);
  const Limits chosen{.message_bytes = int64_t{read(FLAGS_max_message_mb, 2048)} << 20,
                      .rest_body_bytes = int64_t{read(FLAGS_max_rest_body_mb, 2048)} << 20,
                      .nodes = read(FLAGS_max_nodes, INT32_MAX),
                      .rank = read(FLAGS_max_rank, kMaxRank),
                      .tensor_bytes = tensor_mb == 0 ? kDefaults.tensor_bytes : tensor_mb << 20,
                      .nesting = read(FLAGS_max_nesting, kMaxNesting),
                      .call_depth = read(FLAGS_max_call_depth, kMaxCallDepth),
                      .image_pixels = read(FLAGS_max_image_pixels, INT32_MAX),
                      .plans = read(FLAGS_max_plans, INT32_MAX),
                      .run_time = std::chrono::seconds(read(FLAGS_max_run_seconds, INT32_MAX)),
                      .queue_bytes = int64_t{read(FLAGS_max_queue_mb, INT32_MAX)} << 20,
                      .memory_bytes = int64_t{read(FLAGS_max_memory_mb, INT32_MAX, 0)} << 20};
  RETURN_IF_ERROR(status);
  return chosen;
}

}  // namespace tensorweir
