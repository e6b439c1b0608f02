// Reading and writing a window of a tensor. A window is only strides, so reading one is free.

#include <bit>

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

// Describes what a strided slice takes from one dimension.
struct Run {
  int64_t start = 0;
  int64_t count = kUnknown;
  int64_t step = 1;
  bool is_whole = false;  // It takes the whole dimension in order, whatever size that has.
};

struct Window {
  std::vector<Run> runs;
  Dims shape;  // It has the new axes, and lacks the shrunk ones.

  Layout Of(Layout layout) const {
    for (int axis = 0; axis < layout.rank(); ++axis)
      layout = layout.Slice(axis, runs[axis].start, runs[axis].count, runs[axis].step);
    return *layout.Reshape(shape);
  }
};

// Reads begin:end:step as Python does. An absent bound is the end of the dimension.
Run RangeRun(int64_t size, std::optional<int64_t> begin, std::optional<int64_t> end, int64_t step) {
  if (!begin && !end && step == 1) return {0, size, 1, /*is_whole=*/true};
  if (size == kUnknown) return {};
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = size + low;
  const auto place = [&](int64_t index) {
    return std::clamp(index < 0 ? index + size : index, low, high);
  };
  const int64_t first = begin ? place(*begin) : step > 0 ? low : high;
  const int64_t last = end ? place(*end) : step > 0 ? high : low;
  if (last == first || (last > first) != (step > 0)) return {0, 0};
  return {first, (last - first - (step > 0 ? 1 : -1)) / step + 1, step};
}

// Inputs 1 to 3 of every strided op are the bounds.
absl::StatusOr<Window> ResolveWindow(const Node& node, const Dims& input,
                                     const std::array<Dims, 3>& bounds) {
  const auto& [begin, end, steps] = bounds;
  const int count = static_cast<int>(std::min<size_t>(steps.size(), 64));
  REQUIRE(begin.size() == steps.size() && end.size() == steps.size() && count <= 32,
          "begin, end and strides must have one length of at most 32");
  const auto marked = [&](const char* mask, int i) {
    return (node.attr<int64_t>(mask) >> i & 1) != 0;
  };
  REQUIRE(std::popcount(static_cast<uint32_t>(node.attr<int64_t>("ellipsis_mask"))) <= 1,
          "a slice may have only one ellipsis");
  int64_t unnamed = std::ssize(input);
  for (int i = 0; i < count; ++i)
    unnamed -= marked("ellipsis_mask", i) || marked("new_axis_mask", i) ? 0 : 1;
  REQUIRE(unnamed >= 0, "the slice has more indices than shape ", PartialShape(input),
          " has dimensions");
  Window window;
  const auto take_unnamed = [&] {
    for (; unnamed > 0; --unnamed)
      window.shape.push_back(
          window.runs.emplace_back(RangeRun(input[window.runs.size()], {}, {}, 1)).count);
  };
  for (int i = 0; i < count; ++i) {
    if (marked("ellipsis_mask", i)) {
      take_unnamed();
      continue;
    }
    if (marked("new_axis_mask", i)) {
      window.shape.push_back(1);
      continue;
    }
    const int64_t size = input[window.runs.size()];
    REQUIRE(steps[i] != 0, "strides[", i, "] must not be 0");
    if (marked("shrink_axis_mask", i)) {
      REQUIRE(steps[i] > 0, "a single index needs a positive stride");
      REQUIRE(size == kUnknown || (begin[i] >= -size && begin[i] < size), "index ", begin[i],
              " is outside dimension ", window.runs.size(), " of shape ", PartialShape(input));
      window.runs.push_back({begin[i] < 0 ? begin[i] + size : begin[i], 1});
      continue;
    }
    const auto bound = [&](const char* mask, int64_t value) {
      return marked(mask, i) ? std::nullopt : std::optional(value);
    };
    window.runs.push_back(
        RangeRun(size, bound("begin_mask", begin[i]), bound("end_mask", end[i]), steps[i]));
    window.shape.push_back(window.runs.back().count);
  }
  take_unnamed();
  return window;
}

absl::StatusOr<PartialShape> WindowShape(const ShapeContext& c, const PartialShape& input) {
  std::array<Dims, 3> bounds;
  for (int i = 0; i < 3; ++i) RETURN_IF_ERROR(c.RequireRank(i + 1, 1));
  if (!input.has_rank() || c.constant(3) == nullptr) return PartialShape();
  for (int i = 0; i < 3; ++i)
    bounds[i] =
        c.constant(i + 1) != nullptr ? c.constant(i + 1)->ToInts() : Dims(c.shape(3).size());
  Dims sizes = input.dims();
  if (c.constant(1) == nullptr || c.constant(2) == nullptr) {
    // Without its bounds, a slice still has a rank, and the sizes of the axes that it takes whole.
    ASSIGN_OR_RETURN(const Window any,
                     ResolveWindow(c.node(), Dims(sizes.size(), kUnknown), bounds));
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      if (!any.runs[axis].is_whole) sizes[axis] = kUnknown;
    }
  }
  ASSIGN_OR_RETURN(const Window window, ResolveWindow(c.node(), sizes, bounds));
  return window.shape;
}

Layout WindowOf(const Lowering& l, const Layout& whole) {
  return ResolveWindow(l.node(), whole.shape,
                       {l.constant(1).ToInts(), l.constant(2).ToInts(), l.constant(3).ToInts()})
      ->Of(whole);
}

Array WriteWindow(const Lowering& l, const Array& base) {
  return Overwrite(base, WindowOf(l, Layout::Dense(base.shape())), l.input(4));
}

absl::Status GradShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 1));
  RETURN_IF_ERROR(ShapeFromFirstInput(c));
  ASSIGN_OR_RETURN(const PartialShape window, WindowShape(c, c.output(0).shape));
  return MergeShapes(window, c.shape(4)).status();
}

absl::Status AssignShape(ShapeContext& c) {
  ASSIGN_OR_RETURN(const PartialShape window, WindowShape(c, ValueShape(c, 0)));
  const absl::StatusOr<PartialShape> both = BroadcastShapes(c.shape(4), window);
  if (!both.ok() || !both->IsCompatible(window))
    return c.BadShape(4, absl::StrCat("broadcast to the slice, ", window));
  return VariableOutput(c);
}

OpDef& Strided(OpRegistry& ops, const std::string& head, const std::string& tail) {
  OpDef& op = ops.Add(head + ", begin: const Index, end: const Index, strides: const Index" + tail)
                  .Type("T", kTensorTypes)
                  .Type("Index", kSignedTypes);
  for (const char* mask :
       {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"})
    op.Optional(mask, int64_t{0});
  return op;
}

Expr SameWindow(const Backprop& g, const char* op, const Expr& first,
                const std::vector<Expr>& rest = {}) {
  std::vector<Expr> inputs = {first, g.input(1), g.input(2), g.input(3)};
  inputs.insert(inputs.end(), rest.begin(), rest.end());
  return Op(op, inputs, g.options());
}

absl::Status SliceShape(ShapeContext& c) {
  for (int i : {1, 2}) RETURN_IF_ERROR(c.RequireRank(i, 1));
  if (c.constant(1) == nullptr || c.constant(2) == nullptr)
    return c.SetShape(PartialShape::OfRank(c.shape(0).rank()));
  const Dims begin = c.constant(1)->ToInts();
  Dims shape = c.constant(2)->ToInts();
  RETURN_IF_ERROR(MergeShapes(c.shape(1), c.shape(2)).status());
  RETURN_IF_ERROR(c.RequireRank(0, static_cast<int>(shape.size())));
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const int64_t size = c.shape(0).dim(axis);
    REQUIRE(begin[axis] >= 0 && shape[axis] >= -1 &&
                (size == kUnknown || std::max<int64_t>(shape[axis], 0) <= size - begin[axis]),
            "a slice from ", ShapeString(begin), " of size ", ShapeString(c.constant(2)->ToInts()),
            " is not inside shape ", c.shape(0));
    if (shape[axis] == -1 && size != kUnknown) shape[axis] = size - begin[axis];
  }
  return c.SetShape(shape);
}

absl::Status LowerSlice(Lowering& l) {
  Array x = l.input(0);
  const Dims begin = l.constant(1).ToInts();
  for (int axis = 0; axis < x.rank(); ++axis)
    x = Slice(x, axis, begin[axis], l.output_shape()[axis]);
  return l.Set(x);
}

// Lets the reverse pass scatter this slice's gradient together with those of others. `runs` has the
// leading axes of the input, and all that the slice cuts. It is absent if those are not known yet.
void OfferWindow(Backprop& g, const std::optional<std::vector<Run>>& runs) {
  if (!runs) return g.SetWindow(kMaxRank);
  const PartialShape shape = g.input().shape();
  int cut_axes = 0;
  double fraction = 1;  // The window has at least this much of the tensor.
  for (int axis = 0; axis < std::ssize(*runs); ++axis) {
    const Run& run = (*runs)[axis];
    if (run.is_whole) continue;
    cut_axes = axis + 1;
    const int64_t size = shape.dim(axis);
    fraction *=
        size > 0 && run.count > 0 ? static_cast<double>(run.count) / static_cast<double>(size) : 0;
  }
  // Padding a large window is linear in its size already, and faster than a scatter.
  constexpr double kMinPaddedFraction = 0.125;
  if (fraction < kMinPaddedFraction) g.SetWindow(cut_axes);
}

std::optional<std::vector<Run>> RunsOfSlice(const Backprop& g) {
  const Tensor& begin = g.input(1).edge.info().constant;
  const Tensor& size = g.input(2).edge.info().constant;
  const PartialShape shape = g.input().shape();
  if (!begin || !size || begin.size() != size.size() || !DimsAgree(shape.rank(), size.size()))
    return std::nullopt;
  const Dims starts = begin.ToInts();
  const Dims counts = size.ToInts();
  std::vector<Run> runs;
  for (int axis = 0; axis < std::ssize(starts); ++axis) {
    const auto start = starts[axis] == 0 ? std::nullopt : std::optional(starts[axis]);
    runs.push_back(counts[axis] == -1 ? RangeRun(shape.dim(axis), start, {}, 1)
                                      : Run{starts[axis], counts[axis]});
  }
  return runs;
}

std::optional<std::vector<Run>> RunsOfStridedSlice(const Backprop& g) {
  const PartialShape shape = g.input().shape();
  if (!shape.has_rank() && g.attr<int64_t>("ellipsis_mask") != 0) return std::nullopt;
  std::array<Dims, 3> bounds;
  for (int i = 0; i < 3; ++i) {
    const Tensor& bound = g.input(i + 1).edge.info().constant;
    if (!bound) return std::nullopt;
    bounds[i] = bound.ToInts();
  }
  // Without an ellipsis, a slice cuts no more axes than it has indices.
  absl::StatusOr<Window> window = ResolveWindow(
      g.node(), shape.has_rank() ? shape.dims() : Dims(bounds[0].size(), kUnknown), bounds);
  if (!window.ok()) return std::nullopt;
  return std::move(window->runs);
}

void StridedSliceGradient(Backprop& g) {
  g.Set(0, SameWindow(g, "StridedSliceGrad", Cast(ShapeOf(g.input()), g.input(1).dtype()),
                      {g.grad()}));
  OfferWindow(g, RunsOfStridedSlice(g));
}

void SliceGradient(Backprop& g) {
  const Expr before = AsInts(g.input(1));
  const Expr after = ShapeOf(g.input()) - ShapeOf(g.output()) - before;
  g.Set(0, Op("Pad", {g.grad(), Op("Pack", {before, after}, {{"axis", int64_t{1}}})}));
  OfferWindow(g, RunsOfSlice(g));
}

// The input must be batched: the first rows of a table, as many as there are items, would have the
// right shape too.
bool SlicesRows(const BatchingContext& c) { return c.is_batched(0) && OnlyFirstBatched(c); }

// Shapes show that the slice takes all the rows, but not that it keeps their order.
bool StridesOverAllRows(const BatchingContext& c) {
  if (!SlicesRows(c) || !std::ranges::all_of(c.inputs.subspan(1), [](const TensorInfo* input) {
        return input->constant && input->constant.size() > 0;
      }))
    return false;
  const auto marks_first = [&](std::string_view mask) {
    return (c.node.attr<int64_t>(mask) & 1) != 0;
  };
  if (marks_first("ellipsis_mask")) {
    int64_t named = 0;
    for (int64_t i = 1; i < c.inputs[1]->constant.size(); ++i)
      named += i < 32 && (c.node.attr<int64_t>("new_axis_mask") >> i & 1) != 0 ? 0 : 1;
    return named < c.inputs[0]->shape.rank();
  }
  return !marks_first("new_axis_mask") && !marks_first("shrink_axis_mask") &&
         c.inputs[3]->constant.ToInts()[0] == 1;
}

void Declare(OpRegistry& ops) {
  ops.Add("Slice(input: T, begin: const Index, size: const Index) -> (output: T)")
      .Summary("A block of a tensor. A size of -1 goes to the end.")
      .Type("T", kTensorTypes)
      .Type("Index", kIndexTypes)
      .Shape(SliceShape)
      .Lower(LowerSlice)
      .Batches({.is_rowwise = SlicesRows, .shape_input = 2})
      .Gradient(SliceGradient);

  Strided(ops, "StridedSlice(input: T", ") -> (output: T)")
      .Summary("NumPy's basic indexing. Bit i of each mask is about index i.")
      .Shape([](ShapeContext& c) -> absl::Status {
        ASSIGN_OR_RETURN(c.output(0).shape, WindowShape(c, c.shape(0)));
        return absl::OkStatus();
      })
      .Lower(
          [](Lowering& l) { return l.Set(l.input(0).WithLayout(WindowOf(l, l.input(0).layout))); })
      .Batches({.is_rowwise = StridesOverAllRows, .shape_input = 2})
      .Gradient(StridedSliceGradient);

  Strided(ops, "StridedSliceGrad(shape: const Index", ", dy: T) -> (output: T)")
      .Summary("Zeros, with dy in a strided slice of them.")
      .Shape(GradShape)
      .Lower([](Lowering& l) {
        return l.Set(WriteWindow(l, Full(l.emitter(), l.input(4).dtype, l.output_shape(), 0)));
      })
      .Gradient([](Backprop& g) { g.Set(4, SameWindow(g, "StridedSlice", g.grad())); });

  Strided(ops, "TensorStridedSliceUpdate(input: T", ", value: T) -> (output: T)")
      .Summary("The input, with a strided slice replaced.")
      .Shape(AssignShape)
      .Lower([](Lowering& l) { return l.Set(WriteWindow(l, l.input(0))); })
      .Gradient([](Backprop& g) {
        g.Set(0, SameWindow(g, "TensorStridedSliceUpdate", g.grad(), {ScalarLike(g.grad(), 0)}));
        g.SetUnbroadcast(4, SameWindow(g, "StridedSlice", g.grad()));
      });

  for (const auto& [head, result] :
       {std::pair("StridedSliceAssign(ref: ref T", " -> (output_ref: ref T)"),
        std::pair("ResourceStridedSliceAssign(ref: resource", "")}) {
    Strided(ops, head, std::string(", value: T)") + result)
        .Summary("Replaces a strided slice of a variable.")
        .Has(Effect::kWrites)
        .Shape(AssignShape)
        .Lower([](Lowering& l) -> absl::Status {
          ASSIGN_OR_RETURN(const Array old, l.Read(0, l.input(4).dtype));
          l.Write(0, WriteWindow(l, old));
          return absl::OkStatus();
        });
  }
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
