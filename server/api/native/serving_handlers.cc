// The handlers for served models, and for tenants' usage.
#include "server/api/native/chunks.h"
#include "server/api/native/methods.h"
#include "server/api/native/predict_query.h"
#include "server/models/publishing.h"
#include "server/sessions/signatures.h"
#include "tensorweir/v1/serving.pb.h"
#include "tensorweir/v1/tenants.pb.h"

namespace tensorweir::native {
namespace {

// Gives the outputs to deliver(keys, values), and the model's version to `response`.
DeferredWork BeginPredict(const CallContext& call, v1::PredictRequest& request, auto& response,
                          auto deliver) {
  ASSIGN_OR_RETURN(auto model, FindModel(call.serving.models, call.tenant.settings.name, request));
  response.set_version(model->version);
  ASSIGN_OR_RETURN(Query query, TakeQuery(std::move(model), request));
  return std::move(query).Begin(call.tenant.meter, NamesIn(request.outputs()),
                                [deliver](const Query::Keys& keys, std::span<const Tensor> values) {
                                  deliver(keys, values);
                                  return absl::OkStatus();
                                });
}

DeferredWork Predict(const CallContext& call, v1::PredictRequest& request,
                     v1::PredictResponse& response, absl::Cord& tail) {
  return BeginPredict(
      call, request, response, [&](const Query::Keys& keys, std::span<const Tensor> values) {
        OutputWriter(request.raw(), *response.mutable_outputs(), &tail).Write(keys, values);
      });
}

absl::Status PredictChunked(const CallContext& call, v1::PredictRequest& given,
                            Writer<v1::PredictChunk> write) {
  const bool raw = given.raw();
  HeldOutputs outputs;
  v1::PredictChunk blank;
  RETURN_IF_ERROR(outputs.Compute([&] {
    // The inputs are freed before the client starts to read.
    v1::PredictRequest request = std::move(given);
    const auto hold = [&](const Query::Keys& keys, std::span<const Tensor> values) {
      for (size_t i = 0; i < keys.size(); ++i) outputs.Add(keys[i], values[i]);
    };
    return Finish(BeginPredict(call, request, blank, hold), call.stop);
  }));
  ChunkWriter writer(write, blank);
  RETURN_IF_ERROR(outputs.WriteTo(writer, raw));
  return writer.Flush();
}

absl::Status Publish(const CallContext& call, const v1::PublishRequest& request,
                     v1::PublishResponse& response) {
  RETURN_IF_ERROR(CheckPublishable(call.serving, call.tenant, request));
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  ASSIGN_OR_RETURN(const int64_t version,
                   Publish(call.serving.models, call.tenant, open, request, call.stop));
  response.set_version(version);
  return absl::OkStatus();
}

absl::Status Unpublish(const CallContext& call, const v1::UnpublishRequest& request,
                       v1::UnpublishResponse&) {
  return Unpublish(call.serving.models, call.tenant, request.model(), call.stop);
}

absl::Status ListModels(const CallContext& call, const v1::ListModelsRequest&,
                        v1::ListModelsResponse& response) {
  for (const auto& [name, model] : call.serving.models.List(call.tenant.settings.name)) {
    v1::ServedModel& info = *response.add_models();
    info.set_model(name);
    info.set_source(model->source);
    info.mutable_labels()->insert(model->labels.begin(), model->labels.end());
    for (const auto& [number, version] : model->versions) {
      if (version.servable != nullptr) info.add_versions(number);
    }
    // The publisher's name for a base may be that of a model which the caller cannot see.
    if (model->source == "folder" || name.find('@') == std::string::npos)
      info.set_base_model(model->base_model);
    if (const auto latest = model->Latest()) {
      EncodeSignatures(latest->signatures, *info.mutable_signatures());
      info.set_may_train(latest->as_base != nullptr &&
                         model->MayTrain(call.tenant.settings.name, call.tenant.settings.is_admin));
    }
  }
  return absl::OkStatus();
}

// It is inline, so that it answers while the tenant's threads are all busy.
DeferredWork GetUsage(const CallContext& call, const v1::GetUsageRequest&,
                      v1::GetUsageResponse& response) {
  for (Tenant* visible : call.serving.tenants.VisibleTo(call.tenant))
    *response.add_tenants() = visible->Usage();
  response.set_seconds(call.serving.tenants.SecondsOpen());
  return PooledWork();
}

}  // namespace

void AddServingMethods(Methods& methods) {
  methods.Add("Predict", Predict, Methods::Drained::kLast);
  methods.Add("PredictChunked", PredictChunked);
  methods.Add("Publish", Publish);
  methods.Add("Unpublish", Unpublish);
  methods.Add("ListModels", ListModels, Methods::Drained::kLast);
  methods.Add("GetUsage", GetUsage);
}

}  // namespace tensorweir::native
