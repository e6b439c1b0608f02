// Gives each primitive a device. What is not settled by a request or a rule falls into connected
// groups, and a group goes whole to one device, so that values do not go back and forth inside it.
#include "core/compiler/optimize/place.h"

#include <algorithm>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/compiler/ir/program_builder.h"

namespace tensorweir {
namespace {

// Costs are in the units of ir::EstimateCost, five to a nanosecond. Most Maps share a launch.
constexpr double kLaunchCost = 25e3;
constexpr double kMapLaunchCost = kLaunchCost / 4;
constexpr double kWaitCost = 100e3;
constexpr double kTransferCost = 50e3;
constexpr double kTransferByteCost = 0.6;

// A tensor that holds a shape has at most this many elements.
constexpr int64_t kMaxSmallElements = 8;

constexpr DTypeSet kCountingTypes = kIntegerTypes | DTypeSet{DType::kBool};

class Placer {
 public:
  Placer(Program& program, const Environment& environment)
      : program_(program),
        environment_(environment),
        devices_(environment.devices),
        policy_(environment.options.placement),
        wanted_(program.buffers.size()),
        on_host_(program.buffers.size()),
        definers_(program.buffers.size(), -1),
        parents_(program.instructions.size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  void Run() {
    FindWantedOnHost();
    for (size_t i = 0; i < program_.buffers.size(); ++i)
      on_host_[i] = program_.buffers[i].is_constant();
    for (int argument : program_.arguments)
      on_host_[argument] = program_.buffers[argument].resides == nullptr;
    for (int i = 0; i < std::ssize(program_.instructions); ++i) ApplyRules(i);
    Connect();
    Estimate();
    for (int i = 0; i < std::ssize(program_.instructions); ++i) {
      if (IsOpen(i)) Settle(program_.instructions[i], Choose(groups_[Root(i)]));
    }
  }

 private:
  struct Group {
    std::vector<double> costs;  // There is one for each device.
    int64_t kept_bytes = 0;     // This counts its variables and constants.
    int64_t largest_bytes = 0;
  };

  int64_t BytesOf(int buffer) const {
    const std::optional<TensorType>& type = program_.buffers[buffer].type;
    return type ? NumElements(type->shape) * SizeOf(type->dtype) : 0;
  }

  ir::Call CallOf(const Instruction& instruction) const {
    std::vector<TensorType> types;
    types.reserve(instruction.outputs.size());
    for (int output : instruction.outputs) types.push_back(*program_.buffers[output].type);
    ir::Call call = MakeCall(*instruction.primitive(), instruction.inputs, types);
    if (std::holds_alternative<ir::Scatter>(call.primitive)) call.overwrites = {0};
    return call;
  }

  bool OnlyCounts(const Instruction& instruction) const {
    const auto counts = [&](int buffer) {
      return kCountingTypes.contains(program_.buffers[buffer].type->dtype);
    };
    return instruction.primitive() != nullptr && std::ranges::all_of(instruction.outputs, counts) &&
           std::ranges::all_of(instruction.inputs, counts, &Operand::buffer);
  }

  bool IsSmall(int buffer) const {
    const std::optional<TensorType>& type = program_.buffers[buffer].type;
    return type && NumElements(type->shape) <= kMaxSmallElements;
  }

  // Marks the integers that the host will look at, and so would have to wait for.
  void FindWantedOnHost() {
    for (const Operand& result : program_.results) wanted_[result.buffer] = IsSmall(result.buffer);
    for (const Instruction& instruction : std::views::reverse(program_.instructions)) {
      const bool passes_on =
          OnlyCounts(instruction) &&
          (instruction.outputs.empty() ||
           std::ranges::any_of(instruction.outputs, [&](int buffer) { return wanted_[buffer]; }));
      const bool may_steer = std::holds_alternative<Dynamic>(instruction.action) ||
                             std::holds_alternative<Host>(instruction.action);
      for (const Operand& input : instruction.inputs) {
        if (passes_on || instruction.ReadsOnHost(input) || (may_steer && IsSmall(input.buffer)))
          wanted_[input.buffer] = true;
      }
    }
  }

  void ApplyRules(int position) {
    Instruction& instruction = program_.instructions[position];
    for (int output : instruction.outputs) definers_[output] = position;
    if (const auto* load = std::get_if<Load>(&instruction.action)) {
      const int output = instruction.outputs[0];
      on_host_[output] = wanted_[output] && load->variable->memory() == nullptr;
      return;
    }
    if (instruction.primitive() != nullptr && instruction.placement.device != kHost) {
      const auto is_wanted = [&](int buffer) { return wanted_[buffer]; };
      const auto is_on_host = [&](const Operand& input) { return on_host_[input.buffer]; };
      if (instruction.Is<ir::Check>() ||
          (OnlyCounts(instruction) && std::ranges::all_of(instruction.inputs, is_on_host) &&
           std::ranges::all_of(instruction.outputs, is_wanted))) {
        instruction.placement = {kHost, Reason::kHostArithmetic};
      } else if (instruction.placement.device != kAnyDevice) {
        Settle(instruction, instruction.placement);
      } else if (const ir::Call call = CallOf(instruction); std::ranges::none_of(
                     std::views::iota(1, static_cast<int>(devices_.size())),
                     [&](int device) { return environment_.evaluators[device]->Supports(call); })) {
        instruction.placement = {kHost, Reason::kUnsupported};
      }
    }
    for (int output : instruction.outputs)
      on_host_[output] =
          instruction.primitive() == nullptr || instruction.placement.device == kHost;
  }

  void Settle(Instruction& instruction, const Placement& requested) {
    instruction.placement = environment_.evaluators[requested.device]->Supports(CallOf(instruction))
                                ? requested
                                : Placement{kHost, Reason::kUnsupported};
  }

  bool IsOpen(int position) const {
    return position >= 0 && program_.instructions[position].primitive() != nullptr &&
           program_.instructions[position].placement.device == kAnyDevice;
  }

  int Root(int position) {
    while (parents_[position] != position)
      position = parents_[position] = parents_[parents_[position]];
    return position;
  }

  const Variable* LoadedFrom(int buffer) const {
    const auto* load = definers_[buffer] < 0
                           ? nullptr
                           : std::get_if<Load>(&program_.instructions[definers_[buffer]].action);
    return load == nullptr ? nullptr : load->variable.get();
  }

  // Groups the unplaced instructions that pass a value to each other, or use one variable.
  void Connect() {
    absl::flat_hash_map<const Variable*, int> users;
    const auto join = [&](int a, int b) { parents_[Root(a)] = Root(b); };
    const auto use = [&](const Variable* variable, int position) {
      join(position, users.try_emplace(variable, position).first->second);
    };
    for (int i = 0; i < std::ssize(program_.instructions); ++i) {
      const Instruction& instruction = program_.instructions[i];
      const auto* store = std::get_if<Store>(&instruction.action);
      for (const Operand& input : instruction.inputs) {
        const int definer = definers_[input.buffer];
        if (store != nullptr && IsOpen(definer)) use(store->variable.get(), definer);
        if (!IsOpen(i)) continue;
        if (IsOpen(definer)) join(i, definer);
        if (const Variable* variable = LoadedFrom(input.buffer)) use(variable, i);
      }
    }
  }

  // Returns the device of a value that no group makes, or kAnyDevice if it would move once and then
  // stay.
  int Origin(int buffer) const {
    if (program_.buffers[buffer].is_constant()) return kAnyDevice;
    if (definers_[buffer] < 0) return DeviceWith(program_.buffers[buffer].resides, devices_);
    if (const Variable* variable = LoadedFrom(buffer)) {
      if (variable->pinned_to() != kAnyDevice) return variable->pinned_to();
      return variable->memory() == nullptr ? kAnyDevice : DeviceWith(variable->memory(), devices_);
    }
    const Instruction& definer = program_.instructions[definers_[buffer]];
    return std::holds_alternative<Host>(definer.action) ? kHost : definer.placement.device;
  }

  Group& GroupOf(int position) {
    Group& group = groups_[Root(position)];
    if (group.costs.empty()) {
      group.costs.assign(devices_.size(), kWaitCost);
      group.costs[kHost] = 0;
    }
    return group;
  }

  // Notes that `buffer` passes between the group of an instruction and `device`.
  void Cross(int position, int buffer, int device) {
    if (!crossings_.emplace(Root(position), buffer, device).second) return;
    Group& group = GroupOf(position);
    if (device == kAnyDevice) {
      group.kept_bytes += BytesOf(buffer);
      return;
    }
    for (int other = 0; other < std::ssize(devices_); ++other) {
      if (other != device)
        group.costs[other] +=
            kTransferCost + kTransferByteCost * static_cast<double>(BytesOf(buffer));
    }
  }

  void AddWork(int position) {
    const Instruction& instruction = program_.instructions[position];
    Group& group = GroupOf(position);
    const double work = ir::EstimateCost(CallOf(instruction));
    const double launch = instruction.map() != nullptr ? kMapLaunchCost : kLaunchCost;
    for (size_t device = 0; device < devices_.size(); ++device)
      group.costs[device] += work / devices_[device].speedup + (device == kHost ? 0 : launch);
    for (int output : instruction.outputs)
      group.largest_bytes = std::max(group.largest_bytes, BytesOf(output));
  }

  void Estimate() {
    for (int i = 0; i < std::ssize(program_.instructions); ++i) {
      const Instruction& instruction = program_.instructions[i];
      if (IsOpen(i)) AddWork(i);
      for (const Operand& input : instruction.inputs) {
        const int definer = definers_[input.buffer];
        if (IsOpen(i) == IsOpen(definer)) continue;
        if (IsOpen(i)) {
          Cross(i, input.buffer, Origin(input.buffer));
        } else if (const int needed = instruction.DeviceFor(input); needed != kAnyDevice) {
          Cross(definer, input.buffer, needed);
        }
      }
    }
    for (const Operand& result : program_.results) {
      if (program_.results_to_host && IsOpen(definers_[result.buffer]))
        Cross(definers_[result.buffer], result.buffer, kHost);
    }
  }

  Placement Choose(const Group& group) const {
    const bool is_ordered = !policy_.evaluators.empty();
    int best = kAnyDevice;
    for (int i = 0; i < std::ssize(devices_); ++i) {
      // Half is left for the values in between, and for other sessions.
      const bool fits =
          i == kHost || group.kept_bytes + group.largest_bytes <= devices_[i].memory_bytes / 2;
      if (is_ordered ? devices_[i].evaluator != policy_.evaluators[0] : !fits) continue;
      if (best == kAnyDevice || group.costs[i] < group.costs[best]) best = i;
    }
    return {best, is_ordered ? Reason::kEvaluatorOrder : Reason::kCost};
  }

  Program& program_;
  const Environment& environment_;
  const std::span<const DeviceInfo> devices_;
  const PlacementPolicy& policy_;
  // These three have an element for each buffer.
  std::vector<bool> wanted_;
  std::vector<bool> on_host_;  // The host has these without waiting for a device.
  std::vector<int> definers_;
  std::vector<int> parents_;                // The instructions' groups form this union-find forest.
  absl::flat_hash_map<int, Group> groups_;  // The key is the group's root.
  absl::flat_hash_set<std::tuple<int, int, int>> crossings_;
};

}  // namespace

void Place(Program& program, const Environment& environment) {
  if (environment.devices.size() > 1) return Placer(program, environment).Run();
  for (Instruction& instruction : program.instructions) instruction.placement.device = kHost;
}

std::vector<NodePlacement> ListPlacements(const Program& program) {
  std::vector<NodePlacement> listed;
  listed.reserve(program.nodes.size());
  // A node's steps stand together, except in unrolled loops.
  absl::flat_hash_set<std::pair<const Node*, int>> seen;
  seen.reserve(program.nodes.size());
  const auto add = [&](const Node* node, const Placement& placement) {
    if (seen.emplace(node, placement.device).second) listed.push_back({node, placement});
    seen.emplace(node, kAnyDevice);
  };
  for (const Instruction& instruction : program.instructions) {
    const auto* host = std::get_if<Host>(&instruction.action);
    if (instruction.primitive() != nullptr) {
      add(instruction.node, instruction.placement);
    } else if (host != nullptr) {
      add(instruction.node, {kHost, Reason::kHostFunction});
    } else if (std::holds_alternative<Dynamic>(instruction.action)) {
      // The plan that is made for it will tell.
      seen.emplace(instruction.node, kAnyDevice);
      for (const Node* member : instruction.absorbed) seen.emplace(member, kAnyDevice);
    }
  }
  for (const auto& [node, requested] : program.nodes) {
    if (seen.emplace(node, kAnyDevice).second)
      listed.push_back({node, {std::max(requested.device, kHost), Reason::kNoStep}});
  }
  std::ranges::stable_sort(listed, {}, [](const NodePlacement& entry) { return entry.node->id; });
  return listed;
}

}  // namespace tensorweir
