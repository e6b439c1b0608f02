// TensorFlow's SavedModels, and the MetaGraphDefs in them.
#pragma once

#include "core/formats/checkpoints/checkpoint.h"
#include "core/formats/models/model.h"
#include "core/formats/models/tables.h"

namespace tensorweir {

// These two fill an empty graph, and what `model` can say of it.
absl::Status ImportMetaGraph(const std::string& file, compat::MetaGraphDef& meta, Graph& graph,
                             Model& model);
absl::Status ImportSavedModel(const Files& files, const std::string& file, compat::SavedModel saved,
                              const std::vector<std::string>& tags, Graph& graph, Model& model);

// Adds a saver to the graph, and writes it with the tags, signatures, assets and init op of
// `model`. `variables` has each one's value under its StoredName, and the entries of `tables`. The
// assets are among `sources`. After a failure the folder is as it was.
absl::Status WriteSavedModel(const Files& files, const std::string& folder, Graph& graph,
                             const Model& model, const NamedTensors& variables,
                             std::span<const DeclaredTable> tables, const Files& sources,
                             const StopToken& stop);

}  // namespace tensorweir
