// The gamma and Poisson distributions. With the same seeds, a node yields what TensorFlow's does.

#include <cmath>
#include <numbers>

#include "core/ops/numeric/random_bits.h"
#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"

namespace tensorweir {
namespace {

// Each sample has this many blocks to itself.
constexpr int64_t kBlocksPerSample = 256;

// Hands out the two numbers that one block makes, last first, and then takes another block.
class Variates {
 public:
  explicit Variates(RandomBits& bits, bool is_normal = false)
      : bits_(bits), is_normal_(is_normal) {}

  double Next() {
    if (waiting_) return *std::exchange(waiting_, std::nullopt);
    const double first = bits_.NextDouble();
    const double second = bits_.NextDouble();
    waiting_ = first;
    if (!is_normal_) return second;
    // This is the Box-Muller transform.
    const double radius = std::sqrt(-2 * std::log(std::max(first, 1e-7)));
    waiting_ = radius * std::sin(2 * std::numbers::pi * second);
    return radius * std::cos(2 * std::numbers::pi * second);
  }

 private:
  RandomBits& bits_;
  const bool is_normal_;
  std::optional<double> waiting_;
};

// This is Marsaglia and Tsang's method (2000). A shape below 1 is drawn as one more, and scaled.
double DrawGamma(double shape, RandomBits& bits) {
  if (!std::isfinite(shape) || shape < 0) return shape > 0 ? shape : NAN;
  Variates uniform(bits);
  if (std::abs(shape - 1) < std::numeric_limits<double>::epsilon())
    return -std::log(1 - uniform.Next());
  Variates normal(bits, /*is_normal=*/true);
  const double d = shape + (shape < 1 ? 2.0 / 3 : -1.0 / 3);
  for (;;) {
    const double x = normal.Next();
    const double root = 1 + x * (1.0 / 3 / std::sqrt(d));
    if (root <= 0) continue;
    const double v = root * root * root;
    const double u = uniform.Next();
    if (u < 1 - 0.0331 * (x * x) * (x * x) || std::log(u) < 0.5 * x * x + d * (1 - v + std::log(v)))
      return shape < 1 ? d * v * std::pow(uniform.Next(), 1 / shape) : d * v;
  }
}

// A low rate multiplies uniform numbers, and a higher one takes Hörmann's transformed rejection
// (1993).
double DrawPoisson(double rate, RandomBits& bits) {
  if (std::isnan(rate) || rate == INFINITY) return rate;
  Variates uniform(bits);
  if (rate < 10) {
    int count = 0;
    double product = uniform.Next();
    while (product > std::exp(-rate)) {
      product *= uniform.Next();
      ++count;
    }
    return count;
  }
  const double b = 0.931 + 2.53 * std::sqrt(rate);
  const double a = -0.059 + 0.02483 * b;
  for (;;) {
    const double u = uniform.Next() - 0.5;
    const double v = uniform.Next();
    const double margin = 0.5 - std::abs(u);
    const double k = std::floor((2 * a / margin + b) * u + rate + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return k;
    if (k < 0 || (margin < 0.013 && v > margin)) continue;
    const double hat = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    int sign = 0;
    if (std::log(hat) <= -rate + k * std::log(rate) - lgamma_r(k + 1, &sign)) return k;
  }
}

// The samples of one parameter have consecutive blocks, though they lie apart in the result.
// The parameters are the last input. A stateless op has a key and a counter before them.
absl::Status LowerSampling(Lowering& l, double (*draw)(double, RandomBits&)) {
  const TensorType type{DType::kFloat64, l.output_shape()};
  const auto stream = RandomStream::IsUsedBy(l.node()) ? StreamOf(l) : nullptr;
  std::vector<Array> inputs = {Cast(l.input(l.num_inputs() - 1), DType::kFloat64)};
  if (stream == nullptr) inputs.push_back(Concat(Inputs(l, 1, 3), 0));
  const auto fill = [=](HostCall& call) -> absl::Status {
    ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(type));
    const Tensor state =
        stream ? stream->Reserve(result.size() * kBlocksPerSample) : call.tensor(1);
    const std::span<const double> parameters = call.tensor(0).elements<double>();
    const int64_t count = std::ssize(parameters);
    for (int64_t i = 0; double& sample : result.mutable_elements<double>()) {
      RandomBits bits(state, (i % count * (result.size() / count) + i / count) * kBlocksPerSample);
      sample = draw(parameters[i++ % count], bits);
      Pacer::Count(64);
    }
    return call.Set(result);
  };
  return SetResult(l, l.RunOnHost(fill, inputs, {type})[0]);
}

OpDef& Sampler(OpRegistry& ops, const std::string& signature) {
  return ops.Add(signature)
      .Type("S", kIndexTypes)
      .Optional("seed", int64_t{0})
      .Optional("seed2", int64_t{0})
      .Has(Effect::kReads)
      .Shape([](ShapeContext& c) -> absl::Status {
        ASSIGN_OR_RETURN(const PartialShape each, ShapeFromInput(c, 0));
        if (!each.has_rank() || !c.shape(1).has_rank()) return absl::OkStatus();
        return c.SetShape(Join(each.dims(), c.shape(1).dims()));
      });
}

OpDef& KeyedSampler(OpRegistry& ops, const std::string& signature) {
  return ops.Add(signature)
      .Type("shape_dtype", kIndexTypes, DType::kInt32)
      .Shape([](ShapeContext& c) -> absl::Status {
        for (const int i : {1, 2}) {
          if (!c.shape(i).IsCompatible(Dims{i})) return c.BadShape(i, absl::StrCat("be [", i, "]"));
        }
        RETURN_IF_ERROR(ShapeFromFirstInput(c));
        const int last = c.num_inputs() - 1;
        const PartialShape& whole = c.output(0).shape;
        const int rank = c.shape(last).rank();
        if (!whole.has_rank() || rank == kUnknown ||
            (rank <= whole.rank() &&
             c.shape(last).IsCompatible(Tail(whole.dims(), whole.rank() - rank))))
          return absl::OkStatus();
        return c.BadShape(last, absl::StrCat("be the end of ", whole));
      });
}

void DeclareStateless(OpRegistry& ops) {
  const std::string keyed = "(shape: const shape_dtype, key: uint64, counter: uint64, ";
  KeyedSampler(ops,
               "StatelessRandomGammaV3" + keyed + "alg: int32, alpha: dtype) -> (output: dtype)")
      .Summary("Samples of the gamma distribution. `shape` ends in that of `alpha`.")
      .Type("dtype", kFloatTypes)
      .Lower([](Lowering& l) {
        Ensure(
            (l.input(3) == ScalarLike(l.input(3), 1)) | (l.input(3) == ScalarLike(l.input(3), 3)),
            "'alg' must be 1 (Philox) or 3 (any)");
        return LowerSampling(l, DrawGamma);
      })
      .Gradient([](Backprop& g) {
        g.SetUnbroadcast(4, g.grad() * Op("RandomGammaGrad", {g.input(4), g.output()}));
      });
  KeyedSampler(ops, "KeyedRandomPoisson" + keyed + "lam: Rtype) -> (output: dtype)")
      .Summary("StatelessRandomPoisson, from a Philox key and counter.")
      .Type("Rtype", kFloatTypes | kIndexTypes)
      .Type("dtype", kFloatTypes | kIndexTypes)
      .Lower([](Lowering& l) { return LowerSampling(l, DrawPoisson); })
      .NoGradient();

  const auto seeded = [&](const std::string& name, const std::string& parameter) -> OpDef& {
    return ops.Add(name + "(shape: T, seed: Tseed, " + parameter + ") -> (output: dtype)")
        .Type("T", kIndexTypes)
        .Type("Tseed", kIndexTypes, DType::kInt64);
  };
  seeded("StatelessRandomGammaV2", "alpha: dtype")
      .Summary("StatelessRandomGammaV3, from a seed.")
      .Type("dtype", kFloatTypes)
      .Expands([](GraphBuilder& b, const Node&, const std::vector<Expr>& x) {
        const Expr key = Op("StatelessRandomGetKeyCounter", {x[1]});
        return std::vector{Op("StatelessRandomGammaV3",
                              {x[0], key, key.output(1), b.Scalar(DType::kInt32, 1), x[2]})};
      });
  seeded("StatelessRandomPoisson", "lam: Rtype")
      .Summary("Samples of the Poisson distribution. `shape` ends in that of `lam`.")
      .Type("Rtype", kFloatTypes | kIndexTypes)
      .Type("dtype", kFloatTypes | kIndexTypes)
      .Expands([](GraphBuilder&, const Node& node, const std::vector<Expr>& x) {
        const Expr key = Op("StatelessRandomGetKeyCounter", {x[1]});
        return std::vector{Op("KeyedRandomPoisson", {x[0], key, key.output(1), x[2]},
                              {{"dtype", node.attr<DType>("dtype")}})};
      });
}

void Declare(OpRegistry& ops) {
  DeclareStateless(ops);
  Sampler(ops, "RandomGamma(shape: const S, alpha: T) -> (output: T)")
      .Summary("Samples of the gamma distribution for each `alpha`, whose axes follow `shape`.")
      .Type("T", kFloatTypes)
      .Lower([](Lowering& l) { return LowerSampling(l, DrawGamma); })
      .Gradient([](Backprop& g) {
        g.SetUnbroadcast(1, g.grad() * Op("RandomGammaGrad", {g.input(1), g.output()}));
      });
  const auto poisson = [&](const std::string& signature) -> OpDef& {
    return Sampler(ops, signature)
        .Summary("Samples of the Poisson distribution for each `rate`, whose axes follow `shape`.")
        .Lower([](Lowering& l) { return LowerSampling(l, DrawPoisson); })
        .NoGradient();
  };
  poisson("RandomPoisson(shape: const S, rate: dtype) -> (output: dtype)")
      .Type("dtype", kFloatTypes);
  poisson("RandomPoissonV2(shape: const S, rate: R) -> (output: dtype)")
      .Type("R", kFloatTypes | kIndexTypes, DType::kFloat64)
      .Type("dtype", kFloatTypes | kIndexTypes, DType::kInt64);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
