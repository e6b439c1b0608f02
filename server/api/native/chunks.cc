#include "server/api/native/chunks.h"

#include <algorithm>

#include "core/ops/support/host_tensor.h"
#include "core/tensor/codec/native_codec.h"
#include "server/sessions/reply_charge.h"

namespace tensorweir::native {
namespace {

// Sends one string in pieces. They are blobs, since a cut may fall inside a character.
absl::Status CutString(std::string_view text, const v1::OutputPart& blank,
                       absl::FunctionRef<absl::Status(v1::OutputPart)> take) {
  for (size_t start = 0; start < text.size(); start += kChunkBytes) {
    v1::OutputPart part = blank;
    part.set_continues(start + kChunkBytes < text.size());
    v1::Tensor& elements = *part.mutable_elements();
    elements.set_dtype(v1::DT_STRING);
    elements.add_shape(1);
    elements.add_blobs(text.substr(start, kChunkBytes));
    RETURN_IF_ERROR(take(std::move(part)));
  }
  return absl::OkStatus();
}

}  // namespace

int64_t ChunkSize(const Tensor& value, int64_t start, bool raw) {
  const int64_t left = value.size() - start;
  if (value.dtype() != DType::kString)
    return std::min(left, raw ? kChunkBytes / SizeOf(value.dtype()) : kMaxReadableElements);
  constexpr int64_t kFramingBytes = 6;
  int64_t count = 0;
  for (int64_t bytes = 0; count < left; ++count) {
    bytes += kFramingBytes + std::ssize(value.elements<std::string>()[start + count]);
    if (bytes > kChunkBytes && count > 0) break;
  }
  return count;
}

absl::Status HeldOutputs::Compute(absl::FunctionRef<absl::Status()> run) {
  // The call's own charge will not do, since each message that is sent clears it.
  const ReplyScope scope(charge_, ReplyScope::Form::kChunks);
  return run();
}

absl::Status HeldOutputs::ChargeFor(const google::protobuf::Message& message) {
  const Account::Overdraft overdraft;
  return charge_.Add(static_cast<int64_t>(message.SpaceUsedLong()));
}

absl::Status HeldOutputs::ForEachPart(bool raw,
                                      absl::FunctionRef<absl::Status(v1::OutputPart)> take) const {
  for (const auto& [name, value] : outputs_) {
    v1::OutputPart blank;
    blank.set_name(name);
    blank.mutable_shape()->Assign(value.shape().begin(), value.shape().end());
    int64_t start = 0;
    do {
      const int64_t count = ChunkSize(value, start, raw);
      if (count == 1 && value.dtype() == DType::kString &&
          std::ssize(value.elements<std::string>()[start]) > kChunkBytes) {
        RETURN_IF_ERROR(CutString(value.elements<std::string>()[start], blank, take));
      } else {
        v1::OutputPart part = blank;
        EncodeNativeTensor(Piece(value, start, {count}), raw, *part.mutable_elements());
        RETURN_IF_ERROR(take(std::move(part)));
      }
      start += count;
    } while (start < value.size());
  }
  return absl::OkStatus();
}

}  // namespace tensorweir::native
