#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/compiler/program_builder.h"
#include "core/compiler/variable_tracker.h"

namespace tensorweir {

// What the compiler knows of an edge. One of the last three is set.
struct Symbol {
  DType dtype = DType::kInvalid;
  PartialShape shape;
  std::optional<Array> array;          // A tensor whose shape is known.
  std::shared_ptr<Variable> variable;  // A handle to a known variable.
  int opaque = -1;                     // The buffer of anything else.

  static Symbol Of(const Array& array) { return {array.dtype, array.shape(), array}; }
  static Symbol Of(std::shared_ptr<Variable> variable) {
    return {DType::kResource, Dims{}, {}, std::move(variable)};
  }
};

// Checks and lowers one node at a time. A node whose shapes cannot be known yet becomes a Dynamic
// instruction, which comes back here at run time.
class NodeLowerer final : private Lowering {
 public:
  NodeLowerer(Program& program, Environment& environment)
      : program_(program),
        environment_(environment),
        builder_(program, environment),
        variables_(program, builder_) {}

  absl::StatusOr<std::vector<Symbol>> Lower(const Node& node, std::vector<Symbol> inputs);

  // Adds an argument to the program.
  Symbol Argument(std::optional<TensorType> type);
  Symbol Constant(Tensor value) { return Symbol::Of(builder_.Constant(std::move(value))); }
  absl::Status AddResult(const Symbol& symbol);

 private:
  absl::Status LowerCurrent();
  // Fills infos_, and says whether enough is known to lower the node now.
  absl::StatusOr<bool> DescribeInputs();
  void Defer();
  absl::Status CheckOutputs() const;
  Operand AsOperand(const Symbol& symbol);

  const Node& node() const override { return *node_; }
  Emitter& emitter() override { return builder_; }
  Array input(int i) const override { return *inputs_[i].array; }
  const Tensor& constant(int i) const override { return infos_[i].constant; }
  const TensorInfo& inferred(int output) const override { return inferred_[output]; }
  absl::Status Set(Array value, int output) override;
  absl::Status SetVariable(std::string_view container, std::string_view name) override;
  std::optional<TensorType> VariableType(int input) override;
  absl::StatusOr<Array> Read(int input, DType dtype) override;
  void Write(int input, const Array& value) override;
  std::vector<Array> RunOnHost(HostFunction function, std::vector<Array> inputs,
                               std::vector<TensorType> outputs) override;
  std::shared_ptr<Object> State(absl::FunctionRef<std::shared_ptr<Object>()> create) override;

  Program& program_;
  Environment& environment_;
  ProgramBuilder builder_;
  VariableTracker variables_;

  // The node being lowered.
  const Node* node_ = nullptr;
  std::vector<Symbol> inputs_;
  std::vector<TensorInfo> infos_;
  std::vector<TensorInfo> inferred_;
  std::vector<Symbol> outputs_;
};

}  // namespace tensorweir
