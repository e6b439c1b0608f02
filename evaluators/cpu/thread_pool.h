#pragma once

#include <memory>

#include "kernels/cpu/support/workers.h"

namespace tensorweir {

// Workers on an Eigen pool of `threads` - 1 threads, which any number of callers can share.
std::unique_ptr<cpu::Workers> MakeThreadPool(int threads);

}  // namespace tensorweir
