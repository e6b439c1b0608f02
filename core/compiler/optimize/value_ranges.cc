#include "core/compiler/optimize/value_ranges.h"

#include <algorithm>
#include <cmath>

namespace tensorweir {
namespace {

// Padding an image takes five.
constexpr size_t kMaxCopyInputs = 5;
// Constant folding widens no more quantized weights than this.
constexpr int64_t kMaxScannedElements = 64 << 10;

IntegerRange RangeOf(double low, double high) {
  return {low, high, std::max(high, 0.0) - std::min(low, 0.0) <= UINT8_MAX};
}

std::optional<IntegerRange> ScanIntegers(const Tensor& constant) {
  if (constant.size() == 0 || constant.size() > kMaxScannedElements) return std::nullopt;
  return VisitPlain(constant.dtype(), [&]<typename T>(T) -> std::optional<IntegerRange> {
    if constexpr (std::is_same_v<T, float> || std::is_same_v<T, int8_t> ||
                  std::is_same_v<T, uint8_t>) {
      int low = INT16_MAX;
      int high = INT16_MIN;
      for (const float element : constant.elements<T>()) {
        if (!(std::abs(element) <= INT16_MAX)) return std::nullopt;
        const auto integer = static_cast<int>(element);
        if (static_cast<float>(integer) != element) return std::nullopt;
        low = std::min(low, integer);
        high = std::max(high, integer);
      }
      return RangeOf(low, high);
    }
    return std::nullopt;
  });
}

}  // namespace

std::optional<ir::Fn> OnlyFunctionOf(const Instruction& instruction) {
  const ir::Map* map = instruction.map();
  if (map == nullptr || map->row_length != 0 || instruction.outputs.size() != 1 ||
      map->program.size() > instruction.inputs.size() + 1)
    return std::nullopt;
  return map->program.back().fn;
}

ValueRanges::ValueRanges(const Program& program)
    : program_(program), definers_(program.buffers.size()) {
  for (const Instruction& instruction : program.instructions) {
    for (int output : instruction.outputs) definers_[output] = &instruction;
  }
}

const Instruction* ValueRanges::DefinerOf(int buffer) const {
  return buffer < std::ssize(definers_) ? definers_[buffer] : nullptr;
}

std::optional<IntegerRange> ValueRanges::IntegersIn(int buffer, int depth) const {
  const BufferDef& def = program_.buffers[buffer];
  if (def.constant.tensor) {
    if (const auto scanned = ScanIntegers(def.constant.tensor)) return scanned;
  }
  const DType dtype = def.type->dtype;
  if (dtype == DType::kInt8) return RangeOf(INT8_MIN, INT8_MAX);
  if (dtype == DType::kUint8) return RangeOf(0, UINT8_MAX);
  const Instruction* definer = DefinerOf(buffer);
  if (dtype != DType::kFloat32 || definer == nullptr || depth == 0) return std::nullopt;
  if (definer->Is<ir::Copy>()) return IntegersInCopy(*definer, depth);
  const std::optional<ir::Fn> fn = OnlyFunctionOf(*definer);
  if (fn != ir::Fn::kInput && fn != ir::Fn::kCast && fn != ir::Fn::kSub) return std::nullopt;
  const auto x = IntegersIn(definer->inputs[0].buffer, depth - 1);
  if (!x || fn != ir::Fn::kSub) return x;
  const auto zero = IntegersIn(definer->inputs[1].buffer, depth - 1);
  if (!zero) return std::nullopt;
  IntegerRange centered = RangeOf(x->low - zero->high, x->high - zero->low);
  centered.fits_byte |= definer->inputs[1].view.layout.IsUniform() &&
                        std::max(x->high, zero->high) - std::min(x->low, zero->low) <= UINT8_MAX;
  return centered;
}

std::optional<IntegerRange> ValueRanges::IntegersInCopy(const Instruction& copy, int depth) const {
  if (copy.inputs.size() > kMaxCopyInputs) return std::nullopt;
  IntegerRange all = RangeOf(0, 0);
  for (const Operand& input : copy.inputs) {
    const auto part = IntegersIn(input.buffer, depth - 1);
    if (!part) return std::nullopt;
    if (all.low == 0 && all.high == 0) {
      all = {std::min(part->low, 0.0), std::max(part->high, 0.0), part->fits_byte};
    } else if (part->low != 0 || part->high != 0) {
      all = RangeOf(std::min(all.low, part->low), std::max(all.high, part->high));
    }
  }
  return all;
}

bool ValueRanges::FitsBfloat16(int buffer, int depth) const {
  constexpr double kLargestInteger = 256;
  if (program_.buffers[buffer].type->dtype == DType::kBfloat16) return true;
  if (const auto range = IntegersIn(buffer, depth))
    return std::max(-range->low, range->high) <= kLargestInteger;
  const Instruction* definer = DefinerOf(buffer);
  if (definer == nullptr || depth == 0 || program_.buffers[buffer].type->dtype != DType::kFloat32)
    return false;
  const std::optional<ir::Fn> fn = OnlyFunctionOf(*definer);
  const bool moves = fn == ir::Fn::kInput || fn == ir::Fn::kCast ||
                     (definer->Is<ir::Copy>() && definer->inputs.size() <= kMaxCopyInputs);
  return moves && std::ranges::all_of(definer->inputs, [&](const Operand& input) {
           return FitsBfloat16(input.buffer, depth - 1);
         });
}

}  // namespace tensorweir
