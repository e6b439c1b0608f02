// Checks a new node against its op's signature, and infers the attributes that were left out.
#pragma once

#include "core/graph/node.h"

namespace tensorweir {

// No node may have more outputs than this.
inline constexpr int64_t kMaxOutputs = 1 << 20;

// Matches a node's inputs and the attributes given against its op's signature. Fills in
// node.attrs, inferring those left out, and the dtypes of node.outputs. UNIMPLEMENTED means that
// the node may be valid, but that it is beyond this server. With `trust_types` that is said of
// every type which the op does not take.
absl::Status BindSignature(Node& node, NamedAttrs given, bool trust_types);

}  // namespace tensorweir
