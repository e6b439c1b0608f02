// Gives each primitive a device. What is not settled by a request or a rule falls into connected
// groups, and a group goes whole to one device, so that values do not go back and forth inside it.
#include "core/compiler/optimize/place.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/compiler/ir/program_builder.h"
#include "core/compiler/optimize/place_choice.h"
#include "core/compiler/optimize/place_sizes.h"

namespace tensorweir {
namespace {

// These times are in launches. Most Maps share one, and a run ends with a wait for its devices.
constexpr double kMapLaunches = 0.25;
constexpr double kWaitLaunches = 4;
constexpr double kTransferLaunches = 2;
// Planned blocks are not a perfect fit, and kernels take scratch memory.
constexpr double kWorkingSlack = 1.25;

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
        chooser_(environment),
        wanted_(program.buffers.size()),
        on_host_(program.buffers.size()),
        definers_(program.buffers.size(), -1),
        parents_(program.instructions.size()) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  std::vector<std::unique_ptr<DeviceClaim>> Run() {
    FindWantedOnHost();
    for (size_t i = 0; i < program_.buffers.size(); ++i)
      on_host_[i] = program_.buffers[i].is_constant();
    for (int argument : program_.arguments)
      on_host_[argument] = program_.buffers[argument].resides == nullptr;
    for (int i = 0; i < std::ssize(program_.instructions); ++i) ApplyRules(i);
    Connect();
    EstimateTimes();
    EstimateMemory();
    // What has asked for a device comes first, and leaves the less room there.
    absl::flat_hash_map<int, Placement> chosen;
    for (const auto& [group, demand] : demands_) {
      chosen[group] = group < 0 ? Placement{-group} : chooser_.Choose(demand);
      chooser_.Assign(demand, chosen[group].device);
    }
    for (int i = 0; i < std::ssize(program_.instructions); ++i) {
      if (IsOpen(i)) Settle(program_.instructions[i], chosen[Root(i)]);
    }
    return chooser_.MakeClaims();
  }

 private:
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
    if (const int requested = instruction.placement.device;
        policy_.soft && requested > kHost && !devices_[requested].is_usable())
      instruction.placement = {};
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

  // Returns the key of an instruction in `demands_`, unless it has no work off the host.
  std::optional<int> GroupOf(int position) {
    if (IsOpen(position)) return Root(position);
    if (position < 0 || program_.instructions[position].primitive() == nullptr) return std::nullopt;
    const int device = program_.instructions[position].placement.device;
    return device == kHost ? std::nullopt : std::optional(-device);
  }

  const DeviceRates& RatesOf(size_t device) const { return environment_.evaluators[device]->rates; }

  Demand& DemandOf(int group) {
    const auto [entry, is_new] = demands_.try_emplace(group, devices_.size());
    for (size_t i = kHost + 1; is_new && i < devices_.size(); ++i)
      entry->second.ns[i] = kWaitLaunches * RatesOf(i).launch_ns;
    return entry->second;
  }

  // Notes that `buffer` passes between the group of an instruction and `device` in each run.
  void Cross(int position, int buffer, int device) {
    if (device == kAnyDevice || !crossings_.emplace(Root(position), buffer, device).second) return;
    Demand& demand = DemandOf(Root(position));
    demand.is_anchored |= device != kHost;
    const auto copy_ns = [&](int end) {
      const DeviceRates& rates = RatesOf(end);
      return end == kHost ? 0
                          : kTransferLaunches * rates.launch_ns +
                                static_cast<double>(BytesOf(buffer)) / rates.copied_bytes_per_ns;
    };
    for (int other = 0; other < std::ssize(devices_); ++other) {
      if (other != device) demand.ns[other] += copy_ns(device) + copy_ns(other);
    }
  }

  void AddWork(int position) {
    const Instruction& instruction = program_.instructions[position];
    Demand& demand = DemandOf(Root(position));
    const double work = ir::EstimateCost(CallOf(instruction));
    const bool multiplies = instruction.Is<ir::MatMul>() || instruction.Is<ir::Convolution>();
    const double launches = instruction.map() != nullptr ? kMapLaunches : 1;
    for (size_t device = 0; device < devices_.size(); ++device) {
      const DeviceRates& rates = RatesOf(device);
      demand.ns[device] +=
          work / (multiplies ? rates.product_work_per_ns : rates.other_work_per_ns) +
          (device == kHost ? 0 : launches * rates.launch_ns);
    }
  }

  void EstimateTimes() {
    for (int i = 0; i < std::ssize(program_.instructions); ++i) {
      const Instruction& instruction = program_.instructions[i];
      if (IsOpen(i)) AddWork(i);
      for (const Operand& input : instruction.inputs) {
        const int definer = definers_[input.buffer];
        if (IsOpen(i) == IsOpen(definer)) continue;
        if (IsOpen(i)) {
          Cross(i, input.buffer, Origin(input.buffer));
        } else {
          Cross(definer, input.buffer, instruction.DeviceFor(input));
        }
      }
    }
    for (const Operand& result : program_.results) {
      if (program_.results_to_host && IsOpen(definers_[result.buffer]))
        Cross(definers_[result.buffer], result.buffer, kHost);
    }
  }

  int64_t BlockBytesOf(int buffer) const {
    return savings_.is_tiled[buffer] ? 0 : HostBlock::CapacityFor(BytesOf(buffer));
  }

  // Notes a value that comes from outside the group, and returns the working memory that it takes.
  int64_t AddInput(int buffer, Demand& demand) const {
    demand.largest_bytes = std::max(demand.largest_bytes, BlockBytesOf(buffer));
    const Variable* variable = LoadedFrom(buffer);
    const Tensor& constant = program_.buffers[buffer].constant.tensor;
    if (variable == nullptr && !constant)
      return program_.buffers[buffer].resides == nullptr ? BlockBytesOf(buffer) : 0;
    for (size_t i = kHost + 1; i < devices_.size(); ++i) {
      const DeviceMemory* memory = devices_[i].memory;
      if (constant ? constant.buffer()->HasAnyFormIn(memory) : variable->IsIn(memory)) continue;
      const auto packed = savings_.packed_bytes.find(std::pair(buffer, static_cast<int>(i)));
      const bool is_packed = packed != savings_.packed_bytes.end();
      demand.missing_bytes[i] += is_packed ? packed->second : BlockBytesOf(buffer);
      // The float32 weights pass through the device, one array at a time.
      if (is_packed) demand.working_bytes = std::max(demand.working_bytes, BlockBytesOf(buffer));
    }
    return 0;
  }

  // Does the same for a value that the group makes. A variable's first value stays for good.
  int64_t AddOutput(int buffer, bool is_first_value, Demand& demand) const {
    demand.largest_bytes = std::max(demand.largest_bytes, BlockBytesOf(buffer));
    if (!is_first_value) return BlockBytesOf(buffer);
    demand.initializes = true;
    for (int64_t& missing : demand.missing_bytes) missing += BlockBytesOf(buffer);
    return 0;
  }

  std::vector<int> FindLastUses() const {
    std::vector<int> last_uses = definers_;
    for (int i = 0; i < std::ssize(program_.instructions); ++i) {
      for (const Operand& input : program_.instructions[i].inputs) last_uses[input.buffer] = i;
    }
    for (const Operand& result : program_.results) last_uses[result.buffer] = -1;
    return last_uses;
  }

  // Marks the buffers that become the first values of variables.
  std::vector<bool> FindFirstValues() const {
    std::vector<bool> is_first(program_.buffers.size());
    for (const Instruction& instruction : program_.instructions) {
      const auto* store = std::get_if<Store>(&instruction.action);
      if (store == nullptr || store->variable->type()) continue;
      for (const Operand& input : instruction.inputs) is_first[input.buffer] = true;
    }
    return is_first;
  }

  // Follows the lives of the values. Fusion comes later, and can only lower the peaks.
  void EstimateMemory() {
    savings_ = ForeseeSavings(program_, environment_);
    std::vector<int> last_uses = FindLastUses();
    const std::vector<bool> is_first_value = FindFirstValues();
    absl::flat_hash_map<int, int64_t> live;
    absl::flat_hash_set<std::pair<int, int>> taken_in;
    for (int i = 0; i < std::ssize(program_.instructions); ++i) {
      const Instruction& instruction = program_.instructions[i];
      if (const std::optional<int> group = GroupOf(i)) {
        Demand& demand = DemandOf(*group);
        int64_t& bytes = live[*group];
        for (const Operand& input : instruction.inputs) {
          if (GroupOf(definers_[input.buffer]) != group &&
              taken_in.emplace(*group, input.buffer).second)
            bytes += AddInput(input.buffer, demand);
        }
        for (int output : instruction.outputs)
          bytes += AddOutput(output, is_first_value[output], demand);
        const auto slack = static_cast<int64_t>(kWorkingSlack * static_cast<double>(bytes));
        demand.working_bytes = std::max(demand.working_bytes, slack + savings_.tile_bytes);
      }
      for (const Operand& input : instruction.inputs) {
        const std::optional<int> owner = GroupOf(definers_[input.buffer]);
        if (!owner || is_first_value[input.buffer] || last_uses[input.buffer] != i) continue;
        live[*owner] -= BlockBytesOf(input.buffer);
        last_uses[input.buffer] = -1;
      }
    }
  }

  Program& program_;
  const Environment& environment_;
  const std::span<const DeviceInfo> devices_;
  const PlacementPolicy& policy_;
  DeviceChooser chooser_;
  MemorySavings savings_;
  // These three have an element for each buffer.
  std::vector<bool> wanted_;
  std::vector<bool> on_host_;  // The host has these without waiting for a device.
  std::vector<int> definers_;
  std::vector<int> parents_;  // The instructions' groups form this union-find forest.
  // The key is a group's root, or minus the device for the instructions that have asked for it.
  std::map<int, Demand> demands_;
  absl::flat_hash_set<std::tuple<int, int, int>> crossings_;
};

}  // namespace

std::vector<std::unique_ptr<DeviceClaim>> Place(Program& program, const Environment& environment) {
  if (environment.devices.size() > 1) return Placer(program, environment).Run();
  for (Instruction& instruction : program.instructions) instruction.placement.device = kHost;
  return {};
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
