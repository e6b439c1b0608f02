// Convolutions in two dimensions, and their gradients. A depthwise one has a group for each
// channel.

#include "core/ops/support/op.h"
#include "core/ops/support/sliding.h"

namespace tensorweir {
namespace {

using Role = ir::Convolution::Role;

// Names one of the six ops. Its inputs are the image, the filter and the result's gradient, of
// which the one that it yields is only a shape.
struct Form {
  Role yields;
  bool depthwise;

  std::string name() const {
    constexpr std::array kSuffixes = {"BackpropInput", "BackpropFilter", ""};
    return std::string(depthwise ? "DepthwiseConv2dNative" : "Conv2D") +
           kSuffixes[static_cast<int>(yields)];
  }
};

struct Geometry {
  Sliding sliding;
  Dims filter;  // [height, width, channels in a group, results]
  Dims result;

  int64_t groups() const { return sliding.image[3] / filter[2]; }

  static absl::StatusOr<Geometry> Make(const Node& node, const Form& form,
                                       const PartialShape& image, const PartialShape& listed) {
    REQUIRE(
        image.IsCompatible(PartialShape::OfRank(4)) && listed.IsCompatible(PartialShape::OfRank(4)),
        "the image and the filter must have rank 4, but are ", image, " and ", listed);
    const Dims canonical = ImageFormat(node).Canonical(image);
    Dims filter = {listed.dim(0), listed.dim(1), listed.dim(2), listed.dim(3)};
    const auto mismatch = [&] {
      return InvalidArgument("a filter of shape ", listed, " does not fit the channels of ", image);
    };
    if (form.depthwise) {
      if (!DimsAgree(canonical[3], filter[2])) return mismatch();
      filter = {filter[0], filter[1], 1, MultiplySizes(filter[2], filter[3])};
    } else if (canonical[3] != kUnknown && filter[2] != kUnknown) {
      if (filter[2] == 0 || canonical[3] % filter[2] != 0 ||
          (filter[3] > 0 && (canonical[3] == 0 || filter[3] % (canonical[3] / filter[2]) != 0)))
        return mismatch();
    }
    ASSIGN_OR_RETURN(const auto strides,
                     Sliding::Spatial(node, node.attr<Dims>("strides"), "strides"));
    ASSIGN_OR_RETURN(const auto dilations,
                     Sliding::Spatial(node, node.attr<Dims>("dilations"), "dilations"));
    ASSIGN_OR_RETURN(const Sliding sliding,
                     Sliding::Make(node, canonical, {filter[0], filter[1]}, strides, dilations));
    return Geometry{sliding, filter, sliding.ResultShape(filter[3])};
  }
};

// The image's shape may be given as only its height and width.
absl::StatusOr<PartialShape> GivenShape(const ShapeContext& c, const Form& form, int input) {
  if (input != static_cast<int>(form.yields)) return c.shape(input);
  RETURN_IF_ERROR(c.RequireRank(input, 1));
  ASSIGN_OR_RETURN(PartialShape shape, ShapeFromInput(c, input));
  if (input != 0 || shape.rank() != 2 || form.depthwise) return shape;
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
  const int64_t pixels = NumElements(Head(geometry.result, 3));
  const int64_t taps = sliding.size[0] * sliding.size[1];
  const int64_t inputs = geometry.filter[2];
  const int64_t outputs = geometry.filter[3] / groups;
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
  return sliding.SumPatches(Reshape(
      spread,
      Join(Head(geometry.result, 3), {sliding.size[0], sliding.size[1], sliding.image[3]})));
}

// Returns whether padding leaves an image about as large as it was, so that a copy of it is cheap.
bool PadsLightly(const Sliding& sliding) {
  const auto is_light = [&](int i) {
    return sliding.before[i] >= 0 && sliding.after[i] >= 0 &&
           sliding.before[i] + sliding.after[i] <= sliding.image[i + 1] + 2;
  };
  return is_light(0) && is_light(1) && sliding.CheckPatches().ok();
}

// With strides of 1, the image's gradient is a convolution of the result's, by the flipped filter.
Sliding Backwards(const Geometry& geometry) {
  const Sliding& forward = geometry.sliding;
  Sliding sliding = forward;
  sliding.image = geometry.result;
  for (int i : {0, 1}) {
    sliding.result[i] = forward.image[i + 1];
    sliding.before[i] = (forward.size[i] - 1) * forward.dilations[i] - forward.before[i];
    sliding.after[i] = forward.image[i + 1] + forward.before[i] - forward.result[i];
  }
  return sliding;
}

// Convolves as an implicit GEMM: one matmul, whose first operand is a view of the patches. It
// returns nothing if the geometry does not suit that.
std::optional<Array> ByImplicitGemm(const Geometry& geometry, Role yields,
                                    const std::array<Array, 3>& operands) {
  const auto& [image, filter, result] = operands;
  const bool backwards = yields == Role::kImage;
  const Sliding sliding = backwards ? Backwards(geometry) : geometry.sliding;
  if (geometry.groups() > 1 || !PadsLightly(sliding) ||
      (backwards && sliding.strides != Sliding::Pair{1, 1}))
    return std::nullopt;
  const Array& source = backwards ? result : image;
  const Array patches = sliding.Patches(source, ScalarLike(source, 0));
  if (yields == Role::kResult) return Contract(patches, filter, 3, 3);
  if (backwards) return Contract(patches, TransposeMatrices(Reverse(Reverse(filter, 0), 1)), 3, 3);
  // A small filter has too few elements to share out among threads, so the batch's images are
  // shared out instead.
  constexpr int64_t kMaxSmallFilter = 4096;
  if (NumElements(geometry.filter) > kMaxSmallFilter)
    return Contract(Transpose(patches, {3, 4, 5, 0, 1, 2}), result, 3, 3);
  return Reshape(Sum(Contract(Transpose(patches, {0, 3, 4, 5, 1, 2}), result, 3, 2), {0}),
                 geometry.filter);
}

Array ConvolveFloats(const Geometry& geometry, Role yields, const std::array<Array, 3>& operands,
                     const std::vector<Array>& inputs, const Dims& shape) {
  if (std::optional<Array> result = ByImplicitGemm(geometry, yields, operands)) return *result;
  const Sliding& sliding = geometry.sliding;
  Emitter& emitter = *inputs[0].emitter;
  if (yields == Role::kResult && geometry.filter[2] == 1 &&
      geometry.filter[3] == sliding.image[3]) {
    const Array filter = Reshape(inputs[1], {sliding.size[0], sliding.size[1], sliding.image[3]});
    return emitter.Emit(ir::Depthwise{sliding.window()}, {inputs[0], filter},
                        {{DType::kFloat32, shape}})[0];
  }
  return emitter.Emit(
      ir::Convolution{yields, sliding.strides, sliding.dilations, sliding.before, sliding.after},
      inputs, {{DType::kFloat32, shape}})[0];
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
    inputs.push_back(operands[role] = Packed(Widen(role == 1 ? Reshape(l.input(1), geometry.filter)
                                                             : format.Canonical(l.input(role)))));
  }
  Array value;
  if (inputs[0].dtype == DType::kFloat32) {
    value = ConvolveFloats(geometry, form.yields, operands, inputs, shapes[yielded]);
  } else {
    RETURN_IF_ERROR(sliding.CheckPatches());
    value = ByIm2Col(geometry, form.yields, operands);
  }
  return SetResult(l, form.yields == Role::kFilter ? value : format.Native(value));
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
    g.Set(role, Op(Form{static_cast<Role>(role), form.depthwise}.name(), inputs, g.options()));
  }
}

void Declare(OpRegistry& ops) {
  constexpr std::array kInputs = {"(input_sizes: const int32, filter: T, out_backprop: T)",
                                  "(input: T, filter_sizes: const int32, out_backprop: T)",
                                  "(input: T, filter: T)"};
  for (const bool depthwise : {false, true}) {
    const std::string forward = Form{Role::kResult, depthwise}.name();
    const std::array<std::string, 3> summaries = {
        "The gradient of " + forward + " for its input.",
        "The gradient of " + forward + " for its filter.",
        depthwise ? "Convolves each channel with filters of its own."
                  : "Convolves images with a filter [height, width, in / groups, out]."};
    for (int role = 0; role < 3; ++role) {
      const Form form{static_cast<Role>(role), depthwise};
      WithImageFormat(WithPadding(ops.Add(form.name() + kInputs[role] + " -> (output: T)"),
                                  /*may_be_explicit=*/true))
          .Summary(summaries[role])
          .Type("T", kFloatTypes | DTypeSet{DType::kInt32})
          .Required<Dims>("strides")
          .Optional("dilations", Dims{1, 1, 1, 1})
          .Shape([=](ShapeContext& c) { return ConvolutionShape(c, form); })
          .Lower([=](Lowering& l) { return LowerConvolution(l, form); })
          .Batches(form.yields == Role::kResult ? kFirstInput : BatchingRule())
          .Gradient([=](Backprop& g) { ConvolutionGradient(g, form); });
    }
  }
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
