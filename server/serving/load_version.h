#pragma once

#include "server/serving/models.h"

namespace tensorweir {

struct LoadSettings {
  std::vector<std::string> tags = {"serve"};
  bool warms_up = true;
};

// Loads the SavedModel in `folder`, which has no links in its path, and replays its warm-up
// requests. The model can read that folder and nothing else.
absl::StatusOr<std::shared_ptr<const Servable>> LoadVersion(Sessions& sessions,
                                                            const std::string& folder,
                                                            int64_t version,
                                                            const LoadSettings& settings,
                                                            const StopToken& stop);

}  // namespace tensorweir
