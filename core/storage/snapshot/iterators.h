// Snapshots and restores the positions of a session's tf.data iterators.
#pragma once

#include "core/storage/snapshot/contents.h"

namespace tensorweir {

// These have each node of a graph and of its functions, with its qualified name.
using NamedNodes = std::span<const std::pair<std::string, const Node*>>;

// Adds the iterators to `contents`, with all that they have buffered and the tensors that their
// datasets were made from. It waits for the runs that are using them.
absl::Status TakeIterators(Session& session, NamedNodes nodes, const StopToken& stop,
                           Contents& contents);

// The session must have its variables and tables already.
absl::Status PutIterators(const state::Iterators& listing, TensorSource read, NamedNodes nodes,
                          Session& session);

}  // namespace tensorweir
