// Cuts tensors into messages that a client with gRPC's default limits accepts.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "server/api/native/wire.h"

namespace tensorweir::native {

// This is a quarter of what a client accepts by default.
inline constexpr int64_t kChunkBytes = 1 << 20;

// Returns how many elements from `start` go in the next message. That is at least one, if any is
// left.
int64_t ChunkSize(const Tensor& value, int64_t start, bool raw);

// A ChunkWriter packs items into messages of about kChunkBytes, each of which begins as `blank`.
template <typename Chunk>
class ChunkWriter {
 public:
  explicit ChunkWriter(Writer<Chunk> write, Chunk blank = {})
      : write_(write), blank_(std::move(blank)), chunk_(blank_) {}

  // Returns the message that is to take `item`, and first sends the one before if that is full.
  absl::StatusOr<Chunk*> RoomFor(const google::protobuf::Message& item) {
    constexpr int64_t kFramingBytes = 6;
    const int64_t bytes = kFramingBytes + static_cast<int64_t>(item.ByteSizeLong());
    if (bytes_ > 0 && bytes_ + bytes > kChunkBytes) RETURN_IF_ERROR(Flush());
    bytes_ += bytes;
    return &chunk_;
  }

  // Sends the present message, even if it has no item.
  absl::Status Flush() {
    bytes_ = 0;
    return write_(std::exchange(chunk_, blank_));
  }

 private:
  const Writer<Chunk> write_;
  const Chunk blank_;
  Chunk chunk_;
  int64_t bytes_ = 0;
};

// HeldOutputs keeps a run's outputs while a client reads them, however slowly. They count against
// the caller's tenant meanwhile, even those that are another tenant's weights or a part of its
// batch. They keep neither the session nor the model in use.
class HeldOutputs {
 public:
  // Calls `run`, whose results may pass the size of one message, and which gives them to Add.
  absl::Status Compute(absl::FunctionRef<absl::Status()> run);
  void Add(std::string_view name, const Tensor& value) { outputs_.emplace_back(name, value); }
  // Counts a message that waits to be sent after the outputs. The run has had its effects by then,
  // so this is never refused.
  absl::Status ChargeFor(const google::protobuf::Message& message);

  // Gives all parts to `writer`, which the caller must then flush.
  template <typename Chunk>
  absl::Status WriteTo(ChunkWriter<Chunk>& writer, bool raw) const {
    return ForEachPart(raw, [&](v1::OutputPart part) -> absl::Status {
      ASSIGN_OR_RETURN(Chunk * chunk, writer.RoomFor(part));
      *chunk->add_parts() = std::move(part);
      return absl::OkStatus();
    });
  }

 private:
  absl::Status ForEachPart(bool raw, absl::FunctionRef<absl::Status(v1::OutputPart)> take) const;

  Charge charge_;
  std::vector<std::pair<std::string, Tensor>> outputs_;
};

}  // namespace tensorweir::native
