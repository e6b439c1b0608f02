// Publishes and unpublishes a tenant's models, keeps their sessions' records of them in step, and
// finds the models that its adapters are on.
#pragma once

#include "server/adapters/adapter_session.h"
#include "server/models/serving.h"
#include "server/sessions/publication.h"
#include "tensorweir/v1/serving.pb.h"

namespace tensorweir {

// Checks what a request says apart from its session.
absl::Status CheckPublishable(Serving& serving, const Tenant& tenant,
                              const v1::PublishRequest& request);
// Returns the signatures that the request stands for, and adds the nodes that they need to `roots`.
absl::StatusOr<Signatures> SignaturesToPublish(OpenSession& open, const v1::PublishRequest& request,
                                               std::vector<const Node*>& roots);

// These two return only after the change is saved, if it concerns a durable session. Publish takes
// a request that has been checked, and returns the version.
absl::StatusOr<int64_t> Publish(Models& models, Tenant& tenant,
                                const std::shared_ptr<OpenSession>& publisher,
                                const v1::PublishRequest& request, const StopToken& stop);
absl::Status Unpublish(Models& models, Tenant& tenant, const std::string& name,
                       const StopToken& stop);

// Closes a session. Its published models stay, and those of a durable one still outlast a restart.
absl::Status CloseSession(Models& models, Tenant& tenant, const std::string& name);

// Serves the models that came back with the tenant's durable sessions. It may be called again.
void Republish(Models& models, Tenant& tenant);

// Stops serving what `replaced` has published, so that the session in its place can serve it.
void Retire(Models& models, const Tenant& tenant, const std::shared_ptr<OpenSession>& replaced);

// Returns the latest version of a model, or PERMISSION_DENIED unless the tenant may train on it.
absl::StatusOr<AdapterBase> FindBase(const Models& models, const Tenant& tenant,
                                     const std::string& name);
// Gives the adapters that came back with the tenant's durable sessions their bases, and serves what
// they had published. Returns why one of them has to wait for a later call, if one has.
absl::Status AttachBases(Models& models, Tenant& tenant);

}  // namespace tensorweir
