#include "core/formats/events/records.h"

#include <cstring>

#include "base/files/file.h"
#include "core/formats/checkpoints/checksum.h"

namespace tensorweir {
namespace {

std::string_view BytesOf(const auto& number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

// Whether the checksum that follows the first `size` bytes is theirs.
bool IsWhole(std::string_view bytes, size_t size) {
  return bytes.size() >= kRecordChecksumBytes && size <= bytes.size() - kRecordChecksumBytes &&
         bytes.substr(size, kRecordChecksumBytes) ==
             BytesOf(Masked(Checksum(bytes.substr(0, size))));
}

}  // namespace

std::string FrameRecord(std::string_view content) {
  const uint64_t length = content.size();
  return absl::StrCat(BytesOf(length), BytesOf(Masked(Checksum(BytesOf(length)))), content,
                      BytesOf(Masked(Checksum(content))));
}

std::optional<uint64_t> RecordLength(std::string_view bytes) {
  uint64_t length = 0;
  if (!IsWhole(bytes, sizeof(length))) return std::nullopt;
  std::memcpy(&length, bytes.data(), sizeof(length));
  return length;
}

std::optional<std::string_view> FirstRecord(std::string_view bytes) {
  const std::optional<uint64_t> length = RecordLength(bytes);
  if (!length || !IsWhole(bytes.substr(kRecordHeadBytes), *length)) return std::nullopt;
  return bytes.substr(kRecordHeadBytes, *length);
}

absl::StatusOr<std::vector<std::string_view>> SplitRecords(std::string_view file,
                                                           std::string_view bytes) {
  std::vector<std::string_view> records;
  while (!bytes.empty()) {
    const std::optional<std::string_view> record = FirstRecord(bytes);
    if (!record) return Corrupt(file, "record ", records.size() + 1, " is cut short or damaged");
    records.push_back(*record);
    bytes.remove_prefix(kRecordHeadBytes + record->size() + kRecordChecksumBytes);
  }
  return records;
}

}  // namespace tensorweir
