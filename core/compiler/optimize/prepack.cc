#include "core/compiler/optimize/prepack.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "core/compiler/ir/program_builder.h"
#include "core/compiler/optimize/cached_values.h"

namespace tensorweir {
namespace {

// Prepacking pays within one run from this many uses on.
constexpr int kMinUsesToPack = 3;

// A node of bfloat16 has widened its operands, so narrowing them again loses nothing.
Precision PrecisionOf(const Node& node, Precision chosen) {
  const bool is_narrow = !node.outputs.empty() && node.outputs[0].dtype == DType::kBfloat16;
  return is_narrow ? std::max(chosen, Precision::kBfloat16) : chosen;
}

// Rounding errors do not average out over few inputs. In ResNet-50, the first layers made three
// quarters of the error, and they gain the least time.
Precision NarrowestFor(const Layout& weights) {
  const int64_t inputs = weights.size() / weights.shape.back();
  const int64_t channels = weights.shape.end()[-2];
  if (inputs >= 384 && channels >= 128) return Precision::kInt8;
  return inputs >= 128 && channels >= 32 ? Precision::kBfloat16 : Precision::kFloat32;
}

// int8 is too coarse for weights that are being trained, and for products of two activations.
Precision ChoosePrecision(const Instruction& matmul, bool is_kept, const Environment& environment) {
  const Precision limit =
      is_kept ? NarrowestFor(matmul.inputs[1].view.layout) : Precision::kBfloat16;
  return PrecisionOf(*matmul.node, std::min(environment.options.precision, limit));
}

std::optional<View> PackedViewOf(const ir::MatMul& matmul, const Instruction& instruction,
                                 const Program& program, const Evaluator& evaluator) {
  const TensorType& result = *program.buffers[instruction.outputs[0]].type;
  return evaluator.PackedView(MakeCall(matmul, instruction.inputs, {&result, 1}));
}

class Prepacker {
 public:
  // Constant folding would give each plan a copy of the weights, where CacheWeights shares one.
  Prepacker(Program& program, bool will_hoist, const Environment& environment)
      : program_(program),
        environment_(environment),
        builder_(program, environment, {.constant_folding = false}),
        is_kept_(environment.options.optimizations.cached_values
                     ? FindConstantAcrossRuns(program)
                     : std::vector<bool>(program.buffers.size())),
        is_invariant_(will_hoist ? FindInvariant(program) : std::vector<bool>(is_kept_.size())) {}

  absl::Status Run() {
    for (const Instruction& instruction : program_.instructions) {
      if (instruction.IsMatMul()) ++uses_[instruction.inputs[1]];
    }
    for (Instruction& instruction : std::exchange(program_.instructions, {})) {
      const auto* matmul = instruction.As<ir::MatMul>();
      if (instruction.IsMatMul() && matmul != nullptr && matmul->packed_columns == 0) {
        Prepare(instruction);
        RETURN_IF_ERROR(instruction.node->WithNodeContext(builder_.TakeStatus()));
      }
      program_.instructions.push_back(std::move(instruction));
    }
    return absl::OkStatus();
  }

 private:
  void Prepare(Instruction& instruction) {
    auto& matmul = std::get<ir::MatMul>(std::get<ir::Primitive>(instruction.action));
    Operand& weights = instruction.inputs[1];
    const bool is_matrix = HasPackableOperand(instruction, program_);
    const bool is_kept = is_matrix && is_kept_[weights.buffer];
    matmul.precision = ChoosePrecision(instruction, is_kept, environment_);
    // Other devices pack only to save memory, which weights that are packed in each run would not.
    const int device = instruction.placement.device;
    const bool is_reused =
        device == kHost && (is_invariant_[weights.buffer] || uses_[weights] >= kMinUsesToPack);
    if (!is_kept && !(is_matrix && is_reused)) return;
    const std::optional<View> packed =
        PackedViewOf(matmul, instruction, program_, *environment_.evaluators[device]);
    if (!packed) return;
    matmul.packed_columns = weights.view.layout.shape.back();
    builder_.WorkFor(instruction.node, instruction.placement);
    builder_.set_guard(instruction.guard);
    weights = OperandOf(builder_.Emit(ir::Pack{}, {builder_.ArrayOf(weights)},
                                      {{packed->dtype, packed->layout.shape}})[0]);
  }

  Program& program_;
  const Environment& environment_;
  ProgramBuilder builder_;
  const std::vector<bool> is_kept_;  // What is made of these buffers is kept between runs.
  const std::vector<bool> is_invariant_;
  absl::flat_hash_map<Operand, int> uses_;
};

}  // namespace

bool HasPackableOperand(const Instruction& matmul, const Program& program) {
  const Operand& weights = matmul.inputs[1];
  return weights.view.layout.rank() == matmul.As<ir::MatMul>()->depth_axes + 1 &&
         weights.view.layout.size() <= NumElements(program.buffers[weights.buffer].type->shape);
}

std::optional<View> KeptFormOf(const Instruction& matmul, const Program& program, int device,
                               const Environment& environment) {
  ir::MatMul primitive = *matmul.As<ir::MatMul>();
  primitive.precision = ChoosePrecision(matmul, /*is_kept=*/true, environment);
  return PackedViewOf(primitive, matmul, program, *environment.evaluators[device]);
}

absl::Status Prepack(Program& program, bool will_hoist, const Environment& environment) {
  return Prepacker(program, will_hoist, environment).Run();
}

}  // namespace tensorweir
