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

absl::StatusOr<Query> TakeQuery(std::shared_ptr<const Servable> model,
                                v1::PredictRequest& request) {
  ASSIGN_OR_RETURN(Query query, Query::Of(std::move(model), request.signature()));
  RETURN_IF_ERROR(query.Feed(KeysOf(request.inputs()), [&](std::string_view key, DType dtype) {
    return TakeTensorOr(request.mutable_inputs()->at(key), dtype);
  }));
  return query;
}

}  // namespace tensorweir::native
