// Builds a program, with constant folding and common-subexpression elimination on the way in.
#pragma once

#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/compiler/ir/environment.h"
#include "core/compiler/ir/program.h"

namespace tensorweir {

// Appends instructions to a program, and optimizes each primitive as it is emitted. Doing that at
// once lets the shapes of later nodes depend on the results.
class ProgramBuilder final : public Emitter {
 public:
  ProgramBuilder(Program& program, const Environment& environment, const Optimizations& enabled)
      : program_(program), environment_(environment), enabled_(enabled) {}

  // Sets the node and the requested device that the next instructions belong to.
  void WorkFor(const Node* node, const Placement& placement = {}) {
    node_ = node;
    placement_ = placement;
    awaits_check_ = false;
  }
  const Node* node() const { return node_; }
  const Placement& placement() const { return placement_; }
  int guard() const { return guard_; }
  void set_guard(int guard) { guard_ = guard; }
  // Returns the first failure of an Emit since the last call.
  absl::Status TakeStatus() { return std::exchange(status_, absl::OkStatus()); }

  Array Constant(Tensor value) override;
  std::vector<Array> Emit(ir::Primitive primitive, std::vector<Array> inputs,
                          std::vector<TensorType> outputs) override;

  int AddBuffer(BufferDef buffer);
  // Returns the whole of a buffer, which must have a type.
  Array ArrayOf(int buffer);
  Array ArrayOf(const Operand& operand) {
    return ArrayOf(operand.buffer).WithLayout(operand.view.layout);
  }
  // Adds an instruction as it is, with a new buffer for each of `outputs`, and returns those.
  std::vector<int> Append(Instruction instruction,
                          std::span<const std::optional<TensorType>> outputs);
  // Returns the array as a whole buffer, and emits a copy if it is not one.
  Operand Whole(const Array& array);

  bool IsConstant(const Array& array) const { return program_.buffers[array.buffer].is_constant(); }
  // Returns the elements of an array for which IsConstant holds.
  absl::StatusOr<Tensor> ValueOf(const Array& array);

 private:
  std::optional<Array> Simplify(const Instruction& instruction,
                                const std::vector<Array>& inputs) const;
  // Returns the parts of a view of complex numbers, if this program joined them.
  std::optional<std::vector<Array>> FindParts(const Array& numbers) const;
  // Returns a number that the instruction's results are below, if they are positions.
  std::optional<int64_t> BoundOf(const Instruction& instruction) const;
  bool AlwaysPasses(const Instruction& instruction) const;
  std::optional<std::vector<Array>> FoldConstants(const Instruction& instruction,
                                                  const std::vector<TensorType>& outputs);
  const Instruction* FindEqual(size_t hash, const Instruction& instruction,
                               const std::vector<TensorType>& outputs) const;
  absl::StatusOr<std::vector<Tensor>> RunNow(const ir::Call& call,
                                             const std::vector<Operand>& inputs);
  std::vector<Array> ArraysOf(const std::vector<int>& buffers);

  Program& program_;
  const Environment& environment_;
  const Optimizations enabled_;
  const Node* node_ = nullptr;
  Placement placement_;
  int guard_ = kAlways;
  // This is set once the node has a check that is left to the run. What follows may rely on the
  // check, and so gets no constant folding.
  bool awaits_check_ = false;
  absl::Status status_;
  int64_t folded_bytes_ = 0;
  absl::flat_hash_map<std::pair<DType, std::string>, int> small_constants_;
  absl::flat_hash_map<int, int64_t> bounds_;  // This has the result of BoundOf, by buffer.
  absl::flat_hash_map<int, std::vector<Array>> parts_;  // This has what each JoinComplex joined.
  absl::flat_hash_map<size_t, int> by_hash_;  // This finds the latest primitive with each hash.
};

inline Operand OperandOf(const Array& array) { return {array.buffer, {array.dtype, array.layout}}; }

// Describes a primitive and its operands as a back end takes them.
ir::Call MakeCall(const ir::Primitive& primitive, std::span<const Operand> inputs,
                  std::span<const TensorType> outputs);

}  // namespace tensorweir
