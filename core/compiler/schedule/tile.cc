// One group is open at a time, and runs where its last member stood. An instruction that reads from
// it and cannot join waits until it is closed, and nothing that waits can feed a later member. So
// no cycle can arise. The group closes once its scores have no more readers, or must be whole.
#include "core/compiler/schedule/tile.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/compiler/schedule/tiled_steps.h"

namespace tensorweir {
namespace {

using ir::Tiled;

// Smaller scores stay in the cache anyway, and a smaller batch does not pay for calling its steps.
constexpr int64_t kMinScores = 128 << 10;
constexpr int64_t kMinBatchScores = 2 << 10;
constexpr int64_t kMinRows = 16;
// Computing scores again costs a product, which only saving this much memory is worth.
constexpr int64_t kMinRecomputedScores = 16 << 20;
constexpr int64_t kMinRecomputedWidth = 512;
// These limits keep the pass linear.
constexpr size_t kMaxMembers = 32;
constexpr size_t kMaxWaiting = 128;

int64_t SizeOfBuffer(const Program& program, int buffer) {
  return NumElements(program.buffers[buffer].type->shape);
}

// Marks the outputs of the products that can open a group. Each multiplies two activations, and its
// result leads through Maps to another such product.
std::vector<bool> FindScores(const Program& program) {
  std::vector<bool> is_weight;
  for (const BufferDef& buffer : program.buffers) is_weight.push_back(buffer.is_constant());
  for (const Instruction& instruction : program.instructions) {
    if (std::holds_alternative<Load>(instruction.action) ||
        std::holds_alternative<CachedValue>(instruction.action))
      is_weight[instruction.outputs[0]] = true;
  }
  std::vector<bool> is_multiplied(program.buffers.size());
  std::vector<bool> is_scores(program.buffers.size());
  for (const Instruction& instruction : std::views::reverse(program.instructions)) {
    if (instruction.primitive() == nullptr) continue;
    const bool leads_on =
        std::ranges::any_of(instruction.outputs, [&](int buffer) { return is_multiplied[buffer]; });
    if (instruction.map() != nullptr && leads_on) {
      for (const Operand& input : instruction.inputs) is_multiplied[input.buffer] = true;
    }
    const auto* matmul = instruction.As<ir::MatMul>();
    if (matmul == nullptr || !instruction.IsMatMul() || matmul->packed_columns > 0) continue;
    const Operand& b = instruction.inputs[1];
    if (is_weight[b.buffer] && b.view.layout.rank() == matmul->depth_axes + 1) continue;
    is_multiplied[instruction.inputs[0].buffer] = is_multiplied[b.buffer] = true;
    is_scores[instruction.outputs[0]] =
        leads_on && SizeOfBuffer(program, instruction.outputs[0]) >= kMinScores;
  }
  return is_scores;
}

class Tiler {
 public:
  Tiler(Program& program, const Environment& environment, std::vector<bool> is_scores)
      : program_(program),
        environment_(environment),
        is_scores_(std::move(is_scores)),
        unread_(program.CountReads()) {}

  void Run() {
    for (Instruction& instruction : std::exchange(program_.instructions, {})) {
      if (instruction.primitive() != nullptr) UseRecomputed(instruction);
      Place(std::move(instruction));
    }
    Close();
    const std::vector<int> reads = program_.CountReads();
    std::vector<Instruction> ordered = std::exchange(program_.instructions, {});
    auto next = ordered.begin();
    for (Group& group : closed_) {
      const auto first = ordered.begin() + group.position;
      std::move(next, first, std::back_inserter(program_.instructions));
      next = first + std::ssize(group.steps);
      Emit(group, {first, next}, reads);
    }
    std::move(next, ordered.end(), std::back_inserter(program_.instructions));
  }

 private:
  // Says how a buffer stands to the open group.
  enum class Role : uint8_t {
    kScores,  // A member makes it by tiles, and it is as wide as the first member's result.
    kTiled,   // A member makes it by tiles.
    kLater,   // It is a sum over the tiles, or is made by an instruction that waits.
  };

  struct Group {
    RowSpace space;
    int64_t scores;  // This is the size of the first member's result.
    std::vector<Instruction> members = {};
    std::vector<Tiled::Step> steps = {};
    // This many members come before the first product that takes scores, if there is one.
    std::optional<size_t> before_consumer = std::nullopt;
    bool may_be_recomputed = true;
    int64_t position = 0;  // Once it is closed, its members stand from here on.
  };

  bool Has(const Operand& input, Role role) const {
    const auto found = roles_.find(input.buffer);
    return found != roles_.end() && found->second == role;
  }
  bool Reads(const Instruction& instruction, Role role) const {
    return std::ranges::any_of(instruction.inputs,
                               [&](const Operand& input) { return Has(input, role); });
  }

  // Returns the group that the instruction would open, still without members.
  std::optional<Group> GroupFor(const Instruction& instruction) const {
    if (!instruction.IsMatMul() || !is_scores_[instruction.outputs[0]]) return std::nullopt;
    const Dims& a = instruction.inputs[0].view.layout.shape;
    const int depth_axes = instruction.As<ir::MatMul>()->depth_axes;
    const int64_t rows = a.end()[-depth_axes - 1];
    const int64_t width = instruction.inputs[1].view.layout.shape.back();
    const int64_t scores = SizeOfBuffer(program_, instruction.outputs[0]);
    if (depth_axes > 1 || width < a.back() || rows < kMinRows || rows * width < kMinBatchScores)
      return std::nullopt;
    if (const int device = instruction.placement.device;
        device != kHost &&
        scores * SizeOf(DType::kFloat32) <= environment_.evaluators[device]->TileBytes())
      return std::nullopt;
    return Group{{scores / rows / width, rows}, scores};
  }

  // Returns the step as which the instruction can join the open group.
  std::optional<Tiled::Step> StepOf(const Instruction& instruction) const {
    if (instruction.primitive() == nullptr || open_->members.size() == kMaxMembers ||
        instruction.placement.device != open_->members[0].placement.device ||
        instruction.guard != open_->members[0].guard || Reads(instruction, Role::kLater))
      return std::nullopt;
    if (!Reads(instruction, Role::kScores) && !Reads(instruction, Role::kTiled)) {
      const std::optional<Group> own = GroupFor(instruction);
      if (!own || own->space != open_->space || own->scores != open_->scores) return std::nullopt;
    }
    const auto is_in_reach = [&](const Tiled::Operand& operand) {
      return !roles_.contains(operand.value) || StaysInTile(program_, operand, open_->space);
    };
    for (const auto make : {&RowwiseStep, &SummingStep}) {
      std::optional<Tiled::Step> step = make(program_, instruction, open_->space);
      if (step && std::ranges::all_of(step->inputs, is_in_reach)) return step;
    }
    return std::nullopt;
  }

  void Place(Instruction instruction) {
    for (const Operand& input : instruction.inputs) --unread_[input.buffer];
    std::optional<Group> own = GroupFor(instruction);
    if (open_) {
      if (std::optional<Tiled::Step> step = StepOf(instruction))
        return Join(std::move(instruction), *std::move(step));
      const bool has_order = instruction.primitive() == nullptr
                                 ? !std::holds_alternative<Load>(instruction.action) &&
                                       !std::holds_alternative<CachedValue>(instruction.action)
                                 : instruction.CanFail();
      if (own || has_order || Reads(instruction, Role::kScores) || waiting_.size() == kMaxWaiting) {
        Close();
      } else if (Reads(instruction, Role::kTiled) || Reads(instruction, Role::kLater)) {
        for (int output : instruction.outputs) roles_[output] = Role::kLater;
        return waiting_.push_back(std::move(instruction));
      }
    }
    std::optional<Tiled::Step> step =
        own ? RowwiseStep(program_, instruction, own->space) : std::nullopt;
    if (!step) return program_.instructions.push_back(std::move(instruction));
    open_ = std::move(own);
    Join(std::move(instruction), *std::move(step));
  }

  void Join(Instruction instruction, Tiled::Step step) {
    const bool consumes = instruction.IsMatMul() && (Has(instruction.inputs[0], Role::kScores) ||
                                                     Has(instruction.inputs[1], Role::kScores));
    if (consumes && !open_->before_consumer) open_->before_consumer = open_->members.size();
    for (int output : instruction.outputs) {
      const bool is_wide = !consumes && SizeOfBuffer(program_, output) >= open_->scores;
      roles_[output] = step.sums_tiles() ? Role::kLater : is_wide ? Role::kScores : Role::kTiled;
      if (roles_[output] == Role::kScores) scores_.push_back(output);
    }
    open_->may_be_recomputed &= !step.sums_tiles() && instruction.outputs[0] < first_clone_;
    open_->members.push_back(std::move(instruction));
    open_->steps.push_back(std::move(step));
    if (std::ranges::all_of(scores_, [&](int buffer) { return unread_[buffer] == 0; })) Close();
  }

  void Close() {
    if (!open_) return;
    OfferForRecomputing(*open_);
    open_->position = std::ssize(program_.instructions);
    for (auto* list : {&open_->members, &waiting_})
      std::ranges::move(std::exchange(*list, {}), std::back_inserter(program_.instructions));
    if (open_->before_consumer) closed_.push_back(*std::move(open_));
    open_.reset();
    roles_.clear();
    scores_.clear();
  }

  void OfferForRecomputing(const Group& group) {
    // A device tiles only scores that are large for its memory.
    const bool is_large =
        group.scores >= kMinRecomputedScores || group.members[0].placement.device != kHost;
    if (!group.may_be_recomputed || !group.before_consumer || !is_large ||
        group.scores < kMinRecomputedWidth * group.space.batches * group.space.rows)
      return;
    const auto recipe = std::make_shared<const std::vector<Instruction>>(
        group.members.begin(), group.members.begin() + static_cast<int>(*group.before_consumer));
    for (const Instruction& member : *recipe) {
      for (int output : member.outputs) {
        if (std::ranges::count(scores_, output) > 0) recipes_[output] = recipe;
      }
    }
  }

  // Has the instruction read clones of the scores that an earlier group has offered.
  void UseRecomputed(Instruction& instruction) {
    const auto rename = [&] {
      for (Operand& input : instruction.inputs) {
        if (const auto found = clones_.find(input.buffer); found != clones_.end())
          input.buffer = found->second;
      }
    };
    rename();
    if (open_ && Reads(instruction, Role::kScores) && !StepOf(instruction)) Close();
    for (const Operand& input : instruction.inputs) {
      if (const auto found = recipes_.find(input.buffer); found != recipes_.end()) {
        Recompute(*found->second);
        rename();
      }
    }
  }

  void Recompute(std::vector<Instruction> recipe) {
    absl::flat_hash_map<int, int> renamed;
    for (Instruction& member : recipe) {
      for (Operand& input : member.inputs) {
        if (renamed.contains(input.buffer)) input.buffer = renamed[input.buffer];
        ++unread_[input.buffer];
      }
      for (int& output : member.outputs) {
        const int clone = renamed[output] = static_cast<int>(program_.buffers.size());
        const bool is_offered = recipes_.erase(output) > 0;
        if (is_offered) clones_[output] = clone;
        program_.buffers.push_back(BufferDef(program_.buffers[output]));
        is_scores_.push_back(is_scores_[output]);
        unread_.push_back(is_offered ? unread_[output] : 0);
        output = clone;
      }
    }
    for (Instruction& member : recipe) Place(std::move(member));
  }

  // Emits the group as one instruction, unless all that its members make is needed whole anyway.
  void Emit(Group& group, std::span<Instruction> members, const std::vector<int>& reads) {
    absl::flat_hash_map<int, int> inner_reads;
    for (const Instruction& member : members) {
      for (const Operand& input : member.inputs) ++inner_reads[input.buffer];
    }
    const Instruction& last = members.back();
    Instruction tiled{.node = last.node, .placement = last.placement, .guard = last.guard};
    absl::flat_hash_set<int> seen;
    std::vector<int> values;
    std::vector<int> temporaries;
    for (size_t i = 0; i < members.size(); ++i) {
      tiled.absorbed.insert(tiled.absorbed.end(), members[i].absorbed.begin(),
                            members[i].absorbed.end());
      tiled.absorbed.push_back(members[i].node);
      for (const Operand& input : members[i].inputs) {
        if (!seen.insert(input.buffer).second) continue;
        tiled.inputs.push_back(input);
        values.push_back(input.buffer);
      }
      for (int output : members[i].outputs) {
        seen.insert(output);
        const bool leaves = reads[output] > inner_reads[output] || group.steps[i].sums_tiles();
        (leaves ? tiled.outputs : temporaries).push_back(output);
      }
    }
    if (temporaries.empty() || tiled.outputs.empty()) {
      std::ranges::move(members, std::back_inserter(program_.instructions));
      return;
    }
    for (const auto* list : {&tiled.outputs, &temporaries})
      values.insert(values.end(), list->begin(), list->end());
    for (Tiled::Step& step : group.steps) {
      for (auto* side : {&step.inputs, &step.outputs}) {
        for (Tiled::Operand& operand : *side)
          operand.value =
              static_cast<int>(std::ranges::find(values, operand.value) - values.begin());
      }
    }
    tiled.action = Tiled{group.space.batches, group.space.rows, std::move(group.steps)};
    program_.instructions.push_back(std::move(tiled));
  }

  Program& program_;
  const Environment& environment_;
  const int first_clone_ = static_cast<int>(program_.buffers.size());
  std::vector<bool> is_scores_;
  std::vector<int> unread_;  // This counts each buffer's readers that have not been placed.
  std::optional<Group> open_;
  absl::flat_hash_map<int, Role> roles_;
  std::vector<int> scores_;  // These buffers have the role kScores.
  std::vector<Instruction> waiting_;
  std::vector<Group> closed_;
  // By buffer, these give the instructions that would compute it again, and its clone once they
  // have been placed.
  absl::flat_hash_map<int, std::shared_ptr<const std::vector<Instruction>>> recipes_;
  absl::flat_hash_map<int, int> clones_;
};

}  // namespace

void Tile(Program& program, const Environment& environment) {
  if (std::ranges::count_if(program.instructions, &Instruction::IsMatMul) < 2) return;
  std::vector<bool> is_scores = FindScores(program);
  if (std::ranges::count(is_scores, true) > 0)
    Tiler(program, environment, std::move(is_scores)).Run();
}

}  // namespace tensorweir
