// All that a session's runs change: variables, lookup tables and random streams.
#pragma once

#include "core/formats/checkpoints/checkpoint.h"
#include "core/runtime/session.h"
#include "tensorweir/state/session_image.pb.h"

namespace tensorweir {

struct Contents {
  state::Contents listing;
  // Within one process, equal stamps stand for equal tensors.
  std::string stamp;
  NamedTensors tensors;
};

// The contents at one moment. The tensors are left out if their stamp is `known`. Runs go on
// afterwards, and leave the tensors as they are.
absl::StatusOr<Contents> TakeContents(Session& session, std::string_view known,
                                      const StopToken& stop);

// Likewise, without the variables.
absl::StatusOr<Contents> TakeObjects(Session& session, std::string_view known);
// What TakeContents would give, for a session that no other thread can see yet.
std::string StampOfContents(Session& session);

// For a session that has its graph, and that no other thread can see yet.
using TensorSource = absl::FunctionRef<absl::StatusOr<Tensor>(const std::string& key)>;
absl::Status PutContents(const state::Contents& listing, TensorSource read, Session& session);
absl::Status PutContents(const state::Contents& listing, const Checkpoint& tensors,
                         Session& session);

}  // namespace tensorweir
