// Puts a Transfer before each use of a value that may be on another device than the use.
#include "core/compiler/schedule/transfers.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace tensorweir {
namespace {

bool IsOnDevice(const Instruction& instruction) {
  return instruction.primitive() != nullptr && instruction.placement.device != kHost;
}

bool MayWrite(const Instruction& instruction) {
  const auto* host = std::get_if<Host>(&instruction.action);
  return std::holds_alternative<Store>(instruction.action) ||
         std::holds_alternative<Dynamic>(instruction.action) || (host != nullptr && host->is_long);
}

// A copy of a variable from one device to another waits for the work before it on the first. If it
// came late, the two could not overlap.
void LoadEarly(std::vector<Instruction>& instructions) {
  for (auto first = instructions.begin(); first != instructions.end();) {
    const auto last = std::find_if(first, instructions.end(), MayWrite);
    std::stable_partition(first, last, [](const Instruction& instruction) {
      return std::holds_alternative<Load>(instruction.action);
    });
    first = last == instructions.end() ? last : last + 1;
  }
}

// A device's memory can run out at any step. With the Stores of an update after all of its kernels,
// that leaves the variables as they were. Plan::KernelStep::reservations sees to updates in place.
void StoreLate(std::vector<Instruction>& instructions) {
  std::vector<Instruction> ordered;
  ordered.reserve(instructions.size());
  std::vector<Instruction> waiting;
  absl::flat_hash_set<int> stored;
  const auto release = [&] {
    std::ranges::move(std::exchange(waiting, {}), std::back_inserter(ordered));
    stored = {};
  };
  absl::flat_hash_set<const Variable*> written;
  for (Instruction& instruction : instructions) {
    if (const auto* store = std::get_if<Store>(&instruction.action)) {
      written.insert(store->variable.get());
      if (!instruction.inputs.empty()) stored.insert(instruction.inputs[0].buffer);
      waiting.push_back(std::move(instruction));
      continue;
    }
    const auto* load = std::get_if<Load>(&instruction.action);
    // A Scatter can work in place only on what the variable holds already.
    const bool updates_again =
        instruction.Is<ir::Scatter>() && stored.contains(instruction.inputs[0].buffer);
    if (instruction.CanFail() || updates_again ||
        (load != nullptr && written.contains(load->variable.get())))
      release();
    ordered.push_back(std::move(instruction));
  }
  release();
  instructions = std::move(ordered);
}

class TransferInserter {
 public:
  explicit TransferInserter(Program& program) : program_(program) {
    for (const BufferDef& buffer : program.buffers)
      devices_.push_back(buffer.is_constant() ? kHost : kAnyDevice);
  }

  void Run() {
    // Constants and variables move first, so that no update is left half done for want of room.
    std::vector<Instruction> old = std::exchange(program_.instructions, {});
    absl::flat_hash_map<int, absl::InlinedVector<int, 2>> readers;
    for (const Instruction& instruction : old) {
      if (!IsOnDevice(instruction) || instruction.guard != kAlways) continue;
      for (const Operand& input : instruction.inputs) {
        readers[input.buffer].push_back(instruction.placement.device);
        if (program_.buffers[input.buffer].is_constant())
          Bring(input.buffer, instruction.placement.device, instruction.node, kAlways);
      }
    }
    for (Instruction& instruction : old) {
      for (Operand& input : instruction.inputs) {
        input.buffer =
            Bring(input.buffer, instruction.DeviceFor(input), instruction.node, instruction.guard);
      }
      if (instruction.primitive() != nullptr) {
        for (int output : instruction.outputs) devices_[output] = instruction.placement.device;
      }
      const Node* node = instruction.node;
      const int loaded =
          std::holds_alternative<Load>(instruction.action) ? instruction.outputs[0] : -1;
      program_.instructions.push_back(std::move(instruction));
      if (loaded < 0) continue;
      for (int device : readers[loaded]) Bring(loaded, device, node, kAlways);
    }
    for (size_t i = 0; program_.results_to_host && i < program_.results.size(); ++i) {
      Operand& result = program_.results[i];
      if (result.guard != kNever)
        result.buffer = Bring(result.buffer, kHost, program_.result_nodes[i], result.guard);
    }
    ShareWaits();
  }

 private:
  // Each transfer to the host waits for its device. So it brings along the small values that are
  // ready there and that the host will need later, such as a run's other fetches.
  void ShareWaits() {
    constexpr int64_t kMaxEarlyElements = 1 << 18;
    absl::flat_hash_map<int, std::vector<Operand>> ready;  // The key is the device.
    absl::flat_hash_set<int> sent;
    for (Instruction& instruction : program_.instructions) {
      if (instruction.guard != kAlways) continue;
      if (std::holds_alternative<Transfer>(instruction.action) &&
          instruction.placement.device == kHost) {
        const int buffer = instruction.inputs[0].buffer;
        if (devices_[buffer] <= kHost || sent.contains(buffer)) continue;
        for (const Operand& other : std::exchange(ready[devices_[buffer]], {})) {
          if (sent.insert(other.buffer).second && other.buffer != buffer)
            instruction.inputs.push_back(other);
        }
      }
      if (!IsOnDevice(instruction)) continue;
      for (int output : instruction.outputs) {
        const TensorType& type = *program_.buffers[output].type;
        if (copies_.contains({output, kHost, kAlways}) &&
            NumElements(type.shape) <= kMaxEarlyElements)
          ready[devices_[output]].push_back({output, {type.dtype, Layout::Dense(type.shape)}});
      }
    }
  }

  // Returns the buffer that holds the value on `device`, and adds a Transfer if there is none.
  int Bring(int buffer, int device, const Node* node, int guard) {
    if (device == kAnyDevice || devices_[buffer] == device) return buffer;
    if (const auto found = copies_.find({buffer, device, kAlways}); found != copies_.end())
      return found->second;
    const auto [entry, is_new] =
        copies_.try_emplace({buffer, device, guard}, static_cast<int>(program_.buffers.size()));
    if (!is_new) return entry->second;
    const std::optional<TensorType> type = program_.buffers[buffer].type;
    program_.buffers.push_back({type});
    devices_.push_back(device);
    const View view = type ? View{type->dtype, Layout::Dense(type->shape)} : View();
    program_.instructions.push_back(
        {Transfer(), {{buffer, view}}, {entry->second}, node, {device}, guard});
    return entry->second;
  }

  Program& program_;
  // This has each buffer's device, or kAnyDevice if only the run will tell.
  std::vector<int> devices_;
  // The key is a buffer, a device and a guard.
  absl::flat_hash_map<std::tuple<int, int, int>, int> copies_;
};

}  // namespace

void InsertTransfers(Program& program) {
  const bool uses_device = std::ranges::any_of(program.instructions, IsOnDevice);
  if (uses_device) LoadEarly(program.instructions);
  TransferInserter(program).Run();
  if (uses_device) StoreLate(program.instructions);
}

}  // namespace tensorweir
