// Lowers, during a run, the nodes that an earlier lowering had to leave for want of their shapes.
#include "core/compiler/lower/lower.h"
#include "core/compiler/lower/lowerer.h"

namespace tensorweir {
namespace {

absl::Status CheckInputType(const Node& node, int position, const Symbol& input) {
  if (input.dtype == node.input_types[position]) return absl::OkStatus();
  return InvalidArgument("input ", position, " must be ", node.input_types[position], ", not ",
                         input.dtype);
}

// `values` has the region's values so far, and gets the member's outputs.
absl::Status LowerMember(const DynamicRegion::Member& member, Symbols& values, Lowerer& lowerer) {
  const Node& node = *member.node;
  lowerer.program.nodes.push_back({&node, member.placement});
  lowerer.builder.WorkFor(&node, member.placement);
  Symbols inputs;
  for (const auto& [value, bound] : member.inputs) {
    const int position = static_cast<int>(inputs.size());
    if (bound.object != nullptr) {
      const Symbol reference =
          Symbol::Of(std::static_pointer_cast<Variable>(bound.object), node.input_types[position]);
      ASSIGN_OR_RETURN(inputs.emplace_back(), lowerer.Dereference(reference));
    } else {
      inputs.push_back(value < 0 ? Symbol::Of(lowerer.builder.Constant(bound.tensor))
                                 : values[value]);
    }
    RETURN_IF_ERROR(CheckInputType(node, position, inputs.back()));
  }
  const absl::StatusOr<Symbols> outputs =
      lowerer.LowerOp(node, std::move(inputs), /*may_defer=*/true);
  RETURN_IF_ERROR(lowerer.builder.TakeStatus());
  RETURN_IF_ERROR(outputs.status());
  values.insert(values.end(), outputs->begin(), outputs->end());
  return absl::OkStatus();
}

}  // namespace

absl::Status LowerNode(const Node& node, std::span<const Value> inputs, const Placement& placement,
                       const Environment& environment, Program& program) {
  Lowerer lowerer(program, environment);
  program.nodes.push_back({&node, placement});
  lowerer.builder.WorkFor(&node, placement);
  Symbols symbols;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    Symbol& symbol = symbols.emplace_back(lowerer.Argument(inputs[i], node.input_types[i]));
    RETURN_IF_ERROR(CheckInputType(node, i, symbol));
    if (node.input_arg(i).is_constant) {
      // This is a copy, since sharing a variable's buffer would stop it from being updated in
      // place.
      ASSIGN_OR_RETURN(Tensor copy, inputs[i].tensor.Clone());
      symbol = Symbol::Of(lowerer.builder.Constant(std::move(copy)));
    }
  }
  ASSIGN_OR_RETURN(const Symbols outputs,
                   lowerer.LowerOp(node, std::move(symbols), /*may_defer=*/false));
  RETURN_IF_ERROR(lowerer.builder.TakeStatus());
  for (const Symbol& output : outputs) RETURN_IF_ERROR(lowerer.AddResult(output));
  return absl::OkStatus();
}

absl::Status LowerDynamicRegion(const DynamicRegion& region, std::span<const Value> arguments,
                                const Environment& environment, Program& program) {
  Lowerer lowerer(program, environment);
  Symbols values;
  // No member takes a reference, so an argument that is a variable is a handle.
  for (const Value& argument : arguments)
    values.push_back(lowerer.Argument(argument, DType::kResource));
  for (const DynamicRegion::Member& member : region.members) {
    RETURN_IF_ERROR(environment.stop.Check());
    RETURN_IF_ERROR(member.node->WithNodeContext(LowerMember(member, values, lowerer)));
  }
  for (int result : region.results) RETURN_IF_ERROR(lowerer.AddResult(values[result]));
  return absl::OkStatus();
}

}  // namespace tensorweir
