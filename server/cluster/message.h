// Encodes and decodes a step command, and the tensors that it names, as blocks of bytes.
#pragma once

#include <deque>

#include "server/cluster/exchange.h"
#include "tensorweir/cluster/order.pb.h"

namespace tensorweir {

class OutgoingMessage {
 public:
  // Adds a block for the tensor, and describes it in `name`. It holds on to the tensor, so that its
  // elements need no copy.
  absl::Status Enclose(const Tensor& tensor, cluster::Tensor& name);
  // Sends the command and its tensors. Once this has succeeded, a round has begun.
  absl::Status Send(Exchange& exchange, const StopToken& caller) &&;

  cluster::Order command;

 private:
  std::vector<std::string_view> blocks_ = {""};
  std::vector<Tensor> tensors_;
  std::deque<std::string> texts_;
};

class IncomingMessage {
 public:
  // Waits for the next round. Returns false if the job has ended.
  absl::StatusOr<bool> Receive(Exchange& exchange);
  absl::Status Open(cluster::Order& command) const { return Parse(0, command); }
  absl::StatusOr<Tensor> Find(const cluster::Tensor& name) const;

 private:
  absl::StatusOr<std::shared_ptr<Buffer>> Block(int number) const;
  absl::Status Parse(int block, google::protobuf::MessageLite& message) const;

  Exchange::Blocks blocks_;
  std::vector<int64_t> sizes_;
};

}  // namespace tensorweir
