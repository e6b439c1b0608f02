// Lets the compiler call an op's host function, as constant folding does.
#pragma once

#include "core/ops/support/host_call.h"

namespace tensorweir {

// The function must not call a graph's functions.
class CompileTimeCall : public HostCall {
 public:
  using HostCall::HostCall;
  absl::StatusOr<std::vector<Value>> Run(const Region&, std::vector<Value>) override {
    return absl::InternalError("a folded op ran a function");
  }
  absl::Status Pause(bool) override { return absl::OkStatus(); }
};

}  // namespace tensorweir
