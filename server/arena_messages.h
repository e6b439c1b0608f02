#pragma once

#include "google/protobuf/arena.h"
#include "grpcpp/support/message_allocator.h"

namespace tensorweir {

// Gives a call's request and response one arena, so that small ones take a single allocation.
template <typename Request, typename Response>
class ArenaMessages final : public grpc::MessageAllocator<Request, Response> {
 public:
  grpc::MessageHolder<Request, Response>* AllocateMessages() override { return new Holder; }

 private:
  class Holder final : public grpc::MessageHolder<Request, Response> {
   public:
    Holder() {
      this->set_request(google::protobuf::Arena::Create<Request>(&arena_));
      this->set_response(google::protobuf::Arena::Create<Response>(&arena_));
    }
    void Release() override { delete this; }

   private:
    alignas(8) char first_block_[4096];
    google::protobuf::Arena arena_{first_block_, sizeof(first_block_)};
  };
};

}  // namespace tensorweir
