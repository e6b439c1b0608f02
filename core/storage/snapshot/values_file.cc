#include "core/storage/snapshot/values_file.h"

#include "core/formats/checkpoints/bundle.h"

namespace tensorweir {
namespace {

// Writing less than this again costs less than the syncs for another shard.
constexpr int64_t kMinSharedBytes = 1 << 20;

absl::Status WriteBundle(const Files& files, const std::string& prefix, NamedTensors& tensors,
                         const StopToken& stop) {
  ASSIGN_OR_RETURN(BundleWriter bundle, BundleWriter::Create(files, prefix));
  // Once a value is released, training can update it in place again.
  for (auto& [key, value] : tensors)
    RETURN_IF_ERROR(bundle.Add(key, std::exchange(value, {}), stop));
  return bundle.Commit();
}

// Makes the bundle `prefix` of links to the shards of `earlier` of which `tensors` fill at least
// half, and takes those out of `tensors`. Returns whether there were any.
absl::StatusOr<bool> LinkShards(const Files& files, const std::string& earlier,
                                const std::string& prefix, NamedTensors& tensors) {
  ASSIGN_OR_RETURN(const BundleIndex old, BundleIndex::Read(files, earlier));
  std::map<int, int64_t> live_bytes;
  for (const auto& [key, entry] : old.entries) {
    if (tensors.contains(key)) live_bytes[entry.shard_id()] += entry.size();
  }
  std::vector<std::string> links;
  std::map<int, int> renumbered;
  for (const auto& [shard, bytes] : live_bytes) {
    const std::string name = ShardName(earlier, shard, old.header.num_shards());
    ASSIGN_OR_RETURN(const InputFile file, files.Open(name));
    if (bytes < kMinSharedBytes || 2 * bytes < file.size()) continue;
    renumbered[shard] = static_cast<int>(links.size());
    RETURN_IF_ERROR(files.Link(name, links.emplace_back(absl::StrCat(prefix, shard))));
  }
  if (links.empty()) return false;
  BundleIndex index;
  for (const auto& [key, entry] : old.entries) {
    if (tensors.contains(key) && renumbered.contains(entry.shard_id()))
      (index.entries[key] = entry).set_shard_id(renumbered[entry.shard_id()]);
  }
  RETURN_IF_ERROR(CommitBundle(files, prefix, index, links));
  for (const auto& [key, entry] : index.entries) tensors.erase(key);
  return true;
}

}  // namespace

absl::Status WriteValues(const Files& files, const std::string& prefix, NamedTensors tensors,
                         const std::string& earlier, const std::set<std::string>& unchanged,
                         const StopToken& stop) {
  int64_t unchanged_bytes = 0;
  for (const std::string& key : unchanged) unchanged_bytes += tensors.at(key).byte_size();
  if (unchanged_bytes < kMinSharedBytes) return WriteBundle(files, prefix, tensors, stop);
  NamedTensors kept;
  for (const std::string& key : unchanged) kept.insert(tensors.extract(key));
  std::vector<std::string> parts = {prefix + "-changed"};
  RETURN_IF_ERROR(WriteBundle(files, parts[0], tensors, stop));
  // Where the file system has no links, or the earlier files are gone, everything is written.
  if (LinkShards(files, earlier, prefix + "-linked", kept).value_or(false))
    parts.push_back(prefix + "-linked");
  // The rest get a shard of their own, which the next save can link.
  if (!kept.empty())
    RETURN_IF_ERROR(WriteBundle(files, parts.emplace_back(prefix + "-kept"), kept, stop));
  return MergeBundles(files, parts, prefix);
}

}  // namespace tensorweir
