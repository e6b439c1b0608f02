#include "core/compiler/node_lowerer.h"

#include "core/compiler/passes.h"
#include "core/graph/shape_context.h"

namespace tensorweir {
namespace {

// An input that decides shapes is read while compiling, and is part of a cache key.
constexpr int64_t kMaxConstantInputElements = 1 << 20;

}  // namespace

absl::StatusOr<std::vector<Symbol>> NodeLowerer::Lower(const Node& node,
                                                       std::vector<Symbol> inputs) {
  node_ = &node;
  inputs_ = std::move(inputs);
  outputs_.assign(node.outputs.size(), Symbol());
  RETURN_IF_ERROR(node.Blame(LowerCurrent()));
  return std::move(outputs_);
}

absl::Status NodeLowerer::LowerCurrent() {
  ASSIGN_OR_RETURN(const int device, Place(node_->device, environment_.devices(),
                                           environment_.options().allow_soft_placement));
  builder_.WorkFor(node_, device);
  for (int i = 0; i < num_inputs(); ++i) {
    if (inputs_[i].dtype == node_->input_types[i]) continue;
    return InvalidArgument("input '", node_->input_arg(i).name, "' must be ", node_->input_types[i],
                           ", not ", inputs_[i].dtype);
  }
  if (node_->op->passes_through) {
    outputs_ = std::move(inputs_);
    return absl::OkStatus();
  }

  ASSIGN_OR_RETURN(const bool is_static, DescribeInputs());
  std::vector<const TensorInfo*> infos;
  infos.reserve(infos_.size());
  for (const TensorInfo& info : infos_) infos.push_back(&info);
  ASSIGN_OR_RETURN(inferred_, InferOutputs(*node_, infos));
  if (is_static) {
    RETURN_IF_ERROR(node_->op->lower(*this));
  } else {
    Defer();
  }
  RETURN_IF_ERROR(builder_.status());
  return CheckOutputs();
}

absl::StatusOr<bool> NodeLowerer::DescribeInputs() {
  bool is_static = true;
  infos_.clear();
  for (int i = 0; i < num_inputs(); ++i) {
    const Symbol& input = inputs_[i];
    TensorInfo& info = infos_.emplace_back(input.dtype, input.shape);
    if (input.variable != nullptr && variables_.IsTracked(input.variable)) {
      if (const auto& type = variables_.Type(input.variable))
        info.held = std::make_shared<TensorInfo>(type->dtype, type->shape);
    } else if (!input.array) {
      is_static = false;
    } else if (const ArgDef& arg = node_->input_arg(i); arg.is_constant) {
      if (input.array->size() > kMaxConstantInputElements) {
        return InvalidArgument("input '", arg.name, "' has shape ", input.shape,
                               ", but may have at most ", kMaxConstantInputElements, " elements");
      }
      if (builder_.IsConstant(*input.array)) {
        ASSIGN_OR_RETURN(info.constant, builder_.ValueOf(*input.array));
      } else {
        is_static = false;
      }
    }
  }
  return is_static;
}

void NodeLowerer::Defer() {
  Instruction instruction{Dynamic{}};
  for (const Symbol& input : inputs_) {
    instruction.inputs.push_back(AsOperand(input));
    if (input.variable != nullptr)
      variables_.Lend(input.variable, node_->op->effect == Effect::kWrites);
  }
  std::vector<std::optional<TensorType>> types;
  for (const TensorInfo& info : inferred_) {
    types.emplace_back();
    if (kTensorTypes.contains(info.dtype) && info.shape.is_known())
      types.back() = {info.dtype, info.shape.dims()};
  }
  const std::vector<int> buffers = builder_.Append(std::move(instruction), types);
  for (int i = 0; i < num_outputs(); ++i) {
    outputs_[i] = types[i] ? Symbol::Of(builder_.ArrayOf(buffers[i]))
                           : Symbol{.dtype = inferred_[i].dtype,
                                    .shape = inferred_[i].shape,
                                    .opaque = buffers[i]};
  }
}

// Later nodes were checked against the shape rule's word, so a lowering must keep to it.
absl::Status NodeLowerer::CheckOutputs() const {
  for (int i = 0; i < num_outputs(); ++i) {
    if (outputs_[i].dtype == inferred_[i].dtype &&
        outputs_[i].shape.IsCompatible(inferred_[i].shape))
      continue;
    return absl::InternalError(absl::StrCat("output ", i, " was lowered as ", outputs_[i].dtype,
                                            outputs_[i].shape, ", but inferred as ",
                                            inferred_[i].dtype, inferred_[i].shape));
  }
  return absl::OkStatus();
}

Operand NodeLowerer::AsOperand(const Symbol& symbol) {
  if (symbol.array) return builder_.Whole(*symbol.array);
  if (symbol.variable == nullptr) return {symbol.opaque};
  return {builder_.AddBuffer({.constant = {.object = symbol.variable}})};
}

Symbol NodeLowerer::Argument(std::optional<TensorType> type) {
  const int buffer = program_.arguments.emplace_back(builder_.AddBuffer({type}));
  return type ? Symbol::Of(builder_.ArrayOf(buffer)) : Symbol{.opaque = buffer};
}

absl::Status NodeLowerer::AddResult(const Symbol& symbol) {
  program_.results.push_back(AsOperand(symbol));
  return builder_.status();
}

absl::Status NodeLowerer::Set(Array value, int output) {
  outputs_[output] = Symbol::Of(value);
  return absl::OkStatus();
}

absl::Status NodeLowerer::SetVariable(std::string_view container, std::string_view name) {
  outputs_[0] = Symbol::Of(environment_.FindVariable(container, name));
  return absl::OkStatus();
}

std::optional<TensorType> NodeLowerer::VariableType(int input) {
  return variables_.Type(inputs_[input].variable);
}

absl::StatusOr<Array> NodeLowerer::Read(int input, DType dtype) {
  return variables_.Read(inputs_[input].variable, dtype);
}

void NodeLowerer::Write(int input, const Array& value) {
  variables_.Write(inputs_[input].variable, value);
}

std::vector<Array> NodeLowerer::RunOnHost(HostFunction function, std::vector<Array> inputs,
                                          std::vector<TensorType> outputs) {
  Instruction instruction{Host{std::move(function)}};
  for (const Array& input : inputs) instruction.inputs.push_back(builder_.Whole(input));
  std::vector<Array> arrays;
  for (int buffer : builder_.Append(std::move(instruction), std::vector<std::optional<TensorType>>(
                                                                outputs.begin(), outputs.end()))) {
    arrays.push_back(builder_.ArrayOf(buffer));
  }
  return arrays;
}

std::shared_ptr<Object> NodeLowerer::State(absl::FunctionRef<std::shared_ptr<Object>()> create) {
  return environment_.NodeState(*node_, create);
}

}  // namespace tensorweir
