// Conversions between types, and ops on the bits of numbers.

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using ir::Fn;

int MantissaBits(DType dtype) {
  return dtype == DType::kFloat64   ? 52
         : dtype == DType::kFloat32 ? 23
         : dtype == DType::kFloat16 ? 10
                                    : 7;
}

// Returns the same bytes as another type. Primitives never reinterpret a buffer, so this is a host
// step.
Array Reinterpret(Lowering& l, const Array& x, const TensorType& type) {
  const auto copy = [type](HostCall& call) -> absl::Status {
    ASSIGN_OR_RETURN(const Tensor result, Tensor::Allocate(type));
    std::ranges::copy(call.tensor(0).bytes(), static_cast<char*>(result.data()));
    return call.Set(result);
  };
  return l.RunOnHost(copy, {x}, {type})[0];
}

absl::Status LowerCast(Lowering& l) {
  const Array x = l.input(0);
  const auto target = l.attr<DType>("DstT");
  const int dropped = MantissaBits(x.dtype) - MantissaBits(target);
  if (!l.attr<bool>("Truncate") || !kFloatTypes.contains(x.dtype) ||
      !kFloatTypes.contains(target) || dropped <= 0)
    return l.Set(Cast(x, target));
  const DType word = x.dtype == DType::kFloat64   ? DType::kInt64
                     : x.dtype == DType::kFloat32 ? DType::kInt32
                                                  : DType::kInt16;
  const Array bits = Reinterpret(l, x, {word, x.shape()});
  const Array cut =
      Reinterpret(l, bits & ScalarLike(bits, -(int64_t{1} << dropped)), {x.dtype, x.shape()});
  return l.Set(Cast(Select(x != x, x, cut), target));
}

absl::Status BitcastShape(ShapeContext& c) {
  const int from = SizeOf(c.input(0).dtype);
  const int to = SizeOf(c.output(0).dtype);
  if (from == to || !c.shape(0).has_rank()) return SameAsInput(c);
  if (from > to) return c.SetShape(Join(c.shape(0).dims(), {from / to}));
  if (c.shape(0).rank() == 0 || !DimsAgree(c.shape(0).dim(-1), to / from))
    return c.BadShape(0, absl::StrCat("end in ", to / from));
  return c.SetShape(Head(c.shape(0).dims(), -1));
}

OpDef& Bitwise(OpRegistry& ops, const std::string& name, Fn fn) {
  return ops.Add(name + "(x: T, y: T) -> (z: T)")
      .Type("T", kIntegerTypes)
      .Shape(BroadcastInputs)
      .Lower([fn](Lowering& l) { return l.Set(Apply(fn, Inputs(l, 0, 2))); })
      .Batches(kAnyInputs);
}

void Declare(OpRegistry& ops) {
  ops.Add("Cast(x: SrcT) -> (y: DstT)")
      .Summary("Converts to `DstT`. Floats become integers by rounding toward zero.")
      .Type("SrcT", kFixedSizeTypes)
      .Type("DstT", kFixedSizeTypes)
      .Optional("Truncate", false)
      .Shape(SameAsInput)
      .Lower(LowerCast)
      .Batches(kAnyInputs)
      .Gradient([](Backprop& g) { g.Set(0, Cast(g.grad(), g.input().dtype())); });

  ops.Add("Bitcast(input: T) -> (output: type)")
      .Summary("The same bytes as another type.")
      .Type("T", kArithmeticTypes)
      .Type("type", kArithmeticTypes)
      .Shape(BitcastShape)
      .Lower([](Lowering& l) {
        return l.Set(Reinterpret(l, l.input(0), {l.inferred(0).dtype, l.output_shape()}));
      })
      .Batches(kFirstInput)
      .NoGradient();

  Bitwise(ops, "BitwiseAnd", Fn::kAnd).Summary("x & y");
  Bitwise(ops, "BitwiseOr", Fn::kOr).Summary("The bits that are set in x or in y.");
  Bitwise(ops, "BitwiseXor", Fn::kXor).Summary("x ^ y");
  Bitwise(ops, "LeftShift", Fn::kShiftLeft)
      .Summary("x << y, with y clamped to the width of the type.");
  Bitwise(ops, "RightShift", Fn::kShiftRight)
      .Summary("x >> y, with y clamped to the width of the type.");
  ops.Add("Invert(x: T) -> (y: T)")
      .Summary("~x")
      .Type("T", kIntegerTypes)
      .Shape(SameAsInput)
      .Lower(Formula([](const Array& x) { return Apply(Fn::kInvert, {x}); }))
      .Batches(kAnyInputs);
  ops.Add("PopulationCount(x: T) -> (y: uint8)")
      .Summary("How many bits are set.")
      .Type("T", kIntegerTypes)
      .Shape(SameAsInput)
      .Lower(Formula([](const Array& x) { return Apply(Fn::kPopcount, {x}); }))
      .Batches(kAnyInputs);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
