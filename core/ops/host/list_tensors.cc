// TensorLists to and from whole tensors.

#include <set>

#include "core/ops/support/host_tensor.h"
#include "core/ops/support/lists.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using ListFunction = absl::Status (*)(HostCall&);

HostFunction OfTensors(ListFunction function) {
  return [function](HostCall& call) {
    return kTensorTypes.contains(call.attr<DType>("element_dtype"))
               ? function(call)
               : Unimplemented(
                     "a list of lists or handles can only be stacked, or made from a vector");
  };
}

absl::Status ScatterRows(HostCall& call, TensorList& list, const Tensor& rows,
                         const Dims& indices) {
  REQUIRE(!rows.shape().empty() && rows.shape()[0] == std::ssize(indices),
          "needs a row for each of ", indices.size(), " indices, but has ", rows.type());
  REQUIRE(list.element_shape.IsCompatible(Tail(rows.shape(), 1)), "a list of shape ",
          list.element_shape, " cannot hold the rows of ", rows.type());
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    if (indices[i] >= std::ssize(list.items)) RETURN_IF_ERROR(Resize(list, indices[i] + 1));
    RETURN_IF_ERROR(CheckListIndex(list, indices[i]));
    ASSIGN_OR_RETURN(Tensor row, call.RowOf(rows, i));
    list.items[indices[i]] = {std::move(row)};
  }
  return absl::OkStatus();
}

absl::Status FromTensor(HostCall& call) {
  ASSIGN_OR_RETURN(TensorList * list, NewList(call, 1));
  const Tensor& rows = call.tensor(0);
  RETURN_IF_ERROR(Resize(*list, rows.shape().empty() ? 0 : rows.shape()[0]));
  return ScatterRows(call, *list, rows, AxisRange(0, std::ssize(list->items)));
}

absl::Status FromVariants(HostCall& call) {
  ASSIGN_OR_RETURN(const VariantBatch* batch, ObjectAs<VariantBatch>(call.inputs[0]));
  ASSIGN_OR_RETURN(TensorList * list, NewList(call, 1));
  list->items = batch->items;
  list->depth = batch->depth;
  return absl::OkStatus();
}

absl::Status ScatterToNew(HostCall& call) {
  ASSIGN_OR_RETURN(TensorList * list, NewList(call, 2));
  ASSIGN_OR_RETURN(const int64_t size, call.inputs.size() > 3 ? call.CheckedInteger(3) : -1);
  const Dims indices = call.tensor(1).ToInts();
  if (size != -1) {
    RETURN_IF_ERROR(Resize(*list, size));
    for (int64_t index : indices) RETURN_IF_ERROR(CheckListIndex(*list, index));
  }
  return ScatterRows(call, *list, call.tensor(0), indices);
}

absl::Status ScatterToExisting(HostCall& call) {
  ASSIGN_OR_RETURN(TensorList * list, UpdateList(call));
  return ScatterRows(call, *list, call.tensor(1), call.tensor(2).ToInts());
}

absl::Status Split(HostCall& call) {
  ASSIGN_OR_RETURN(TensorList * list, NewList(call, 1));
  RETURN_IF_ERROR(CheckContainerSize(call.tensor(2).size()));
  ASSIGN_OR_RETURN(const std::vector<Tensor> parts, SplitRows(call.tensor(0), call.tensor(2)));
  REQUIRE(list->element_shape.IsCompatible(WithSize(call.tensor(0).shape(), 0, kUnknown)),
          "a list of shape ", list->element_shape, " cannot hold pieces of ",
          call.tensor(0).type());
  for (const Tensor& part : parts) RETURN_IF_ERROR(Append(*list, {part}));
  return absl::OkStatus();
}

// Makes the first output, of `shape`, from the items. Item i takes sizes(i) elements.
absl::Status JoinItems(HostCall& call, const Dims& shape, std::span<const Value> items,
                       absl::FunctionRef<int64_t(size_t)> sizes) {
  const TensorType type{call.attr<DType>("element_dtype"), shape};
  RETURN_IF_ERROR(CheckShape(type.dtype, shape));
  std::vector<Tensor> parts;
  Tensor zeros;
  for (size_t i = 0; i < items.size(); ++i) {
    if (!items[i].tensor && (!zeros || zeros.size() != sizes(i))) {
      ASSIGN_OR_RETURN(zeros, call.MakeZeros({type.dtype, {sizes(i)}}));
    }
    parts.push_back(items[i].tensor ? items[i].tensor : zeros);
  }
  ASSIGN_OR_RETURN(Tensor whole, call.Join(type, parts));
  return call.Set(std::move(whole));
}

// The last input is the elements' shape.
absl::Status StackItems(HostCall& call, const TensorList& list, std::span<const Value> items) {
  ASSIGN_OR_RETURN(const PartialShape hint, ElementShape(call.inputs.back().tensor));
  ASSIGN_OR_RETURN(const Dims shape, CommonShape(list, hint, items));
  return JoinItems(call, Join({std::ssize(items)}, shape), items,
                   [&](size_t) { return NumElements(shape); });
}

absl::Status Stack(HostCall& call) {
  ASSIGN_OR_RETURN(const TensorList* list, ListInput(call));
  const auto expected = call.attr<int64_t>("num_elements");
  REQUIRE(DimsAgree(expected, std::ssize(list->items)), "the list has ", list->items.size(),
          " elements, not ", expected);
  return StackItems(call, *list, list->items);
}

absl::Status StackVariants(HostCall& call) {
  ASSIGN_OR_RETURN(const TensorList* list, ListInput(call));
  const auto batch = std::make_shared<VariantBatch>();
  batch->items = list->items;
  batch->depth = list->depth;
  call.outputs[0].object = batch;
  return absl::OkStatus();
}

absl::Status GatherItems(HostCall& call) {
  ASSIGN_OR_RETURN(const TensorList* list, ListInput(call));
  RETURN_IF_ERROR(CheckContainerSize(call.tensor(1).size()));
  std::vector<Value> items;
  for (int64_t index : call.tensor(1).ToInts()) {
    RETURN_IF_ERROR(CheckListIndex(*list, index));
    items.push_back(list->items[index]);
  }
  return StackItems(call, *list, items);
}

// An element that is not set has as many rows as `leading_dims` says, or else as all the others.
absl::Status ConcatItems(HostCall& call) {
  ASSIGN_OR_RETURN(const TensorList* list, ListInput(call));
  const bool has_hints = call.inputs.size() > 1;
  ASSIGN_OR_RETURN(const PartialShape hint, has_hints ? ElementShape(call.tensor(1))
                                                      : call.attr<PartialShape>("element_shape"));
  PartialShape shape;
  const auto learn = [&](const PartialShape& element) -> absl::Status {
    REQUIRE(element.rank() != 0, "cannot join scalars");
    ASSIGN_OR_RETURN(
        shape,
        MergeShapes(shape, element.has_rank() ? WithSize(element.dims(), 0, kUnknown) : element));
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(learn(hint));
  RETURN_IF_ERROR(learn(list->element_shape));
  std::set<int64_t> seen;
  for (const int64_t declared : {hint.dim(0), list->element_shape.dim(0)}) {
    if (declared != kUnknown) seen.insert(declared);
  }
  for (const Value& item : list->items) {
    if (!item.tensor) continue;
    RETURN_IF_ERROR(learn(item.tensor.shape()));
    seen.insert(item.tensor.shape()[0]);
  }
  REQUIRE(shape.has_rank() && PartialShape(Tail(shape.dims(), 1)).is_known(),
          "no element is set, and their shape is known only to be ", shape);
  const Dims leading = has_hints ? call.tensor(2).ToInts() : Dims();
  Dims lengths;
  int64_t rows = 0;
  for (const Value& item : list->items) {
    const size_t i = lengths.size();
    lengths.push_back(item.tensor          ? item.tensor.shape()[0]
                      : i < leading.size() ? leading[i]
                      : seen.size() == 1   ? *seen.begin()
                                           : kUnknown);
    REQUIRE(lengths[i] >= 0, "element ", i, " is not set, and its length is not known");
    rows = AddSizes(rows, lengths[i]);
  }
  RETURN_IF_ERROR(call.Set(Tensor::Vector(DType::kInt64, lengths), 1));
  return JoinItems(call, WithSize(shape.dims(), 0, rows), list->items,
                   [&](size_t i) { return lengths[i] * NumElements(Tail(shape.dims(), 1)); });
}

absl::Status StackedShape(ShapeContext& c, int64_t count) {
  if (c.output(0).dtype == DType::kVariant) return c.SetShape(Dims{count});
  const PartialShape element = ElementShapeHint(c, c.num_inputs() - 1);
  return element.has_rank() ? c.SetShape(Join({count}, element.dims())) : absl::OkStatus();
}

Expr RowShapeOf(const Backprop& g, int input) { return Tail(ShapeOf(g.input(input)), g.Int(1)); }

// The input after `rows` is the indices. Of rows with the same index, only the last is kept.
void RowsGradient(Backprop& g, int rows) {
  const Expr indices = Flatten(g.input(rows + 1));
  const Expr positions = Range(g.Int(0), Op("Size", {indices}));
  const Expr last =
      Op("Gather", {Op("UnsortedSegmentMax", {positions, indices, LengthOf(g.output())}), indices});
  const Expr all = Op("TensorListGather", {g.grad(), indices, RowShapeOf(g, rows)}, ElementType(g));
  g.Set(rows, Op("Select", {Op("Equal", {last, positions}), all, ZerosLike(all)}));
  if (rows > 0)
    g.Set(0, Resized(Op("TensorListScatterIntoExistingList", {g.grad(), ZerosLike(all), indices}),
                     g.input()));
}

void GatherGradient(Backprop& g) {
  const Expr distinct = Op("Unique", {Flatten(g.input(1))});
  const Expr sums =
      Op("UnsortedSegmentSum", {g.grad(), distinct.output(1), Op("Size", {distinct})});
  g.Set(0, Op("TensorListScatterV2", {sums, distinct, g.Int(-1), LengthOf(g.input())}));
}

void ConcatGradient(Backprop& g) {
  g.Set(0, Op("TensorListSplit", {g.grad(), g.Int(-1), g.output(1)}));
}

void Declare(OpRegistry& ops) {
  const auto add = [&](const std::string& signature, ListFunction function,
                       bool on_host = false) -> OpDef& {
    return ListOp(ops, "TensorList" + signature, OfTensors(function), on_host);
  };
  add("FromTensor(tensor: element_dtype, element_shape: shape_type) -> (output_handle: variant)",
      FromTensor)
      .Lower([](Lowering& l) {
        if (l.attr<DType>("element_dtype") == DType::kVariant) return l.Compute(FromVariants);
        const bool is_short = kTensorTypes.contains(l.attr<DType>("element_dtype")) &&
                              l.input(0).rank() > 0 &&
                              l.input(0).dim(0) <= Lowering::kMaxKnownItems;
        return is_short ? l.Rearrange(OfTensors(FromTensor)) : l.Compute(OfTensors(FromTensor));
      })
      .Summary("A list of the tensor's rows.")
      .Gradient([](Backprop& g) {
        g.Set(0, Op("TensorListStack", {g.grad(), RowShapeOf(g, 0)}, ElementType(g)));
      });
  add("Scatter(tensor: element_dtype, indices: int32, element_shape: shape_type) -> "
      "(output_handle: variant)",
      ScatterToNew)
      .Summary("A list with the tensor's rows at the indices.")
      .Gradient([](Backprop& g) { RowsGradient(g, 0); });
  add("ScatterV2(tensor: element_dtype, indices: int32, element_shape: shape_type, num_elements: "
      "int32) -> (output_handle: variant)",
      ScatterToNew)
      .Summary("TensorListScatter, with a length unless that is -1.")
      .Gradient([](Backprop& g) { RowsGradient(g, 0); });
  add("ScatterIntoExistingList(input_handle: variant, tensor: element_dtype, indices: int32) -> "
      "(output_handle: variant)",
      ScatterToExisting)
      .Summary("The list, with the tensor's rows at the indices.")
      .Gradient([](Backprop& g) { RowsGradient(g, 1); });
  add("Split(tensor: element_dtype, element_shape: shape_type, lengths: int64) -> (output_handle: "
      "variant)",
      Split, /*on_host=*/true)
      .Summary("A list of runs of the tensor's rows.")
      .Gradient([](Backprop& g) {
        g.Set(0, Op("TensorListConcatV2",
                    {g.grad(), Join({g.Int(-1), RowShapeOf(g, 0)}), g.input(2)}, ElementType(g)));
      });
  add("Stack(input_handle: variant, element_shape: const int32) -> (tensor: element_dtype)", Stack)
      .Lower([](Lowering& l) {
        return l.attr<DType>("element_dtype") == DType::kVariant ? l.Compute(StackVariants)
                                                                 : l.Rearrange(OfTensors(Stack));
      })
      .Summary("The elements as the rows of a tensor.")
      .Gradient([](Backprop& g) { g.Set(0, Op("TensorListFromTensor", {g.grad(), g.Int(-1)})); })
      .Optional("num_elements", int64_t{-1})
      .AtLeast(-1)
      .Shape([](ShapeContext& c) { return StackedShape(c, c.attr<int64_t>("num_elements")); });
  add("Gather(input_handle: variant, indices: int32, element_shape: const int32) -> (values: "
      "element_dtype)",
      GatherItems)
      .Summary("The elements at the indices, as the rows of a tensor.")
      .Gradient(GatherGradient)
      .Shape([](ShapeContext& c) { return StackedShape(c, c.shape(1).size()); });
  add("Concat(input_handle: variant) -> (tensor: element_dtype, lengths: int64)", ConcatItems)
      .Summary("The elements joined along their first axis.")
      .Gradient(ConcatGradient)
      .Optional("element_shape", PartialShape())
      .Shape(NoOutputs);
  add("ConcatV2(input_handle: variant, element_shape: shape_type, leading_dims: int64) -> (tensor: "
      "element_dtype, lengths: int64)",
      ConcatItems)
      .Summary("TensorListConcat, with shapes for elements that are not set.")
      .Gradient(ConcatGradient)
      .Shape(NoOutputs);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
