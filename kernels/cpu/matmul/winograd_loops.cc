#include "kernels/cpu/matmul/winograd_loops.h"

#include <array>

#include "kernels/cpu/support/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/matmul/winograd_loops.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tensorweir::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kTag;
constexpr int64_t kLanes = hn::MaxLanes(kTag);
using Vector = hn::Vec<decltype(kTag)>;
template <size_t kSize>
using Line = std::array<Vector, kSize>;

HWY_INLINE Vector Half(Vector x) { return x * hn::Set(kTag, 0.5F); }

// The transforms in one dimension.
HWY_INLINE Line<4> ImageIn(const Line<4>& d) {
  return {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]};
}
HWY_INLINE Line<4> FilterIn(const Line<3>& g) {
  return {g[0], Half(g[0] + g[2] + g[1]), Half(g[0] + g[2] - g[1]), g[2]};
}
HWY_INLINE Line<2> ResultOut(const Line<4>& m) { return {m[0] + m[1] + m[2], m[1] - m[2] - m[3]}; }
HWY_INLINE Line<4> ResultIn(const Line<2>& y) {
  return {y[0], y[0] + y[1], y[0] - y[1], hn::Neg(y[1])};
}
HWY_INLINE Line<3> FilterOut(const Line<4>& u) {
  return {u[0] + Half(u[1] + u[2]), Half(u[1] - u[2]), Half(u[1] + u[2]) + u[3]};
}

// Transforms the rows and then the columns of load(y, x), and calls store(y, x, value). All loads
// come before the first store.
template <size_t kIn, size_t kOut>
HWY_INLINE void Transform(Line<kOut> (*transform)(const Line<kIn>&), const auto& load,
                          const auto& store) {
  std::array<Line<kOut>, kIn> rows;
  Line<kIn> line;
  HWY_UNROLL(4)
  for (size_t y = 0; y < kIn; ++y) {
    HWY_UNROLL(4)
    for (size_t x = 0; x < kIn; ++x) line[x] = load(y, x);
    rows[y] = transform(line);
  }
  HWY_UNROLL(4)
  for (size_t x = 0; x < kOut; ++x) {
    HWY_UNROLL(4)
    for (size_t y = 0; y < kIn; ++y) line[y] = rows[y][x];
    const Line<kOut> column = transform(line);
    HWY_UNROLL(4)
    for (size_t y = 0; y < kOut; ++y) store(y, x, column[y]);
  }
}

// One vector of channels. Masks are slow on some processors, so only the last has one.
template <bool kIsWhole>
struct Lanes {
  int64_t first;
  size_t count;

  HWY_INLINE Vector Load(const float* from) const {
    return kIsWhole ? hn::LoadU(kTag, from + first) : hn::LoadN(kTag, from + first, count);
  }
  HWY_INLINE void Store(Vector value, float* to) const {
    kIsWhole ? hn::StoreU(value, kTag, to + first) : hn::StoreN(value, kTag, to + first, count);
  }
};

HWY_INLINE void ForEachVector(int64_t channels, const auto& visit) {
  int64_t c = 0;
  for (; c + kLanes <= channels; c += kLanes) visit(Lanes<true>{c, kLanes});
  if (c < channels) visit(Lanes<false>{c, static_cast<size_t>(channels - c)});
}

// Loads from and stores to one place in each plane.
HWY_INLINE auto Reader(const Planes& planes, int64_t row, int64_t column) {
  return [at = planes.Row(0, row) + column, stride = planes.plane_stride](int y, int x)
             HWY_ATTR { return hn::Load(kTag, at + (4 * y + x) * stride); };
}
HWY_INLINE auto Writer(const Planes& planes, int64_t row, int64_t column) {
  return [at = planes.Row(0, row) + column, stride = planes.plane_stride](int y, int x, Vector v)
             HWY_ATTR { hn::Store(v, kTag, at + (4 * y + x) * stride); };
}

HWY_INLINE bool HasPixel(const WinogradTile& tile, int y, int x) {
  return (y == 0 || tile.has_second_row) && (x == 0 || tile.has_second_column);
}

HWY_FLATTEN void FromImage(std::span<const WinogradTile> tiles, const float* image,
                           Channels channels, Planes to) {
  for (int64_t i = 0; i < std::ssize(tiles); ++i) {
    const WinogradTile tile = tiles[i];
    // Past the edge it repeats the last pixel, which goes only into results that do not exist.
    const std::array<int64_t, 4> ys = {0, 1, 2, tile.has_second_row ? 3 : 2};
    const std::array<int64_t, 4> xs = {0, 1, 2, tile.has_second_column ? 3 : 2};
    ForEachVector(channels.count, [&](auto lanes) HWY_ATTR {
      const auto load = [&](int y, int x) HWY_ATTR {
        return lanes.Load(image + tile.image + ys[y] * channels.row_stride +
                          xs[x] * channels.column_stride);
      };
      Transform(ImageIn, load, Writer(to, i, lanes.first));
    });
  }
}

HWY_FLATTEN void FromFilter(const float* taps, int64_t tap_stride, int64_t rows, Planes to) {
  for (int64_t i = 0; i < rows * to.row_stride; i += kLanes) {
    const auto load = [&](int y, int x)
                          HWY_ATTR { return hn::LoadU(kTag, taps + (3 * y + x) * tap_stride + i); };
    Transform(FilterIn, load, Writer(to, 0, i));
  }
}

HWY_FLATTEN void ToResult(std::span<const WinogradTile> tiles, Planes from, TileEpilogue epilogue,
                          Channels channels, float* result) {
  const ir::Epilogue none;
  const ir::Epilogue& range = epilogue.clamp != nullptr ? *epilogue.clamp : none;
  const Vector low = hn::Set(kTag, range.low);
  const Vector high = hn::Set(kTag, range.high);
  for (int64_t i = 0; i < std::ssize(tiles); ++i) {
    const WinogradTile tile = tiles[i];
    ForEachVector(channels.count, [&](auto lanes) HWY_ATTR {
      Transform(ResultOut, Reader(from, i, lanes.first), [&](int y, int x, Vector v) HWY_ATTR {
        if (!HasPixel(tile, y, x)) return;
        const int64_t at = tile.result + y * channels.row_stride + x * channels.column_stride;
        if (epilogue.partial != nullptr) v += lanes.Load(epilogue.partial + at);
        for (int64_t row = 0; row < epilogue.bias.count; ++row) {
          const Vector other = lanes.Load(epilogue.bias.Row(row));
          v = row % 2 == 0 ? v + other : v * other;
        }
        if (epilogue.addend != nullptr) v += lanes.Load(epilogue.addend + at);
        // x86 returns the second argument if either is NaN.
        lanes.Store(hn::Min(high, hn::Max(low, v)), result + at);
      });
    });
  }
}

HWY_FLATTEN void FromResult(std::span<const WinogradTile> tiles, const float* result,
                            Channels channels, Planes to) {
  for (int64_t i = 0; i < std::ssize(tiles); ++i) {
    const WinogradTile tile = tiles[i];
    ForEachVector(channels.count, [&](auto lanes) HWY_ATTR {
      const auto load = [&](int y, int x) HWY_ATTR {
        if (!HasPixel(tile, y, x)) return hn::Zero(kTag);
        return lanes.Load(result + tile.result + y * channels.row_stride +
                          x * channels.column_stride);
      };
      Transform(ResultIn, load, Writer(to, i, lanes.first));
    });
  }
}

HWY_FLATTEN void ToFilter(Planes from, int64_t rows, Channels channels, float* filter,
                          int64_t row_stride) {
  for (int64_t i = 0; i < rows; ++i, filter += row_stride) {
    ForEachVector(channels.count, [&](auto lanes) HWY_ATTR {
      Transform(FilterOut, Reader(from, i, lanes.first), [&](int y, int x, Vector v) HWY_ATTR {
        lanes.Store(v, filter + y * channels.row_stride + x * channels.column_stride);
      });
    });
  }
}

}  // namespace

WinogradLoops LoopsOverTiles() {
  return {&FromImage, &FromFilter, &ToResult, &FromResult, &ToFilter};
}

}  // namespace tensorweir::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorweir::cpu {

HWY_EXPORT(LoopsOverTiles);

WinogradLoops FindWinogradLoops() { return HWY_DYNAMIC_DISPATCH(LoopsOverTiles)(); }

}  // namespace tensorweir::cpu
#endif
