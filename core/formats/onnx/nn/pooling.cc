// Pooling over windows, over whole images and over neighbouring channels, and unpooling.

#include "core/formats/onnx/nn/pooling.h"

#include <cmath>

#include "core/formats/onnx/nn/image.h"

namespace tensorweir::onnx_import {
namespace {

// Holds an image with its channels last, and the window that is pooled.
struct Pooling {
  static absl::StatusOr<Pooling> Read(OnnxNode& n, const Expr& input) {
    const int64_t listed = std::ssize(n.Ints("kernel_shape"));
    REQUIRE(listed > 0 && listed < kMaxRank - 2,
            "'kernel_shape' must have a size for each spatial axis");
    const Expr x = Fitted(input, PartialShape::OfRank(listed + 2));
    ASSIGN_OR_RETURN(const int axes, SpatialAxes(x));
    ASSIGN_OR_RETURN(const Dims kernel, ListedSizes(n, "kernel_shape", axes, 1));
    ASSIGN_OR_RETURN(Window window, Window::Read(n, Sizes(kernel.begin(), kernel.end())));
    const Expr image = ChannelsLast(x, axes);
    window.PadFor(image);
    Pooling pooling{image, kernel, window, window.after};
    // Rounding up admits a last window that overhangs the padding, unless it starts there.
    for (int i = 0; i < axes && n.Flag("ceil_mode") && window.auto_pad == Window::AutoPad::kNotSet;
         ++i) {
      const int64_t most = window.Reach(i).number() - 1;
      pooling.listed_after[i] = std::min(window.after[i].number(), most);
      pooling.window.after[i] = std::min(window.after[i].number() + window.strides[i] - 1, most);
    }
    return pooling;
  }

  // Returns whether TensorFlow has an op for this window.
  bool is_direct() const {
    return window.axes() <= 3 && window.dilations == Dims(kernel.size(), 1);
  }
  double taps() const {
    return std::accumulate(kernel.begin(), kernel.end(), 1.0, std::multiplies<double>());
  }

  Expr Direct(const std::string& op, const Expr& x, NamedAttrs padding) const {
    padding.emplace_back("ksize", window.Listed(kernel));
    padding.emplace_back("strides", window.Listed(window.strides));
    return window.Drop(Op(window.axes() == 3 ? op + "3D" : op, {window.Lift(x)}, padding));
  }
  Expr Padded(const Expr& x, const Expr& value = {}) const {
    return PadImage(x, window.before, window.after, value);
  }
  // Returns [batch, windows..., taps, channels] of an image that is padded already.
  Expr Patches(const Expr& padded) const {
    return Op("ExtractPatches", {padded, Int64s(padded, kernel)}, window.PatchOptions());
  }
  Expr OverTaps(std::string_view op, const Expr& patches) const {
    return Reduce(op, patches, Int64(patches, window.axes() + 1), /*keep_dims=*/false);
  }
  Expr Means(const Expr& padded) const {
    return is_direct() ? Direct("AvgPool", padded, {{"padding", "VALID"}})
                       : OverTaps("Mean", Patches(padded));
  }

  Expr image;
  Dims kernel;
  Window window;
  Sizes listed_after;  // This padding leaves out what `ceil_mode` adds.
};

Expr Lowest(const Expr& like) {
  if (!kIntegerTypes.contains(like.dtype())) return ScalarLike(like, -INFINITY);
  return like.builder->Constant(VisitPlain(like.dtype(), []<typename T>(T) {
    return Tensor::Of<T>({}, {std::numeric_limits<T>::lowest()});
  }));
}

Expr Maxima(const Pooling& pooling) {
  const Window& window = pooling.window;
  const Expr& image = pooling.image;
  if (pooling.is_direct() && window.IsSame(image))
    return pooling.Direct("MaxPool", image, {{"padding", "SAME"}});
  const auto is_within = [&](int64_t i) {
    return std::max(window.before[i].number(), window.after[i].number()) < pooling.kernel[i];
  };
  if (const auto padding = window.ExplicitPadding();
      pooling.is_direct() && padding && std::ranges::all_of(AxisRange(0, window.axes()), is_within))
    return pooling.Direct("MaxPool", image, *padding);
  const Expr padded = pooling.Padded(image, Lowest(image));
  return pooling.is_direct() ? pooling.Direct("MaxPool", padded, {{"padding", "VALID"}})
                             : pooling.OverTaps("Max", pooling.Patches(padded));
}

// Returns where in the whole input each window's first maximum is, with the channels first.
Expr Winners(const Pooling& pooling, const Expr& maxima, bool by_columns) {
  const Expr& image = pooling.image;
  const int axes = pooling.window.axes();
  const Sizes spatial = DimsOf(image, 1, axes);
  const Size plane = Product(spatial);
  const Expr last = (plane - 1).AsExpr(image);
  const Expr pixels = Places(last, plane, 0);
  const Expr values = pooling.Patches(pooling.Padded(image, Lowest(image)));
  const Expr wins = Op("LogicalOr", {Op("Equal", {values, Unsqueeze(maxima, {axes + 1})}),
                                     Op("NotEqual", {values, values})});
  const Expr places =
      pooling.Patches(pooling.Padded(Reshaped(pixels, Chain({1}, spatial, {1})), last));
  Expr first = pooling.OverTaps("Min", Select(wins, places, last));
  if (by_columns) {
    Dims backwards = AxisRange(0, axes);
    std::ranges::reverse(backwards);
    const Expr columns = Reshaped(pixels, Sizes(spatial.rbegin(), spatial.rend()));
    first = Gather(Flatten(Transpose(columns, backwards)), first);
  }
  const Size batch = DimOf(image, 0);
  const Size channels = DimOf(image, axes + 1);
  const Expr planes =
      Reshaped(Places(last, batch * channels, 0), Chain({batch, channels}, Sizes(axes, 1)));
  return planes * plane.AsExpr(image) + ChannelsFirst(first, axes);
}

absl::Status MaxPool(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Pooling pooling, Pooling::Read(n, n.input()));
  const Expr maxima = Maxima(pooling);
  if (n.wants(1)) RETURN_IF_ERROR(n.Set(Winners(pooling, maxima, n.Flag("storage_order")), 1));
  return n.Set(ChannelsFirst(maxima, pooling.window.axes()));
}

Expr Averages(const Pooling& pooling, bool counts_padding) {
  const Window& window = pooling.window;
  const Expr& image = pooling.image;
  if (!counts_padding && pooling.is_direct() && window.IsSame(image))
    return pooling.Direct("AvgPool", image, {{"padding", "SAME"}});
  const Expr means = pooling.Means(pooling.Padded(image));
  Sizes counted = DimsOf(image, 1, window.axes());
  Sizes before = window.before;
  Sizes after = window.after;
  for (int i = 0; i < window.axes() && counts_padding; ++i) {
    counted[i] = counted[i] + before[i] + pooling.listed_after[i];
    before[i] = 0;
    after[i] = after[i] - pooling.listed_after[i];
  }
  if (std::ranges::all_of(Chain(before, after), [](const Size& size) { return size.Is(0); }))
    return means;
  // The mean of a mask is the part of each window that counts. A plan holds it as a constant.
  const Sizes shape = Chain({1}, counted, {1});
  const Expr mask = Shaped(Op("Fill", {Pack(image, shape), ScalarLike(image, 1)}), shape);
  return means / pooling.Means(PadImage(mask, before, after));
}

absl::Status AveragePool(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Expr y, AverageOverWindows(n, Widen(n.input())));
  return n.Set(Cast(y, n.input().dtype()));
}

// Returns the p-norms of x, given a function that adds up the powers.
absl::StatusOr<Expr> Norms(OnnxNode& n, const Expr& x,
                           const std::function<Expr(const Expr&)>& sum) {
  const auto p = static_cast<double>(n.Int("p", 2));
  REQUIRE(p >= 1, "'p' is ", p, ", but must be positive");
  if (p == 1) return sum(Op("Abs", {x}));
  const Expr total = sum(p == 2 ? x * x : Op("Pow", {Op("Abs", {x}), ScalarLike(x, p)}));
  // A root has no finite gradient at zero.
  const Expr safe = Select(IsZero(total), ScalarLike(x, 1), total);
  return ZeroIf(IsZero(total),
                p == 2 ? Op("Sqrt", {safe}) : Op("Pow", {safe, ScalarLike(x, 1 / p)}));
}

absl::Status LpPool(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Pooling pooling, Pooling::Read(n, Widen(n.input())));
  const auto sum = [&](const Expr& x) { return pooling.taps() * pooling.Means(pooling.Padded(x)); };
  ASSIGN_OR_RETURN(const Expr y, Norms(n, pooling.image, sum));
  return n.Set(Cast(ChannelsFirst(y, pooling.window.axes()), n.input().dtype()));
}

Expr OverImage(std::string_view op, const Expr& x) { return Reduce(op, x, AxesFrom(x, 2)); }

absl::Status GlobalLpPool(OnnxNode& n) {
  const auto sum = [](const Expr& x) { return OverImage("Sum", x); };
  ASSIGN_OR_RETURN(const Expr y, Norms(n, Widen(n.input()), sum));
  return n.Set(Cast(y, n.input().dtype()));
}

absl::Status MaxUnpool(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Pooling pooling, Pooling::Read(n, n.input()));
  const Window& window = pooling.window;
  const Expr x = n.input();
  Sizes shape = {DimOf(pooling.image, 0), DimOf(pooling.image, window.axes() + 1)};
  for (int i = 0; i < window.axes(); ++i) {
    shape.push_back((DimOf(pooling.image, i + 1) - 1) * window.strides[i] + window.Reach(i) -
                    window.before[i] - window.after[i]);
  }
  if (n.has_input(2)) shape = ElementsOf(n.input(2), window.axes() + 2);
  const Expr zeros = Flatten(Op("Fill", {Pack(x, shape), ScalarLike(x, 0)}));
  const Expr places = Unsqueeze(Flatten(Fitted(n.input(1), x.shape())), {1});
  return n.Set(Reshaped(Op("TensorScatterUpdate", {zeros, places, Flatten(x)}), shape));
}

absl::Status LocalResponseNormalization(OnnxNode& n) {
  const Expr x = Widen(n.input());
  ASSIGN_OR_RETURN(const int rank, RankOf(x, 2));
  const int64_t size = n.RequiredInt("size");
  REQUIRE(size > 0, "'size' is ", size, ", but must be positive");
  const float alpha = n.Float("alpha", 1e-4F) / static_cast<float>(size);
  const float beta = n.Float("beta", 0.75F);
  const float bias = n.Float("bias", 1);
  if (rank == 4 && size % 2 == 1) {
    const Expr y =
        Op("LRN", {ChannelsLast(x, 2)},
           {{"depth_radius", size / 2}, {"alpha", alpha}, {"beta", beta}, {"bias", bias}});
    return n.Set(Cast(ChannelsFirst(y, 2), n.input().dtype()));
  }
  // The channels are the one spatial axis of a line.
  const Sizes shape = DimsOf(x, 0, rank);
  const Expr line =
      Reshaped(x * x, {shape[0], shape[1], Product(Sizes(shape.begin() + 2, shape.end()))});
  const Expr patches =
      Op("ExtractPatches", {PadImage(line, {(size - 1) / 2}, {size / 2}), Int64s(x, {size})},
         {{"strides", Dims{1}}, {"rates", Dims{1}}});
  const Expr norm = bias + alpha * Reshaped(Reduce("Sum", patches, Int64(x, 2)), shape);
  return n.Set(Cast(x * Op("Pow", {norm, ScalarLike(x, -beta)}), n.input().dtype()));
}

void Declare(Rules& rules) {
  rules.Add("MaxPool", MaxPool);
  rules.Add("AveragePool", AveragePool);
  rules.Add("LpPool", LpPool);
  rules.Add("GlobalMaxPool", [](OnnxNode& n) { return n.Set(OverImage("Max", n.input())); });
  rules.Add("GlobalAveragePool", [](OnnxNode& n) { return n.Set(OverImage("Mean", n.input())); });
  rules.Add("GlobalLpPool", GlobalLpPool);
  rules.Add("MaxUnpool", MaxUnpool);
  rules.Add("LRN", LocalResponseNormalization);
}

const RuleFamily kFamily(Declare);

}  // namespace

absl::StatusOr<Expr> AverageOverWindows(OnnxNode& n, const Expr& image) {
  ASSIGN_OR_RETURN(const Pooling pooling, Pooling::Read(n, image));
  return ChannelsFirst(Averages(pooling, n.Flag("count_include_pad")), pooling.window.axes());
}

}  // namespace tensorweir::onnx_import
