// Implements the calls that list, load and unload models, for gRPC and REST alike.
#pragma once

#include "server/models/serving.h"
#include "tensorweir/compat/inference.pb.h"

namespace tensorweir::kserve {

// Lists the models that the caller may use, with the reason for each version that is not ready.
inference::RepositoryIndexResponse RepositoryIndex(const Serving& serving, const Tenant& caller,
                                                   bool only_ready);

// These two are for administrators. `parameters` has the keys of the request's.
absl::Status LoadModel(Serving& serving, const Tenant& caller, const std::string& name,
                       std::span<const std::string_view> parameters);
absl::Status UnloadModel(Serving& serving, const Tenant& caller, const std::string& name);

}  // namespace tensorweir::kserve
