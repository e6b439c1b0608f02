#include "core/formats/checkpoints/bundle.h"
#include "core/formats/checkpoints/checksum.h"
#include "core/formats/checkpoints/series.h"
#include "core/tensor/codec/proto_codec.h"

namespace tensorweir {
namespace {

// A piece is small enough to be checksummed while it is in the cache.
constexpr int64_t kPieceBytes = 256 << 10;
// Every pair of slices is checked for overlap, so their number is limited.
constexpr int kMaxSlices = 10'000;
constexpr char kObjectGraphKey[] = "_CHECKPOINTABLE_OBJECT_GRAPH";

absl::Status WrongChecksum(const InputFile& file, std::string_view key) {
  return Corrupt(file.name(), "the checksum of ", Quote(key), " is wrong");
}

absl::StatusOr<TensorType> TypeOf(const compat::BundleEntryProto& entry) {
  ASSIGN_OR_RETURN(const PartialShape shape, DecodeShape(entry.shape()));
  if (!shape.is_known()) return InvalidArgument("its shape is ", shape);
  TensorType type{static_cast<DType>(entry.dtype()), shape.dims()};
  if (type.dtype == DType::kInvalid) return InvalidArgument("it has no element type");
  if (entry.slices_size() > kMaxSlices)
    return ResourceExhausted("it has ", entry.slices_size(), " slices, and the limit is ",
                             kMaxSlices);
  if (!kTensorTypes.contains(type.dtype)) return type;
  RETURN_IF_ERROR(CheckShape(type.dtype, type.shape));
  // A string has at least a byte for its length.
  const bool fits = type.dtype == DType::kString
                        ? entry.size() >= shape.size()
                        : entry.size() == shape.size() * SizeOf(type.dtype);
  if (!fits && entry.slices().empty())
    return InvalidArgument("it is ", type, ", but has ", entry.size(), " bytes");
  return type;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Bundle>> Bundle::Open(const Files& files, std::string_view prefix) {
  auto bundle = std::make_unique<Bundle>();
  bundle->path = prefix;
  bundle->format = "TensorFlow checkpoint";
  bundle->step = NumberOf(prefix);
  const std::lock_guard lock(BundleMutex());
  ASSIGN_OR_RETURN(bundle->index_, BundleIndex::Read(files, prefix));
  const compat::BundleHeaderProto& header = bundle->index_.header;
  if (header.session_state().version() > kStateVersion) {
    return Unimplemented("checkpoint ", Quote(prefix), " is of version ",
                         header.session_state().version(), ", and this server reads up to ",
                         kStateVersion);
  }
  std::map<int, int64_t> claimed;  // This counts the bytes that entries claim in each shard.
  for (const auto& [key, entry] : bundle->index_.entries) {
    const absl::StatusOr<TensorType> type = TypeOf(entry);
    if (absl::IsResourceExhausted(type.status()))
      return WithContext(type.status(), absl::StrCat(Quote(key), " in ", Quote(prefix)));
    if (!type.ok())
      return Corrupt(absl::StrCat(prefix, kIndexSuffix), Quote(key), ": ", type.status().message());
    if (key[0] != '\0') bundle->entries[key] = *type;  // Otherwise it is a slice of another.
    if (!entry.slices().empty()) continue;
    if (!bundle->shards_.contains(entry.shard_id())) {
      ASSIGN_OR_RETURN(InputFile file,
                       files.Open(ShardName(prefix, entry.shard_id(), header.num_shards())));
      bundle->shards_.emplace(entry.shard_id(), std::move(file));
    }
    const InputFile& shard = bundle->shards_.at(entry.shard_id());
    RETURN_IF_ERROR(shard.CheckRange(entry.offset(), entry.size()));
    claimed[entry.shard_id()] += entry.size();
    if (claimed[entry.shard_id()] > shard.size())
      return Corrupt(shard.name(), "its tensors overlap");
  }
  return bundle;
}

absl::StatusOr<Tensor> Bundle::Read(const std::string& key, DType, const StopToken& stop) const {
  return Read(key, TensorSlice::All(entries.at(key).shape), stop);
}

absl::StatusOr<Tensor> Bundle::Read(const std::string& key, const TensorSlice& slice,
                                    const StopToken& stop) const {
  const TensorType& type = entries.at(key);
  const Entry& entry = index_.entries.at(key);
  if (!kTensorTypes.contains(type.dtype))
    return Unimplemented(Quote(key), " in ", Quote(path), " is ", type.dtype,
                         ", which this server lacks");
  if (slice.whole != type.shape) {
    return InvalidArgument(Quote(key), " in ", Quote(path), " has shape ", ShapeString(type.shape),
                           ", not ", ShapeString(slice.whole));
  }
  if (entry.slices().empty() && slice.size == type.shape) return ReadEntry(key, entry, type, stop);

  std::vector<std::pair<TensorSlice, const Entry*>> parts;
  if (entry.slices().empty()) parts.emplace_back(TensorSlice::All(type.shape), &entry);
  for (const compat::TensorSliceProto& proto : entry.slices()) {
    const absl::StatusOr<TensorSlice> part = TensorSlice::Of(type.shape, proto);
    const auto found = part.ok() ? index_.entries.find(part->Key(key)) : index_.entries.end();
    if (found == index_.entries.end() || !found->second.slices().empty() ||
        *TypeOf(found->second) != TensorType{type.dtype, part->size})
      return Corrupt(path, "a slice of ", Quote(key), " is missing");
    if (NumElements(part->Overlap(slice)) > 0) parts.emplace_back(*part, &found->second);
  }
  // Parts that do not overlap, and have as many elements as are wanted, leave none unset.
  int64_t covered = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    RETURN_IF_ERROR(stop.Check());
    for (size_t j = 0; j < i; ++j) {
      if (NumElements(parts[i].first.Overlap(parts[j].first)) > 0)
        return Corrupt(path, "slices of ", Quote(key), " overlap");
    }
    covered += NumElements(parts[i].first.Overlap(slice));
  }
  if (covered != NumElements(slice.size))
    return Corrupt(path, "a slice of ", Quote(key), " is missing");
  ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate({type.dtype, slice.size}));
  for (const auto& [part, stored] : parts) {
    ASSIGN_OR_RETURN(const Tensor value, ReadEntry(key, *stored, {type.dtype, part.size}, stop));
    CopyOverlap(part, value, slice, result);
  }
  return result;
}

absl::StatusOr<Tensor> Bundle::ReadEntry(std::string_view key, const Entry& entry,
                                         const TensorType& type, const StopToken& stop) const {
  if (type.dtype == DType::kString) return ReadStrings(key, entry, type.shape);
  ASSIGN_OR_RETURN(Tensor value, Tensor::Allocate(type));
  RETURN_IF_ERROR(Scan(key, entry, static_cast<char*>(value.data()), stop));
  RETURN_IF_ERROR(CheckElements(value, path, key));
  return value;
}

absl::Status Bundle::Scan(std::string_view key, const Entry& entry, char* to,
                          const StopToken& stop) const {
  const InputFile& file = shards_.at(entry.shard_id());
  std::string scratch(to == nullptr ? kPieceBytes : 0, '\0');
  uint32_t crc = 0;
  for (int64_t done = 0; done < entry.size(); done += kPieceBytes) {
    RETURN_IF_ERROR(stop.Check());
    const int64_t bytes = std::min(kPieceBytes, entry.size() - done);
    char* const piece = to == nullptr ? scratch.data() : to + done;
    RETURN_IF_ERROR(file.Read(entry.offset() + done, bytes, piece));
    crc = Checksum(std::string_view(piece, bytes), crc);
  }
  return Masked(crc) == entry.crc32c() ? absl::OkStatus() : WrongChecksum(file, key);
}

// The data is the lengths as varints, four bytes of their checksum, and then the strings. The
// entry's checksum sees each length as 32 bits.
absl::StatusOr<Tensor> Bundle::ReadStrings(std::string_view key, const Entry& entry,
                                           const Dims& shape) const {
  const InputFile& file = shards_.at(entry.shard_id());
  if (entry.size() > Files::kMaxWholeFile)
    return ResourceExhausted("the strings of ", Quote(key), " take over 2 GiB");
  ASSIGN_OR_RETURN(const std::string bytes, file.Read(entry.offset(), entry.size()));
  google::protobuf::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes.data()),
                                            static_cast<int>(bytes.size()));
  std::vector<int32_t> lengths(NumElements(shape));
  for (int32_t& length : lengths) {
    if (!in.ReadVarintSizeAsInt(&length)) return WrongChecksum(file, key);
  }
  const uint32_t crc =
      Checksum(std::string_view(bytes).substr(in.CurrentPosition()),
               Checksum({reinterpret_cast<const char*>(lengths.data()), 4 * lengths.size()}));
  if (Masked(crc) != entry.crc32c() || !in.Skip(4)) return WrongChecksum(file, key);
  ASSIGN_OR_RETURN(Tensor value, Tensor::Allocate({DType::kString, shape}));
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (!in.ReadString(&value.mutable_elements<std::string>()[i], lengths[i]))
      return Corrupt(file.name(), "the strings of ", Quote(key), " are cut short");
  }
  return value;
}

absl::StatusOr<std::optional<Checkpoint::Bytes>> Bundle::Verify(const std::string& key,
                                                                const StopToken& stop) const {
  const Entry& entry = index_.entries.at(key);
  if (!kNumberTypes.contains(entries.at(key).dtype) || !entry.slices().empty()) return std::nullopt;
  RETURN_IF_ERROR(Scan(key, entry, nullptr, stop));
  return Bytes{&shards_.at(entry.shard_id()), entry.offset()};
}

absl::StatusOr<std::map<std::string, std::string>> Bundle::KeysByName() const {
  std::map<std::string, std::string> keys;
  const auto found = entries.find(kObjectGraphKey);
  if (found == entries.end() || found->second != TensorType{DType::kString}) return keys;
  ASSIGN_OR_RETURN(const Tensor bytes, Read(kObjectGraphKey, DType::kString, {}));
  compat::TrackableObjectGraph objects;
  if (!objects.ParseFromString(bytes.elements<std::string>()[0]))
    return Corrupt(path, "its graph of objects is damaged");
  for (const auto& object : objects.nodes()) {
    for (const auto& tensor : object.attributes()) {
      // Variables of TensorFlow 2 may share a name, which then stands for none of them.
      const auto [entry, is_new] = keys.try_emplace(tensor.full_name(), tensor.checkpoint_key());
      if (!is_new) entry->second.clear();
    }
  }
  return keys;
}

}  // namespace tensorweir
