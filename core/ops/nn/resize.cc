// Resampling images, and cutting them into patches.

#include "core/ops/support/op.h"
#include "core/ops/support/sliding.h"

namespace tensorweir {
namespace {

// Says where the pixels of a resized axis come from. As in TensorFlow, positions are float32.
struct Samples {
  Array lower;
  Array upper;
  Array weight;  // This weights `upper`. Both are unset for the nearest neighbour.

  static Samples Of(Lowering& l, int64_t from, int64_t to, bool bilinear) {
    const bool align = l.attr<bool>("align_corners");
    const int64_t ends = align && to > 1 ? 1 : 0;
    const double half = l.attr<bool>("half_pixel_centers") ? 0.5 : 0;
    const Array scaled = (Iota(l.emitter(), DType::kFloat32, to) + half) *
                         (static_cast<float>(from - ends) / static_cast<float>(to - ends));
    const Array position = bilinear ? scaled - half : scaled;
    const Array below = Floor(position);
    const auto index = [&](const Array& whole) {
      return Max(Min(Cast(whole, DType::kInt64), from - 1), 0);
    };
    if (bilinear) return {index(below), index(Apply(ir::Fn::kCeil, {position})), position - below};
    return {index(align ? Select(position - below >= 0.5, below + 1, below) : below)};
  }
};

// Reshapes weights to lie along `axis` of an image.
Array Along(const Array& weight, int axis) {
  return Reshape(weight, WithSize(Dims(4, 1), axis, weight.size()));
}

// A weight that is repeated for a few channels is written out, so that whole rows are multiplied.
Array WeightsFor(const Array& image, const Samples& samples, int axis) {
  constexpr int64_t kMaxChannels = 16;
  Array weights = Along(samples.weight, axis);
  if (axis != 2 || image.dim(3) >= kMaxChannels) return weights;
  return Packed(BroadcastTo(weights, WithSize(weights.shape(), 3, image.dim(3))));
}

absl::Status LowerResize(Lowering& l, bool bilinear) {
  Array x = bilinear ? Cast(l.input(0), DType::kFloat32) : l.input(0);
  for (int axis : {2, 1}) {
    const Samples samples = Samples::Of(l, x.dim(axis), l.output_shape()[axis], bilinear);
    const Array lower = Gather(x, axis, samples.lower);
    x = bilinear
            ? lower + (Gather(x, axis, samples.upper) - lower) * WeightsFor(lower, samples, axis)
            : lower;
  }
  return l.Set(x);
}

absl::Status LowerResizeGrad(Lowering& l, bool bilinear) {
  Array grad = Widen(l.input(0));
  for (int axis : {1, 2}) {
    const int64_t size = l.output_shape()[axis];
    const Samples samples = Samples::Of(l, size, grad.dim(axis), bilinear);
    const Array rows = MoveAxis(grad, axis, 0);
    Array sum = Full(l.emitter(), rows.dtype, WithSize(rows.shape(), 0, size), 0);
    if (bilinear) sum = Scatter(sum, samples.upper, rows * Along(samples.weight, 0), ir::Fn::kAdd);
    grad = MoveAxis(Scatter(sum, samples.lower,
                            bilinear ? rows * Along(1 - samples.weight, 0) : rows, ir::Fn::kAdd),
                    0, axis);
  }
  return SetResult(l, grad);
}

absl::Status SetSize(ShapeContext& c, int64_t height, int64_t width) {
  RETURN_IF_ERROR(c.RequireRank(0, 4));
  REQUIRE(!c.attr<bool>("align_corners") || !c.attr<bool>("half_pixel_centers"),
          "'align_corners' and 'half_pixel_centers' exclude each other");
  const PartialShape& image = c.shape(0);
  REQUIRE(image.dim(1) != 0 && image.dim(2) != 0 && height != 0 && width != 0,
          "cannot resize from or to no pixels");
  return c.SetShape(Dims{image.dim(0), height, width, image.dim(3)});
}

absl::Status ResizedShape(ShapeContext& c) {
  if (!c.shape(1).IsCompatible(Dims{2})) return c.BadShape(1, "be a height and a width");
  ASSIGN_OR_RETURN(const PartialShape size, ShapeFromInput(c, 1));
  return SetSize(c, size.dim(0), size.dim(1));
}

absl::Status BilinearGradShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(1, 4));
  RETURN_IF_ERROR(SetSize(c, c.shape(1).dim(1), c.shape(1).dim(2)));
  return MergeShapes(c.output(0).shape, c.shape(1)).status();
}

OpDef& Resampler(OpRegistry& ops, const std::string& signature) {
  return ops.Add(signature)
      .Type("T", kNumberTypes)
      .Optional("align_corners", false)
      .Optional("half_pixel_centers", false);
}

absl::StatusOr<Sliding> PatchWindows(const Node& node, const PartialShape& image) {
  ASSIGN_OR_RETURN(const auto size, Sliding::Spatial(node, node.attr<Dims>("ksizes"), "ksizes"));
  ASSIGN_OR_RETURN(const auto strides,
                   Sliding::Spatial(node, node.attr<Dims>("strides"), "strides"));
  ASSIGN_OR_RETURN(const auto rates, Sliding::Spatial(node, node.attr<Dims>("rates"), "rates"));
  return Sliding::Make(node, ImageFormat(node).Canonical(image), size, strides, rates);
}

absl::Status PatchesShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 4));
  ASSIGN_OR_RETURN(const Sliding sliding, PatchWindows(c.node(), c.shape(0)));
  return c.SetShape(
      sliding.ResultShape(MultiplySizes(sliding.size[0] * sliding.size[1], sliding.image[3])));
}

// Takes the same patches of the pixels' positions, counted from 1 so that padding is dropped.
void PatchesGradient(Backprop& g) {
  const Expr shape = ShapeOf(g.input());
  const Expr count = Op("Prod", {Head(shape, g.Int(3)), g.Int(0)});
  const Expr pixels = Reshape(Range(g.Int(1), 1 + count), Join({Head(shape, g.Int(3)), g.Int(1)}));
  const Expr ids = -1 + Op("ExtractImagePatches", {pixels}, g.options());
  g.Set(0, Reshape(Op("UnsortedSegmentSum",
                      {Reshape(g.grad(), Join({ShapeOf(ids), Tail(shape, g.Int(3))})), ids, count}),
                   shape));
}

void Declare(OpRegistry& ops) {
  Resampler(ops, "ResizeBilinear(images: T, size: const int32) -> (resized_images: float32)")
      .Summary("Resizes images by linear interpolation.")
      .Shape(ResizedShape)
      .Lower([](Lowering& l) { return LowerResize(l, /*bilinear=*/true); })
      .Batches(kFirstInput)
      .Gradient([](Backprop& g) {
        g.Set(0, Op("ResizeBilinearGrad", {g.grad(), g.input()}, g.options()));
      });
  Resampler(ops, "ResizeBilinearGrad(grads: float32, original_image: T) -> (output: T)")
      .Summary("The gradient of ResizeBilinear.")
      .Shape(BilinearGradShape)
      .Lower([](Lowering& l) { return LowerResizeGrad(l, /*bilinear=*/true); })
      .Gradient([](Backprop& g) {
        g.Set(0, Op("ResizeBilinear", {g.grad(), SizeOfImage(g)}, g.options()));
      });
  Resampler(ops, "ResizeNearestNeighbor(images: T, size: const int32) -> (resized_images: T)")
      .Summary("Resizes images by repeating or dropping pixels.")
      .Shape(ResizedShape)
      .Lower([](Lowering& l) { return LowerResize(l, /*bilinear=*/false); })
      .Batches(kFirstInput)
      .Gradient([](Backprop& g) {
        g.Set(0, Op("ResizeNearestNeighborGrad", {g.grad(), SizeOfImage(g)}, g.options()));
      });
  Resampler(ops, "ResizeNearestNeighborGrad(grads: T, size: const int32) -> (output: T)")
      .Summary("The gradient of ResizeNearestNeighbor.")
      .Shape(ResizedShape)
      .Lower([](Lowering& l) { return LowerResizeGrad(l, /*bilinear=*/false); })
      .Gradient([](Backprop& g) {
        g.Set(0, Op("ResizeNearestNeighbor", {g.grad(), SizeOfImage(g)}, g.options()));
      });

  WithPadding(ops.Add("ExtractImagePatches(images: T) -> (patches: T)"), /*may_be_explicit=*/false)
      .Summary("Each window of an image, flattened into the channels.")
      .Required<Dims>("ksizes")
      .Required<Dims>("strides")
      .Required<Dims>("rates")
      .Type("T", kPlainTypes)
      .Shape(PatchesShape)
      .Lower([](Lowering& l) {
        return SetResult(l, PatchWindows(l.node(), l.input(0).shape())
                                ->Patches(l.input(0), ScalarLike(l.input(0), 0)));
      })
      .Gradient(PatchesGradient);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
