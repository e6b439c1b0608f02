// Joining tensors, and cutting them apart.

#include <climits>

#include "core/ops/support/containers.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

// Sets the shape of inputs [first, first + count) joined along `axis`.
absl::Status JoinedShape(ShapeContext& c, int first, int count, int axis_input) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> listed, IntegerInput(c, axis_input));
  int rank = kUnknown;
  for (int i = first; i < first + count; ++i) rank = std::max(rank, c.shape(i).rank());
  if (rank == kUnknown || !listed) return c.SetShape(PartialShape::OfRank(rank));
  ASSIGN_OR_RETURN(const int axis, NormalizeAxis(*listed, rank));
  PartialShape others = PartialShape::OfRank(rank);
  int64_t total = 0;
  for (int i = first; i < first + count; ++i) {
    RETURN_IF_ERROR(c.RequireRank(i, rank));
    total = AddSizes(total, c.shape(i).dim(axis));
    if (!c.shape(i).has_rank()) continue;
    const absl::StatusOr<PartialShape> merged =
        MergeShapes(others, WithSize(c.shape(i).dims(), axis, kUnknown));
    if (!merged.ok()) return c.BadShape(i, absl::StrCat("match ", others));
    others = *merged;
  }
  return c.SetShape(WithSize(others.dims(), axis, total));
}

int AxisOf(const Lowering& l, int input, const Array& x) {
  return *NormalizeAxis(l.constant(input).ToInts()[0], x.rank());
}

// `first` is 0 if the axis is the last input, and 1 if it is the first.
OpDef& Concatenation(OpDef& op, int first) {
  const auto axis_input = [first](int inputs) { return first == 0 ? inputs - 1 : 0; };
  return op.Summary("Joins tensors along an axis.")
      .Type("T", kTensorTypes)
      .Shape([=](ShapeContext& c) {
        return JoinedShape(c, first, c.num_inputs() - 1, axis_input(c.num_inputs()));
      })
      .Lower([=](Lowering& l) {
        return l.Set(Concat(Inputs(l, first, first + l.num_inputs() - 1),
                            AxisOf(l, axis_input(l.num_inputs()), l.input(first))));
      })
      .Gradient([=](Backprop& g) {
        const Expr axis = Reshape(AsInts(g.input(axis_input(g.num_inputs()))), g.Ints({}));
        std::vector<Expr> sizes;
        for (int i = 0; i + 1 < g.num_inputs(); ++i)
          sizes.push_back(SizeAlong(g.input(first + i), axis));
        const Expr parts = Op("SplitV", {g.grad(), Op("Pack", sizes), axis},
                              {{"num_split", int64_t{g.num_inputs() - 1}}});
        for (int i = 0; i + 1 < g.num_inputs(); ++i) g.Set(first + i, parts.output(i));
      });
}

absl::Status OffsetsShape(ShapeContext& c) {
  RETURN_IF_ERROR(c.RequireRank(0, 0));
  bool known = c.constant(0) != nullptr;
  for (int i = 1; i < c.num_inputs(); ++i) {
    RETURN_IF_ERROR(c.RequireRank(i, 1));
    c.output(i - 1).shape = c.shape(i);
    known &= c.constant(i) != nullptr;
  }
  if (!known) return absl::OkStatus();
  const Dims first = c.constant(1)->ToInts();
  ASSIGN_OR_RETURN(const int axis,
                   NormalizeAxis(c.constant(0)->ToInts()[0], static_cast<int>(first.size())));
  Dims offset(first.size(), 0);
  for (int i = 1; i < c.num_inputs(); ++i) {
    const Dims shape = c.constant(i)->ToInts();
    REQUIRE(shape.size() == first.size() && WithSize(shape, axis, first[axis]) == first, "shapes ",
            ShapeString(first), " and ", ShapeString(shape), " may differ only on axis ", axis);
    RETURN_IF_ERROR(SetInts(c, {std::ssize(offset)}, offset, i - 1));
    offset[axis] += shape[axis];
  }
  return absl::OkStatus();
}

// `divide` turns the size of the axis into the size of each part.
absl::Status PartShapes(ShapeContext& c, int value, int axis_input,
                        absl::FunctionRef<absl::StatusOr<Dims>(int64_t)> divide) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> listed, IntegerInput(c, axis_input));
  const PartialShape& whole = c.shape(value);
  if (!listed || !whole.has_rank()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const int axis, NormalizeAxis(*listed, whole.rank()));
  ASSIGN_OR_RETURN(const Dims sizes, divide(whole.dim(axis)));
  for (int i = 0; i < c.num_outputs(); ++i)
    c.output(i).shape = WithSize(whole.dims(), axis, sizes[i]);
  return absl::OkStatus();
}

absl::Status EvenShapes(ShapeContext& c) {
  return PartShapes(c, 1, 0, [&](int64_t size) -> absl::StatusOr<Dims> {
    REQUIRE(size == kUnknown || size % c.num_outputs() == 0, "cannot split ", size, " evenly in ",
            c.num_outputs());
    return Dims(c.num_outputs(), size == kUnknown ? kUnknown : size / c.num_outputs());
  });
}

absl::Status ListedShapes(ShapeContext& c) {
  if (!c.shape(1).IsCompatible(Dims{c.num_outputs()}))
    return c.BadShape(1, absl::StrCat("list ", c.num_outputs(), " sizes"));
  return PartShapes(c, 0, 2, [&](int64_t size) -> absl::StatusOr<Dims> {
    if (c.constant(1) == nullptr) return Dims(c.num_outputs(), kUnknown);
    Dims sizes = c.constant(1)->ToInts();
    const int64_t open = std::ranges::count(sizes, -1);
    REQUIRE(open <= 1 && std::ranges::min(sizes) >= -1, "of the sizes ", ShapeString(sizes),
            ", only one may be negative, and it must be -1");
    int64_t total = 0;
    for (int64_t part : sizes) total = AddSizes(total, std::max<int64_t>(part, 0));
    if (size == kUnknown) return sizes;
    REQUIRE(open == 1 ? total <= size : total == size, "the sizes ", ShapeString(sizes),
            " must add up to ", size);
    std::ranges::replace(sizes, -1, size - total);
    return sizes;
  });
}

std::vector<Expr> Grads(const Backprop& g) {
  std::vector<Expr> grads;
  for (int i = 0; i < std::ssize(g.node().outputs); ++i) grads.push_back(g.grad(i));
  return grads;
}

OpDef& Splitter(OpDef& op, int value, int axis_input) {
  return op.Type("T", kTensorTypes)
      .Lower([=](Lowering& l) -> absl::Status {
        const int axis = AxisOf(l, axis_input, l.input(value));
        int64_t start = 0;
        for (int i = 0; i < l.num_outputs(); start += l.output_shape(i++)[axis])
          RETURN_IF_ERROR(l.Set(Slice(l.input(value), axis, start, l.output_shape(i)[axis]), i));
        return absl::OkStatus();
      })
      .Gradient([=](Backprop& g) {
        std::vector<Expr> inputs = Grads(g);
        inputs.push_back(g.input(axis_input));
        g.Set(value, Op("ConcatV2", inputs));
      });
}

absl::Status PackShape(ShapeContext& c) {
  RETURN_IF_ERROR(AllInputsAlike(c));
  const PartialShape part = c.output(0).shape;
  if (!part.has_rank()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const int axis, NormalizeAxis(c.attr<int64_t>("axis"), part.rank() + 1));
  return c.SetShape(Join(Head(part.dims(), axis), {c.num_inputs()}, Tail(part.dims(), axis)));
}

absl::Status PackVariants(HostCall& call) {
  const auto batch = std::make_shared<VariantBatch>();
  for (Value& input : call.inputs)
    RETURN_IF_ERROR(batch->Admit(batch->items.emplace_back(std::move(input))));
  call.outputs[0].object = batch;
  return absl::OkStatus();
}

absl::Status UnpackVariants(HostCall& call) {
  ASSIGN_OR_RETURN(const VariantBatch* batch, ObjectAs<VariantBatch>(call.inputs[0]));
  REQUIRE(batch->items.size() == call.outputs.size(), "has ", batch->items.size(),
          " lists, but 'num' is ", call.outputs.size());
  std::ranges::copy(batch->items, call.outputs.begin());
  return absl::OkStatus();
}

absl::Status LowerPack(Lowering& l) {
  if (l.inferred(0).dtype == DType::kVariant) return l.Compute(PackVariants);
  const int axis = *NormalizeAxis(l.attr<int64_t>("axis"), l.input(0).rank() + 1);
  std::vector<Array> parts = Inputs(l, 0, l.num_inputs());
  for (Array& part : parts) part = Reshape(part, WithSize(l.output_shape(), axis, 1));
  return l.Set(Concat(parts, axis));
}

absl::Status UnpackShapes(ShapeContext& c) {
  if (c.input(0).dtype == DType::kVariant) return ScalarOutputs(c);
  const PartialShape& whole = c.shape(0);
  if (!whole.has_rank()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const int axis, NormalizeAxis(c.attr<int64_t>("axis"), whole.rank()));
  if (!DimsAgree(whole.dim(axis), c.num_outputs()))
    return c.BadShape(0, absl::StrCat("have size ", c.num_outputs(), " on axis ", axis));
  for (int i = 0; i < c.num_outputs(); ++i)
    c.output(i).shape = Join(Head(whole.dims(), axis), Tail(whole.dims(), axis + 1));
  return absl::OkStatus();
}

absl::Status LowerUnpack(Lowering& l) {
  if (l.attr<DType>("T") == DType::kVariant) return l.Compute(UnpackVariants);
  const int axis = *NormalizeAxis(l.attr<int64_t>("axis"), l.input(0).rank());
  for (int i = 0; i < l.num_outputs(); ++i)
    RETURN_IF_ERROR(SetResult(l, Slice(l.input(0), axis, i, 1), i));
  return absl::OkStatus();
}

void Declare(OpRegistry& ops) {
  constexpr DTypeSet kPackable = kTensorTypes | DTypeSet{DType::kVariant};
  Concatenation(ops.Add("ConcatV2(values: N * T, axis: const Tidx) -> (output: T)"), 0)
      .Type("Tidx", kIndexTypes, DType::kInt32)
      .Batches(kAnyInputs);
  Concatenation(ops.Add("Concat(concat_dim: const int32, values: N * T) -> (output: T)"), 1)
      .Batches(kAnyInputs);

  ops.Add(
         "ConcatOffset(concat_dim: const int32, shape: const N * shape_type) -> (offset: N * "
         "shape_type)")
      .Summary("Where each of several shapes starts when they are joined.")
      .Type("shape_type", kIndexTypes, DType::kInt32)
      .Shape(OffsetsShape)
      .Lower(EmitInferredValues);

  Splitter(ops.Add("Split(split_dim: const int32, value: T) -> (output: num_split * T)"), 1, 0)
      .Summary("Cuts a tensor into equal parts.")
      .Shape(EvenShapes)
      .Batches(kAnyInputs);
  Splitter(ops.Add("SplitV(value: T, size_splits: const Tlen, split_dim: const int32) -> (output: "
                   "num_split * T)"),
           0, 2)
      .Summary("Cuts a tensor into parts of the listed sizes, of which one may be -1.")
      .Type("Tlen", kSignedTypes, DType::kInt64)
      .Shape(ListedShapes)
      .Batches(kFirstInput);

  ops.Add("Pack(values: N * T) -> (output: T)")
      .Summary("Stacks tensors of one shape along a new axis.")
      .Type("T", kPackable)
      .Optional("axis", int64_t{0})
      .Shape(PackShape)
      .Lower(LowerPack)
      .Batches(kAnyInputs)
      .Gradient([](Backprop& g) {
        const Expr parts =
            Op("Unpack", {g.grad()},
               {{"num", int64_t{g.num_inputs()}}, {"axis", g.attr<int64_t>("axis")}});
        for (int i = 0; i < g.num_inputs(); ++i) g.Set(i, parts.output(i));
      });

  ops.Add("Unpack(value: T) -> (output: num * T)")
      .Summary("The tensor's slices along an axis, without that axis.")
      .Required<int64_t>("num")
      .AtLeast(0)
      .Type("T", kPackable)
      .Optional("axis", int64_t{0})
      .Shape(UnpackShapes)
      .Lower(LowerUnpack)
      .Batches(kAnyInputs)
      .Gradient([](Backprop& g) { g.Set(0, Op("Pack", Grads(g), g.options())); });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
