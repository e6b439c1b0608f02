// Resampling along any axes, with the inputs and the attributes of ONNX's Resize. Which axes change
// may follow from the shapes of a run, so only a lowering can leave the others alone.

#include <cmath>

#include "core/ops/support/memory_order.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

constexpr int kRoi = 1;
constexpr int kScales = 2;
constexpr int kSizes = 3;
// float32 can tell apart the halves of pixels on an axis up to this long.
constexpr int64_t kMaxSingleLength = int64_t{1} << 22;

// Describes an axis that is resampled. A length may be unknown until the node is lowered.
struct Stretch {
  int axis;
  int64_t from;
  int64_t to = kUnknown;
  double scale = 1;
  double start = 0;  // These bound the region that is cropped, as fractions of the axis.
  double end = 1;

  bool IsIdentity() const { return from == to && scale == 1 && start == 0 && end == 1; }
};
using Stretches = std::vector<Stretch>;

bool Crops(const Node& node) {
  return node.attr<std::string>("coordinate_transformation_mode") == "tf_crop_and_resize";
}

absl::Status SetLength(Stretch& stretch, double length) {
  REQUIRE(length < 0x1p62, "axis ", stretch.axis, " cannot have ", length, " elements");
  stretch.to = static_cast<int64_t>(length);
  return absl::OkStatus();
}

absl::Status ApplyScales(const Tensor& scales, Stretches& stretches) {
  for (int64_t i = 0; Stretch& stretch : stretches) {
    stretch.scale = scales.AsDouble(i++);
    REQUIRE(stretch.scale > 0 && stretch.scale < 0x1p62,
            "a scale must be positive and below 2^62, but is ", stretch.scale);
    if (stretch.from == kUnknown) continue;
    // Rounding the product makes 0.7 of 10 elements 7, although float32's 0.7 is a little less.
    const double length = stretch.scale * static_cast<double>(stretch.from);
    const bool is_short = stretch.from <= kMaxSingleLength && length <= kMaxSingleLength;
    RETURN_IF_ERROR(SetLength(stretch, is_short ? static_cast<float>(length) : length));
  }
  return absl::OkStatus();
}

absl::Status ApplySizes(const Dims& sizes, const std::string& policy, Stretches& stretches) {
  for (int64_t i = 0; Stretch& stretch : stretches) {
    stretch.to = sizes[i++];
    REQUIRE(stretch.to == 0 || (stretch.to > 0 && stretch.from != 0), "cannot resize axis ",
            stretch.axis, " from ", stretch.from, " to ", stretch.to, " elements");
    if (stretch.from > 0)
      stretch.scale = static_cast<double>(stretch.to) / static_cast<double>(stretch.from);
  }
  if (policy == "stretch" || stretches.empty()) return absl::OkStatus();
  const auto [least, most] = std::ranges::minmax(stretches, {}, &Stretch::scale);
  const bool is_known = std::ranges::count(stretches, kUnknown, &Stretch::from) == 0;
  for (Stretch& stretch : stretches) {
    stretch.to = kUnknown;
    stretch.scale = (policy == "not_larger" ? least : most).scale;
    if (is_known)
      RETURN_IF_ERROR(SetLength(stretch, stretch.scale * static_cast<double>(stretch.from) + 0.5));
  }
  return absl::OkStatus();
}

// The input's rank must be known. A tensor is null if its value is not.
absl::StatusOr<Stretches> StretchesOf(const Node& node, const PartialShape& input,
                                      const Tensor& roi, const Tensor& scales,
                                      const Tensor& sizes) {
  const auto& listed = node.attr<Dims>("axes");
  ASSIGN_OR_RETURN(
      const Dims axes,
      NormalizeAxes(listed.empty() ? AxisRange(0, input.rank()) : listed, input.rank()));
  const int64_t count = std::ssize(axes);
  Stretches stretches;
  for (int64_t axis : axes) stretches.push_back({static_cast<int>(axis), input.dims()[axis]});
  if (Crops(node) && roi && roi.size() > 0) {
    REQUIRE(roi.size() == 2 * count, "'roi' must have ", 2 * count, " numbers, but has ",
            roi.size());
    for (int64_t i = 0; i < count; ++i) {
      stretches[i].start = roi.AsDouble(i);
      stretches[i].end = roi.AsDouble(count + i);
      REQUIRE(std::isfinite(stretches[i].end - stretches[i].start), "'roi' must be finite");
    }
  }
  if (!scales || !sizes) return stretches;
  REQUIRE(scales.size() + sizes.size() == count && (scales.size() == 0 || sizes.size() == 0),
          "needs either ", count, " scales or ", count, " sizes, but has ", scales.size(), " and ",
          sizes.size());
  RETURN_IF_ERROR(scales.size() > 0
                      ? ApplyScales(scales, stretches)
                      : ApplySizes(sizes.ToInts(),
                                   node.attr<std::string>("keep_aspect_ratio_policy"), stretches));
  return stretches;
}

absl::Status ResampledShape(ShapeContext& c) {
  for (int i : {kRoi, kScales, kSizes}) RETURN_IF_ERROR(c.RequireRank(i, 1));
  REQUIRE(kNumberTypes.contains(c.input(0).dtype) ||
              (c.attr<std::string>("mode") == "nearest" && !Crops(c.node())),
          "cannot interpolate or extrapolate ", c.input(0).dtype);
  if (!c.shape(0).has_rank()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Stretches stretches,
                   StretchesOf(c.node(), c.shape(0), c.input(kRoi).constant,
                               c.input(kScales).constant, c.input(kSizes).constant));
  Dims shape = c.shape(0).dims();
  for (const Stretch& stretch : stretches) shape[stretch.axis] = stretch.to;
  return c.SetShape(shape);
}

absl::Status GradShape(ShapeContext& c) {
  RETURN_IF_ERROR(ResampledShape(c));
  if (!c.shape(4).IsCompatible(c.output(0).shape))
    return c.BadShape(4, absl::StrCat("be ", c.output(0).shape));
  return SameAsInput(c);
}

// Says where the elements of one resampled axis come from.
class Taps {
 public:
  // Positions are float32 where that is enough, since that settles ties as other engines do.
  Taps(Lowering& l, const Stretch& stretch, DType dtype)
      : l_(l), stretch_(stretch), mode_(l.attr<std::string>("mode")) {
    const bool is_exact = (dtype == DType::kFloat64 && mode_ != "nearest") ||
                          std::max(stretch.from, stretch.to) > kMaxSingleLength;
    const Array places =
        Iota(l.emitter(), is_exact ? DType::kFloat64 : DType::kFloat32, stretch.to);
    const Array position = Reshape(Source(places), {1, stretch.to});
    if (Crops(l.node())) outside = (position < 0) | (position > last());
    const Array whole = mode_ == "nearest" ? Nearest(position) : Neighbours(position);
    indices = Max(Min(Cast(whole, DType::kInt64), last()), 0);
    if (mode_ != "nearest") weights = Cast(Weights(whole, position), dtype);
  }

  Array indices;                 // [taps, length]
  std::optional<Array> weights;  // The nearest neighbour has none.
  std::optional<Array> outside;  // This marks the elements that a crop extrapolates.

 private:
  double last() const { return static_cast<double>(stretch_.from - 1); }
  // Antialiasing widens the kernel as much as the axis shrinks.
  double narrowing() const {
    return l_.attr<bool>("antialias") ? std::min(stretch_.scale, 1.0) : 1;
  }

  Array Source(const Array& x) const {
    const auto& mode = l_.attr<std::string>("coordinate_transformation_mode");
    const auto from = static_cast<double>(stretch_.from);
    const auto to = static_cast<double>(stretch_.to);
    const double scale = stretch_.scale;
    if (mode == "asymmetric") return x / scale;
    if (mode == "tf_half_pixel_for_nn") return (x + 0.5) / scale;
    if (mode == "tf_crop_and_resize") {
      if (to == 1) return x + (stretch_.start + stretch_.end) / 2 * last();
      return stretch_.start * last() + x * (stretch_.end - stretch_.start) * last() / (to - 1);
    }
    if (to == 1 && (mode == "align_corners" || mode == "pytorch_half_pixel")) return x;
    if (mode == "align_corners") return x * last() / (to - 1);
    const Array centre = (x + 0.5) / scale;
    return (mode == "half_pixel_symmetric" ? centre + (from - to / scale) / 2 : centre) - 0.5;
  }

  Array Nearest(const Array& position) const {
    const auto& mode = l_.attr<std::string>("nearest_mode");
    Array below = Floor(position);
    if (mode == "round_prefer_floor") return Select(position - below > 0.5, below + 1, below);
    if (mode == "round_prefer_ceil") return Select(position - below >= 0.5, below + 1, below);
    if (mode == "ceil" || (mode == "ceil_if_shrinking" && stretch_.scale < 1))
      return Apply(ir::Fn::kCeil, {position});
    return below;
  }

  Array Neighbours(const Array& position) const {
    const double radius = std::ceil((mode_ == "cubic" ? 2 : 1) / narrowing());
    const auto count = static_cast<int64_t>(2 * radius);
    return Floor(position) +
           Reshape(Iota(l_.emitter(), position.dtype, count) + (1 - radius), {count, 1});
  }

  Array Weights(const Array& whole, const Array& position) const {
    const Array d = Abs(whole - position) * narrowing();
    const double a = l_.attr<float>("cubic_coeff_a");
    Array kernel = mode_ == "linear" ? Max(1 - d, 0)
                                     : Select(d <= 1, ((a + 2) * d - (a + 3)) * d * d + 1,
                                              Select(d < 2, a * (d - 1) * Square(d - 2), 0));
    const bool excludes = l_.attr<bool>("exclude_outside");
    if (excludes) kernel = Select((whole >= 0) & (whole <= last()), kernel, 0);
    if (excludes || l_.attr<bool>("antialias")) {
      const Array total = Sum(kernel, {0});
      kernel = kernel / Select(IsZero(total), 1, total);
    }
    return outside ? Select(*outside, 0, kernel) : kernel;
  }

  Lowering& l_;
  Stretch stretch_;
  std::string mode_;
};

// Returns the axes that change, with those that shrink first, so that no step is larger than both
// the input and the result.
Stretches Changes(const Lowering& l) {
  Stretches stretches = *StretchesOf(l.node(), l.input(0).shape(), l.constant(kRoi),
                                     l.constant(kScales), l.constant(kSizes));
  std::erase_if(stretches, [](const Stretch& stretch) { return stretch.IsIdentity(); });
  std::ranges::sort(stretches, {},
                    [](const Stretch& s) { return std::pair(s.to > s.from, -s.axis); });
  return stretches;
}

// Reshapes a row, so that it lies along `axis` of x.
Array Along(const Array& row, const Array& x, int axis) {
  return Reshape(row, WithSize(Dims(x.rank(), 1), axis, row.size()));
}

Array Interpolate(const Array& x, int axis, const Taps& taps) {
  // This many taps are a chain of elementwise steps, which fuse into one pass.
  constexpr int64_t kMaxChain = 4;
  const int64_t count = taps.indices.dim(0);
  if (!taps.weights) return Gather(x, axis, Flatten(taps.indices));
  if (count > kMaxChain) {
    const Array weights =
        Reshape(*taps.weights, Join(taps.indices.shape(), Dims(x.rank() - axis - 1, 1)));
    return Reshape(Sum(Gather(x, axis, taps.indices) * weights, {axis}),
                   WithSize(x.shape(), axis, taps.indices.dim(1)));
  }
  Array sum;
  for (int64_t i = 0; i < count; ++i) {
    const Array term = Gather(x, axis, Flatten(Slice(taps.indices, 0, i, 1))) *
                       Along(Slice(*taps.weights, 0, i, 1), x, axis);
    sum = i == 0 ? term : sum + term;
  }
  return sum;
}

// Rounds to the nearest value that an integer type has.
Array Saturate(const Array& x, DType dtype) {
  const Array lowest = Neutral(*x.emitter, ir::Reduction::kMax, dtype);
  const Array highest = Neutral(*x.emitter, ir::Reduction::kMin, dtype);
  const Array whole = Max(Apply(ir::Fn::kRint, {x}), Cast(lowest, x.dtype));
  return Select(whole >= Cast(highest, x.dtype), highest, Cast(whole, dtype));
}

absl::Status LowerResample(Lowering& l) {
  const Array input = l.input(0);
  if (NumElements(l.output_shape()) == 0)
    return l.Set(Full(l.emitter(), input.dtype, l.output_shape(), 0));
  // The axes are taken in the order in which they lie in memory, so that rows stay whole.
  const std::optional<MemoryOrder> order = MemoryOrder::Of({&input, 1});
  Array x = order ? order->In(input) : input;
  if (l.attr<std::string>("mode") != "nearest")
    x = Cast(
        x, SizeOf(x.dtype) <= 2 || x.dtype == DType::kFloat32 ? DType::kFloat32 : DType::kFloat64);
  std::optional<Array> outside;
  for (const Stretch& stretch : Changes(l)) {
    const int axis = order ? order->PlaceOf(stretch.axis) : stretch.axis;
    const Taps taps(l, stretch, x.dtype);
    x = Interpolate(x, axis, taps);
    if (!taps.outside) continue;
    const Array here = Along(*taps.outside, x, axis);
    outside = outside ? *outside | here : here;
  }
  if (outside) x = Select(*outside, l.attr<float>("extrapolation_value"), x);
  if (kIntegerTypes.contains(input.dtype) && x.dtype != input.dtype) x = Saturate(x, input.dtype);
  return l.Set(Cast(order ? order->Out(x) : x, input.dtype));
}

absl::Status LowerGrad(Lowering& l) {
  Array grad = Widen(l.input(4));
  if (grad.size() == 0) return SetResult(l, BroadcastTo(ScalarLike(grad, 0), l.output_shape()));
  Stretches stretches = Changes(l);
  std::ranges::reverse(stretches);
  for (const Stretch& stretch : stretches) {
    const Taps taps(l, stretch, grad.dtype);
    Array rows = MoveAxis(grad, stretch.axis, 0);
    const Array zeros = BroadcastTo(ScalarLike(rows, 0), WithSize(rows.shape(), 0, stretch.from));
    if (taps.outside) rows = Select(Along(*taps.outside, rows, 0), 0, rows);
    if (taps.weights)
      rows = rows * Reshape(*taps.weights, Join(taps.indices.shape(), Dims(rows.rank() - 1, 1)));
    grad = MoveAxis(Scatter(zeros, taps.indices, rows, ir::Fn::kAdd), 0, stretch.axis);
  }
  return SetResult(l, grad);
}

bool LeavesFirstAxis(const BatchingContext& c) {
  const Tensor& roi = c.inputs[kRoi]->constant;
  if (!OnlyFirstBatched(c) || !roi) return false;
  const absl::StatusOr<Stretches> stretches = StretchesOf(
      c.node, c.inputs[0]->shape, roi, c.inputs[kScales]->constant, c.inputs[kSizes]->constant);
  // A policy that keeps the aspect ratio would make the batch's size part of every scale.
  const bool is_alone = c.node.attr<std::string>("keep_aspect_ratio_policy") == "stretch";
  return stretches.ok() && std::ranges::all_of(*stretches, [&](const Stretch& stretch) {
           return stretch.axis != 0 || (is_alone && stretch.IsIdentity());
         });
}

OpDef& Resampler(OpRegistry& ops, const std::string& name, const std::string& more) {
  return ops
      .Add(name + "(input: T, roi: const Treal, scales: const Treal, sizes: const int64" + more +
           ") -> (output: T)")
      .Type("Treal", {DType::kFloat32, DType::kFloat64})
      .Optional("axes", Dims{})
      .Optional("mode", "nearest")
      .OneOf({"nearest", "linear", "cubic"})
      .Optional("coordinate_transformation_mode", "half_pixel")
      .OneOf({"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
              "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"})
      .Optional("nearest_mode", "round_prefer_floor")
      .OneOf({"round_prefer_floor", "round_prefer_ceil", "floor", "ceil", "ceil_if_shrinking"})
      .Optional("keep_aspect_ratio_policy", "stretch")
      .OneOf({"stretch", "not_larger", "not_smaller"})
      .Optional("antialias", false)
      .Optional("exclude_outside", false)
      .Optional("cubic_coeff_a", -0.75F)
      .Optional("extrapolation_value", 0.0F);
}

// Adds one of the two ops, for the part of this node that is linear.
Expr Related(const Backprop& g, std::string_view op, std::vector<Expr> inputs) {
  NamedAttrs attrs = g.options();
  std::erase_if(attrs, [](const auto& attr) { return attr.first == "extrapolation_value"; });
  inputs.insert(inputs.begin() + 1, {g.input(kRoi), g.input(kScales), g.input(kSizes)});
  return Op(op, inputs, attrs);
}

void Declare(OpRegistry& ops) {
  Resampler(ops, "Resample", "")
      .Summary("Resizes any axes by `scales` or to `sizes`, whichever is not empty, as ONNX does.")
      .Type("T", kPlainOrStringTypes)
      .Shape(ResampledShape)
      .Lower(LowerResample)
      .Batches({.is_rowwise = LeavesFirstAxis, .shape_input = kSizes})
      .Gradient([](Backprop& g) { g.Set(0, Related(g, "ResampleGrad", {g.input(), g.grad()})); });
  Resampler(ops, "ResampleGrad", ", grad: T")
      .Summary("The gradient of Resample.")
      .Type("T", kFloatTypes)
      .Shape(GradShape)
      .Lower(LowerGrad)
      .Gradient([](Backprop& g) { g.Set(4, Related(g, "Resample", {g.grad()})); });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
