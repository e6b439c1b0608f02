#include "server/api/kserve/grpc_service.h"

#include "absl/strings/numbers.h"
#include "core/tensor/codec/proto_codec.h"
#include "server/api/kserve/tensors.h"
#include "server/models/prediction.h"

namespace tensorweir {
namespace {

using inference::ModelInferRequest;
using inference::ModelInferResponse;
using inference::ModelMetadataResponse;

absl::StatusOr<ServablePtr> Find(const Serving& serving, const Tenant& tenant,
                                 const std::string& name, const std::string& version) {
  compat::ModelSpec spec;
  spec.set_name(name);
  if (int64_t number = 0; absl::SimpleAtoi(version, &number)) {
    spec.mutable_version()->set_value(number);
  } else if (!version.empty()) {
    spec.set_version_label(version);
  }
  return serving.models.Find(tenant.settings.name, spec);
}

DeferredWork ModelInfer(const Serving& serving, Tenant& tenant, ModelInferRequest& request,
                        ModelInferResponse& response) {
  ASSIGN_OR_RETURN(ServablePtr model,
                   Find(serving, tenant, request.model_name(), request.model_version()));
  response.set_model_name(request.model_name());
  response.set_model_version(absl::StrCat(model->version));
  response.set_id(request.id());
  ASSIGN_OR_RETURN(Query query, Query::Of(std::move(model), ""));
  const bool is_raw = !request.raw_input_contents().empty();
  if (is_raw && request.raw_input_contents_size() != request.inputs_size())
    return InvalidArgument("the request has ", request.inputs_size(), " inputs, but ",
                           request.raw_input_contents_size(), " `raw_input_contents`");
  Query::Keys given;
  for (const auto& input : request.inputs()) given.push_back(input.name());
  RETURN_IF_ERROR(query.Feed(given, [&](std::string_view key, DType) -> absl::StatusOr<Tensor> {
    const auto index = static_cast<int>(std::ranges::find(given, key) - given.begin());
    ASSIGN_OR_RETURN(const TensorType type, kserve::DecodeType(request.inputs(index)));
    return is_raw ? kserve::TakeRaw(type, *request.mutable_raw_input_contents(index))
                  : kserve::DecodeContents(type, request.inputs(index).contents());
  }));
  Query::Keys wanted;
  for (const auto& output : request.outputs()) wanted.push_back(output.name());
  return std::move(query).Begin(
      tenant.meter, wanted, [&response](const Query::Keys& keys, std::span<const Tensor> values) {
        for (size_t i = 0; i < keys.size(); ++i) {
          inference::InferTensor& output = *response.add_outputs();
          output.set_name(keys[i]);
          output.set_datatype(kserve::DatatypeOf(values[i].dtype()));
          output.mutable_shape()->Add(values[i].shape().begin(), values[i].shape().end());
          absl::CopyCordToString(kserve::EncodeRaw(values[i]), response.add_raw_output_contents());
        }
        return absl::OkStatus();
      });
}

absl::Status Describe(const ServablePtr& model, ModelMetadataResponse& response) {
  ASSIGN_OR_RETURN(const Query query, Query::Of(model, ""));
  response.add_versions(absl::StrCat(model->version));
  for (const auto& [side, listed] :
       {std::pair(&query.signature().inputs(), response.mutable_inputs()),
        {&query.signature().outputs(), response.mutable_outputs()}}) {
    for (std::string_view key : KeysOf(*side)) {
      ModelMetadataResponse::TensorMetadata& tensor = *listed->Add();
      tensor.set_name(key);
      tensor.set_datatype(kserve::DatatypeOf(static_cast<DType>(side->at(key).dtype())));
      for (const auto& dim : side->at(key).tensor_shape().dim()) tensor.add_shape(dim.size());
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::unique_ptr<Service> MakeInferenceService(Serving& serving, Dispatcher& dispatcher) {
  constexpr auto kQuery = Service::Drained::kLast;
  auto service =
      std::make_unique<Service>("inference.GRPCInferenceService", dispatcher, serving.tenants);
  service->AddInline<inference::Empty, inference::ServerLiveResponse>(
      "ServerLive",
      [](Tenant&, auto&, auto& response) -> DeferredWork {
        response.set_live(true);
        return PooledWork();
      },
      Service::Drained::kNo);
  service->AddPooled<inference::ModelRequest, ModelMetadataResponse>(
      "ModelMetadata",
      [&](Tenant& tenant, auto& request, auto& response, const StopToken&) -> absl::Status {
        ASSIGN_OR_RETURN(const ServablePtr model,
                         Find(serving, tenant, request.name(), request.version()));
        response.set_name(request.name());
        return Describe(model, response);
      },
      kQuery);
  service->AddInline<ModelInferRequest, ModelInferResponse>(
      "ModelInfer", std::bind_front(ModelInfer, std::cref(serving)), kQuery);
  return service;
}

}  // namespace tensorweir
