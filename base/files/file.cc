#include "base/files/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "absl/random/random.h"
#include "base/mutex.h"

namespace tensorweir {
namespace {

namespace fs = std::filesystem;

// A lock on the folder itself would not be seen by the other hosts of a network file system.
Descriptor OpenLockOf(const fs::path& folder) {
  return Descriptor(open((folder / "lock").c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                         S_IRUSR | S_IWUSR));
}

}  // namespace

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

FileIdentity InputFile::identity() const {
  struct stat facts{};
  fstat(*file_, &facts);
  return {static_cast<int64_t>(facts.st_dev), static_cast<int64_t>(facts.st_ino),
          facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec};
}

OutputFile::~OutputFile() {
  if (file_ && !temporary_.empty()) unlink(temporary_.c_str());
}

std::string OutputFile::temporary_name() const { return fs::path(temporary_).filename(); }

absl::Status OutputFile::Append(std::string_view bytes) {
  // Starting the disk early leaves Sync little to wait for.
  constexpr int64_t kBurstBytes = 16 << 20;
  RETURN_IF_ERROR(usage_->Add(std::ssize(bytes)));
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

void RemoveAbandoned(const std::string& folder) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::end(entry);
       entry.increment(error)) {
    const fs::path& path = entry->path();
    struct stat facts{};
    if (!path.native().ends_with(OutputFile::kSuffix) || lstat(path.c_str(), &facts) != 0) continue;
    const bool is_folder = S_ISDIR(facts.st_mode);
    if (is_folder && facts.st_uid != geteuid()) continue;
    const Descriptor lock =
        is_folder ? OpenLockOf(path)
                  : Descriptor(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
    std::error_code ignored;
    if (lock && flock(*lock, LOCK_EX | LOCK_NB) == 0) fs::remove_all(path, ignored);
  }
}

absl::StatusOr<std::shared_ptr<const TemporaryFolder>> TemporaryFolder::Make() {
  static Mutex mutex;
  static std::weak_ptr<const TemporaryFolder> of_this_process;
  const MutexLock lock(mutex);
  std::shared_ptr<const TemporaryFolder> parent = of_this_process.lock();
  std::error_code error;
  // The system may have cleared its temporary files since.
  if (parent == nullptr || !fs::exists(parent->path(), error)) {
    const fs::path system = fs::canonical(fs::temp_directory_path(error), error);
    if (error)
      return FailedPrecondition("there is no folder for temporary files: ", error.message());
    ASSIGN_OR_RETURN(parent, MakeIn(system, "$TMPDIR"));
    of_this_process = parent;
  }
  std::string path = parent->path() + "/XXXXXX";
  if (mkdtemp(path.data()) == nullptr) return SystemError("write", "$TMPDIR");
  std::shared_ptr<TemporaryFolder> folder(new TemporaryFolder(std::move(path)));
  folder->parent_ = std::move(parent);
  folder->usage_ = &DiskUsage::Of(Account::Current());
  folder->usage_->AddFolder(folder->path());
  return folder;
}

absl::StatusOr<std::shared_ptr<const TemporaryFolder>> TemporaryFolder::MakeIn(
    const std::string& parent, std::string_view name) {
  // Until the folder is locked, somebody may take it for an abandoned one and remove it.
  for (;;) {
    std::string path = absl::StrCat(
        parent, "/.", absl::Hex(absl::Uniform<uint64_t>(absl::BitGen())), OutputFile::kSuffix);
    if (mkdir(path.c_str(), S_IRWXU) != 0) return SystemError("write", name);
    std::shared_ptr<TemporaryFolder> folder(new TemporaryFolder(std::move(path)));
    folder->lock_ = OpenLockOf(folder->path());
    if (!folder->lock_ && errno != ENOENT) return SystemError("write", name);
    if (!folder->lock_) continue;
    flock(*folder->lock_, LOCK_EX);
    if (access((folder->path() + "/lock").c_str(), F_OK) == 0) return folder;
  }
}

TemporaryFolder::~TemporaryFolder() {
  lock_ = Descriptor(-1);  // A network file system keeps a file that is open.
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  if (usage_ != nullptr) usage_->RemoveFolder(path_);
}

}  // namespace tensorweir
