#include "core/formats/onnx/nn/convolution.h"

#include "core/formats/onnx/nn/image.h"

namespace tensorweir::onnx_import {
namespace {

// TensorFlow's convolutions have up to this many spatial axes. Any more take the way of im2col.
constexpr int kMaxDirectAxes = 3;

// Returns [kernel..., channels in a group, results].
Expr KernelFirst(const ConvolutionOperands& operands) {
  return Transpose(operands.filter, Join(AxisRange(2, operands.axes + 2), {1, 0}));
}

// Returns the filter as one row of taps, which patches meet as if they were the rows of an image.
Expr FilterRow(const ConvolutionOperands& operands) {
  const Expr& filter = operands.filter;
  return Reshaped(KernelFirst(operands), {1, Product(DimsOf(filter, 2, operands.axes)),
                                          DimOf(filter, 1), DimOf(filter, 0)});
}

NamedAttrs RowOptions() { return {{"strides", Dims{1, 1, 1, 1}}, {"padding", "VALID"}}; }

NamedAttrs Options(const Window& window, NamedAttrs padding = {{"padding", "VALID"}}) {
  padding.emplace_back("strides", window.Listed(window.strides));
  padding.emplace_back("dilations", window.Listed(window.dilations));
  return padding;
}

// The bias is added while the channels are last, so that it is part of the matmul's epilogue.
Expr Biased(const Expr& result, const Expr& bias) {
  return bias ? Op("BiasAdd", {result, bias}) : result;
}

// The image and the result have their channels last.
Expr Slide(const Window& window, const Expr& image, const ConvolutionOperands& operands,
           const Expr& bias) {
  const int axes = window.axes();
  if (axes > kMaxDirectAxes) {
    const Expr patches =
        Op("ExtractPatches",
           {PadImage(image, window.before, window.after), Pack(image, window.kernel)},
           window.PatchOptions());
    const Size batch = DimOf(image, 0);
    const Sizes windows = DimsOf(patches, 1, axes);
    const Expr rows =
        Reshaped(patches, Chain({batch, Product(windows)}, DimsOf(patches, axes + 1, 2)));
    return Reshaped(Biased(ConvolvePatches(rows, operands), bias),
                    Chain({batch}, windows, {DimOf(operands.filter, 0)}));
  }
  const std::optional<NamedAttrs> padding =
      window.IsSame(image) ? NamedAttrs{{"padding", "SAME"}} : window.ExplicitPadding();
  const Expr source = padding ? image : PadImage(image, window.before, window.after);
  const Expr result = Op(axes == 3 ? "Conv3D" : "Conv2D",
                         {window.Lift(source), window.Lift(KernelFirst(operands), 0)},
                         padding ? Options(window, *padding) : Options(window));
  return window.Drop(Biased(result, bias));
}

// Returns all that the windows reach, which is the gradient of a convolution without padding.
Expr Spread(const Window& window, const Expr& image, const ConvolutionOperands& operands,
            const Sizes& whole) {
  const int axes = window.axes();
  const Size batch = DimOf(image, 0);
  const Size results = DimOf(operands.filter, 1) * operands.groups;
  const auto backwards = [&](std::string_view op, const Sizes& sizes, const Expr& filter,
                             const Expr& values, const NamedAttrs& options) {
    const Sizes shape = Chain({batch}, sizes, {results});
    return Shaped(Op(op, {AsInts(Pack(image, shape)), filter, values}, options), shape);
  };
  if (axes <= kMaxDirectAxes) {
    return window.Drop(backwards(axes == 3 ? "Conv3DBackpropInputV2" : "Conv2DBackpropInput",
                                 axes == 1 ? Chain({1}, whole) : whole,
                                 window.Lift(KernelFirst(operands), 0), window.Lift(image),
                                 Options(window)));
  }
  const Sizes windows = DimsOf(image, 1, axes);
  const Size count = Product(windows);
  const Size taps = Product(window.kernel);
  const Expr rows =
      backwards("Conv2DBackpropInput", {count, taps}, FilterRow(operands),
                Reshaped(image, {batch, count, 1, DimOf(image, axes + 1)}), RowOptions());
  return Op("SumPatches",
            {Reshaped(rows, Chain({batch}, windows, {taps, results})), Pack(image, whole),
             Pack(image, window.kernel)},
            window.PatchOptions());
}

Expr BiasOf(OnnxNode& n) { return n.has_input(2) ? Widen(n.input(2)) : Expr(); }

absl::Status Conv(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Expr y, Convolve(n, Widen(n.input()), Widen(n.input(1)), BiasOf(n)));
  return n.Set(Cast(y, n.input().dtype()));
}

absl::Status ConvTranspose(OnnxNode& n) {
  ASSIGN_OR_RETURN(const auto operands,
                   ConvolutionOperands::Check(n, Widen(n.input()), Widen(n.input(1)),
                                              /*is_transposed=*/true));
  const int axes = operands.axes;
  ASSIGN_OR_RETURN(Window window, Window::Read(n, DimsOf(operands.filter, 2, axes)));
  ASSIGN_OR_RETURN(const Dims extra, ListedSizes(n, "output_padding", axes, 0));
  // Some exporters list the batch and the channels too.
  const auto listed = static_cast<int>(n.Ints("output_shape").size());
  ASSIGN_OR_RETURN(const Dims wanted,
                   ListedSizes(n, "output_shape", listed == axes + 2 ? listed : axes, 0));
  const Expr image = ChannelsLast(operands.image, axes);
  Sizes whole;
  Sizes size;
  for (int i = 0; i < axes; ++i) {
    whole.push_back((DimOf(image, i + 1) - 1) * window.strides[i] + window.Reach(i));
    const Size padded = whole[i] + extra[i];
    if (listed > 0) {
      size.emplace_back(Tail(wanted, -axes)[i]);
      window.Split(i, (padded - size[i]).AtLeast(0));
      continue;
    }
    if (window.pads_automatically())
      window.Split(i, (window.Reach(i) + extra[i] - window.strides[i]).AtLeast(0));
    size.push_back(padded - window.before[i] - window.after[i]);
  }
  const Expr spread = Spread(window, image, operands, whole);
  return n.Set(Cast(ChannelsFirst(Biased(CropImage(spread, window.before, size), BiasOf(n)), axes),
                    n.input().dtype()));
}

void Declare(Rules& rules) {
  rules.Add("Conv", Conv);
  rules.Add("ConvTranspose", ConvTranspose);
}

const RuleFamily kFamily(Declare);

}  // namespace

absl::StatusOr<ConvolutionOperands> ConvolutionOperands::Check(OnnxNode& n, Expr image, Expr filter,
                                                               bool is_transposed) {
  const int64_t groups = n.Int("group", 1);
  REQUIRE(groups > 0, "'group' is ", groups, ", but must be positive");
  if (const Dims kernel = n.Ints("kernel_shape"); !kernel.empty()) {
    RETURN_IF_ERROR(CheckPartialShape(DType::kBool, kernel));
    filter = Fitted(filter, Join({kUnknown, kUnknown}, kernel));
  }
  ASSIGN_OR_RETURN(const int axes, SpatialAxes(filter.shape().has_rank() ? filter : image));
  const Dims any(axes + 2, kUnknown);
  filter = Fitted(filter, any);
  const int64_t channels =
      is_transposed ? filter.shape().dim(0) : MultiplySizes(filter.shape().dim(1), groups);
  const Dims needed = WithSize(any, 1, channels);
  REQUIRE(image.shape().IsCompatible(needed), "an image of shape ", image.shape(),
          " does not fit a filter of shape ", filter.shape(), " in ", groups, " groups");
  return ConvolutionOperands{Fitted(image, needed), filter, axes, groups};
}

Expr ConvolvePatches(const Expr& patches, const ConvolutionOperands& operands) {
  return Op("Conv2D", {patches, FilterRow(operands)}, RowOptions());
}

absl::StatusOr<Expr> Convolve(OnnxNode& n, const Expr& image, const Expr& filter,
                              const Expr& bias) {
  ASSIGN_OR_RETURN(const auto operands, ConvolutionOperands::Check(n, image, filter));
  ASSIGN_OR_RETURN(Window window, Window::Read(n, DimsOf(operands.filter, 2, operands.axes)));
  const Expr source = ChannelsLast(operands.image, operands.axes);
  window.PadFor(source);
  return ChannelsFirst(Slide(window, source, operands, bias), operands.axes);
}

}  // namespace tensorweir::onnx_import
