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

  // False once a step that is lowered only at run time may have written the variable.
  bool IsTracked(const std::shared_ptr<Variable>& variable) { return Touch(variable).tracked; }

  // These need IsTracked. The type is absent while the variable is uninitialised.
  const std::optional<TensorType>& Type(const std::shared_ptr<Variable>& variable) {
    return Touch(variable).type;
  }
  absl::StatusOr<Array> Read(const std::shared_ptr<Variable>& variable, DType dtype);
  void Write(const std::shared_ptr<Variable>& variable, const Array& value);

  void Uninitialize(const std::shared_ptr<Variable>& variable);

  // Notes that a run-time step uses the variable, so that the plan locks it.
  void MarkEscaped(const std::shared_ptr<Variable>& variable, bool may_write);
  // Likewise for a handle that cannot be traced. It may be any that has been lent so far.
  void LendUntraced(bool may_write);

  // Marks the variables that may have been written by now, so that a run that fails restores them.
  void RollBackWritesSoFar();

 private:
  struct State {
    size_t use;  // Its position in Program::variables.
    bool tracked = true;
    bool lent = false;
    std::optional<TensorType> type;
    std::optional<Array> value;
  };

  State& Touch(const std::shared_ptr<Variable>& variable);
  void NoteWrite(const State& state);

  Program& program_;
  ProgramBuilder& builder_;
  absl::node_hash_map<const Variable*, State> states_;
  std::vector<std::shared_ptr<Variable>> lent_for_reading_;
  std::vector<size_t> written_;  // The uses that RollBackWritesSoFar has yet to mark.
};

}  // namespace tensorweir
