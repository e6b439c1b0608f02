#include "core/compiler/lower/lower.h"

#include <deque>

#include "absl/cleanup/cleanup.h"
#include "absl/container/flat_hash_map.h"
#include "core/compiler/lower/lowerer.h"
#include "core/compiler/lower/sparse_update.h"
#include "core/graph/step_checks.h"
#include "core/ops/support/indexing.h"

namespace tensorweir {
namespace {

// Past these, a call stays a call. So neither recursion nor a tree of calls can blow a plan up.
constexpr int kMaxInlineDepth = 16;
constexpr int64_t kMaxInlinedNodes = 200'000;

// `inputs` are those of an UnsortedSegmentSum, and the first is an array.
bool HasSegmentForEachRow(const Symbols& inputs, ProgramBuilder& builder) {
  const std::optional<Array>& ids = inputs[1].array;
  const std::optional<Array>& count = inputs[2].array;
  if (!ids || !count || count->rank() != 0 || !builder.IsConstant(*count) ||
      inputs[0].array->rank() == 0 || ids->shape() != Dims{inputs[0].array->dim(0)})
    return false;
  const absl::StatusOr<Tensor> value = builder.ValueOf(*count);
  return value.ok() && value->ToInts()[0] == ids->size();
}

// Holds the symbols of one region.
class Scope {
 public:
  explicit Scope(size_t nodes) { by_edge_.reserve(2 * nodes); }

  // The first definition stays, so that a feed wins over the node that it replaces.
  void Define(const Edge& edge, Symbol symbol) {
    if (const auto [entry, is_new] = by_edge_.try_emplace(edge); is_new)
      entry->second = &symbols_.emplace_back(std::move(symbol));
  }
  // What a node that is unsupported, or cannot be reached, did not define is dead.
  Symbol Find(const Edge& edge) const {
    const auto found = by_edge_.find(edge);
    return found == by_edge_.end() ? Symbol::Dead() : *found->second;
  }

  void SetDone(const Node* node, int guard) {
    if (guard != kAlways) done_[node] = guard;
  }
  int Done(const Node* node) const {
    const auto found = done_.find(node);
    return found == done_.end() ? kAlways : found->second;
  }

 private:
  std::deque<Symbol> symbols_;
  absl::flat_hash_map<Edge, const Symbol*> by_edge_;
  absl::flat_hash_map<const Node*, int> done_;
};

// A NextIteration's output is an argument of its loop. What it computes, for the next iteration,
// is kept under this port.
constexpr int kCarriedPort = -1;

absl::Status ReadVariable(HostCall& call) {
  const auto& variable = static_cast<const Variable&>(*call.inputs[0].object);
  return variable.value() ? call.Set(variable.value()) : variable.UninitializedError();
}

}  // namespace

bool Lowerer::MayInline(const Region& body, int64_t times) const {
  return depth_ < kMaxInlineDepth &&
         inlined_nodes_ + times * std::ssize(body.items) < kMaxInlinedNodes;
}

absl::StatusOr<Symbols> Lowerer::LowerRegion(const Region& region, Symbols arguments, int guard) {
  if (depth_++ > 0) inlined_nodes_ += std::ssize(region.items);
  const absl::Cleanup leave = [&, outer = std::exchange(sparse_rewrites_, {}),
                               outer_loops = std::exchange(loop_outputs, {})]() mutable {
    --depth_;
    loop_outputs = std::move(outer_loops);
    sparse_rewrites_ = std::move(outer);
  };
  // Whoever watches a node sees all its outputs.
  if (!environment.options.watch) loop_outputs = FindUsedLoopOutputs(region);
  if (environment.options.optimizations.sparse)
    sparse_rewrites_ = FindSparseUpdateRewrites(region, environment.devices.size() == 1);
  Scope scope(region.items.size());
  CheckedEdges checked = FindCheckedEdges(region, program.checks_updates);
  const auto define = [&](const Edge& edge, Symbol symbol) {
    if (auto found = checked.extract(edge)) checks.Add(symbol, guard, std::move(found.mapped()));
    scope.Define(edge, std::move(symbol));
  };
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (region.is_loop) scope.SetDone(region.arguments[i].node, arguments[i].guard);
    define(region.arguments[i], std::move(arguments[i]));
  }
  const auto find_all = [&](std::span<const Edge> edges) {
    Symbols symbols;
    symbols.reserve(edges.size());
    for (const Edge& edge : edges) symbols.push_back(scope.Find(edge));
    return symbols;
  };

  for (const Region::Item& item : region.items) {
    if (++lowered_nodes_ % kNodesBetweenStops == 0) RETURN_IF_ERROR(environment.stop.Check());
    if (const auto* loop = std::get_if<std::shared_ptr<const Region>>(&item)) {
      const size_t carried = (*loop)->carried;
      Symbols exits = LowerLoop(
          *loop,
          find_all(std::span((*loop)->arguments).first((*loop)->arguments.size() - carried)));
      for (size_t i = 0; i < exits.size(); ++i) {
        scope.SetDone((*loop)->results[carried + i].node, exits[i].guard);
        define((*loop)->results[carried + i], std::move(exits[i]));
      }
      continue;
    }
    const Node& node = *std::get<const Node*>(item);
    if (const auto found = region.substitutes.find(&node); found != region.substitutes.end()) {
      scope.SetDone(&node, scope.Done(found->second));
      for (int port = 0; port < std::ssize(node.outputs); ++port)
        define({&node, port}, scope.Find({found->second, port}));
      continue;
    }
    const Flow flow = node.op == nullptr ? Flow::kNone : node.op->flow;
    builder.WorkFor(&node);
    int done = guard;
    for (const Node* control : node.controls) {
      if (flow != Flow::kMerge && flow != Flow::kTrigger)
        done = guards.Both(done, scope.Done(control));
    }
    ASSIGN_OR_RETURN(Symbols outputs, LowerGuarded(node, find_all(node.inputs), done, done));
    scope.SetDone(&node, done);
    for (int port = 0; port < std::ssize(outputs); ++port) {
      define({&node, flow == Flow::kNextIteration ? kCarriedPort : port}, std::move(outputs[port]));
    }
  }

  Symbols results;
  for (size_t i = 0; i < region.results.size(); ++i) {
    const Edge& edge = region.results[i];
    Symbol& result =
        results.emplace_back(scope.Find(i < region.carried ? Edge{edge.node, kCarriedPort} : edge));
    if (region.is_loop || !result.is_ref || result.guard == kNever) continue;
    builder.WorkFor(edge.node);
    builder.set_guard(result.guard);
    const absl::StatusOr<Symbol> value = Dereference(result);
    RETURN_IF_ERROR(DeferError(edge.node->WithNodeContext(value.status())));
    result = value.value_or(Symbol::Dead());
  }
  return results;
}

absl::Status Lowerer::DeferError(const absl::Status& status) {
  if (status.ok() || builder.guard() == kAlways) return status;
  builder.Append({Host{[status](HostCall&) { return status; }}}, {});
  return absl::OkStatus();
}

absl::StatusOr<Symbols> Lowerer::LowerGuarded(const Node& node, Symbols inputs, int control_guard,
                                              int& done) {
  if (node.op != nullptr && node.op->flow == Flow::kMerge) {
    builder.set_guard(control_guard);
    ASSIGN_OR_RETURN(Symbols outputs, LowerMerge(node, std::move(inputs)));
    done = outputs[0].guard;
    return outputs;
  }
  int guard = control_guard;
  for (const Symbol& input : inputs) guard = guards.Both(guard, input.guard);
  done = guard;
  if (guard == kNever) return Symbols();
  builder.set_guard(guard);
  absl::StatusOr<Symbols> outputs = LowerLive(node, std::move(inputs));
  absl::Status status = builder.TakeStatus();
  status.Update(outputs.status());
  builder.set_guard(guard);
  if (!status.ok()) {
    RETURN_IF_ERROR(DeferError(node.WithNodeContext(status)));
    done = kNever;
    return Symbols();
  }
  for (Symbol& output : *outputs) {
    output.guard = guards.Both(guard, output.guard);
    if (!output.array) continue;
    BufferDef& buffer = program.buffers[output.array->buffer];
    if (!buffer.node_shape && output.array->size() == NumElements(buffer.type->shape))
      buffer.node_shape = output.array->shape();
  }
  return outputs;
}

absl::Status Lowerer::PrepareInput(const Node& node, int position, Symbol& input) {
  const ArgDef& arg = node.input_arg(position);
  if (input.dtype != node.input_types[position]) {
    return InvalidArgument("input '", arg.name, "' must be ", node.input_types[position], ", not ",
                           input.dtype);
  }
  if (arg.is_ref && !input.is_ref)
    return InvalidArgument("input '", arg.name, "' must be a VariableV2, not a plain tensor");
  // A loop that assigns a variable sees its own writes, even through an Enter that is not a
  // RefEnter.
  const bool is_invariant = node.op->flow == Flow::kEnter && node.attr<bool>("is_constant");
  if (!arg.is_ref && !node.op->passes_references && !is_invariant) {
    ASSIGN_OR_RETURN(input, Dereference(input));
  }
  return absl::OkStatus();
}

absl::StatusOr<Placement> Lowerer::RequestedDeviceOf(const Node& node,
                                                     const Symbols& inputs) const {
  const PlacementPolicy& policy = environment.options.placement;
  ASSIGN_OR_RETURN(const Placement own, ResolveDevice(node.device, environment.devices, policy));
  for (int i = 0; i < std::ssize(inputs) && !node.op->calls_functions; ++i) {
    // An op that only reads a reference's value takes it like any other.
    if (inputs[i].variable == nullptr || (inputs[i].is_ref && !node.input_arg(i).is_ref)) continue;
    const int pinned = inputs[i].variable->pinned_to();
    if (pinned == kAnyDevice || !policy.Allows(environment.devices[pinned])) continue;
    return pinned == own.device ? own : Placement{pinned, Reason::kColocated};
  }
  return own.device == kAnyDevice ? inherited : own;
}

absl::StatusOr<Symbols> Lowerer::LowerLive(const Node& node, Symbols inputs) {
  if (node.op == nullptr) return node.import_error;
  ASSIGN_OR_RETURN(const Placement requested, RequestedDeviceOf(node, inputs));
  program.nodes.push_back({&node, requested});
  builder.WorkFor(&node, requested);
  checks.FlushBefore(node);
  for (int i = 0; i < std::ssize(inputs); ++i) RETURN_IF_ERROR(PrepareInput(node, i, inputs[i]));
  if (program.checks_updates) checks.AddAssignment(node, inputs);
  const auto& watch = environment.options.watch;
  if (HostFunction function = watch ? watch(node) : nullptr)
    return LowerWatched(node, std::move(inputs), std::move(function));
  return LowerPrepared(node, std::move(inputs));
}

absl::StatusOr<Symbols> Lowerer::LowerWatched(const Node& node, Symbols inputs,
                                              HostFunction function) {
  const int guard = builder.guard();
  const Placement placement = builder.placement();
  Instruction step{Host{std::move(function)}};
  const auto show = [&](Symbol symbol) {
    // Reading a variable that has no value would fail a run that is otherwise valid.
    if (symbol.is_ref && symbol.variable != nullptr && variables.IsTracked(symbol.variable) &&
        variables.Type(symbol.variable))
      symbol = Dereference(symbol).value_or(Symbol::Dead());
    const bool is_tensor = !symbol.is_ref && kTensorTypes.contains(symbol.dtype);
    step.inputs.push_back(AsGuardedOperand(is_tensor ? symbol : Symbol::Dead()));
  };
  std::ranges::for_each(inputs, show);
  ASSIGN_OR_RETURN(Symbols outputs, LowerPrepared(node, std::move(inputs)));
  builder.WorkFor(&node, placement);
  builder.set_guard(guard);
  std::ranges::for_each(outputs, show);
  builder.Append(std::move(step), {});
  return outputs;
}

absl::StatusOr<Symbols> Lowerer::LowerPrepared(const Node& node, Symbols inputs) {
  // The input of a step check was checked where it was made.
  if (node.op->passes_through || IsStepCheck(node)) return inputs;
  if (node.op->flow == Flow::kSwitch) return LowerSwitch(std::move(inputs));
  if (sparse_rewrites_.contains(&node) && inputs[0].array) {
    const Array& first = *inputs[0].array;
    if (node.op_name == "Unique" && first.rank() == 1 && kIndexTypes.contains(first.dtype))
      return Symbols{inputs[0], Symbol::Of(Cast(FirstOccurrence(first), node.outputs[1].dtype))};
    if (node.op_name != "Unique" && HasSegmentForEachRow(inputs, builder))
      return Symbols{inputs[0]};
  }
  return LowerOp(node, std::move(inputs), /*may_defer=*/true);
}

absl::StatusOr<Symbol> Lowerer::Dereference(const Symbol& symbol) {
  if (!symbol.is_ref) return symbol;
  Symbol value;
  if (symbol.variable != nullptr && variables.IsTracked(symbol.variable)) {
    ASSIGN_OR_RETURN(const Array array, variables.Read(symbol.variable, symbol.dtype));
    value = Symbol::Of(array);
  } else {
    value = AppendStep({Host{.function = ReadVariable, .reads = {}}, {AsOperand(symbol)}},
                       {{TensorInfo{symbol.dtype}}})[0];
  }
  value.guard = symbol.guard;
  return value;
}

Operand Lowerer::AsOperand(const Symbol& symbol) {
  if (symbol.array) return builder.Whole(*symbol.array);
  if (symbol.list != nullptr) return {lists.Build(symbol.list)};
  if (symbol.variable == nullptr) return {symbol.opaque};
  variables.MarkEscaped(symbol.variable, /*may_write=*/false);
  return {builder.AddBuffer({.constant = {.object = symbol.variable}})};
}

Operand Lowerer::AsGuardedOperand(const Symbol& symbol) {
  if (symbol.guard == kNever) return {.buffer = builder.AddBuffer({}), .guard = kNever};
  const int current = builder.guard();
  builder.set_guard(symbol.guard);
  Operand operand = AsOperand(symbol);
  builder.set_guard(current);
  operand.guard = symbol.guard;
  return operand;
}

Symbols Lowerer::AppendStep(Instruction step, std::span<const TensorInfo> outputs) {
  std::vector<std::optional<TensorType>> types(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (kTensorTypes.contains(outputs[i].dtype) && outputs[i].shape.is_known())
      types[i] = {outputs[i].dtype, outputs[i].shape.dims()};
  }
  const std::vector<int> buffers = builder.Append(std::move(step), types);
  Symbols symbols;
  for (size_t i = 0; i < outputs.size(); ++i) {
    symbols.push_back(
        types[i]
            ? Symbol::Of(builder.ArrayOf(buffers[i]))
            : Symbol{.dtype = outputs[i].dtype, .shape = outputs[i].shape, .opaque = buffers[i]});
  }
  return symbols;
}

void Lowerer::MarkEscaped(std::span<const Symbol> inputs, const VariableEffects& effects) {
  if (effects.writes) checks.Flush();
  if (effects.has_step_checks) variables.RollBackWritesSoFar();
  for (const Node* variable_node : effects.variable_nodes)
    variables.MarkEscaped(environment.state.FindVariable(*variable_node), effects.writes);
  if (effects.advances_iterator) {
    for (const auto& [node, variable] : environment.state.captures())
      variables.MarkEscaped(variable, VariableEffectsOf({node}, environment).writes);
  }
  for (const Symbol& input : inputs) {
    if (input.variable != nullptr) {
      variables.MarkEscaped(input.variable, effects.writes);
    } else if (input.is_ref || input.dtype == DType::kResource) {
      variables.MarkUntracedEscaped(effects.writes);
    }
  }
  // A body checks its own updates, and may find a bad one after others have been made.
  if (program.checks_updates && effects.writes && effects.has_bodies)
    variables.RollBackWritesSoFar();
}

Symbol Lowerer::Argument(const Value& value, DType declared) {
  const auto type = value.tensor ? std::optional(value.tensor.type()) : std::nullopt;
  const int buffer = program.arguments.emplace_back(
      builder.AddBuffer({.type = type, .resides = value.tensor.memory()}));
  if (value.is_dead()) return Symbol::Dead();
  if (type) return Symbol::Of(builder.ArrayOf(buffer));
  if (auto variable = std::dynamic_pointer_cast<Variable>(value.object))
    return Symbol::Of(std::move(variable), declared);
  return {.dtype = value.object->dtype(), .shape = Dims{}, .opaque = buffer};
}

absl::Status Lowerer::AddResult(const Symbol& symbol) {
  program.results.push_back(AsGuardedOperand(symbol));
  return builder.TakeStatus();
}

absl::Status Lower(const Region& region, std::span<const Value> arguments,
                   const Placement& inherited, const Environment& environment, Program& program) {
  Lowerer lowerer(program, environment);
  lowerer.inherited = inherited;
  Symbols symbols;
  for (size_t i = 0; i < arguments.size(); ++i)
    symbols.push_back(lowerer.Argument(arguments[i], region.arguments[i].info().dtype));
  ASSIGN_OR_RETURN(const Symbols results, lowerer.LowerRegion(region, std::move(symbols), kAlways));
  lowerer.checks.Flush();
  for (size_t i = 0; i < results.size(); ++i) {
    lowerer.builder.WorkFor(region.results[i].node);
    RETURN_IF_ERROR(region.results[i].node->WithNodeContext(lowerer.AddResult(results[i])));
  }
  return absl::OkStatus();
}

}  // namespace tensorweir
