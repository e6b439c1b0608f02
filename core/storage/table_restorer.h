// Restores a session's lookup tables from a checkpoint, as a part of Restore.
#pragma once

#include "core/storage/checkpoints.h"
#include "core/storage/tables.h"

namespace tensorweir {

// Match, Stage and Apply must be called in this order, and only the last changes a table.
class TableRestorer {
 public:
  TableRestorer(Session& session, const Checkpoint& checkpoint, const RestoreOptions& options)
      : session_(session), checkpoint_(checkpoint), options_(options) {}

  // Finds each table among the checkpoint's keys that are not `used`, adds its keys to `used`, and
  // lists it in `restored`.
  absl::Status Match(absl::flat_hash_set<std::string>& used, Restored& restored);
  absl::Status Stage(const StopToken& stop);
  void Apply();

 private:
  struct Change {
    SessionTable table;
    std::string key;  // This is the table's key in the checkpoint, or empty if that lacks it.
    std::shared_ptr<LookupTable> staged;
  };

  // Returns the keys that a table may have, the likeliest first.
  std::vector<std::string> KeysFor(const SessionTable& table) const;
  bool IsFree(std::string_view key, const absl::flat_hash_set<std::string>& used) const;
  absl::Status Stage(Change& change, const StopToken& stop) const;

  Session& session_;
  const Checkpoint& checkpoint_;
  const RestoreOptions& options_;
  std::vector<Change> changes_;
};

}  // namespace tensorweir
