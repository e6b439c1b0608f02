// Runs requests that need more than one run of a session: those of texts, and those for adapters.
#pragma once

#include "server/models/models.h"

namespace tensorweir {

// Sets the servable's `tokens`, if it has a signature for texts.
void FindTokenizer(Servable& model);
// Returns whether RunTexts can run a call of this signature.
bool IsForTexts(const Servable& model, const compat::SignatureDef& signature);

// Returns the signature that a call with these inputs needs in place of the `named` one, if any. An
// ONNX model takes `text`, and a classifier a pair, by another than its default one.
std::optional<std::string> SignatureFor(const Servable& model, std::string_view named,
                                        std::span<const std::string_view> inputs);

// Runs a request in a batch with others where it can, and through the model's adapter if it has
// one. Unless another request's run serves it, `batch_size` is raised to the number of requests
// that its own run has served.
RunResult RunRows(Meter& meter, const Servable& model, const RunRequest& request,
                  const StopToken& stop, int64_t& batch_size);

// Returns what Session::Run would for a request whose results have a row for each text, and no
// axis for its tokens. It tokenizes first, and then runs texts of like length together. So little
// time goes to padding, the activations do not grow with the number of texts, and other callers'
// texts can join the same batches.
RunResult RunTexts(Meter& meter, const Servable& model, const RunRequest& request,
                   const StopToken& stop, int64_t& batch_size);

}  // namespace tensorweir
