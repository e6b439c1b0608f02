// One region is open at a time, and runs where its last member stood. A primitive or a list's op
// that reads from it waits until it is closed. Any other step that has an order of its own closes
// it, so members keep their order among writes, checks and host functions.
#include "core/compiler/optimize/dynamic_regions.h"

#include <algorithm>
#include <atomic>
#include <climits>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace tensorweir {
namespace {

// Lists are values, so their ops can move as freely as primitives.
bool IsListOp(const Instruction& instruction) {
  if (instruction.outputs.empty() || (!std::holds_alternative<Host>(instruction.action) &&
                                      !std::holds_alternative<Dynamic>(instruction.action)))
    return false;
  const Node& node = *instruction.node;
  return node.op != nullptr && node.op->effect == Effect::kNone && node.op->flow == Flow::kNone &&
         !node.op->calls_functions &&
         (std::ranges::count(node.input_types, DType::kVariant) > 0 ||
          std::ranges::count(node.outputs, DType::kVariant, &TensorInfo::dtype) > 0);
}

class RegionMerger {
 public:
  explicit RegionMerger(Program& program)
      : program_(program), reads_(program.CountReads()), origins_(program.buffers.size()) {
    for (int buffer = 0; buffer < std::ssize(origins_); ++buffer) origins_[buffer] = buffer;
    for (const VariableUse& use : program.variables) {
      if (use.writes) written_.insert(use.variable.get());
    }
  }

  void Run() {
    for (Instruction& instruction : std::exchange(program_.instructions, {}))
      Place(std::move(instruction));
    Close();
  }

 private:
  void Place(Instruction instruction) {
    const bool is_list_op = IsListOp(instruction);
    if (is_list_op) {
      // The items that a loop's gradient takes from its lists vary together, if they vary at all.
      first_item_ = std::min(first_item_, instruction.outputs[0]);
      for (int output : instruction.outputs) origins_[output] = first_item_;
    }
    if (is_list_op || instruction.primitive() != nullptr) {
      const bool is_dependent = std::ranges::any_of(instruction.inputs, [&](const Operand& input) {
        return made_.contains(input.buffer) || later_.contains(input.buffer);
      });
      if (is_dependent && (is_list_op || !instruction.CanFail())) {
        later_.insert(instruction.outputs.begin(), instruction.outputs.end());
        return waiting_.push_back(std::move(instruction));
      }
      if (is_dependent) Close();
    } else if (std::holds_alternative<Dynamic>(instruction.action)) {
      PassOnOrigin(instruction);
      if (!CanJoin(instruction)) Close();
      if (CanJoin(instruction)) return Join(std::move(instruction));
    } else if (const auto* load = std::get_if<Load>(&instruction.action)) {
      if (!written_.contains(load->variable.get()))
        weights_[instruction.outputs[0]] = load->variable;
    } else {
      Close();
      // A loop may let other runs write between its iterations, so reading again could differ.
      const OpDef* op = instruction.node->op;
      if (op != nullptr && (op->calls_functions || op->flow == Flow::kEnter)) weights_ = {};
    }
    program_.instructions.push_back(std::move(instruction));
  }

  bool HasUnknownShape(int buffer) const {
    return !program_.buffers[buffer].type && !program_.buffers[buffer].is_constant();
  }
  bool IsReshaped(const Operand& input) const {
    const std::optional<TensorType>& type = program_.buffers[input.buffer].type;
    return type && type->shape != input.view.layout.shape;
  }

  void PassOnOrigin(const Instruction& instruction) {
    int origin = INT_MAX;
    for (const Operand& input : instruction.inputs) {
      if (HasUnknownShape(input.buffer) || origins_[input.buffer] != input.buffer)
        origin = std::min(origin, origins_[input.buffer]);
    }
    for (int output : instruction.outputs) origins_[output] = std::min(origin, origins_[output]);
  }

  // A region needs a plan for each combination of its arguments' shapes. So that those recur, its
  // first member settles which sizes may vary, and no plan depends on an argument's value.
  bool CanJoin(const Instruction& instruction) const {
    if (!DynamicRegion::Admits(*instruction.node) ||
        (!members_.empty() && instruction.guard != members_[0].guard))
      return false;
    for (int i = 0; i < std::ssize(instruction.inputs); ++i) {
      const Operand& input = instruction.inputs[i];
      if (program_.buffers[input.buffer].is_constant()) continue;
      if (made_.contains(input.buffer)) {
        if (IsReshaped(input)) return false;
      } else if (later_.contains(input.buffer) || instruction.node->input_arg(i).is_constant ||
                 (HasUnknownShape(input.buffer) && !members_.empty() &&
                  !varying_.contains(origins_[input.buffer]))) {
        return false;
      }
    }
    return true;
  }

  void Join(Instruction instruction) {
    for (const Operand& input : instruction.inputs) {
      if (HasUnknownShape(input.buffer)) varying_.insert(origins_[input.buffer]);
    }
    made_.insert(instruction.outputs.begin(), instruction.outputs.end());
    members_.push_back(std::move(instruction));
  }

  void Close() {
    if (members_.empty()) return;
    program_.instructions.push_back(members_.size() == 1 ? std::move(members_[0]) : Merge());
    std::ranges::move(waiting_, std::back_inserter(program_.instructions));
    members_.clear();
    waiting_.clear();
    made_ = later_ = varying_ = {};
  }

  // Returns the constant or the unchanged variable that an operand is. The region's plan can then
  // fold the one, and prepack either.
  Value BoundValueOf(const Operand& input) const {
    if (const Tensor& constant = program_.buffers[input.buffer].constant.tensor)
      return {constant.Reshaped(input.view.layout.shape)};
    const auto found = weights_.find(input.buffer);
    return found == weights_.end() || IsReshaped(input) ? Value() : Value{.object = found->second};
  }

  Instruction Merge() {
    static std::atomic<int64_t> next_id = 0;
    auto region = std::make_shared<DynamicRegion>(next_id++, program_.region_depth + 1);
    const Instruction& first = members_[0];
    Instruction merged{.node = first.node, .placement = first.placement, .guard = first.guard};
    absl::flat_hash_map<Operand, int> arguments;
    absl::flat_hash_map<int, int> inner_reads;
    for (const Instruction& member : members_) {
      for (const Operand& input : member.inputs) {
        if (made_.contains(input.buffer)) {
          ++inner_reads[input.buffer];
        } else if (BoundValueOf(input).is_dead() &&
                   arguments.try_emplace(input, merged.inputs.size()).second) {
          merged.inputs.push_back(input);
        }
      }
    }
    absl::flat_hash_map<int, int> values;
    for (const Instruction& member : members_) {
      merged.absorbed.push_back(member.node);
      auto& inputs = region->members.emplace_back(member.node, member.placement).inputs;
      for (const Operand& input : member.inputs) {
        inputs.push_back(values.contains(input.buffer) ? DynamicRegion::Input{values[input.buffer]}
                         : arguments.contains(input)
                             ? DynamicRegion::Input{arguments[input]}
                             : DynamicRegion::Input{.bound = BoundValueOf(input)});
      }
      for (int output : member.outputs) {
        const auto value = static_cast<int>(merged.inputs.size() + values.size());
        values[output] = value;
        if (reads_[output] == inner_reads[output]) continue;
        merged.outputs.push_back(output);
        region->results.push_back(value);
      }
    }
    merged.action = Dynamic{std::move(region)};
    return merged;
  }

  Program& program_;
  const std::vector<int> reads_;
  // This has the earliest buffer of unknown shape from which Dynamic steps make each, or else
  // itself.
  std::vector<int> origins_;
  int first_item_ = INT_MAX;  // This is the origin of all that comes out of lists.
  absl::flat_hash_set<const Variable*> written_;
  // By buffer, this has the variables that the program reads and never writes.
  absl::flat_hash_map<int, std::shared_ptr<Variable>> weights_;
  std::vector<Instruction> members_;
  std::vector<Instruction> waiting_;
  // These hold the outputs of the members, those of what waits, and the origins of the arguments.
  absl::flat_hash_set<int> made_;
  absl::flat_hash_set<int> later_;
  absl::flat_hash_set<int> varying_;
};

}  // namespace

bool MergeDynamicSteps(Program& program) {
  const auto is_dynamic = [](const Instruction& instruction) {
    return std::holds_alternative<Dynamic>(instruction.action);
  };
  if (std::ranges::count_if(program.instructions, is_dynamic) < 2) return false;
  RegionMerger(program).Run();
  return true;
}

}  // namespace tensorweir
