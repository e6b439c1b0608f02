// Opens a session from a model's files.
#pragma once

#include "core/formats/models/model.h"
#include "server/sessions/sessions.h"
#include "tensorweir/v1/models.pb.h"

namespace tensorweir {

// This holds the files that came with a request, and is null if none did.
using Uploaded = std::shared_ptr<const TemporaryFolder>;

// Returns the name by which Files knows a request's path.
std::string PathAmong(const Uploaded& uploaded, const std::string& path);
// The client knows its files by the names that it gave them, so this takes the others out.
absl::Status InClientsNames(const absl::Status& status);

absl::StatusOr<ModelSource> SourceOf(const v1::LoadRequest& request, const Uploaded& uploaded);

// Returns a session that has its model and its values, and has not been added to `sessions`.
absl::StatusOr<std::shared_ptr<OpenSession>> LoadSession(Sessions& sessions,
                                                         const v1::LoadRequest& request,
                                                         const ModelSource& source,
                                                         const Uploaded& uploaded,
                                                         const StopToken& stop);

}  // namespace tensorweir
