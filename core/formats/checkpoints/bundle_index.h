// A bundle's files: PREFIX.index, which lists the tensors, and the shards that hold their bytes.
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>

#include "base/files/files.h"
#include "tensorweir/compat/checkpoint.pb.h"

namespace tensorweir {

inline constexpr std::string_view kIndexSuffix = ".index";

struct BundleIndex {
  static absl::StatusOr<BundleIndex> Read(const Files& files, std::string_view prefix);
  // Fails if the key is taken, unless both entries list slices of one tensor.
  absl::Status Add(const std::string& key, const compat::BundleEntryProto& entry);

  compat::BundleHeaderProto header;
  std::map<std::string, compat::BundleEntryProto, std::less<>> entries;
};

std::string ShardName(std::string_view prefix, int shard, int shards);
// Returns the prefix of an index's or a shard's name, and any other name as it is.
std::string_view BundleOf(std::string_view file);
inline bool IsBundle(const Files& files, std::string_view prefix) {
  return files.IsFile(absl::StrCat(prefix, kIndexSuffix));
}

// Returns the mutex that is held while bundles are opened, replaced or removed, so that none is
// seen half-way.
std::recursive_mutex& BundleMutex();

// Makes a bundle of files that are already on the disk, which it moves. If the server dies
// meanwhile, `prefix` is the whole of either this bundle or the one before.
absl::Status CommitBundle(const Files& files, std::string_view prefix, BundleIndex index,
                          std::span<const std::string> shards);
void RemoveBundle(const Files& files, std::string_view prefix);

}  // namespace tensorweir
