// Variables. A handle, or in older graphs a reference, names one, and other ops read and write
// through it.
#include "core/ops/state/list_variables.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

constexpr DTypeSet kHeldTypes = kTensorTypes | DTypeSet{DType::kVariant};

absl::Status HandleShape(ShapeContext& c) {
  c.output(0).held =
      c.attr<DType>("dtype") == DType::kVariant
          ? std::make_shared<TensorInfo>(DType::kString, Dims{})
          : std::make_shared<TensorInfo>(c.attr<DType>("dtype"), c.attr<PartialShape>("shape"));
  return ScalarShape(c);
}

absl::Status LowerHandle(Lowering& l) { return l.SetVariable(); }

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

absl::Status AssignShape(ShapeContext& c) {
  if (c.attr<bool>("validate_shape"))
    RETURN_IF_ERROR(MergeShapes(VariableShape(c, 0), c.shape(1)).status());
  return c.SetShape(c.shape(1));
}

absl::Status LowerReferenceAssign(Lowering& l) {
  if (l.attr<bool>("validate_shape") && !l.VariableType(0)) {
    RETURN_IF_ERROR(MergeShapes(l.node().inputs[0].info().shape, l.input(1).shape()).status());
  }
  return LowerAssign(l);
}

void Accumulate(OpRegistry& ops, const std::string& name, const std::string& summary, ir::Fn fn) {
  const auto declare = [&](const std::string& signature, const std::string& type) -> OpDef& {
    return ops.Add(name + signature)
        .Summary(summary)
        .Type(type, kArithmeticTypes)
        .Has(Effect::kWrites)
        .Shape([](ShapeContext& c) -> absl::Status {
          RETURN_IF_ERROR(MergeShapes(VariableShape(c, 0), c.shape(1)).status());
          return VariableOutput(c);
        })
        .Lower([fn](Lowering& l) -> absl::Status {
          ASSIGN_OR_RETURN(const Array old, l.Read(0, l.input(1).dtype));
          l.Write(0, Apply(fn, {old, l.input(1)}));
          return absl::OkStatus();
        });
  };
  declare("VariableOp(resource: resource, value: dtype)", "dtype");
  declare("(ref: ref T, value: T) -> (output_ref: ref T)", "T").Optional("use_locking", false);
}

absl::Status LowerIsInitialized(Lowering& l) {
  return l.Set(Full(l.emitter(), DType::kBool, {}, l.VariableType(0) ? 1 : 0));
}

absl::Status LowerVariableShape(Lowering& l) {
  if (!l.VariableType(0)) return l.Read(0, DType::kInvalid).status();
  return EmitInferredValues(l);
}

absl::Status LowerCountUpTo(Lowering& l) {
  ASSIGN_OR_RETURN(const Array count, l.Read(0, l.attr<DType>("T")));
  REQUIRE(count.rank() == 0, "the variable must be a scalar, but has shape ",
          ShapeString(count.shape()));
  const auto check = [](HostCall& call) {
    const auto limit = call.attr<int64_t>("limit");
    return call.integer(0) < limit
               ? absl::OkStatus()
               : absl::OutOfRangeError(absl::StrCat("reached its limit of ", limit));
  };
  l.RunOnHost(check, {count}, {});
  l.Write(0, count + 1);
  return l.Set(count);
}

void Declare(OpRegistry& ops) {
  ops.Add("VarHandleOp() -> (resource: resource)")
      .Summary("A handle to the variable called `shared_name`, or else called as the node is.")
      .Optional("container", "")
      .Optional("shared_name", "")
      .Type("dtype", kHeldTypes)
      .Optional("shape", PartialShape())
      .NamesVariable()
      .Shape(HandleShape)
      .Lower(LowerHandle);
  ops.Add("ReadVariableOp(resource: resource) -> (value: dtype)")
      .Summary("The variable's value.")
      .Type("dtype", kHeldTypes)
      .InferredBy(TypeOfVariable)
      .Has(Effect::kReads)
      .Shape([](ShapeContext& c) { return c.SetShape(VariableShape(c, 0)); })
      .Lower([](Lowering& l) -> absl::Status {
        if (l.attr<DType>("dtype") == DType::kVariant) return l.Compute(ReadList);
        ASSIGN_OR_RETURN(const Array value, l.Read(0, l.attr<DType>("dtype")));
        return l.Set(value);
      })
      .PassesGradient();
  ops.Add("VarIsInitializedOp(resource: resource) -> (is_initialized: bool)")
      .Summary("Whether the variable has been assigned.")
      .Has(Effect::kReads)
      .Shape(ScalarShape)
      .Lower(LowerIsInitialized);
  ops.Add("AssignVariableOp(resource: resource, value: dtype)")
      .Summary("Gives the variable a value, which may change its shape unless `validate_shape`.")
      .Type("dtype", kHeldTypes)
      .Optional("validate_shape", false)
      .Has(Effect::kWrites)
      .Shape(NoOutputs)
      .Lower([](Lowering& l) {
        return l.attr<DType>("dtype") == DType::kVariant ? l.Compute(AssignList) : LowerAssign(l);
      });
  Accumulate(ops, "AssignAdd", "variable += value", ir::Fn::kAdd);
  Accumulate(ops, "AssignSub", "variable -= value", ir::Fn::kSub);

  ops.Add("VariableShape(input: resource) -> (output: out_type)")
      .Summary("The shape of the variable's value.")
      .Type("out_type", kIndexTypes, DType::kInt32)
      .Has(Effect::kReads)
      .Shape([](ShapeContext& c) {
        const PartialShape shape = VariableShape(c, 0);
        return shape.is_known() ? SetInts(c, {shape.rank()}, shape.dims())
                                : c.SetShape(Dims{shape.rank()});
      })
      .Lower(LowerVariableShape);

  ops.Add("DestroyResourceOp(resource: resource)")
      .Summary("Frees the variable's value, and leaves it uninitialized.")
      .Optional("ignore_lookup_error", true)
      .Has(Effect::kWrites)
      .Shape(NoOutputs)
      .Lower([](Lowering& l) {
        if (!l.attr<bool>("ignore_lookup_error") && !l.VariableType(0))
          return NotFound("the variable has no value to destroy");
        l.Uninitialize(0);
        return absl::OkStatus();
      });

  ops.Add("DisableCopyOnRead(resource: resource)")
      .Summary("Nothing, since reading a variable never copies it.")
      .PassesThrough();

  ops.Add("VariableV2() -> (ref: ref dtype)")
      .Summary("A reference to a variable, which each consumer reads when it runs.")
      .Required<PartialShape>("shape")
      .Type("dtype", kTensorTypes)
      .Optional("container", "")
      .Optional("shared_name", "")
      .NamesVariable()
      .Shape([](ShapeContext& c) { return c.SetShape(c.attr<PartialShape>("shape")); })
      .Lower(LowerHandle);

  ops.Add("Assign(ref: ref T, value: T) -> (output_ref: ref T)")
      .Summary("Gives the variable a value, which must have its shape if `validate_shape`.")
      .Type("T", kTensorTypes)
      .Optional("validate_shape", true)
      .Optional("use_locking", true)
      .Has(Effect::kWrites)
      .Shape(AssignShape)
      .Lower(LowerReferenceAssign);

  ops.Add("IsVariableInitialized(ref: ref dtype) -> (is_initialized: bool)")
      .Summary("Whether the variable has been assigned.")
      .Type("dtype", kTensorTypes)
      .Has(Effect::kReads)
      .Shape(ScalarShape)
      .Lower(LowerIsInitialized);

  for (const std::string head :
       {"CountUpTo(ref: ref T)", "ResourceCountUpTo(resource: resource)"}) {
    ops.Add(head + " -> (output: T)")
        .Summary(
            "The variable's value, before adding 1 to it. OUT_OF_RANGE once it reaches `limit`.")
        .Required<int64_t>("limit")
        .Type("T", kIndexTypes)
        .Has(Effect::kWrites)
        .Shape(ScalarShape)
        .Lower(LowerCountUpTo);
  }
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
