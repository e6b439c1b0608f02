// Reads an inference request from a REST body, and writes its reply. Each is JSON, which the raw
// elements of some of its tensors may follow.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/support/json.h"
#include "tensorweir/compat/inference.pb.h"

namespace tensorweir::kserve {

// This header gives the length of the JSON in a body that has raw elements too.
inline constexpr char kJsonLengthHeader[] = "Inference-Header-Content-Length";

class RestInference {
 public:
  struct Reply {
    std::string body;
    std::optional<size_t> json_bytes;  // This is set if any output is raw.
  };

  // `body` must outlive the object. Without `json_bytes`, all of it is JSON.
  absl::Status Parse(std::string_view body, std::optional<size_t> json_bytes);

  // Returns the request, which has neither the model's name nor the inputs' elements.
  inference::ModelInferRequest& request() { return request_; }
  absl::StatusOr<Tensor> DecodeInput(int index, const TensorType& type) const;

  // `values` has the elements of the response's outputs.
  Reply Render(const inference::ModelInferResponse& response, std::span<const Tensor> values) const;

 private:
  struct Elements {
    const json::Value* listed = nullptr;
    std::string_view raw;  // This is used if `listed` is null.
  };

  // Takes the input's raw elements, if it has any, from the front of `raw`.
  absl::Status AddInput(const json::Value& input, std::string_view& raw);
  absl::Status AddOutput(const json::Value& output);

  rapidjson::Document document_;
  inference::ModelInferRequest request_;
  std::vector<Elements> inputs_;
  bool is_raw_by_default_ = false;
  std::vector<bool> are_outputs_raw_;
};

}  // namespace tensorweir::kserve
