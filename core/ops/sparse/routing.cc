#include "core/ops/sparse/routing.h"

#include "core/ops/support/pacer.h"

namespace tensorweir {

absl::Status SetRows(HostCall& call, const Tensor& values, std::span<const int64_t> positions,
                     int output, const Tensor& fallback) {
  ASSIGN_OR_RETURN(Tensor rows,
                   Zeros({values.dtype(), WithSize(values.shape(), 0, std::ssize(positions))}));
  const int64_t width = NumElements(Tail(values.shape(), 1));
  for (int64_t start = 0; const int64_t position : positions) {
    if (position >= 0) CopyElements(values, position * width, rows, start, width);
    if (position < 0 && fallback) CopyElements(fallback, 0, rows, start, width);
    start += width;
    Pacer::Count(8 + width);
  }
  return call.Set(std::move(rows), output);
}

OpDef::ShapeRule OfRanks(Dims ranks) {
  return [ranks = std::move(ranks)](ShapeContext& c) {
    for (int i = 0; i < c.num_outputs(); ++i)
      c.output(i).shape =
          PartialShape::OfRank(ranks[&c.node().output_arg(i) - c.node().op->outputs.data()]);
    return absl::OkStatus();
  };
}

OpDef::GradientRule Routed(std::vector<std::string> inputs, std::vector<std::string> outputs) {
  return [inputs = std::move(inputs), outputs = std::move(outputs)](Backprop& g) {
    const Node& node = g.node();
    const auto carries = [&](int i) { return std::ranges::count(inputs, node.input_arg(i).name); };
    // The numbers start at 1, so that the zeros which an op makes up belong to no input.
    Expr end = g.builder().Scalar(DType::kInt64, 1);
    std::vector<Expr> numbered;
    for (int i = 0; i < g.num_inputs(); ++i) {
      numbered.push_back(g.input(i));
      if (!carries(i)) continue;
      const Expr size = Op("Size", {g.input(i)}, {{"out_type", DType::kInt64}});
      const Expr begin = std::exchange(end, end + size);
      numbered.back() = Reshape(Range(begin, end), ShapeOf(g.input(i)));
    }
    const Expr moved = Op(node.op_name, numbered, g.options());
    std::vector<Expr> sums;
    for (int i = 0; i < std::ssize(node.outputs); ++i) {
      if (std::ranges::count(outputs, node.output_arg(i).name) > 0 && g.has_grad(i))
        sums.push_back(Op("UnsortedSegmentSum", {g.grad(i), moved.output(i), end}));
    }
    if (sums.empty()) return;
    const Expr total = Op("AddN", sums);
    for (int i = 0; i < g.num_inputs(); ++i) {
      if (carries(i)) g.Set(i, Op("Gather", {total, numbered[i]}));
    }
  };
}

}  // namespace tensorweir
