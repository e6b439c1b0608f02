// Calls of the graph's functions, and the conditionals and loops that are made of them.

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using Values = std::vector<Value>;

// Follows Python: a scalar is true unless it is zero or "", and any other tensor unless it is
// empty.
absl::StatusOr<bool> IsTrue(const Tensor& x) {
  REQUIRE(static_cast<bool>(x), "a condition must be a tensor");
  if (!x.shape().empty()) return x.size() > 0;
  ASSIGN_OR_RETURN(const Tensor here, x.In(nullptr));
  return VisitElement(x.dtype(), [&]<typename T>(const T&) {
    if constexpr (std::is_same_v<T, std::string>) {
      return !here.elements<T>()[0].empty();
    } else {
      return Convert<bool>(here.elements<T>()[0]);
    }
  });
}

Values Take(std::span<Value> values) {
  return {std::move_iterator(values.begin()), std::move_iterator(values.end())};
}

// `choose` maps the first input to a branch. One that is known now is lowered in place.
absl::Status LowerChoice(Lowering& l, const std::vector<FunctionRef>& functions,
                         absl::StatusOr<size_t> (*choose)(const Tensor&, size_t count)) {
  REQUIRE(!functions.empty(), "needs at least one branch");
  if (const std::optional<Tensor> selector = l.TryConstant(0)) {
    ASSIGN_OR_RETURN(const size_t chosen, choose(*selector, functions.size()));
    ASSIGN_OR_RETURN(const Callee callee, l.FindFunction(functions[chosen], 1));
    return l.Call(callee, 1);
  }
  // A branch that cannot be called fails only the runs that take it.
  std::vector<absl::StatusOr<Callee>> branches;
  for (const FunctionRef& function : functions) branches.push_back(l.FindFunction(function, 1));
  const auto run = [branches, choose](HostCall& call) -> absl::Status {
    ASSIGN_OR_RETURN(const size_t chosen, choose(call.tensor(0), branches.size()));
    RETURN_IF_ERROR(branches[chosen].status());
    ASSIGN_OR_RETURN(Values results,
                     call.Run(*branches[chosen]->region, Take(call.inputs.subspan(1))));
    std::ranges::move(results, call.outputs.begin());
    return absl::OkStatus();
  };
  return l.Compute(run, /*reads=*/{});
}

absl::StatusOr<size_t> ByTruth(const Tensor& condition, size_t) {
  ASSIGN_OR_RETURN(const bool holds, IsTrue(condition));
  return holds ? 0 : 1;
}

absl::StatusOr<size_t> ByIndex(const Tensor& index, size_t count) {
  REQUIRE(index.shape().empty(), "'branch_index' is ", index.type(), ", but must be a scalar");
  ASSIGN_OR_RETURN(const Tensor here, index.In(nullptr));
  return std::min(static_cast<size_t>(here.ToInts()[0]), count - 1);
}

absl::Status RunWhile(HostCall& call, const Callee& condition, const Callee& body) {
  for (Values state = Take(call.inputs);;) {
    ASSIGN_OR_RETURN(const Values verdict, call.Run(*condition.region, state));
    REQUIRE(verdict.size() == 1, "its condition must have one result, not ", verdict.size());
    ASSIGN_OR_RETURN(const bool goes_on, IsTrue(verdict[0].tensor));
    if (!goes_on) {
      std::ranges::move(state, call.outputs.begin());
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(state, call.Run(*body.region, std::move(state)));
    RETURN_IF_ERROR(call.Pause(/*yield=*/body.writes || condition.reads || condition.writes));
  }
}

absl::Status LowerWhile(Lowering& l) {
  ASSIGN_OR_RETURN(const Callee condition,
                   l.FindFunction(l.attr<FunctionRef>("cond"), 0, /*same_results=*/false));
  ASSIGN_OR_RETURN(const Callee body, l.FindFunction(l.attr<FunctionRef>("body"), 0));
  ASSIGN_OR_RETURN(const bool unrolled, l.Unroll(condition, body));
  if (unrolled) return absl::OkStatus();
  RETURN_IF_ERROR(
      l.Compute([=](HostCall& call) { return RunWhile(call, condition, body); }, /*reads=*/{}));
  // This keeps handles traceable, and constants known, past the loop.
  for (int i = 0; i < l.num_outputs(); ++i) {
    if (body.returns_argument[i]) RETURN_IF_ERROR(l.Forward(i, i));
  }
  return absl::OkStatus();
}

void DeclareForm(OpRegistry& ops, Effect effect) {
  const std::string prefix = effect == Effect::kNone ? "Stateless" : "";
  const auto hinted = [&](const std::string& signature) -> OpDef& {
    return ops.Add(prefix + signature)
        .Has(effect)
        .Optional("output_shapes", std::vector<PartialShape>())
        .Shape(HintedShapes);
  };

  ops.Add(std::string(effect == Effect::kNone ? "" : "Stateful") +
          "PartitionedCall(args: Tin) -> (output: Tout)")
      .Summary("Calls the function `f`.")
      .TypeList("Tin", kAllTypes)
      .TypeList("Tout", kAllTypes)
      .Required<FunctionRef>("f")
      .CallsDirectly()
      .Has(effect)
      .Shape(NoOutputs)
      .Lower([](Lowering& l) -> absl::Status {
        ASSIGN_OR_RETURN(const Callee callee, l.FindFunction(l.attr<FunctionRef>("f"), 0));
        return l.Call(callee, 0);
      });

  hinted("If(cond: Tcond, input: Tin) -> (output: Tout)")
      .Summary("Calls one of two functions.")
      .Type("Tcond", kTensorTypes)
      .TypeList("Tin", kAllTypes)
      .TypeList("Tout", kAllTypes)
      .Required<FunctionRef>("then_branch")
      .Required<FunctionRef>("else_branch")
      .Lower([](Lowering& l) {
        return LowerChoice(
            l, {l.attr<FunctionRef>("then_branch"), l.attr<FunctionRef>("else_branch")}, ByTruth);
      });

  hinted("Case(branch_index: int32, input: Tin) -> (output: Tout)")
      .Summary("Calls the branch with this index, or the last if there is none.")
      .TypeList("Tin", kAllTypes)
      .TypeList("Tout", kAllTypes)
      .Required<std::vector<FunctionRef>>("branches")
      .Lower([](Lowering& l) {
        return LowerChoice(l, l.attr<std::vector<FunctionRef>>("branches"), ByIndex);
      });

  hinted("While(input: T) -> (output: T)")
      .Summary("Replaces its inputs by what `body` makes of them, while `cond` holds.")
      .TypeList("T", kAllTypes)
      .Required<FunctionRef>("cond")
      .Required<FunctionRef>("body")
      .Optional("parallel_iterations", int64_t{10})
      .Shape([](ShapeContext& c) {
        for (int i = 0; i < c.num_outputs(); ++i) c.output(i).held = c.input(i).held;
        return HintedShapes(c);
      })
      .Lower(LowerWhile);
}

void Declare(OpRegistry& ops) {
  DeclareForm(ops, Effect::kNone);
  DeclareForm(ops, Effect::kWrites);

  ops.Add("ToBool(input: T) -> (output: bool)")
      .Summary("Whether a scalar is not zero, or any other tensor not empty.")
      .Type("T", kTensorTypes)
      .Shape(ScalarShape)
      .Lower(OnHost([](HostCall& call) -> absl::Status {
        ASSIGN_OR_RETURN(const bool holds, IsTrue(call.tensor(0)));
        return call.Set(Tensor::Of<bool>({}, {holds}));
      }));

  ops.Add("FakeParam() -> (output: dtype)")
      .Summary("Zeros, for a result of a branch that nothing reads.")
      .Type("dtype", kTensorTypes)
      .Required<PartialShape>("shape")
      .Shape([](ShapeContext& c) {
        Dims shape = c.attr<PartialShape>("shape").dims();
        std::ranges::replace(shape, kUnknown, 0);
        return c.SetShape(shape);
      })
      .Lower([](Lowering& l) {
        return l.Set(Full(l.emitter(), l.inferred(0).dtype, l.output_shape(), 0));
      });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
