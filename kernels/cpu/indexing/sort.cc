// Sort and FirstOccurrence.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/account.h"
#include "kernels/cpu/indexing/kernels.h"

namespace tensorweir::cpu {
namespace {

// A comparison or a probe may miss the cache.
constexpr double kCostPerLookup = 25;
constexpr int64_t kPolledElements = 1 << 16;

template <typename T>
KernelOr MakeSort(bool descending, const ir::Call& call) {
  const Layout& layout = call.inputs[0].layout;
  const int64_t count = call.outputs[0].layout.size() / layout.shape[0];
  return KernelFrom([descending, layout, count, cost = ir::EstimateCost(call)](
                        void* const* args, const ir::KernelContext& context) {
    const int64_t length = layout.shape[1];
    return context.RunTasks(layout.shape[0], cost, 8 * length, [&](ir::KernelTask& task) {
      auto* order = reinterpret_cast<int64_t*>(task.scratch);
      for (int64_t r = task.first; r < task.last; ++r) {
        const T* row = static_cast<const T*>(args[0]) + layout.offset + r * length;
        for (int64_t i = 0; i < length; i += kPolledElements) {
          const int64_t end = std::min(length, i + kPolledElements);
          std::iota(order + i, order + end, i);
          task.Poll(kCostPerLookup * static_cast<double>(end - i));
        }
        std::partial_sort(order, order + count, order + length, [&](int64_t i, int64_t j) {
          task.Poll(kCostPerLookup);
          if (row[i] < row[j] || row[j] < row[i]) return (row[i] < row[j]) != descending;
          return std::isnan(row[i]) == std::isnan(row[j]) ? i < j : std::isnan(row[j]);
        });
        std::copy_n(order, count, static_cast<int64_t*>(args[1]) + r * count);
      }
    });
  });
}

}  // namespace

KernelOr MakeKernel(const ir::Sort& sort, const ir::Call& call, int /*threads*/) {
  switch (call.inputs[0].dtype) {
    case DType::kFloat32:
      return MakeSort<float>(sort.descending, call);
    case DType::kFloat64:
      return MakeSort<double>(sort.descending, call);
    case DType::kInt64:
      return MakeSort<int64_t>(sort.descending, call);
    case DType::kUint64:
      return MakeSort<uint64_t>(sort.descending, call);
    default:
      return absl::UnimplementedError(absl::StrCat("cannot sort ", call.inputs[0].dtype));
  }
}

KernelOr MakeKernel(const ir::FirstOccurrence&, const ir::Call& call, int /*threads*/) {
  return KernelFrom([list = call.inputs[0].layout, cost = ir::EstimateCost(call)](
                        void* const* args, const ir::KernelContext& context) -> absl::Status {
    const int64_t* values = static_cast<const int64_t*>(args[0]) + list.offset;
    const int64_t count = list.size();
    // A slot takes 17 bytes, and the table has up to twice as many as it needs.
    Charge table;
    RETURN_IF_ERROR(table.Add(2 * 17 * count));
    return context.RunTasks(1, cost, 0, [&](ir::KernelTask& task) {
      absl::flat_hash_map<int64_t, int64_t> positions(count);
      for (int64_t i = 0; i < count; ++i) {
        static_cast<int64_t*>(args[1])[i] = positions.try_emplace(values[i], i).first->second;
        task.Poll(kCostPerLookup);
      }
    });
  });
}

}  // namespace tensorweir::cpu
