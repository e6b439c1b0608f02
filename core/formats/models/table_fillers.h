// Nodes that hold lookup tables' entries as constants, for where a checkpoint cannot.
#pragma once

#include "core/formats/checkpoints/checkpoint.h"
#include "core/formats/models/tables.h"
#include "tensorweir/v1/graph.pb.h"

namespace tensorweir {

// In both of these, `part` is what Extract made of the graph that declares the tables, and
// `tensors` has their entries as a checkpoint would.

// Adds a node that runs `first` and then replaces the tables' entries, and returns its name.
absl::StatusOr<std::string> FillTablesAfter(Graph& part, std::string_view first,
                                            std::span<const DeclaredTable> tables,
                                            const NamedTensors& tensors);

// Exports as ExportUsedGraph does, for a GraphDef, which has no init op. So a run that needs one of
// the tables first fills those that are empty.
absl::Status ExportWithTables(Graph& part, std::span<const DeclaredTable> tables,
                              const NamedTensors& tensors, v1::GraphDef& def);

}  // namespace tensorweir
