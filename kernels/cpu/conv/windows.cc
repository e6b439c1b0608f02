// Depthwise, MaxPool and MaxUnpool. Each visits the taps of one window after another, with vectors
// across the channels.
#include <algorithm>
#include <array>
#include <limits>

#include "kernels/cpu/conv/kernels.h"
#include "kernels/cpu/conv/window_geometry.h"
#include "kernels/cpu/support/bias_rows.h"

#include "kernels/cpu/support/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/conv/windows.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tensorweir::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kTag;
constexpr int64_t kLanes = hn::MaxLanes(kTag);
constexpr float kInf = std::numeric_limits<float>::infinity();

// One window, and kVectors vectors of its channels. Only a lone vector may be partial.
template <int kVectors>
struct Stack {
  static constexpr int kCount = kVectors;

  // Calls visit(offset in the image, offset in a filter) for each tap.
  HWY_INLINE void ForEachTap(const auto& visit) const {
    for (int64_t y = 0; y < rows; ++y) {
      for (int64_t x = 0; x < columns; ++x)
        visit(image + y * row_step + x * column_step, filter + y * filter_row + x * channels);
    }
  }
  HWY_INLINE static void ForEachVector(const auto& visit) {
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) visit(v);
  }
  HWY_INLINE auto Load(const float* from, int v) const {
    return kVectors > 1 ? hn::LoadU(kTag, from + v * kLanes)
                        : hn::LoadN(kTag, from, channels - channel);
  }
  HWY_INLINE void Store(hn::Vec<decltype(kTag)> value, float* to, int v) const {
    kVectors > 1 ? hn::StoreU(value, kTag, to + v * kLanes)
                 : hn::StoreN(value, kTag, to, channels - channel);
  }

  int64_t rows, columns, row_step, column_step, filter_row, channels;
  int64_t channel, image, filter, result;  // Offsets of its first element.
};

HWY_INLINE void ForEachStack(const Geometry& g, int64_t row, const auto& visit) {
  const int64_t channels = g.image[3];
  const int64_t width = g.image[2];
  const int64_t count = g.result[2];
  const Taps ys = g.TapsOf(0, row % g.result[1]);
  const int64_t top = row / g.result[1] * g.image[1] + ys.pixel;
  for (int64_t column = 0; column < count; ++column) {
    const Taps xs = g.TapsOf(1, column);
    int64_t c = 0;
    const auto cover = [&]<int kVectors>() HWY_ATTR {
      for (; c + (kVectors > 1 ? kVectors * kLanes : 1) <= channels; c += kVectors * kLanes) {
        visit(Stack<kVectors>{ys.count, xs.count, g.window.dilations[0] * width * channels,
                              g.window.dilations[1] * channels, g.window.size[1] * channels,
                              channels, c, (top * width + xs.pixel) * channels + c,
                              (ys.first * g.window.size[1] + xs.first) * channels + c,
                              (row * count + column) * channels + c});
      }
    };
    cover.template operator()<4>();
    cover.template operator()<2>();
    cover.template operator()<1>();
  }
}

template <typename S>
using Vectors = std::array<hn::Vec<decltype(kTag)>, S::kCount>;

HWY_FLATTEN void Depthwise(const Geometry& g, int64_t row, const float* image, const float* filter,
                           BiasRows bias, const ir::Epilogue& epilogue, float* out) {
  const auto low = hn::Set(kTag, epilogue.low);
  const auto high = hn::Set(kTag, epilogue.high);
  ForEachStack(g, row, [&]<typename S>(const S& s) HWY_ATTR {
    Vectors<S> sums;
    sums.fill(hn::Zero(kTag));
    s.ForEachTap([&](int64_t pixel, int64_t tap) HWY_ATTR {
      S::ForEachVector([&](int v) HWY_ATTR {
        sums[v] = hn::MulAdd(s.Load(image + pixel, v), s.Load(filter + tap, v), sums[v]);
      });
    });
    for (int64_t i = 0; i < bias.count; ++i) {
      S::ForEachVector([&](int v) HWY_ATTR {
        const auto other = s.Load(bias.Row(i) + s.channel, v);
        sums[v] = i % 2 == 0 ? hn::Add(sums[v], other) : hn::Mul(sums[v], other);
      });
    }
    // x86 returns the second argument if either is NaN.
    S::ForEachVector(
        [&](int v) HWY_ATTR { s.Store(hn::Min(high, hn::Max(low, sums[v])), out + s.result, v); });
  });
}

HWY_FLATTEN void Pool(const Geometry& g, int64_t row, const float* image, float* out) {
  ForEachStack(g, row, [&]<typename S>(const S& s) HWY_ATTR {
    Vectors<S> best;
    best.fill(hn::Set(kTag, -kInf));
    s.ForEachTap([&](int64_t pixel, int64_t) HWY_ATTR {
      S::ForEachVector([&](int v) HWY_ATTR {
        const auto x = s.Load(image + pixel, v);
        best[v] = hn::IfThenElse(hn::IsNaN(x), x, hn::Max(x, best[v]));
      });
    });
    S::ForEachVector([&](int v) HWY_ATTR { s.Store(best[v], out + s.result, v); });
  });
}

HWY_FLATTEN void Unpool(const Geometry& g, int64_t row, const float* image, const float* values,
                        bool only_positive, float* out) {
  const auto lowest = hn::Set(kTag, -kInf);
  ForEachStack(g, row, [&]<typename S>(const S& s) HWY_ATTR {
    Vectors<S> best;
    best.fill(lowest);
    s.ForEachTap([&](int64_t pixel, int64_t) HWY_ATTR {
      S::ForEachVector([&](int v)
                           HWY_ATTR { best[v] = hn::Max(s.Load(image + pixel, v), best[v]); });
    });
    Vectors<S> owed;
    S::ForEachVector([&](int v) HWY_ATTR {
      owed[v] = s.Load(values + s.result, v);
      if (only_positive) owed[v] = hn::IfThenElseZero(hn::Gt(best[v], hn::Zero(kTag)), owed[v]);
    });
    s.ForEachTap([&](int64_t pixel, int64_t) HWY_ATTR {
      S::ForEachVector([&](int v) HWY_ATTR {
        const auto wins = hn::Eq(hn::Max(s.Load(image + pixel, v), lowest), best[v]);
        s.Store(hn::Add(s.Load(out + pixel, v), hn::IfThenElseZero(wins, owed[v])), out + pixel, v);
        owed[v] = hn::IfThenZeroElse(wins, owed[v]);
      });
    });
  });
}

}  // namespace

WindowLoops LoopsOverWindows() { return {&Depthwise, &Pool, &Unpool}; }

}  // namespace tensorweir::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorweir::cpu {

HWY_EXPORT(LoopsOverWindows);

KernelOr MakeKernel(const ir::Depthwise& depthwise, const ir::Call& call, int /*threads*/) {
  return KernelFrom(
      [loop = HWY_DYNAMIC_DISPATCH(LoopsOverWindows)().depthwise, epilogue = depthwise.epilogue,
       g = Geometry(depthwise.window, call.inputs[0], call.outputs[0]), inputs = call.inputs,
       cost = ir::EstimateCost(call)](void* const* args, const ir::KernelContext& context) {
        const auto input = [&](int i) { return FloatsAt(args[i], inputs[i].layout.offset); };
        return context.ParallelFor(
            g.result[0] * g.result[1], cost, [&](int64_t first, int64_t last) {
              for (int64_t row = first; row < last; ++row)
                loop(g, row, input(0), input(1), BiasRows::Of(epilogue, inputs, args), epilogue,
                     FloatsAt(args[inputs.size()], 0));
            });
      });
}

KernelOr MakeKernel(const ir::MaxPool& pool, const ir::Call& call, int /*threads*/) {
  return KernelFrom([loop = HWY_DYNAMIC_DISPATCH(LoopsOverWindows)().pool,
                     g = Geometry(pool.window, call.inputs[0], call.outputs[0]),
                     offset = call.inputs[0].layout.offset, cost = ir::EstimateCost(call)](
                        void* const* args, const ir::KernelContext& context) {
    return context.ParallelFor(g.result[0] * g.result[1], cost, [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row)
        loop(g, row, FloatsAt(args[0], offset), FloatsAt(args[1], 0));
    });
  });
}

KernelOr MakeKernel(const ir::MaxUnpool& unpool, const ir::Call& call, int /*threads*/) {
  return KernelFrom(
      [loop = HWY_DYNAMIC_DISPATCH(LoopsOverWindows)().unpool, only_positive = unpool.only_positive,
       g = Geometry(unpool.window, call.inputs[0], call.inputs[1]), inputs = call.inputs,
       cost = ir::EstimateCost(call)](void* const* args, const ir::KernelContext& context) {
        const auto input = [&](int i) { return FloatsAt(args[i], inputs[i].layout.offset); };
        const int64_t image_size = g.image[1] * g.image[2] * g.image[3];
        // Windows may overlap, so an image belongs to one thread.
        return context.RunTasks(g.image[0], cost, 0, [&](ir::KernelTask& task) {
          const double row_cost = cost / static_cast<double>(g.image[0] * g.result[1]);
          for (int64_t n = task.first; n < task.last; ++n) {
            std::fill_n(FloatsAt(args[2], n * image_size), image_size, 0.0F);
            for (int64_t row = n * g.result[1]; row < (n + 1) * g.result[1]; ++row) {
              loop(g, row, input(0), input(1), only_positive, FloatsAt(args[2], 0));
              task.Poll(row_cost);
            }
          }
        });
      });
}

}  // namespace tensorweir::cpu
#endif
