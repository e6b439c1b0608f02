#include "core/compiler/lower/finite_checks.h"

#include <algorithm>
#include <cmath>

#include "absl/cleanup/cleanup.h"
#include "core/compiler/lower/lowerer.h"
#include "core/graph/step_checks.h"
#include "core/ops/support/indexing.h"

namespace tensorweir {
namespace {

constexpr int64_t kMinSummedElements = 1 << 15;

bool IsAssignment(const Node& node) {
  return node.op_name == "Assign" || node.op_name == "AssignVariableOp";
}

bool WaitsForStepChecks(const Node& node) {
  return std::ranges::any_of(node.controls, [](const Node* group) {
    return !group->controls.empty() && IsStepCheck(*group->controls[0]);
  });
}

// A running minimum or maximum takes infinities as a matter of course.
bool IsUncheckedUpdate(const Node& node) {
  if (node.op == nullptr || node.op->effect != Effect::kWrites || node.op->calls_functions ||
      node.op->takes_objects || node.inputs.empty())
    return false;
  return (node.input_arg(0).is_ref || node.input_types[0] == DType::kResource) &&
         !node.op_name.ends_with("Min") &&
         (!node.op_name.ends_with("Max") || node.op_name.ends_with("AdaMax")) &&
         !WaitsForStepChecks(node);
}

// Gives each distinct element of x once, in the order of their addresses.
Array InMemoryOrder(Array x) {
  Dims order = AxisRange(0, x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.layout.strides[axis] == 0) x = Slice(x, axis, 0, 1);
  }
  std::ranges::stable_sort(order, std::greater(),
                           [&](int64_t axis) { return std::abs(x.layout.strides[axis]); });
  return Transpose(x, order);
}

Array TotalOf(const Array& x) {
  return Flatten(Cast(Sum(x, AxisRange(0, x.rank())), DType::kFloat32));
}

// The sum of x - x is 0, or else NaN.
Array ResidueOf(const Array& value) {
  const Array x = Widen(InMemoryOrder(value));
  return TotalOf(x.size() == 1 && x.dtype == DType::kFloat32 ? x : Apply(ir::Fn::kSub, {x, x}));
}

// Returns the position of the first element that is not finite, or else the tensor's size.
int64_t FindNonFinite(const Tensor& tensor) {
  return VisitPlain(tensor.dtype(), [&]<typename T>(T) -> int64_t {
    const std::span<const T> elements = tensor.elements<T>();
    return std::ranges::find_if(elements, [](T x) { return !std::isfinite(Convert<double>(x)); }) -
           elements.begin();
  });
}

}  // namespace

CheckedEdges FindCheckedEdges(const Region& region, bool checks_updates) {
  CheckedEdges checked;
  if (region.loss) checked.try_emplace(*region.loss, region.loss->node, "the loss");
  std::vector<Edge> differentiated;
  bool has_step_checks = false;
  for (const Region::Item& item : region.items) {
    if (item.index() != 0) continue;
    const Node& node = *std::get<const Node*>(item);
    if (const Edge y = DifferentiatedBy(node); y.node != nullptr) differentiated.push_back(y);
    if (IsStepCheck(node)) {
      has_step_checks = true;
      checked.try_emplace(node.inputs[0], node.inputs[0].node,
                          node.attr<std::string>("message").substr(kStepCheckPrefix.size()), &node);
    } else if (checks_updates && IsUncheckedUpdate(node) && !IsAssignment(node)) {
      for (int i = 1; i < std::ssize(node.inputs); ++i) {
        if (node.input_arg(i).is_ref) continue;
        checked.try_emplace(node.inputs[i], &node,
                            absl::StrCat("input '", node.input_arg(i).name, "'"));
      }
    }
  }
  // A step that was given its gradients has no edge from their loss, since they may be fed.
  for (const Edge& y : has_step_checks ? differentiated : std::vector<Edge>())
    checked.try_emplace(y, y.node, "the loss");
  return checked;
}

void FiniteChecks::Add(const Symbol& value, int guard, CheckedValue subject) {
  if (!kFloatTypes.contains(value.dtype) || value.guard == kNever) return;
  ProgramBuilder& builder = lowerer_.builder;
  const absl::Cleanup restore = [&, outer = builder.guard()] { builder.set_guard(outer); };
  builder.WorkFor(subject.checker, builder.placement());
  guard = lowerer_.guards.Both(guard, value.guard);
  if (guard == kNever) return;
  builder.set_guard(guard);
  // A reference that has no value yet is refused, or assigned, before its consumer reads it.
  if (value.is_ref && (value.variable == nullptr || !lowerer_.variables.Type(value.variable)))
    return;
  const Symbol plain = lowerer_.Dereference(value).value_or(Symbol::Dead());
  if (plain.guard == kNever) return;
  if (!plain.array && guard != kAlways) return EmitCheck(plain, {std::move(subject)});
  if (!plain.array) return unshaped_.push_back({plain, std::move(subject)});
  if (plain.array->size() == 0) return;
  const bool is_summed = guard == kAlways && plain.array->size() >= kMinSummedElements;
  const Array residue =
      is_summed ? TotalOf(Widen(InMemoryOrder(*plain.array))) : ResidueOf(*plain.array);
  if (builder.IsConstant(residue)) {
    const absl::StatusOr<Tensor> known = builder.ValueOf(residue);
    if (known.ok() && std::isfinite(known->AsDouble())) return;
  }
  if (guard != kAlways) return EmitCheck(Symbol::Of(residue), {std::move(subject)});
  if (is_summed) summed_.emplace_back(residues_.size(), *plain.array);
  residues_.push_back(residue);
  subjects_.push_back(std::move(subject));
}

void FiniteChecks::AddAssignment(const Node& node, const Symbols& inputs) {
  if (!IsAssignment(node) || !IsUncheckedUpdate(node)) return;
  const std::shared_ptr<Variable>& variable = inputs[0].variable;
  Symbol value = inputs[1];
  if (!kFloatTypes.contains(value.dtype)) return;
  if (value.array) {
    // A constant infinity is meant, as when a running minimum is reset.
    if (lowerer_.builder.IsConstant(*value.array)) return;
    VariableTracker& variables = lowerer_.variables;
    if (variable != nullptr && variables.IsTracked(variable) &&
        variables.Type(variable) == TensorType{value.dtype, value.array->shape()})
      value.array = Select(IsFinite(*variables.Read(variable, value.dtype)), *value.array, 0);
  }
  Add(value, lowerer_.builder.guard(), {&node, "the new value"});
}

// A plain assignment is cheap to roll back, and the nodes of an inlined call answer for themselves.
// A rank must fail before it exchanges anything, or the others would go on to their updates.
void FiniteChecks::FlushBefore(const Node& node) {
  if ((residues_.empty() && unshaped_.empty()) || node.op == nullptr) return;
  if ((node.op->effect == Effect::kWrites && !node.op->calls_functions &&
       (!IsAssignment(node) || WaitsForStepChecks(node))) ||
      (node.op_name.starts_with("Collective") && node.op_name != "CollectiveRank" &&
       node.op_name != "CollectiveDone"))
    Flush();
}

void FiniteChecks::Flush() {
  if (residues_.empty() && unshaped_.empty()) return;
  ProgramBuilder& builder = lowerer_.builder;
  const absl::Cleanup restore = [&, guard = builder.guard(), node = builder.node(),
                                 placement = builder.placement()] {
    builder.set_guard(guard);
    builder.WorkFor(node, placement);
  };
  builder.set_guard(kAlways);
  for (auto& [value, subject] : std::exchange(unshaped_, {})) {
    builder.WorkFor(subject.checker, builder.placement());
    EmitCheck(value, {std::move(subject)});
  }
  if (residues_.empty()) return;
  builder.WorkFor(subjects_.back().checker, builder.placement());
  if (!summed_.empty()) {
    const Array is_suspect = Apply(ir::Fn::kNot, {IsFinite(Concat(residues_, 0))});
    const Array any = Reduce(ir::Reduction::kMax, is_suspect, {0});
    builder.set_guard(lowerer_.guards.Branch(kAlways, builder.Whole(Reshape(any, {}))).second);
    for (const auto& [position, value] : std::exchange(summed_, {}))
      residues_[position] = ResidueOf(value);
  }
  // In one vector they leave a device together.
  EmitCheck(Symbol::Of(Concat(std::exchange(residues_, {}), 0)), std::exchange(subjects_, {}));
}

// `subjects` has an entry for each element of `values`, or one for all of them.
void FiniteChecks::EmitCheck(const Symbol& values, std::vector<CheckedValue> subjects) {
  const auto check = [subjects = std::move(subjects)](HostCall& call) {
    const int64_t position = FindNonFinite(call.tensor(0));
    if (position == call.tensor(0).size()) return absl::OkStatus();
    const CheckedValue& subject = subjects[subjects.size() == 1 ? 0 : position];
    return subject.node->WithNodeContext(absl::OutOfRangeError(
        absl::StrCat(AsText(subject.noun), " is NaN or infinite, so the step changed nothing")));
  };
  lowerer_.variables.RollBackWritesSoFar();
  lowerer_.builder.Append({Host{check}, {lowerer_.AsOperand(values)}}, {});
}

}  // namespace tensorweir
