// The losses that `train` can add to a model that has none.
#pragma once

#include <string>

#include "client/cpp/client.h"

namespace tensorweir::cli {

// Adds the placeholder "labels" and the scalar "loss", which compares `output` with it, and for
// "cross_entropy" also "accuracy". An empty `output` means the model's only one, or the logits of a
// Hugging Face classifier. It does nothing if the session has this same loss already.
absl::Status AddCriterion(const client::Session& session, const std::string& criterion,
                          std::string output);

}  // namespace tensorweir::cli
