// Ops that repeat elements. They lower to strides of zero, and copy only when they must.
#include "core/ops/support/containers.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

absl::Status FillShape(ShapeContext& c) {
  if (c.shape(1).rank() > 1 || (c.shape(1).is_known() && c.shape(1).size() != 1))
    return c.BadShape(1, "be a scalar");
  ASSIGN_OR_RETURN(const PartialShape shape, ShapeFromInput(c, 0));
  return c.SetShape(shape);
}

absl::Status BroadcastToShape(ShapeContext& c) {
  ASSIGN_OR_RETURN(const PartialShape shape, ShapeFromInput(c, 1));
  const absl::StatusOr<PartialShape> both = BroadcastShapes(c.shape(0), shape);
  if (!both.ok() || !both->IsCompatible(shape))
    return c.BadShape(0, absl::StrCat("broadcast to ", shape));
  return c.SetShape(shape);
}

absl::Status TileShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(1, 1));
  if (c.constant(1) == nullptr) return c.SetShape(PartialShape::OfRank(c.shape(0).rank()));
  Dims shape = c.constant(1)->ToInts();
  RETURN_IF_ERROR(c.RequireRank(0, static_cast<int>(shape.size())));
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const int64_t size = c.shape(0).dim(axis);
    if (shape[axis] < 0 || __builtin_mul_overflow(shape[axis], size, &shape[axis])) {
      return InvalidArgument("multiples ", ShapeString(c.constant(1)->ToInts()),
                             " are negative or too large");
    }
    if (size == kUnknown) shape[axis] = kUnknown;
  }
  return c.SetShape(shape);
}

absl::Status LowerTile(Lowering& l) {
  const Array x = l.input(0);
  if (NumElements(l.output_shape()) == 0)
    return l.Set(Full(l.emitter(), x.dtype, l.output_shape(), 0));
  const Dims multiples = l.constant(1).ToInts();
  Layout repeated{.offset = x.layout.offset};
  for (int axis = 0; axis < x.rank(); ++axis) {
    // Sizes of 1 are left out so that the rank stays within the limit.
    for (const auto& [size, stride] :
         {std::pair(multiples[axis], int64_t{0}), std::pair(x.dim(axis), x.layout.strides[axis])}) {
      if (size == 1) continue;
      repeated.shape.push_back(size);
      repeated.strides.push_back(stride);
    }
  }
  return l.Set(Reshape(x.WithLayout(repeated), l.output_shape()));
}

void TileGradient(Backprop& g) {
  const Expr pairs =
      Flatten(Op("Pack", {AsInts(g.input(1)), ShapeOf(g.input())}, {{"axis", int64_t{1}}}));
  g.Set(0, Op("Sum",
              {Reshape(g.grad(), pairs), Op("Range", {g.Int(0), Op("Size", {pairs}), g.Int(2)})}));
}

absl::Status ZeroContainer(HostCall& call) {
  ASSIGN_OR_RETURN(call.outputs[0], ZerosLike(call, call.inputs[0]));
  return absl::OkStatus();
}

OpDef& FilledLike(OpRegistry& ops, const std::string& name, DTypeSet types, double value) {
  return ops.Add(name + "(x: T) -> (y: T)")
      .Type("T", types)
      .Shape(SameAsInput)
      .Batches(kAnyInputs)
      .NoGradient()
      .Lower([value](Lowering& l) {
        if (l.inferred(0).dtype == DType::kVariant) return l.Rearrange(ZeroContainer);
        return l.Set(Full(l.emitter(), l.input(0).dtype, l.output_shape(), value));
      });
}

void Declare(OpRegistry& ops) {
  ops.Add("Fill(dims: const index_type, value: T) -> (output: T)")
      .Summary("A tensor of shape `dims` with `value` everywhere.")
      .Type("T", kTensorTypes)
      .Type("index_type", kIndexTypes, DType::kInt32)
      .Shape(FillShape)
      .Lower(
          [](Lowering& l) { return l.Set(BroadcastTo(Reshape(l.input(1), {}), l.output_shape())); })
      .Gradient([](Backprop& g) { g.SetUnbroadcast(1, g.grad()); })
      .Batches({.is_rowwise = [](const BatchingContext& c) { return !c.is_batched(0); },
                .shape_input = 0});
  ops.Add("BroadcastTo(input: T, shape: const Tidx) -> (output: T)")
      .Summary("Repeats a tensor along new leading dimensions and along those of size 1.")
      .Type("T", kTensorTypes)
      .Type("Tidx", kIndexTypes, DType::kInt32)
      .Shape(BroadcastToShape)
      .Lower([](Lowering& l) { return l.Set(BroadcastTo(l.input(0), l.output_shape())); })
      .Gradient([](Backprop& g) { g.SetUnbroadcast(0, g.grad()); })
      .Batches({.is_rowwise = OnlyFirstBatched, .shape_input = 1});
  ops.Add("Tile(input: T, multiples: const Tmultiples) -> (output: T)")
      .Summary("Repeats a tensor multiples[i] times along dimension i.")
      .Type("T", kTensorTypes)
      .Type("Tmultiples", kIndexTypes, DType::kInt32)
      .Shape(TileShape)
      .Lower(LowerTile)
      .Batches({.is_rowwise = OnlyFirstBatched, .shape_input = 1})
      .Gradient(TileGradient);
  FilledLike(ops, "ZerosLike", kTensorTypes | DTypeSet{DType::kVariant}, 0)
      .Summary("Zeros of the type and shape of x.");
  FilledLike(ops, "OnesLike", kFixedSizeTypes, 1).Summary("Ones of the type and shape of x.");

  ops.Add("Empty(shape: const int32) -> (output: dtype)")
      .Summary("Zeros, whether or not `init` asks for them.")
      .Type("dtype", kTensorTypes)
      .Optional("init", false)
      .Shape(ShapeFromFirstInput)
      .Lower([](Lowering& l) {
        return l.Set(Full(l.emitter(), l.inferred(0).dtype, l.output_shape(), 0));
      });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
