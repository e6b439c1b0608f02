// Decodes the settings of an optimizer.
#pragma once

#include "core/autodiff/optimizers.h"
#include "server/sessions/open_session.h"
#include "tensorweir/v1/training.pb.h"

namespace tensorweir {

absl::StatusOr<Optimizer> DecodeOptimizer(OpenSession& open, const v1::Optimizer& proto);

}  // namespace tensorweir
