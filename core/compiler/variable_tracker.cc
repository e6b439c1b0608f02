#include "core/compiler/variable_tracker.h"

namespace tensorweir {

VariableTracker::State& VariableTracker::Touch(const std::shared_ptr<Variable>& variable) {
  const auto [entry, is_new] = states_.try_emplace(variable.get());
  if (is_new) {
    entry->second = {.use = program_.variables.size(), .type = variable->type()};
    program_.variables.push_back({.variable = variable, .assumed = entry->second.type});
  }
  return entry->second;
}

absl::StatusOr<Array> VariableTracker::Read(const std::shared_ptr<Variable>& variable,
                                            DType dtype) {
  State& state = Touch(variable);
  if (!state.type) return variable->UninitializedError();
  if (state.type->dtype != dtype) {
    return InvalidArgument("variable ", Quote(variable->name()), " holds ", *state.type, ", not ",
                           dtype);
  }
  if (!state.value)
    state.value = builder_.ArrayOf(builder_.Append({Load{variable}}, {&state.type, 1})[0]);
  return *state.value;
}

void VariableTracker::Write(const std::shared_ptr<Variable>& variable, const Array& value) {
  State& state = Touch(variable);
  const Operand whole = builder_.Whole(value);
  builder_.Append({Store{variable}, {whole}}, {});
  program_.variables[state.use].writes = true;
  state.type = {value.dtype, value.shape()};
  state.value = builder_.ArrayOf(whole.buffer).WithLayout(whole.view.layout);
}

void VariableTracker::Lend(const std::shared_ptr<Variable>& variable, bool may_write) {
  State& state = Touch(variable);
  if (!may_write) return;
  program_.variables[state.use].writes = true;
  state = {.use = state.use, .tracked = false};
}

}  // namespace tensorweir
