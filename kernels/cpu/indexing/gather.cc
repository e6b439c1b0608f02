// Gather and Scatter: whole rows, moved by index.
#include <algorithm>
#include <bit>
#include <cstring>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/cpu/elementwise/loops.h"
#include "kernels/cpu/indexing/kernels.h"
#include "kernels/cpu/support/kernel.h"
#include "kernels/ir/text_allowance.h"

namespace tensorweir::cpu {
namespace {

constexpr int64_t kRowsAhead = 4;
constexpr int64_t kMinSharedWidth = 32;
constexpr int64_t kMaxShortWidth = 4;

// The rows of a dense array.
class Rows {
 public:
  explicit Rows(const View& view)
      : is_string_(view.dtype == DType::kString),
        width_(view.layout.shape.back()),
        bytes_(width_ * SizeOf(view.dtype)),
        start_(view.layout.offset * SizeOf(view.dtype)) {}

  int64_t width() const { return width_; }
  char* At(void* buffer, int64_t row) const {
    return static_cast<char*>(buffer) + start_ + row * bytes_;
  }
  // Rows that are picked by index are seldom in the cache, and the processor cannot guess them.
  void Prefetch(const char* row) const {
    constexpr int64_t kMaxBytes = 1024;
    for (int64_t i = 0; i < std::min(bytes_, kMaxBytes); i += kCacheLine)
      __builtin_prefetch(row + i);
  }
  void Copy(const char* from, char* to, int64_t rows = 1) const {
    if (is_string_) {
      for (int64_t i = 0; i < rows * width_; ++i)
        ir::AssignText(reinterpret_cast<const std::string*>(from)[i],
                       reinterpret_cast<std::string*>(to)[i]);
    } else {
      std::memcpy(to, from, rows * bytes_);
    }
  }

 private:
  bool is_string_;
  int64_t width_;
  int64_t bytes_;
  int64_t start_;
};

// `out` is `a`.
void JoinStrings(const void*, const void* b, const void*, void* out, int64_t n) {
  for (int64_t i = 0; i < n; ++i)
    ir::AppendText(static_cast<const std::string*>(b)[i], static_cast<std::string*>(out)[i]);
}

Rows OutputRows(const ir::Call& call) {
  return Rows({call.inputs[0].dtype, Layout::Dense(call.inputs[0].layout.shape)});
}

// Rows this short are moved by a few instructions each, where a call of memcpy would take longer.
template <size_t kBytes>
KernelOr MakeShortGather(const ir::Call& call) {
  return KernelFrom([source = Rows(call.inputs[0]), shape = call.inputs[0].layout.shape,
                     list = call.inputs[1].layout, cost = ir::EstimateCost(call)](
                        void* const* args, const ir::KernelContext& context) {
    const int64_t* indices = static_cast<const int64_t*>(args[1]) + list.offset;
    const int64_t count = list.size();
    return context.ParallelFor(shape[0] * count, cost, [&](int64_t first, int64_t last) {
      char* to = static_cast<char*>(args[2]) + first * kBytes;
      for (int64_t row = first; row < last;) {
        const char* table = source.At(args[0], row / count * shape[1]);
        const std::span picked(indices + row % count, std::min(count - row % count, last - row));
        for (const int64_t index : picked)
          std::memcpy(std::exchange(to, to + kBytes), table + index * kBytes, kBytes);
        row += std::ssize(picked);
      }
    });
  });
}

// Adds rows of a few floats, for which a call of a vector loop would take longer.
void AddShortRows(const float* updates, std::span<const int64_t> indices, int64_t width,
                  float* table) {
  for (const int64_t index : indices) {
    for (int64_t c = 0; index >= 0 && c < width; ++c) table[index * width + c] += updates[c];
    updates += width;
  }
}

template <size_t... kSizes>
auto* FindShortGather(int64_t bytes) {
  KernelOr (*found)(const ir::Call&) = nullptr;
  ((found = bytes == kSizes ? &MakeShortGather<kSizes> : found), ...);
  return found;
}

}  // namespace

KernelOr MakeKernel(const ir::Gather&, const ir::Call& call, int /*threads*/) {
  // A string takes more bytes than any of these.
  static_assert(sizeof(std::string) > 16);
  const int64_t row_bytes = call.inputs[0].layout.shape.back() * SizeOf(call.inputs[0].dtype);
  if (auto* make = FindShortGather<1, 2, 3, 4, 8, 12, 16>(row_bytes)) return make(call);
  return KernelFrom(
      [source = Rows(call.inputs[0]), target = OutputRows(call),
       shape = call.inputs[0].layout.shape, list = call.inputs[1].layout,
       cost = ir::EstimateCost(call)](void* const* args, const ir::KernelContext& context) {
        const int64_t* indices = static_cast<const int64_t*>(args[1]) + list.offset;
        const int64_t count = list.size();
        return context.ParallelFor(shape[0] * count, cost, [&](int64_t first, int64_t last) {
          int64_t top = first / count * shape[1];
          for (int64_t row = first, i = first % count; row < last; ++row) {
            if (i + kRowsAhead < count)
              source.Prefetch(source.At(args[0], top + indices[i + kRowsAhead]));
            source.Copy(source.At(args[0], top + indices[i]), target.At(args[2], row));
            if (++i < count) continue;
            i = 0;
            top += shape[1];
          }
        });
      });
}

KernelOr MakeKernel(const ir::Scatter& scatter, const ir::Call& call, int /*threads*/) {
  const DType dtype = call.inputs[0].dtype;
  const bool joins = dtype == DType::kString && scatter.combine == ir::Fn::kAdd;
  const MapLoop combine = joins             ? &JoinStrings
                          : scatter.combine ? FindMapLoop(*scatter.combine, dtype, dtype)
                                            : nullptr;
  if (scatter.combine && combine == nullptr)
    return absl::UnimplementedError(absl::StrCat("cannot combine ", dtype));
  const bool adds_short_rows = dtype == DType::kFloat32 && scatter.combine == ir::Fn::kAdd &&
                               call.inputs[0].layout.shape.back() <= kMaxShortWidth;
  return KernelFrom([combine, adds_short_rows, base = Rows(call.inputs[0]),
                     updates = Rows(call.inputs[2]), target = OutputRows(call),
                     rows = call.inputs[0].layout.shape[0], list = call.inputs[1].layout](
                        void* const* args, const ir::KernelContext& context) -> absl::Status {
    const auto cost_of = [&](int64_t count) {
      return 4 * static_cast<double>(count * base.width());
    };
    if (base.At(args[0], 0) != args[3]) {
      RETURN_IF_ERROR(context.ParallelFor(rows, cost_of(rows), [&](int64_t first, int64_t last) {
        base.Copy(base.At(args[0], first), target.At(args[3], first), last - first);
      }));
    }
    const int64_t* indices = static_cast<const int64_t*>(args[1]) + list.offset;
    const int64_t count = list.size();
    if (adds_short_rows) {
      const ir::KernelContext in_order{.stop = context.stop};
      return in_order.ParallelFor(count, cost_of(count), [&](int64_t first, int64_t last) {
        AddShortRows(reinterpret_cast<const float*>(updates.At(args[2], first)),
                     {indices + first, indices + last}, base.width(), FloatsAt(args[3], 0));
      });
    }
    // Rows are dealt out to threads, so that each still takes its updates in order. Every thread
    // reads all the indices, which pays only if rows are wide.
    const int threads = base.width() >= kMinSharedWidth ? context.threads : 1;
    const auto groups = static_cast<int64_t>(std::bit_floor<uint64_t>(threads));
    return context.RunTasks(groups, cost_of(count), 0, [&](ir::KernelTask& task) {
      const auto is_mine = [&](int64_t i) {
        const int64_t group = indices[i] & (groups - 1);
        return indices[i] >= 0 && group >= task.first && group < task.last;
      };
      for (int64_t i = 0; i < count; ++i) {
        if (i + kRowsAhead < count && is_mine(i + kRowsAhead))
          target.Prefetch(target.At(args[3], indices[i + kRowsAhead]));
        if (!is_mine(i)) continue;
        task.Poll(cost_of(1));
        char* row = target.At(args[3], indices[i]);
        if (combine == nullptr) {
          updates.Copy(updates.At(args[2], i), row);
        } else {
          combine(row, updates.At(args[2], i), nullptr, row, target.width());
        }
      }
    });
  });
}

}  // namespace tensorweir::cpu
