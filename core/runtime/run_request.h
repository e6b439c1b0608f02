// What a client asks of one run, and what it gets back.
#pragma once

#include <string_view>
#include <vector>

#include "core/runtime/trace.h"

namespace tensorweir {

// The names must stay valid during the run.
struct RunRequest {
  struct Feed {
    std::string_view name;
    Tensor value;
  };
  std::vector<Feed> feeds;
  std::vector<std::string_view> fetches;
  std::vector<std::string_view> targets;
  RunTrace* trace = nullptr;  // If set, the run fills it.
  // With this, the run fails with OUT_OF_RANGE and changes nothing if it would put NaN or an
  // infinity into a variable. With `has_loss` it does so too if the first fetch is not finite.
  bool checks_updates = false;
  bool has_loss = false;
  // If set, it is raised to the size of the fetches, as far as that is known, before the first
  // step. So a run whose reply would be refused changes nothing.
  Charge* reply_charge = nullptr;
  // If set, the run may return while a device is still at its updates, since another step follows.
  bool runs_ahead = false;
};

// A result has one tensor for each fetch, on the host.
using RunResult = absl::StatusOr<std::vector<Tensor>>;

// Raises `charge` to the size of a reply. A small one is free, so that a tenant at its quota still
// gets answers.
inline absl::Status ReserveReply(Charge& charge, int64_t bytes) {
  constexpr int64_t kMaxFreeBytes = 4096;
  if (bytes <= std::max(kMaxFreeBytes, charge.bytes())) return absl::OkStatus();
  return WithContext(charge.Set(bytes), "the reply");
}

}  // namespace tensorweir
