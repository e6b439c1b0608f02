#include "core/storage/table_restorer.h"

#include "absl/strings/strip.h"

namespace tensorweir {

std::vector<std::string> TableRestorer::KeysFor(const SessionTable& table) const {
  for (const Node* handle : table.handles) {
    if (const auto given = options_.keys.find(handle); given != options_.keys.end())
      return {given->second};
  }
  const std::string& node = table.handles[0]->name;
  // TensorFlow 1 leaves out a node's scope, and TensorFlow 2 goes by the attribute that holds it.
  return {table.key, table.shared_name, node, node.substr(node.rfind('/') + 1),
          table.shared_name + "/.ATTRIBUTES/table"};
}

bool TableRestorer::IsFree(std::string_view key,
                           const absl::flat_hash_set<std::string>& used) const {
  return std::ranges::all_of(std::array{kKeysSuffix, kValuesSuffix}, [&](std::string_view suffix) {
    const std::string name = absl::StrCat(key, suffix);
    return checkpoint_.entries.contains(name) && !used.contains(name);
  });
}

absl::Status TableRestorer::Match(absl::flat_hash_set<std::string>& used, Restored& restored) {
  const bool are_named = !options_.handles.empty();
  for (SessionTable& table : are_named ? TablesOf(session_, options_.handles) : TablesOf(session_))
    changes_.push_back({std::move(table)});
  // A key that is given comes before all others, and one table's guess after another's own key.
  const auto is_given = [&](const Node* handle) { return options_.keys.contains(handle); };
  std::ranges::stable_partition(changes_, [&](const Change& change) {
    return std::ranges::any_of(change.table.handles, is_given);
  });
  for (const size_t guesses : {size_t{1}, SIZE_MAX}) {
    for (Change& change : changes_) {
      const std::vector<std::string> keys = KeysFor(change.table);
      for (size_t i = 0; i < std::min(guesses, keys.size()) && change.key.empty(); ++i) {
        if (!IsFree(keys[i], used)) continue;
        change.key = keys[i];
        used.insert({absl::StrCat(keys[i], kKeysSuffix), absl::StrCat(keys[i], kValuesSuffix)});
      }
    }
  }

  std::string_view spare;
  for (std::string_view key : std::views::keys(checkpoint_.entries)) {
    if (spare.empty() && absl::ConsumeSuffix(&key, kKeysSuffix) && IsFree(key, used)) spare = key;
  }
  for (const Change& change : changes_) {
    const SessionTable& table = change.table;
    const bool is_wanted = are_named || std::ranges::any_of(table.handles, is_given);
    if (!change.key.empty()) restored.variables.push_back(table.handles[0]);
    // TensorFlow saves no table that is filled once, and need not save the others.
    if (!change.key.empty() || (!is_wanted && !table.entries->is_mutable())) continue;
    restored.missing.push_back(table.handles[0]);
    if (options_.allow_missing || (!is_wanted && spare.empty())) continue;
    return NotFound("checkpoint ", Quote(checkpoint_.path), " lacks the table ", table.Title(),
                    spare.empty() ? "" : ", and has one under the key " + Quote(spare));
  }
  std::erase_if(changes_, [](const Change& change) { return change.key.empty(); });
  return absl::OkStatus();
}

absl::Status TableRestorer::Stage(Change& change, const StopToken& stop) const {
  const LookupTable& table = *change.table.entries;
  const auto read = [&](std::string_view suffix, DType dtype) {
    const std::string key = absl::StrCat(change.key, suffix);
    const DType stored = checkpoint_.entries.at(key).dtype;
    return checkpoint_.Read(key, stored == DType::kInvalid ? dtype : stored, stop);
  };
  ASSIGN_OR_RETURN(const Tensor keys, read(kKeysSuffix, table.key_type()));
  ASSIGN_OR_RETURN(const Tensor values, read(kValuesSuffix, table.value_dtype()));
  change.staged =
      std::make_shared<LookupTable>(table.key_type(), table.value_type(), table.is_mutable());
  RETURN_IF_ERROR(change.staged->Fill(keys, values));
  if (table.CheckTakes(*change.staged).ok()) return absl::OkStatus();
  return FailedPrecondition(
      "it is filled once, and has other entries already; name the `variables` to restore without "
      "it");
}

absl::Status TableRestorer::Stage(const StopToken& stop) {
  for (Change& change : changes_) {
    RETURN_IF_ERROR(WithContext(Stage(change, stop),
                                absl::StrCat("restoring table ", change.table.Title(), " from ",
                                             Quote(change.key), " in ", Quote(checkpoint_.path))));
  }
  return absl::OkStatus();
}

void TableRestorer::Apply() {
  for (Change& change : changes_) {
    LookupTable& table = *change.table.entries;
    if (table.is_mutable() || !table.is_ready()) table.Take(*change.staged);
  }
}

}  // namespace tensorweir
