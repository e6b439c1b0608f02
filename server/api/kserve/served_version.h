// One version of a model as KServe's clients see it: one signature, with its declared shapes.
#pragma once

#include "server/models/declaration.h"
#include "server/models/query.h"
#include "server/models/serving.h"

namespace tensorweir::kserve {

enum class Side : bool { kInput, kOutput };

class ServedVersion {
 public:
  // `version` is a number, a label, or empty for the highest. An empty `signature` means the
  // model's default one.
  static absl::StatusOr<ServedVersion> Find(const Serving& serving, const Tenant& caller,
                                            const std::string& name, const std::string& version,
                                            const std::string& signature = "");

  const std::shared_ptr<const Servable>& servable() const { return servable_; }
  const std::string& signature_name() const { return signature_name_; }

  // Returns the names of the inputs or outputs, in an ONNX model's own order or else sorted.
  Query::Keys Names(Side side) const;
  // These take one of those names.
  const compat::TensorInfo& InfoOf(Side side, std::string_view name) const;
  PartialShape ShapeOf(Side side, std::string_view name) const;
  // Returns what config.pbtxt says of the tensor, or null.
  const Declaration::Port* PortOf(Side side, std::string_view name) const;

  // Returns what config.pbtxt says, or else whether the first axis of all tensors is free and each
  // has another.
  bool HasBatchAxis() const;

  // Checks the shape of a client's input, and gives it the model's.
  absl::StatusOr<Tensor> ToModel(std::string_view name, Tensor input) const;
  absl::StatusOr<Tensor> ToClient(std::string_view name, const Tensor& output) const;

 private:
  using Infos = google::protobuf::Map<std::string, compat::TensorInfo>;

  const Infos& InfosOf(Side side) const {
    return side == Side::kInput ? signature_->inputs() : signature_->outputs();
  }

  std::shared_ptr<const Servable> servable_;
  std::string signature_name_;
  const compat::SignatureDef* signature_ = nullptr;
  const Declaration* declaration_ = nullptr;  // This is null unless it describes the signature.
};

// Returns the loaded version that ServedVersion::Find would describe, whatever its signatures.
absl::StatusOr<std::shared_ptr<const Servable>> FindServable(const Serving& serving,
                                                             const Tenant& caller,
                                                             const std::string& name,
                                                             const std::string& version);

}  // namespace tensorweir::kserve
