// The evaluator that runs primitives on the host's CPU.
#pragma once

#include <memory>

#include "core/device/evaluator.h"

namespace tensorweir {

// `threads` counts the caller of a kernel. Zero means one for each usable core.
std::shared_ptr<Evaluator> MakeCpuEvaluator(int threads);

}  // namespace tensorweir
