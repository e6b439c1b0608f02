#include "core/formats/events/records.h"

#include <cstring>

#include "base/files/file.h"
#include "core/formats/checkpoints/checksum.h"

namespace tensorweir {
namespace {

constexpr size_t kChecksumBytes = sizeof(uint32_t);
constexpr size_t kHeadBytes = sizeof(uint64_t) + kChecksumBytes;

std::string_view BytesOf(const auto& number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

// Whether the checksum that follows the first `size` bytes is theirs.
bool IsWhole(std::string_view bytes, size_t size) {
  return bytes.size() >= kChecksumBytes && size <= bytes.size() - kChecksumBytes &&
         bytes.substr(size, kChecksumBytes) == BytesOf(Masked(Checksum(bytes.substr(0, size))));
}

}  // namespace

std::string FrameRecord(std::string_view content) {
  const uint64_t length = content.size();
  return absl::StrCat(BytesOf(length), BytesOf(Masked(Checksum(BytesOf(length)))), content,
                      BytesOf(Masked(Checksum(content))));
}

absl::StatusOr<std::vector<std::string_view>> SplitRecords(std::string_view file,
                                                           std::string_view bytes) {
  std::vector<std::string_view> records;
  while (!bytes.empty()) {
    uint64_t length = 0;
    const bool has_head = IsWhole(bytes, sizeof(length));
    if (has_head) std::memcpy(&length, bytes.data(), sizeof(length));
    if (!has_head || !IsWhole(bytes.substr(kHeadBytes), length))
      return Corrupt(file, "record ", records.size() + 1, " is cut short or damaged");
    records.push_back(bytes.substr(kHeadBytes, length));
    bytes.remove_prefix(kHeadBytes + length + kChecksumBytes);
  }
  return records;
}

}  // namespace tensorweir
