#include "core/compiler/ir/program_builder.h"

#include <algorithm>

#include "absl/hash/hash.h"
#include "kernels/ir/denormals.h"

namespace tensorweir {
namespace {

// Constant folding trades memory that a plan holds for time at each run, and so has limits.
constexpr int64_t kMaxFoldedBytes = int64_t{4} << 20;
constexpr int64_t kMaxFoldedBytesPerPlan = int64_t{64} << 20;
constexpr double kMaxFoldedCost = 1e8;
constexpr int64_t kMaxFoldedWeightBytes = 64 << 10;
constexpr int64_t kMaxInternedConstantBytes = 64;

// The hash tells most primitives apart, and FindEqual compares the rest.
size_t HashOf(const Instruction& instruction, const std::vector<TensorType>& outputs) {
  const ir::Map* map = instruction.map();
  return absl::HashOf(instruction.primitive()->index(), instruction.inputs,
                      map == nullptr ? ir::Fn::kInput : map->program.back().fn,
                      map == nullptr ? ir::Reduction::kSum : map->program.back().reduction,
                      outputs.empty() ? View() : View{outputs[0].dtype, {outputs[0].shape}});
}

}  // namespace

ir::Call MakeCall(const ir::Primitive& primitive, std::span<const Operand> inputs,
                  std::span<const TensorType> outputs) {
  ir::Call call{primitive};
  for (const Operand& input : inputs) call.inputs.push_back(input.view);
  for (const TensorType& output : outputs)
    call.outputs.push_back({output.dtype, Layout::Dense(output.shape)});
  return call;
}

Array ProgramBuilder::Constant(Tensor value) {
  if (!enabled_.common_subexpressions || value.dtype() == DType::kString ||
      value.byte_size() > kMaxInternedConstantBytes) {
    return ArrayOf(AddBuffer({value.type(), {value}}));
  }
  const auto [entry, is_new] =
      small_constants_.try_emplace({value.dtype(), std::string(value.bytes())});
  if (is_new) entry->second = AddBuffer({value.type(), {value}});
  return ArrayOf(entry->second).WithLayout(Layout::Dense(value.shape()));
}

std::vector<Array> ProgramBuilder::Emit(ir::Primitive primitive, std::vector<Array> inputs,
                                        std::vector<TensorType> outputs) {
  for (const TensorType& output : outputs) status_.Update(CheckShape(output.dtype, output.shape));
  const auto is_empty = [](const TensorType& type) { return NumElements(type.shape) == 0; };
  if (!status_.ok() || (!outputs.empty() && std::ranges::all_of(outputs, is_empty))) {
    // Nothing will read these, but the lowering has to be able to go on.
    std::vector<Array> unread;
    unread.reserve(outputs.size());
    for (const TensorType& output : outputs)
      unread.push_back(Full(*this, output.dtype, output.shape, 0));
    return unread;
  }

  Instruction instruction{.action = std::move(primitive), .placement = placement_, .guard = guard_};
  for (const Array& input : inputs) instruction.inputs.push_back(OperandOf(input));
  if (enabled_.constant_folding && !awaits_check_ &&
      std::ranges::all_of(inputs, [&](const Array& input) { return IsConstant(input); })) {
    if (auto folded = FoldConstants(instruction, outputs)) return *std::move(folded);
  }
  if (enabled_.common_subexpressions && AlwaysPasses(instruction)) return {};
  awaits_check_ |= instruction.Is<ir::Check>();
  if (enabled_.common_subexpressions) {
    if (auto simpler = Simplify(instruction, inputs)) return {*std::move(simpler)};
    if (instruction.Is<ir::SplitComplex>()) {
      if (auto parts = FindParts(inputs[0])) return *std::move(parts);
    }
    const size_t hash = HashOf(instruction, outputs);
    if (const Instruction* equal = FindEqual(hash, instruction, outputs))
      return ArraysOf(equal->outputs);
    by_hash_[hash] = static_cast<int>(program_.instructions.size());
  }
  const std::optional<int64_t> bound = BoundOf(instruction);
  const bool joins = instruction.Is<ir::JoinComplex>();
  const std::vector<int> buffers =
      Append(std::move(instruction),
             std::vector<std::optional<TensorType>>(outputs.begin(), outputs.end()));
  if (bound) bounds_[buffers[0]] = *bound;
  if (joins) parts_[buffers[0]] = std::move(inputs);
  return ArraysOf(buffers);
}

std::optional<std::vector<Array>> ProgramBuilder::FindParts(const Array& numbers) const {
  const auto found = parts_.find(numbers.buffer);
  if (found == parts_.end()) return std::nullopt;
  std::vector<Array> parts = found->second;
  if (numbers.layout == Layout::Dense(parts[0].shape())) return parts;
  for (Array& part : parts) {
    part = Packed(part);
    part.layout = {numbers.shape(), numbers.layout.strides,
                   numbers.layout.offset + part.layout.offset};
  }
  return parts;
}

std::optional<int64_t> ProgramBuilder::BoundOf(const Instruction& instruction) const {
  if (instruction.Is<ir::FirstOccurrence>() || instruction.Is<ir::Sort>())
    return instruction.inputs[0].view.layout.shape.back();
  const ir::Map* map = instruction.map();
  if (map == nullptr || map->program.size() != 2 || map->program[1].fn != ir::Fn::kCast ||
      !kIndexTypes.contains(map->program[1].dtype))
    return std::nullopt;
  const auto found = bounds_.find(instruction.inputs[0].buffer);
  if (found == bounds_.end() || found->second > INT32_MAX) return std::nullopt;
  return found->second;
}

// The host would have to wait for a device's indices in order to check them.
bool ProgramBuilder::AlwaysPasses(const Instruction& instruction) const {
  using enum ir::Check::Test;
  const auto* check = instruction.As<ir::Check>();
  if (check == nullptr || (check->test != kIsIndex && check->test != kIsBelow)) return false;
  const auto found = bounds_.find(instruction.inputs[0].buffer);
  return found != bounds_.end() && found->second <= check->limit;
}

// Gradients begin as ones, and multiply by them often.
std::optional<Array> ProgramBuilder::Simplify(const Instruction& instruction,
                                              const std::vector<Array>& inputs) const {
  const ir::Map* map = instruction.map();
  if (map == nullptr || map->program.size() != 3 || map->program[2].fn != ir::Fn::kMul)
    return std::nullopt;
  for (int i : {0, 1}) {
    const Tensor& constant = program_.buffers[inputs[i].buffer].constant.tensor;
    if (constant && inputs[i].layout.IsUniform() && constant.AsDouble(inputs[i].layout.offset) == 1)
      return inputs[1 - i];
  }
  return std::nullopt;
}

std::optional<std::vector<Array>> ProgramBuilder::FoldConstants(
    const Instruction& instruction, const std::vector<TensorType>& outputs) {
  const ir::Call call = MakeCall(*instruction.primitive(), instruction.inputs, outputs);
  int64_t bytes = 0;
  for (const TensorType& output : outputs)
    bytes += NumElements(output.shape) * SizeOf(output.dtype);
  if (bytes > std::min(kMaxFoldedBytes, kMaxFoldedBytesPerPlan - folded_bytes_) ||
      ir::EstimateCost(call) > kMaxFoldedCost) {
    return std::nullopt;
  }
  // Each plan would hold its own floats for quantized weights, where CacheWeights shares one copy.
  const auto is_quantized_weight = [&](const Operand& input) {
    const Tensor& value = program_.buffers[input.buffer].constant.tensor;
    return (value.dtype() == DType::kInt8 || value.dtype() == DType::kUint8) &&
           value.byte_size() > kMaxFoldedWeightBytes;
  };
  if (instruction.map() != nullptr && std::ranges::any_of(instruction.inputs, is_quantized_weight))
    return std::nullopt;
  // What fails here is left to fail at run time, in its proper order.
  absl::StatusOr<std::vector<Tensor>> results = RunNow(call, instruction.inputs);
  if (!results.ok()) return std::nullopt;
  folded_bytes_ += bytes;
  std::vector<Array> arrays;
  for (Tensor& result : *results) arrays.push_back(Constant(std::move(result)));
  return arrays;
}

const Instruction* ProgramBuilder::FindEqual(size_t hash, const Instruction& instruction,
                                             const std::vector<TensorType>& outputs) const {
  const auto found = by_hash_.find(hash);
  if (found == by_hash_.end()) return nullptr;
  const Instruction& other = program_.instructions[found->second];
  const auto has_type = [&](int buffer, const TensorType& type) {
    return program_.buffers[buffer].type == type;
  };
  const bool equal =
      *other.primitive() == *instruction.primitive() && other.inputs == instruction.inputs &&
      other.placement.device == instruction.placement.device && other.guard == instruction.guard &&
      std::ranges::equal(other.outputs, outputs, has_type);
  return equal ? &other : nullptr;
}

absl::StatusOr<std::vector<Tensor>> ProgramBuilder::RunNow(const ir::Call& call,
                                                           const std::vector<Operand>& inputs) {
  std::vector<void*> args;
  args.reserve(inputs.size() + call.outputs.size());
  for (const Operand& input : inputs)
    args.push_back(program_.buffers[input.buffer].constant.tensor.data());
  std::vector<Tensor> results;
  for (const View& output : call.outputs) {
    ASSIGN_OR_RETURN(results.emplace_back(), Tensor::Allocate({output.dtype, output.layout.shape}));
    args.push_back(results.back().data());
  }
  Evaluator& host = *environment_.evaluators[kHost];
  ASSIGN_OR_RETURN(const auto kernel, host.Bind(call));
  const ir::FlushDenormals flush;
  RETURN_IF_ERROR(
      kernel->Run(args.data(), {host.thread_pool(), host.share.slots(), &environment_.stop}));
  return results;
}

absl::StatusOr<Tensor> ProgramBuilder::ValueOf(const Array& array) {
  const std::vector<Operand> source = {{array.buffer, {array.dtype, array.layout}}};
  if (program_.IsWhole(source[0]))
    return program_.buffers[array.buffer].constant.tensor.Reshaped(array.shape());
  const TensorType type{array.dtype, array.shape()};
  ASSIGN_OR_RETURN(
      std::vector<Tensor> copy,
      RunNow(MakeCall(ir::Copy{{Layout::Dense(type.shape)}}, source, {&type, 1}), source));
  return std::move(copy[0]);
}

Operand ProgramBuilder::Whole(const Array& array) {
  Array whole = array;
  if (array.size() == 0) {
    whole = Constant(Tensor::AllocateSmall({array.dtype, {0}}));
  } else if (!program_.IsWhole({array.buffer, {array.dtype, array.layout}})) {
    whole = Duplicate(array);
  }
  return {whole.buffer, {array.dtype, Layout::Dense(array.shape())}};
}

int ProgramBuilder::AddBuffer(BufferDef buffer) {
  program_.buffers.push_back(std::move(buffer));
  return static_cast<int>(program_.buffers.size()) - 1;
}

Array ProgramBuilder::ArrayOf(int buffer) {
  const TensorType& type = *program_.buffers[buffer].type;
  return {this, buffer, type.dtype, Layout::Dense(type.shape)};
}

std::vector<Array> ProgramBuilder::ArraysOf(const std::vector<int>& buffers) {
  std::vector<Array> arrays;
  arrays.reserve(buffers.size());
  for (int buffer : buffers) arrays.push_back(ArrayOf(buffer));
  return arrays;
}

std::vector<int> ProgramBuilder::Append(Instruction instruction,
                                        std::span<const std::optional<TensorType>> outputs) {
  for (const auto& type : outputs) instruction.outputs.push_back(AddBuffer({type}));
  instruction.node = node_;
  instruction.placement = placement_;
  instruction.guard = guard_;
  return program_.instructions.emplace_back(std::move(instruction)).outputs;
}

}  // namespace tensorweir
