// What every oneDNN kernel needs: the engine, our threads, and exceptions turned into statuses.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "kernels/cpu/support/kernel.h"
#include "oneapi/dnnl/dnnl.hpp"

namespace tensorweir::cpu {

struct DnnlArgument {
  int role;  // It is DNNL_ARG_SRC or the like.
  int arg;   // This is its position among the kernel's arguments.
  int64_t byte_offset;
  dnnl::memory::desc desc;  // If the primitive chooses another layout, the data is reordered.
  bool is_output = false;
};

// Describes a primitive. It must use the engine and attributes that it is given.
using DnnlFactory =
    absl::FunctionRef<dnnl::primitive_desc(const dnnl::engine&, dnnl::primitive_attr&)>;

// `cost` decides into how many pieces the primitive is split, for up to `threads` threads.
KernelOr MakeDnnlKernel(DnnlFactory describe, const std::vector<DnnlArgument>& arguments,
                        double cost, int threads);

}  // namespace tensorweir::cpu
