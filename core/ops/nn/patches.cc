// im2col and col2im, for images with any number of spatial axes and no padding.

#include "core/ops/support/op.h"
#include "core/ops/support/sliding.h"

namespace tensorweir {
namespace {

// `window` is null if its value is not known.
absl::StatusOr<Sliding> WindowsOf(const Node& node, const PartialShape& image,
                                  const Tensor* window) {
  const size_t axes = node.attr<Dims>("strides").size();
  REQUIRE(axes > 0 && axes < kMaxRank / 2, "'strides' cannot have ", axes, " numbers");
  const Dims size = window != nullptr ? window->ToInts() : Dims(axes, kUnknown);
  REQUIRE(window == nullptr || (size.size() == axes && std::ranges::min(size) > 0),
          "the window must have ", axes, " positive sizes, but is ", ShapeString(size));
  for (const char* name : {"strides", "rates"}) {
    const auto& listed = node.attr<Dims>(name);
    const auto is_valid = [](int64_t value) { return value > 0 && value <= INT32_MAX; };
    REQUIRE(listed.size() == size.size() && std::ranges::all_of(listed, is_valid), "'", name,
            "' must be ", size.size(), " positive numbers, but is ", ShapeString(listed));
  }
  ASSIGN_OR_RETURN(const PartialShape ranked,
                   MergeShapes(image, PartialShape::OfRank(std::ssize(size) + 2)));
  ASSIGN_OR_RETURN(Sliding sliding,
                   Sliding::Make(node, ranked.dims(), size, node.attr<Dims>("strides"),
                                 node.attr<Dims>("rates")));
  RETURN_IF_ERROR(sliding.CheckPatches());
  return sliding;
}

Dims FlatPatchesShape(const Sliding& sliding) {
  const int64_t taps =
      std::accumulate(sliding.size.begin(), sliding.size.end(), int64_t{1}, MultiplySizes);
  return Join(sliding.ResultShape(taps), {sliding.channels()});
}

absl::Status SumShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtLeast(0, 2));
  RETURN_IF_ERROR(c.RequireRank(1, 1));
  ASSIGN_OR_RETURN(const PartialShape size, ShapeFromInput(c, 1));
  const Dims spatial =
      size.has_rank() ? size.dims() : Dims(c.attr<Dims>("strides").size(), kUnknown);
  const Dims image = Join({c.shape(0).dim(0)}, spatial, {c.shape(0).dim(-1)});
  ASSIGN_OR_RETURN(const Sliding sliding, WindowsOf(c.node(), image, c.constant(2)));
  const PartialShape needed = FlatPatchesShape(sliding);
  if (!c.shape(0).IsCompatible(needed)) return c.BadShape(0, absl::StrCat("be ", needed));
  return c.SetShape(image);
}

absl::Status LowerSum(Lowering& l) {
  const Array patches = Widen(l.input(0));
  if (patches.size() == 0)
    return SetResult(l, BroadcastTo(ScalarLike(patches, 0), l.output_shape()));
  const Sliding sliding = *WindowsOf(l.node(), l.output_shape(), &l.constant(2));
  return SetResult(l, sliding.SumPatches(Reshape(patches, sliding.PatchesShape())));
}

OpDef& WithWindow(OpDef& op) {
  return op.Type("T", kNumberTypes)
      .Type("Tsize", kIndexTypes, DType::kInt32)
      .Required<Dims>("strides")
      .Required<Dims>("rates")
      .Batches(kFirstInput);
}

void Declare(OpRegistry& ops) {
  WithWindow(ops.Add("ExtractPatches(images: T, window: const Tsize) -> (patches: T)"))
      .Summary(
          "Each window of [batch, sizes..., channels], as [batch, windows..., taps, channels].")
      .Shape([](ShapeContext& c) -> absl::Status {
        ASSIGN_OR_RETURN(const Sliding sliding, WindowsOf(c.node(), c.shape(0), c.constant(1)));
        return c.SetShape(FlatPatchesShape(sliding));
      })
      .Lower([](Lowering& l) {
        const Array x = l.input(0);
        return SetResult(
            l, WindowsOf(l.node(), x.shape(), &l.constant(1))->Patches(x, ScalarLike(x, 0)));
      })
      .Gradient([](Backprop& g) {
        const Expr size = Tail(Head(ShapeOf(g.input()), g.Int(-1)), g.Int(1));
        g.Set(0, Op("SumPatches", {g.grad(), size, AsInts(g.input(1))}, g.options()));
      });
  WithWindow(
      ops.Add("SumPatches(patches: T, size: const Tsize, window: const Tsize) -> (images: T)"))
      .Summary("The gradient of ExtractPatches: each pixel is the sum of its copies.")
      .Shape(SumShape)
      .Lower(LowerSum)
      .Gradient(
          [](Backprop& g) { g.Set(0, Op("ExtractPatches", {g.grad(), g.input(2)}, g.options())); });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
