// The state that all protocols for serving models share.
#pragma once

#include "server/models/model_folders.h"
#include "server/tenants/tenants.h"

namespace tensorweir {

struct Serving {
  Serving(Tenants& all, FolderSettings settings, bool packs)
      : tenants(all),
        folders(all.system().sessions, models, std::move(settings)),
        packs_outputs(packs) {}

  Tenants& tenants;
  Models models;
  ModelFolders folders;
  const bool packs_outputs;  // --enable_serialization_as_tensor_content sets this.
};

inline absl::Status CheckMayChangeModels(const Tenant& tenant) {
  if (tenant.settings.is_admin) return absl::OkStatus();
  return absl::PermissionDeniedError("only an administrator may change what is served");
}

}  // namespace tensorweir
