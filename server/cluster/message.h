// An order with the tensors that it names, to and from blocks of bytes.
#pragma once

#include <deque>

#include "server/cluster/exchange.h"
#include "tensorweir/cluster/order.pb.h"

namespace tensorweir {

class OutgoingMessage {
 public:
  // Keeps the tensor, so that its elements need no copy.
  absl::Status Enclose(const Tensor& tensor, cluster::Tensor& name);
  // Once this has succeeded, a round has begun.
  absl::Status Send(Exchange& exchange, const StopToken& caller) &&;

  cluster::Order order;

 private:
  std::vector<std::string_view> blocks_ = {""};
  std::vector<Tensor> tensors_;
  std::deque<std::string> texts_;
};

class IncomingMessage {
 public:
  // Waits for the next round. False if the job has ended.
  absl::StatusOr<bool> Receive(Exchange& exchange);
  absl::Status Open(cluster::Order& order) const { return Parse(0, order); }
  absl::StatusOr<Tensor> Find(const cluster::Tensor& name) const;

 private:
  absl::StatusOr<std::shared_ptr<Buffer>> Block(int number) const;
  absl::Status Parse(int block, google::protobuf::MessageLite& message) const;

  Exchange::Blocks blocks_;
  std::vector<int64_t> sizes_;
};

}  // namespace tensorweir
