// Sort and FirstOccurrence.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {
namespace {

template <typename T>
KernelOr MakeSort(bool descending, const ir::Call& call, Workers& workers) {
  const Layout& layout = call.inputs[0].layout;
  const int64_t count = call.outputs[0].layout.size() / layout.shape[0];
  return KernelFrom(
      [descending, layout, count, cost = ir::EstimateCost(call), &workers](void* const* args) {
        workers.Split(layout.shape[0], cost, [&](int64_t first, int64_t last) {
          std::vector<int64_t> order(layout.shape[1]);
          for (int64_t r = first; r < last; ++r) {
            const T* row = static_cast<const T*>(args[0]) + layout.offset + r * layout.shape[1];
            std::iota(order.begin(), order.end(), 0);
            std::partial_sort(
                order.begin(), order.begin() + count, order.end(), [&](int64_t i, int64_t j) {
                  if (row[i] < row[j] || row[j] < row[i]) return (row[i] < row[j]) != descending;
                  return std::isnan(row[i]) == std::isnan(row[j]) ? i < j : std::isnan(row[j]);
                });
            std::copy_n(order.begin(), count, static_cast<int64_t*>(args[1]) + r * count);
          }
        });
      });
}

}  // namespace

KernelOr MakeKernel(const ir::Sort& sort, const ir::Call& call, Workers& workers) {
  switch (call.inputs[0].dtype) {
    case DType::kFloat32:
      return MakeSort<float>(sort.descending, call, workers);
    case DType::kFloat64:
      return MakeSort<double>(sort.descending, call, workers);
    case DType::kInt64:
      return MakeSort<int64_t>(sort.descending, call, workers);
    case DType::kUint64:
      return MakeSort<uint64_t>(sort.descending, call, workers);
    default:
      return absl::UnimplementedError(absl::StrCat("cannot sort ", call.inputs[0].dtype));
  }
}

KernelOr MakeKernel(const ir::FirstOccurrence&, const ir::Call& call, Workers&) {
  return KernelFrom([list = call.inputs[0].layout](void* const* args) {
    const int64_t* values = static_cast<const int64_t*>(args[0]) + list.offset;
    const int64_t count = list.size();
    absl::flat_hash_map<int64_t, int64_t> firsts(count);
    for (int64_t i = 0; i < count; ++i)
      static_cast<int64_t*>(args[1])[i] = firsts.try_emplace(values[i], i).first->second;
  });
}

}  // namespace tensorweir::cpu
