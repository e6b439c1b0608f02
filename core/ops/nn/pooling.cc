// Maximum and average pooling of images and volumes, and their gradients.

#include "core/ops/support/op.h"
#include "core/ops/support/sliding.h"

namespace tensorweir {
namespace {

using ir::Reduction;

// Holds the window, from attributes or else from the last two inputs. Pooling across channels is
// seen as pooling across the width of an image that has one channel and one row of pixels per
// pixel.
struct Pool {
  Sliding sliding;
  Dims image;  // It is in canonical order, as is the result.
  Dims result;

  static absl::StatusOr<Pool> Make(const Node& node, const PartialShape& input, const Dims& size,
                                   const Dims& strides) {
    const ImageFormat format(node);
    REQUIRE(input.IsCompatible(PartialShape::OfRank(format.rank())), "the image must have rank ",
            format.rank(), ", but has shape ", input);
    const Dims image = format.Canonical(input);
    REQUIRE(std::accumulate(image.begin() + 1, image.end(), int64_t{1}, MultiplySizes) < INT32_MAX,
            "an image must have fewer than 2^31 elements, but the batch has shape ", input);
    const bool is_planar = format.rank() == 4 && size.size() == 4;
    if (const int64_t depth = is_planar ? format.Canonical(size)[3] : 0; depth > 1) {
      if (size != strides || size != format.Native({1, 1, 1, depth}) ||
          (image[3] != kUnknown && image[3] % depth != 0)) {
        return InvalidArgument(
            "pooling across channels needs a window that is only deep, is the stride, and divides "
            "the channels");
      }
      const int64_t pixels = MultiplySizes(image[1], image[2]);
      const int64_t count = image[3] == kUnknown ? kUnknown : image[3] / depth;
      return Pool{{.image = {image[0], pixels, image[3], 1},
                   .size = {1, depth},
                   .strides = {1, depth},
                   .dilations = {1, 1},
                   .before = {0, 0},
                   .after = {0, 0},
                   .result = {pixels, count}},
                  image,
                  WithSize(image, 3, count)};
    }
    ASSIGN_OR_RETURN(const auto window, Sliding::Spatial(node, size, "ksize"));
    ASSIGN_OR_RETURN(const auto steps, Sliding::Spatial(node, strides, "strides"));
    ASSIGN_OR_RETURN(const Sliding sliding, Sliding::Make(node, image, window, steps));
    if (node.attr<std::string>("padding") == "EXPLICIT") {
      const auto& listed = node.attr<Dims>("explicit_paddings");
      for (int i = 0; i < 8; ++i)
        REQUIRE(listed[i] < size[i / 2], "the paddings ", ShapeString(listed),
                " must be less than the window ", ShapeString(size));
    }
    RETURN_IF_ERROR(sliding.CheckPatches());
    return Pool{sliding, image, sliding.ResultShape(image.back())};
  }
};

bool HasWindowInputs(const Node& node) { return node.op->FindAttr("ksize") < 0; }

absl::StatusOr<PartialShape> PooledShape(const ShapeContext& c, const PartialShape& input) {
  const int last = c.num_inputs() - 1;
  const bool from_inputs = HasWindowInputs(c.node());
  if (from_inputs && (c.constant(last - 1) == nullptr || c.constant(last) == nullptr))
    return PartialShape::OfRank(4);
  ASSIGN_OR_RETURN(const Pool pool,
                   Pool::Make(c.node(), input,
                              from_inputs ? c.constant(last - 1)->ToInts() : c.attr<Dims>("ksize"),
                              from_inputs ? c.constant(last)->ToInts() : c.attr<Dims>("strides")));
  return ImageFormat(c.node()).Native(pool.result);
}

absl::Status ForwardShape(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) {
    ASSIGN_OR_RETURN(c.output(i).shape, PooledShape(c, c.shape(0)));
  }
  return absl::OkStatus();
}

// Checks that the inputs in `pooled` have the shape of the result.
absl::Status BackwardShape(ShapeContext& c, const PartialShape& image,
                           std::initializer_list<int> pooled) {
  ASSIGN_OR_RETURN(const PartialShape result, PooledShape(c, image));
  for (int i : pooled) {
    if (!c.shape(i).IsCompatible(result)) return c.BadShape(i, absl::StrCat("be ", result));
  }
  return c.SetShape(image);
}

// Lowers in terms of windows: arrays [batch, result..., window..., channels].
class Windows {
 public:
  Windows(Lowering& l, const Dims& image) : l_(l), format_(l.node()) {
    const int last = l.num_inputs() - 1;
    pool_ = *(
        HasWindowInputs(l.node())
            ? Pool::Make(l.node(), image, l.constant(last - 1).ToInts(), l.constant(last).ToInts())
            : Pool::Make(l.node(), image, l.attr<Dims>("ksize"), l.attr<Dims>("strides")));
  }

  // Returns the windows of an input that has the shape of the image. Padding never wins a maximum.
  Array Of(int input, Reduction reduction) const {
    const Array x = Image(input);
    return sliding().Patches(x, Neutral(l_.emitter(), reduction, x.dtype));
  }
  // Reshapes an input that has the shape of the result, to one element for each window.
  Array PerWindow(int input) const {
    return Reshape(Widen(format_.Canonical(l_.input(input))), PerWindowShape());
  }
  // Returns each element's position in its image plane, or -1 in the padding.
  Array Pixels() const {
    const Dims plane = Join({1}, Tail(Head(sliding().image, -1), 1), {1});
    const Array pixels = Reshape(Iota(l_.emitter(), DType::kInt32, NumElements(plane)), plane);
    return sliding().Patches(pixels, ScalarLike(pixels, -1));
  }
  Array Counts(DType dtype) const {
    return Cast(ReduceWindows(Reduction::kSum, Cast(Pixels() >= 0, DType::kInt32)), dtype);
  }

  // Returns the pixel of each window's first maximum.
  Array Winners(int input) const {
    const Array x = Of(input, Reduction::kMax);
    const Array numbers = kFloatTypes.contains(x.dtype)
                              ? Select(x == x, x, Neutral(l_.emitter(), Reduction::kMax, x.dtype))
                              : x;
    const Array pixels = Pixels();
    return ReduceWindows(
        Reduction::kMin,
        Select((numbers == ReduceWindows(Reduction::kMax, numbers)) & (pixels >= 0), pixels,
               INT32_MAX));
  }

  // Returns whether MaxPool and MaxUnpool can take the node's image.
  bool HasPrimitives() const { return SuitsPrimitives(Image(0)); }
  Array MaxPool() const {
    return l_.emitter().Emit(ir::MaxPool{sliding().window()}, {Packed(Image(0))},
                             {{DType::kFloat32, PooledShape()}})[0];
  }
  absl::Status SetUnpooled(int values) const {
    const Array image =
        l_.emitter().Emit(ir::MaxUnpool{sliding().window()},
                          {Packed(Image(0)), Reshape(Packed(PerWindow(values)), PooledShape())},
                          {{DType::kFloat32, pool_.image}})[0];
    return SetResult(l_, format_.Native(image));
  }

  Array Sums(int input) const {
    const Array x = Image(input);
    if (!SumsByDepthwise(x)) return ReduceWindows(Reduction::kSum, Of(input, Reduction::kSum));
    return Reshape(DepthwiseSums(x, sliding().window(), PooledShape()), PerWindowShape());
  }
  // Gives each pixel the sum of the values of the windows that it is in.
  absl::Status SetSpread(const Array& per_window) const {
    if (!SumsByDepthwise(per_window) || sliding().strides != Dims{1, 1})
      return SetImage(per_window);
    ir::Window mirrored = sliding().window();
    for (int i : {0, 1}) mirrored.pad_before[i] = mirrored.size[i] - 1 - mirrored.pad_before[i];
    return SetResult(l_, format_.Native(DepthwiseSums(Reshape(per_window, PooledShape()), mirrored,
                                                      pool_.image)));
  }

  // A small window is a chain of elementwise steps, which fuse into one pass with no copy.
  static Array ReduceWindows(Reduction reduction, const Array& x) {
    constexpr int64_t kMaxChain = 16;
    const int first = x.rank() / 2;
    const int64_t taps = NumElements(Tail(Head(x.shape(), -1), first));
    if (taps > kMaxChain) return Reduce(reduction, x, AxisRange(first, x.rank() - 1));
    Array total;
    for (int64_t i = 0; i < taps; ++i) {
      Array tap = x;
      int64_t rest = i;
      for (int axis = x.rank() - 2; axis >= first; rest /= x.dim(axis--))
        tap = Slice(tap, axis, rest % x.dim(axis), 1);
      total = i == 0                         ? tap
              : reduction == Reduction::kSum ? total + tap
              : reduction == Reduction::kMax ? Max(total, tap)
                                             : Min(total, tap);
    }
    return total;
  }

  absl::Status SetPooled(const Array& per_window, int output = 0) const {
    return SetResult(l_, format_.Native(Reshape(per_window, pool_.result)), output);
  }
  absl::Status SetImage(const Array& windows) const {
    return SetResult(l_, format_.Native(Reshape(sliding().SumPatches(windows), pool_.image)));
  }

 private:
  const Sliding& sliding() const { return pool_.sliding; }
  Array Image(int input) const {
    return Widen(Reshape(format_.Canonical(l_.input(input)), sliding().image));
  }
  bool SuitsPrimitives(const Array& x) const {
    return x.dtype == DType::kFloat32 && sliding().axes() == 2 && NumElements(pool_.image) > 0 &&
           NumElements(pool_.result) > 0;
  }
  // Summing by a depthwise convolution needs a filter of ones, and enough channels to fill the SIMD
  // vectors.
  bool SumsByDepthwise(const Array& x) const {
    constexpr int64_t kMinChannels = 8;
    constexpr int64_t kMaxTaps = 64;
    return SuitsPrimitives(x) && sliding().channels() >= kMinChannels &&
           sliding().size[0] * sliding().size[1] <= kMaxTaps;
  }
  Array DepthwiseSums(const Array& x, const ir::Window& window, const Dims& shape) const {
    const Array ones = Full(l_.emitter(), x.dtype, {window.size[0], window.size[1], x.dim(3)}, 1);
    return l_.emitter().Emit(ir::Depthwise{window}, {Packed(x), Packed(ones)},
                             {{x.dtype, shape}})[0];
  }
  Dims PooledShape() const { return sliding().ResultShape(sliding().channels()); }
  Dims PerWindowShape() const {
    return Join(Head(PooledShape(), -1), Dims(sliding().axes(), 1), {sliding().channels()});
  }

  Lowering& l_;
  ImageFormat format_;
  Pool pool_;
};

absl::Status LowerMax(Lowering& l) {
  const Array x = l.input(0);
  const Windows windows(l, x.shape());
  if (l.num_outputs() > 1) {
    const Dims per_window = {x.dim(0), 1, 1, 1, 1, x.dim(3)};
    Array flat =
        Cast(windows.Winners(0), DType::kInt64) * x.dim(3) + Positions(l.emitter(), per_window, 5);
    if (l.attr<bool>("include_batch_in_index"))
      flat = flat + Positions(l.emitter(), per_window, 0) * NumElements(Tail(x.shape(), 1));
    RETURN_IF_ERROR(windows.SetPooled(flat, 1));
  }
  if (windows.HasPrimitives()) return windows.SetPooled(windows.MaxPool());
  return windows.SetPooled(Windows::ReduceWindows(Reduction::kMax, windows.Of(0, Reduction::kMax)));
}

absl::Status LowerMaxGrad(Lowering& l) {
  const Windows windows(l, l.input(0).shape());
  if (windows.HasPrimitives()) return windows.SetUnpooled(2);
  return windows.SetImage(Select(windows.Pixels() == windows.Winners(0), windows.PerWindow(2), 0));
}

absl::Status LowerMaxGradGrad(Lowering& l) {
  const Windows windows(l, l.input(0).shape());
  return windows.SetPooled(Windows::ReduceWindows(
      Reduction::kSum,
      Select(windows.Pixels() == windows.Winners(0), windows.Of(2, Reduction::kSum), 0)));
}

absl::Status LowerGradWithArgmax(Lowering& l) {
  const Array x = l.input(0);
  const bool whole = l.attr<bool>("include_batch_in_index");
  const int64_t per_image = NumElements(Tail(x.shape(), 1));
  const Array listed = Cast(l.input(2), DType::kInt64);
  CheckIndices(listed, whole ? x.size() : per_image, "argmax");
  const Array flat =
      whole ? listed : listed + Positions(l.emitter(), listed.shape(), 0) * per_image;
  return SetResult(
      l, Scatter(Full(l.emitter(), x.dtype, {x.size()}, 0), flat, l.input(1), ir::Fn::kAdd));
}

// Adds another of the max pooling ops, with this node's window.
Expr Related(const Backprop& g, const std::string& suffix, const Expr& pooled, const Expr& grad) {
  const std::string name = (ImageFormat(g.node()).rank() == 5 ? "MaxPool3D" : "MaxPool") + suffix;
  if (!HasWindowInputs(g.node())) return Op(name, {g.input(0), pooled, grad}, g.options());
  return Op(name + "V2",
            {g.input(0), pooled, grad, g.input(g.num_inputs() - 2), g.input(g.num_inputs() - 1)},
            g.options());
}

OpDef& Pooling(OpRegistry& ops, const std::string& head, const std::string& results,
               bool window_inputs, DTypeSet types) {
  OpDef& op = ops.Add(head + (window_inputs ? ", ksize: const int32, strides: const int32" : "") +
                      ") -> (output: T" + results + ")")
                  .Type("T", types);
  return window_inputs ? op : op.Required<Dims>("ksize").Required<Dims>("strides");
}

void DeclareMaxPooling(OpRegistry& ops, bool window_inputs, bool is_volume) {
  const std::string stem = is_volume ? "MaxPool3D" : "MaxPool";
  const auto declare = [&](const std::string& suffix, const std::string& inputs) -> OpDef& {
    OpDef& op = WithPadding(Pooling(ops, stem + suffix + (window_inputs ? "V2(" : "(") + inputs, "",
                                    window_inputs, kNumberTypes),
                            !window_inputs && !is_volume);
    return is_volume ? WithVolumeFormat(op) : WithImageFormat(op);
  };
  declare("", "input: T")
      .Summary("The maximum of each window.")
      .Shape(ForwardShape)
      .Lower(LowerMax)
      .Batches(kFirstInput)
      .Gradient([](Backprop& g) { g.Set(0, Related(g, "Grad", g.output(), g.grad())); });
  OpDef& gradient = is_volume ? declare("Grad", "orig_input: TInput, orig_output: TInput, grad: T")
                                    .Type("TInput", kNumberTypes, DType::kFloat32)
                              : declare("Grad", "orig_input: T, orig_output: T, grad: T");
  gradient.Summary("The gradient of " + stem + ", which goes to each window's first maximum.")
      .Shape([](ShapeContext& c) { return BackwardShape(c, c.shape(0), {1, 2}); })
      .Lower(LowerMaxGrad)
      .Gradient([](Backprop& g) { g.Set(2, Related(g, "GradGrad", g.input(1), g.grad())); });
  declare("GradGrad", "orig_input: T, orig_output: T, grad: T")
      .Summary("The gradient of " + stem + "Grad.")
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(MergeShapes(c.shape(0), c.shape(2)).status());
        RETURN_IF_ERROR(BackwardShape(c, c.shape(0), {1}));
        return ForwardShape(c);
      })
      .Lower(LowerMaxGradGrad)
      .Gradient([](Backprop& g) { g.Set(2, Related(g, "Grad", g.input(1), g.grad())); });
}

void DeclareWithArgmax(OpRegistry& ops) {
  const auto declare = [&](const std::string& head, const std::string& results) -> OpDef& {
    return WithPadding(Pooling(ops, head, results, /*window_inputs=*/false, kNumberTypes),
                       /*may_be_explicit=*/false)
        .Type("Targmax", kIndexTypes, DType::kInt64)
        .Optional("include_batch_in_index", false);
  };
  declare("MaxPoolWithArgmax(input: T", ", argmax: Targmax")
      .Summary("MaxPool, and the flat position of each maximum.")
      .Shape(ForwardShape)
      .Lower(LowerMax)
      .Gradient([](Backprop& g) {
        g.Set(0, Op("MaxPoolGradWithArgmax", {g.input(), g.grad(), g.output(1)}, g.options()));
      });
  declare("MaxPoolGradWithArgmax(input: T, grad: T, argmax: Targmax", "")
      .Summary("The gradient of MaxPoolWithArgmax.")
      .Shape([](ShapeContext& c) { return BackwardShape(c, c.shape(0), {1, 2}); })
      .Lower(LowerGradWithArgmax)
      .Gradient([](Backprop& g) {
        const int64_t batch = g.attr<bool>("include_batch_in_index") ? 0 : 1;
        const Expr flat =
            Reshape(g.grad(), Join({Head(ShapeOf(g.grad()), g.Int(batch)), g.Int(-1)}));
        g.Set(1, Op("GatherV2", {flat, g.input(2), g.Int(batch)}, {{"batch_dims", batch}}));
      });
}

void DeclareAveragePooling(OpRegistry& ops, bool is_volume) {
  const std::string name = is_volume ? "AvgPool3D" : "AvgPool";
  const auto average = [&](const std::string& head) -> OpDef& {
    OpDef& op = WithPadding(Pooling(ops, name + head, "", /*window_inputs=*/false, kFloatTypes),
                            /*may_be_explicit=*/false);
    return is_volume ? WithVolumeFormat(op) : WithImageFormat(op);
  };
  average(is_volume ? "(input: T" : "(value: T")
      .Summary("The mean of each window, padding aside.")
      .Shape(ForwardShape)
      .Lower([](Lowering& l) {
        const Windows windows(l, l.input(0).shape());
        const Array sums = windows.Sums(0);
        return windows.SetPooled(sums / windows.Counts(sums.dtype));
      })
      .Batches(kFirstInput)
      .Gradient([=](Backprop& g) {
        g.Set(0, Op(name + "Grad", {ShapeOf(g.input()), g.grad()}, g.options()));
      });
  average("Grad(orig_input_shape: const int32, grad: T")
      .Summary("The gradient of " + name + ".")
      .Shape([](ShapeContext& c) -> absl::Status {
        ASSIGN_OR_RETURN(const PartialShape image, ShapeFromInput(c, 0));
        return BackwardShape(c, image, {1});
      })
      .Lower([](Lowering& l) {
        const Windows windows(l, l.output_shape());
        const Array grad = windows.PerWindow(1);
        return windows.SetSpread(grad / windows.Counts(grad.dtype));
      })
      .Gradient([=](Backprop& g) { g.Set(1, Op(name, {g.grad()}, g.options())); });
}

void Declare(OpRegistry& ops) {
  for (const bool is_volume : {false, true}) {
    DeclareMaxPooling(ops, /*window_inputs=*/false, is_volume);
    DeclareAveragePooling(ops, is_volume);
  }
  DeclareMaxPooling(ops, /*window_inputs=*/true, /*is_volume=*/false);
  DeclareWithArgmax(ops);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
