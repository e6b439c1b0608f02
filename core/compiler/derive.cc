// Finds what stays the same from run to run, and gives it plans of its own.
#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/compiler/derivation.h"
#include "core/compiler/passes.h"
#include "core/compiler/program_builder.h"

namespace tensorweir {
namespace {

// Keeps the pass linear.
constexpr size_t kMaxInstructions = 64;
// Folding gives each plan small constants of its own, so those are told apart by their contents.
constexpr int64_t kMaxSpelledBytes = 64 << 10;

// The instructions behind one buffer, as a program whose arguments are the variables' values.
class Extract {
 public:
  Extract(const Program& whole, const std::vector<int>& definers)
      : whole_(whole), definers_(definers) {}

  // The buffer's number in the extract, or -1 if that would be too long.
  int Add(int buffer) {
    if (const auto found = numbers_.find(buffer); found != numbers_.end()) return found->second;
    const BufferDef& def = whole_.buffers[buffer];
    if (def.is_constant()) return AddConstant(buffer);
    Instruction instruction = whole_.instructions[definers_[buffer]];
    if (const auto* load = std::get_if<Load>(&instruction.action)) {
      absl::StrAppend(&recipe_.leaves, "v", load->variable->id(), ":", *def.type);
      variables_.push_back({buffer, {def.type->dtype, Layout::Dense(def.type->shape)}});
      return part_.arguments.emplace_back(AddLeaf(buffer));
    }
    if (++visited_ > kMaxInstructions) return -1;
    for (Operand& input : instruction.inputs) {
      input.buffer = Add(input.buffer);
      if (input.buffer < 0) return -1;
    }
    for (const Operand& input : instruction.inputs) recipe_.sources.push_back(input.buffer);
    recipe_.calls.push_back(
        MakeCall(*instruction.primitive(), instruction.inputs, {&*def.type, 1}));
    recipe_.sources.push_back(instruction.placement.device);
    instruction.guard = kAlways;
    instruction.outputs = {Number(buffer)};
    return part_.instructions.emplace_back(std::move(instruction)).outputs[0];
  }

  // Keeping a value must not take much more memory than what it is made from.
  bool IsWorthKeeping(const TensorType& type) const {
    return NumElements(type.shape) <= 2 * leaf_elements_;
  }

  absl::StatusOr<Instruction> Replace(const Instruction& root, Environment& environment) && {
    const TensorType& type = *part_.buffers.back().type;
    part_.results = {
        {part_.instructions.back().outputs[0], {type.dtype, Layout::Dense(type.shape)}}};
    auto plan = std::make_shared<Plan>();
    RETURN_IF_ERROR(Schedule(part_, environment, *plan));
    Instruction derive = root;
    derive.action =
        Derive{std::move(plan), Derivation::For(std::move(recipe_), std::move(constants_))};
    derive.inputs = std::move(variables_);
    return derive;
  }

 private:
  int AddConstant(int buffer) {
    const Tensor& value = whole_.buffers[buffer].constant.tensor;
    absl::StrAppend(&recipe_.leaves, "c", value.type());
    if (value.byte_size() <= kMaxSpelledBytes) {
      recipe_.leaves.append(value.bytes());
    } else {
      absl::StrAppend(&recipe_.leaves, absl::Hex(constants_.emplace_back(value).data()), ";");
    }
    return AddLeaf(buffer);
  }

  int AddLeaf(int buffer) {
    leaf_elements_ += NumElements(whole_.buffers[buffer].type->shape);
    const int number = Number(buffer);
    absl::StrAppend(&recipe_.leaves, number, ";");
    return number;
  }

  int Number(int buffer) {
    part_.buffers.push_back(whole_.buffers[buffer]);
    return numbers_[buffer] = static_cast<int>(part_.buffers.size()) - 1;
  }

  const Program& whole_;
  const std::vector<int>& definers_;
  Program part_;
  absl::flat_hash_map<int, int> numbers_;
  Derivation::Recipe recipe_;
  std::vector<Tensor> constants_;
  std::vector<Operand> variables_;
  size_t visited_ = 0;
  int64_t leaf_elements_ = 0;
};

}  // namespace

std::vector<bool> FindSteady(const Program& program) {
  absl::flat_hash_set<const Variable*> written;
  for (const VariableUse& use : program.variables) {
    if (use.writes) written.insert(use.variable.get());
  }
  std::vector<bool> steady;
  for (const BufferDef& buffer : program.buffers)
    steady.push_back(static_cast<bool>(buffer.constant.tensor));
  for (const Instruction& instruction : program.instructions) {
    if (const auto* load = std::get_if<Load>(&instruction.action)) {
      steady[instruction.outputs[0]] = !written.contains(load->variable.get());
    } else if (const ir::Primitive* primitive = instruction.primitive();
               primitive != nullptr &&
               (instruction.map() != nullptr || std::holds_alternative<ir::Copy>(*primitive))) {
      steady[instruction.outputs[0]] = std::ranges::all_of(
          instruction.inputs, [&](const Operand& input) { return steady[input.buffer]; });
    }
  }
  return steady;
}

absl::Status DeriveSteady(Program& program, Environment& environment) {
  std::vector<bool> pending = FindSteady(program);
  std::vector<int> definers(program.buffers.size(), -1);
  std::vector<std::pair<int, Instruction>> replacements;
  for (int i = 0; i < std::ssize(program.instructions); ++i) {
    const Instruction& instruction = program.instructions[i];
    for (int output : instruction.outputs) definers[output] = i;
    if (!instruction.IsProduct()) continue;
    for (const Operand& input : instruction.inputs) {
      const int definer = definers[input.buffer];
      if (!pending[input.buffer] || definer < 0 ||
          program.instructions[definer].primitive() == nullptr)
        continue;
      pending[input.buffer] = false;
      Extract extract(program, definers);
      if (extract.Add(input.buffer) < 0 ||
          !extract.IsWorthKeeping(*program.buffers[input.buffer].type))
        continue;
      ASSIGN_OR_RETURN(Instruction derive,
                       std::move(extract).Replace(program.instructions[definer], environment));
      replacements.emplace_back(definer, std::move(derive));
    }
  }
  for (auto& [position, derive] : replacements) program.instructions[position] = std::move(derive);
  return absl::OkStatus();
}

}  // namespace tensorweir
