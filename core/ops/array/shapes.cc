// Ops whose results follow from shapes alone, and so cost nothing at run time.
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

absl::Status ShapesOfInputs(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    const Dims length = {c.shape(i).rank()};
    RETURN_IF_ERROR(c.shape(i).is_known() ? SetInts(c, length, c.shape(i).dims(), i)
                                          : c.SetShape(length, i));
  }
  return absl::OkStatus();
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
      .Lower(EmitInferredValues);
  ops.Add("ShapeN(input: N * T) -> (output: N * out_type)")
      .Summary("The shape of each input.")
      .Type("T", kAllTypes)
      .TakesObjects()
      .Type("out_type", kIndexTypes, DType::kInt32)
      .Shape(ShapesOfInputs)
      .Lower(EmitInferredValues);
  ops.Add("Size(input: T) -> (output: out_type)")
      .Summary("The number of elements.")
      .Type("T", kAllTypes)
      .TakesObjects()
      .Type("out_type", kIndexTypes, DType::kInt32)
      .Shape([](ShapeContext& c) { return ScalarIfKnown(c, c.shape(0).size()); })
      .Lower(EmitInferredValues);
  ops.Add("Rank(input: T) -> (output: int32)")
      .Summary("The number of dimensions.")
      .Type("T", kAllTypes)
      .TakesObjects()
      .Shape([](ShapeContext& c) { return ScalarIfKnown(c, c.shape(0).rank()); })
      .Lower(EmitInferredValues);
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
