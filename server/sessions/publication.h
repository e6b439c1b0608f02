// What a session keeps of a model that it has published, so that the two can be saved together.
#pragma once

#include "core/formats/models/model.h"
#include "server/sessions/sessions.h"

namespace tensorweir {

struct Publication {
  int64_t version = 0;
  Signatures signatures;
  std::vector<std::string> shared_with;
  std::shared_ptr<OpenSession> snapshot;  // Null for a live model.
  // When it was published, since 1970. A crash can leave one name saved with two sessions.
  int64_t micros = 0;
};

}  // namespace tensorweir
