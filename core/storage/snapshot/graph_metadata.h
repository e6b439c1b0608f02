// Encodes and restores what a graph knows beyond its GraphDef, such as collections, aliases, seeds
// and refined shapes.
#pragma once

#include "core/graph/graph.h"
#include "tensorweir/state/session_image.pb.h"

namespace tensorweir {

// Returns the metadata. `edit` must be an open edit of `graph`, which keeps it from changing.
state::GraphNotes TakeGraphMetadata(const Graph& graph, const GraphEdit& edit);

// Returns a fingerprint that changes whenever the graph's GraphDef does.
std::string FingerprintOf(const Graph& graph);

// Restores the metadata of a graph that has just been imported, and that no other thread can see
// yet.
absl::Status ApplyGraphMetadata(const state::GraphNotes& metadata, Graph& graph);

}  // namespace tensorweir
