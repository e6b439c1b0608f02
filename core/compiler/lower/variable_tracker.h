// Turns the reads and writes of variables into SSA values, with a Load or Store where needed.
#pragma once

#include <memory>
#include <optional>

#include "absl/container/node_hash_map.h"
#include "core/compiler/ir/program_builder.h"

namespace tensorweir {

// Follows each variable through a program as it is built. A read becomes the array that was last
// written or loaded, so the passes that follow see plain data flow.
class VariableTracker {
 public:
  VariableTracker(Program& program, ProgramBuilder& builder)
      : program_(program), builder_(builder) {}

  // Returns false once a step that is lowered only at run time may have written the variable.
  bool IsTracked(const std::shared_ptr<Variable>& variable) { return Touch(variable).tracked; }

  // These three require IsTracked. The type is absent while the variable is uninitialised.
  const std::optional<TensorType>& Type(const std::shared_ptr<Variable>& variable) {
    return Touch(variable).type;
  }
  absl::StatusOr<Array> Read(const std::shared_ptr<Variable>& variable, DType dtype);
  void Write(const std::shared_ptr<Variable>& variable, const Array& value);

  void Uninitialize(const std::shared_ptr<Variable>& variable);

  // Notes that a run-time step uses the variable, so that the plan locks it.
  void MarkEscaped(const std::shared_ptr<Variable>& variable, bool may_write);
  // Does the same for a handle that cannot be traced, which may be to any variable that has escaped
  // so far.
  void MarkUntracedEscaped(bool may_write);

  // Marks the variables that may have been written by now, so that a run that fails restores them.
  void RollBackWritesSoFar();

 private:
  struct State {
    size_t use;  // This is its position in Program::variables.
    bool tracked = true;
    bool escaped = false;
    std::optional<TensorType> type;
    std::optional<Array> value;
  };

  State& Touch(const std::shared_ptr<Variable>& variable);
  void NoteWrite(const State& state);

  Program& program_;
  ProgramBuilder& builder_;
  absl::node_hash_map<const Variable*, State> states_;
  std::vector<std::shared_ptr<Variable>> escaped_for_reading_;
  std::vector<size_t> written_;  // RollBackWritesSoFar has yet to mark these uses.
};

}  // namespace tensorweir
