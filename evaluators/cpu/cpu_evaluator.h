#pragma once

#include <memory>

#include "core/runtime/evaluator.h"

namespace tensorweir {

// `threads` counts the caller of a kernel. Zero means one for each core that the process may use.
std::shared_ptr<Evaluator> MakeCpuEvaluator(int threads);

}  // namespace tensorweir
