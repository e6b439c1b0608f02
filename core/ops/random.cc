// Random tensors. With the same `seed` and `seed2`, a node yields what TensorFlow's does.
#include <atomic>
#include <random>

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using Distribution = ir::Random::Distribution;

// A node's position in its Philox stream.
class Stream final : public Object {
 public:
  Stream(uint64_t seed, uint64_t seed2) : key_(seed), high_(seed2) {
    if (seed != 0 || seed2 != 0) return;
    std::random_device entropy;
    std::uniform_int_distribution<uint64_t> any;
    key_ = any(entropy);
    high_ = any(entropy);
  }

  // The state from which to draw `size` elements. TensorFlow sets 256 blocks aside for each.
  Tensor Reserve(int64_t size) {
    return Tensor::Of<uint64_t>({3}, {key_, low_.fetch_add(size * 256), high_});
  }

 private:
  uint64_t key_;
  uint64_t high_;
  std::atomic<uint64_t> low_ = 0;
};

absl::Status LowerRandom(Lowering& l, Distribution distribution) {
  const auto stream = std::static_pointer_cast<Stream>(l.State(
      [&] { return std::make_shared<Stream>(l.attr<int64_t>("seed"), l.attr<int64_t>("seed2")); }));
  const auto reserve = [stream, size = NumElements(l.output_shape())](std::span<const Value>,
                                                                      std::span<Value> outputs) {
    outputs[0].tensor = stream->Reserve(size);
    return absl::OkStatus();
  };
  const std::vector<Array> state = l.RunOnHost(reserve, {}, {{DType::kUint64, {3}}});
  return l.Set(l.emitter().Emit(ir::Random{distribution}, state,
                                {{l.attr<DType>("dtype"), l.output_shape()}})[0]);
}

OpDef& Random(OpRegistry& ops, const std::string& name, Distribution distribution) {
  return ops.Add(name + "(shape: const T) -> (output: dtype)")
      .Optional("seed", int64_t{0})
      .Optional("seed2", int64_t{0})
      .Type("dtype", kFloatTypes)
      .Type("T", kIndexTypes)
      .Has(Effect::kReads)
      .Shape([](ShapeContext& c) -> absl::Status {
        ASSIGN_OR_RETURN(const PartialShape shape, ShapeFromInput(c, 0));
        return c.SetShape(shape);
      })
      .Lower([distribution](Lowering& l) { return LowerRandom(l, distribution); });
}

void Declare(OpRegistry& ops) {
  Random(ops, "RandomUniform", Distribution::kUniform).Summary("Uniform in [0, 1).");
  Random(ops, "RandomStandardNormal", Distribution::kNormal)
      .Summary("Normal, with mean 0 and deviation 1.");
  Random(ops, "TruncatedNormal", Distribution::kTruncatedNormal)
      .Summary("Standard normal, drawn again until within (-2, 2).");
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
