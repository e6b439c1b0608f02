// KServe's inference requests, as gRPC and REST carry them, and a repository's config.pbtxt.
#include "server/api/kserve/classification.h"
#include "server/api/kserve/rest_codec.h"
#include "server/api/kserve/tensors.h"
#include "server/models/declaration.h"
#include "tests/fuzz/target.h"
#include "tests/support/proto.h"

namespace tensorweir::fuzz {
namespace {

absl::Status ParseGrpc(std::string_view input) {
  inference::ModelInferRequest request;
  if (!request.ParseFromString(input)) return InvalidArgument("it is no request");
  for (int i = 0; i < request.inputs_size(); ++i) {
    ASSIGN_OR_RETURN(const TensorType type, kserve::DecodeType(request.inputs(i)));
    ASSIGN_OR_RETURN(const Tensor tensor, kserve::TakeInput(request, i, type));
    std::string raw(kserve::EncodeRaw(tensor));
    if (!kserve::TakeRaw(type, raw).ok()) return absl::InternalError("it does not come back");
    kserve::Classify(tensor, 2, /*has_batch=*/i % 2 == 0, {}).IgnoreError();
  }
  return absl::OkStatus();
}

Seeds GrpcSeeds() {
  Seeds seeds;
  for (const char* text :
       {R"(inputs { datatype: "INT8" shape: [1, 2] contents { int_contents: [1, -2] } }
           inputs { datatype: "BYTES" contents { bytes_contents: "a" } })",
        R"(inputs { datatype: "BYTES" shape: 2 } raw_input_contents: "\1\0\0\0a\0\0\0\0"
           inputs { datatype: "FP16" shape: 2 } raw_input_contents: "abcd")"})
    seeds.push_back(test::Parse<inference::ModelInferRequest>(text).SerializeAsString());
  return seeds;
}

// The JSON ends at the first line break, if there is one. The inputs are sent back as outputs.
absl::Status ParseRest(std::string_view input) {
  const size_t end = input.find('\n');
  kserve::RestInference parsed;
  RETURN_IF_ERROR(
      parsed.Parse(input, end == std::string_view::npos ? std::nullopt : std::optional(end + 1)));
  const inference::ModelInferRequest& request = parsed.request();
  inference::ModelInferResponse response;
  std::vector<Tensor> values;
  for (int i = 0; i < request.inputs_size(); ++i) {
    ASSIGN_OR_RETURN(const TensorType type, kserve::DecodeType(request.inputs(i)));
    ASSIGN_OR_RETURN(const Tensor tensor, parsed.DecodeInput(i, type));
    if (!request.outputs().empty() && i >= request.outputs_size()) continue;
    *response.add_outputs() = request.inputs(i);
    values.push_back(tensor);
  }
  const kserve::RestInference::Reply reply = parsed.Render(response, values);
  rapidjson::Document again;
  const std::string text = reply.body.substr(0, reply.json_bytes.value_or(std::string::npos));
  return json::Parse(text, again).ok() ? absl::OkStatus()
                                       : absl::InternalError("its reply is not JSON");
}

Seeds RestSeeds() {
  using namespace std::string_literals;
  return {R"({"id":"7","inputs":[{"name":"x","datatype":"FP16","shape":[1,2],"data":[[1,NaN]]}],)"
          R"("outputs":[{"name":"y","parameters":{"binary_data":true,"classification":2}}]})",
          R"({"parameters":{"signature_name":"s"},"inputs":[{"name":"x","datatype":"BYTES",)"
          R"("shape":[1],"parameters":{"binary_data_size":5}}]})"
          "\n\1\0\0\0a"s};
}

absl::Status ParseDeclaration(std::string_view input) {
  Put("config.pbtxt", input);
  Put("labels", "cat\ndog");
  return Declaration::Read(ScratchFolder()).status();
}

Seeds DeclarationSeeds() {
  return {
      R"(max_batch_size: 8 instance_group [{ count: 2 }] version_policy { latest { num_versions: 2 } }
             input { name: "x" dims: [-1, 6] reshape { shape: [2, -1, 3] } }
             output { name: "y" dims: 2 label_filename: "labels" })"};
}

}  // namespace

Target InferenceTarget() {
  return {{{ParseGrpc, GrpcSeeds}, {ParseRest, RestSeeds}, {ParseDeclaration, DeclarationSeeds}}};
}

}  // namespace tensorweir::fuzz
