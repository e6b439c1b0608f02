// Fourier transforms. Short rows are transformed side by side in the lanes of vectors, and long
// ones by Eigen's FFT. Lengths with a large prime factor go through Bluestein's algorithm. The
// choice depends on the length alone, so that a row's result does not depend on its batch.
#include <algorithm>
#include <bit>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "base/account.h"
#include "kernels/cpu/linalg/kernels.h"
#include "kernels/cpu/linalg/lane_fft.h"

namespace tensorweir::cpu {
namespace {

// A vector of longer rows would not stay in the L2 cache.
constexpr int64_t kMaxLaneLength = 8192;

int64_t ConvolutionLength(int64_t length) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * length)));
}

// Each transform below serves one thread. `In` and `Out` are T or std::complex<T>.
template <typename T>
class Direct {
 public:
  explicit Direct(const ir::Fft& fft) : fft_(fft) {}

  template <typename In, typename Out>
  void Run(const In* signal, Out* result) {
    if constexpr (ComplexType<In>) {
      if (fft_.inverse) return eigen_.inv(result, signal, fft_.length);
    }
    if constexpr (ComplexType<Out>) eigen_.fwd(result, signal, fft_.length);
  }

 private:
  using Eigen = ::Eigen::FFT<T>;
  const ir::Fft fft_;
  Eigen eigen_{{}, static_cast<Eigen::Flag>(Eigen::Unscaled | Eigen::HalfSpectrum)};
};

// Bluestein's algorithm makes the transform a convolution, whose length can be a power of two.
template <typename T>
class Bluestein {
 public:
  explicit Bluestein(const ir::Fft& fft)
      : length_(fft.length),
        chirp_(length_),
        filter_(ConvolutionLength(length_)),
        signal_(filter_.size()),
        spectrum_(filter_.size()) {
    const double angle = (fft.inverse ? 1 : -1) * std::numbers::pi / static_cast<double>(length_);
    for (int64_t i = 0; i < length_; ++i) {
      chirp_[i] = Complex(std::polar(1.0, angle * static_cast<double>(i * i % (2 * length_))));
      signal_[i] = signal_[(signal_.size() - i) % signal_.size()] = std::conj(chirp_[i]);
    }
    eigen_.fwd(filter_, signal_);
  }

  template <typename In, typename Out>
  void Run(const In* signal, Out* result) {
    const int64_t half = length_ / 2 + 1;
    for (int64_t i = 0; i < length_; ++i) {
      const bool is_mirrored = !ComplexType<Out> && i >= half;
      signal_[i] = chirp_[i] * (is_mirrored ? std::conj(signal[length_ - i]) : Complex(signal[i]));
    }
    std::fill(signal_.begin() + length_, signal_.end(), Complex());
    eigen_.fwd(spectrum_, signal_);
    for (size_t i = 0; i < spectrum_.size(); ++i) spectrum_[i] *= filter_[i];
    eigen_.inv(signal_, spectrum_);
    for (int64_t i = 0; i < (ComplexType<In> ? length_ : half); ++i)
      result[i] = Convert<Out>(signal_[i] * chirp_[i]);
  }

 private:
  using Complex = std::complex<T>;
  const int64_t length_;
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_;
  std::vector<Complex> signal_;
  std::vector<Complex> spectrum_;
  Eigen::FFT<T> eigen_;
};

// `points` bounds how many complex numbers one Transform holds, with Eigen's tables.
template <typename Transform, typename In, typename Out>
KernelOr TransformRows(const ir::Fft& fft, const ir::Call& call, int64_t points) {
  return KernelFrom([fft, input = call.inputs[0].layout, width = call.outputs[0].layout.shape[1],
                     bytes = points * 2 * SizeOf(PartType(call.inputs[0].dtype)),
                     cost = ir::EstimateCost(call)](
                        void* const* args, const ir::KernelContext& context) -> absl::Status {
    const int64_t rows = input.shape[0];
    Charge tables;
    RETURN_IF_ERROR(tables.Add(std::min<int64_t>(rows, context.threads) * bytes));
    return context.RunTasks(rows, cost, 0, [&](ir::KernelTask& task) {
      Transform transform(fft);
      for (int64_t row = task.first; row < task.last; ++row) {
        transform.Run(static_cast<const In*>(args[0]) + input.offset + row * input.shape[1],
                      static_cast<Out*>(args[1]) + row * width);
        task.Poll(cost / static_cast<double>(rows));
      }
    });
  });
}

// A real signal is transformed as a complex one.
template <typename T, typename In, typename Out>
class LaneKernel final : public ir::Kernel {
 public:
  LaneKernel(const ir::Fft& fft, const ir::Call& call)
      : fft_(fft),
        length_(fft.length),
        input_(call.inputs[0].layout),
        width_(call.outputs[0].layout.shape[1]),
        cost_(ir::EstimateCost(call) / 4) {}

  absl::Status Run(void* const* args, const ir::KernelContext& context) const override {
    const int64_t rows = input_.shape[0];
    const int64_t vectors = CeilDiv(rows, fft_.lanes);
    const int64_t size = length_ * 2 * fft_.lanes;
    return context.RunTasks(vectors, cost_, size * sizeof(T), [&](ir::KernelTask& task) {
      auto* points = reinterpret_cast<T*>(task.scratch);
      for (int64_t top = task.first * fft_.lanes; top < task.last * fft_.lanes; top += fft_.lanes) {
        const int64_t count = std::min(fft_.lanes, rows - top);
        Read(static_cast<const In*>(args[0]) + input_.offset + top * input_.shape[1], count,
             points);
        fft_.transform(fft_, points);
        Write(points, count, static_cast<Out*>(args[1]) + top * width_);
        task.Poll(cost_ / static_cast<double>(vectors));
      }
    });
  }

 private:
  // Rows that lie a power of two apart evict each other, and so do the places of neighbouring
  // terms. So this many terms of each row are transposed at a time, and points are stored whole.
  static constexpr int64_t kRun = 16;
  static constexpr int64_t kMaxLanes = kCacheLine / sizeof(T);

  void Read(const In* signal, int64_t rows, T* points) const {
    const int64_t given = input_.shape[1];
    const int64_t lanes = fft_.lanes;
    const int32_t* places = fft_.places.data();
    T run[kRun][2][kMaxLanes] = {};
    for (int64_t first = 0; first < given; first += kRun) {
      const int64_t count = std::min(kRun, given - first);
      for (int64_t row = 0; row < rows; ++row) {
        const In* terms = signal + row * given + first;
        __builtin_prefetch(terms + 2 * kRun);
        for (int64_t i = 0; i < count; ++i) {
          run[i][0][row] = std::real(terms[i]);
          if constexpr (ComplexType<In>) run[i][1][row] = terms[i].imag();
        }
      }
      for (int64_t i = 0; i < count; ++i) {
        T* point = points + 2 * lanes * places[first + i];
        std::copy_n(run[i][0], lanes, point);
        std::copy_n(run[i][1], lanes, point + lanes);
      }
    }
    // The rest of a real signal's spectrum mirrors its first half.
    for (int64_t term = given; term < length_; ++term) {
      const T* twin = points + 2 * lanes * places[length_ - term];
      T* point = points + 2 * lanes * places[term];
      std::copy_n(twin, lanes, point);
      std::transform(twin + lanes, twin + 2 * lanes, point + lanes, std::negate());
    }
  }

  void Write(const T* points, int64_t rows, Out* result) const {
    const int64_t lanes = fft_.lanes;
    for (int64_t first = 0; first < width_; first += kRun) {
      const int64_t count = std::min(kRun, width_ - first);
      for (int64_t row = 0; row < rows; ++row) {
        const T* point = points + 2 * lanes * first + row;
        Out* terms = result + row * width_ + first;
        __builtin_prefetch(terms + 2 * kRun, /*rw=*/1);
        for (int64_t i = 0; i < count; ++i, point += 2 * lanes)
          terms[i] = Convert<Out>(std::complex(point[0], point[lanes]));
      }
    }
  }

  const LaneFft<T> fft_;
  const int64_t length_;
  const Layout input_;
  const int64_t width_;
  const double cost_;
};

template <typename T, typename In, typename Out>
KernelOr ChooseAlgorithm(const ir::Fft& fft, const ir::Call& call) {
  if (RadicesOf(fft.length).empty())
    return TransformRows<Bluestein<T>, In, Out>(fft, call, 6 * ConvolutionLength(fft.length));
  if (fft.length <= kMaxLaneLength) return std::make_unique<LaneKernel<T, In, Out>>(fft, call);
  return TransformRows<Direct<T>, In, Out>(fft, call, 3 * fft.length);
}

template <typename T>
KernelOr ChooseTypes(const ir::Fft& fft, const ir::Call& call) {
  using Complex = std::complex<T>;
  if (call.inputs[0].dtype == DTypeOf<T>()) return ChooseAlgorithm<T, T, Complex>(fft, call);
  if (call.outputs[0].dtype == DTypeOf<T>()) return ChooseAlgorithm<T, Complex, T>(fft, call);
  return ChooseAlgorithm<T, Complex, Complex>(fft, call);
}

}  // namespace

KernelOr MakeKernel(const ir::Fft& fft, const ir::Call& call, int /*threads*/) {
  return PartType(call.inputs[0].dtype) == DType::kFloat32 ? ChooseTypes<float>(fft, call)
                                                           : ChooseTypes<double>(fft, call);
}

}  // namespace tensorweir::cpu
