// Cooley and Tukey's mixed-radix FFT of several rows at once, one in each lane of the vectors.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

#include "kernels/ir/primitive.h"

namespace tensorweir::cpu {

// A transform takes time in proportion to each prime factor of its length, up to this one.
inline constexpr int64_t kMaxRadix = 61;

// Returns the factors of the stages, or nothing if the length is 1 or has a larger prime factor.
std::vector<int64_t> RadicesOf(int64_t length);

// The length must have radices. `T` is float or double.
template <typename T>
struct LaneFft {
  explicit LaneFft(const ir::Fft& fft);

  // Transforms `points`, which is aligned and dense [length, 2, lanes], in place. Each point has
  // the real parts and then the imaginary ones. Term i of the input must be at places[i].
  void (*transform)(const LaneFft& fft, T* points);
  int64_t lanes;
  std::vector<int64_t> radices;
  std::vector<int32_t> places;
  std::vector<std::complex<T>> roots;  // These are the powers of the transform's root of unity.
};

}  // namespace tensorweir::cpu
