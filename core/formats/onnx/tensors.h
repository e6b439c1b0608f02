// Reading ONNX's tensors and types, with the data that lies in files beside a model.
#pragma once

#include <optional>
#include <string>

#include "base/files/files.h"
#include "core/formats/onnx/support/onnx_node.h"
#include "onnx/onnx_pb.h"

namespace tensorweir::onnx_import {

// Returns whether ONNX's element type is an integer of 2 or 4 bits. Those are read as int8 or
// uint8.
bool IsNarrowInteger(int type);

// Returns UNIMPLEMENTED for a type that no value of ours can have, such as a map or a complex
// number.
absl::StatusOr<ValueType> DecodeType(const onnx::TypeProto& type);
onnx::TypeProto EncodeType(const ValueType& type);

class TensorReader {
 public:
  // External data must lie in `folder`, or below it.
  TensorReader(const Files& files, std::string folder)
      : files_(files), folder_(std::move(folder)) {}

  absl::StatusOr<Tensor> Read(const onnx::TensorProto& proto);
  absl::StatusOr<Tensor> Read(const onnx::SparseTensorProto& proto);
  // Moves the external data of a tensor, if it has any, into the message.
  absl::Status Embed(onnx::TensorProto& proto);

 private:
  struct Extent {
    const InputFile* file;
    int64_t offset;
  };
  absl::StatusOr<Extent> Locate(const onnx::TensorProto& proto, int64_t bytes);

  const Files& files_;
  const std::string folder_;
  // A model may have a file for each tensor, so only the last one stays open.
  std::optional<InputFile> open_;
};

}  // namespace tensorweir::onnx_import
