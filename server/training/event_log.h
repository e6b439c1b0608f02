// Logs the progress of training for TensorBoard.
#pragma once

#include "core/formats/events/event_file.h"
#include "core/training/trainer.h"
#include "tensorweir/v1/training.pb.h"

namespace tensorweir {

// Opens the event file, or returns nothing if the request asks for none.
absl::StatusOr<std::optional<EventFile>> StartLog(Session& session,
                                                  const v1::TrainRequest& request);

// An evaluation measures one set of weights, so it is one point, at the step that made them.
absl::Status Log(const TrainProgress& progress, const RunRequest& step, int64_t first_step,
                 EventFile& log);

}  // namespace tensorweir
