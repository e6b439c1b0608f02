// A group of Maps runs as one, where its last member stood. A group stays open until something
// outside it reads one of its results. Nothing has to wait for an open group, so a Map can merge
// with any open groups that it reads from, and no cycle can arise.
#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "core/compiler/passes.h"

namespace tensorweir {
namespace {

// Bounds the tiles that must fit in the cache together, and the work of one merge.
constexpr size_t kMaxMembers = 48;

class Fuser {
 public:
  explicit Fuser(Program& program)
      : program_(program),
        groups_(program.instructions.size()),
        group_of_(program.buffers.size(), -1),
        reads_(program.buffers.size()) {}

  void Run() {
    for (int i = 0; i < std::ssize(program_.instructions); ++i) Visit(i);
    for (const Operand& result : program_.results) ++reads_[result.buffer];
    std::vector<Instruction> fused;
    for (int i = 0; i < std::ssize(program_.instructions); ++i) {
      if (groups_[i].members.size() == 1) fused.push_back(std::move(program_.instructions[i]));
      if (groups_[i].members.size() > 1) fused.push_back(Build(groups_[i]));
    }
    program_.instructions = std::move(fused);
  }

 private:
  // Kept at the position of its last member.
  struct Group {
    std::vector<int> members;
    Dims shape;  // One that every member's inputs can take without a copy.
    bool open = false;
  };

  void Visit(int position) {
    const Instruction& instruction = program_.instructions[position];
    const ir::Map* map = instruction.map();
    Group& group = groups_[position];
    group.members = {position};
    if (map != nullptr) group.shape = instruction.inputs[0].view.layout.shape;
    for (const Operand& input : instruction.inputs) {
      ++reads_[input.buffer];
      if (Group* source = OpenSource(input);
          source != nullptr && (map == nullptr || !program_.IsWhole(input)))
        source->open = false;
    }
    for (const Operand& input : instruction.inputs) {
      if (Group* source = OpenSource(input)) Absorb(*source, group);
    }
    if (map == nullptr) return;
    group.open = !map->reduce;
    for (int member : group.members) {
      for (int buffer : program_.instructions[member].outputs) group_of_[buffer] = position;
    }
  }

  Group* OpenSource(const Operand& input) {
    const int group = group_of_[input.buffer];
    return group >= 0 && groups_[group].open ? &groups_[group] : nullptr;
  }

  bool CanTake(const Group& group, const Dims& shape) const {
    return group.shape == shape || std::ranges::all_of(group.members, [&](int member) {
             return std::ranges::all_of(program_.instructions[member].inputs,
                                        [&](const Operand& input) {
                                          return input.view.layout.Reshape(shape).has_value();
                                        });
           });
  }

  // Either way, `source` is closed afterwards.
  void Absorb(Group& source, Group& group) {
    source.open = false;
    const auto where = [&](const Group& g) {
      const Instruction& member = program_.instructions[g.members[0]];
      return std::pair(member.device, member.guard);
    };
    if (source.members.size() + group.members.size() > kMaxMembers || where(source) != where(group))
      return;
    if (CanTake(group, source.shape)) {
      group.shape = source.shape;
    } else if (!CanTake(source, group.shape)) {
      return;
    }
    group.members.insert(group.members.end(), source.members.begin(), source.members.end());
    source.members = {};
  }

  Instruction Build(Group& group) {
    std::ranges::sort(group.members);
    const Instruction& last = program_.instructions[group.members.back()];
    Instruction fused{.node = last.node, .device = last.device, .guard = last.guard};
    ir::Map map{.reduce = last.map()->reduce};
    absl::flat_hash_map<int, int> computed;    // From a member's buffer to the value in `map`.
    absl::flat_hash_map<Operand, int> loaded;  // Likewise for what comes from outside.
    const auto append = [&](const ir::Map::Instruction& step) {
      map.program.push_back(step);
      return static_cast<int>(map.program.size()) - 1;
    };
    const auto value_of = [&](const Operand& input) {
      if (const auto found = computed.find(input.buffer); found != computed.end()) {
        --reads_[input.buffer];
        return found->second;
      }
      const Operand outside{input.buffer,
                            {input.view.dtype, *input.view.layout.Reshape(group.shape)}};
      const auto [entry, is_new] = loaded.try_emplace(outside);
      if (is_new) {
        entry->second =
            append({ir::Fn::kInput, input.view.dtype, {static_cast<int>(fused.inputs.size())}});
        fused.inputs.push_back(outside);
      }
      return entry->second;
    };

    for (int position : group.members) {
      const Instruction& member = program_.instructions[position];
      std::vector<int> values;
      for (ir::Map::Instruction step : member.map()->program) {
        for (int a = 0; a < ir::Info(step.fn).arity; ++a) step.args[a] = values[step.args[a]];
        values.push_back(step.fn == ir::Fn::kInput ? value_of(member.inputs[step.args[0]])
                                                   : append(step));
      }
      for (size_t i = 0; i < member.outputs.size(); ++i)
        computed[member.outputs[i]] = values[member.map()->results[i]];
    }
    // What is still read is read from outside, and has to be stored.
    for (int position : group.members) {
      for (int buffer : program_.instructions[position].outputs) {
        if (reads_[buffer] == 0) continue;
        fused.outputs.push_back(buffer);
        map.results.push_back(computed[buffer]);
      }
    }
    fused.action = std::move(map);
    return fused;
  }

  Program& program_;
  std::vector<Group> groups_;
  std::vector<int> group_of_;  // For each buffer that a Map defines.
  std::vector<int> reads_;     // How many operands name each buffer.
};

}  // namespace

void Fuse(Program& program) { Fuser(program).Run(); }

}  // namespace tensorweir
