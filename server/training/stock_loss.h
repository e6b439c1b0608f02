// Adds a stock loss to the model that a session was loaded from.
#pragma once

#include "core/training/losses.h"
#include "server/sessions/open_session.h"
#include "tensorweir/v1/training.pb.h"

namespace tensorweir {

// Returns the tensor of this name, or if that is empty the model's logits or its only output.
absl::StatusOr<Edge> ChooseOutput(OpenSession& open, const std::string& name);

absl::StatusOr<LossNodes> AddStockLoss(OpenSession& open, v1::Criterion criterion,
                                       const Edge& output, const std::string& prefix);

}  // namespace tensorweir
