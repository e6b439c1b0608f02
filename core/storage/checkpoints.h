// A session's variables and lookup tables to and from files. models.proto explains the settings.
#pragma once

#include "core/formats/checkpoints/checkpoint.h"
#include "core/runtime/session.h"

namespace tensorweir {

// Handles, of which several may name one variable.
using Handles = std::vector<const Node*>;

// Takes the name of a variable, as FindHandle does, or else of a table or its node.
absl::StatusOr<const Node*> FindVariableOrTable(const Graph& graph, std::string_view name);

// Those of the variables among `nodes`, and of those that have values in the functions they call.
Handles VariablesOf(Session& session, const std::vector<const Node*>& nodes);

// The values at one moment, by StoredName. Runs leave them as they are, and write elsewhere.
// `meanwhile` is called while no run can change them, and may add to them.
absl::StatusOr<NamedTensors> Snapshot(
    Session& session, const Handles& handles, const StopToken& stop,
    absl::FunctionRef<absl::Status(NamedTensors&)> meanwhile = [](NamedTensors&) {
      return absl::OkStatus();
    });

enum class CheckpointFormat : uint8_t { kBundle, kSafetensors, kTensorStream };

struct SaveOptions {
  std::string path;
  CheckpointFormat format = CheckpointFormat::kBundle;
  Handles handles = {};  // Of variables and tables. None means all, and the random streams.
  std::optional<int64_t> step = {};
  const Node* global_step = nullptr;
  int64_t keep = 0;
  // That of the session's model. Only a bundle holds the tables that it fills once and for all.
  std::string init_op = {};
};
struct Saved {
  std::string path;
  int64_t variables = 0;
  int64_t bytes = 0;
};
absl::StatusOr<Saved> Save(Session& session, const Files& files, const SaveOptions& options,
                           const StopToken& stop);

struct RestoreOptions {
  std::string path;
  Handles handles = {};  // As in SaveOptions.
  bool allow_missing = false;
  absl::flat_hash_map<const Node*, std::string> keys = {};
};
struct Restored {
  std::string path;
  std::optional<int64_t> step;
  Handles variables;
  Handles missing;
  std::vector<std::string> unused_keys;
};
absl::StatusOr<Restored> Restore(Session& session, const RestoreOptions& options,
                                 const StopToken& stop);

// Runs the initializers that the handles have, and returns those handles.
absl::StatusOr<Handles> Initialize(Session& session, Handles handles, bool only_uninitialized,
                                   const StopToken& stop);

}  // namespace tensorweir
