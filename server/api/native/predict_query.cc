#include "server/api/native/predict_query.h"

#include "server/api/native/wire.h"

namespace tensorweir::native {

absl::StatusOr<std::shared_ptr<const Servable>> FindModel(const Models& models,
                                                          std::string_view caller,
                                                          const v1::PredictRequest& request) {
  compat::ModelSpec spec;
  spec.set_name(request.model());
  if (request.has_version()) spec.mutable_version()->set_value(request.version());
  if (request.has_label()) spec.set_version_label(request.label());
  return models.Find(caller, spec);
}

absl::StatusOr<std::shared_ptr<const Servable>> FindOwnModel(const Models& models,
                                                             const Tenant& caller,
                                                             const v1::PredictRequest& request,
                                                             std::string_view verb) {
  const std::string& name = request.model();
  ASSIGN_OR_RETURN(auto model, FindModel(models, caller.settings.name, request));
  ASSIGN_OR_RETURN(const Models::Entry listed, models.Find(caller.settings.name, name));
  if (listed->source == "folder") {
    if (caller.settings.is_admin) return model;
    return absl::PermissionDeniedError(
        absl::StrCat("only an administrator may ", verb, " the server's model ", Quote(name)));
  }
  const size_t at = name.rfind('@');
  if (at == std::string::npos || name.substr(at + 1) == caller.settings.name) return model;
  return absl::PermissionDeniedError(
      absl::StrCat("only its owner may ", verb, " the model ", Quote(name)));
}

absl::StatusOr<Query> TakeQuery(std::shared_ptr<const Servable> model,
                                v1::PredictRequest& request) {
  ASSIGN_OR_RETURN(Query query, Query::Of(std::move(model), request.signature()));
  RETURN_IF_ERROR(query.Feed(KeysOf(request.inputs()), [&](std::string_view key, DType dtype) {
    return TakeTensorOr(request.mutable_inputs()->at(key), dtype);
  }));
  return query;
}

}  // namespace tensorweir::native
