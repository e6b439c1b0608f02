// Ops whose results follow from shapes alone, and so cost nothing at run time.
#include "core/ops/support/containers.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

// The compiler takes each variant for a scalar, so only the graph can tell a vector of them.
const PartialShape& ShapeOfInput(const ShapeContext& c, int input) {
  return c.input(input).dtype == DType::kVariant ? c.node().inputs[input].info().shape
                                                 : c.shape(input);
}

absl::Status ShapesOfInputs(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    const PartialShape& shape = ShapeOfInput(c, i);
    const Dims length = {shape.rank()};
    RETURN_IF_ERROR(shape.is_known() ? SetInts(c, length, shape.dims(), i) : c.SetShape(length, i));
  }
  return absl::OkStatus();
}

// Returns a lowering that emits what the shape rule worked out. If that lacked the shape of some
// variants, `describe` makes each output from its input's shape, during the run.
OpDef::LowerRule FromShapes(Tensor (*describe)(DType dtype, const Dims& shape)) {
  return [describe](Lowering& l) {
    const auto is_known = [&](int i) { return static_cast<bool>(l.inferred(i).constant); };
    if (std::ranges::all_of(std::views::iota(0, l.num_outputs()), is_known))
      return EmitInferredValues(l);
    return l.Compute([describe](HostCall& call) {
      for (size_t i = 0; i < call.inputs.size(); ++i) {
        const auto* batch = dynamic_cast<const VariantBatch*>(call.inputs[i].object.get());
        call.outputs[i].tensor =
            describe(call.node.outputs[i].dtype, batch ? Dims{std::ssize(batch->items)} : Dims{});
      }
      return absl::OkStatus();
    });
  };
}

Tensor SizesOf(DType dtype, const Dims& shape) { return Tensor::Vector(dtype, shape); }
Tensor CountOf(DType dtype, const Dims& shape) {
  return Tensor::Scalar(dtype, static_cast<double>(NumElements(shape)));
}
Tensor RankOf(DType dtype, const Dims& shape) {
  return Tensor::Scalar(dtype, static_cast<double>(shape.size()));
}

absl::Status ScalarIfKnown(ShapeContext& c, int64_t value) {
  return value == kUnknown ? ScalarShape(c) : SetInts(c, {}, {value});
}

absl::Status BroadcastAxes(ShapeContext& c) {
  for (int i : {0, 1}) {
    RETURN_IF_ERROR(c.RequireRank(i, 1));
    RETURN_IF_ERROR(c.SetShape(PartialShape::OfRank(1), i));
  }
  if (c.constant(0) == nullptr || c.constant(1) == nullptr) return absl::OkStatus();
  const Dims shapes[] = {c.constant(0)->ToInts(), c.constant(1)->ToInts()};
  ASSIGN_OR_RETURN(const PartialShape whole, BroadcastShapes(shapes[0], shapes[1]));
  for (int i : {0, 1}) {
    // As in TensorFlow, axes of size 1 are listed too, unless the two shapes are the same.
    Dims axes;
    const int added = whole.rank() - static_cast<int>(shapes[i].size());
    for (int axis = 0; axis < whole.rank() && shapes[0] != shapes[1]; ++axis) {
      if (axis < added || shapes[i][axis - added] == 1) axes.push_back(axis);
    }
    RETURN_IF_ERROR(SetInts(c, {std::ssize(axes)}, axes, i));
  }
  return absl::OkStatus();
}

void Declare(OpRegistry& ops) {
  ops.Add("Shape(input: T) -> (output: out_type)")
      .Summary("The size of each dimension.")
      .Type("T", kAllTypes)
      .TakesObjects()
      .Type("out_type", kIndexTypes, DType::kInt32)
      .Shape(ShapesOfInputs)
      .Lower(FromShapes(SizesOf));
  ops.Add("ShapeN(input: N * T) -> (output: N * out_type)")
      .Summary("The shape of each input.")
      .Type("T", kAllTypes)
      .TakesObjects()
      .Type("out_type", kIndexTypes, DType::kInt32)
      .Shape(ShapesOfInputs)
      .Lower(FromShapes(SizesOf));
  ops.Add("Size(input: T) -> (output: out_type)")
      .Summary("The number of elements.")
      .Type("T", kAllTypes)
      .TakesObjects()
      .Type("out_type", kIndexTypes, DType::kInt32)
      .Shape([](ShapeContext& c) { return ScalarIfKnown(c, ShapeOfInput(c, 0).size()); })
      .Lower(FromShapes(CountOf));
  ops.Add("Rank(input: T) -> (output: int32)")
      .Summary("The number of dimensions.")
      .Type("T", kAllTypes)
      .TakesObjects()
      .Shape([](ShapeContext& c) { return ScalarIfKnown(c, ShapeOfInput(c, 0).rank()); })
      .Lower(FromShapes(RankOf));
  ops.Add("BroadcastGradientArgs(s0: const T, s1: const T) -> (r0: T, r1: T)")
      .Summary("For each of two shapes, the axes to sum over to undo their broadcast.")
      .Type("T", kIndexTypes, DType::kInt32)
      .Shape(BroadcastAxes)
      .Lower(EmitInferredValues);

  ops.Add("BroadcastArgs(s0: const T, s1: const T) -> (r0: T)")
      .Summary("The shape that two shapes broadcast to.")
      .Type("T", kIndexTypes, DType::kInt32)
      .Shape([](ShapeContext& c) -> absl::Status {
        for (int i : {0, 1}) RETURN_IF_ERROR(c.RequireRank(i, 1));
        if (c.constant(0) == nullptr || c.constant(1) == nullptr)
          return c.SetShape(PartialShape::OfRank(1));
        ASSIGN_OR_RETURN(const PartialShape both,
                         BroadcastShapes(c.constant(0)->ToInts(), c.constant(1)->ToInts()));
        return SetInts(c, {both.rank()}, both.dims());
      })
      .Lower(EmitInferredValues);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
