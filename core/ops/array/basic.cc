// Constants, placeholders, and ops that pass a value on unchanged.
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

// Larger constants are never shapes or axes, so inference has no use for their values.
constexpr int64_t kMaxInferredElements = 1024;

DType TypeOfLiteral(std::span<const TensorInfo* const>, const NamedAttrs& attrs) {
  for (const auto& [name, value] : attrs) {
    if (const auto* literal = std::get_if<Literal>(&value)) return literal->listed.dtype();
  }
  return DType::kInvalid;
}

absl::Status ConstShape(ShapeContext& c) {
  const auto& literal = c.attr<Literal>("value");
  if (literal.listed.dtype() != c.output(0).dtype) {
    return InvalidArgument("'dtype' is ", c.output(0).dtype, ", but 'value' is ",
                           literal.listed.dtype());
  }
  if (NumElements(literal.shape) <= kMaxInferredElements &&
      kPlainTypes.contains(c.output(0).dtype)) {
    ASSIGN_OR_RETURN(c.output(0).constant, literal.Expand());
  }
  return c.SetShape(literal.shape);
}

absl::Status LowerConst(Lowering& l) {
  const auto& literal = l.attr<Literal>("value");
  if (literal.listed.size() == 1) {
    return l.Set(BroadcastTo(l.emitter().Constant(literal.listed.Reshaped({})), literal.shape));
  }
  ASSIGN_OR_RETURN(Tensor tensor, literal.Expand());
  return l.Set(l.emitter().Constant(std::move(tensor)));
}

absl::Status DeclaredShape(ShapeContext& c) { return c.SetShape(c.attr<PartialShape>("shape")); }

void Declare(OpRegistry& ops) {
  ops.Add("Const() -> (output: dtype)")
      .Summary("The tensor in `value`.")
      .Required<Literal>("value")
      .Type("dtype", kTensorTypes)
      .InferredBy(TypeOfLiteral)
      .Shape(ConstShape)
      .Lower(LowerConst);
  ops.Add("Placeholder() -> (output: dtype)")
      .Summary("A tensor that each run which needs it must feed.")
      .Type("dtype", kAllTypes)
      .Optional("shape", PartialShape())
      .MustBeFed()
      .ChecksFeeds()
      .Shape(DeclaredShape)
      .Lower([](Lowering& l) {
        return InvalidArgument("must be fed a ", l.inferred(0).dtype, " tensor of shape ",
                               l.inferred(0).shape);
      });
  ops.Add("PlaceholderWithDefault(input: dtype) -> (output: dtype)")
      .Summary("A placeholder that is `input` when it is not fed.")
      .Type("dtype", kTensorTypes)
      .Optional("shape", PartialShape())
      .ChecksFeeds()
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(MergeShapes(c.shape(0), c.attr<PartialShape>("shape")).status());
        return DeclaredShape(c);
      })
      .Lower([](Lowering& l) { return l.Set(l.input(0)); })
      .Batches(kAnyInputs)
      .PassesGradient();
  ops.Add("Identity(input: T) -> (output: T)")
      .Summary("Its input.")
      .Type("T", kAllTypes)
      .PassesReferences()
      .PassesGradient();

  ops.Add("RefIdentity(input: ref T) -> (output: ref T)")
      .Summary("The same reference.")
      .Type("T", kTensorTypes)
      .PassesReferences()
      .PassesGradient();

  for (const std::string name : {"Snapshot", "GuaranteeConst"}) {
    ops.Add(name + "(input: T) -> (output: T)")
        .Summary("The value that its input has now.")
        .Type("T", kAllTypes)
        .PassesThrough()
        .PassesGradient();
  }

  ops.Add("IdentityN(input: T) -> (output: T)")
      .Summary("Its inputs, once all of them are ready.")
      .TypeList("T", kAllTypes)
      .PassesThrough()
      .Gradient([](Backprop& g) {
        for (int i = 0; i < g.num_inputs(); ++i) {
          if (g.has_grad(i)) g.Set(i, g.grad(i));
        }
      });

  ops.Add("PreventGradient(input: T) -> (output: T)")
      .Summary("Its input. Asking for its gradient is an error.")
      .Type("T", kAllTypes)
      .Optional("message", "")
      .PassesThrough()
      .Gradient([](Backprop& g) {
        g.builder().Fail(g.node().WithNodeContext(
            InvalidArgument("forbids gradients: ", Quote(g.attr<std::string>("message")))));
      });

  ops.Add("EnsureShape(input: T) -> (output: T)")
      .Summary("Its input, which must fit `shape`.")
      .Required<PartialShape>("shape")
      .Type("T", kTensorTypes)
      .Shape([](ShapeContext& c) -> absl::Status {
        ASSIGN_OR_RETURN(c.output(0).shape, MergeShapes(c.shape(0), c.attr<PartialShape>("shape")));
        return absl::OkStatus();
      })
      .Lower(ReshapeInput)
      .Batches(kAnyInputs)
      .PassesGradient();
  ops.Add("StopGradient(input: T) -> (output: T)")
      .Summary("Its input, which gradients then treat as a constant.")
      .Type("T", kAllTypes)
      .PassesThrough()
      .NoGradient();
  ops.Add("NoOp()")
      .Summary("Nothing. It groups the nodes that are its control inputs.")
      .PassesThrough();
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
