// The tensor is seen as a table whose rows span the trailing axes that no slice cuts. Applying each
// slice to a tensor of row numbers shows where its gradient belongs, whatever its bounds and masks
// mean. Those are views, and constant folding usually computes the numbers once for a plan.
#include "core/autodiff/window_gradients.h"

#include <algorithm>

namespace tensorweir {
namespace {

// Applies the op of `slice`, with the same bounds, to another tensor.
Expr SameSlice(const Node& slice, const Expr& x) {
  std::vector<Expr> inputs = {x};
  for (const Edge& bound : std::span(slice.inputs).subspan(1))
    inputs.push_back(x.builder->Wrap(bound));
  NamedAttrs attrs = slice.named_attrs();
  attrs.emplace_back("T", x.dtype());  // The last value given for an attribute counts.
  return Op(slice.op->name, inputs, std::move(attrs));
}

}  // namespace

Expr ScatterWindows(std::span<const WindowGradient> windows) {
  GraphBuilder& builder = *windows[0].values.builder;
  const NamedAttrs as_int64 = {{"out_type", DType::kInt64}};
  const Expr zero = builder.Scalar(DType::kInt32, 0);
  const Expr flat = builder.Ints({-1});
  const Expr cut_axes =
      builder.Ints({std::ranges::max(windows, {}, &WindowGradient::cut_axes).cut_axes});
  const Expr shape = Op("Shape", {builder.Wrap(windows[0].slice->inputs[0])}, as_int64);
  const Expr grid = Head(shape, cut_axes);
  const Expr row_shape = Tail(shape, cut_axes);
  const Expr rows = Op("Prod", {grid, zero});
  // The axes of a row stay, with size 1, so that each slice finds the rank that it expects.
  const Expr numbers =
      Reshape(Range(ScalarLike(rows, 0), rows), Join({grid, Op("OnesLike", {row_shape})}));

  std::vector<Expr> ids;
  std::vector<Expr> values;
  for (const WindowGradient& window : windows) {
    ids.push_back(Reshape(SameSlice(*window.slice, numbers), flat));
    values.push_back(Reshape(window.values, flat));
  }
  ids.push_back(zero);
  values.push_back(zero);
  const Expr all_ids = Op("ConcatV2", ids);
  const Expr updates =
      Reshape(Op("ConcatV2", values), Join({Op("Size", {all_ids}, as_int64), row_shape}));
  return Reshape(Op("UnsortedSegmentSum", {updates, all_ids, rows}), shape);
}

}  // namespace tensorweir
