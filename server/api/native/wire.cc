#include "server/api/native/wire.h"

#include "core/tensor/codec/native_codec.h"
#include "core/tensor/codec/proto_codec.h"
#include "server/rpc/encoded_fields.h"
#include "tensorweir/v1/serving.pb.h"

namespace tensorweir {

absl::StatusOr<RunRequest> TakeRun(const Graph& graph, v1::RunRequest& request) {
  RunRequest run{.fetches = NamesIn(request.fetches()), .targets = NamesIn(request.targets())};
  RETURN_IF_ERROR(TakeFeeds(graph, *request.mutable_feeds(), run));
  return run;
}

void OutputWriter::Add(std::string_view key, const Tensor& value) {
  // Less than this is cheaper to copy than to keep track of.
  constexpr int64_t kMinSharedBytes = 16 << 10;
  if (tail_ == nullptr || !IsSentPacked(value, raw_) || value.byte_size() < kMinSharedBytes) {
    const auto [entry, is_new] = outputs_.try_emplace(key);
    if (is_new) EncodeNativeTensor(value, raw_, entry->second);
    return;
  }
  if (!in_tail_.insert(key).second) return;
  v1::Tensor type;
  EncodeNativeType(value, type);
  absl::Cord tensor = type.SerializeAsCord();
  AppendField(v1::Tensor::kDataFieldNumber, SharePacked(value), tensor);
  // On the wire, each entry of a map is a message with these two fields.
  constexpr int kKey = 1;
  constexpr int kValue = 2;
  absl::Cord entry;
  AppendField(kKey, absl::Cord(key), entry);
  AppendField(kValue, std::move(tensor), entry);
  static_assert(int{v1::RunResponse::kOutputsFieldNumber} ==
                v1::PredictResponse::kOutputsFieldNumber);
  AppendField(v1::RunResponse::kOutputsFieldNumber, std::move(entry), *tail_);
}

}  // namespace tensorweir
