// Takes back the writes of a run that is cut short, so that no update is ever half applied.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "core/tensor/variable.h"

namespace tensorweir {

// Holds the values that variables had before a run wrote to them. A kernel never writes over a
// buffer that has another holder, so nothing needs copying. The run must hold the variables' locks.
class UndoLog {
 public:
  // A later call of Undo can go back to this point.
  int64_t position() const { return position_; }

  bool Has(Variable* variable) const { return entries_.contains(variable); }
  // The variable must not be in the log yet.
  void Save(Variable* variable) { entries_.try_emplace(variable, variable->value(), position_++); }
  // Lets all the writes stand.
  void Commit() { entries_.clear(); }
  // Restores the variables that were saved from `start` on.
  void Undo(int64_t start = 0) {
    absl::erase_if(entries_, [&](auto& item) {
      auto& [variable, entry] = item;
      if (entry.position >= start) variable->Assign(std::move(entry.value));
      return entry.position >= start;
    });
  }

 private:
  struct Entry {
    Tensor value;
    int64_t position;
  };

  absl::flat_hash_map<Variable*, Entry> entries_;
  int64_t position_ = 0;
};

}  // namespace tensorweir
