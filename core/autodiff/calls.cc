#include "core/autodiff/calls.h"

#include <algorithm>

#include "core/autodiff/function_builder.h"

namespace tensorweir {

namespace {

using DTypes = std::vector<DType>;
using Exprs = std::vector<Expr>;

// A shorter mask counts as unmarked past its end.
Mask Combine(Mask a, const Mask& b, bool both) {
  a.resize(std::max(a.size(), b.size()));
  for (size_t i = 0; i < a.size(); ++i)
    a[i] = both ? a[i] && i < b.size() && b[i] : a[i] || (i < b.size() && b[i]);
  return a;
}
Mask operator&(const Mask& a, const Mask& b) { return Combine(a, b, /*both=*/true); }
Mask operator|(const Mask& a, const Mask& b) { return Combine(a, b, /*both=*/false); }
bool Any(const Mask& mask) { return std::ranges::count(mask, true) > 0; }

Exprs Outputs(const Expr& first, size_t begin, size_t end) {
  Exprs outputs;
  for (size_t port = begin; port < end; ++port)
    outputs.push_back(first.output(static_cast<int>(port)));
  return outputs;
}

Exprs operator+(Exprs a, const Exprs& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

DTypes TypesOf(const Exprs& values) {
  DTypes types;
  for (const Expr& value : values) types.push_back(value.dtype());
  return types;
}

Exprs CallFunction(GraphBuilder& builder, const Function& function, const Exprs& inputs) {
  return Outputs(builder.Op("PartitionedCall", inputs,
                            {{"f", FunctionRef{function.name}}, {"Tout", function.result_types}}),
                 0, function.result_types.size());
}

// Calls a reverse pass whose tape comes in an optional. As a call, it is compiled for the tape's
// shapes.
Exprs CallWithTape(GraphBuilder& builder, const FunctionBuilder::Backward& backward,
                   const Exprs& gradients, const Expr& optional) {
  const size_t count = backward.tape.size();
  const Exprs tape =
      count == 0
          ? Exprs()
          : Outputs(Op("OptionalGetValue", {optional}, {{"output_types", TypesOf(backward.tape)}}),
                    0, count);
  return CallFunction(builder, *backward.function, gradients + tape);
}

class CallGradient {
 public:
  CallGradient(Backprop& g, Mask wanted, GradientBudget& budget)
      : g_(g),
        builder_(g.builder()),
        edit_(builder_.edit()),
        budget_(budget),
        wanted_(std::move(wanted)),
        latest_(&g.node()) {
    for (int port = 0; port < std::ssize(g.node().outputs); ++port)
      given_.push_back(g.has_grad(port));
    // Extensions form one chain, so that the last serves all.
    for (name_ = latest_->name + "/taped"; const Node* node = edit_.Find(name_);
         name_ += "/taped") {
      if (node->extends == latest_ && node->op == latest_->op &&
          node->inputs.size() >= latest_->inputs.size() &&
          node->outputs.size() >= latest_->outputs.size())
        latest_ = node;
    }
  }

  absl::Status OfCall() {
    const std::string custom = edit_.FindGradient(g_.attr<FunctionRef>("f").name);
    if (!custom.empty()) return OfCustom(custom);
    FunctionBuilder callee(edit_);
    RETURN_IF_ERROR(Copy(latest_->attr<FunctionRef>("f"), 0, callee));
    const Mask results = given_ & callee.ResultsOf(wanted_);
    const Mask arguments = wanted_ & callee.ArgumentsOf(results);
    if (!Any(arguments)) return absl::OkStatus();
    ASSIGN_OR_RETURN(const FunctionBuilder::Backward backward,
                     callee.Differentiate(arguments, results, budget_));
    for (const Expr& value : backward.tape) callee.results.push_back(value.edge);
    ASSIGN_OR_RETURN(const FunctionRef taped, callee.Finish("taped"));
    const Exprs tape = Extend({}, TypesOf(backward.tape), {{"f", taped}});
    return SetMarked(arguments, 0,
                     CallFunction(builder_, *backward.function, Incoming(results) + tape));
  }

  // The tape is one optional, which each branch fills in its own way.
  absl::Status OfChoice() {
    const bool is_if = latest_->op->FindAttr("branches") < 0;
    using Functions = std::vector<FunctionRef>;
    const auto as_attrs = [&](const Functions& branches) {
      return is_if ? NamedAttrs{{"then_branch", branches[0]}, {"else_branch", branches[1]}}
                   : NamedAttrs{{"branches", branches}};
    };
    const Mask wanted(wanted_.begin() + 1, wanted_.end());
    std::deque<FunctionBuilder> callees;
    Mask results;
    Mask arguments;
    for (const FunctionRef& branch : is_if ? Functions{latest_->attr<FunctionRef>("then_branch"),
                                                       latest_->attr<FunctionRef>("else_branch")}
                                           : latest_->attr<Functions>("branches")) {
      RETURN_IF_ERROR(Copy(branch, 1, callees.emplace_back(edit_)));
      results = results | (given_ & callees.back().ResultsOf(wanted));
    }
    for (const FunctionBuilder& callee : callees)
      arguments = arguments | (wanted & callee.ArgumentsOf(results));
    if (!Any(arguments)) return absl::OkStatus();

    const Exprs incoming = Incoming(results);
    Functions taped;
    Functions reversed;
    DTypes types;
    for (FunctionBuilder& callee : callees) {
      ASSIGN_OR_RETURN(const FunctionBuilder::Backward backward,
                       callee.Differentiate(arguments, results, budget_));
      callee.results.push_back(callee.builder().Op("OptionalFromValue", backward.tape).edge);
      ASSIGN_OR_RETURN(taped.emplace_back(), callee.Finish("taped"));
      FunctionBuilder reverse(edit_);
      const Exprs gradients = ArgumentsLike(reverse, incoming);
      for (const Expr& result : CallWithTape(reverse.builder(), backward, gradients,
                                             reverse.AddArgument(DType::kVariant)))
        reverse.results.push_back(result.edge);
      ASSIGN_OR_RETURN(reversed.emplace_back(), reverse.Finish("reversed"));
      types = backward.function->result_types;
    }
    const Exprs tape = Extend({}, {DType::kVariant}, as_attrs(taped));
    NamedAttrs attrs = as_attrs(reversed);
    attrs.emplace_back("Tout", types);
    return SetMarked(arguments, 1,
                     Outputs(Op(is_if ? "StatelessIf" : "StatelessCase",
                                Exprs{g_.input(0)} + incoming + tape, attrs),
                             0, types.size()));
  }

  // The tape is a list with an optional for each iteration, which a second loop pops. That loop
  // counts down, so that it can be unrolled like the first.
  absl::Status OfLoop() {
    FunctionBuilder body(edit_);
    FunctionBuilder condition(edit_);
    RETURN_IF_ERROR(Copy(latest_->attr<FunctionRef>("body"), 0, body));
    RETURN_IF_ERROR(Copy(latest_->attr<FunctionRef>("cond"), 0, condition, /*same_results=*/false));
    const Mask carried = Closure(wanted_, [&](const Mask& mask) { return body.ResultsOf(mask); }) &
                         Closure(given_, [&](const Mask& mask) { return body.ArgumentsOf(mask); });
    if (!Any(carried)) return absl::OkStatus();
    ASSIGN_OR_RETURN(const FunctionBuilder::Backward backward,
                     body.Differentiate(carried, carried, budget_));
    body.results.push_back(
        Op("TensorListPushBack", {body.AddArgument(DType::kVariant),
                                  body.builder().Op("OptionalFromValue", backward.tape)})
            .edge);
    condition.AddArgument(DType::kVariant);
    ASSIGN_OR_RETURN(const FunctionRef taped_body, body.Finish("taped"));
    ASSIGN_OR_RETURN(const FunctionRef taped_condition, condition.Finish("condition"));
    const NamedAttrs of_optionals = {{"element_dtype", DType::kVariant}};
    const Exprs tape = Extend({Op("EmptyTensorList", {g_.Int(-1), g_.Int(-1)}, of_optionals)},
                              {DType::kVariant}, {{"body", taped_body}, {"cond", taped_condition}});

    const Exprs state = Incoming(carried) + tape + Exprs{Op("TensorListLength", tape)};
    RETURN_IF_ERROR(builder_.status());
    FunctionBuilder remains(edit_);
    remains.results = {IsPositive(ArgumentsLike(remains, state).back()).edge};
    FunctionBuilder step(edit_);
    Exprs gradients = ArgumentsLike(step, state);
    const Expr left = gradients.back() - ScalarLike(gradients.back(), 1);
    const Expr popped =
        Op("TensorListPopBack", {gradients.end()[-2], step.builder().Ints({})}, of_optionals);
    gradients.resize(gradients.size() - 2);
    for (const Expr& result :
         CallWithTape(step.builder(), backward, gradients, popped.output(1)) + Exprs{popped, left})
      step.results.push_back(result.edge);
    ASSIGN_OR_RETURN(const FunctionRef reversed_condition, remains.Finish("condition"));
    ASSIGN_OR_RETURN(const FunctionRef reversed_body, step.Finish("reversed"));
    return SetMarked(carried, 0,
                     Outputs(Op("StatelessWhile", state,
                                {{"cond", reversed_condition}, {"body", reversed_body}}),
                             0, gradients.size()));
  }

 private:
  absl::StatusOr<const Function*> Find(const std::string& name) const {
    if (const Function* function = edit_.FindFunction(name)) return function;
    return NotFound("the graph has no function ", Quote(name));
  }

  absl::Status Copy(const FunctionRef& reference, int first_input, FunctionBuilder& callee,
                    bool same_results = true) {
    ASSIGN_OR_RETURN(const Function* function, Find(reference.name));
    if (same_results &&
        !std::ranges::equal(function->result_types, latest_->outputs, {}, {}, &TensorInfo::dtype))
      return InvalidArgument("its outputs do not fit the function ", Quote(function->name));
    return callee.Copy(*function, std::span(latest_->inputs).subspan(first_input), budget_);
  }

  absl::Status OfCustom(const std::string& name) {
    ASSIGN_OR_RETURN(const Function* function, Find(name));
    Exprs inputs;
    for (int i = 0; i < g_.num_inputs(); ++i) inputs.push_back(g_.input(i));
    inputs = inputs + Incoming(Mask(given_.size(), true));
    RETURN_IF_ERROR(builder_.status());
    RETURN_IF_ERROR(function->import_error);
    bool fits = function->argument_types == TypesOf(inputs) &&
                function->result_types.size() == wanted_.size();
    // Plain zeros are left out, since an infinity further back would turn them into NaN.
    Mask flows = wanted_;
    for (int i = 0; fits && i < g_.num_inputs(); ++i) {
      flows[i] = wanted_[i] && function->results[i].node->op_name != "ZerosLike";
      fits = !flows[i] || function->result_types[i] == GradientType(g_.node().inputs[i]);
    }
    if (!fits)
      return InvalidArgument("its gradient ", Quote(name),
                             " must take its inputs and a gradient for each output, and return a "
                             "gradient for each input");
    const Exprs gradients = CallFunction(builder_, *function, inputs);
    for (int i = 0; i < g_.num_inputs(); ++i) {
      if (flows[i]) g_.Set(i, gradients[i]);
    }
    return builder_.status();
  }

  static Mask Closure(Mask mask, absl::FunctionRef<Mask(const Mask&)> step) {
    for (Mask wider = mask | step(mask); wider != mask; wider = mask | step(mask)) mask = wider;
    return mask;
  }

  static Exprs ArgumentsLike(FunctionBuilder& callee, const Exprs& values) {
    Exprs arguments;
    for (const Expr& value : values) arguments.push_back(callee.AddArgument(value.dtype()));
    return arguments;
  }

  // Zeros stand in for the gradients that are not given, also of what only an extension outputs.
  Exprs Incoming(const Mask& marked) {
    Exprs gradients;
    for (int port = 0; port < std::ssize(marked); ++port) {
      if (marked[port])
        gradients.push_back(port < std::ssize(given_)
                                ? g_.grad(port)
                                : ZeroGradient(builder_.Wrap({latest_, port})));
    }
    return gradients;
  }

  absl::Status SetMarked(const Mask& marked, int first_input, const Exprs& gradients) {
    auto next = gradients.begin();
    for (int i = 0; i < std::ssize(marked) && first_input + i < g_.num_inputs(); ++i) {
      if (marked[i]) g_.Set(first_input + i, *next++);
    }
    return builder_.status();
  }

  // Adds the next extension, and returns its further outputs.
  Exprs Extend(const Exprs& more_inputs, const DTypes& more_outputs, const NamedAttrs& functions) {
    Node node{.name = name_,
              .op_name = latest_->op->name,
              .device = latest_->device,
              .inputs = latest_->inputs,
              .controls = latest_->controls,
              .extends = latest_};
    for (const Expr& input : more_inputs) node.inputs.push_back(input.edge);
    DTypes types;
    std::vector<PartialShape> shapes;
    for (const TensorInfo& output : latest_->outputs) {
      types.push_back(output.dtype);
      shapes.push_back(output.shape);
    }
    types.insert(types.end(), more_outputs.begin(), more_outputs.end());
    shapes.resize(types.size());
    // The last value given for an attribute counts, and one that the op lacks is ignored.
    NamedAttrs attrs = latest_->named_attrs();
    attrs.insert(attrs.end(), {{"Tout", types}, {"T", types}, {"output_shapes", shapes}});
    attrs.insert(attrs.end(), functions.begin(), functions.end());
    return Outputs(builder_.Add(std::move(node), std::move(attrs)), latest_->outputs.size(),
                   types.size());
  }

  Backprop& g_;
  GraphBuilder& builder_;
  GraphEdit& edit_;
  GradientBudget& budget_;
  const Mask wanted_;  // It marks the inputs whose gradients are wanted.
  Mask given_;         // It marks the outputs that have a gradient.
  const Node* latest_;
  std::string name_;  // The next extension gets this name.
};

}  // namespace

absl::Status DifferentiateCall(Backprop& g, const std::vector<bool>& wanted,
                               GradientBudget& budget) {
  CallGradient gradient(g, wanted, budget);
  const OpDef& op = *g.node().op;
  return op.FindAttr("f") >= 0      ? gradient.OfCall()
         : op.FindAttr("body") >= 0 ? gradient.OfLoop()
                                    : gradient.OfChoice();
}

}  // namespace tensorweir
