// The ops on TensorArrays. A `flow` is a scalar that only puts them in order.

#include "core/ops/host/tensor_array.h"
#include "core/ops/support/containers.h"
#include "core/ops/support/host_tensor.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using ArrayFunction = absl::Status (*)(HostCall& call, TensorArray& array);

absl::Status Create(HostCall& call) {
  const auto array = std::make_shared<TensorArray>(
      TensorArray::Options{call.attr<DType>("dtype"), call.attr<PartialShape>("element_shape"),
                           call.attr<bool>("dynamic_size"), call.attr<bool>("clear_after_read"),
                           call.attr<bool>("identical_element_shapes")});
  ASSIGN_OR_RETURN(const int64_t size, call.CheckedInteger(0));
  call.outputs[0].object = array;
  RETURN_IF_ERROR(array->Resize(size));
  return call.Set(Tensor::Scalar(DType::kFloat32, 0), 1);
}

absl::Status Gradient(HostCall& call, TensorArray& array) {
  const Dims leading = call.inputs.size() > 2 ? call.tensor(2).ToInts() : Dims();
  RETURN_IF_ERROR(CheckShape(DType::kBool, leading));
  ASSIGN_OR_RETURN(call.outputs[0].object,
                   array.Gradient(call.attr<std::string>("source"), leading));
  return call.Set(call.tensor(1), 1);
}

absl::Status PassFlow(HostCall& call) { return call.Set(call.inputs.back().tensor); }

absl::Status Write(HostCall& call, TensorArray& array) {
  ASSIGN_OR_RETURN(const int64_t index, call.CheckedInteger(1));
  RETURN_IF_ERROR(array.Write(call, index, call.tensor(2)));
  return PassFlow(call);
}

absl::Status Read(HostCall& call, TensorArray& array) {
  RETURN_IF_ERROR(array.CheckType(call.attr<DType>("dtype")));
  ASSIGN_OR_RETURN(const int64_t index, call.CheckedInteger(1));
  ASSIGN_OR_RETURN(call.outputs[0].tensor, array.Read(index));
  return absl::OkStatus();
}

absl::Status ScatterRows(HostCall& call, TensorArray& array) {
  const Tensor& rows = call.tensor(2);
  RETURN_IF_ERROR(array.CheckType(rows.dtype()));
  REQUIRE(!rows.shape().empty() && call.tensor(1).shape() == Head(rows.shape(), 1),
          "needs an index for each row of ", rows.type(), ", but has ", call.tensor(1).type());
  int64_t row = 0;
  for (int64_t index : call.tensor(1).ToInts())
    RETURN_IF_ERROR(array.Write(call, index, Row(rows, row++)));
  return PassFlow(call);
}

absl::Status Split(HostCall& call, TensorArray& array) {
  const int64_t count = call.tensor(2).size();
  if (array.options().grows && array.size() < count) RETURN_IF_ERROR(array.Resize(count));
  REQUIRE(array.size() == count, "has ", count, " lengths for a TensorArray of ", array.size(),
          " elements");
  ASSIGN_OR_RETURN(const std::vector<Tensor> parts, SplitRows(call.tensor(1), call.tensor(2)));
  for (int64_t i = 0; i < count; ++i) RETURN_IF_ERROR(array.Write(call, i, parts[i]));
  return PassFlow(call);
}

absl::Status GatherRows(HostCall& call, TensorArray& array) {
  RETURN_IF_ERROR(array.CheckType(call.attr<DType>("dtype")));
  RETURN_IF_ERROR(array.Narrow(call.attr<PartialShape>("element_shape")));
  REQUIRE(call.tensor(1).shape().size() == 1, "the indices are ", call.tensor(1).type(),
          ", but must be a vector");
  RETURN_IF_ERROR(CheckContainerSize(call.tensor(1).size()));
  PartialShape shape = array.options().element_shape;
  std::vector<Tensor> parts;
  for (int64_t index : call.tensor(1).ToInts()) {
    ASSIGN_OR_RETURN(parts.emplace_back(), array.Read(index));
    ASSIGN_OR_RETURN(shape, MergeShapes(shape, parts.back().shape()));
  }
  if (!shape.is_known())
    return Unimplemented("gathering no elements needs their whole shape, not ", shape);
  ASSIGN_OR_RETURN(
      call.outputs[0].tensor,
      call.Join({array.options().dtype, Join({std::ssize(parts)}, shape.dims())}, parts));
  return absl::OkStatus();
}

absl::Status ConcatRows(HostCall& call, TensorArray& array) {
  RETURN_IF_ERROR(array.CheckType(call.attr<DType>("dtype")));
  PartialShape row = call.attr<PartialShape>("element_shape_except0");
  std::vector<Tensor> parts;
  Dims lengths;
  int64_t rows = 0;
  for (int64_t i = 0; i < array.size(); ++i) {
    ASSIGN_OR_RETURN(parts.emplace_back(), array.Read(i));
    REQUIRE(!parts[i].shape().empty(), "cannot join scalars, as element ", i, " is");
    ASSIGN_OR_RETURN(row, MergeShapes(row, Tail(parts[i].shape(), 1)));
    rows = AddSizes(rows, lengths.emplace_back(parts[i].shape()[0]));
  }
  if (!row.is_known())
    return Unimplemented("joining no elements needs the whole shape of a row, not ", row);
  ASSIGN_OR_RETURN(call.outputs[0].tensor,
                   call.Join({array.options().dtype, Join({rows}, row.dims())}, parts));
  return call.Set(Tensor::Vector(DType::kInt64, lengths), 1);
}

// Single elements go in and out as they are, so a loop's values can stay on a device.
OpDef& ArrayOp(OpRegistry& ops, const std::string& signature, ArrayFunction function) {
  const bool copies = function == ScatterRows || function == Split || function == GatherRows ||
                      function == ConcatRows;
  const auto run = [function](HostCall& call) -> absl::Status {
    ASSIGN_OR_RETURN(TensorArray * array, ObjectAs<TensorArray>(call.inputs[0]));
    return function(call, *array);
  };
  return ops.Add("TensorArray" + signature)
      .TakesObjects()
      .Has(Effect::kReads)
      .Shape(ScalarOutputs)
      .Lower([=](Lowering& l) { return l.Compute(run, copies ? kTensorTypes : kIndexTypes); });
}

void Declare(OpRegistry& ops) {
  ops.Add("TensorArrayV3(size: int32) -> (handle: resource, flow: float32)")
      .Summary("A new TensorArray, which lasts for one run.")
      .Type("dtype", kTensorTypes)
      .Optional("element_shape", PartialShape())
      .Optional("dynamic_size", false)
      .Optional("clear_after_read", true)
      .Optional("identical_element_shapes", false)
      .Has(Effect::kReads)
      .Shape(ScalarOutputs)
      .Lower(OnHost(Create));

  ArrayOp(
      ops,
      "GradV3(handle: resource, flow_in: float32) -> (grad_handle: resource, flow_out: float32)",
      Gradient)
      .Summary("The TensorArray that adds up this one's gradients.")
      .Required<std::string>("source");
  ArrayOp(ops,
          "GradWithShape(handle: resource, flow_in: float32, shape_to_prepend: int32) -> "
          "(grad_handle: resource, flow_out: float32)",
          Gradient)
      .Summary("TensorArrayGradV3, for a batch of gradients.")
      .Required<std::string>("source");
  ArrayOp(
      ops,
      "WriteV3(handle: resource, index: int32, value: T, flow_in: float32) -> (flow_out: float32)",
      Write)
      .Summary("Writes one element.")
      .Type("T", kTensorTypes);
  ArrayOp(ops,
          "ScatterV3(handle: resource, indices: int32, value: T, flow_in: float32) -> (flow_out: "
          "float32)",
          ScatterRows)
      .Summary("Writes a tensor's rows at the indices.")
      .Type("T", kTensorTypes);
  ArrayOp(ops,
          "SplitV3(handle: resource, value: T, lengths: int64, flow_in: float32) -> (flow_out: "
          "float32)",
          Split)
      .Summary("Writes runs of a tensor's rows as all the elements.")
      .Type("T", kTensorTypes);
  ArrayOp(ops, "ReadV3(handle: resource, index: int32, flow_in: float32) -> (value: dtype)", Read)
      .Summary("Reads one element.")
      .Type("dtype", kTensorTypes)
      .Shape(NoOutputs);
  ArrayOp(ops, "GatherV3(handle: resource, indices: int32, flow_in: float32) -> (value: dtype)",
          GatherRows)
      .Summary("The elements at the indices, as the rows of a tensor.")
      .Type("dtype", kTensorTypes)
      .Optional("element_shape", PartialShape())
      .Shape(NoOutputs);
  ArrayOp(ops, "ConcatV3(handle: resource, flow_in: float32) -> (value: dtype, lengths: int64)",
          ConcatRows)
      .Summary("The elements joined along their first axis.")
      .Type("dtype", kTensorTypes)
      .Optional("element_shape_except0", PartialShape())
      .Shape(NoOutputs);
  ArrayOp(ops, "SizeV3(handle: resource, flow_in: float32) -> (size: int32)",
          [](HostCall& call, TensorArray& array) {
            return call.Set(Tensor::Of<int32_t>({}, {static_cast<int32_t>(array.size())}));
          })
      .Summary("The number of elements.");
  ArrayOp(ops, "CloseV3(handle: resource)", [](HostCall&, TensorArray& array) {
    return array.Resize(0);
  }).Summary("Frees the elements.");
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
