// Publishes and unpublishes a tenant's models, and keeps their sessions' records of them in step.
#pragma once

#include "server/models/models.h"
#include "server/sessions/publication.h"
#include "server/tenants/tenant.h"

namespace tensorweir {

// These two return only after the change is saved, if it concerns a durable session. Publish
// returns the version, and chooses it if that of `publication` is 0.
absl::StatusOr<int64_t> Publish(Models& models, Tenant& tenant, const std::string& name,
                                const std::shared_ptr<OpenSession>& publisher,
                                Publication publication, const StopToken& stop);
absl::Status Unpublish(Models& models, Tenant& tenant, const std::string& name,
                       const StopToken& stop);

// Serves the models that came back with the tenant's durable sessions. It may be called again.
void Republish(Models& models, Tenant& tenant);

}  // namespace tensorweir
