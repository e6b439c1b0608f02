// Reads a file's bytes in order, and decompresses them if need be.
#pragma once

#include <zlib.h>

#include <string>
#include <string_view>

#include "base/files/files.h"
#include "core/ops/datasets/cursor.h"

namespace tensorweir::tf_data {

// A stream opens its file anew for each block, so that no number of them uses up the descriptors.
// A failure consumes nothing.
class ByteStream final : public Object {
 public:
  // Fails unless `compression` is "", "ZLIB" or "GZIP".
  static absl::Status CheckCompression(std::string_view compression);

  // The stream begins at `start`, which counts bytes after decompression, as all offsets do.
  ByteStream(const InputFile& file, bool is_compressed, int64_t start);
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;
  ~ByteStream() override;

  const std::string& name() const { return name_; }
  // Returns how many bytes have been consumed, since the start of the file.
  int64_t offset() const { return offset_; }

  // Returns all that it has read and not consumed, which is fewer than `bytes` only at the end of
  // the file. The view lasts until the next call.
  absl::StatusOr<std::string_view> Peek(Reader& reader, int64_t bytes);
  // Passes over some bytes, which need not have been read yet.
  void Consume(int64_t bytes) { offset_ = AddSizes(offset_, bytes); }

 private:
  absl::Status ReadBlock(const Files& files, std::string& to);
  absl::Status Inflate(const Files& files);

  const std::string name_;
  const FileIdentity identity_;
  const int64_t file_size_;
  const bool is_compressed_;
  int64_t offset_;
  int64_t file_offset_ = 0;
  // These bytes begin at `buffer_offset_`. Some of the first may have been consumed.
  std::string buffer_;
  int64_t buffer_offset_ = 0;
  bool has_ended_ = false;
  // These three are for a file that is compressed. It may be several streams in a row.
  std::string compressed_;
  z_stream inflater_ = {};
  bool is_within_stream_ = false;
  Charge charge_;
};

}  // namespace tensorweir::tf_data
