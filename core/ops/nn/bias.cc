// Adding one value to each channel.
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

// Returns the axis of the channels in a tensor of rank 2 or more; -1 is the last.
int ChannelAxis(const Node& node) {
  return node.attr<std::string>("data_format") == "NCHW" ? 1 : -1;
}

absl::Status BiasAddShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRankAtLeast(0, 2));
  RETURN_IF_ERROR(c.RequireRank(1, 1));
  const int64_t channels = c.shape(0).dim(ChannelAxis(c.node()));
  if (!DimsAgree(channels, c.shape(1).dim(0))) {
    return c.BadShape(1, absl::StrCat("match the ", channels, " channels of ", c.shape(0)));
  }
  return SameAsInput(c);
}

absl::Status LowerBiasAdd(Lowering& l) {
  Dims shape(ChannelAxis(l.node()) == 1 ? l.input(0).rank() - 1 : 1, 1);
  shape[0] = l.input(1).size();
  return l.Set(l.input(0) + Reshape(l.input(1), shape));
}

absl::Status LowerBiasAddGrad(Lowering& l) {
  const Array x = l.input(0);
  Dims others;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis != (ChannelAxis(l.node()) + x.rank()) % x.rank()) others.push_back(axis);
  }
  return l.Set(Reshape(Reduce(ir::Reduction::kSum, x, others), l.output_shape()));
}

NamedAttrs FormatOf(const Backprop& g) {
  return {{"data_format", g.attr<std::string>("data_format")}};
}

OpDef& WithFormat(OpDef& op) {
  return op.Type("T", kArithmeticTypes).Optional("data_format", "NHWC").OneOf({"NHWC", "NCHW"});
}

void Declare(OpRegistry& ops) {
  WithFormat(ops.Add("BiasAdd(value: T, bias: T) -> (output: T)"))
      .Summary("Adds a vector along the channel dimension.")
      .Shape(BiasAddShape)
      .Lower(LowerBiasAdd)
      .Batches(kFirstInput)
      .Gradient([](Backprop& g) {
        g.Set(0, g.grad());
        g.Set(1, Op("BiasAddGrad", {g.grad()}, FormatOf(g)));
      });
  WithFormat(ops.Add("BiasAddGrad(out_backprop: T) -> (output: T)"))
      .Summary("The sum over every dimension but the channels.")
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(c.RequireRankAtLeast(0, 2));
        return c.SetShape(Dims{c.shape(0).dim(ChannelAxis(c.node()))});
      })
      .Lower(LowerBiasAddGrad)
      .Gradient([](Backprop& g) {
        g.Set(0, Op("BiasAdd", {Op("ZerosLike", {g.input()}), g.grad()}, FormatOf(g)));
      });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
