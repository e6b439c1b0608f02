// Checks one node with its shape rule, and gives its lowering what it needs.
#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"
#include "core/compiler/lower/compile_time_call.h"
#include "core/compiler/lower/lowerer.h"
#include "core/compiler/lower/sparse_update.h"
#include "core/graph/shape_context.h"
#include "core/graph/variables.h"
#include "core/tensor/text_limit.h"

namespace tensorweir {
namespace {

// An input that decides shapes is read while compiling, and is part of a cache key.
constexpr int64_t kMaxConstantInputElements = 1 << 20;
// Constant folding runs host functions for the sake of shape arithmetic, which is small.
constexpr int64_t kMaxFoldedElements = 1024;
constexpr double kMaxFoldedSteps = 1 << 16;
constexpr int64_t kMaxLateSizes = 8;
// A loop that unrolls to fewer nodes is compiled about as fast either way.
constexpr int64_t kMinLongLoopNodes = 500;

Edge SkipIdentities(Edge edge) {
  while (edge.node->op != nullptr && edge.node->op->passes_through &&
         edge.node->op->flow == Flow::kNone)
    edge = edge.node->inputs[edge.port];
  return edge;
}

// While it lasts, the nodes of a body that name no device ask for the present node's.
[[nodiscard]] auto PassOnPlacement(Lowerer& lowerer) {
  return absl::Cleanup(
      [&lowerer, outer = std::exchange(lowerer.inherited, lowerer.builder.placement())] {
        lowerer.inherited = outer;
      });
}

class NodeLowering final : public Lowering {
 public:
  NodeLowering(Lowerer& lowerer, const Node& node, Symbols inputs)
      : lowerer_(lowerer),
        builder_(lowerer.builder),
        variables_(lowerer.variables),
        node_(node),
        inputs_(std::move(inputs)),
        outputs_(node.outputs.size()) {}

  absl::StatusOr<Symbols> Run(bool may_defer) {
    ASSIGN_OR_RETURN(const bool is_static, DescribeInputs());
    std::vector<const TensorInfo*> infos;
    infos.reserve(infos_.size());
    for (const TensorInfo& info : infos_) infos.push_back(&info);
    ASSIGN_OR_RETURN(inferred_, InferOutputs(node_, infos));
    const bool defers = may_defer && (MayRepeatRows(node_) || ReadsLateSizes());
    if ((is_static && !defers) || node_.op->calls_functions) {
      RETURN_IF_ERROR(node_.op->lower(*this));
    } else if (may_defer) {
      AppendWholeNode({Dynamic{}});
      NoteLateSizes(/*is_made_of_sizes=*/is_static && defers);
    } else {
      return InvalidArgument("needs a handle to a variable, but was given one to something else");
    }
    // An op that updates a reference returns it.
    if (num_outputs() > 0 && node_.op->outputs[0].is_ref && num_inputs() > 0)
      outputs_[0] = inputs_[0];
    RETURN_IF_ERROR(CheckOutputs());
    return std::move(outputs_);
  }

  const Node& node() const override { return node_; }
  Emitter& emitter() override { return builder_; }
  Array input(int i) const override { return *inputs_[i].array; }
  const Tensor& constant(int i) const override { return infos_[i].constant; }
  std::optional<Tensor> TryConstant(int i) override {
    const std::optional<Array>& array = inputs_[i].array;
    if (!array || !builder_.IsConstant(*array) || array->size() > kMaxConstantInputElements)
      return std::nullopt;
    absl::StatusOr<Tensor> value = builder_.ValueOf(*array);
    return value.ok() ? std::optional(*std::move(value)) : std::nullopt;
  }
  const TensorInfo& inferred(int output) const override { return inferred_[output]; }

  absl::Status Set(Array value, int output) override {
    return SetSymbol(output, Symbol::Of(value));
  }
  absl::Status Forward(int input, int output) override { return SetSymbol(output, inputs_[input]); }
  absl::Status SetVariable() override {
    std::shared_ptr<Variable> variable = lowerer_.environment.state.FindVariable(node_);
    variable->PinTo(builder_.placement().device);
    return SetSymbol(0, Symbol::Of(std::move(variable), inferred_[0].dtype));
  }

  std::optional<TensorType> VariableType(int input) override {
    return variables_.Type(inputs_[input].variable);
  }
  absl::StatusOr<Array> Read(int input, DType dtype) override {
    return variables_.Read(inputs_[input].variable, dtype);
  }
  void Write(int input, const Array& value) override {
    variables_.Write(inputs_[input].variable, value);
  }
  void Uninitialize(int input) override { variables_.Uninitialize(inputs_[input].variable); }

  absl::Status Compute(HostFunction function, DTypeSet reads, double steps) override {
    function = LimitingText(std::move(function));
    if (steps <= kMaxFoldedSteps && FoldConstants(function)) return absl::OkStatus();
    // Work that grows with an unknown result cannot be estimated.
    const bool is_long = node_.op->calls_functions || node_.op->waits ||
                         std::ranges::any_of(inferred_, [](const TensorInfo& info) {
                           return !info.shape.is_known();
                         });
    AppendWholeNode({Host{std::move(function), /*may_be_dead=*/false, is_long, reads, steps}});
    return absl::OkStatus();
  }

  absl::Status Rearrange(HostFunction function) override {
    if (MayUnroll()) {
      std::optional<Symbols> outputs = lowerer_.lists.Evaluate(node_, function, inputs_);
      const auto fits = [](const Symbol& output, const TensorInfo& info) {
        return output.shape.IsCompatible(info.shape);
      };
      if (outputs && std::ranges::equal(*outputs, inferred_, fits)) {
        outputs_ = *std::move(outputs);
        return absl::OkStatus();
      }
    }
    return Compute(std::move(function), /*reads=*/kIndexTypes, /*steps=*/0);
  }

  absl::StatusOr<Callee> FindFunction(const FunctionRef& reference, int first_input,
                                      bool same_results) override {
    ASSIGN_OR_RETURN(const auto found, lowerer_.environment.functions.Find(reference.name));
    const Function& function = *found.first;
    const std::vector<DType> arguments(node_.input_types.begin() + first_input,
                                       node_.input_types.end());
    std::vector<DType> results;
    for (const TensorInfo& output : node_.outputs) results.push_back(output.dtype);
    if (!same_results) results = function.result_types;
    if (arguments != function.argument_types || results != function.result_types) {
      const auto list = [](const std::vector<DType>& types) {
        return "(" + absl::StrJoin(types, ", ") + ")";
      };
      return InvalidArgument("function ", Quote(function.name), " maps ",
                             list(function.argument_types), " to ", list(function.result_types),
                             ", but is called with ", list(arguments), " for ", list(results));
    }
    const VariableEffects effects = VariableEffectsOf(*found.second, lowerer_.environment);
    Callee callee{found.second, effects.reads, effects.writes};
    for (size_t i = 0; i < function.results.size(); ++i) {
      callee.returns_argument.push_back(
          i < arguments.size() && SkipIdentities(function.results[i]) == function.arguments[i]);
    }
    // Of a loop's two functions, the body is the one that has the node's results.
    const auto used = lowerer_.loop_outputs.find(&node_);
    if (same_results && used != lowerer_.loop_outputs.end()) {
      FunctionBodies& functions = lowerer_.environment.functions;
      ASSIGN_OR_RETURN(const auto condition, functions.Find(attr<FunctionRef>("cond").name));
      ASSIGN_OR_RETURN(callee.region,
                       functions.FindLoopBody(function, *condition.first, used->second));
    }
    return callee;
  }

  absl::Status Call(const Callee& callee, int first_input) override {
    if (lowerer_.MayInline(*callee.region) && KnowsInputs()) {
      const int guard = builder_.guard();
      const auto restore = PassOnPlacement(lowerer_);
      ASSIGN_OR_RETURN(outputs_,
                       lowerer_.LowerRegion(*callee.region,
                                            {inputs_.begin() + first_input, inputs_.end()}, guard));
      builder_.WorkFor(&node_);
      inlined_ = true;
      return absl::OkStatus();
    }
    const auto run = [region = callee.region, first_input](HostCall& call) -> absl::Status {
      ASSIGN_OR_RETURN(std::vector<Value> results,
                       call.Run(*region, {std::move_iterator(call.inputs.begin() + first_input),
                                          std::move_iterator(call.inputs.end())}));
      std::ranges::move(results, call.outputs.begin());
      return absl::OkStatus();
    };
    return Compute(run, /*reads=*/{}, /*steps=*/0);
  }

  absl::StatusOr<bool> Unroll(const Callee& condition, const Callee& body) override {
    // A loop that writes must stay a loop, so that other runs can come between its iterations.
    if (!MayUnroll() || !KnowsInputs() || body.writes || condition.writes || condition.reads)
      return false;
    const std::optional<int> trips = lowerer_.CountTrips(*condition.region, *body.region, inputs_);
    if (!trips || !lowerer_.MayInline(*body.region, *trips) ||
        !lowerer_.MayInline(*condition.region, *trips))
      return false;
    if (*trips * std::ssize(body.region->items) >= kMinLongLoopNodes) {
      const bool defers = lowerer_.environment.defers_unrolling;
      lowerer_.program.unrolling = defers ? Unrolling::kDeferred : Unrolling::kDone;
      if (defers) return false;
    }
    const int guard = builder_.guard();
    const auto restore = PassOnPlacement(lowerer_);
    outputs_ = inputs_;
    for (int trip = 0;; ++trip) {
      // Its result is known, but it may hold checks.
      RETURN_IF_ERROR(lowerer_.LowerRegion(*condition.region, outputs_, guard).status());
      if (trip == *trips) break;
      ASSIGN_OR_RETURN(outputs_, lowerer_.LowerRegion(*body.region, std::move(outputs_), guard));
    }
    builder_.WorkFor(&node_);
    inlined_ = true;
    return true;
  }

  std::vector<Array> RunOnHost(HostFunction function, std::vector<Array> inputs,
                               std::vector<TensorType> outputs) override {
    Instruction step{Host{LimitingText(std::move(function))}};
    for (const Array& input : inputs) step.inputs.push_back(builder_.Whole(input));
    std::vector<TensorInfo> infos;
    for (const TensorType& type : outputs) infos.push_back({type.dtype, type.shape});
    std::vector<Array> arrays;
    for (const Symbol& symbol : lowerer_.AppendStep(std::move(step), infos))
      arrays.push_back(*symbol.array);
    return arrays;
  }

  std::shared_ptr<Object> State(absl::FunctionRef<std::shared_ptr<Object>()> create) override {
    return lowerer_.environment.state.NodeState(node_, create);
  }
  std::shared_ptr<Object> Shared(absl::FunctionRef<std::shared_ptr<Object>()> create) override {
    return lowerer_.environment.state.variables().FindObject(attr<std::string>("container"),
                                                             StoredName(node_), create);
  }
  const Files& files() const override { return lowerer_.environment.options.files; }
  SessionState& session_state() const override { return lowerer_.environment.state; }

 private:
  HostFunction LimitingText(HostFunction function) const {
    const bool has_text = std::ranges::count(node_.input_types, DType::kString) > 0 ||
                          std::ranges::count(node_.outputs, DType::kString, &TensorInfo::dtype) > 0;
    // The ops in a function each have a limit of their own.
    if (!has_text || node_.op->calls_functions) return function;
    return [function = std::move(function)](HostCall& call) {
      return WithinTextLimit([&] { return function(call); });
    };
  }

  bool ReadsLateSizes() const {
    const auto is_late = [&](const Symbol& input) {
      return input.array && lowerer_.late_sizes.contains(input.array->buffer);
    };
    return !lowerer_.late_sizes.empty() && std::ranges::any_of(inputs_, is_late) &&
           DynamicRegion::Admits(node_);
  }

  void NoteLateSizes(bool is_made_of_sizes) {
    if (!lowerer_.environment.options.optimizations.fuse ||
        lowerer_.program.region_depth == DynamicRegion::kMaxDepth)
      return;
    for (const Symbol& output : outputs_) {
      if (output.array && output.array->size() <= kMaxLateSizes &&
          (is_made_of_sizes || kIndexTypes.contains(output.dtype)))
        lowerer_.late_sizes.insert(output.array->buffer);
    }
  }

  bool MayUnroll() const {
    const Optimizations& enabled = lowerer_.environment.options.optimizations;
    return enabled.unroll && enabled.constant_folding;
  }

  // Inlined, a body whose arguments have unknown shapes would be compiled node by node at run time.
  bool KnowsInputs() const {
    return std::ranges::all_of(inputs_, [](const Symbol& input) {
      return input.array || input.variable != nullptr || !kTensorTypes.contains(input.dtype);
    });
  }

  absl::Status SetSymbol(int output, Symbol symbol) {
    outputs_[output] = std::move(symbol);
    return absl::OkStatus();
  }

  bool FoldConstants(const HostFunction& function) {
    if (!lowerer_.environment.options.optimizations.constant_folding ||
        node_.op->effect != Effect::kNone || node_.op->calls_functions)
      return false;
    std::vector<Value> inputs;
    for (int i = 0; i < num_inputs(); ++i) {
      if (!kPlainTypes.contains(inputs_[i].dtype) || inputs_[i].shape.size() > kMaxFoldedElements)
        return false;
      if (inputs.emplace_back(TryConstant(i).value_or(Tensor())).is_dead()) return false;
    }
    std::vector<Value> outputs(outputs_.size());
    CompileTimeCall call(node_, inputs, outputs);
    const auto is_small = [](const Value& value) {
      return value.tensor && value.tensor.size() <= kMaxFoldedElements;
    };
    if (!function(call).ok() || !std::ranges::all_of(outputs, is_small)) return false;
    for (size_t i = 0; i < outputs.size(); ++i)
      outputs_[i] = Symbol::Of(builder_.Constant(outputs[i].tensor));
    return true;
  }

  // Fills infos_, and says whether enough is known to lower the node now.
  absl::StatusOr<bool> DescribeInputs() {
    bool is_static = true;
    for (int i = 0; i < num_inputs(); ++i) {
      const Symbol& input = inputs_[i];
      TensorInfo& info = infos_.emplace_back(input.dtype, input.shape);
      if (input.dtype == DType::kVariant ||
          (input.dtype == DType::kResource && node_.op->takes_objects)) {
        info.shape = Dims{};
      } else if (input.variable != nullptr && variables_.IsTracked(input.variable)) {
        const std::optional<TensorType>& type = variables_.Type(input.variable);
        if (type) info.held = std::make_shared<TensorInfo>(type->dtype, type->shape);
      } else if (!input.array) {
        is_static = false;
      } else if (const ArgDef& arg = node_.input_arg(i); arg.is_constant) {
        if (input.array->size() > kMaxConstantInputElements) {
          return InvalidArgument("input '", arg.name, "' has shape ", input.shape,
                                 ", but may have at most ", kMaxConstantInputElements, " elements");
        }
        info.constant = TryConstant(i).value_or(Tensor());
        is_static &= static_cast<bool>(info.constant);
      }
    }
    return is_static;
  }

  void AppendWholeNode(Instruction step) {
    for (const Symbol& input : inputs_) step.inputs.push_back(lowerer_.AsOperand(input));
    lowerer_.MarkEscaped(inputs_, VariableEffectsOf({&node_}, lowerer_.environment));
    std::vector<TensorInfo> outputs = inferred_;
    for (int i = 0; i < num_outputs(); ++i) {
      if (node_.output_arg(i).is_ref) outputs[i].shape = PartialShape();
    }
    outputs_ = lowerer_.AppendStep(std::move(step), outputs);
  }

  // Later nodes were checked against what the shape rule inferred, so a lowering must keep to it.
  absl::Status CheckOutputs() const {
    for (int i = 0; i < num_outputs() && !inlined_; ++i) {
      if (outputs_[i].dtype == inferred_[i].dtype &&
          (node_.op->calls_functions || outputs_[i].shape.IsCompatible(inferred_[i].shape)))
        continue;
      return absl::InternalError(absl::StrCat("output ", i, " was lowered as ", outputs_[i].dtype,
                                              outputs_[i].shape, ", but inferred as ",
                                              inferred_[i].dtype, inferred_[i].shape));
    }
    return absl::OkStatus();
  }

  Lowerer& lowerer_;
  ProgramBuilder& builder_;
  VariableTracker& variables_;
  const Node& node_;
  const Symbols inputs_;
  std::vector<TensorInfo> infos_;
  std::vector<TensorInfo> inferred_;
  Symbols outputs_;
  bool inlined_ = false;
};

}  // namespace

absl::StatusOr<Symbols> Lowerer::LowerOp(const Node& node, Symbols inputs, bool may_defer) {
  return NodeLowering(*this, node, std::move(inputs)).Run(may_defer);
}

}  // namespace tensorweir
