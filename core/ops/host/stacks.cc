// Stacks, on which TensorFlow 1's loops keep values for their gradients. One lasts for one run.

#include "core/ops/support/containers.h"
#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

struct Stack final : Object {
  static constexpr std::string_view kNoun = "a stack";
  // It changes after it is shared, so nothing may hold it.
  int nesting() const override { return kMaxNesting + 1; }

  DType element_dtype = DType::kInvalid;
  int64_t capacity = -1;  // None if negative.
  std::vector<Value> items;
};

absl::Status Create(HostCall& call) {
  const auto stack = std::make_shared<Stack>();
  stack->element_dtype = call.attr<DType>("elem_type");
  ASSIGN_OR_RETURN(stack->capacity, call.CheckedInteger(0));
  call.outputs[0].object = stack;
  return absl::OkStatus();
}

absl::StatusOr<Stack*> StackOf(const HostCall& call) {
  ASSIGN_OR_RETURN(Stack * stack, ObjectAs<Stack>(call.inputs[0]));
  REQUIRE(stack->element_dtype == call.node.outputs[0].dtype, "the stack holds ",
          stack->element_dtype, ", not ", call.node.outputs[0].dtype);
  return stack;
}

absl::Status Push(HostCall& call) {
  ASSIGN_OR_RETURN(Stack * stack, StackOf(call));
  const Value& item = call.outputs[0] = call.inputs[1];
  REQUIRE(item.object == nullptr || item.object->nesting() <= kMaxNesting,
          "a stack cannot hold a stack");
  REQUIRE(stack->capacity < 0 || std::ssize(stack->items) < stack->capacity,
          "the stack is full, with ", stack->capacity, " elements");
  RETURN_IF_ERROR(CheckContainerSize(std::ssize(stack->items) + 1));
  stack->items.push_back(item);
  return absl::OkStatus();
}

absl::Status Pop(HostCall& call) {
  ASSIGN_OR_RETURN(Stack * stack, StackOf(call));
  REQUIRE(!stack->items.empty(), "the stack is empty");
  call.outputs[0] = std::move(stack->items.back());
  stack->items.pop_back();
  return absl::OkStatus();
}

absl::Status Close(HostCall& call) {
  ASSIGN_OR_RETURN(Stack * stack, ObjectAs<Stack>(call.inputs[0]));
  stack->items.clear();
  return absl::OkStatus();
}

void Declare(OpRegistry& ops) {
  const auto add = [&](const std::string& signature, HostFunction function) -> OpDef& {
    return ops.Add(signature)
        .TakesObjects()
        .Has(Effect::kReads)
        .Shape(NoOutputs)
        .Lower([function = std::move(function)](Lowering& l) {
          return l.Compute(function, /*reads=*/kIndexTypes);
        });
  };
  add("StackV2(max_size: int32) -> (handle: resource)", Create)
      .Summary("A new stack. A negative size is no limit.")
      .Type("elem_type", kAllTypes)
      .Shape(ScalarShape);
  add("StackPushV2(handle: resource, elem: T) -> (output: T)", Push)
      .Summary("Pushes an element, and returns it.")
      .Type("T", kAllTypes)
      .Shape([](ShapeContext& c) { return c.SetShape(c.shape(1)); });
  add("StackPopV2(handle: resource) -> (elem: elem_type)", Pop)
      .Summary("Pops the latest element.")
      .Type("elem_type", kAllTypes);
  add("StackCloseV2(handle: resource)", Close).Summary("Frees the stack's elements.");
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
