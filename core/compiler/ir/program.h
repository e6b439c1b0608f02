// The compiler's intermediate representation: a list of instructions in SSA form. Each defines new
// buffers and overwrites none, so only instructions with an effect have an order of their own.
#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "core/compiler/ir/dynamic_region.h"
#include "core/compiler/ir/placement.h"
#include "core/graph/node.h"
#include "core/ops/support/lowering.h"
#include "core/tensor/variable.h"

namespace tensorweir {

// A guard is a numbered condition, decided as the run goes. What it guards is skipped, or dead,
// unless it holds.
inline constexpr int kAlways = 0;
inline constexpr int kNever = 1;

struct BufferDef {
  // The type is absent if nothing is assumed, as for an object or a tensor of unknown shape.
  std::optional<TensorType> type;
  Value constant;  // This is set if the value is known at compile time.
  // An argument was in this memory in the run that asked for the plan. Null stands for the host.
  const DeviceMemory* resides = nullptr;
  // This is the shape of the first node output that covers the whole buffer. A kernel may have been
  // given a simpler one.
  std::optional<Dims> node_shape = std::nullopt;
  // This marks an argument of a loop's body or condition that has been the same in each iteration.
  bool is_invariant = false;

  bool is_constant() const { return constant.tensor || constant.object != nullptr; }
};

// Only a primitive takes any view. Everything else takes a whole buffer, under the view's shape.
struct Operand {
  int buffer = -1;
  View view;
  int guard = kAlways;  // Only results, and steps that take dead values, use this.

  bool operator==(const Operand&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Operand& operand) {
    return H::combine(std::move(hash), operand.buffer, operand.view);
  }
};

struct Load {
  std::shared_ptr<Variable> variable;
};
// Without an input, it leaves the variable uninitialised.
struct Store {
  std::shared_ptr<Variable> variable;
};
struct Host {
  HostFunction function;
  bool may_be_dead = false;       // If set, it may leave outputs unset.
  bool is_long = false;           // If set, its time depends on more than the size of its inputs.
  DTypeSet reads = kTensorTypes;  // Tensors of other types are only passed on.
  double steps = 0;               // This is as in Lowering::Compute.
};
// Makes one of two guards hold: `if_true` if the input is live and, with `by_value`, true as well.
struct Decide {
  int if_false;
  int if_true;
  bool by_value;
};
// Checks, lowers and runs the instruction's node at run time, once its inputs' shapes are known.
struct Dynamic {
  // If set, this takes the node's place, and its arguments and results are the instruction's.
  std::shared_ptr<const DynamicRegion> region;
};
// Gives its input in the memory of the instruction's device, where it may be already. Further
// inputs are values that the host will need later, and which come along so as to share the wait.
struct Transfer {};

class WeightCache;
struct Plan;
// Gives what `plan` makes of the inputs, and runs it only if they have changed since the last time.
struct CachedValue {
  std::shared_ptr<const Plan> plan;
  std::shared_ptr<WeightCache> cache;  // Null if the value is kept only until its loop ends.
  Account* payer = nullptr;            // Null if the session's owner pays for the value.
  // If set, this plan would be faster once the kernel had compressed the value.
  std::shared_ptr<const ir::Kernel> compression = nullptr;
};

struct Instruction {
  std::variant<ir::Primitive, Load, Store, Host, Decide, Dynamic, CachedValue, Transfer> action;
  std::vector<Operand> inputs;
  std::vector<int> outputs;
  const Node* node = nullptr;  // Errors name this node.
  // Until Place has run, this is the node's requested device. It stays so for a step that runs
  // other plans, whose nodes inherit it.
  Placement placement;
  int guard = kAlways;
  std::vector<const Node*> absorbed;  // It does the work of these nodes too. They may repeat.

  const ir::Primitive* primitive() const { return std::get_if<ir::Primitive>(&action); }
  // Returns its primitive if that is of this kind, and else null.
  template <typename Kind>
  const Kind* As() const {
    return std::get_if<Kind>(primitive());
  }
  template <typename Kind>
  bool Is() const {
    return As<Kind>() != nullptr;
  }
  const ir::Map* map() const { return As<ir::Map>(); }
  // Returns whether it is a float32 matmul or depthwise convolution. Its first two inputs are then
  // multiplied, and the rest are for an ir::Epilogue.
  bool IsMatMul() const {
    return (Is<ir::MatMul>() || Is<ir::Depthwise>()) && inputs[0].view.dtype == DType::kFloat32;
  }
  // Returns whether some data make it fail. Any step can run out of memory.
  bool CanFail() const {
    if (primitive() != nullptr) return ir::CanFail(*primitive());
    return !std::holds_alternative<Load>(action) && !std::holds_alternative<Store>(action) &&
           !std::holds_alternative<Transfer>(action);
  }
  bool ReadsOnHost(const Operand& input) const {
    if (const auto* decide = std::get_if<Decide>(&action)) return decide->by_value;
    const auto* host = std::get_if<Host>(&action);
    return host != nullptr && host->reads.contains(input.view.dtype);
  }
  // Returns the device on which it needs `input`, which may be kAnyDevice.
  int DeviceFor(const Operand& input) const {
    if (primitive() != nullptr) return placement.device;
    if (std::holds_alternative<Store>(action))
      return kFloatTypes.contains(input.view.dtype) ? placement.device : kAnyDevice;
    return ReadsOnHost(input) ? kHost : kAnyDevice;
  }
};

struct VariableUse {
  std::shared_ptr<Variable> variable;
  bool writes = false;
  // The variable had this type at compile time. It is absent if the variable was uninitialised.
  std::optional<TensorType> assumed;
  // If set, it may be written before a check of a training step, so a failure must undo the write.
  bool rolls_back = false;
};

// Says what became of a program's long loops that could be unrolled.
enum class Unrolling : uint8_t { kNoLoop, kDone, kDeferred };

struct Program {
  std::vector<BufferDef> buffers;
  std::vector<Instruction> instructions;
  std::vector<int> arguments;
  std::vector<Operand> results;
  // This is set for a request's own program, whose results leave the server. Each of them then has
  // its node in `result_nodes`.
  bool results_to_host = false;
  std::vector<const Node*> result_nodes;
  std::vector<NodePlacement> nodes;  // This lists each lowered node with its requested device.
  std::vector<VariableUse> variables;
  bool checks_updates = false;  // This is as in Request.
  int guard_count = kNever + 1;
  int region_depth = 0;  // This is the depth of the DynamicRegion that it is made for, if any.
  Unrolling unrolling = Unrolling::kNoLoop;

  // Returns, for each buffer, how many operands and results name it.
  std::vector<int> CountReads() const {
    std::vector<int> reads(buffers.size());
    for (const Operand& result : results) ++reads[result.buffer];
    for (const Instruction& instruction : instructions) {
      for (const Operand& input : instruction.inputs) ++reads[input.buffer];
    }
    return reads;
  }
  // Returns whether `operand` is all of its buffer, in order.
  bool IsWhole(const Operand& operand) const {
    const Layout& layout = operand.view.layout;
    return layout.offset == 0 && layout.IsDense() &&
           layout.size() == NumElements(buffers[operand.buffer].type->shape);
  }
};

}  // namespace tensorweir
