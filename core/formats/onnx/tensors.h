// Reading ONNX's tensors and types, with the data that lies in files beside a model.
#pragma once

#include <optional>
#include <set>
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

// Returns how many bytes the tensor's elements take as raw data.
absl::StatusOr<int64_t> RawSize(const onnx::TensorProto& proto);

class TensorReader {
 public:
  // External data must lie in the folder of the file `model`, or below it. A link may also lead
  // into the folder where that file really is, as those of Hugging Face's cache do.
  TensorReader(const Files& files, std::string model) : files_(files), model_(std::move(model)) {}

  absl::StatusOr<Tensor> Read(const onnx::TensorProto& proto);
  absl::StatusOr<Tensor> Read(const onnx::SparseTensorProto& proto);
  // Moves the external data of a tensor, if it has any, into the message.
  absl::Status Embed(onnx::TensorProto& proto);

 private:
  struct Extent {
    const InputFile* file;
    int64_t offset;
  };
  absl::Status Open(std::string_view location);
  absl::StatusOr<Extent> Locate(const onnx::TensorProto& proto, int64_t bytes);

  const Files& files_;
  const std::string model_;
  // A model may have a file for each tensor, so only the last one stays open.
  std::optional<InputFile> open_;
  std::set<FileIdentity> seen_;
  // Tensors may share their data, so this counts how many more bytes they may read.
  int64_t allowance_ = 64 << 20;
};

}  // namespace tensorweir::onnx_import
