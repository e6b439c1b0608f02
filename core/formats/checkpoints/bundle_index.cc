#include "core/formats/checkpoints/bundle_index.h"

#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "core/formats/checkpoints/table.h"

namespace tensorweir {
namespace {

constexpr int kBundleVersion = 1;
constexpr int kMaxShards = 99'999;
constexpr std::string_view kShardInfix = ".data-";

absl::Status WriteIndex(const Files& files, std::string_view prefix, BundleIndex& index,
                        int shards) {
  index.header.set_num_shards(shards);
  index.header.mutable_version()->set_producer(kBundleVersion);
  Table table = {{"", index.header.SerializeAsString()}};
  for (const auto& [key, entry] : index.entries) table[key] = entry.SerializeAsString();
  return files.Write(absl::StrCat(prefix, kIndexSuffix), EncodeTable(table));
}

// Removes the shards of `prefix`, except those of a bundle that has `shards` of them.
void RemoveOtherShards(const Files& files, std::string_view prefix, int shards) {
  const std::string ending = absl::StrFormat("-of-%05d", shards);
  const std::string folder = FolderOf(prefix);
  for (const std::string& name : files.List(folder).value_or(std::vector<std::string>())) {
    if (name.size() == ShardName(BaseName(prefix), 0, 1).size() && !name.ends_with(ending) &&
        name.starts_with(absl::StrCat(BaseName(prefix), kShardInfix)) && BundleOf(name) != name)
      files.Remove(JoinPath(folder, name));
  }
}

}  // namespace

absl::StatusOr<BundleIndex> BundleIndex::Read(const Files& files, std::string_view prefix) {
  const std::string file = absl::StrCat(prefix, kIndexSuffix);
  ASSIGN_OR_RETURN(const std::string bytes, files.Read(file));
  ASSIGN_OR_RETURN(Table table, DecodeTable(file, bytes));
  BundleIndex index;
  const auto header = table.extract("");
  if (!header || !index.header.ParseFromString(header.mapped()) || index.header.num_shards() < 0 ||
      index.header.num_shards() > kMaxShards)
    return Corrupt(file, "it has no valid header");
  if (index.header.endianness() != 0) return Unimplemented("file ", Quote(file), " is big-endian");
  if (index.header.version().min_consumer() > kBundleVersion) {
    return Unimplemented("file ", Quote(file), " needs version ",
                         index.header.version().min_consumer(), " of the format, and this is ",
                         kBundleVersion);
  }
  for (const auto& [key, value] : table) {
    compat::BundleEntryProto& entry = index.entries[key];
    if (!entry.ParseFromString(value) || entry.shard_id() < 0 ||
        entry.shard_id() >= index.header.num_shards())
      return Corrupt(file, "its entry for ", Quote(key), " is damaged");
  }
  return index;
}

absl::Status BundleIndex::Add(const std::string& key, const compat::BundleEntryProto& entry) {
  if (key.empty()) return InvalidArgument("a tensor in a checkpoint needs a name");
  const auto [place, is_new] = entries.try_emplace(key, entry);
  if (is_new) return absl::OkStatus();
  compat::BundleEntryProto& known = place->second;
  if (known.slices().empty() || entry.slices().empty() || known.dtype() != entry.dtype() ||
      known.shape().SerializeAsString() != entry.shape().SerializeAsString())
    return InvalidArgument("two tensors are called ", Quote(key));
  known.mutable_slices()->MergeFrom(entry.slices());
  return absl::OkStatus();
}

std::string ShardName(std::string_view prefix, int shard, int shards) {
  return absl::StrFormat("%s%s%05d-of-%05d", prefix, kShardInfix, shard, shards);
}

std::string_view BundleOf(std::string_view file) {
  const size_t ending = ShardName("", 0, 1).size();
  const std::string_view tail = file.substr(file.size() - std::min(ending, file.size()));
  if (tail.size() == ending && tail.starts_with(kShardInfix) && absl::StrContains(tail, "-of-"))
    return file.substr(0, file.size() - ending);
  return absl::StripSuffix(file, kIndexSuffix);
}

std::recursive_mutex& BundleMutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

// Renaming the index is the one step that changes the bundle. A shard's name holds the number of
// shards. So if the old bundle has as many as the new, the new shards are first named as if there
// were one more.
absl::Status CommitBundle(const Files& files, std::string_view prefix, BundleIndex index,
                          std::span<const std::string> shards) {
  const int count = static_cast<int>(shards.size());
  if (count >= kMaxShards) return InvalidArgument("a checkpoint cannot have ", count, " shards");
  const std::lock_guard lock(BundleMutex());
  const absl::StatusOr<BundleIndex> old = BundleIndex::Read(files, prefix);
  const int old_count = old.ok() ? old->header.num_shards() : 0;
  int named = old_count == count ? count + 1 : count;
  absl::Status status;
  for (int i = 0; i < count && status.ok(); ++i)
    status = files.Move(shards[i], ShardName(prefix, i, named));
  if (status.ok()) status = WriteIndex(files, prefix, index, named);
  if (!status.ok()) {
    // The failure may have come after the index was renamed.
    const absl::StatusOr<BundleIndex> now = BundleIndex::Read(files, prefix);
    if (now.ok() || absl::IsNotFound(now.status()))
      RemoveOtherShards(files, prefix, now.ok() ? now->header.num_shards() : 0);
    return status;
  }
  if (named != count) {
    // The bundle is whole already. Where there are no links, it just keeps the other names.
    for (int i = 0; i < count && status.ok(); ++i)
      status = files.Link(ShardName(prefix, i, named), ShardName(prefix, i, count));
    if (status.ok() && !WriteIndex(files, prefix, index, count).ok()) return absl::OkStatus();
    if (status.ok()) named = count;
  }
  RemoveOtherShards(files, prefix, named);
  return absl::OkStatus();
}

void RemoveBundle(const Files& files, std::string_view prefix) {
  const std::lock_guard lock(BundleMutex());
  files.Remove(absl::StrCat(prefix, kIndexSuffix));
  RemoveOtherShards(files, prefix, 0);
}

}  // namespace tensorweir
