#include "core/files/file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

namespace tensorweir {

namespace fs = std::filesystem;

absl::Status SystemError(std::string_view verb, std::string_view file) {
  const int number = errno;
  absl::StatusCode code = absl::ErrnoToStatusCode(number);
  // Clients take these two to be about the server or the call.
  if (code == absl::StatusCode::kUnavailable || code == absl::StatusCode::kUnknown)
    code = absl::StatusCode::kFailedPrecondition;
  if (number == EFBIG) code = absl::StatusCode::kResourceExhausted;
  return {code, absl::StrCat("cannot ", verb, " ", Quote(file), ": ",
                             std::generic_category().message(number))};
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

absl::Status InputFile::CheckRange(int64_t offset, int64_t bytes) const {
  if (offset >= 0 && bytes >= 0 && offset <= size_ && bytes <= size_ - offset)
    return absl::OkStatus();
  return Corrupt(name_, "it is cut short: it has ", size_, " bytes, but should have ", bytes,
                 " from byte ", offset, " on");
}

absl::Status InputFile::Read(int64_t offset, int64_t bytes, void* to) const {
  RETURN_IF_ERROR(CheckRange(offset, bytes));
  for (int64_t done = 0; done < bytes;) {
    const ssize_t count = pread(*file_, static_cast<char*>(to) + done, bytes - done, offset + done);
    if (count < 0) return SystemError("read", name_);
    if (count == 0) return Corrupt(name_, "it was cut short while it was being read");
    done += count;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> InputFile::Read(int64_t offset, int64_t bytes) const {
  RETURN_IF_ERROR(CheckRange(offset, bytes));
  std::string content(bytes, '\0');
  RETURN_IF_ERROR(Read(offset, bytes, content.data()));
  return content;
}

OutputFile::~OutputFile() {
  if (file_ && !temporary_.empty()) unlink(temporary_.c_str());
}

std::string OutputFile::temporary_name() const { return fs::path(temporary_).filename(); }

absl::Status OutputFile::Append(std::string_view bytes) {
  // Starting the disk early leaves Sync little to wait for.
  constexpr int64_t kBurstBytes = 16 << 20;
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(*file_, bytes.data(), std::min<size_t>(bytes.size(), kBurstBytes), size_);
    if (count < 0) return SystemError("write", name_);
    bytes.remove_prefix(count);
    size_ += count;
    if (size_ - on_its_way_ < kBurstBytes) continue;
    sync_file_range(*file_, on_its_way_, size_ - on_its_way_, SYNC_FILE_RANGE_WRITE);
    on_its_way_ = size_;
  }
  return absl::OkStatus();
}

absl::Status OutputFile::Sync() {
  return fsync(*file_) == 0 ? absl::OkStatus() : SystemError("write", name_);
}

absl::Status OutputFile::Commit() {
  RETURN_IF_ERROR(Sync());
  RETURN_IF_ERROR(Publish());
  return SyncFolderOf(path_, name_);
}

absl::Status OutputFile::Publish() {
  if (rename(temporary_.c_str(), path_.c_str()) != 0) return SystemError("write", name_);
  temporary_.clear();
  return absl::OkStatus();
}

absl::Status SyncFolderOf(const std::string& path, std::string_view name) {
  const Descriptor folder(
      open(fs::path(path).parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Some network and FUSE file systems cannot sync a folder, and answer with one of these two.
  if (folder && (fsync(*folder) == 0 || errno == EINVAL || errno == ENOTSUP))
    return absl::OkStatus();
  return SystemError("write", name);
}

absl::StatusOr<std::shared_ptr<const TemporaryFolder>> TemporaryFolder::Make() {
  std::error_code error;
  std::string path = fs::canonical(fs::temp_directory_path(error), error) / "tensorweir-XXXXXX";
  if (error) return FailedPrecondition("there is no folder for temporary files: ", error.message());
  if (mkdtemp(path.data()) == nullptr) return SystemError("make a folder in", "$TMPDIR");
  return std::make_shared<const TemporaryFolder>(std::move(path));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace tensorweir
