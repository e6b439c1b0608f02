// Turns a TrainRequest into a pass over a data set.
#pragma once

#include "core/training/trainer.h"
#include "server/sessions/sessions.h"
#include "tensorweir/v1/training.pb.h"

namespace tensorweir {

absl::StatusOr<std::shared_ptr<const Dataset>> FindDataset(const OpenSession& open,
                                                           const std::string& name);

TrainOptions OptionsOf(const v1::TrainRequest& request);

// A table has flat rows. This gives them the shape of the tensor that they feed, if that has as
// many elements.
Column ShapedFor(const PartialShape& shape, const Column& column);

// Takes the feeds out of the request. The result's names point into it and into `dataset`.
absl::StatusOr<StepSpec> TakeStepSpec(const Graph& graph, const Dataset& dataset,
                                      v1::TrainRequest& request);

// Does the same for a request that has no data set, and checks that its steps read an iterator.
absl::StatusOr<StepSpec> TakeIteratedSpec(Session& session, v1::TrainRequest& request);

// Returns a stepper that uses all of the session's ranks, if they would compute what one does.
absl::StatusOr<std::unique_ptr<Stepper>> ChooseStepper(Sessions& sessions,
                                                       const std::shared_ptr<OpenSession>& open,
                                                       const StepSpec& spec, int64_t batch_size);

}  // namespace tensorweir
