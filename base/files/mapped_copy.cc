#include "base/files/mapped_copy.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/files/file.h"

namespace tensorweir {

absl::StatusOr<std::shared_ptr<const void>> MapCopy(std::string_view bytes) {
  // The copy only saves memory, so it must not take the room that a checkpoint needs. A tenth of
  // a large disk is far more than that, so the spared room has a ceiling.
  constexpr uintmax_t kSparedPart = 10;
  constexpr uintmax_t kMostSpared = uintmax_t{8} << 30;
  constexpr char kName[] = "$TMPDIR";
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  if (error) return FailedPrecondition("there is no folder for temporary files: ", error.message());
  const std::filesystem::space_info space = std::filesystem::space(folder, error);
  const uintmax_t spared = std::min(space.capacity / kSparedPart, kMostSpared);
  if (space.available < bytes.size() + spared)
    return ResourceExhausted("a copy would leave ", kName, " less than ", spared >> 20,
                             " MiB free");
  const Descriptor file(open(folder.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600));
  if (!file) return SystemError("write", kName);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t count = write(*file, rest.data(), rest.size());
    if (count < 0) return SystemError("write", kName);
    rest.remove_prefix(count);
  }
  // A disk that fails must say so now, while the caller still has the bytes.
  if (fdatasync(*file) != 0) return SystemError("write", kName);
  void* mapping = mmap(nullptr, bytes.size(), PROT_READ, MAP_SHARED, *file, 0);
  if (mapping == MAP_FAILED) return SystemError("map", kName);
  return std::shared_ptr<void>(mapping, [size = bytes.size()](void* at) { munmap(at, size); });
}

}  // namespace tensorweir
