#include "core/formats/datasets/byte_stream.h"

#include "core/tensor/text_limit.h"

namespace tensorweir::tf_data {
namespace {

constexpr int64_t kBlockBytes = 128 << 10;
constexpr int64_t kInflaterBytes = 48 << 10;
// With this added to the bits of its window, zlib takes either its own header or gzip's.
constexpr int kEitherHeader = 32;

}  // namespace

absl::Status ByteStream::CheckCompression(std::string_view compression) {
  REQUIRE(compression.empty() || compression == "ZLIB" || compression == "GZIP",
          "'compression_type' is ", Quote(compression), ", but must be '', 'ZLIB' or 'GZIP'");
  return absl::OkStatus();
}

ByteStream::ByteStream(const InputFile& file, bool is_compressed, int64_t start)
    : name_(file.name()),
      identity_(file.identity()),
      file_size_(file.size()),
      is_compressed_(is_compressed),
      offset_(start) {
  if (is_compressed && inflateInit2(&inflater_, MAX_WBITS + kEitherHeader) != Z_OK)
    throw std::bad_alloc();
}

ByteStream::~ByteStream() {
  if (is_compressed_) inflateEnd(&inflater_);
}

absl::StatusOr<std::string_view> ByteStream::Peek(Reader& reader, int64_t bytes) {
  while (!has_ended_ && buffer_offset_ + std::ssize(buffer_) - offset_ < bytes) {
    RETURN_IF_ERROR(reader.call().Pause(/*yield=*/false));
    const int64_t spent = std::min(offset_ - buffer_offset_, std::ssize(buffer_));
    buffer_.erase(0, spent);
    buffer_offset_ += spent;
    const int64_t needed = std::ssize(buffer_) + kBlockBytes;
    if (std::cmp_greater(needed, buffer_.capacity())) {
      RETURN_IF_ERROR(WithContext(CheckTextSize(std::ssize(buffer_)), "file " + Quote(name_)));
      const int64_t capacity = std::max(needed, 2 * static_cast<int64_t>(buffer_.capacity()));
      RETURN_IF_ERROR(charge_.Set(capacity + (is_compressed_ ? kBlockBytes + kInflaterBytes : 0)));
      buffer_.reserve(capacity);
    }
    if (is_compressed_) {
      RETURN_IF_ERROR(Inflate(reader.files()));
      continue;
    }
    if (buffer_.empty()) file_offset_ = buffer_offset_ = std::min(offset_, file_size_);
    RETURN_IF_ERROR(ReadBlock(reader.files(), buffer_));
    has_ended_ = file_offset_ == file_size_;
  }
  return std::string_view(buffer_).substr(std::min(offset_ - buffer_offset_, std::ssize(buffer_)));
}

absl::Status ByteStream::ReadBlock(const Files& files, std::string& to) {
  ASSIGN_OR_RETURN(const InputFile file, files.Open(name_));
  if (file.identity() != identity_) return Corrupt(name_, "it changed while it was being read");
  ASSIGN_OR_RETURN(const std::string block,
                   file.Read(file_offset_, std::min(kBlockBytes, file_size_ - file_offset_)));
  to += block;
  file_offset_ += std::ssize(block);
  return absl::OkStatus();
}

absl::Status ByteStream::Inflate(const Files& files) {
  if (compressed_.empty() && file_offset_ < file_size_)
    RETURN_IF_ERROR(ReadBlock(files, compressed_));
  has_ended_ = compressed_.empty() && !is_within_stream_;
  if (has_ended_) return absl::OkStatus();
  const size_t before = buffer_.size();
  buffer_.resize(before + kBlockBytes);
  inflater_.next_in = reinterpret_cast<Bytef*>(compressed_.data());
  inflater_.avail_in = static_cast<uInt>(compressed_.size());
  inflater_.next_out = reinterpret_cast<Bytef*>(buffer_.data() + before);
  inflater_.avail_out = kBlockBytes;
  int result = Z_STREAM_END;
  // A file of many short streams would otherwise take a block's work for each.
  while (result == Z_STREAM_END && (is_within_stream_ || inflater_.avail_in > 0)) {
    result = inflate(&inflater_, Z_NO_FLUSH);
    is_within_stream_ = result != Z_STREAM_END;
    if (!is_within_stream_) inflateReset(&inflater_);
  }
  compressed_.erase(0, compressed_.size() - inflater_.avail_in);
  buffer_.resize(buffer_.size() - inflater_.avail_out);
  // What came before a fault is given first. The next call meets the fault again.
  if (result == Z_OK || result == Z_STREAM_END || buffer_.size() > before) return absl::OkStatus();
  return Corrupt(name_,
                 "it is cut short or damaged, or is not compressed as 'compression_type' says");
}

}  // namespace tensorweir::tf_data
