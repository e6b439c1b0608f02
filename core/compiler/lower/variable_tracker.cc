#include "core/compiler/lower/variable_tracker.h"

namespace tensorweir {

VariableTracker::State& VariableTracker::Touch(const std::shared_ptr<Variable>& variable) {
  const auto [entry, is_new] = states_.try_emplace(variable.get());
  if (is_new) {
    entry->second = {.use = program_.variables.size(), .type = variable->type()};
    program_.variables.push_back({.variable = variable, .assumed = entry->second.type});
  }
  return entry->second;
}

void VariableTracker::NoteWrite(const State& state) {
  if (!std::exchange(program_.variables[state.use].writes, true)) written_.push_back(state.use);
}

void VariableTracker::RollBackWritesSoFar() {
  for (size_t use : std::exchange(written_, {})) program_.variables[use].rolls_back = true;
}

absl::StatusOr<Array> VariableTracker::Read(const std::shared_ptr<Variable>& variable,
                                            DType dtype) {
  State& state = Touch(variable);
  if (!state.type) return variable->UninitializedError();
  if (state.type->dtype != dtype) {
    return InvalidArgument("variable ", Quote(variable->name()), " holds ", *state.type, ", not ",
                           dtype);
  }
  if (!state.value) {
    // It is loaded whatever the guard, so that every later read can use it.
    const int guard = builder_.guard();
    builder_.set_guard(kAlways);
    state.value = builder_.ArrayOf(builder_.Append({Load{variable}}, {&state.type, 1})[0]);
    builder_.set_guard(guard);
  }
  return *state.value;
}

void VariableTracker::Write(const std::shared_ptr<Variable>& variable, const Array& value) {
  State& state = Touch(variable);
  const Operand whole = builder_.Whole(value);
  builder_.Append({Store{variable}, {whole}}, {});
  NoteWrite(state);
  const TensorType type{value.dtype, value.shape()};
  if (builder_.guard() == kAlways) {
    state.type = type;
    state.value = builder_.ArrayOf(whole.buffer).WithLayout(whole.view.layout);
  } else {  // Only the run will tell whether it happened.
    state.tracked = state.type == type;
    state.value.reset();
  }
}

void VariableTracker::Uninitialize(const std::shared_ptr<Variable>& variable) {
  State& state = Touch(variable);
  builder_.Append({Store{variable}}, {});
  NoteWrite(state);
  state = {.use = state.use, .tracked = builder_.guard() == kAlways, .escaped = state.escaped};
}

void VariableTracker::MarkEscaped(const std::shared_ptr<Variable>& variable, bool may_write) {
  State& state = Touch(variable);
  if (may_write) {
    NoteWrite(state);
    state = {.use = state.use, .tracked = false, .escaped = true};
  } else if (!std::exchange(state.escaped, true)) {
    escaped_for_reading_.push_back(variable);
  }
}

void VariableTracker::MarkUntracedEscaped(bool may_write) {
  if (!may_write) return;
  for (const auto& variable : std::exchange(escaped_for_reading_, {}))
    MarkEscaped(variable, /*may_write=*/true);
}

}  // namespace tensorweir
