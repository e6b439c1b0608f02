// The probabilities of classes, from those of one class against another. This is the second method
// of Wu, Lin and Weng (2004), with LIBSVM's rule for when to stop.

#include <cmath>

#include "core/ops/support/dims.h"
#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

constexpr int kMaxSweeps = 100;

// Fills the matrix Q whose form p'Qp the probabilities minimize.
void FillForm(const float* pairs, int64_t classes, double* form) {
  std::fill_n(form, classes * classes, 0);
  for (int64_t i = 0; i < classes; ++i) {
    for (int64_t j = i + 1; j < classes; ++j) {
      const double wins = *pairs++;
      const double loses = 1 - wins;
      form[i * classes + i] += loses * loses;
      form[j * classes + j] += wins * wins;
      form[i * classes + j] = form[j * classes + i] = -wins * loses;
    }
  }
}

// Improves each of p in turn and returns true, unless p is near enough to the minimum. `slopes` is
// scratch space for Qp.
bool Sweep(const double* form, std::span<double> p, std::span<double> slopes) {
  const int64_t classes = std::ssize(p);
  for (int64_t i = 0; i < classes; ++i)
    slopes[i] = std::inner_product(p.begin(), p.end(), form + i * classes, 0.0);
  double value = std::inner_product(p.begin(), p.end(), slopes.begin(), 0.0);
  const double tolerance = 0.005 / static_cast<double>(classes);
  if (std::ranges::all_of(slopes,
                          [&](double slope) { return std::abs(slope - value) < tolerance; }))
    return false;
  for (int64_t i = 0; i < classes; ++i) {
    const double* row = form + i * classes;
    const double change = (value - slopes[i]) / row[i];
    const double total = 1 + change;
    p[i] += change;
    value = (value + change * (change * row[i] + 2 * slopes[i])) / (total * total);
    for (int64_t j = 0; j < classes; ++j) {
      slopes[j] = (slopes[j] + change * row[j]) / total;
      p[j] /= total;
    }
  }
  return true;
}

absl::Status Couple(HostCall& call) {
  const Tensor& pairs = call.tensor(0);
  const int64_t rows = pairs.shape()[0];
  const int64_t classes = call.attr<int64_t>("classes");
  ASSIGN_OR_RETURN(Tensor result, call.Allocate({rows, classes}));
  if (rows == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(Tensor scratch, Tensor::Allocate({DType::kFloat64, {classes + 2, classes}}));
  const std::span<double> p = scratch.mutable_elements<double>().first(classes);
  const std::span<double> slopes = scratch.mutable_elements<double>().subspan(classes, classes);
  double* form = slopes.data() + classes;
  for (int64_t row = 0; row < rows; ++row) {
    FillForm(pairs.elements<float>().data() + row * pairs.shape()[1], classes, form);
    std::ranges::fill(p, 1 / static_cast<double>(classes));
    for (int sweep = 0; sweep < kMaxSweeps && Sweep(form, p, slopes); ++sweep)
      Pacer::Count(classes * classes);
    std::ranges::copy(p, result.mutable_elements<float>().begin() + row * classes);
  }
  return absl::OkStatus();
}

absl::Status CouplingShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 2));
  const int64_t classes = c.attr<int64_t>("classes");
  if (!DimsAgree(c.shape(0).dim(1), MultiplySizes(classes, classes - 1) / 2))
    return c.BadShape(0, absl::StrCat("have a column for each pair of ", classes, " classes"));
  return c.SetShape(Dims{c.shape(0).dim(0), classes});
}

void Declare(OpRegistry& ops) {
  ops.Add("PairwiseCoupling(pairs: float32) -> (probabilities: float32)")
      .Summary("Each class's probability, from those that class i beats class j, for all i < j.")
      .Required<int64_t>("classes")
      .AtLeast(2)
      .Shape(CouplingShape)
      .Lower([](Lowering& l) {
        // A sweep visits each pair twice, and a few sweeps are usual.
        return l.Compute(Couple, kTensorTypes, 8 * static_cast<double>(l.input(0).size()));
      })
      .Batches(kFirstInput);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
