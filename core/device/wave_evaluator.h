// The interface of a back end for which each launch has a cost, so that it takes many calls at
// once.
#pragma once

#include "core/device/evaluator.h"
#include "kernels/ir/chain.h"

namespace tensorweir {

class WaveEvaluator : public Evaluator {
 public:
  // Makes one kernel of a wave: chains that may run in any order, or at the same time. Its
  // arguments are those of all their calls, one call after the other.
  virtual absl::StatusOr<std::unique_ptr<ir::Kernel>> BindWave(std::span<const ir::Chain> wave) = 0;

  absl::StatusOr<std::unique_ptr<ir::Kernel>> Bind(const ir::Call& call) final {
    const ir::Chain chain{{call}};
    return BindWave({&chain, 1});
  }
};

}  // namespace tensorweir
