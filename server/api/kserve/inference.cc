#include "server/api/kserve/inference.h"

#include "server/api/kserve/classification.h"
#include "server/api/kserve/parameters.h"
#include "server/api/kserve/served_version.h"
#include "server/api/kserve/tensors.h"
#include "server/api/kserve/unsupported.h"
#include "server/models/text_run.h"

namespace tensorweir::kserve {
namespace {

using inference::InferParameter;
using inference::ModelInferRequest;

const InferParameter* FindParameter(const auto& message, std::string_view key) {
  if (message.parameters().empty()) return nullptr;
  const auto found = message.parameters().find(key);
  return found == message.parameters().end() ? nullptr : &found->second;
}

// Returns how many classes are wanted in place of an output, or 0 for the output itself.
int64_t ClassesOf(const ModelInferRequest::InferRequestedOutputTensor& output) {
  const InferParameter* count = FindParameter(output, kClassesParameter);
  if (count == nullptr) return 0;
  if (count->has_uint64_param()) return static_cast<int64_t>(count->uint64_param());
  return count->has_int64_param() ? count->int64_param() : -1;
}

absl::Status CheckParameters(const ModelInferRequest& request) {
  const auto is_shared = [](const auto& tensor) {
    return FindParameter(tensor, kSharedMemoryParameter) != nullptr;
  };
  if (std::ranges::any_of(request.inputs(), is_shared) ||
      std::ranges::any_of(request.outputs(), is_shared))
    return RefuseSharedMemory();
  for (const auto& output : request.outputs()) {
    if (ClassesOf(output) < 0)
      return InvalidArgument("output ", Quote(output.name()), ": `classification` must be a count");
  }
  const InferParameter* signature = FindParameter(request, kSignatureParameter);
  if (signature != nullptr && !signature->has_string_param())
    return InvalidArgument("the parameter `signature_name` must be a string");
  return absl::OkStatus();
}

Query::Keys InputNames(const ModelInferRequest& request) {
  Query::Keys names;
  for (const inference::InferTensor& input : request.inputs()) names.push_back(input.name());
  return names;
}

absl::Status FeedInputs(const ServedVersion& model, const ModelInferRequest& request,
                        const Query::Keys& given, InputDecoder decode, Query& query) {
  return query.Feed(given, [&](std::string_view name, DType dtype) -> absl::StatusOr<Tensor> {
    const auto index = static_cast<int>(std::ranges::find(given, name) - given.begin());
    ASSIGN_OR_RETURN(const TensorType type, DecodeType(request.inputs(index)));
    if (kComplexTypes.contains(dtype))
      return InvalidArgument("it is ", dtype, ", for which this protocol has no datatype");
    if (type.dtype != dtype)
      return InvalidArgument("its datatype is ", DatatypeOf(type.dtype), ", but must be ",
                             DatatypeOf(dtype));
    ASSIGN_OR_RETURN(Tensor value, decode(index, type));
    return model.ToModel(name, std::move(value));
  });
}

absl::StatusOr<Tensor> Present(const ServedVersion& model, std::string_view name,
                               const Tensor& output, int64_t classes) {
  if (!kPlainOrStringTypes.contains(output.dtype()))
    return Unimplemented("a reply cannot hold a value of ", output.dtype());
  ASSIGN_OR_RETURN(Tensor value, model.ToClient(name, output));
  if (classes == 0) return value;
  const Declaration::Port* port = model.PortOf(Side::kOutput, name);
  return Classify(value, classes, model.HasBatchAxis(),
                  port == nullptr ? std::span<const std::string>() : port->labels);
}

}  // namespace

DeferredWork BeginInference(const Serving& serving, Tenant& tenant,
                            const ModelInferRequest& request, InputDecoder decode,
                            inference::ModelInferResponse& response, OutputEncoder encode) {
  RETURN_IF_ERROR(CheckParameters(request));
  const InferParameter* signature = FindParameter(request, kSignatureParameter);
  const auto find = [&](const std::string& name) {
    return ServedVersion::Find(serving, tenant, request.model_name(), request.model_version(),
                               name);
  };
  ASSIGN_OR_RETURN(ServedVersion model,
                   find(signature == nullptr ? "" : signature->string_param()));
  const Query::Keys given = InputNames(request);
  // The reply is described by `model`, which must therefore have the signature that the query
  // takes.
  if (const auto other = SignatureFor(*model.servable(), model.signature_name(), given)) {
    ASSIGN_OR_RETURN(model, find(*other));
  }
  response.set_model_name(request.model_name());
  response.set_model_version(absl::StrCat(model.servable()->version));
  response.set_id(request.id());
  ASSIGN_OR_RETURN(Query query, Query::Of(model.servable(), model.signature_name()));
  RETURN_IF_ERROR(FeedInputs(model, request, given, decode, query));
  Query::Keys wanted = request.outputs().empty() ? model.Names(Side::kOutput) : Query::Keys();
  bool classifies = false;
  for (const auto& output : request.outputs()) {
    wanted.push_back(output.name());
    classifies |= ClassesOf(output) > 0;
  }
  Query::Reply reply = [&request, &response, model = std::move(model), encode = std::move(encode)](
                           const Query::Keys& names, std::span<const Tensor> values) mutable {
    for (int i = 0; i < std::ssize(names); ++i) {
      const int64_t classes = request.outputs().empty() ? 0 : ClassesOf(request.outputs(i));
      const absl::StatusOr<Tensor> value = Present(model, names[i], values[i], classes);
      if (!value.ok()) return WithContext(value.status(), "output " + Quote(names[i]));
      inference::InferTensor& output = *response.add_outputs();
      output.set_name(names[i]);
      output.set_datatype(DatatypeOf(value->dtype()));
      output.mutable_shape()->Add(value->shape().begin(), value->shape().end());
      encode(*value);
    }
    return absl::OkStatus();
  };
  if (!classifies) return std::move(query).Begin(tenant.meter, wanted, std::move(reply));
  // Sorting may take too long for a polling thread.
  return [&tenant, query = std::move(query), wanted,
          reply = std::move(reply)](StopToken stop) mutable {
    return Finish(std::move(query).Begin(tenant.meter, wanted, std::move(reply)), stop);
  };
}

}  // namespace tensorweir::kserve
