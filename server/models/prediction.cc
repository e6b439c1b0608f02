#include "server/models/prediction.h"

#include "core/tensor/codec/proto_codec.h"
#include "tensorweir/compat/serving_services.pb.h"

namespace tensorweir {
namespace {

constexpr char kSignaturesField[] = "signature_def";
// A context is repeated for each example, so a small request can stand for a great deal.
constexpr int64_t kMaxExampleBytes = INT32_MAX;

// A message that follows another is merged into it, so the context goes in front of each example.
absl::StatusOr<Tensor> Serialize(const compat::ExampleInput& input) {
  const auto& examples = input.has_example_list() ? input.example_list().examples()
                                                  : input.example_list_with_context().examples();
  if (examples.empty()) return InvalidArgument("the request has no examples");
  const std::string context = input.example_list_with_context().context().SerializeAsString();
  const int64_t repeated = std::ssize(context) * examples.size();
  if (repeated > kMaxExampleBytes)
    return ResourceExhausted("the context takes ", repeated,
                             " bytes for all the examples, and may take ", kMaxExampleBytes);
  RETURN_IF_ERROR(Charge().Add(repeated));
  ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate({DType::kString, {examples.size()}}));
  std::ranges::transform(
      examples, tensor.mutable_elements<std::string>().begin(),
      [&](const compat::Example& example) { return context + example.SerializeAsString(); });
  RETURN_IF_ERROR(tensor.ChargeForText());
  return tensor;
}

absl::Status Misshapen(std::string_view key, const Tensor& value, const auto&... needed) {
  return InvalidArgument("the model's output ", Quote(key), " is ", value.type(), ", but must be ",
                         needed...);
}

absl::Status Encode(int64_t examples, const Query::Keys& keys, std::span<const Tensor> values,
                    compat::ClassificationResult& result) {
  for (size_t i = 0; i < keys.size(); ++i) {
    const DType dtype = keys[i] == "scores" ? DType::kFloat32 : DType::kString;
    const Dims& shape = values[i].shape();
    if (values[i].dtype() != dtype || shape.size() != 2 || shape[0] != examples ||
        shape != values[0].shape())
      return Misshapen(keys[i], values[i], dtype, "[", examples, ", classes]");
  }
  const int64_t classes = values[0].shape()[1];
  for (int64_t example = 0; example < examples; ++example) {
    auto& list = *result.add_classifications();
    for (int64_t at = example * classes; at < (example + 1) * classes; ++at) {
      auto& entry = *list.add_classes();
      for (const Tensor& value : values) {
        if (value.dtype() == DType::kString) {
          entry.set_label(AsText(value.elements<std::string>()[at]));
        } else {
          entry.set_score(value.elements<float>()[at]);
        }
      }
    }
  }
  return absl::OkStatus();
}

absl::Status Encode(int64_t examples, const Query::Keys& keys, std::span<const Tensor> values,
                    compat::RegressionResult& result) {
  const Tensor& value = values[0];
  if (value.dtype() != DType::kFloat32 ||
      (value.shape() != Dims{examples} && value.shape() != Dims{examples, 1}))
    return Misshapen(keys[0], value, "float32[", examples, "] or [", examples, ", 1]");
  for (float element : value.elements<float>()) result.add_regressions()->set_value(element);
  return absl::OkStatus();
}

template <typename Result>
DeferredWork InferInto(Meter& meter, ServablePtr model, const compat::ModelSpec& asked,
                       const compat::ExampleInput& input, compat::ModelSpec& used, Result& result) {
  constexpr bool kClassifies = std::is_same_v<Result, compat::ClassificationResult>;
  absl::StatusOr<Query> query = Query::Of(std::move(model), asked.signature_name());
  if (!query.ok()) return InvalidArgument(query.status().message());
  Query::Keys wanted = kClassifies ? Query::Keys{"classes", "scores"} : Query::Keys{"outputs"};
  std::erase_if(wanted, [&](auto key) { return !query->signature().outputs().contains(key); });
  if (wanted.empty())
    return InvalidArgument("the signature has no output ",
                           kClassifies ? "'classes' or 'scores'" : "'outputs'");
  ASSIGN_OR_RETURN(Tensor examples, Serialize(input));
  RETURN_IF_ERROR(query->Feed({"inputs"}, [&](std::string_view, DType) { return examples; }));
  query->Describe(asked.name(), used);
  return std::move(*query).Begin(
      meter, wanted,
      [&result, count = examples.size()](const Query::Keys& keys, std::span<const Tensor> values) {
        return Encode(count, keys, values, result);
      });
}

}  // namespace

DeferredWork Predict(Meter& meter, ServablePtr model, compat::PredictRequest& request,
                     compat::PredictResponse& response, bool packs) {
  ASSIGN_OR_RETURN(Query query, Query::Of(std::move(model), request.model_spec().signature_name()));
  RETURN_IF_ERROR(query.Feed(KeysOf(request.inputs()), [&](std::string_view key, DType) {
    return TakeTensor(request.mutable_inputs()->at(key));
  }));
  query.Describe(request.model_spec().name(), *response.mutable_model_spec());
  return std::move(query).Begin(
      meter, {request.output_filter().begin(), request.output_filter().end()},
      [&response, packs](const Query::Keys& keys, std::span<const Tensor> values) {
        for (size_t i = 0; i < keys.size(); ++i)
          (packs ? EncodeTensor : EncodeListed)(values[i], (*response.mutable_outputs())[keys[i]]);
        return absl::OkStatus();
      });
}

DeferredWork Infer(Meter& meter, ServablePtr model, const compat::ExamplesRequest& request,
                   compat::ClassificationResponse& response) {
  return InferInto(meter, std::move(model), request.model_spec(), request.input(),
                   *response.mutable_model_spec(), *response.mutable_result());
}

DeferredWork Infer(Meter& meter, ServablePtr model, const compat::ExamplesRequest& request,
                   compat::RegressionResponse& response) {
  return InferInto(meter, std::move(model), request.model_spec(), request.input(),
                   *response.mutable_model_spec(), *response.mutable_result());
}

absl::Status InferEach(Meter& meter, const ServablePtr& model,
                       const compat::MultiInferenceRequest& request,
                       compat::MultiInferenceResponse& response, const StopToken& stop) {
  absl::flat_hash_set<std::string_view> signatures;
  for (const auto& task : request.tasks()) {
    const compat::ModelSpec& spec = task.model_spec();
    if (spec.name() != request.tasks(0).model_spec().name())
      return InvalidArgument("all the tasks must name one model");
    if (!signatures.insert(spec.signature_name()).second)
      return InvalidArgument("two tasks have the signature ", Quote(spec.signature_name()));
    auto& entry = *response.add_results();
    const auto run = [&](auto& result) {
      return Finish(
          InferInto(meter, model, spec, request.input(), *entry.mutable_model_spec(), result),
          stop);
    };
    if (task.method_name() == "tensorflow/serving/classify") {
      RETURN_IF_ERROR(run(*entry.mutable_classification_result()));
    } else if (task.method_name() == "tensorflow/serving/regress") {
      RETURN_IF_ERROR(run(*entry.mutable_regression_result()));
    } else {
      return Unimplemented(
          "a task's method is ", Quote(task.method_name()),
          ", but must be tensorflow/serving/classify or tensorflow/serving/regress");
    }
  }
  return absl::OkStatus();
}

absl::Status GetMetadata(const Servable& model, const compat::GetModelMetadataRequest& request,
                         compat::GetModelMetadataResponse& response) {
  if (request.metadata_field().empty() ||
      std::ranges::count(request.metadata_field(), kSignaturesField) !=
          request.metadata_field_size())
    return InvalidArgument("`metadata_field` must be '", kSignaturesField, "', the only one");
  tensorflow::serving::SignatureDefMap signatures;
  signatures.mutable_signature_def()->insert(model.signatures.begin(), model.signatures.end());
  if (!(*response.mutable_metadata())[kSignaturesField].PackFrom(signatures))
    return ResourceExhausted("the model's signatures do not fit in a message");
  response.mutable_model_spec()->set_name(request.model_spec().name());
  response.mutable_model_spec()->mutable_version()->set_value(model.version);
  return absl::OkStatus();
}

absl::Status GetStatus(const ServedModel& model, const compat::ModelSpec& spec,
                       compat::GetModelStatusResponse& response) {
  for (const auto& [number, version] : std::views::reverse(model.versions)) {
    if (spec.has_version() && spec.version().value() != number) continue;
    compat::ModelVersionStatus& entry = *response.add_model_version_status();
    entry.set_version(number);
    entry.set_state(version.state);
    EncodeStatus(version.status, *entry.mutable_status());
  }
  if (!response.model_version_status().empty()) return absl::OkStatus();
  return NotFound("model ", Quote(spec.name()), " has no version",
                  spec.has_version() ? absl::StrCat(" ", spec.version().value()) : "s");
}

void EncodeStatus(const absl::Status& status, compat::StatusProto& proto) {
  proto.set_error_code(static_cast<compat::StatusProto::Code>(status.code()));
  proto.set_error_message(AsText(status.message()));
}

}  // namespace tensorweir
