// A matmul heads a chain of Maps, each the only reader of the last. The chain becomes one
// instruction, which stands where its end stood. It takes the same steps in the same order: a scale
// that was multiplied into the weights would turn an infinity into NaN, or make small weights
// vanish.
#include "core/compiler/optimize/matmul_epilogue.h"

#include <algorithm>
#include <cmath>

#include "absl/container/flat_hash_map.h"
#include "core/compiler/ir/program_builder.h"
#include "core/compiler/optimize/cached_values.h"
#include "core/ops/support/indexing.h"

namespace tensorweir {
namespace {

using ir::Fn;

// A bias and a batch norm take this many.
constexpr size_t kMaxBiasRows = 5;

// A Refusal says why a step is not fused, as Unfused::reason does. It is absent if the step is.
using Refusal = std::optional<std::string_view>;
constexpr std::string_view kOtherFunction =
    "an epilogue can only add, scale and clamp, and end with an activation that no elementwise "
    "step follows";
constexpr std::string_view kOtherOrder =
    "an epilogue takes biases and scales, a residual, a lower bound and an upper one, in that "
    "order";

// The rows of an ir::Epilogue's bias are alternately added and multiplied.
struct BiasRow {
  std::optional<Operand> values;  // This is absent if the row only keeps the alternation.
  bool is_subtracted = false;
};

struct Chain {
  Instruction head;  // It has the outputs of the chain's end.
  int64_t columns = 0;
  std::vector<BiasRow> bias;
  std::optional<Operand> addend;
  std::optional<float> low;
  std::optional<float> high;
  bool is_explained = false;
};

ir::Primitive& PrimitiveOf(Instruction& instruction) {
  return std::get<ir::Primitive>(instruction.action);
}

class EpilogueFuser {
 public:
  // Constant folding would give each plan a copy of the weights, where CacheWeights shares one.
  EpilogueFuser(Program& program, bool will_hoist, const Environment& environment,
                std::vector<Unfused>* unfused)
      : program_(program),
        unfused_(unfused),
        builder_(program, environment, {.constant_folding = false}),
        caches_weights_(environment.options.optimizations.cached_values),
        is_constant_across_runs_(FindConstantAcrossRuns(program)),
        invariant_(will_hoist ? FindInvariant(program)
                              : std::vector<bool>(is_constant_across_runs_.size())),
        reads_(program.CountReads()),
        left_to_fusion_(program.buffers.size()) {}

  absl::Status Run() {
    std::vector<Instruction> old = std::exchange(program_.instructions, {});
    std::vector<int> outputs;  // An instruction that is in no chain has -1.
    for (const Instruction& instruction : old) {
      outputs.push_back(Start(instruction) || Extend(instruction) ? instruction.outputs[0] : -1);
      if (outputs.back() < 0 && unfused_ != nullptr) Explain(instruction);
      if (outputs.back() < 0 && instruction.map() != nullptr)
        left_to_fusion_[instruction.outputs[0]] = reads_[instruction.outputs[0]] == 1;
    }
    for (size_t i = 0; i < old.size(); ++i) {
      if (outputs[i] < 0) {
        program_.instructions.push_back(std::move(old[i]));
      } else if (const auto found = by_end_.find(outputs[i]); found != by_end_.end()) {
        Emit(std::move(found->second));
        RETURN_IF_ERROR(old[i].node->WithNodeContext(builder_.TakeStatus()));
      }
    }
    return absl::OkStatus();
  }

 private:
  bool Start(const Instruction& instruction) {
    if (!instruction.IsMatMul() && !instruction.Is<ir::MaxUnpool>()) return false;
    const int output = instruction.outputs[0];
    by_end_[output] = {instruction, program_.buffers[output].type->shape.back()};
    return true;
  }

  bool Extend(const Instruction& instruction) {
    if (instruction.map() == nullptr) return false;
    for (int side = static_cast<int>(instruction.inputs.size()) - 1; side >= 0; --side) {
      const auto found = by_end_.find(instruction.inputs[side].buffer);
      if (found == by_end_.end() || Take(found->second, instruction, side)) continue;
      Chain longer = std::move(found->second);
      by_end_.erase(found);
      // A kernel takes its geometry from its output, which the Map may have seen reshaped. Readers
      // have layouts of their own.
      program_.buffers[instruction.outputs[0]].type = program_.buffers[longer.head.outputs[0]].type;
      longer.head.outputs = instruction.outputs;
      longer.head.absorbed.push_back(instruction.node);
      by_end_[instruction.outputs[0]] = std::move(longer);
      return true;
    }
    return false;
  }

  // Adds to the chain a Map whose input number `side` is the chain's value, or says why it cannot.
  Refusal Take(Chain& chain, const Instruction& instruction, int side) {
    const ir::Map& map = *instruction.map();
    if (instruction.inputs.size() != 2 || map.program.size() != 3) return kOtherFunction;
    const Operand& input = instruction.inputs[side];
    if (reads_[input.buffer] != 1) return "the product is needed elsewhere too";
    if (!program_.IsWhole(input)) return "it reads the product transposed, broadcast or in part";
    if (invariant_[input.buffer] && !invariant_[instruction.outputs[0]])
      return "the product is the same in each iteration of its loop, and is computed once";
    if (chain.head.guard != instruction.guard) return "it is in another branch";
    if (chain.head.placement.device != instruction.placement.device)
      return "it is on another device";
    return TakeFunction(chain, map.program[2].fn, instruction.inputs[1 - side], side == 0);
  }

  // Takes fn(the chain's value, other), or with `!is_left` the reverse.
  Refusal TakeFunction(Chain& chain, Fn fn, const Operand& other, bool is_left) {
    // The gradient of a Relu before a MaxPool only has to look at each window's maximum.
    if (auto* unpool = std::get_if<ir::MaxUnpool>(&PrimitiveOf(chain.head))) {
      const Operand& image = chain.head.inputs[0];
      if (fn != Fn::kIfPositive || is_left || other.buffer != image.buffer ||
          !program_.IsWhole(other) || !program_.IsWhole(image))
        return kOtherFunction;
      unpool->only_positive = true;
      return std::nullopt;
    }
    if (fn == Fn::kMax || fn == Fn::kMin) return TakeBound(chain, fn, other);
    if (fn != Fn::kAdd && fn != Fn::kMul && !(fn == Fn::kSub && is_left)) return kOtherFunction;
    if (chain.high || chain.low || chain.addend) return kOtherOrder;
    if (const std::optional<Operand> row = RepeatedRow(other, chain.columns))
      return TakeRow(chain, fn, *row);
    if (fn != Fn::kAdd) return "its other operand is not the same for each row of the product";
    if (!chain.head.Is<ir::MatMul>()) return "a depthwise convolution takes no residual";
    if (!other.view.layout.IsDense())
      return "its other operand is neither one row nor laid out as the product is";
    if (left_to_fusion_[other.buffer])
      return "it is fused with the step that makes its other operand";
    chain.addend = other;
    return std::nullopt;
  }

  Refusal TakeBound(Chain& chain, Fn fn, const Operand& other) const {
    std::optional<float>& bound = fn == Fn::kMax ? chain.low : chain.high;
    if (chain.high || bound) return kOtherOrder;
    const Tensor& constant = program_.buffers[other.buffer].constant.tensor;
    if (!constant || !other.view.layout.IsUniform()) return "its bound is not one constant";
    const auto value = static_cast<float>(constant.AsDouble(other.view.layout.offset));
    if (std::isnan(value)) return "its bound is NaN";
    bound = value;
    return std::nullopt;
  }

  Refusal TakeRow(Chain& chain, Fn fn, const Operand& row) const {
    std::vector<BiasRow> rows = chain.bias;
    if ((rows.size() % 2 == 1) != (fn == Fn::kMul)) rows.emplace_back();
    rows.push_back({row, fn == Fn::kSub});
    if (rows.size() > kMaxBiasRows) return "the epilogue has all the biases and scales that fit";
    // Stacking rows is a step of its own, so it pays only if the stack is kept between runs.
    const auto is_kept = [&](const BiasRow& each) {
      return caches_weights_ && (!each.values || is_constant_across_runs_[each.values->buffer]);
    };
    if (rows.size() > 1 && !std::ranges::all_of(rows, is_kept))
      return "a scale or a second bias is fused only if none of them changes between runs";
    chain.bias = std::move(rows);
    return std::nullopt;
  }

  // Notes why the products that an instruction in no chain reads did not take it.
  void Explain(const Instruction& instruction) {
    const ir::Map* map = instruction.map();
    if (map == nullptr) return;
    for (int side = 0; side < std::ssize(instruction.inputs); ++side) {
      const auto found = by_end_.find(instruction.inputs[side].buffer);
      if (found == by_end_.end()) continue;
      Chain& chain = found->second;
      if (!chain.head.IsMatMul() || map->program.size() == 1 ||
          std::exchange(chain.is_explained, true))
        continue;
      // A reduction, with which a softmax or a normalization begins, is no bias or activation.
      if (map->row_length != 0) continue;
      unfused_->push_back({chain.head.node, instruction.node,
                           Take(chain, instruction, side).value_or(kOtherFunction)});
    }
  }

  static std::optional<Operand> RepeatedRow(Operand operand, int64_t columns) {
    const std::optional<Layout> table =
        operand.view.layout.Reshape({operand.view.layout.size() / columns, columns});
    if (!table || (table->shape[0] > 1 && table->strides[0] != 0)) return std::nullopt;
    operand.view.layout = {{columns}, {table->strides[1]}, table->offset};
    return operand;
  }

  Array StackBias(const Chain& chain) {
    const Dims shape = {1, chain.columns};
    std::vector<Array> rows;
    for (const auto& [values, is_subtracted] : chain.bias) {
      // Adding a positive zero would change the sign of a negative one.
      const Array row =
          values ? Reshape(builder_.ArrayOf(*values), shape)
                 : Full(builder_, DType::kFloat32, shape, rows.size() % 2 == 0 ? -0.0 : 1);
      rows.push_back(is_subtracted ? -row : row);
    }
    return Packed(rows.size() == 1 ? rows[0] : Concat(rows, 0));
  }

  void Emit(Chain chain) {
    Instruction& head = chain.head;
    if (head.IsMatMul()) {
      builder_.WorkFor(head.node, head.placement);
      builder_.set_guard(head.guard);
      ir::Epilogue epilogue{.bias = !chain.bias.empty(), .addend = chain.addend.has_value()};
      epilogue.low = chain.low.value_or(epilogue.low);
      epilogue.high = chain.high.value_or(epilogue.high);
      if (auto* matmul = std::get_if<ir::MatMul>(&PrimitiveOf(head))) {
        matmul->epilogue = epilogue;
      } else {
        std::get<ir::Depthwise>(PrimitiveOf(head)).epilogue = epilogue;
        head.inputs[1] = OperandOf(Packed(builder_.ArrayOf(head.inputs[1])));
      }
      if (epilogue.bias) head.inputs.push_back(OperandOf(StackBias(chain)));
      if (chain.addend) head.inputs.push_back(*chain.addend);
    }
    program_.instructions.push_back(std::move(head));
  }

  Program& program_;
  std::vector<Unfused>* const unfused_;
  ProgramBuilder builder_;
  const bool caches_weights_;
  const std::vector<bool> is_constant_across_runs_;
  const std::vector<bool> invariant_;
  const std::vector<int> reads_;
  // Fuse need not store these buffers, so as addends they would cost a pass over memory.
  std::vector<bool> left_to_fusion_;
  absl::flat_hash_map<int, Chain> by_end_;  // The key is the buffer that the chain ends in.
};

}  // namespace

absl::Status FuseMatMulEpilogues(Program& program, bool will_hoist, const Environment& environment,
                                 std::vector<Unfused>* unfused) {
  return EpilogueFuser(program, will_hoist, environment, unfused).Run();
}

}  // namespace tensorweir
