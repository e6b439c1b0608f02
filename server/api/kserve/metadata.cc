#include "server/api/kserve/metadata.h"

#include "server/api/kserve/served_version.h"
#include "server/api/kserve/tensors.h"
#include "version.h"

namespace tensorweir::kserve {
namespace {

using inference::ModelRequest;

std::string_view PlatformOf(const Servable& model) {
  if (model.format == Servable::Format::kOnnx) return "onnx_onnxv1";
  if (model.format == Servable::Format::kHuggingFace) return "huggingface";
  return model.format == Servable::Format::kSavedModel ? "tensorflow_savedmodel"
                                                       : "tensorweir_session";
}

// The graph knows the type better than some signatures do.
DType TypeOf(const ServedVersion& model, Side side, std::string_view name) {
  const compat::TensorInfo& info = model.InfoOf(side, name);
  const std::optional<Edge> edge = model.servable()->open->session.graph().TryTensor(info.name());
  return edge ? edge->info().dtype : static_cast<DType>(info.dtype());
}

// The protocol has no way to say that a rank is unknown, so that looks like one free size.
void AddSizes(const PartialShape& shape, bool skips_first,
              google::protobuf::RepeatedField<int64_t>& sizes) {
  if (!shape.has_rank()) return sizes.Add(kUnknown);
  for (int axis = skips_first ? 1 : 0; axis < shape.rank(); ++axis) sizes.Add(shape.dim(axis));
}

// Returns an entry for each tensor, which keeps what `declared` says of it besides.
template <typename Entries>
Entries Complete(const ServedVersion& model, Side side, bool has_batch, const Entries& declared) {
  Entries entries;
  for (const std::string_view name : model.Names(side)) {
    auto& entry = *entries.Add();
    const auto found = std::ranges::find(declared, name, &Entries::value_type::name);
    if (found != declared.end()) entry = *found;
    entry.set_name(name);
    entry.set_data_type(ConfigTypeOf(TypeOf(model, side, name)));
    entry.clear_dims();
    AddSizes(model.ShapeOf(side, name), has_batch, *entry.mutable_dims());
  }
  return entries;
}

void AddTo(inference::ModelStatistics& statistics, const ModelUsage::Totals& totals) {
  const auto add = [](inference::StatisticDuration* sum, uint64_t count,
                      ModelUsage::Duration time) {
    sum->set_count(sum->count() + count);
    sum->set_ns(sum->ns() + time.count());
  };
  uint64_t successes = 0;
  uint64_t failures = 0;
  for (const auto& [code, count] : totals.calls)
    (code == absl::StatusCode::kOk ? successes : failures) += count;
  statistics.set_last_inference(
      std::max<uint64_t>(statistics.last_inference(), totals.last_call_ms));
  statistics.set_inference_count(statistics.inference_count() + totals.rows);
  statistics.set_execution_count(statistics.execution_count() + totals.runs);
  inference::InferStatistics& times = *statistics.mutable_inference_stats();
  add(times.mutable_success(), successes, totals.succeeding());
  add(times.mutable_fail(), failures, totals.failing);
  add(times.mutable_queue(), successes, totals.queued);
  add(times.mutable_compute_input(), successes, totals.decoding);
  add(times.mutable_compute_infer(), successes, totals.running);
  add(times.mutable_compute_output(), successes, totals.encoding);
}

}  // namespace

bool IsServerReady(const Serving& serving, const Dispatcher& dispatcher) {
  return !dispatcher.has_given_notice() && serving.folders.is_ready();
}

inference::ServerMetadataResponse ServerMetadata() {
  inference::ServerMetadataResponse response;
  response.set_name("tensorweir");
  response.set_version(kTensorweirVersion);
  for (const char* extension : {"binary_tensor_data", "classification", "model_configuration",
                                "model_repository", "statistics"})
    response.add_extensions(extension);
  return response;
}

absl::StatusOr<inference::ModelMetadataResponse> ModelMetadata(const Serving& serving,
                                                               const Tenant& caller,
                                                               const ModelRequest& request) {
  ASSIGN_OR_RETURN(const ServedVersion model,
                   ServedVersion::Find(serving, caller, request.name(), request.version()));
  inference::ModelMetadataResponse response;
  response.set_name(request.name());
  response.set_platform(PlatformOf(*model.servable()));
  if (request.version().empty()) {
    ASSIGN_OR_RETURN(const Models::Entry all,
                     serving.models.Find(caller.settings.name, request.name()));
    for (const auto& [number, version] : all->versions) {
      if (version.servable != nullptr) response.add_versions(absl::StrCat(number));
    }
  } else {
    response.add_versions(absl::StrCat(model.servable()->version));
  }
  for (const Side side : {Side::kInput, Side::kOutput}) {
    for (const std::string_view name : model.Names(side)) {
      auto& tensor = side == Side::kInput ? *response.add_inputs() : *response.add_outputs();
      tensor.set_name(name);
      tensor.set_datatype(DatatypeOf(TypeOf(model, side, name)));
      AddSizes(model.ShapeOf(side, name), /*skips_first=*/false, *tensor.mutable_shape());
    }
  }
  return response;
}

absl::StatusOr<inference::ModelConfig> ModelConfig(const Serving& serving, const Tenant& caller,
                                                   const ModelRequest& request) {
  ASSIGN_OR_RETURN(const ServedVersion model,
                   ServedVersion::Find(serving, caller, request.name(), request.version()));
  const Servable& servable = *model.servable();
  inference::ModelConfig config;
  if (servable.declaration != nullptr) config = servable.declaration->config;
  config.set_name(request.name());
  if (config.platform().empty()) config.set_platform(PlatformOf(servable));
  const bool has_batch = model.HasBatchAxis();
  if (!config.has_max_batch_size()) config.set_max_batch_size(has_batch ? Batcher::kMaxItems : 0);
  *config.mutable_input() = Complete(model, Side::kInput, has_batch, config.input());
  *config.mutable_output() = Complete(model, Side::kOutput, has_batch, config.output());
  const auto& defaults = servable.signatures.at(model.signature_name()).defaults();
  for (inference::ModelInput& input : *config.mutable_input())
    input.set_optional(defaults.contains(input.name()));
  return config;
}

absl::StatusOr<inference::ModelStatisticsResponse> ModelStatistics(const Serving& serving,
                                                                   const Tenant& caller,
                                                                   const ModelRequest& request) {
  inference::ModelStatisticsResponse response;
  const std::vector<Tenant*> visible = serving.tenants.VisibleTo(caller);
  const auto add = [&](const std::string& name, const Servable& servable) {
    inference::ModelStatistics& statistics = *response.add_model_stats();
    statistics.set_name(name);
    statistics.set_version(absl::StrCat(servable.version));
    for (const Tenant* tenant : visible) AddTo(statistics, servable.usage->Of(tenant->account));
  };
  if (!request.version().empty()) {
    ASSIGN_OR_RETURN(const auto servable,
                     FindServable(serving, caller, request.name(), request.version()));
    add(request.name(), *servable);
    return response;
  }
  std::map<std::string, Models::Entry> models;
  if (request.name().empty()) {
    models = serving.models.List(caller.settings.name);
  } else {
    ASSIGN_OR_RETURN(models[request.name()],
                     serving.models.Find(caller.settings.name, request.name()));
  }
  for (const auto& [name, model] : models) {
    for (const ServedModel::Version& version : std::views::values(model->versions)) {
      if (version.servable != nullptr) add(name, *version.servable);
    }
  }
  return response;
}

}  // namespace tensorweir::kserve
