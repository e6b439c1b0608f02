#include "kernels/cpu/linalg/lane_fft.h"

#include <numbers>
#include <ranges>
#include <tuple>
#include <utility>

#include "kernels/cpu/support/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/linalg/lane_fft.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tensorweir::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A point is one complex number of each row.
template <typename T>
struct Point {
  static constexpr hn::ScalableTag<T> kTag{};
  static constexpr int64_t kLanes = hn::MaxLanes(kTag);
  static constexpr int64_t kSize = 2 * kLanes;

  static HWY_INLINE Point Load(const T* from) {
    return {hn::Load(kTag, from), hn::Load(kTag, from + kLanes)};
  }
  HWY_INLINE void Store(T* to) const {
    hn::Store(real, kTag, to);
    hn::Store(imag, kTag, to + kLanes);
  }
  HWY_INLINE Point operator+(Point b) const { return {real + b.real, imag + b.imag}; }
  HWY_INLINE Point operator-(Point b) const { return {real - b.real, imag - b.imag}; }
  HWY_INLINE Point operator*(std::complex<T> factor) const {
    const auto c = hn::Set(kTag, factor.real());
    const auto s = hn::Set(kTag, factor.imag());
    return {hn::NegMulAdd(imag, s, real * c), hn::MulAdd(real, s, imag * c)};
  }
  HWY_INLINE Point TimesI() const { return {hn::Neg(imag), real}; }

  hn::Vec<hn::ScalableTag<T>> real;
  hn::Vec<hn::ScalableTag<T>> imag;
};

// A butterfly transforms points that are `stride` apart, after it has multiplied point q by the
// twiddle factor roots[q * turn].
template <typename T>
HWY_INLINE void Butterfly4(const std::complex<T>* roots, int64_t turn, bool inverse, T* at,
                           int64_t stride) {
  const Point<T> a = Point<T>::Load(at);
  const Point<T> b = Point<T>::Load(at + stride) * roots[turn];
  const Point<T> c = Point<T>::Load(at + 2 * stride) * roots[2 * turn];
  const Point<T> d = Point<T>::Load(at + 3 * stride) * roots[3 * turn];
  const Point<T> turned = (b - d).TimesI();
  ((a + c) + (b + d)).Store(at);
  ((a + c) - (b + d)).Store(at + 2 * stride);
  ((a - c) + turned).Store(at + (inverse ? 1 : 3) * stride);
  ((a - c) - turned).Store(at + (inverse ? 3 : 1) * stride);
}

// The root of this transform is roots[step].
template <typename T>
HWY_INLINE void Butterfly(const std::complex<T>* roots, int64_t turn, int64_t radix, int64_t step,
                          T* at, int64_t stride) {
  Point<T> terms[kMaxRadix];
  terms[0] = Point<T>::Load(at);
  for (int64_t q = 1; q < radix; ++q) terms[q] = Point<T>::Load(at + q * stride) * roots[q * turn];
  for (int64_t k = 0; k < radix; ++k) {
    Point<T> sum = terms[0];
    for (int64_t q = 1, power = k; q < radix; ++q, power += power + k < radix ? k : k - radix)
      sum = sum + terms[q] * roots[power * step];
    sum.Store(at + k * stride);
  }
}

// Each stage joins `radix` transforms of `done` points, by decimation in time.
template <typename T>
void Transform(const LaneFft<T>& fft, T* points) {
  const int64_t length = std::ssize(fft.roots);
  const std::complex<T>* roots = fft.roots.data();
  const bool inverse = roots[1].imag() > 0;
  for (int64_t done = 1; const int64_t radix : fft.radices) {
    const int64_t stride = done * Point<T>::kSize;
    const int64_t groups = length / done / radix;
    for (int64_t group = 0; group < groups; ++group) {
      T* at = points + group * radix * stride;
      for (int64_t j = 0; j < done; ++j, at += Point<T>::kSize) {
        radix == 4 ? Butterfly4(roots, j * groups, inverse, at, stride)
                   : Butterfly(roots, j * groups, radix, length / radix, at, stride);
      }
    }
    done *= radix;
  }
}

}  // namespace

auto Transforms() {
  return std::tuple(std::pair(&Transform<float>, Point<float>::kLanes),
                    std::pair(&Transform<double>, Point<double>::kLanes));
}

}  // namespace tensorweir::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tensorweir::cpu {

HWY_EXPORT(Transforms);

std::vector<int64_t> RadicesOf(int64_t length) {
  std::vector<int64_t> radices;
  for (; length % 4 == 0; length /= 4) radices.push_back(4);
  for (int64_t factor = 2; factor <= kMaxRadix; ++factor) {
    for (; length % factor == 0; length /= factor) radices.push_back(factor);
  }
  return length == 1 ? radices : std::vector<int64_t>();
}

template <typename T>
LaneFft<T>::LaneFft(const ir::Fft& fft) : radices(RadicesOf(fft.length)) {
  constexpr size_t kWhich = std::is_same_v<T, float> ? 0 : 1;
  std::tie(transform, lanes) = std::get<kWhich>(HWY_DYNAMIC_DISPATCH(Transforms)());
  const double angle = (fft.inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(fft.length);
  for (int64_t i = 0; i < fft.length; ++i) {
    roots.emplace_back(std::polar(1.0, angle * static_cast<double>(i)));
    // A term's place has the digits of its index in reverse.
    int64_t place = 0;
    for (int64_t rest = i; const int64_t radix : std::views::reverse(radices)) {
      place = place * radix + rest % radix;
      rest /= radix;
    }
    places.push_back(static_cast<int32_t>(place));
  }
}

template struct LaneFft<float>;
template struct LaneFft<double>;

}  // namespace tensorweir::cpu
#endif
