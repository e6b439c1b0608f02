// The entries of a lookup table.
#pragma once

#include <atomic>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "base/mutex.h"
#include "core/tensor/value.h"

namespace tensorweir {

struct Node;

// Maps integers or strings to values of one type and shape. It can be used from any thread.
class LookupTable final : public Object {
 public:
  static constexpr std::string_view kNoun = "a lookup table";
  static constexpr DTypeSet kKeyTypes = kIndexTypes | DTypeSet{DType::kString};

  // Returns an empty table, as a node that names a table declares it.
  static absl::StatusOr<std::shared_ptr<LookupTable>> DeclaredBy(const Node& handle);

  LookupTable(DType key_type, TensorType value_type, bool is_mutable)
      : key_type_(key_type),
        value_type_(std::move(value_type)),
        is_mutable_(is_mutable),
        is_ready_(is_mutable) {}

  DType key_type() const { return key_type_; }
  DType value_dtype() const { return value_type_.dtype; }
  const TensorType& value_type() const { return value_type_; }
  bool is_mutable() const { return is_mutable_; }
  bool is_ready() const;
  // Returns a number that grows with each change.
  int64_t revision() const { return revision_; }

  // Replaces all the entries. A table that is not mutable takes only the same ones again.
  absl::Status Fill(const Tensor& keys, const Tensor& values);
  absl::Status Insert(const Tensor& keys, const Tensor& values);
  absl::Status Remove(const Tensor& keys);

  // These two take a table of the same types, which no other thread can see. The first fails where
  // Fill would, and changes nothing. The second cannot fail, and leaves `other` the old entries.
  absl::Status CheckTakes(const LookupTable& other) const;
  void Take(LookupTable& other);
  absl::StatusOr<std::shared_ptr<LookupTable>> Clone() const;

  // Looks the keys up. `fallback` stands in for missing ones, and is one value, or one for each
  // key.
  absl::StatusOr<Tensor> Find(const Tensor& keys, const Tensor& fallback) const;
  int64_t size() const;
  // Returns the keys and the values, in order of the keys' bytes.
  absl::StatusOr<std::pair<Tensor, Tensor>> Export() const;

 private:
  // Maps a key's bytes to those of its value.
  using Entries = absl::flat_hash_map<std::string, std::string>;

  static int64_t BytesOf(const Entries::value_type& entry) {
    return int64_t{sizeof(entry)} + std::ssize(entry.first) + std::ssize(entry.second);
  }
  static int64_t BytesOf(const Entries& entries);

  absl::Status CheckKeys(const Tensor& keys) const;
  absl::Status CheckMutable() const;
  absl::Status CheckTakes(const Entries& entries) const ABSL_SHARED_LOCKS_REQUIRED(mutex_);
  // Tells the lock analysis that no other thread can see this table, so that it needs no lock.
  void AssertUnshared() const ABSL_ASSERT_EXCLUSIVE_LOCK(mutex_) {}
  absl::StatusOr<Entries> Pair(const Tensor& keys, const Tensor& values) const;

  const DType key_type_;
  const TensorType value_type_;  // Strings are scalars.
  const bool is_mutable_;
  std::atomic<int64_t> revision_ = 0;
  mutable SharedMutex mutex_;
  bool is_ready_ ABSL_GUARDED_BY(mutex_);
  Entries entries_ ABSL_GUARDED_BY(mutex_);
  Charge charge_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir
