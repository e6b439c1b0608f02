// Resource variables: a handle names one, and other ops read and write through it.
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

absl::Status HandleShape(ShapeContext& c) {
  c.output(0).held =
      std::make_shared<TensorInfo>(c.attr<DType>("dtype"), c.attr<PartialShape>("shape"));
  return ScalarShape(c);
}

absl::Status LowerHandle(Lowering& l) {
  return l.SetVariable(l.attr<std::string>("container"), VariableName(l.node()));
}

absl::Status LowerAssign(Lowering& l) {
  const Array value = l.input(1);
  const std::optional<TensorType> old = l.VariableType(0);
  const auto& declared = l.node().inputs[0].info().held;
  const DType needed = old ? old->dtype : declared != nullptr ? declared->dtype : value.dtype;
  if (value.dtype != needed)
    return InvalidArgument("the variable holds ", needed, ", but the value is ", value.dtype);
  if (old && l.attr<bool>("validate_shape") && old->shape != value.shape()) {
    return InvalidArgument("the variable is ", *old, ", but the value has shape ",
                           ShapeString(value.shape()));
  }
  l.Write(0, value);
  return absl::OkStatus();
}

OpDef& Accumulate(OpRegistry& ops, const std::string& name, ir::Fn fn) {
  return ops.Add(name + "(resource: resource, value: dtype)")
      .Type("dtype", kNumberTypes)
      .Has(Effect::kWrites)
      .Shape([](ShapeContext& c) { return MergeShapes(VariableShape(c, 0), c.shape(1)).status(); })
      .Lower([fn](Lowering& l) -> absl::Status {
        ASSIGN_OR_RETURN(const Array old, l.Read(0, l.input(1).dtype));
        l.Write(0, Apply(fn, {old, l.input(1)}));
        return absl::OkStatus();
      });
}

void Declare(OpRegistry& ops) {
  ops.Add("VarHandleOp() -> (resource: resource)")
      .Summary("A handle to the variable called `shared_name`, or else called as the node is.")
      .Optional("container", "")
      .Optional("shared_name", "")
      .Type("dtype", kTensorTypes)
      .Optional("shape", PartialShape())
      .Has(Effect::kReads)
      .Shape(HandleShape)
      .Lower(LowerHandle);
  ops.Add("ReadVariableOp(resource: resource) -> (value: dtype)")
      .Summary("The variable's value.")
      .Type("dtype", kTensorTypes)
      .InferredBy(TypeOfVariable)
      .Has(Effect::kReads)
      .Shape([](ShapeContext& c) { return c.SetShape(VariableShape(c, 0)); })
      .Lower([](Lowering& l) -> absl::Status {
        ASSIGN_OR_RETURN(const Array value, l.Read(0, l.attr<DType>("dtype")));
        return l.Set(value);
      })
      .Gradient([](Backprop& g) { g.Set(0, g.grad()); });
  ops.Add("VarIsInitializedOp(resource: resource) -> (is_initialized: bool)")
      .Summary("Whether the variable has been assigned.")
      .Has(Effect::kReads)
      .Shape(ScalarShape)
      .Lower([](Lowering& l) {
        return l.Set(Full(l.emitter(), DType::kBool, {}, l.VariableType(0) ? 1 : 0));
      });
  ops.Add("AssignVariableOp(resource: resource, value: dtype)")
      .Summary("Gives the variable a value, which may change its shape unless `validate_shape`.")
      .Type("dtype", kTensorTypes)
      .Optional("validate_shape", false)
      .Has(Effect::kWrites)
      .Shape(NoOutputs)
      .Lower(LowerAssign);
  Accumulate(ops, "AssignAddVariableOp", ir::Fn::kAdd).Summary("variable += value");
  Accumulate(ops, "AssignSubVariableOp", ir::Fn::kSub).Summary("variable -= value");
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
