// The last few waves stay open. Each primitive continues a chain in one of them, or else goes into
// the earliest that comes after all that it reads. So work only ever moves forward, and not far.
#include "core/compiler/schedule/waves.h"

#include <algorithm>
#include <deque>

#include "absl/container/flat_hash_map.h"

namespace tensorweir {
namespace {

// A result that is made early takes its memory for longer.
constexpr size_t kMaxOpenWaves = 4;
constexpr size_t kMaxChains = 256;
// A wave's results are all alive at once. Beside the largest, they take at most the device's memory
// divided by this.
constexpr int64_t kMemoryDivisor = 1024;
// A chain's kernel takes each input and output as a parameter, and has room for only so many.
constexpr size_t kMaxChainArguments = 64;
// A value of up to this size costs next to no memory or time.
constexpr int64_t kMaxSmallElements = 4096;

using Chain = std::vector<Instruction>;

struct Wave {
  int device;
  int guard;
  // Updates of variables keep to themselves, so that nothing which can run out of memory or be
  // stopped comes to follow an update in place.
  bool updates;
  bool takes_more;
  std::vector<Chain> chains;
  int64_t total_growth = 0;
  int64_t largest_growth = 0;
};

bool SharesLaunches(const Instruction& instruction) {
  return instruction.Is<ir::Map>() || instruction.Is<ir::ReduceColumns>() ||
         instruction.Is<ir::Copy>() || instruction.Is<ir::MatMul>() ||
         instruction.Is<ir::Convolution>() || instruction.Is<ir::Iota>();
}

// A transposition has a kernel of its own, which a chain would lose.
bool IsElementwise(const Instruction& instruction) {
  const ir::Map* map = instruction.map();
  if (map == nullptr || map->row_length != 0) return false;
  Layout layout = instruction.inputs[0].view.layout;
  Coalesce({&layout, 1});
  return map->program.size() > 1 || layout.rank() < 2 || std::abs(layout.strides.back()) <= 1;
}

bool IsReduction(const Instruction& instruction) { return instruction.Is<ir::ReduceColumns>(); }

size_t CountArguments(const Instruction& instruction) {
  return instruction.inputs.size() + instruction.outputs.size();
}

class WaveFormer {
 public:
  WaveFormer(Program& program, const Environment& environment)
      : program_(program),
        environment_(environment),
        reads_left_(program.CountReads()),
        facts_(program.buffers.size()) {}

  std::vector<Bond> Run() {
    std::vector<Instruction> old = std::exchange(program_.instructions, {});
    for (const Instruction& instruction : old) {
      const auto* store = std::get_if<Store>(&instruction.action);
      if (store != nullptr && !instruction.inputs.empty())
        facts_[instruction.inputs[0].buffer].stored_in = store->variable.get();
    }
    for (Instruction& instruction : old) {
      for (const Operand& input : instruction.inputs) --reads_left_[input.buffer];
      if (CanJoinWave(instruction)) {
        Add(std::move(instruction));
        continue;
      }
      if (!MayGoFirst(instruction)) Close(open_.size());
      Emit(std::move(instruction), Bond::kNone);
    }
    Close(open_.size());
    return std::move(bonds_);
  }

 private:
  // Waves are numbered from the program's start.
  struct Place {
    int wave = -1;
    int chain = -1;
    auto operator<=>(const Place&) const = default;
  };
  struct Facts {
    Place made;
    int last_read = -1;  // This is a wave's number.
    const Variable* stored_in = nullptr;
  };

  int end() const { return closed_ + static_cast<int>(open_.size()); }
  Wave& wave(int number) { return open_[number - closed_]; }

  bool CanJoinWave(const Instruction& instruction) const {
    return instruction.primitive() != nullptr && !instruction.CanFail() &&
           environment_.evaluators[instruction.placement.device]->TakesWaves();
  }

  // Returns whether an instruction that is in no wave may go before the open ones. Larger work
  // on the host stays behind them, so that it overlaps with the device's.
  bool MayGoFirst(const Instruction& instruction) const {
    if (instruction.CanFail() || std::holds_alternative<Store>(instruction.action)) return false;
    if (const auto* load = std::get_if<Load>(&instruction.action)) {
      const auto found = updating_waves_.find(load->variable.get());
      return found == updating_waves_.end() || found->second < closed_;
    }
    const bool is_transfer = std::holds_alternative<Transfer>(instruction.action);
    if (is_transfer && instruction.placement.device == kHost) return false;
    const auto is_small = [&](int output) {
      return NumElements(program_.buffers[output].type->shape) <= kMaxSmallElements;
    };
    if (!is_transfer &&
        (Updates(instruction) || !std::ranges::all_of(instruction.outputs, is_small)))
      return false;
    return std::ranges::all_of(instruction.inputs, [&](const Operand& input) {
      return facts_[input.buffer].made.wave < closed_ &&
             (is_transfer || input.view.layout.size() <= kMaxSmallElements);
    });
  }

  bool Updates(const Instruction& instruction) const {
    return std::ranges::any_of(instruction.outputs,
                               [&](int output) { return facts_[output].stored_in != nullptr; });
  }

  void Add(Instruction instruction) {
    Place place;
    for (const Operand& input : instruction.inputs)
      place = std::max(place, facts_[input.buffer].made);
    if (place.wave < closed_ || !Continues(instruction, place))
      place = StartChain(instruction, place.wave + 1);
    for (const Operand& input : instruction.inputs)
      facts_[input.buffer].last_read = std::max(facts_[input.buffer].last_read, place.wave);
    for (int output : instruction.outputs) {
      facts_[output].made = place;
      if (const Variable* variable = facts_[output].stored_in)
        updating_waves_[variable] = place.wave;
    }
    wave(place.wave).chains[place.chain].push_back(std::move(instruction));
    if (open_.size() > kMaxOpenWaves) Close(1);
  }

  // Returns whether the chain at `place`, which makes the last of the instruction's inputs, would
  // have one of the forms of ir::Chain with it.
  bool Continues(const Instruction& next, const Place& place) {
    const Wave& host = wave(place.wave);
    if (host.updates || Updates(next) || !Suits(host, next)) return false;
    const Chain& chain = host.chains[place.chain];
    size_t arguments = CountArguments(next);
    for (const Instruction& member : chain) arguments += CountArguments(member);
    if (arguments > kMaxChainArguments) return false;
    bool reads_first = false;
    for (const Operand& input : next.inputs) {
      const Place& made = facts_[input.buffer].made;
      if (made.wave == place.wave && (made != place || !program_.IsWhole(input))) return false;
      reads_first |= std::ranges::count(chain[0].outputs, input.buffer) > 0;
    }
    if (const auto* copy = next.As<ir::Copy>()) {
      int64_t covered = 0;
      for (const Layout& window : copy->windows) covered += window.size();
      return chain.size() == 1 && IsElementwise(chain[0]) &&
             covered == NumElements(program_.buffers[next.outputs[0]].type->shape);
    }
    if (IsReduction(next)) {
      if (!reads_first || !IsElementwise(chain[0])) return false;
      return chain.size() == 1 ||
             (IsReduction(chain.back()) &&
              chain.back().inputs[0].view.layout.shape == next.inputs[0].view.layout.shape);
    }
    const auto reduction = std::ranges::find_if(chain, IsReduction);
    return reduction != chain.end() && IsElementwise(next) &&
           (!reads_first || reduction == chain.begin()) &&
           next.inputs[0].view.layout.size() ==
               NumElements(program_.buffers[reduction->outputs[0]].type->shape);
  }

  static bool Suits(const Wave& wave, const Instruction& instruction) {
    return wave.device == instruction.placement.device && wave.guard == instruction.guard;
  }

  Place StartChain(const Instruction& instruction, int earliest) {
    const bool updates = Updates(instruction);
    const bool shares = SharesLaunches(instruction);
    const int device = instruction.placement.device;
    int64_t growth = 0;
    for (int output : instruction.outputs) growth += BytesOf(output);
    // It can write over an input only after that input's other readers. For a small value
    // that is no variable's, that is not worth a later wave.
    for (const Operand& input : instruction.inputs) {
      if (!MayOverwrite(instruction, input)) continue;
      growth = std::max<int64_t>(growth - BytesOf(input.buffer), 0);
      if (updates || input.view.layout.size() > kMaxSmallElements)
        earliest = std::max(earliest, facts_[input.buffer].last_read + 1);
    }
    const auto has_room = [&](const Wave& wave) {
      return shares && wave.takes_more && Suits(wave, instruction) && wave.updates == updates &&
             wave.chains.size() < kMaxChains &&
             wave.total_growth + growth - std::max(wave.largest_growth, growth) <=
                 environment_.devices[device].memory_bytes / kMemoryDivisor;
    };
    int number = std::max({earliest, closed_, updates ? end() - 1 : 0});
    while (number < end() && !has_room(wave(number))) ++number;
    if (number == end()) open_.push_back({device, instruction.guard, updates, shares});
    Wave& chosen = wave(number);
    chosen.total_growth += growth;
    chosen.largest_growth = std::max(chosen.largest_growth, growth);
    chosen.chains.emplace_back();
    return {number, static_cast<int>(chosen.chains.size()) - 1};
  }

  bool MayOverwrite(const Instruction& instruction, const Operand& input) const {
    const auto* matmul = instruction.As<ir::MatMul>();
    const bool is_addend =
        matmul != nullptr && matmul->epilogue.addend && &input == &instruction.inputs.back();
    return (is_addend || instruction.map() != nullptr) && reads_left_[input.buffer] == 0 &&
           program_.IsWhole(input) && BytesOf(input.buffer) == BytesOf(instruction.outputs[0]);
  }

  int64_t BytesOf(int buffer) const {
    const TensorType& type = *program_.buffers[buffer].type;
    return NumElements(type.shape) * SizeOf(type.dtype);
  }

  // Emits the first `count` open waves.
  void Close(size_t count) {
    for (; count > 0; --count, ++closed_) {
      Bond bond = Bond::kNone;
      for (Chain& chain : open_.front().chains) {
        for (Instruction& member : chain)
          Emit(std::move(member), std::exchange(bond, Bond::kChain));
        bond = Bond::kWave;
      }
      open_.pop_front();
    }
  }

  void Emit(Instruction instruction, Bond bond) {
    program_.instructions.push_back(std::move(instruction));
    bonds_.push_back(bond);
  }

  Program& program_;
  const Environment& environment_;
  std::vector<int> reads_left_;  // This counts each buffer's readers that are yet to be visited.
  std::vector<Facts> facts_;
  absl::flat_hash_map<const Variable*, int> updating_waves_;  // This has the latest of each.
  std::deque<Wave> open_;
  int closed_ = 0;
  std::vector<Bond> bonds_;
};

}  // namespace

std::vector<Bond> FormWaves(Program& program, const Environment& environment) {
  return WaveFormer(program, environment).Run();
}

}  // namespace tensorweir
