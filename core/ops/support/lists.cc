#include "core/ops/support/lists.h"

namespace tensorweir {

absl::StatusOr<PartialShape> ElementShape(const Tensor& listed) {
  const Dims dims = listed.ToInts();
  if (listed.shape().empty() && dims[0] == kUnknown) return PartialShape();
  REQUIRE(listed.shape().size() == 1, "an element shape must be a vector or -1, but is ",
          listed.type());
  RETURN_IF_ERROR(CheckPartialShape(DType::kBool, dims));
  return PartialShape(dims);
}

PartialShape ElementShapeHint(const ShapeContext& c, int input) {
  return c.constant(input) == nullptr ? PartialShape()
                                      : ElementShape(*c.constant(input)).value_or(PartialShape());
}

absl::StatusOr<TensorList*> NewList(HostCall& call, int shape_input) {
  const auto list = std::make_shared<TensorList>();
  list->element_dtype = call.attr<DType>("element_dtype");
  ASSIGN_OR_RETURN(list->element_shape, ElementShape(call.tensor(shape_input)));
  call.outputs[0].object = list;
  return list.get();
}

absl::StatusOr<const TensorList*> ListInput(const HostCall& call, int input) {
  ASSIGN_OR_RETURN(const TensorList* list, ObjectAs<TensorList>(call.inputs[input]));
  if (call.node.op->FindAttr("element_dtype") < 0) return list;
  REQUIRE(list->element_dtype == call.attr<DType>("element_dtype"), "the list holds ",
          list->element_dtype, ", not ", call.attr<DType>("element_dtype"));
  return list;
}

absl::StatusOr<TensorList*> UpdateList(HostCall& call) {
  RETURN_IF_ERROR(ListInput(call).status());
  call.outputs[0] = std::move(call.inputs[0]);
  return Unshared<TensorList>(call.outputs[0]);
}

absl::Status Resize(TensorList& list, int64_t size) {
  RETURN_IF_ERROR(CheckContainerSize(size));
  list.items.resize(size);
  return absl::OkStatus();
}

absl::Status SetItem(TensorList& list, int64_t index, Value item) {
  REQUIRE(!item.tensor || list.element_shape.IsCompatible(item.tensor.shape()), "a list of shape ",
          list.element_shape, " cannot hold ", item.tensor.type());
  RETURN_IF_ERROR(list.Admit(item));
  list.items[index] = std::move(item);
  return absl::OkStatus();
}

absl::Status Append(TensorList& list, Value item) {
  const int64_t size = std::ssize(list.items);
  REQUIRE(list.capacity < 0 || size < list.capacity, "the list is full, with ", size, " elements");
  RETURN_IF_ERROR(Resize(list, size + 1));
  return SetItem(list, size, std::move(item));
}

absl::Status CheckListIndex(const TensorList& list, int64_t index) {
  REQUIRE(index >= 0 && index < std::ssize(list.items), "index ", index, " is outside a list of ",
          list.items.size(), " elements");
  return absl::OkStatus();
}

absl::StatusOr<Dims> CommonShape(const TensorList& list, const PartialShape& hint,
                                 std::span<const Value> items) {
  ASSIGN_OR_RETURN(PartialShape shape, MergeShapes(hint, list.element_shape));
  for (const Value& item : items) {
    if (!item.tensor) continue;
    ASSIGN_OR_RETURN(shape, MergeShapes(shape, item.tensor.shape()));
  }
  REQUIRE(shape.is_known(), "no element is set, and their shape is known only to be ", shape);
  return shape.dims();
}

OpDef& ListOp(OpRegistry& ops, const std::string& signature, HostFunction function, bool on_host) {
  OpDef& op = ops.Add(signature)
                  .TakesObjects()
                  .Shape(ScalarOutputs)
                  .Lower((on_host ? OnHost : Rearranging)(std::move(function)));
  if (signature.find("element_dtype") != std::string::npos) op.Type("element_dtype", kAllTypes);
  return signature.find("shape_type") != std::string::npos ? op.Type("shape_type", kIndexTypes)
                                                           : op;
}

}  // namespace tensorweir
