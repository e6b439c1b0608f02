// Convolutions in two and three dimensions, and their gradients. A depthwise one has a group for
// each channel.

#include <array>

#include "core/ops/support/op.h"
#include "core/ops/support/sliding.h"

namespace tensorweir {
namespace {

using Role = ir::Convolution::Role;

enum class Kind : uint8_t { kPlanar, kDepthwise, kVolume };

// Names one of the nine ops. Its inputs are the image, the filter and the result's gradient, of
// which the one that it yields is only a shape.
struct Form {
  Role yields;
  Kind kind;

  std::string name() const {
    constexpr std::array kStems = {"Conv2D", "DepthwiseConv2dNative", "Conv3D"};
    constexpr std::array kSuffixes = {"BackpropInput", "BackpropFilter", ""};
    return absl::StrCat(kStems[static_cast<int>(kind)], kSuffixes[static_cast<int>(yields)],
                        kind == Kind::kVolume && yields != Role::kResult ? "V2" : "");
  }
};

struct Geometry {
  Sliding sliding;
  Dims filter;  // [window..., channels in a group, results]
  Dims result;

  int64_t groups() const { return sliding.channels() / group_inputs(); }
  int64_t group_inputs() const { return filter[sliding.axes()]; }
  int64_t group_outputs() const { return filter.back() / groups(); }

  static absl::StatusOr<Geometry> Make(const Node& node, const Form& form,
                                       const PartialShape& image, const PartialShape& listed) {
    const ImageFormat format(node);
    const PartialShape any = PartialShape::OfRank(format.rank());
    REQUIRE(image.IsCompatible(any) && listed.IsCompatible(any),
            "the image and the filter must have rank ", format.rank(), ", but are ", image, " and ",
            listed);
    const Dims canonical = format.Canonical(image);
    const int64_t channels = canonical.back();
    const int64_t inputs = listed.dim(-2);
    const int64_t outputs = listed.dim(-1);
    Dims filter = listed.has_rank() ? listed.dims() : any.dims();
    const auto mismatch = [&] {
      return InvalidArgument("a filter of shape ", listed, " does not fit the channels of ", image);
    };
    if (form.kind == Kind::kDepthwise) {
      if (!DimsAgree(channels, inputs)) return mismatch();
      filter = {filter[0], filter[1], 1, MultiplySizes(inputs, outputs)};
    } else if (channels != kUnknown && inputs != kUnknown) {
      if (inputs == 0 || channels % inputs != 0 ||
          (outputs > 0 && (channels == 0 || outputs % (channels / inputs) != 0)))
        return mismatch();
    }
    ASSIGN_OR_RETURN(const auto strides,
                     Sliding::Spatial(node, node.attr<Dims>("strides"), "strides"));
    ASSIGN_OR_RETURN(const auto dilations,
                     Sliding::Spatial(node, node.attr<Dims>("dilations"), "dilations"));
    ASSIGN_OR_RETURN(const Sliding sliding,
                     Sliding::Make(node, canonical, Head(filter, -2), strides, dilations));
    return Geometry{sliding, filter, sliding.ResultShape(filter.back())};
  }
};

// The image's shape may be given as only its height and width.
absl::StatusOr<PartialShape> GivenShape(const ShapeContext& c, const Form& form, int input) {
  if (input != static_cast<int>(form.yields)) return c.shape(input);
  RETURN_IF_ERROR(c.RequireRank(input, 1));
  ASSIGN_OR_RETURN(PartialShape shape, ShapeFromInput(c, input));
  if (input != 0 || shape.rank() != 2 || form.kind != Kind::kPlanar) return shape;
  for (int i : {1, 2}) RETURN_IF_ERROR(c.RequireRank(i, 4));
  return ImageFormat(c.node()).Native(
      {c.shape(2).dim(0), shape.dim(0), shape.dim(1), c.shape(1).dim(2)});
}

absl::Status ConvolutionShape(ShapeContext& c, const Form& form) {
  ASSIGN_OR_RETURN(const PartialShape image, GivenShape(c, form, 0));
  ASSIGN_OR_RETURN(const PartialShape filter, GivenShape(c, form, 1));
  ASSIGN_OR_RETURN(const Geometry geometry, Geometry::Make(c.node(), form, image, filter));
  const PartialShape result = ImageFormat(c.node()).Native(geometry.result);
  if (form.yields == Role::kResult) return c.SetShape(result);
  if (!c.shape(2).IsCompatible(result)) return c.BadShape(2, absl::StrCat("be ", result));
  return c.SetShape(form.yields == Role::kImage ? image : filter);
}

// Convolves by im2col, for the types that have no primitive: in each group, the result is a matmul
// of the patches and the filter.
Array ByIm2Col(const Geometry& geometry, Role yields, const std::array<Array, 3>& operands) {
  const Sliding& sliding = geometry.sliding;
  const int64_t groups = geometry.groups();
  const int64_t pixels = NumElements(Head(geometry.result, -1));
  const int64_t taps = NumElements(sliding.size);
  const int64_t inputs = geometry.group_inputs();
  const int64_t outputs = geometry.group_outputs();
  const auto patches = [&] {
    return Reshape(MoveAxis(Reshape(sliding.Patches(operands[0], ScalarLike(operands[0], 0)),
                                    {pixels, taps, groups, inputs}),
                            2, 0),
                   {groups, pixels, taps * inputs});
  };
  const auto filter = [&] {
    return MoveAxis(Reshape(operands[1], {taps * inputs, groups, outputs}), 1, 0);
  };
  const auto result = [&] {
    return MoveAxis(Reshape(operands[2], {pixels, groups, outputs}), 1, 0);
  };
  if (yields == Role::kResult)
    return Reshape(MoveAxis(MatMul(patches(), filter()), 0, 1), geometry.result);
  if (yields == Role::kFilter)
    return Reshape(MoveAxis(MatMul(TransposeMatrices(patches()), result()), 0, 1), geometry.filter);
  const Array spread = MoveAxis(
      Reshape(MatMul(result(), TransposeMatrices(filter())), {groups, pixels, taps, inputs}), 0, 2);
  return sliding.SumPatches(Reshape(spread, sliding.PatchesShape()));
}

// Convolves each channel by itself as a sum over the taps, which fuses into one pass. It returns
// nothing if the groups are wider than that, or if the window is too large to spell out.
std::optional<Array> ByTaps(const Geometry& geometry, const Array& image, const Array& filter) {
  constexpr int64_t kMaxTaps = 49;
  const Sliding& sliding = geometry.sliding;
  if (geometry.groups() == 1 || geometry.group_inputs() > 1 || NumElements(sliding.size) > kMaxTaps)
    return std::nullopt;
  const Dims pixels = Head(geometry.result, -1);
  const Array patches = sliding.Patches(image, ScalarLike(image, 0));
  const Array weights =
      Reshape(filter, {NumElements(sliding.size), geometry.groups(), geometry.group_outputs()});
  std::optional<Array> sum;
  for (int64_t tap = 0; tap < weights.dim(0); ++tap) {
    Array shifted = patches;
    int64_t rest = tap;
    for (int i = sliding.axes() - 1; i >= 0; rest /= sliding.size[i--])
      shifted = Slice(shifted, sliding.axes() + 1 + i, rest % sliding.size[i], 1);
    const Array term =
        Reshape(shifted, Join(pixels, {geometry.groups(), 1})) * Slice(weights, 0, tap, 1);
    sum = sum ? *sum + term : term;
  }
  return Reshape(*sum, geometry.result);
}

// Returns whether a matmul can take a view of the patches. Padding must leave the image about as
// large as it was, so that a copy of it is cheap.
bool SuitsImplicitGemm(const Sliding& sliding) {
  const auto is_light = [&](int64_t i) {
    return sliding.before[i] >= 0 &&
           sliding.before[i] + sliding.after[i] <= sliding.image[i + 1] + 2 * sliding.size[i];
  };
  // A volume has no primitive to fall back on, so only a count that overflows rules it out.
  const absl::Status fits = sliding.CheckPatches();
  return std::ranges::all_of(AxisRange(0, sliding.axes()), is_light) &&
         (fits.ok() || (sliding.axes() > 2 && absl::IsResourceExhausted(fits)));
}

// Each group is one matmul of a batch.
Array ByGroupedGemm(const Geometry& geometry, const Array& patches, const Array& filter) {
  const int rank = filter.rank();
  const auto by_group = [&](const Array& x) {
    const Dims split =
        Join(Head(x.shape(), -1), {geometry.groups(), x.dim(-1) / geometry.groups()});
    return MoveAxis(Reshape(x, split), x.rank() - 1, 0);
  };
  const Array results = Contract(by_group(patches), Packed(by_group(filter)), rank - 1, rank - 1);
  return Reshape(MoveAxis(results, 0, rank - 1), geometry.result);
}

// The image's gradient is a convolution of the result's, by the flipped filter. With a stride, each
// position within a block of that size meets taps of its own. So one convolution gives whole blocks
// as its channels (a sub-pixel convolution), provided that all positions meet as many taps.
std::optional<Array> BackwardsByImplicitGemm(const Geometry& geometry, const Array& filter,
                                             const Array& result) {
  const Sliding& forward = geometry.sliding;
  const int axes = forward.axes();
  Sliding sliding = forward;
  sliding.image = geometry.result;
  Dims split;
  Dims taps;
  Dims phases;
  for (int i = 0; i < axes; ++i) {
    const int64_t stride = forward.strides[i];
    if (stride > 1 && (forward.dilations[i] > 1 || forward.size[i] % stride != 0))
      return std::nullopt;
    const int64_t first = forward.before[i] / stride;
    const int64_t end = CeilDiv(forward.before[i] + forward.image[i + 1], stride);
    sliding.size[i] = forward.size[i] / stride;
    sliding.strides[i] = 1;
    sliding.result[i] = end - first;
    sliding.before[i] = (sliding.size[i] - 1) * forward.dilations[i] - first;
    sliding.after[i] = std::max<int64_t>(end - forward.result[i], 0);
    split.insert(split.end(), {sliding.size[i], stride});
    taps.push_back(int64_t{2} * i);
    phases.push_back(int64_t{2} * i + 1);
  }
  if (!SuitsImplicitGemm(sliding)) return std::nullopt;
  Array flipped = Reshape(filter, Join(split, Tail(filter.shape(), -2)));
  for (int i = 0; i < axes; ++i) flipped = Reverse(flipped, 2 * i);
  const int64_t inputs_axis = std::ssize(split);
  const Dims block = Join(forward.strides, {forward.channels()});
  const Array weights =
      Reshape(Transpose(flipped, Join(Join(taps, {inputs_axis + 1}), phases, {inputs_axis})),
              Join(sliding.size, {filter.dim(-1), NumElements(block)}));
  const Array blocks =
      Contract(sliding.Patches(result, ScalarLike(result, 0)), weights, axes + 1, axes + 1);
  Array image = JoinBlocks(Reshape(blocks, Join(Head(blocks.shape(), -1), block)));
  for (int i = 0; i < axes; ++i)
    image = Slice(image, i + 1, forward.before[i] % forward.strides[i], forward.image[i + 1]);
  return image;
}

// Convolves as an implicit GEMM: one matmul, whose first operand is a view of the patches. It
// returns nothing if the geometry does not suit that.
std::optional<Array> ByImplicitGemm(const Geometry& geometry, Role yields,
                                    const std::array<Array, 3>& operands) {
  // A group with fewer results would leave most of each SIMD vector idle.
  constexpr int64_t kMinGroupOutputs = 16;
  const auto& [image, filter, result] = operands;
  const Sliding& sliding = geometry.sliding;
  const int span = sliding.axes() + 1;  // The rows and the depth each span this many axes.
  const bool is_grouped = geometry.groups() > 1;
  if (is_grouped && (yields != Role::kResult ||
                     (sliding.axes() == 2 && geometry.group_outputs() < kMinGroupOutputs)))
    return std::nullopt;
  if (yields == Role::kImage) return BackwardsByImplicitGemm(geometry, Packed(filter), result);
  if (!SuitsImplicitGemm(sliding)) return std::nullopt;
  const Array patches = sliding.Patches(image, ScalarLike(image, 0));
  if (is_grouped) return ByGroupedGemm(geometry, patches, filter);
  if (yields == Role::kResult) return Contract(patches, Packed(filter), span, span);
  const Dims pixels = AxisRange(1, span);
  const Dims window = AxisRange(span, patches.rank());
  if (NumElements(geometry.filter) > kMaxSmallProduct)
    return Contract(Transpose(patches, Join(window, {0}, pixels)), result, span, span);
  return Reshape(
      Sum(Contract(Transpose(patches, Join({0}, window, pixels)), result, span, span - 1), {0}),
      geometry.filter);
}

// An image of a few channels would leave most of each vector of oneDNN's idle. Its gradient is then
// faster as a matmul that gives all the patches, which are added up (col2im).
bool SuitsCol2Im(const Geometry& geometry) {
  constexpr int64_t kMaxChannels = 4;
  const int64_t patch = NumElements(Head(geometry.filter, -1));
  return geometry.groups() == 1 && geometry.group_inputs() <= kMaxChannels &&
         patch <= 2 * geometry.group_outputs() && SuitsImplicitGemm(geometry.sliding);
}

// Returns nothing for a convolution that is left to ByIm2Col.
std::optional<Array> ConvolveFloats(const Geometry& geometry, Role yields,
                                    const std::array<Array, 3>& operands,
                                    const std::vector<Array>& inputs, const Dims& shape) {
  const Sliding& sliding = geometry.sliding;
  if (std::optional<Array> result = ByImplicitGemm(geometry, yields, operands);
      result || sliding.axes() != 2 || (yields == Role::kImage && SuitsCol2Im(geometry)))
    return result;
  const ir::Window window = sliding.window();
  Emitter& emitter = *inputs[0].emitter;
  if (yields == Role::kResult && geometry.group_inputs() == 1 && geometry.group_outputs() == 1) {
    const Array filter = Reshape(inputs[1], Join(sliding.size, {sliding.channels()}));
    return emitter.Emit(ir::Depthwise{window}, {inputs[0], filter}, {{DType::kFloat32, shape}})[0];
  }
  const ir::Convolution convolution{yields,
                                    window.strides,
                                    window.dilations,
                                    window.pad_before,
                                    {sliding.after[0], sliding.after[1]}};
  return emitter.Emit(convolution, inputs, {{DType::kFloat32, shape}})[0];
}

absl::Status LowerConvolution(Lowering& l, const Form& form) {
  const int yielded = static_cast<int>(form.yields);
  const auto shape_of = [&](int role) {
    return role == yielded ? l.output_shape() : l.input(role).shape();
  };
  const Geometry geometry = *Geometry::Make(l.node(), form, shape_of(0), shape_of(1));
  const Sliding& sliding = geometry.sliding;
  const std::array shapes = {sliding.image, geometry.filter, geometry.result};
  if (std::ranges::any_of(shapes, [](const Dims& shape) { return NumElements(shape) == 0; }))
    return l.Set(Full(l.emitter(), l.inferred(0).dtype, l.output_shape(), 0));
  const ImageFormat format(l.node());
  std::array<Array, 3> operands;
  std::vector<Array> inputs;
  for (int role = 0; role < 3; ++role) {
    if (role == yielded) continue;
    const Array operand =
        Widen(role == 1 ? Reshape(l.input(1), geometry.filter) : format.Canonical(l.input(role)));
    inputs.push_back(Packed(operand));
    // A filter may be needed in another order, so it is packed only once that is known.
    operands[role] = role == 1 ? operand : inputs.back();
  }
  std::optional<Array> value;
  if (inputs[0].dtype == DType::kFloat32)
    value = ConvolveFloats(geometry, form.yields, operands, inputs, shapes[yielded]);
  if (!value) {
    RETURN_IF_ERROR(sliding.CheckPatches());
    if (form.yields == Role::kResult) value = ByTaps(geometry, operands[0], operands[1]);
    if (!value) value = ByIm2Col(geometry, form.yields, operands);
  }
  return SetResult(l, form.yields == Role::kFilter ? *value : format.Native(*value));
}

// The three ops are the derivatives of one product of image, filter and result, and so of each
// other.
void ConvolutionGradient(Backprop& g, const Form& form) {
  const int yielded = static_cast<int>(form.yields);
  std::vector<Expr> operands(3);
  for (int role = 0; role < 3; ++role) operands[role] = role == yielded ? g.grad() : g.input(role);
  for (int role = 0; role < 3; ++role) {
    if (role == yielded) continue;
    std::vector<Expr> inputs = operands;
    inputs[role] = ShapeOf(inputs[role]);
    if (role == 2) inputs.pop_back();
    g.Set(role, Op(Form{static_cast<Role>(role), form.kind}.name(), inputs, g.options()));
  }
}

bool FilterIsNotBatched(const BatchingContext& c) { return !c.is_batched(1); }

void Declare(OpRegistry& ops) {
  constexpr std::array kInputs = {"(input_sizes: const int32, filter: T, out_backprop: T)",
                                  "(input: T, filter_sizes: const int32, out_backprop: T)",
                                  "(input: T, filter: T)"};
  constexpr std::array kSummaries = {
      "Convolves images with a filter [height, width, in / groups, out].",
      "Convolves each channel with filters of its own.",
      "Convolves volumes with a filter [depth, height, width, in / groups, out]."};
  constexpr std::array kBatching = {
      BatchingRule{.is_rowwise = FilterIsNotBatched, .shape_input = 0}, BatchingRule(),
      kFirstInput};
  for (const Kind kind : {Kind::kPlanar, Kind::kDepthwise, Kind::kVolume}) {
    const bool is_volume = kind == Kind::kVolume;
    const std::string forward = Form{Role::kResult, kind}.name();
    const std::array<std::string, 3> summaries = {"The gradient of " + forward + " for its input.",
                                                  "The gradient of " + forward + " for its filter.",
                                                  kSummaries[static_cast<int>(kind)]};
    for (int role = 0; role < 3; ++role) {
      const Form form{static_cast<Role>(role), kind};
      const bool types_shape = is_volume && form.yields == Role::kImage;
      const std::string inputs =
          types_shape ? "(input_sizes: const Tshape, filter: T, out_backprop: T)" : kInputs[role];
      OpDef& op = WithPadding(ops.Add(form.name() + inputs + " -> (output: T)"),
                              /*may_be_explicit=*/!is_volume);
      (is_volume ? WithVolumeFormat(op) : WithImageFormat(op))
          .Summary(summaries[role])
          .Type("T", kFloatTypes | DTypeSet{DType::kInt32})
          .Required<Dims>("strides")
          .Optional("dilations", Dims(is_volume ? 5 : 4, 1))
          .Shape([=](ShapeContext& c) { return ConvolutionShape(c, form); })
          .Lower([=](Lowering& l) { return LowerConvolution(l, form); })
          .Batches(kBatching[role])
          .Gradient([=](Backprop& g) { ConvolutionGradient(g, form); });
      if (types_shape) op.Type("Tshape", kIndexTypes, DType::kInt32);
    }
  }
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
