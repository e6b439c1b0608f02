// Reads and writes TensorFlow's checkpoints, which are called tensor bundles.
#pragma once

#include "core/formats/checkpoints/bundle_index.h"
#include "core/formats/checkpoints/checkpoint.h"
#include "core/formats/checkpoints/slices.h"

namespace tensorweir {

class Bundle final : public Checkpoint {
 public:
  // This version of SessionState is written, and is the latest that is read.
  static constexpr int kStateVersion = 1;

  static absl::StatusOr<std::unique_ptr<Bundle>> Open(const Files& files, std::string_view prefix);

  absl::StatusOr<Tensor> Read(const std::string& key, DType dtype,
                              const StopToken& stop) const override;
  // Reads a slice of `key`, which is one of `entries`. The slice need not be one of those that were
  // saved.
  absl::StatusOr<Tensor> Read(const std::string& key, const TensorSlice& slice,
                              const StopToken& stop) const;
  absl::StatusOr<std::optional<Bytes>> Verify(const std::string& key,
                                              const StopToken& stop) const override;
  const compat::SessionState* session_state() const override {
    return index_.header.has_session_state() ? &index_.header.session_state() : nullptr;
  }
  absl::StatusOr<std::map<std::string, std::string>> KeysByName() const override;

 private:
  using Entry = compat::BundleEntryProto;

  absl::StatusOr<Tensor> ReadEntry(std::string_view key, const Entry& entry, const TensorType& type,
                                   const StopToken& stop) const;
  // Reads and checks the bytes of a plain tensor. Without `to`, it does not keep them.
  absl::Status Scan(std::string_view key, const Entry& entry, char* to,
                    const StopToken& stop) const;
  absl::StatusOr<Tensor> ReadStrings(std::string_view key, const Entry& entry,
                                     const Dims& shape) const;

  BundleIndex index_;
  std::map<int, InputFile> shards_;
};

// Writes a bundle. Nothing is replaced, and nothing is left behind, unless Commit succeeds.
class BundleWriter {
 public:
  static absl::StatusOr<BundleWriter> Create(const Files& files, const std::string& prefix);

  absl::Status Add(const std::string& key, const Tensor& value, const StopToken& stop);
  absl::Status Add(const std::string& key, const TensorSlice& slice, const Tensor& value,
                   const StopToken& stop);
  compat::SessionState& session_state() { return *index_.header.mutable_session_state(); }
  // Waits for the disk now, which leaves Commit little to wait for.
  absl::Status Sync() { return data_.Sync(); }
  absl::Status Commit();

 private:
  BundleWriter(const Files& files, std::string prefix, OutputFile data)
      : files_(files), prefix_(std::move(prefix)), data_(std::move(data)) {}

  const Files& files_;
  std::string prefix_;
  OutputFile data_;
  BundleIndex index_;
};

// Makes one bundle of the shards of several, and removes the sources.
absl::Status MergeBundles(const Files& files, std::span<const std::string> sources,
                          const std::string& prefix);

}  // namespace tensorweir
