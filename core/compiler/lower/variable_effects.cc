#include "core/compiler/lower/variable_effects.h"

#include <algorithm>

#include "core/graph/step_checks.h"

namespace tensorweir {

namespace {

bool EntersReference(const Node& enter) {
  const Node* source = &enter;
  while (source->op != nullptr &&
         (source->op->passes_references || source->op->flow == Flow::kEnter))
    source = source->inputs[0].node;
  return source->op != nullptr && source->op->outputs[0].is_ref;
}

}  // namespace

VariableEffects VariableEffectsOf(std::vector<const Node*> nodes, const Environment& environment) {
  VariableEffects effects;
  absl::flat_hash_set<std::string_view> seen;
  const auto follow = [&](std::string_view function) {
    if (!seen.insert(function).second) return;
    // A function that cannot be found cannot run either.
    if (const auto found = environment.functions.Find(function); found.ok()) {
      ForEachNode(*found->second, [&](const Node& node) { nodes.push_back(&node); });
    }
  };
  while (!nodes.empty()) {
    const Node& node = *nodes.back();
    nodes.pop_back();
    if (node.op == nullptr) continue;
    if (node.op->names_variable) effects.variable_nodes.push_back(&node);
    effects.has_bodies |= node.op->calls_functions || node.op->flow != Flow::kNone;
    effects.has_step_checks |= IsStepCheck(node);
    effects.advances_iterator |= node.op->advances_iterator;
    if (node.op->calls_functions) {
      std::ranges::for_each(node.callees(), follow);
      continue;
    }
    effects.writes |= node.op->effect == Effect::kWrites;
    const bool has_handle =
        std::ranges::count(node.input_types, DType::kResource) > 0 && !node.op->takes_objects;
    const bool has_reference = std::ranges::any_of(node.op->outputs, &ArgDef::is_ref);
    effects.reads |= has_reference || (has_handle && node.op->effect == Effect::kReads);
  }
  return effects;
}

VariableEffects VariableEffectsOf(const Region& region, const Environment& environment) {
  std::vector<const Node*> nodes;
  ForEachNode(region, [&](const Node& node) { nodes.push_back(&node); });
  return VariableEffectsOf(std::move(nodes), environment);
}

bool ConditionReads(const Region& loop, const Environment& environment) {
  std::vector<const Node*> nodes;
  for (const Region::Item& item : loop.items) {
    const auto* node = std::get_if<const Node*>(&item);
    if (node != nullptr && (*node)->op != nullptr && (*node)->op->flow == Flow::kLoopCond)
      nodes.push_back(*node);
  }
  absl::flat_hash_set<const Node*> seen;
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows during the loop.
  for (size_t i = 0; i < nodes.size(); ++i) {
    const OpDef* op = nodes[i]->op;
    if (op != nullptr && op->flow == Flow::kEnter && EntersReference(*nodes[i])) return true;
    if (op == nullptr || op->flow == Flow::kMerge || op->flow == Flow::kEnter) continue;
    for (const Edge& input : nodes[i]->inputs) {
      if (seen.insert(input.node).second) nodes.push_back(input.node);
    }
  }
  return VariableEffectsOf(std::move(nodes), environment).reads;
}

}  // namespace tensorweir
