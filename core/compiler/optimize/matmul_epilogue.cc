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

// Prepacking pays within one run from this many uses on.
constexpr int kMinUsesToPack = 3;
// A bias and a batch norm take this many.
constexpr size_t kMaxBiasRows = 5;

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
};

ir::Primitive& PrimitiveOf(Instruction& instruction) {
  return std::get<ir::Primitive>(instruction.action);
}

bool HasBatch(const ir::MatMul& matmul, const Instruction& instruction) {
  return instruction.inputs[1].view.layout.rank() > matmul.depth_axes + 1;
}

class EpilogueFuser {
 public:
  // Constant folding would give each plan a copy of the weights, where CacheWeights shares one.
  EpilogueFuser(Program& program, bool will_hoist, const Environment& environment)
      : program_(program),
        builder_(program, environment, {.constant_folding = false}),
        caches_weights_(environment.options.optimizations.cached_values),
        is_constant_across_runs_(FindConstantAcrossRuns(program)),
        invariant_(will_hoist ? FindInvariant(program)
                              : std::vector<bool>(is_constant_across_runs_.size())),
        reads_(program.buffers.size()),
        left_to_fusion_(program.buffers.size()) {}

  absl::Status Run() {
    for (const Operand& result : program_.results) ++reads_[result.buffer];
    for (const Instruction& instruction : program_.instructions) {
      for (const Operand& input : instruction.inputs) ++reads_[input.buffer];
      if (instruction.IsMatMul()) ++uses_as_weights_[instruction.inputs[1]];
    }
    std::vector<Instruction> old = std::exchange(program_.instructions, {});
    std::vector<int> outputs;  // An instruction that is in no chain has -1.
    for (const Instruction& instruction : old) {
      outputs.push_back(Start(instruction) || Extend(instruction) ? instruction.outputs[0] : -1);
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
    if (!instruction.IsMatMul() && !IsUnpool(instruction)) return false;
    const int output = instruction.outputs[0];
    by_end_[output] = {instruction, program_.buffers[output].type->shape.back()};
    return true;
  }

  static bool IsUnpool(const Instruction& instruction) {
    return instruction.primitive() != nullptr &&
           std::holds_alternative<ir::MaxUnpool>(*instruction.primitive());
  }

  bool Extend(const Instruction& instruction) {
    const ir::Map* map = instruction.map();
    if (map == nullptr || instruction.inputs.size() != 2 || map->program.size() != 3) return false;
    for (int side : {1, 0}) {
      const Operand& input = instruction.inputs[side];
      const auto found = by_end_.find(input.buffer);
      if (found == by_end_.end() || reads_[input.buffer] != 1 || !program_.IsWhole(input)) continue;
      // Fusing here would keep an invariant matmul from being hoisted.
      if (invariant_[input.buffer] && !invariant_[instruction.outputs[0]]) continue;
      Chain& chain = found->second;
      if (chain.head.guard != instruction.guard ||
          chain.head.placement.device != instruction.placement.device ||
          !Take(chain, map->program[2].fn, instruction.inputs[1 - side], side == 0))
        continue;
      Chain longer = std::move(chain);
      by_end_.erase(found);
      longer.head.outputs = instruction.outputs;
      longer.head.absorbed.push_back(instruction.node);
      by_end_[instruction.outputs[0]] = std::move(longer);
      return true;
    }
    return false;
  }

  // Adds fn(the chain's value, other) to the chain if it can, or with `!is_left` the reverse.
  bool Take(Chain& chain, Fn fn, const Operand& other, bool is_left) {
    // The gradient of a Relu before a MaxPool only has to look at each window's maximum.
    if (auto* unpool = std::get_if<ir::MaxUnpool>(&PrimitiveOf(chain.head))) {
      const Operand& image = chain.head.inputs[0];
      if (fn != Fn::kIfPositive || is_left || other.buffer != image.buffer ||
          !program_.IsWhole(other) || !program_.IsWhole(image))
        return false;
      unpool->only_positive = true;
      return true;
    }
    if (chain.high) return false;
    if (fn == Fn::kMax || fn == Fn::kMin) {
      const Tensor& constant = program_.buffers[other.buffer].constant.tensor;
      std::optional<float>& bound = fn == Fn::kMax ? chain.low : chain.high;
      if (bound || !constant || !other.view.layout.IsUniform()) return false;
      const auto value = static_cast<float>(constant.AsDouble(other.view.layout.offset));
      if (!std::isnan(value)) bound = value;
      return bound.has_value();
    }
    if (chain.low || chain.addend) return false;
    const auto* matmul = std::get_if<ir::MatMul>(chain.head.primitive());
    if (const std::optional<Operand> row = RepeatedRow(other, chain.columns))
      return TakeRow(chain, fn, *row, is_left);
    if (fn != Fn::kAdd || matmul == nullptr || !other.view.layout.IsDense() ||
        left_to_fusion_[other.buffer])
      return false;
    chain.addend = other;
    return true;
  }

  bool TakeRow(Chain& chain, Fn fn, const Operand& row, bool is_left) const {
    if (fn != Fn::kAdd && fn != Fn::kMul && !(fn == Fn::kSub && is_left)) return false;
    std::vector<BiasRow> rows = chain.bias;
    if ((rows.size() % 2 == 1) != (fn == Fn::kMul)) rows.emplace_back();
    rows.push_back({row, fn == Fn::kSub});
    // Stacking rows is a step of its own, so it pays only if the stack is kept between runs.
    const auto is_kept = [&](const BiasRow& each) {
      return caches_weights_ && (!each.values || is_constant_across_runs_[each.values->buffer]);
    };
    if (rows.size() > kMaxBiasRows || (rows.size() > 1 && !std::ranges::all_of(rows, is_kept)))
      return false;
    chain.bias = std::move(rows);
    return true;
  }

  static std::optional<Operand> RepeatedRow(Operand operand, int64_t columns) {
    const std::optional<Layout> table =
        operand.view.layout.Reshape({operand.view.layout.size() / columns, columns});
    if (!table || (table->shape[0] > 1 && table->strides[0] != 0)) return std::nullopt;
    operand.view.layout = {{columns}, {table->strides[1]}, table->offset};
    return operand;
  }

  Array ArrayOf(const Operand& operand) {
    return builder_.ArrayOf(operand.buffer).WithLayout(operand.view.layout);
  }
  static Operand OperandOf(const Array& array) {
    return {array.buffer, {array.dtype, array.layout}};
  }

  Array StackBias(const Chain& chain) {
    const Dims shape = {1, chain.columns};
    std::vector<Array> rows;
    for (const auto& [values, is_subtracted] : chain.bias) {
      // Adding a positive zero would change the sign of a negative one.
      const Array row =
          values ? Reshape(ArrayOf(*values), shape)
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
      Array weights = ArrayOf(head.inputs[1]);
      ir::Epilogue epilogue{.bias = !chain.bias.empty(), .addend = chain.addend.has_value()};
      epilogue.low = chain.low.value_or(epilogue.low);
      epilogue.high = chain.high.value_or(epilogue.high);
      if (auto* matmul = std::get_if<ir::MatMul>(&PrimitiveOf(head))) {
        matmul->epilogue = epilogue;
        if (ShouldPack(*matmul, head)) {
          matmul->packed_columns = chain.columns;
          weights = Panels(weights);
        }
      } else {
        std::get<ir::Depthwise>(PrimitiveOf(head)).epilogue = epilogue;
        weights = Packed(weights);
      }
      head.inputs[1] = OperandOf(weights);
      if (epilogue.bias) head.inputs.push_back(OperandOf(StackBias(chain)));
      if (chain.addend) head.inputs.push_back(*chain.addend);
    }
    program_.instructions.push_back(std::move(head));
  }

  bool ShouldPack(const ir::MatMul& matmul, const Instruction& instruction) {
    const Operand& weights = instruction.inputs[1];
    const Layout& layout = weights.view.layout;
    const int64_t columns = layout.shape.back();
    // One dense panel is packed already, and a broadcast must not be written out.
    const bool gains =
        columns > ir::MatMul::kPanel || (columns >= 16 && layout.strides.back() != 1);
    return gains && instruction.placement.device == kHost && !HasBatch(matmul, instruction) &&
           layout.size() <= NumElements(program_.buffers[weights.buffer].type->shape) &&
           ((caches_weights_ && is_constant_across_runs_[weights.buffer]) ||
            invariant_[weights.buffer] || uses_as_weights_[weights] >= kMinUsesToPack);
  }

  static Array Panels(const Array& weights) {
    const int64_t columns = weights.dim(-1);
    const int64_t width = ir::MatMul::PanelWidth(columns);
    const int64_t panels = CeilDiv(columns, width);
    const Dims none(weights.rank(), 0);
    const Array padded =
        Pad(weights, none, WithSize(none, weights.rank() - 1, panels * width - columns),
            ScalarLike(weights, 0));
    const Array split = Reshape(padded, Join(Head(weights.shape(), -1), {panels, width}));
    return Reshape(Packed(MoveAxis(split, weights.rank() - 1, 0)),
                   {panels, weights.size() / columns, width});
  }

  Program& program_;
  ProgramBuilder builder_;
  const bool caches_weights_;
  const std::vector<bool> is_constant_across_runs_;
  const std::vector<bool> invariant_;
  std::vector<int> reads_;  // This counts the operands that name each buffer.
  // Fuse need not store these buffers, so as addends they would cost a pass over memory.
  std::vector<bool> left_to_fusion_;
  absl::flat_hash_map<Operand, int> uses_as_weights_;
  absl::flat_hash_map<int, Chain> by_end_;  // The key is the buffer that the chain ends in.
};

}  // namespace

absl::Status FuseMatMulEpilogues(Program& program, bool will_hoist,
                                 const Environment& environment) {
  return EpilogueFuser(program, will_hoist, environment).Run();
}

}  // namespace tensorweir
