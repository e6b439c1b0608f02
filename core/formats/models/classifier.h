// Makes logits, labels and probabilities of a classifier's output.
#pragma once

#include "core/formats/models/signatures.h"
#include "core/graph/builder.h"

namespace tensorweir {

// Returns the logits behind an output, which is either that already or has been through `op`:
// "Softmax" or "Sigmoid".
Expr LogitsOf(const Graph& graph, const Expr& output, std::string_view op);
Expr BestClass(const Expr& logits);

// Adds and returns "label", the name of each row's best class, and "scores", the probabilities.
absl::StatusOr<Ports> AddPrediction(Graph& graph, const Edge& output,
                                    std::span<const std::string> classes);

}  // namespace tensorweir
