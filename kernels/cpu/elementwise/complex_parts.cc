// Splitting and joining complex numbers. Each is a strided copy for each part.
#include <array>

#include "kernels/cpu/elementwise/kernels.h"
#include "kernels/cpu/elementwise/strided.h"

namespace tensorweir::cpu {
namespace {

// Returns where one part of each number lies, in a buffer that is seen as real numbers.
Layout PartOf(Layout numbers, int part) {
  for (int64_t& stride : numbers.strides) stride *= 2;
  numbers.offset = 2 * numbers.offset + part;
  return numbers;
}

// `from` and `to` are positions among the kernel's arguments.
struct PartCopy {
  StridedCopy copy;
  int from;
  int to;
};

KernelOr CopyParts(std::array<PartCopy, 2> parts, int64_t size) {
  return KernelFrom(
      [parts = std::move(parts), size](void* const* args, const ir::KernelContext& context) {
        return context.ParallelFor(size, 4.0 * static_cast<double>(size),
                                   [&](int64_t begin, int64_t end) {
                                     for (const PartCopy& part : parts)
                                       part.copy.Run(args[part.from], args[part.to], begin, end);
                                   });
      });
}

}  // namespace

KernelOr MakeKernel(const ir::SplitComplex&, const ir::Call& call, int /*threads*/) {
  const View& output = call.outputs[0];
  const auto part = [&](int i) {
    return PartCopy{{output.dtype, PartOf(call.inputs[0].layout, i), output.layout}, 0, 1 + i};
  };
  return CopyParts({part(0), part(1)}, output.layout.size());
}

KernelOr MakeKernel(const ir::JoinComplex&, const ir::Call& call, int /*threads*/) {
  const Layout& numbers = call.outputs[0].layout;
  const auto part = [&](int i) {
    return PartCopy{{call.inputs[i].dtype, call.inputs[i].layout, PartOf(numbers, i)}, i, 2};
  };
  return CopyParts({part(0), part(1)}, numbers.size());
}

}  // namespace tensorweir::cpu
