// LevelDB writes a table. It does not read one here, because it trusts the sizes in a block whose
// checksum is right, and a client can make such a block.
#include "core/formats/checkpoints/table.h"

#include "absl/functional/function_ref.h"
#include "base/files/file.h"
#include "core/formats/checkpoints/checksum.h"
#include "google/protobuf/io/coded_stream.h"
#include "leveldb/env.h"
#include "leveldb/table_builder.h"
#include "snappy.h"

namespace tensorweir {
namespace {

using google::protobuf::io::CodedInputStream;

constexpr size_t kFooterBytes = 48;
constexpr std::string_view kMagic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
constexpr size_t kTrailerBytes = 5;  // A block's type and checksum.

CodedInputStream StreamOf(std::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

uint32_t Fixed32(std::string_view bytes) {
  uint32_t value = 0;
  return StreamOf(bytes).ReadLittleEndian32(&value) ? value : 0;
}

class TableReader {
 public:
  using Visitor = absl::FunctionRef<absl::Status(const std::string& key, const std::string& value)>;

  TableReader(std::string_view file, std::string_view bytes)
      : file_(file), bytes_(bytes), budget_(64 * bytes.size() + (1 << 20)) {}

  // Visits the entries of the block whose offset and size come next in `handle`.
  absl::Status Visit(CodedInputStream& handle, Visitor visit) {
    ASSIGN_OR_RETURN(const std::string block, ReadBlock(handle));
    const size_t restarts = block.size() < 4 ? 0 : Fixed32(block.substr(block.size() - 4));
    if (4 * restarts + 4 > block.size()) return Damaged();
    CodedInputStream in = StreamOf({block.data(), block.size() - 4 * restarts - 4});
    for (std::string key; !in.ExpectAtEnd();) {
      int shared = 0;
      int fresh = 0;
      int size = 0;
      std::string suffix;
      std::string value;
      if (!in.ReadVarintSizeAsInt(&shared) || !in.ReadVarintSizeAsInt(&fresh) ||
          !in.ReadVarintSizeAsInt(&size) || shared > std::ssize(key) ||
          !in.ReadString(&suffix, fresh) || !in.ReadString(&value, size))
        return Damaged();
      key.replace(shared, std::string::npos, suffix);
      RETURN_IF_ERROR(Spend(key.size()));
      RETURN_IF_ERROR(visit(key, value));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Damaged() const { return Corrupt(file_, "a block of it is damaged"); }

  // Keys share their starts and blocks can be listed many times, so a small file could be endless.
  absl::Status Spend(size_t bytes) {
    if (bytes > budget_) return Corrupt(file_, "it expands to more than 64 times its size");
    budget_ -= bytes;
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> ReadBlock(CodedInputStream& handle) {
    uint64_t offset = 0;
    uint64_t size = 0;
    if (!handle.ReadVarint64(&offset) || !handle.ReadVarint64(&size) || offset > bytes_.size() ||
        size > bytes_.size() || offset + size + kTrailerBytes > bytes_.size())
      return Damaged();
    RETURN_IF_ERROR(Spend(size));
    if (Masked(Checksum(bytes_.substr(offset, size + 1))) !=
        Fixed32(bytes_.substr(offset + size + 1)))
      return Corrupt(file_, "the checksum of its block at byte ", offset, " is wrong");
    const std::string_view stored = bytes_.substr(offset, size);
    if (bytes_[offset + size] == leveldb::kNoCompression) return std::string(stored);
    size_t expanded = 0;
    std::string block;
    if (bytes_[offset + size] != leveldb::kSnappyCompression ||
        !snappy::GetUncompressedLength(stored.data(), stored.size(), &expanded) ||
        expanded > INT32_MAX)
      return Damaged();
    RETURN_IF_ERROR(Spend(expanded));
    if (!snappy::Uncompress(stored.data(), stored.size(), &block)) return Damaged();
    return block;
  }

  const std::string_view file_;
  const std::string_view bytes_;
  size_t budget_;
};

struct StringFile final : leveldb::WritableFile {
  leveldb::Status Append(const leveldb::Slice& data) override {
    bytes.append(data.data(), data.size());
    return {};
  }
  leveldb::Status Close() override { return {}; }
  leveldb::Status Flush() override { return {}; }
  leveldb::Status Sync() override { return {}; }

  std::string bytes;
};

}  // namespace

absl::StatusOr<Table> DecodeTable(std::string_view file, std::string_view bytes) {
  if (bytes.size() < kFooterBytes || !bytes.ends_with(kMagic))
    return Corrupt(file, "it is cut short, or is not a checkpoint's index");
  CodedInputStream footer = StreamOf(bytes.substr(bytes.size() - kFooterBytes));
  TableReader reader(file, bytes);
  Table table;
  const auto add = [&](const std::string& key, const std::string& value) {
    const bool is_new = table.try_emplace(key, value).second;
    return is_new ? absl::OkStatus() : Corrupt(file, "it has the key ", Quote(key), " twice");
  };
  // The first handle is that of a block of filters, which a bundle does not use.
  RETURN_IF_ERROR(reader.Visit(footer, [](const auto&, const auto&) { return absl::OkStatus(); }));
  RETURN_IF_ERROR(reader.Visit(footer, [&](const std::string&, const std::string& value) {
    CodedInputStream handle = StreamOf(value);
    return reader.Visit(handle, add);
  }));
  return table;
}

std::string EncodeTable(const Table& table) {
  StringFile file;
  leveldb::Options options;
  options.compression = leveldb::kNoCompression;
  leveldb::TableBuilder builder(options, &file);
  for (const auto& [key, value] : table) builder.Add(key, value);
  builder.Finish();
  return std::move(file.bytes);
}

}  // namespace tensorweir
