#pragma once

#include <memory>
#include <vector>

#include "core/compiler/environment.h"

namespace tensorweir {

// One device, and the way to run primitives on it. It is called from many threads at once.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  virtual DeviceInfo device() const = 0;
  // The kernel may refer to the evaluator, but not to `call`.
  virtual absl::StatusOr<std::unique_ptr<ir::Kernel>> Bind(const ir::Call& call) = 0;
};

// The host's CPU comes first.
using Evaluators = std::vector<std::shared_ptr<Evaluator>>;

}  // namespace tensorweir
