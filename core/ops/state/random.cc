// Random tensors. With the same seeds, or key and counter, a node yields what TensorFlow's does.

#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"
#include "core/ops/support/random_stream.h"

namespace tensorweir {
namespace {

using Distribution = ir::Random::Distribution;

// TensorFlow sets this many blocks aside for each element.
constexpr int64_t kBlocksPerElement = 256;

Array NextState(Lowering& l, int64_t blocks) {
  const auto stream = std::static_pointer_cast<RandomStream>(
      l.State([&] { return std::make_shared<RandomStream>(l.node()); }));
  return l.RunOnHost([stream, blocks](HostCall& call) { return call.Set(stream->Reserve(blocks)); },
                     {}, {{DType::kUint64, {3}}})[0];
}

Array Draw(Distribution distribution, const Array& state, DType dtype, const Dims& shape) {
  return state.emitter->Emit(ir::Random{distribution}, {Packed(state)}, {{dtype, shape}})[0];
}

// Seeds may be small or alike, so one Philox block of them makes the key and the counter.
Array StateOfSeed(const Array& seed) {
  Emitter& emitter = *seed.emitter;
  const Array fixed_key = emitter.Constant(Tensor::Of<uint64_t>({1}, {0x02461E293EC8F720}));
  const Array mixed = Draw(Distribution::kBits, Concat({fixed_key, Cast(seed, DType::kUint64)}, 0),
                           DType::kUint64, {2});
  return Concat(
      {Slice(mixed, 0, 0, 1), Full(emitter, DType::kUint64, {1}, 0), Slice(mixed, 0, 1, 1)}, 0);
}

// Says where an op's state comes from.
enum class Source : uint8_t { kStream, kSeed, kKeyAndCounter };

absl::Status CheckAlgorithm(const ShapeContext& c, int input) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> algorithm, IntegerInput(c, input));
  REQUIRE(algorithm.value_or(1) == 1 || algorithm == 3, "'alg' is ", *algorithm,
          ", but must be 1 (Philox) or 3 (any)");
  return absl::OkStatus();
}

absl::Status CheckSource(const ShapeContext& c, Source source, int first) {
  if (source == Source::kStream) return absl::OkStatus();
  const Dims needed = {source == Source::kSeed ? 2 : 1};
  if (!c.shape(first).IsCompatible(needed)) return c.BadShape(first, "be " + ShapeString(needed));
  if (source == Source::kSeed) return absl::OkStatus();
  RETURN_IF_ERROR(c.RequireRank(first + 1, 1));
  if (c.shape(first + 1).size() == 0 || c.shape(first + 1).size() == 1)
    return c.BadShape(first + 1, "have at least 2 elements");
  return CheckAlgorithm(c, first + 2);
}

Array StateOf(Lowering& l, Source source, int first, int64_t blocks) {
  if (source == Source::kStream) return NextState(l, blocks);
  return source == Source::kSeed ? StateOfSeed(l.input(first))
                                 : Concat({l.input(first), Slice(l.input(first + 1), 0, 0, 2)}, 0);
}

OpDef& Sourced(OpRegistry& ops, Source source, const std::string& head, const std::string& tail) {
  if (source == Source::kKeyAndCounter)
    return ops.Add(head + ", key: uint64, counter: uint64, alg: const int32" + tail);
  if (source == Source::kSeed)
    return ops.Add(head + ", seed: Tseed" + tail).Type("Tseed", kIndexTypes, DType::kInt64);
  return ops.Add(head + tail)
      .Optional("seed", int64_t{0})
      .Optional("seed2", int64_t{0})
      .Has(Effect::kReads);
}

// With `bounds`, the last two inputs give a range for integers.
OpDef& Filler(OpRegistry& ops, Source source, const std::string& name, Distribution distribution,
              const std::string& type, bool bounds = false) {
  const std::string shape_type = source == Source::kKeyAndCounter ? "Tshape" : "T";
  return Sourced(ops, source, name + "(shape: const " + shape_type,
                 (bounds ? ", minval: " + type + ", maxval: " + type : "") +
                     ") -> (output: " + type + ")")
      .Type(shape_type, kIndexTypes, DType::kInt32)
      .Shape([=](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(CheckSource(c, source, 1));
        for (int i = c.num_inputs() - 2; bounds && i < c.num_inputs(); ++i)
          RETURN_IF_ERROR(c.RequireRank(i, 0));
        return ShapeFromFirstInput(c);
      })
      .Lower([=](Lowering& l) {
        const int64_t size = NumElements(l.output_shape());
        const Array state = StateOf(l, source, 1, size * kBlocksPerElement);
        if (!bounds || size == 0)
          return l.Set(Draw(distribution, state, l.inferred(0).dtype, l.output_shape()));
        const Array low = l.input(l.num_inputs() - 2);
        const Array high = l.input(l.num_inputs() - 1);
        Ensure(low < high, "'minval' must be less than 'maxval'");
        const DType word = SizeOf(low.dtype) == 8 ? DType::kUint64 : DType::kUint32;
        return l.Set(low +
                     Cast(Apply(ir::Fn::kMod, {Draw(distribution, state, word, l.output_shape()),
                                               Cast(high - low, word)}),
                          low.dtype));
      });
}

// Shuffles [0, n] by the Fisher-Yates method, given n random words.
absl::Status Permute(HostCall& call) {
  const std::span<const uint32_t> words = call.tensor(0).elements<uint32_t>();
  ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate({DType::kInt64, {std::ssize(words) + 1}}));
  const std::span<int64_t> order = result.mutable_elements<int64_t>();
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = 0; i < words.size(); ++i) {
    std::swap(order[i], order[i + words[i] % (order.size() - i)]);
    Pacer::Count(Pacer::kLookup);
  }
  return call.Set(result);
}

void Shuffle(OpRegistry& ops, Source source, const std::string& name) {
  Sourced(ops, source, name + "(value: T", ") -> (output: T)")
      .Summary("The rows in random order.")
      .Type("T", kTensorTypes)
      .NoGradient()
      .Shape([=](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(CheckSource(c, source, 1));
        return SameAsInput(c);
      })
      .Lower([=](Lowering& l) {
        const Array x = l.input(0);
        if (x.size() <= 1 || x.dim(0) <= 1) return l.Set(x);
        const Array words =
            Draw(Distribution::kBits, StateOf(l, source, 1, CeilDiv(x.dim(0) - 1, 4)),
                 DType::kUint32, {x.dim(0) - 1});
        return l.Set(Gather(x, 0, l.RunOnHost(Permute, {words}, {{DType::kInt64, {x.dim(0)}}})[0]));
      });
}

absl::Status LowerMultinomial(Lowering& l, Source source) {
  const Array logits = Cast(l.input(0), DType::kFloat64);
  const Dims& shape = l.output_shape();
  const int64_t reserved =
      shape[0] * CeilDiv(shape[1], 4) * 4 * (l.input(0).dtype == DType::kFloat64 ? 2 : 1);
  const Array uniform =
      Draw(Distribution::kUniform, StateOf(l, source, 2, reserved * kBlocksPerElement),
           DType::kFloat64, shape);
  const Array finite = Select(IsFinite(logits), logits, -std::numeric_limits<double>::infinity());
  const Array totals =
      Scan(ir::Fn::kAdd,
           Select(IsFinite(logits), Exp(finite - Reduce(ir::Reduction::kMax, finite, {1})), 0), 1);
  return SetResult(l, SearchSorted(totals, uniform * Slice(totals, 1, logits.dim(1) - 1, 1),
                                   /*inclusive=*/true));
}

void Multinomial(OpRegistry& ops, Source source, const std::string& name) {
  Sourced(ops, source, name + "(logits: T, num_samples: const int32", ") -> (output: output_dtype)")
      .Summary("For each row, classes drawn with the softmax of its logits.")
      .Type("T", kNumberTypes)
      .Type("output_dtype", kIndexTypes, DType::kInt64)
      .Shape([=](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(CheckSource(c, source, 2));
        RETURN_IF_ERROR(c.RequireRank(0, 2));
        ASSIGN_OR_RETURN(const std::optional<int64_t> count, IntegerInput(c, 1));
        REQUIRE(count.value_or(0) >= 0 && c.shape(0).dim(1) != 0,
                "needs at least one class, and a 'num_samples' that is not negative");
        return c.SetShape(Dims{c.shape(0).dim(0), count.value_or(kUnknown)});
      })
      .Lower([=](Lowering& l) { return LowerMultinomial(l, source); });
}

// A tf.random.Generator keeps its state in a variable: the counter's two halves, and the key.
absl::Status LowerReadAndSkip(Lowering& l) {
  ASSIGN_OR_RETURN(const Array state, l.Read(0, DType::kInt64));
  REQUIRE(state.shape() == Dims{3}, "the variable must have shape [3], not ",
          ShapeString(state.shape()));
  const auto word = [&](int i) { return Cast(Slice(state, 0, i, 1), DType::kUint64); };
  const Array low = word(0) + l.input(2) * kBlocksPerElement;
  const Array high = word(1) + Cast(low < word(0), DType::kUint64);
  l.Write(0, Cast(Concat({low, high, word(2)}, 0), DType::kInt64));
  return l.Set(state);
}

void Declare(OpRegistry& ops) {
  using enum Distribution;
  using enum Source;
  constexpr DTypeSet kWords = kIndexTypes | DTypeSet{DType::kUint32, DType::kUint64};
  const auto floats = [&](Distribution distribution, const std::string& stateful,
                          const std::string& stateless, const std::string& summary) {
    for (const auto& [source, name] : {std::pair(kStream, stateful), std::pair(kSeed, stateless),
                                       std::pair(kKeyAndCounter, stateless + "V2")}) {
      Filler(ops, source, name, distribution, "dtype")
          .Summary(summary)
          .Type("dtype", kFloatTypes, source == kStream ? DType::kInvalid : DType::kFloat32);
    }
  };
  floats(kUniform, "RandomUniform", "StatelessRandomUniform", "Uniform in [0, 1).");
  floats(kNormal, "RandomStandardNormal", "StatelessRandomNormal",
         "Normal, with mean 0 and deviation 1.");
  floats(kTruncatedNormal, "TruncatedNormal", "StatelessTruncatedNormal",
         "Standard normal, drawn again until within (-2, 2).");

  const std::string in_range = "Uniform integers in [minval, maxval).";
  Filler(ops, kStream, "RandomUniformInt", kBits, "Tout", /*bounds=*/true)
      .Summary(in_range)
      .Type("Tout", kIndexTypes);
  for (const auto& [source, version] : {std::pair(kSeed, ""), std::pair(kKeyAndCounter, "V2")}) {
    Filler(ops, source, std::string("StatelessRandomUniformInt") + version, kBits, "dtype",
           /*bounds=*/true)
        .Summary(in_range)
        .Type("dtype", kWords);
    Filler(ops, source, std::string("StatelessRandomUniformFullInt") + version, kBits, "dtype")
        .Summary("Random bits.")
        .Type("dtype", kWords, DType::kUint64);
  }
  Shuffle(ops, kStream, "RandomShuffle");
  Shuffle(ops, kKeyAndCounter, "StatelessShuffle");
  Multinomial(ops, kStream, "Multinomial");
  Multinomial(ops, kSeed, "StatelessMultinomial");

  ops.Add("StatelessRandomGetKeyCounter(seed: Tseed) -> (key: uint64, counter: uint64)")
      .Summary("The Philox key and counter for a seed.")
      .Type("Tseed", kIndexTypes, DType::kInt64)
      .Shape([](ShapeContext& c) {
        c.output(0).shape = Dims{1};
        c.output(1).shape = Dims{2};
        return CheckSource(c, kSeed, 0);
      })
      .Lower([](Lowering& l) -> absl::Status {
        const Array state = StateOfSeed(l.input(0));
        RETURN_IF_ERROR(l.Set(Slice(state, 0, 0, 1)));
        return l.Set(Slice(state, 0, 1, 2), 1);
      });

  ops.Add("RngReadAndSkip(resource: resource, alg: const int32, delta: uint64) -> (value: int64)")
      .Summary("A generator's state, before it is advanced past `delta` numbers.")
      .Has(Effect::kWrites)
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(CheckAlgorithm(c, 1));
        RETURN_IF_ERROR(c.RequireRank(2, 0));
        return c.SetShape(Dims{3});
      })
      .Lower(LowerReadAndSkip);

  ops.Add("StatelessRandomGetAlg() -> (alg: int32)")
      .Summary("1, which stands for Philox.")
      .Shape([](ShapeContext& c) { return SetInts(c, {}, {1}); })
      .Lower(EmitInferredValues);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
