// The nodes of a tensor_stream graph, as its YAML and its pbtext list them.
#pragma once

#include <string>
#include <vector>

#include "core/formats/tensor_stream/values.h"

namespace tensorweir {

struct TensorStreamNode {
  // The op is in lower case and without underscores, since the two formats spell it differently.
  std::string op;
  std::string spelled_op;
  std::string name;
  DType dtype = DType::kInvalid;  // For most ops the type cannot be trusted.
  std::vector<std::string> inputs;
  Tree attrs;
};

// These recognize the two formats. tensor_stream's pbtext looks like a text GraphDef, but has its
// own ops and is not valid protobuf.
bool IsTensorStreamYaml(std::string_view text);
bool IsTensorStreamText(std::string_view text);

absl::StatusOr<std::vector<TensorStreamNode>> ParseTensorStreamYaml(std::string_view file,
                                                                    const std::string& text);
absl::StatusOr<std::vector<TensorStreamNode>> ParseTensorStreamText(std::string_view file,
                                                                    std::string_view text);

}  // namespace tensorweir
