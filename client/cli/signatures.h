// The signatures of models, and the inputs that the commands call them with.
#pragma once

#include <string>

#include "client/cli/commands.h"
#include "client/cpp/client.h"

namespace tensorweir::cli {

using Signatures = google::protobuf::Map<std::string, v1::Signature>;
using Inputs = google::protobuf::Map<std::string, v1::Tensor>;

absl::StatusOr<v1::ModelInfo> InfoOf(const client::Session& session);
// Returns the signatures of the model that the session was loaded from, if any.
absl::StatusOr<Signatures> SignaturesOf(const client::Session& session);
absl::StatusOr<v1::Signature> ChooseSignature(const Signatures& signatures,
                                              const std::string& name);
// Returns the names under which a session fetches the outputs of its default signature, in order.
absl::StatusOr<Strings> DefaultOutputs(const client::Session& session);

// Reads each KEY=SOURCE, or file whose columns are named after keys, in the signature's types. With
// `make_up`, the inputs that are not given are made up in those sizes.
absl::StatusOr<Inputs> ReadInputs(const v1::Signature& signature, const Strings& assignments,
                                  const csv::Options& csv, const MadeUpSizes* make_up);

// Returns a call of a served model, whose inputs have the types of its latest version.
absl::StatusOr<v1::PredictRequest> PredictRequestOf(const WorkspaceOptions& where,
                                                    const RunOptions& run, const CallOptions& call,
                                                    bool makes_up);

}  // namespace tensorweir::cli
