#pragma once

#include "core/ops/support/host_call.h"

namespace tensorweir {

// A call, while compiling, of a host function that calls no other.
class CompileTimeCall : public HostCall {
 public:
  using HostCall::HostCall;
  absl::StatusOr<std::vector<Value>> Run(const Region&, std::vector<Value>) override {
    return absl::InternalError("a folded op ran a function");
  }
  absl::Status Pause(bool) override { return absl::OkStatus(); }
};

}  // namespace tensorweir
