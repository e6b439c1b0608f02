#include "server/cluster/message.h"

#include "core/formats/models/graph_file.h"
#include "core/tensor/codec/proto_codec.h"

namespace tensorweir {

absl::Status OutgoingMessage::Enclose(const Tensor& tensor, cluster::Tensor& name) {
  name.set_dtype(static_cast<int>(tensor.dtype()));
  name.mutable_shape()->Assign(tensor.shape().begin(), tensor.shape().end());
  name.set_block(static_cast<int>(blocks_.size()));
  if (tensor.dtype() != DType::kString) {
    ASSIGN_OR_RETURN(tensors_.emplace_back(), tensor.In(nullptr));
    blocks_.push_back(tensors_.back().bytes());
    return absl::OkStatus();
  }
  v1::TensorProto proto;
  EncodeTensor(tensor, proto);
  ASSIGN_OR_RETURN(texts_.emplace_back(), Serialize(proto, GraphEncoding::kBinary));
  blocks_.emplace_back(texts_.back());
  return absl::OkStatus();
}

absl::Status OutgoingMessage::Send(Exchange& exchange, const StopToken& caller) && {
  // A variable whose value is still held could not be updated in place.
  const std::vector<Tensor> held = std::move(tensors_);
  ASSIGN_OR_RETURN(const std::string bytes, Serialize(command, GraphEncoding::kBinary));
  blocks_[0] = bytes;
  return exchange.Send(blocks_, caller);
}

absl::StatusOr<bool> IncomingMessage::Receive(Exchange& exchange) {
  ASSIGN_OR_RETURN(blocks_, exchange.Receive(sizes_));
  return !blocks_.empty();
}

absl::StatusOr<std::shared_ptr<Buffer>> IncomingMessage::Block(int number) const {
  if (blocks_[number] != nullptr) return blocks_[number];
  return ResourceExhausted("there is no room for ", sizes_[number], " bytes from rank 0");
}

absl::Status IncomingMessage::Parse(int block, google::protobuf::MessageLite& message) const {
  ASSIGN_OR_RETURN(const auto bytes, Block(block));
  if (message.ParseFromArray(bytes->data(), static_cast<int>(sizes_[block])))
    return absl::OkStatus();
  return InvalidArgument("cannot read the ", message.GetTypeName(),
                         " from rank 0: a name is not UTF-8, or the graph nests too deep");
}

absl::StatusOr<Tensor> IncomingMessage::Find(const cluster::Tensor& name) const {
  const TensorType type{static_cast<DType>(name.dtype()),
                        {name.shape().begin(), name.shape().end()}};
  if (type.dtype != DType::kString) {
    ASSIGN_OR_RETURN(auto elements, Block(name.block()));
    return Tensor(type, std::move(elements));
  }
  v1::TensorProto proto;
  RETURN_IF_ERROR(Parse(name.block(), proto));
  return TakeTensor(proto);
}

}  // namespace tensorweir
