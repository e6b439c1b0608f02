#include "core/formats/checkpoints/bundle.h"
#include "core/formats/checkpoints/checksum.h"
#include "core/tensor/codec/proto_codec.h"
#include "google/protobuf/io/coded_stream.h"

namespace tensorweir {
namespace {

constexpr size_t kPieceBytes = 1 << 20;

compat::BundleEntryProto Describe(DType dtype, const Dims& shape) {
  compat::BundleEntryProto entry;
  entry.set_dtype(static_cast<v1::DataType>(dtype));
  EncodeShape(shape, *entry.mutable_shape());
  return entry;
}

std::string_view BytesOf(const uint32_t& word) {
  return {reinterpret_cast<const char*>(&word), sizeof(word)};
}

absl::StatusOr<uint32_t> AppendPlain(std::string_view bytes, OutputFile& file,
                                     const StopToken& stop) {
  uint32_t crc = 0;
  for (size_t done = 0; done < bytes.size(); done += kPieceBytes) {
    RETURN_IF_ERROR(stop.Check());
    crc = Checksum(bytes.substr(done, kPieceBytes), crc);
    RETURN_IF_ERROR(file.Append(bytes.substr(done, kPieceBytes)));
  }
  return crc;
}

// Appends strings in the layout that Bundle::ReadStrings describes, and returns their checksum.
absl::StatusOr<uint32_t> AppendStrings(std::span<const std::string> strings, OutputFile& file) {
  std::string bytes;
  uint32_t crc = 0;
  for (const std::string& text : strings) {
    uint8_t varint[10];
    bytes.append(
        varint, google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(text.size(), varint));
    crc = Checksum(BytesOf(text.size()), crc);
  }
  const size_t lengths = bytes.size();
  bytes += BytesOf(Masked(crc));
  for (const std::string& text : strings) bytes += text;
  if (std::ssize(bytes) > Files::kMaxWholeFile)
    return ResourceExhausted("its strings take over 2 GiB");
  RETURN_IF_ERROR(file.Append(bytes));
  return Checksum(std::string_view(bytes).substr(lengths), crc);
}

}  // namespace

absl::StatusOr<BundleWriter> BundleWriter::Create(const Files& files, const std::string& prefix) {
  RETURN_IF_ERROR(files.Check(prefix));
  ASSIGN_OR_RETURN(OutputFile data, files.Create(ShardName(prefix, 0, 1)));
  return BundleWriter(files, prefix, std::move(data));
}

absl::Status BundleWriter::Add(const std::string& key, const Tensor& value, const StopToken& stop) {
  ASSIGN_OR_RETURN(const Tensor here, FetchOnce(value));
  compat::BundleEntryProto entry = Describe(value.dtype(), value.shape());
  entry.set_offset(data_.size());
  ASSIGN_OR_RETURN(const uint32_t crc, value.dtype() == DType::kString
                                           ? AppendStrings(here.elements<std::string>(), data_)
                                           : AppendPlain(here.bytes(), data_, stop));
  entry.set_size(data_.size() - entry.offset());
  entry.set_crc32c(Masked(crc));
  return index_.Add(key, entry);
}

absl::Status BundleWriter::Add(const std::string& key, const TensorSlice& slice,
                               const Tensor& value, const StopToken& stop) {
  if (slice.size != value.shape()) {
    return InvalidArgument("the slice of ", Quote(key), " has shape ", ShapeString(slice.size),
                           ", but its tensor has ", ShapeString(value.shape()));
  }
  if (slice.size == slice.whole) return Add(key, value, stop);
  compat::BundleEntryProto whole = Describe(value.dtype(), slice.whole);
  *whole.add_slices() = slice.proto;
  RETURN_IF_ERROR(index_.Add(key, whole));
  return Add(slice.Key(key), value, stop);
}

absl::Status BundleWriter::Commit() {
  RETURN_IF_ERROR(data_.Sync());
  const std::string staged = JoinPath(FolderOf(prefix_), data_.temporary_name());
  return CommitBundle(files_, prefix_, std::move(index_), {&staged, 1});
}

absl::Status MergeBundles(const Files& files, std::span<const std::string> sources,
                          const std::string& prefix) {
  const std::lock_guard lock(BundleMutex());
  BundleIndex merged;
  std::vector<std::string> shards;
  for (const std::string& source : sources) {
    if (files.AreSame(absl::StrCat(source, kIndexSuffix), absl::StrCat(prefix, kIndexSuffix)))
      return InvalidArgument("cannot merge ", Quote(source), " into itself");
    ASSIGN_OR_RETURN(BundleIndex index, BundleIndex::Read(files, source));
    std::map<int, int> renumbered;
    for (auto& [key, entry] : index.entries) {
      const auto [shard, is_new] = renumbered.try_emplace(entry.shard_id(), shards.size());
      if (is_new) shards.push_back(ShardName(source, entry.shard_id(), index.header.num_shards()));
      entry.set_shard_id(shard->second);
      RETURN_IF_ERROR(merged.Add(key, entry));
    }
  }
  for (const std::string& shard : shards) RETURN_IF_ERROR(files.Open(shard).status());
  RETURN_IF_ERROR(CommitBundle(files, prefix, std::move(merged), shards));
  for (const std::string& source : sources) RemoveBundle(files, source);
  return absl::OkStatus();
}

}  // namespace tensorweir
