// TensorLists, one element at a time. An element that was never set reads as zeros.

#include <algorithm>

#include "core/ops/support/host_tensor.h"
#include "core/ops/support/lists.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

absl::Status Empty(HostCall& call) {
  ASSIGN_OR_RETURN(TensorList * list, NewList(call, 0));
  ASSIGN_OR_RETURN(list->capacity, call.CheckedInteger(1));
  return absl::OkStatus();
}

absl::Status Reserve(HostCall& call) {
  ASSIGN_OR_RETURN(TensorList * list, NewList(call, 0));
  ASSIGN_OR_RETURN(const int64_t size, call.CheckedInteger(1));
  return Resize(*list, size);
}

absl::Status ResizeList(HostCall& call) {
  ASSIGN_OR_RETURN(TensorList * list, UpdateList(call));
  ASSIGN_OR_RETURN(const int64_t size, call.CheckedInteger(1));
  return Resize(*list, size);
}

absl::Status Length(HostCall& call) {
  ASSIGN_OR_RETURN(const TensorList* list, ListInput(call));
  return call.Set(Tensor::Of<int32_t>({}, {static_cast<int32_t>(list->items.size())}));
}

absl::Status ShapeOfElements(HostCall& call) {
  ASSIGN_OR_RETURN(const TensorList* list, ListInput(call));
  const auto dtype = call.attr<DType>("shape_type");
  return call.Set(list->element_shape.has_rank() ? Tensor::Vector(dtype, list->element_shape.dims())
                                                 : Tensor::Scalar(dtype, kUnknown));
}

// The last input is a shape for an element that was never set.
absl::StatusOr<Value> ItemOrZeros(HostCall& call, const TensorList& list, int64_t index) {
  RETURN_IF_ERROR(CheckListIndex(list, index));
  if (!list.items[index].is_dead()) return list.items[index];
  REQUIRE(kTensorTypes.contains(list.element_dtype), "element ", index, " was never set");
  ASSIGN_OR_RETURN(const PartialShape hint, ElementShape(call.inputs.back().tensor));
  absl::StatusOr<Dims> shape = CommonShape(list, hint, {});
  if (!shape.ok()) shape = CommonShape(list, hint, list.items);
  RETURN_IF_ERROR(shape.status());
  ASSIGN_OR_RETURN(Tensor zeros, call.MakeZeros({list.element_dtype, *shape}));
  return Value{std::move(zeros)};
}

absl::Status Get(HostCall& call) {
  ASSIGN_OR_RETURN(const TensorList* list, ListInput(call));
  ASSIGN_OR_RETURN(const int64_t index, call.CheckedInteger(1));
  ASSIGN_OR_RETURN(call.outputs[0], ItemOrZeros(call, *list, index));
  return absl::OkStatus();
}

absl::Status Set(HostCall& call) {
  ASSIGN_OR_RETURN(TensorList * list, UpdateList(call));
  ASSIGN_OR_RETURN(const int64_t index, call.CheckedInteger(1));
  if (index >= std::ssize(list->items) && call.attr<bool>("resize_if_index_out_of_bounds"))
    RETURN_IF_ERROR(Resize(*list, index + 1));
  RETURN_IF_ERROR(CheckListIndex(*list, index));
  return SetItem(*list, index, std::move(call.inputs[2]));
}

absl::Status Push(HostCall& call) {
  ASSIGN_OR_RETURN(TensorList * list, UpdateList(call));
  return Append(*list, std::move(call.inputs[1]));
}

absl::Status Pop(HostCall& call) {
  ASSIGN_OR_RETURN(TensorList * list, UpdateList(call));
  REQUIRE(!list->items.empty(), "the list is empty");
  ASSIGN_OR_RETURN(call.outputs[1], ItemOrZeros(call, *list, std::ssize(list->items) - 1));
  list->items.pop_back();
  return absl::OkStatus();
}

absl::Status Insert(HostCall& call) {
  ASSIGN_OR_RETURN(TensorList * list, UpdateList(call));
  ASSIGN_OR_RETURN(const int64_t index, call.CheckedInteger(1));
  REQUIRE(index >= 0 && index <= std::ssize(list->items), "cannot insert at index ", index,
          " of a list of ", list->items.size(), " elements");
  RETURN_IF_ERROR(Append(*list, std::move(call.inputs[2])));
  std::rotate(list->items.begin() + index, list->items.end() - 1, list->items.end());
  return absl::OkStatus();
}

absl::Status Erase(HostCall& call) {
  ASSIGN_OR_RETURN(TensorList * list, UpdateList(call));
  ASSIGN_OR_RETURN(const int64_t index, call.CheckedInteger(1));
  ASSIGN_OR_RETURN(call.outputs[1], ItemOrZeros(call, *list, index));
  list->items.erase(list->items.begin() + index);
  return absl::OkStatus();
}

absl::Status PushToEach(HostCall& call) {
  call.outputs[0] = std::move(call.inputs[0]);
  ASSIGN_OR_RETURN(VariantBatch * batch, Unshared<VariantBatch>(call.outputs[0]));
  const Tensor& rows = call.tensor(1);
  REQUIRE(rows && !rows.shape().empty() && rows.shape()[0] == std::ssize(batch->items),
          "needs a tensor with a row for each of ", batch->items.size(), " lists");
  for (int64_t i = 0; i < rows.shape()[0]; ++i) {
    ASSIGN_OR_RETURN(TensorList * list, Unshared<TensorList>(batch->items[i]));
    REQUIRE(list->element_dtype == rows.dtype(), "list ", i, " holds ", list->element_dtype,
            ", not ", rows.dtype());
    RETURN_IF_ERROR(Append(*list, {Row(rows, i)}));
  }
  return absl::OkStatus();
}

absl::Status Extend(Value& first, const Value& second, DType dtype) {
  ASSIGN_OR_RETURN(TensorList * list, Unshared<TensorList>(first));
  ASSIGN_OR_RETURN(const TensorList* more, ObjectAs<TensorList>(second));
  REQUIRE(list->element_dtype == dtype && more->element_dtype == dtype &&
              list->element_shape == more->element_shape,
          "both lists must hold ", dtype, " of one shape");
  for (const Value& item : more->items) RETURN_IF_ERROR(Append(*list, item));
  return absl::OkStatus();
}

absl::Status JoinLists(HostCall& call) {
  const auto dtype = call.attr<DType>("element_dtype");
  call.outputs[0] = std::move(call.inputs[0]);
  const absl::StatusOr<VariantBatch*> more = ObjectAs<VariantBatch>(call.inputs[1]);
  if (!more.ok()) return Extend(call.outputs[0], call.inputs[1], dtype);
  ASSIGN_OR_RETURN(VariantBatch * batch, Unshared<VariantBatch>(call.outputs[0]));
  REQUIRE(batch->items.size() == (*more)->items.size(), "cannot pair ", batch->items.size(),
          " lists with ", (*more)->items.size());
  batch->depth = std::max(batch->depth, (*more)->depth);
  for (size_t i = 0; i < batch->items.size(); ++i)
    RETURN_IF_ERROR(Extend(batch->items[i], (*more)->items[i], dtype));
  return absl::OkStatus();
}

// The last output is an element, and the last input its shape.
absl::Status ElementOutput(ShapeContext& c) {
  RETURN_IF_ERROR(ScalarOutputs(c));
  TensorInfo& element = c.output(c.num_outputs() - 1);
  if (kTensorTypes.contains(element.dtype)) element.shape = ElementShapeHint(c, c.num_inputs() - 1);
  return absl::OkStatus();
}

void PushGradient(Backprop& g) {
  const Expr popped = Op("TensorListPopBack", {g.grad(), ShapeOf(g.input(1))}, ElementType(g));
  for (int i : {0, 1}) g.Set(i, popped.output(i));
}

void InsertGradient(Backprop& g) {
  const Expr erased =
      Op("TensorListErase", {g.grad(), g.input(1), ShapeOf(g.input(2))}, ElementType(g));
  g.Set(0, erased);
  g.Set(2, erased.output(1));
}

void GetGradient(Backprop& g) {
  g.Set(0, Op("TensorListSetItem",
              {Op("TensorListReserve", {g.Int(-1), LengthOf(g.input())}, ElementType(g)),
               g.input(1), g.grad()}));
}

void SetGradient(Backprop& g) {
  g.Set(0,
        Resized(Op("TensorListSetItem", {g.grad(), g.input(1), ZerosLike(g.input(2))}), g.input()));
  g.Set(2, Op("TensorListGetItem", {g.grad(), g.input(1), ShapeOf(g.input(2))}, ElementType(g)));
}

void Declare(OpRegistry& ops) {
  ListOp(ops,
         "EmptyTensorList(element_shape: shape_type, max_num_elements: int32) -> (handle: variant)",
         Empty)
      .Summary("A list with no elements.")
      .Type("element_dtype", kAllTypes);
  ListOp(ops,
         "TensorListReserve(element_shape: shape_type, num_elements: int32) -> (handle: variant)",
         Reserve)
      .Summary("A list of elements that are not set yet.")
      .Type("element_dtype", kAllTypes);
  ListOp(ops, "TensorListResize(input_handle: variant, size: int32) -> (output_handle: variant)",
         ResizeList)
      .Summary("The list, cut or lengthened.")
      .Gradient([](Backprop& g) { g.Set(0, Resized(g.grad(), g.input())); });
  ListOp(ops, "TensorListLength(input_handle: variant) -> (length: int32)", Length)
      .Summary("The number of elements.");
  ListOp(ops, "TensorListElementShape(input_handle: variant) -> (element_shape: shape_type)",
         ShapeOfElements)
      .Summary("What is known of the elements' shape.")
      .Shape(NoOutputs);
  ListOp(ops,
         "TensorListGetItem(input_handle: variant, index: int32, element_shape: const int32) -> "
         "(item: element_dtype)",
         Get)
      .Summary("One element.")
      .Gradient(GetGradient)
      .Shape(ElementOutput);
  ListOp(ops,
         "TensorListSetItem(input_handle: variant, index: int32, item: element_dtype) -> "
         "(output_handle: variant)",
         Set)
      .Summary("The list, with one element replaced.")
      .Gradient(SetGradient)
      .Optional("resize_if_index_out_of_bounds", false);
  ListOp(ops,
         "TensorListPushBack(input_handle: variant, tensor: element_dtype) -> (output_handle: "
         "variant)",
         Push)
      .Summary("The list, with one more element.")
      .Gradient(PushGradient);
  ListOp(ops,
         "TensorListPopBack(input_handle: variant, element_shape: const int32) -> (output_handle: "
         "variant, tensor: element_dtype)",
         Pop)
      .Summary("The list without its last element, and that element.")
      .Gradient([](Backprop& g) { g.Set(0, Op("TensorListPushBack", {g.grad(0), g.grad(1)})); })
      .Shape(ElementOutput);
  ListOp(ops,
         "TensorListInsert(input_handle: variant, index: int32, item: element_dtype) -> "
         "(output_handle: variant)",
         Insert)
      .Summary("The list, with one more element at the index.")
      .Gradient(InsertGradient);
  ListOp(ops,
         "TensorListErase(input_handle: variant, index: int32, element_shape: const int32) -> "
         "(output_handle: variant, item: element_dtype)",
         Erase)
      .Summary("The list without the element at the index, and that element.")
      .Gradient(
          [](Backprop& g) { g.Set(0, Op("TensorListInsert", {g.grad(0), g.input(1), g.grad(1)})); })
      .Shape(ElementOutput);
  ListOp(ops,
         "TensorListPushBackBatch(input_handles: variant, tensor: element_dtype) -> "
         "(output_handles: variant)",
         PushToEach, /*on_host=*/true)
      .Summary("Adds row i to list i of a vector of lists.");
  ListOp(ops, "TensorListConcatLists(input_a: variant, input_b: variant) -> (output: variant)",
         JoinLists)
      .Summary("One list after another, or that for two vectors of lists.")
      .Type("element_dtype", kAllTypes);
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
