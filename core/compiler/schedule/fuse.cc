// A group of Maps runs as one, where its last member stood. A group stays open until something
// outside it reads one of its results. Nothing has to wait for an open group, so a Map can merge
// with any open groups that it reads from, and no cycle can arise.
#include "core/compiler/schedule/fuse.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"

namespace tensorweir {
namespace {

// This bounds the tiles that must fit in the cache together, and the work of one merge.
constexpr size_t kMaxMembers = 64;
// A device's kernel takes each input and output as a parameter, and has room for only so many.
constexpr size_t kMaxDeviceMembers = 32;

// A ReduceColumns would close the group that it reads from, so it waits for the Maps after it.
void DelayColumnReductions(Program& program) {
  constexpr size_t kMaxWaiting = 8;
  std::vector<Instruction> ordered;
  ordered.reserve(program.instructions.size());
  std::vector<Instruction> waiting;
  const auto release = [&] {
    std::ranges::move(std::exchange(waiting, {}), std::back_inserter(ordered));
  };
  for (Instruction& instruction : program.instructions) {
    const bool waits = instruction.Is<ir::ReduceColumns>();
    const auto is_needed = [&](const Instruction& earlier) {
      return std::ranges::count(instruction.inputs, earlier.outputs[0], &Operand::buffer) > 0;
    };
    if ((!waits && instruction.map() == nullptr) || waiting.size() == kMaxWaiting ||
        std::ranges::any_of(waiting, is_needed))
      release();
    (waits ? waiting : ordered).push_back(std::move(instruction));
  }
  release();
  program.instructions = std::move(ordered);
}

// Describes the positions that a group runs over, and the length of its rows if it has any.
struct Domain {
  int64_t size = 0;
  int64_t row_length = 0;

  // Returns a domain that covers both, if there is one. Maps without rows may become per-row work.
  std::optional<Domain> Join(const Domain& other) const {
    if (row_length == 0 && other.row_length > 0) return other.Join(*this);
    const bool fits =
        other.row_length > 0
            ? other.size == size && other.row_length == row_length
            : other.size == size || (has_short_rows() && other.size == size / row_length);
    return fits ? std::optional(*this) : std::nullopt;
  }
  bool has_short_rows() const { return row_length > 0 && row_length <= ir::Map::kMaxShortRow; }
};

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
    fused.reserve(
        std::ranges::count_if(groups_, [](const Group& g) { return !g.members.empty(); }));
    for (int i = 0; i < std::ssize(program_.instructions); ++i) {
      if (groups_[i].members.size() == 1) fused.push_back(std::move(program_.instructions[i]));
      if (groups_[i].members.size() > 1) fused.push_back(Build(groups_[i]));
    }
    program_.instructions = std::move(fused);
  }

 private:
  // A group is kept at the position of its last member.
  struct Group {
    std::vector<int> members;
    Domain domain;
    bool open = false;
  };

  void Visit(int position) {
    const Instruction& instruction = program_.instructions[position];
    const ir::Map* map = instruction.map();
    Group& group = groups_[position];
    group.members = {position};
    if (map != nullptr) group.domain = DomainOf(instruction);
    for (const Operand& input : instruction.inputs) {
      ++reads_[input.buffer];
      if (Group* source = OpenSource(input);
          source != nullptr && (map == nullptr || !CanPass(*source, input)))
        source->open = false;
    }
    for (const Operand& input : instruction.inputs) {
      if (Group* source = OpenSource(input)) Absorb(*source, group);
    }
    if (map == nullptr) return;
    group.open = group.domain.row_length <= ir::Map::kMaxShortRow;
    for (int member : group.members) {
      for (int buffer : program_.instructions[member].outputs) group_of_[buffer] = position;
    }
  }

  Group* OpenSource(const Operand& input) {
    const int group = group_of_[input.buffer];
    return group >= 0 && groups_[group].open ? &groups_[group] : nullptr;
  }

  static Domain DomainOf(const Instruction& member) {
    return {ir::PositionsOf(*member.map(), member.inputs[0].view), member.map()->row_length};
  }

  // Returns whether a tile of `input` is a tile of what `source` computes, or that broadcast over
  // its rows.
  bool CanPass(const Group& source, const Operand& input) const {
    if (program_.IsWhole(input)) return true;
    const auto [size, length] = source.domain;
    if (length == 0 || input.view.layout.size() != size) return false;
    const int64_t rows = size / length;
    const std::optional<Layout> table = input.view.layout.Reshape({rows, length});
    return table && NumElements(program_.buffers[input.buffer].type->shape) == rows &&
           table->offset == 0 && table->strides[1] == 0 && (rows == 1 || table->strides[0] == 1);
  }

  // Merges `source` into `group` if it can. Either way, `source` is closed afterwards.
  void Absorb(Group& source, Group& group) {
    source.open = false;
    const auto where = [&](const Group& g) {
      const Instruction& member = program_.instructions[g.members[0]];
      return std::pair(member.placement.device, member.guard);
    };
    const std::optional<Domain> domain = group.domain.Join(source.domain);
    const size_t limit = where(group).first == kHost ? kMaxMembers : kMaxDeviceMembers;
    if (!domain || source.members.size() + group.members.size() > limit ||
        where(source) != where(group))
      return;
    group.domain = *domain;
    group.members.insert(group.members.end(), source.members.begin(), source.members.end());
    source.members = {};
  }

  Instruction Build(Group& group) {
    std::ranges::sort(group.members);
    const Instruction& last = program_.instructions[group.members.back()];
    Instruction fused{.node = last.node, .placement = last.placement, .guard = last.guard};
    ir::Map map{.row_length = group.domain.row_length};
    // These give the value in `map` for a member's buffer, for an operand from outside, and for the
    // kBroadcastRow of a per-row value.
    absl::flat_hash_map<int, int> computed;
    absl::flat_hash_map<Operand, int> loaded;
    absl::flat_hash_map<int, int> broadcast;
    const auto append = [&](const ir::Map::Instruction& step) {
      map.program.push_back(step);
      return static_cast<int>(map.program.size()) - 1;
    };
    const auto value_of = [&](const Operand& input, bool per_row) {
      if (const auto found = computed.find(input.buffer); found != computed.end()) {
        --reads_[input.buffer];
        if (map.program[found->second].per_row == per_row) return found->second;
        const auto [entry, is_new] = broadcast.try_emplace(found->second);
        if (is_new)
          entry->second = append({ir::Fn::kBroadcastRow, input.view.dtype, {found->second}});
        return entry->second;
      }
      Operand outside = input;
      Coalesce({&outside.view.layout, 1});
      const auto [entry, is_new] = loaded.try_emplace(outside);
      if (is_new) {
        entry->second = append(
            {ir::Fn::kInput, input.view.dtype, {static_cast<int>(fused.inputs.size())}, per_row});
        fused.inputs.push_back(outside);
      }
      return entry->second;
    };

    for (int position : group.members) {
      const Instruction& member = program_.instructions[position];
      fused.absorbed.push_back(member.node);
      const bool per_row = DomainOf(member).size < group.domain.size;
      std::vector<int> values;
      for (ir::Map::Instruction step : member.map()->program) {
        for (int a = 0; a < ir::Info(step.fn).arity; ++a) step.args[a] = values[step.args[a]];
        step.per_row |= per_row;
        values.push_back(step.fn == ir::Fn::kInput
                             ? value_of(member.inputs[step.args[0]], step.per_row)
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
  std::vector<int> group_of_;  // This is set for each buffer that a Map defines.
  std::vector<int> reads_;     // This counts the operands that name each buffer.
};

}  // namespace

void Fuse(Program& program) {
  DelayColumnReductions(program);
  Fuser(program).Run();
}

}  // namespace tensorweir
