// What a graph knows beyond its GraphDef, to and from a message.
#pragma once

#include "core/graph/graph.h"
#include "tensorweir/state/session_image.pb.h"

namespace tensorweir {

// `edit` is an open one of `graph`, and so keeps it still.
state::GraphNotes TakeNotes(const Graph& graph, const GraphEdit& edit);

// It changes whenever the graph's GraphDef does.
std::string StampOf(const Graph& graph);

// For a graph that has just been imported, and that no other thread can see yet.
absl::Status ApplyNotes(const state::GraphNotes& notes, Graph& graph);

}  // namespace tensorweir
