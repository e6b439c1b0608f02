// What a model makes of its encoder's result: an embedding, or labels and their scores.
#pragma once

#include "core/formats/huggingface/architectures.h"
#include "core/formats/huggingface/folder.h"

namespace tensorweir::huggingface {

// Opens the weights of the modules that modules.json lists. It must come before Embed.
absl::Status OpenModules(Folder& folder, Weights& weights);

// Pools the last hidden state and runs the other modules, as sentence-transformers does. Without
// modules.json, a text has the mean of its tokens, and a picture its class token. Without `layers`,
// a module that has weights is refused.
Expr Embed(Folder& folder, const Layers* layers, const Expr& hidden, const Expr& mask);

// Returns whether the model scores pairs of texts, and so has one output that is no regression.
bool IsReranker(const JsonField& config, const Expr& logits);
// Returns the probabilities that transformers' pipelines give, or for a regression the logits.
Expr Scores(Folder& folder, const Expr& logits);
// Returns the name of each row's best class. It is absent for one output, or for a regression.
Expr Label(const JsonField& config, const Expr& logits);

}  // namespace tensorweir::huggingface
