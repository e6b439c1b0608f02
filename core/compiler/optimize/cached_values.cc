// Finds what stays the same from run to run, or from iteration to iteration, and gives it plans of
// its own.
#include "core/compiler/optimize/cached_values.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/compiler/ir/program_builder.h"
#include "core/compiler/ir/weight_cache.h"
#include "core/compiler/schedule/schedule.h"

namespace tensorweir {
namespace {

// This limit keeps the passes linear.
constexpr size_t kMaxInstructions = 64;
// Constant folding gives each plan small constants of its own, so keys spell out their contents.
constexpr int64_t kMaxSpelledBytes = 64 << 10;
// Below this, looking a value up takes as long as computing it.
constexpr double kMinHoistedCost = 5000;
// Hoisted values are all held at once.
constexpr int64_t kMaxHoistedBytes = int64_t{256} << 20;

// Fewer bytes of weights than this may stay in the processor's caches, where decoding would cost
// more than it saves.
constexpr int64_t kMinCompressedBytes = int64_t{64} << 20;

// Collects the instructions behind one buffer, as a program whose arguments are the values that no
// primitive makes.
class Extract {
 public:
  Extract(const Program& whole, const std::vector<int>& definers)
      : whole_(whole), definers_(definers) {}

  // Returns the buffer's number in the extract, or -1 if the extract would be too long.
  int Add(int buffer) {
    if (const auto found = numbers_.find(buffer); found != numbers_.end()) return found->second;
    const BufferDef& def = whole_.buffers[buffer];
    if (def.is_constant()) return AddConstant(buffer);
    if (definers_[buffer] < 0) return AddArgument(buffer);
    Instruction instruction = whole_.instructions[definers_[buffer]];
    if (const auto* load = std::get_if<Load>(&instruction.action)) {
      absl::StrAppend(&key_.leaves, "v", *def.type);
      variable_ids_.push_back(load->variable->id());
      lender_ = load->variable->lender();
    }
    if (instruction.primitive() == nullptr) return AddArgument(buffer);
    if (++visited_ > kMaxInstructions) return -1;
    for (Operand& input : instruction.inputs) {
      input.buffer = Add(input.buffer);
      if (input.buffer < 0) return -1;
    }
    for (const Operand& input : instruction.inputs) key_.sources.push_back(input.buffer);
    key_.calls.push_back(MakeCall(*instruction.primitive(), instruction.inputs, {&*def.type, 1}));
    key_.sources.push_back(instruction.placement.device);
    instruction.guard = kAlways;
    instruction.outputs = {Number(buffer)};
    return part_.instructions.emplace_back(std::move(instruction)).outputs[0];
  }

  // Keeping a value must not take much more memory than what it is made from would in float32, or
  // in the value's own type if that is wider.
  bool IsWorthKeeping(const TensorType& type) const {
    const int64_t size = SizeOf(type.dtype);
    return NumElements(type.shape) * size <= 2 * leaf_elements_ * std::max<int64_t>(size, 4);
  }

  double cost() const {
    double sum = 0;
    for (const ir::Call& call : key_.calls) sum += ir::EstimateCost(call);
    return sum;
  }

  // A base's owner pays for the packed forms of its matrices, which all its adapters share. Any
  // other value may be one of as many as a borrower cares to ask for, so that one pays.
  Account* Payer() const {
    if (lender_ == nullptr || key_.calls.size() != 1 ||
        !std::holds_alternative<ir::Pack>(key_.calls[0].primitive))
      return nullptr;
    const Layout whole = inputs_[0].view.layout;
    const Layout& packed = key_.calls[0].inputs[0].layout;
    return whole.rank() == 2 && (packed == whole || packed == whole.Permute(Dims{1, 0})) ? lender_
                                                                                         : nullptr;
  }

  // All the arguments must be variables.
  std::shared_ptr<WeightCache> FindCache() {
    return WeightCache::For(std::move(key_), variable_ids_);
  }

  absl::StatusOr<Instruction> Replace(const Instruction& root, std::shared_ptr<WeightCache> cache,
                                      const Environment& environment) {
    const TensorType& type = *part_.buffers.back().type;
    part_.results = {
        {part_.instructions.back().outputs[0], {type.dtype, Layout::Dense(type.shape)}}};
    auto plan = std::make_shared<Plan>();
    RETURN_IF_ERROR(Schedule(part_, environment, *plan));
    Instruction cached = root;
    cached.action = CachedValue{std::move(plan), std::move(cache)};
    cached.inputs = std::move(inputs_);
    return cached;
  }

 private:
  int AddArgument(int buffer) {
    const TensorType& type = *whole_.buffers[buffer].type;
    inputs_.push_back({buffer, {type.dtype, Layout::Dense(type.shape)}});
    return part_.arguments.emplace_back(AddLeaf(buffer));
  }

  int AddConstant(int buffer) {
    const Tensor& value = whole_.buffers[buffer].constant.tensor;
    absl::StrAppend(&key_.leaves, "c", value.type());
    if (value.byte_size() <= kMaxSpelledBytes) {
      key_.leaves.append(value.bytes());
    } else {
      absl::StrAppend(&key_.leaves, absl::Hex(key_.constants.emplace_back(value).data()), ";");
    }
    return AddLeaf(buffer);
  }

  int AddLeaf(int buffer) {
    leaf_elements_ += NumElements(whole_.buffers[buffer].type->shape);
    const int number = Number(buffer);
    absl::StrAppend(&key_.leaves, number, ";");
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
  WeightCache::CacheKey key_;
  std::vector<int64_t> variable_ids_;
  Account* lender_ = nullptr;
  std::vector<Operand> inputs_;
  size_t visited_ = 0;
  int64_t leaf_elements_ = 0;
};

// Marks the buffers that are made from those that `is_source` accepts and from variables that the
// program does not write, by instructions that `carries` accepts.
std::vector<bool> FindUnchanging(const Program& program,
                                 absl::FunctionRef<bool(const BufferDef&)> is_source,
                                 absl::FunctionRef<bool(const Instruction&)> carries) {
  absl::flat_hash_set<const Variable*> written;
  for (const VariableUse& use : program.variables) {
    if (use.writes) written.insert(use.variable.get());
  }
  std::vector<bool> unchanging;
  for (const BufferDef& buffer : program.buffers) unchanging.push_back(is_source(buffer));
  for (const Instruction& instruction : program.instructions) {
    if (const auto* load = std::get_if<Load>(&instruction.action)) {
      unchanging[instruction.outputs[0]] = !written.contains(load->variable.get());
    } else if (instruction.outputs.size() == 1 && carries(instruction)) {
      unchanging[instruction.outputs[0]] = std::ranges::all_of(
          instruction.inputs, [&](const Operand& input) { return unchanging[input.buffer]; });
    }
  }
  return unchanging;
}

// Gives the cached values that are packed weights the kernels that would compress them.
void OfferCompression(Program& program, const std::vector<int>& definers,
                      const Environment& environment) {
  int64_t cached_bytes = 0;
  for (const Instruction& instruction : program.instructions) {
    if (!std::holds_alternative<CachedValue>(instruction.action)) continue;
    const TensorType& type = *program.buffers[instruction.outputs[0]].type;
    cached_bytes += NumElements(type.shape) * SizeOf(type.dtype);
  }
  if (cached_bytes < kMinCompressedBytes) return;
  for (const Instruction& instruction : program.instructions) {
    const auto* matmul = instruction.As<ir::MatMul>();
    if (matmul == nullptr || matmul->packed_columns == 0) continue;
    const int definer = definers[instruction.inputs[1].buffer];
    if (definer < 0) continue;
    auto* cached = std::get_if<CachedValue>(&program.instructions[definer].action);
    if (cached == nullptr) continue;
    const TensorType& result = *program.buffers[instruction.outputs[0]].type;
    cached->compression = environment.evaluators[instruction.placement.device]->BindCompression(
        MakeCall(*matmul, instruction.inputs, {&result, 1}));
  }
}

}  // namespace

std::vector<bool> FindInvariant(const Program& program) {
  return FindUnchanging(
      program,
      [](const BufferDef& buffer) { return buffer.constant.tensor || buffer.is_invariant; },
      [](const Instruction& instruction) {
        return std::holds_alternative<CachedValue>(instruction.action) ||
               (instruction.primitive() != nullptr && !instruction.CanFail());
      });
}

std::vector<bool> FindConstantAcrossRuns(const Program& program) {
  return FindUnchanging(
      program, [](const BufferDef& buffer) { return static_cast<bool>(buffer.constant.tensor); },
      [](const Instruction& instruction) {
        return instruction.Is<ir::Map>() || instruction.Is<ir::Copy>() ||
               instruction.Is<ir::Pack>() || instruction.Is<ir::ReduceColumns>();
      });
}

absl::Status HoistInvariants(Program& program, const Environment& environment) {
  const std::vector<bool> invariant = FindInvariant(program);
  std::vector<int> definers(program.buffers.size(), -1);
  std::vector<bool> is_needed(program.buffers.size());  // What stays in the loop reads these.
  for (int i = 0; i < std::ssize(program.instructions); ++i) {
    const Instruction& instruction = program.instructions[i];
    for (int output : instruction.outputs) definers[output] = i;
    if (instruction.outputs.size() == 1 && invariant[instruction.outputs[0]]) continue;
    for (const Operand& input : instruction.inputs) is_needed[input.buffer] = true;
  }
  for (const Operand& result : program.results) is_needed[result.buffer] = true;
  int64_t room = kMaxHoistedBytes;
  // This goes backwards, so that an instruction that stays can mark its inputs as needed.
  for (Instruction& root : std::views::reverse(program.instructions)) {
    if (root.primitive() == nullptr || root.outputs.size() != 1) continue;
    const int buffer = root.outputs[0];
    if (!invariant[buffer] || !is_needed[buffer]) continue;
    Extract extract(program, definers);
    const TensorType& type = *program.buffers[buffer].type;
    const int64_t bytes = NumElements(type.shape) * SizeOf(type.dtype);
    if (bytes <= room && extract.Add(buffer) >= 0 && extract.cost() >= kMinHoistedCost &&
        extract.IsWorthKeeping(type)) {
      room -= bytes;
      ASSIGN_OR_RETURN(root, extract.Replace(root, nullptr, environment));
    } else {
      for (const Operand& input : root.inputs) is_needed[input.buffer] = true;
    }
  }
  return absl::OkStatus();
}

absl::Status CacheWeights(Program& program, const Environment& environment) {
  std::vector<bool> pending = FindConstantAcrossRuns(program);
  std::vector<int> definers(program.buffers.size(), -1);
  std::vector<std::pair<int, Instruction>> replacements;
  for (int i = 0; i < std::ssize(program.instructions); ++i) {
    const Instruction& instruction = program.instructions[i];
    for (int output : instruction.outputs) definers[output] = i;
    if (!instruction.IsMatMul() && !instruction.Is<ir::Convolution>()) continue;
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
      Account* const payer = extract.Payer();
      ASSIGN_OR_RETURN(Instruction cached, extract.Replace(program.instructions[definer],
                                                           extract.FindCache(), environment));
      std::get<CachedValue>(cached.action).payer = payer;
      replacements.emplace_back(definer, std::move(cached));
    }
  }
  for (auto& [position, cached] : replacements) program.instructions[position] = std::move(cached);
  OfferCompression(program, definers, environment);
  return absl::OkStatus();
}

}  // namespace tensorweir
