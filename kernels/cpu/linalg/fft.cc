// Fourier transforms, by Eigen's FFT. That takes time in proportion to the length's largest prime
// factor, so lengths with a large one go through Bluestein's algorithm.
#include <bit>
#include <numbers>
#include <unsupported/Eigen/FFT>

#include "base/account.h"
#include "kernels/cpu/linalg/kernels.h"

namespace tensorweir::cpu {
namespace {

constexpr int64_t kMaxDirectFactor = 61;

// Eigen cannot transform a single point.
bool SuitsEigen(int64_t length) {
  if (length == 1) return false;
  for (int64_t factor = 2; factor <= kMaxDirectFactor; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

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

template <typename T, typename In, typename Out>
KernelOr ChooseAlgorithm(const ir::Fft& fft, const ir::Call& call) {
  return SuitsEigen(fft.length)
             ? TransformRows<Direct<T>, In, Out>(fft, call, 3 * fft.length)
             : TransformRows<Bluestein<T>, In, Out>(fft, call, 6 * ConvolutionLength(fft.length));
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
