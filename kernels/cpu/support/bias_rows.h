// The bias of an ir::Epilogue, as the matmul and depthwise kernels read it.
#pragma once

#include <cstdint>

#include "kernels/ir/primitive.h"

namespace tensorweir::cpu {

// Each row has a number for each column of a result. The first row is added to the result, the next
// multiplies it, and so on alternately.
struct BiasRows {
  // `inputs` and `args` are those of the call that has the epilogue.
  static BiasRows Of(const ir::Epilogue& epilogue, const std::vector<View>& inputs,
                     void* const* args) {
    if (!epilogue.bias) return {};
    const Layout& layout = inputs[2].layout;
    return {static_cast<const float*>(args[2]) + layout.offset, layout.shape[0], layout.shape[1]};
  }

  BiasRows From(int64_t column) const {
    return count == 0 ? *this : BiasRows{data + column, count, stride};
  }
  const float* Row(int64_t i) const { return data + i * stride; }

  const float* data = nullptr;
  int64_t count = 0;
  int64_t stride = 0;
};

}  // namespace tensorweir::cpu
