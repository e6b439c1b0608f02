// The pool of threads that all the CPU's kernels share.
#pragma once

#include <memory>

#include "kernels/ir/kernel_context.h"

namespace tensorweir {

// `threads` counts a caller, so the pool has one helper fewer.
std::unique_ptr<ir::ThreadPool> MakeThreadPool(int threads);

}  // namespace tensorweir
