// The string is a serialized TensorProto with the list's type and element shape. Its `int64_val`
// has the format's version and the list's capacity, and its `string_val` has a serialized
// TensorProto for each element, which is empty if that was never set.
#include "core/ops/state/list_variables.h"

#include "core/ops/support/lists.h"
#include "core/ops/support/pacer.h"
#include "core/tensor/codec/proto_codec.h"
#include "core/tensor/variable.h"

namespace tensorweir {
namespace {

constexpr int64_t kVersion = 1;

absl::StatusOr<Variable*> VariableOf(const HostCall& call) {
  auto* variable = dynamic_cast<Variable*>(call.inputs[0].object.get());
  REQUIRE(variable != nullptr, "needs a handle to a variable, but was given one to something else");
  const Tensor& value = variable->value();
  REQUIRE(!value || value.type() == TensorType{DType::kString}, "the variable holds ", value.type(),
          ", not a list");
  return variable;
}

}  // namespace

absl::Status AssignList(HostCall& call) {
  ASSIGN_OR_RETURN(Variable * variable, VariableOf(call));
  const auto* list = dynamic_cast<const TensorList*>(call.inputs[1].object.get());
  if (list == nullptr || !kTensorTypes.contains(list->element_dtype))
    return Unimplemented("a variable may hold one list of tensors, but no other variant");
  v1::TensorProto stored;
  stored.set_dtype(static_cast<v1::DataType>(list->element_dtype));
  EncodeShape(list->element_shape, *stored.mutable_tensor_shape());
  stored.add_int64_val(kVersion);
  stored.add_int64_val(list->capacity);
  Charge charge;
  for (const Value& item : list->items) {
    v1::TensorProto element;
    ASSIGN_OR_RETURN(const Tensor here, item.tensor.In(nullptr));
    if (here) EncodeTensor(here, element);
    const auto bytes = static_cast<int64_t>(element.ByteSizeLong() + sizeof(std::string));
    RETURN_IF_ERROR(charge.Add(bytes));
    if (charge.bytes() > INT32_MAX / 2)
      return ResourceExhausted("a variable may hold a list of up to 1 GiB");
    stored.add_string_val(element.SerializeAsString());
    Pacer::Count(bytes);
  }
  ASSIGN_OR_RETURN(Tensor value, Tensor::Allocate({DType::kString}));
  value.mutable_elements<std::string>()[0] = stored.SerializeAsString();
  RETURN_IF_ERROR(value.ChargeForText());
  variable->Assign(std::move(value));
  return absl::OkStatus();
}

absl::Status ReadList(HostCall& call) {
  ASSIGN_OR_RETURN(const Variable* variable, VariableOf(call));
  if (!variable->value()) return variable->UninitializedError();
  v1::TensorProto stored;
  REQUIRE(stored.ParseFromString(variable->value().elements<std::string>()[0]) &&
              stored.int64_val_size() == 2 && stored.int64_val(0) == kVersion,
          "the variable holds a string that is not a list of format ", kVersion);
  const auto list = std::make_shared<TensorList>();
  list->element_dtype = static_cast<DType>(stored.dtype());
  ASSIGN_OR_RETURN(list->element_shape, DecodeShape(stored.tensor_shape()));
  list->capacity = stored.int64_val(1);
  for (const std::string& bytes : stored.string_val()) {
    Value item;
    if (!bytes.empty()) {
      v1::TensorProto element;
      REQUIRE(element.ParseFromString(bytes) && element.dtype() == stored.dtype(), "element ",
              list->items.size(), " of the variable's list is damaged");
      ASSIGN_OR_RETURN(item.tensor, TakeTensor(element));
    }
    RETURN_IF_ERROR(Append(*list, std::move(item)));
    Pacer::Count(Pacer::kLookup + std::ssize(bytes));
  }
  call.outputs[0].object = list;
  return absl::OkStatus();
}

}  // namespace tensorweir
