// The ops with which a language model places new tokens after those that it has seen.

#include "core/formats/onnx/support/extents.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

absl::Status RotaryEmbedding(OnnxNode& n) {
  // The tables of cosines and sines are no weights.
  for (const int table : {1, 2}) n.statistic(table);
  return n.ExpandFunction();
}

absl::Status TensorScatter(OnnxNode& n) {
  const Expr cache = n.input(0);
  const Expr update = n.input(1);
  ASSIGN_OR_RETURN(const int rank, RankOf(cache, 2));
  ASSIGN_OR_RETURN(const int along, NormalizeAxis(n.Int("axis", -2), rank));
  REQUIRE(along != 0, "'axis' must not be that of the batch");
  const std::string mode = n.String("mode", "linear");
  REQUIRE(mode == "linear" || mode == "circular", "'mode' is ", Quote(mode),
          ", but must be linear or circular");
  const auto oriented = [&](const Expr& vector, int axis) {
    return Reshape(vector, WithSize(Dims(along + 1, 1), axis, -1));
  };
  Expr places = oriented(CountTo(Dim(update, along)), along);
  if (n.has_input(2)) places = places + oriented(n.input(2), 0);
  if (mode == "circular")
    places = Op("FloorMod", {places, Max(Dim(cache, along), Int64(cache, 1))});
  const Expr grid = Concat({SliceAxis(Shape64(cache), 0, 0, along), Flatten(Dim(update, along))});
  Exprs coordinates;
  for (int axis = 0; axis <= along; ++axis) {
    coordinates.push_back(Op(
        "BroadcastTo", {axis == along ? places : oriented(CountTo(Dim(cache, axis)), axis), grid}));
  }
  return n.Set(
      Op("TensorScatterUpdate", {cache, Op("Pack", coordinates, {{"axis", int64_t{-1}}}), update}));
}

absl::Status CausalConvWithState(OnnxNode& n) {
  const Expr x = OfRank(n.input(0), 3);
  const Expr filter = OfRank(n.input(1), 3);
  const int64_t dilation = n.Int("dilation", 1);
  REQUIRE(dilation > 0 && dilation <= INT32_MAX, "'dilation' is ", dilation,
          ", but must be positive and fit int32");
  const std::string activation = n.String("activation", "none");
  REQUIRE(activation == "none" || activation == "silu" || activation == "swish", "'activation' is ",
          Quote(activation), ", but must be none, silu or swish");
  const Expr taps = Dim(filter, 2);
  const Expr history = (taps - Int64(x, 1)) * Int64(x, dilation);
  const Expr state_shape = Concat({SliceAxis(Shape64(x), 0, 0, 2), Unsqueeze(history, {0})});
  const Expr past = n.has_input(3) ? Reshape(n.input(3), state_shape)
                                   : Op("BroadcastTo", {ScalarLike(x, 0), state_shape});
  const Expr all = Concat({past, x}, 2);
  const Expr kept = Op("Slice", {all, Int64s(x, {0, 0, 1}) * Dim(x, 2), Int64s(x, {-1, -1, -1})});
  RETURN_IF_ERROR(n.Set(kept, 1));

  const Expr kernel = Unsqueeze(Transpose(Widen(filter), {2, 0, 1}), {0});
  const Expr image = Unsqueeze(Transpose(Widen(all), {0, 2, 1}), {1});
  Expr y = Op("DepthwiseConv2dNative", {image, kernel},
              {{"strides", Dims{1, 1, 1, 1}},
               {"dilations", Dims{1, 1, dilation, 1}},
               {"padding", "VALID"}});
  // The bias is added while the channels are last, so that it is part of the kernel's epilogue.
  if (n.has_input(2)) y = Op("BiasAdd", {y, Widen(n.input(2))});
  if (activation != "none") y = y * Op("Sigmoid", {y});
  return n.Set(ReshapeLike(Transpose(Squeeze(Cast(y, x.dtype()), {1}), {0, 2, 1}), x));
}

void Declare(Rules& rules) {
  rules.Add("RotaryEmbedding", RotaryEmbedding);
  rules.Add("TensorScatter", TensorScatter);
  rules.Add("CausalConvWithState", CausalConvWithState);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
