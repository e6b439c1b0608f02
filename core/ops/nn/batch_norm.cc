// Batch normalization, and its gradient.

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

bool ChannelsFirst(const Node& node) {
  return node.attr<std::string>("data_format").starts_with("NC");
}

// Checks the image in `input`, and returns the shape of a vector over its channels.
absl::StatusOr<PartialShape> ChannelsShape(const ShapeContext& c, int input,
                                           std::initializer_list<int> vectors) {
  const PartialShape& x = c.shape(input);
  if (x.has_rank() && x.rank() != 4 && x.rank() != 5) return c.BadShape(input, "have rank 4 or 5");
  PartialShape channels = Dims{x.dim(ChannelsFirst(c.node()) ? 1 : -1)};
  for (int i : vectors) {
    if (!c.shape(i).IsCompatible(channels)) return c.BadShape(i, absl::StrCat("be ", channels));
    channels = *MergeShapes(channels, c.shape(i));
  }
  return channels;
}

// When training without a running average, the old statistics may be empty.
bool UsesOldStatistics(const Node& node) {
  return !node.attr<bool>("is_training") || node.attr<float>("exponential_avg_factor") != 1;
}

absl::Status ForwardShape(ShapeContext& c) {
  ASSIGN_OR_RETURN(const PartialShape channels, UsesOldStatistics(c.node())
                                                    ? ChannelsShape(c, 0, {1, 2, 3, 4})
                                                    : ChannelsShape(c, 0, {1, 2}));
  for (int i = 1; i < c.num_outputs(); ++i) c.output(i).shape = i < 5 ? channels : Dims{};
  return SameAsInput(c);
}

absl::Status BackwardShape(ShapeContext& c) {
  ASSIGN_OR_RETURN(const PartialShape channels, ChannelsShape(c, 1, {2, 3, 4}));
  for (int i = 1; i < 5; ++i) c.output(i).shape = i < 3 ? channels : Dims{0};
  ASSIGN_OR_RETURN(c.output(0).shape, MergeShapes(c.shape(0), c.shape(1)));
  return absl::OkStatus();
}

// Does arithmetic by channel, in the type of the statistics.
class Channels {
 public:
  Channels(Lowering& l, const Array& x)
      : l_(l), dtype_(Widen(ScalarLike(x, 0)).dtype), shape_(x.rank(), 1) {
    const int axis = ChannelsFirst(l.node()) ? 1 : x.rank() - 1;
    shape_[axis] = x.dim(axis);
    others_ = Join(AxisRange(0, axis), AxisRange(axis + 1, x.rank()));
    count_ = static_cast<double>(NumElements(WithSize(x.shape(), axis, 1)));
  }

  double count() const { return count_; }
  Array Vector(int input) const { return Reshape(Cast(l_.input(input), dtype_), shape_); }
  Array Total(const Array& x) const { return Sum(x, others_); }
  Array Scale(const Array& variance) const {
    return 1 / Sqrt(variance + l_.attr<float>("epsilon"));
  }

 private:
  Lowering& l_;
  DType dtype_;
  Dims shape_;
  Dims others_;
  double count_;
};

absl::Status SetAll(Lowering& l, const std::vector<Array>& values) {
  for (int i = 0; i < l.num_outputs(); ++i)
    RETURN_IF_ERROR(SetResult(l,
                              i < std::ssize(values)
                                  ? values[i]
                                  : Full(l.emitter(), DType::kFloat32, l.output_shape(i), 0),
                              i));
  return absl::OkStatus();
}

absl::Status LowerForward(Lowering& l) {
  const Array x = Widen(l.input(0));
  const Channels channels(l, x);
  const bool training = l.attr<bool>("is_training");
  const Array mean = training ? channels.Total(x) / channels.count() : channels.Vector(3);
  const Array variance =
      training ? channels.Total(Square(x - mean)) / channels.count() : channels.Vector(4);
  const Array y = (x - mean) * (channels.Scale(variance) * channels.Vector(1)) + channels.Vector(2);
  if (!training) return SetAll(l, {y, mean, variance, mean, variance});
  const double weight = l.attr<float>("exponential_avg_factor");
  const auto running = [&](int old, const Array& value) {
    return UsesOldStatistics(l.node()) ? (1 - weight) * channels.Vector(old) + weight * value
                                       : value;
  };
  const double unbias = channels.count() / std::max(channels.count() - 1, 1.0);
  return SetAll(l, {y, running(3, mean), running(4, variance * unbias), mean, variance});
}

absl::Status LowerBackward(Lowering& l) {
  const Array dy = Widen(l.input(0));
  const Channels channels(l, dy);
  if (dy.size() == 0) return SetAll(l, {dy});
  const Array centered = Widen(l.input(1)) - channels.Vector(3);
  const Array scale = channels.Scale(channels.Vector(4));
  const Array d_offset = channels.Total(dy);
  const Array d_scale = channels.Total(dy * centered) * scale;
  const Array direct =
      l.attr<bool>("is_training")
          ? dy - d_offset / channels.count() - centered * (d_scale * scale / channels.count())
          : dy;
  return SetAll(l, {direct * (channels.Vector(2) * scale), d_scale, d_offset});
}

// Does for the nodes of a gradient what Channels does for a lowering.
class ChannelExprs {
 public:
  ChannelExprs(const Backprop& g, const Expr& x) : g_(g) {
    const Expr all = Range(g.Int(0), Op("Rank", {x}));
    const Expr axis = PositiveAxis(g.Int(ChannelsFirst(g.node()) ? 1 : -1), x);
    others_ = Join({Head(all, axis), Tail(all, 1 + axis)});
    shape_ = ShapeOf(KeptSum(x, others_));
  }

  Expr Vector(const Expr& x) const { return Reshape(x, shape_); }
  Expr Total(const Expr& x) const { return Op("Sum", {x, others_}); }
  Expr Mean(const Expr& x) const { return Op("Mean", {x, others_}, {{"keep_dims", true}}); }
  Expr Scale(const Expr& variance) const {
    return Op("Rsqrt", {g_.attr<float>("epsilon") + variance});
  }
  // Returns what is left of a gradient after those of the batch's mean and variance.
  Expr Project(const Expr& grad, const Expr& normal) const {
    return grad - Mean(grad) - normal * Mean(grad * normal);
  }

 private:
  const Backprop& g_;
  Expr others_;
  Expr shape_;
};

// The statistics that it outputs count as constants, as in TensorFlow.
void ForwardGradient(Backprop& g) {
  const bool training = g.attr<bool>("is_training");
  const Expr grads = Op("FusedBatchNormGradV2",
                        {g.grad(), g.input(0), g.input(1), training ? g.output(3) : g.input(3),
                         training ? g.output(4) : g.input(4)},
                        g.options());
  for (int i = 0; i < 3; ++i) g.Set(i, grads.output(i));
  if (training) return;
  const Expr scale = Op("Rsqrt", {g.attr<float>("epsilon") + g.input(4)});
  g.Set(3, -grads.output(2) * g.input(1) * scale);
  g.Set(4, -0.5 * grads.output(1) * g.input(1) * scale * scale);
}

// When training, the reserved statistics stand for those of x, and their part of the gradient goes
// to it.
void BackwardGradient(Backprop& g) {
  const DType dtype = g.input(2).dtype();
  const ChannelExprs channels(g, g.input(1));
  const Expr dy = Cast(g.input(0), dtype);
  const Expr x = Cast(g.input(1), dtype);
  const Expr u = Cast(g.grad(0), dtype);
  const Expr gamma = channels.Vector(g.input(2));
  const Expr d_scale = channels.Vector(g.grad(1));
  const bool training = g.attr<bool>("is_training");
  const Expr centered = x - (training ? channels.Mean(x) : channels.Vector(g.input(3)));
  const Expr scale =
      channels.Scale(training ? channels.Mean(centered * centered) : channels.Vector(g.input(4)));
  const Expr normal = centered * scale;
  const auto project = [&](const Expr& grad) {
    return training ? channels.Project(grad, normal) : grad;
  };
  g.Set(0, Cast(gamma * scale * project(u) + d_scale * normal + channels.Vector(g.grad(2)),
                g.input(0).dtype()));
  g.Set(2, channels.Total(u * project(dy) * scale));
  Expr dx = d_scale * scale * project(dy);
  if (training) {
    dx = dx -
         gamma * scale * scale *
             (normal * channels.Mean(u * project(dy)) + project(u) * channels.Mean(dy * normal) +
              project(dy) * channels.Mean(u * normal));
  } else {
    g.Set(3, -channels.Total(dx));
    g.Set(4, channels.Total(-0.5 * scale * scale * dy * (u * gamma * scale + d_scale * normal)));
  }
  g.Set(1, Cast(dx, g.input(1).dtype()));
}

// In training, the mean and the variance are taken over the whole batch.
bool UsesGivenStatistics(const BatchingContext& c) {
  return OnlyFirstBatched(c) && !c.node.attr<bool>("is_training");
}

OpDef& WithOptions(OpDef& op, bool has_statistics_type) {
  if (has_statistics_type) op.Type("U", {DType::kFloat32, DType::kFloat64});
  return op.Type("T", kFloatTypes)
      .Optional("epsilon", 1e-4F)
      .Optional("data_format", "NHWC")
      .OneOf({"NHWC", "NCHW", "NDHWC", "NCDHW"})
      .Optional("is_training", true);
}

void Declare(OpRegistry& ops) {
  for (const std::string version : {"", "V2", "V3"}) {
    const auto vectors = [&](std::initializer_list<std::string> names) {
      std::string text;
      for (const std::string& name : names)
        absl::StrAppend(&text, ", ", name, version.empty() ? ": T" : ": U");
      return text;
    };
    const std::string third = version == "V3" ? vectors({"reserve_space_3"}) : "";
    const std::string reserved = vectors({"reserve_space_1", "reserve_space_2"}) + third;
    WithOptions(ops.Add("FusedBatchNorm" + version + "(x: T" +
                        vectors({"scale", "offset", "mean", "variance"}) + ") -> (y: T" +
                        vectors({"batch_mean", "batch_variance"}) + reserved + ")"),
                !version.empty())
        .Summary("Normalizes each channel by the batch's statistics, or by the given ones.")
        .Optional("exponential_avg_factor", 1.0F)
        .Shape(ForwardShape)
        .Lower(LowerForward)
        .Batches({.is_rowwise = UsesGivenStatistics, .has_side_outputs = true})
        .Gradient(ForwardGradient);
    WithOptions(
        ops.Add("FusedBatchNormGrad" + version + "(y_backprop: T, x: T" + vectors({"scale"}) +
                reserved + ") -> (x_backprop: T" + vectors({"scale_backprop", "offset_backprop"}) +
                (third.empty() ? vectors({"reserve_space_3", "reserve_space_4"})
                               : vectors({"reserve_space_4", "reserve_space_5"})) +
                ")"),
        !version.empty())
        .Summary("The gradient of FusedBatchNorm" + version + ".")
        .Shape(BackwardShape)
        .Lower(LowerBackward)
        .Gradient(BackwardGradient);
  }
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
