// Moving blocks of an image into its batch or its channels, and back.

#include "core/ops/support/margins.h"
#include "core/ops/support/op.h"
#include "core/ops/support/sliding.h"

namespace tensorweir {
namespace {

absl::Status BatchShape(ShapeContext& c, bool to_batch) {
  RETURN_IF_ERROR(c.RequireRank(1, 1));
  ASSIGN_OR_RETURN(const std::optional<Margins> margins,
                   Margins::FromInput(c, 2, c.shape(1).size()));
  if (!margins || c.constant(1) == nullptr || !c.shape(0).has_rank())
    return c.SetShape(PartialShape::OfRank(c.shape(0).rank()));
  const Dims block = c.constant(1)->ToInts();
  RETURN_IF_ERROR(c.RequireRankAtLeast(0, static_cast<int>(block.size()) + 1));
  Dims shape = c.shape(0).dims();
  const auto divide = [&](int64_t& size, int64_t by) -> absl::Status {
    if (size == kUnknown) return absl::OkStatus();
    REQUIRE(size % by == 0, "a size of ", size, " does not divide into blocks of ",
            ShapeString(block));
    size /= by;
    return absl::OkStatus();
  };
  Dims uncropped = shape;
  for (int i = 0; i < std::ssize(block); ++i) {
    REQUIRE(block[i] >= 1, "block sizes must be positive, but are ", ShapeString(block));
    int64_t& size = shape[i + 1];
    if (to_batch) {
      uncropped[i + 1] = size = AddSizes(size, margins->total(i));
      RETURN_IF_ERROR(divide(size, block[i]));
      shape[0] = MultiplySizes(shape[0], block[i]);
      continue;
    }
    RETURN_IF_ERROR(divide(shape[0], block[i]));
    uncropped[0] = shape[0];
    uncropped[i + 1] = size = MultiplySizes(size, block[i]);
    if (size == kUnknown) continue;
    REQUIRE(margins->total(i) <= size, "cannot crop ", margins->total(i), " from a size of ", size);
    size -= margins->total(i);
  }
  RETURN_IF_ERROR(CheckPartialShape(DType::kBool, uncropped));
  return c.SetShape(shape);
}

// A batch is seen as [block..., batch, blocks..., rest], and a space as [batch, blocks, block,
// blocks, block, ..., rest]. Returns where each axis of the space is in the batch.
Dims SpaceOrder(int64_t count) {
  Dims order = {count};
  for (int i = 0; i < count; ++i) order.insert(order.end(), {count + 1 + i, i});
  order.push_back(2 * count + 1);
  return order;
}

absl::Status LowerBatch(Lowering& l, bool to_batch) {
  const Array x = l.input(0);
  const Dims& result = l.output_shape();
  if (NumElements(result) == 0) return l.Set(Full(l.emitter(), x.dtype, result, 0));
  const Dims block = l.constant(1).ToInts();
  const int count = static_cast<int>(block.size());
  const Margins margins = Margins::Of(l.constant(2));
  const Dims& batch = to_batch ? result : x.shape();
  const Dims rest = Tail(batch, count + 1);
  const Dims split = Join(block, WithSize(Head(batch, count + 1), 0, batch[0] / NumElements(block)),
                          {NumElements(rest)});
  const Dims order = SpaceOrder(count);
  if (to_batch) {
    const Dims none(rest.size(), 0);
    const Array padded =
        Pad(x, Join({0}, margins.before, none), Join({0}, margins.after, none), ScalarLike(x, 0));
    Dims inverse(order.size());
    for (int i = 0; i < std::ssize(order); ++i) inverse[order[i]] = i;
    return SetResult(
        l, Transpose(Reshape(padded, Layout::Dense(split).Permute(order).shape), inverse));
  }
  Dims uncropped = result;
  for (int i = 0; i < count; ++i) uncropped[i + 1] += margins.total(i);
  Array space = Reshape(Transpose(Reshape(x, split), order), uncropped);
  for (int i = 0; i < count; ++i) space = Slice(space, i + 1, margins.before[i], result[i + 1]);
  return l.Set(space);
}

absl::Status DepthShape(ShapeContext& c, bool to_depth) {
  if (c.attr<std::string>("data_format") == "NCHW_VECT_C")
    return Unimplemented("NCHW_VECT_C is not supported");
  RETURN_IF_ERROR(c.RequireRank(0, 4));
  const ImageFormat format(c.node());
  Dims shape = format.Canonical(c.shape(0));
  const auto block = c.attr<int64_t>("block_size");
  for (int axis = 1; axis < 4; ++axis) {
    const int64_t factor = axis == 3 ? MultiplySizes(block, block) : block;
    if (shape[axis] == kUnknown) continue;
    const bool grows = (axis == 3) == to_depth;
    if (!grows && shape[axis] % factor != 0)
      return c.BadShape(0, absl::StrCat("divide into blocks of ", block));
    shape[axis] = grows ? MultiplySizes(shape[axis], factor) : shape[axis] / factor;
  }
  return c.SetShape(format.Native(shape));
}

absl::Status LowerDepth(Lowering& l, bool to_depth) {
  if (l.input(0).size() == 0) return ReshapeInput(l);
  const ImageFormat format(l.node());
  const Array x = format.Canonical(l.input(0));
  const auto block = l.attr<int64_t>("block_size");
  const Dims result = format.Canonical(l.output_shape());
  const Dims split = to_depth ? Dims{x.dim(0), result[1], block, result[2], block, x.dim(3)}
                              : Dims{x.dim(0), x.dim(1), x.dim(2), block, block, result[3]};
  return l.Set(format.Native(Reshape(Transpose(Reshape(x, split), {0, 1, 3, 2, 4, 5}), result)));
}

void Declare(OpRegistry& ops) {
  for (const bool inward : {true, false}) {
    const std::string margins = inward ? "paddings" : "crops";
    const std::array<std::string, 2> batch = {"BatchToSpaceND", "SpaceToBatchND"};
    ops.Add(batch[inward] + "(input: T, block_shape: const Tblock_shape, " + margins + ": const T" +
            margins + ") -> (output: T)")
        .Summary(inward ? "Pads, and moves each position within a block into the batch."
                        : "The inverse of SpaceToBatchND.")
        .Type("T", kTensorTypes)
        .Type("Tblock_shape", kIndexTypes, DType::kInt32)
        .Type("T" + margins, kIndexTypes, DType::kInt32)
        .Shape([=](ShapeContext& c) { return BatchShape(c, inward); })
        .Lower([=](Lowering& l) { return LowerBatch(l, inward); })
        .Gradient(
            [=](Backprop& g) { g.Set(0, Op(batch[!inward], {g.grad(), g.input(1), g.input(2)})); });

    const std::array<std::string, 2> depth = {"DepthToSpace", "SpaceToDepth"};
    ops.Add(depth[inward] + "(input: T) -> (output: T)")
        .Summary(inward ? "Moves each square block of an image into the channels."
                        : "The inverse of SpaceToDepth.")
        .Type("T", kTensorTypes)
        .Required<int64_t>("block_size")
        .AtLeast(2)
        .Optional("data_format", "NHWC")
        .OneOf({"NHWC", "NCHW", "NCHW_VECT_C"})
        .Shape([=](ShapeContext& c) { return DepthShape(c, inward); })
        .Lower([=](Lowering& l) { return LowerDepth(l, inward); })
        .Batches(kFirstInput)
        .Gradient([=](Backprop& g) { g.Set(0, Op(depth[!inward], {g.grad()}, g.options())); });
  }
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
