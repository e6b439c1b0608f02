// Starts, checks, copies and exports whole models in sessions. models.proto explains the options.
#pragma once

#include "core/formats/models/graph_file.h"
#include "core/formats/models/model.h"
#include "core/storage/checkpoints.h"

namespace tensorweir {

// Gives values to the variables and tables of a model that was read into the session. `restore`
// may have no path. Adds to the model's warnings.
absl::Status StartModel(Session& session, Model& model, RestoreOptions restore,
                        const StopToken& stop);

// Returns FAILED_PRECONDITION if a signature reads a variable or a table that has no value.
absl::Status CheckSignatures(Session& session, const Signatures& signatures);

struct ExportOptions {
  std::string path;
  std::optional<GraphEncoding> encoding;  // Without an encoding, the export is a SavedModel.
  std::vector<std::string_view> outputs;
  std::vector<std::string_view> inputs;
  bool freeze = false;
  Signatures signatures;  // Their tensors need only names.
  std::vector<std::string> tags;
};

// Returns the signatures that a SavedModel would get. Adds the nodes that they need to `roots`.
absl::StatusOr<Signatures> ChooseSignatures(const Graph& graph, const Model& loaded,
                                            const ExportOptions& options,
                                            std::vector<const Node*>& roots);

// Gives an empty session what `roots` need of another: its nodes, and what its variables and tables
// hold at this moment. Neither session's later runs change the other's.
absl::Status CopyModel(Session& from, const Signatures& signatures,
                       std::span<const Node* const> roots, Session& to, const StopToken& stop);

// Writes a SavedModel or a GraphDef. `loaded` is the model that the session came from, or an empty
// one.
absl::Status Export(Session& session, const Model& loaded, const Files& files,
                    const ExportOptions& options, const StopToken& stop);

// Freezes the session's variables if none of the signatures writes, so that its runs take no locks.
// The session must only ever be run through these signatures.
void FreezeIfReadOnly(Session& session, const Signatures& signatures);

}  // namespace tensorweir
