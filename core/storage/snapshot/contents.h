// Snapshots and restores all that a session's runs change: variables, lookup tables, random
// streams and iterators.
#pragma once

#include "core/formats/checkpoints/checkpoint.h"
#include "core/runtime/session.h"
#include "tensorweir/state/session_image.pb.h"

namespace tensorweir {

struct Contents {
  state::Contents listing;
  // Within one process, equal fingerprints stand for equal tensors.
  std::string fingerprint;
  NamedTensors tensors;
  // This has such a fingerprint for each of the variables' tensors, by its key.
  std::map<std::string, std::string> versions;
};

// Returns the contents at one moment. The tensors are left out if their fingerprint is `known`.
// Runs go on afterwards, and leave the tensors as they are.
absl::StatusOr<Contents> TakeContents(Session& session, std::string_view known,
                                      const StopToken& stop);

// Does the same for the tables and random streams alone.
absl::StatusOr<Contents> TakeObjects(Session& session, std::string_view known);
// Returns what TakeContents would, less the tensors and the iterators. Those may get other keys, so
// the next save must write them again. No other thread may see the session yet.
absl::StatusOr<Contents> ListContents(Session& session);

using TensorSource = absl::FunctionRef<absl::StatusOr<Tensor>(const std::string& key)>;
// These two restore the contents of a session that has its graph, and that no other thread can see
// yet.
absl::Status PutContents(const state::Contents& listing, TensorSource read, Session& session);
absl::Status PutContents(const state::Contents& listing, const Checkpoint& tensors,
                         Session& session);

}  // namespace tensorweir
