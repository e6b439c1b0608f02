// Sampling images at places that the data gives: grids, and deformable convolution.

#include "core/formats/onnx/nn/convolution.h"
#include "core/formats/onnx/nn/image.h"

namespace tensorweir::onnx_import {
namespace {

// Each pixel that a sample is made from takes a few nodes.
constexpr size_t kMaxNeighbours = 256;

enum class Kernel : uint8_t { kNearest, kLinear, kCubic };
enum class Border : uint8_t { kZeros, kRepeat, kReflectAtEdges, kReflectAtCentres };

// Describes one of the pixels that each sample is made from. All but the index may be left out.
struct Neighbour {
  Expr index;
  Expr weight;
  Expr is_inside;
};
using Neighbours = std::vector<Neighbour>;

// Returns Keys's kernel, with a = -0.75, at a distance below 1 or from 1 to 2.
Expr Cubic(const Expr& d, bool is_near) {
  return is_near ? 1 + (-2.25 + 1.25 * d) * d * d : -0.75 * (-1 + d) * (-2 + d) * (-2 + d);
}

// `place` is a whole number, which may be outside the axis.
Neighbour At(Expr place, const Expr& weight, const Size& length, Border border) {
  const Expr last = (length - 1).AsTypeOf(place);
  Expr is_inside;
  if (border == Border::kZeros) {
    is_inside = Op("LogicalAnd", {Op("GreaterEqual", {place, ScalarLike(place, 0)}),
                                  Op("LessEqual", {place, last})});
  } else if (border != Border::kRepeat) {
    const double margin = border == Border::kReflectAtEdges ? 0.5 : 0;
    const Expr span = 2 * margin + last;
    place = margin + last - Op("Abs", {Op("FloorMod", {margin + place, 2 * span}) - span});
  }
  // NaN passes through a clamp of floats, and a float may be too large to cast.
  const Expr index = Cast(Min(place, last), DType::kInt64);
  return {Min(Max(index, Int64(place, 0)), (length - 1).AsExpr(place)), weight, is_inside};
}

Neighbours Around(const Expr& place, const Size& length, Kernel kernel, Border border) {
  if (kernel == Kernel::kNearest) return {At(Op("Rint", {place}), {}, length, border)};
  const Expr below = Op("Floor", {place});
  const Expr part = place - below;
  const int radius = kernel == Kernel::kCubic ? 2 : 1;
  Neighbours neighbours;
  for (int step = 1 - radius; step <= radius; ++step) {
    const Expr weight = kernel == Kernel::kLinear ? (step == 0 ? 1 - part : part)
                        : step > 0                ? Cubic(step - part, step == 1)
                                                  : Cubic(-step + part, step == 0);
    neighbours.push_back(At(step + below, weight, length, border));
  }
  return neighbours;
}

// Samples an image whose channels are last. `places` has a tensor [batch, samples...] of positions
// for each spatial axis, and the result is [batch, samples..., channels].
absl::StatusOr<Expr> Sample(const Expr& image, const Exprs& places, Kernel kernel, Border border) {
  const int axes = static_cast<int>(places.size());
  const Sizes size = DimsOf(image, 1, axes);
  const auto both = [](std::string_view op, const Expr& a, const Expr& b) {
    return a ? Op(op, {a, b}) : b;
  };
  Neighbours corners = Around(places[0], size[0], kernel, border);
  for (int i = 1; i < axes; ++i) {
    Neighbours more;
    for (const Neighbour& next : Around(places[i], size[i], kernel, border)) {
      for (const Neighbour& corner : corners) {
        more.push_back({corner.index * size[i].AsExpr(image) + next.index,
                        both("Mul", corner.weight, next.weight),
                        both("LogicalAnd", corner.is_inside, next.is_inside)});
      }
    }
    corners = std::move(more);
    if (corners.size() > kMaxNeighbours)
      return Unimplemented("cannot make a sample from more than ", kMaxNeighbours, " pixels");
  }
  const Expr pixels = Reshaped(image, {DimOf(image, 0), Product(size), DimOf(image, axes + 1)});
  Expr sum;
  for (const Neighbour& corner : corners) {
    Expr term =
        Op("GatherV2", {pixels, corner.index, Int64(image, 1)}, {{"batch_dims", int64_t{1}}});
    if (corner.weight) term = term * Unsqueeze(Cast(corner.weight, image.dtype()), {-1});
    if (corner.is_inside) term = Select(Unsqueeze(corner.is_inside, {-1}), term, ZerosLike(term));
    sum = both("AddV2", sum, term);
  }
  RETURN_IF_ERROR(image.builder->status());
  return sum;
}

// Returns x[..., i].
Expr Component(const Expr& x, int i) { return Squeeze(SliceAxis(x, -1, i, i + 1), {-1}); }

absl::Status GridSample(OnnxNode& n) {
  ASSIGN_OR_RETURN(const int axes, SpatialAxes(n.input(n.input().shape().has_rank() ? 0 : 1)));
  const std::string mode = n.String("mode", "linear");
  const std::string padding = n.String("padding_mode", "zeros");
  const bool aligns = n.Flag("align_corners");
  const Kernel kernel = mode == "nearest"                      ? Kernel::kNearest
                        : mode == "cubic" || mode == "bicubic" ? Kernel::kCubic
                                                               : Kernel::kLinear;
  REQUIRE(kernel != Kernel::kLinear || mode == "linear" || mode == "bilinear", "'mode' is ",
          Quote(mode), ", but must be nearest, linear or cubic");
  REQUIRE(padding == "zeros" || padding == "border" || padding == "reflection",
          "'padding_mode' is ", Quote(padding), ", but must be zeros, border or reflection");
  const Border border = padding == "zeros"    ? Border::kZeros
                        : padding == "border" ? Border::kRepeat
                        : aligns              ? Border::kReflectAtCentres
                                              : Border::kReflectAtEdges;
  const Expr image = ChannelsLast(kernel == Kernel::kNearest ? n.input() : AsReal(n.input()), axes);
  const Expr grid = Fitted(Widen(n.input(1)), Join(Dims(axes + 1, kUnknown), {axes}));
  Exprs places;
  for (int i = 0; i < axes; ++i) {
    // A grid lists the innermost axis first, and goes from -1 to 1.
    const Expr shifted = 1 + Component(grid, axes - 1 - i);
    const Expr length = DimOf(image, i + 1).AsTypeOf(grid);
    places.push_back(aligns ? 0.5 * shifted * (-1 + length) : 0.5 * (-1 + shifted * length));
  }
  ASSIGN_OR_RETURN(const Expr y, Sample(image, places, kernel, border));
  return n.Set(Cast(ChannelsFirst(y, axes), n.input().dtype()));
}

absl::Status AffineGrid(OnnxNode& n) {
  const Expr matrices = Fitted(Widen(n.input()), PartialShape::OfRank(3));
  const int64_t rows = matrices.shape().dim(1);
  const int64_t listed = rows != kUnknown ? rows : n.input(1).shape().size() - 2;
  if (listed < 0) return Unimplemented("needs the model to settle how many axes the grid has");
  REQUIRE(listed == 2 || listed == 3, "a grid must have 2 or 3 axes, not ", listed);
  const int axes = static_cast<int>(listed);
  const Expr theta =
      Unsqueeze(Fitted(matrices, Dims{kUnknown, axes, axes + 1}), AxisRange(1, axes + 1));
  const Sizes size = ElementsOf(n.input(1), axes + 2);
  Expr grid = Component(theta, axes);
  for (int i = 0; i < axes; ++i) {
    const Size& length = size[i + 2];
    const Size span = n.Flag("align_corners") ? (length - 1).AtLeast(1) : length;
    const Expr places =
        (2 * Places(theta, length, axes - i) - (length - 1).AsTypeOf(theta)) / span.AsTypeOf(theta);
    grid = grid + places * Component(theta, axes - 1 - i);
  }
  return n.Set(Cast(grid, n.input().dtype()));
}

// Each group of channels that has offsets of its own is sampled as an image of its own.
absl::Status DeformConv(OnnxNode& n) {
  ASSIGN_OR_RETURN(const auto operands,
                   ConvolutionOperands::Check(n, Widen(n.input()), Widen(n.input(1))));
  const int axes = operands.axes;
  const Expr& x = operands.image;
  ASSIGN_OR_RETURN(const Window window, Window::Read(n, DimsOf(operands.filter, 2, axes)));
  const int64_t groups = n.Int("offset_group", 1);
  REQUIRE(groups > 0, "'offset_group' is ", groups, ", but must be positive");
  const Size batch = DimOf(x, 0);
  const Size images = batch * groups;
  const Size channels = DimOf(x, 1);
  const Size taps = Product(window.kernel);
  const Sizes size = DimsOf(x, 2, axes);
  Sizes windows;
  for (int i = 0; i < axes; ++i) windows.push_back(window.Count(i, size[i]));

  // Returns an input that has `count` numbers for each tap as [images, windows..., kernel...,
  // count].
  const auto by_tap = [&](int input, int count) {
    const Expr listed =
        Shaped(Widen(n.input(input)), Chain({batch, taps * groups * count}, windows));
    return Transpose(Reshaped(listed, Chain(Chain({images}, window.kernel), {count}, windows)),
                     Join({0}, AxisRange(axes + 2, 2 * axes + 2), AxisRange(1, axes + 2)));
  };
  const Expr offsets = by_tap(2, axes);
  Exprs places;
  for (int i = 0; i < axes; ++i) {
    const Expr regular =
        static_cast<double>(window.strides[i]) * Places(x, windows[i], 2 * axes - 1 - i) +
        static_cast<double>(window.dilations[i]) * Places(x, window.kernel[i], axes - 1 - i) -
        window.before[i].AsTypeOf(x);
    places.push_back(regular + Component(offsets, i));
  }
  const Expr image = ChannelsLast(Reshaped(x, Chain({images, channels / groups}, size)), axes);
  ASSIGN_OR_RETURN(Expr samples, Sample(image, places, Kernel::kLinear, Border::kZeros));
  if (n.has_input(4)) samples = samples * by_tap(4, 1);

  const Size count = Product(windows);
  const Expr grouped = Reshaped(samples, {batch, groups, count, taps, channels / groups});
  const Expr patches =
      Reshaped(Transpose(grouped, {0, 2, 3, 1, 4}), {batch, count, taps, channels});
  Expr y = Reshaped(ConvolvePatches(patches, operands),
                    Chain({batch}, windows, {DimOf(operands.filter, 0)}));
  if (n.has_input(3)) y = Op("BiasAdd", {y, Widen(n.input(3))});
  return n.Set(Cast(ChannelsFirst(y, axes), n.input().dtype()));
}

void Declare(Rules& rules) {
  rules.Add("GridSample", GridSample);
  rules.Add("AffineGrid", AffineGrid);
  rules.Add("DeformConv", DeformConv);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
