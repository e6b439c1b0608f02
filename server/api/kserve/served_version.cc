#include "server/api/kserve/served_version.h"

#include "absl/strings/numbers.h"
#include "core/tensor/codec/proto_codec.h"

namespace tensorweir::kserve {
namespace {

absl::Status CheckFits(const Tensor& value, const PartialShape& shape) {
  if (shape.IsCompatible(value.shape())) return absl::OkStatus();
  return InvalidArgument("its shape is ", ShapeString(value.shape()), ", but must be ", shape);
}

// The free sizes of `from` become those of `to`, in their order. A declaration's two shapes have as
// many of them, and as many elements.
absl::StatusOr<Tensor> Reshape(const Tensor& value, const Dims& from, Dims to) {
  RETURN_IF_ERROR(CheckFits(value, from));
  for (size_t i = 0; i < from.size(); ++i) {
    if (from[i] == kUnknown) *std::ranges::find(to, kUnknown) = value.shape()[i];
  }
  RETURN_IF_ERROR(CheckShape(value.dtype(), to));
  return value.Reshaped(std::move(to));
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Servable>> FindServable(const Serving& serving,
                                                             const Tenant& caller,
                                                             const std::string& name,
                                                             const std::string& version) {
  compat::ModelSpec spec;
  spec.set_name(name);
  if (int64_t number = 0; absl::SimpleAtoi(version, &number)) {
    spec.mutable_version()->set_value(number);
  } else if (!version.empty()) {
    spec.set_version_label(version);
  }
  return serving.models.Find(caller.settings.name, spec);
}

absl::StatusOr<ServedVersion> ServedVersion::Find(const Serving& serving, const Tenant& caller,
                                                  const std::string& name,
                                                  const std::string& version,
                                                  const std::string& signature) {
  ServedVersion found;
  ASSIGN_OR_RETURN(found.servable_, FindServable(serving, caller, name, version));
  const Declaration* declaration = found.servable_->declaration.get();
  found.signature_name_ = DefaultSignature(found.servable_->signatures, declaration);
  if (signature.empty() || signature == found.signature_name_) {
    found.declaration_ = declaration;
  } else {
    found.signature_name_ = signature;
  }
  ASSIGN_OR_RETURN(const Query query, Query::Of(found.servable_, found.signature_name_));
  found.signature_ = &query.signature();
  return found;
}

Query::Keys ServedVersion::Names(Side side) const {
  const auto& order = side == Side::kInput ? servable_->input_order : servable_->output_order;
  const bool is_default = signature_name_ == "serving_default";
  return order.empty() || !is_default ? KeysOf(InfosOf(side))
                                      : Query::Keys(order.begin(), order.end());
}

const compat::TensorInfo& ServedVersion::InfoOf(Side side, std::string_view name) const {
  return InfosOf(side).at(name);
}

const Declaration::Port* ServedVersion::PortOf(Side side, std::string_view name) const {
  if (declaration_ == nullptr) return nullptr;
  const auto& ports = side == Side::kInput ? declaration_->inputs : declaration_->outputs;
  const auto found = ports.find(name);
  return found == ports.end() ? nullptr : &found->second;
}

PartialShape ServedVersion::ShapeOf(Side side, std::string_view name) const {
  const Declaration::Port* port = PortOf(side, name);
  if (port != nullptr && port->model_shape) return port->shape;
  const compat::TensorInfo& info = InfoOf(side, name);
  PartialShape own = info.has_tensor_shape()
                         ? DecodeShape(info.tensor_shape()).value_or(PartialShape())
                         : PartialShape();
  if (port == nullptr || port->shape.empty()) return own;
  return MergeShapes(own, port->shape).value_or(own);
}

bool ServedVersion::HasBatchAxis() const {
  if (declaration_ != nullptr && declaration_->config.has_max_batch_size())
    return declaration_->config.max_batch_size() > 0;
  // Declared `dims` have all the axes unless `max_batch_size` says otherwise.
  if (declaration_ != nullptr && (!declaration_->inputs.empty() || !declaration_->outputs.empty()))
    return false;
  for (const Side side : {Side::kInput, Side::kOutput}) {
    for (const auto& [name, info] : InfosOf(side)) {
      const PartialShape shape = ShapeOf(side, name);
      if (shape.rank() < 2 || shape.dim(0) != kUnknown) return false;
    }
  }
  return !InfosOf(Side::kInput).empty();
}

absl::StatusOr<Tensor> ServedVersion::ToModel(std::string_view name, Tensor input) const {
  const Declaration::Port* port = PortOf(Side::kInput, name);
  if (port != nullptr && port->model_shape) return Reshape(input, port->shape, *port->model_shape);
  RETURN_IF_ERROR(CheckFits(input, ShapeOf(Side::kInput, name)));
  return input;
}

absl::StatusOr<Tensor> ServedVersion::ToClient(std::string_view name, const Tensor& output) const {
  const Declaration::Port* port = PortOf(Side::kOutput, name);
  if (port != nullptr && port->model_shape) return Reshape(output, *port->model_shape, port->shape);
  return output;
}

}  // namespace tensorweir::kserve
