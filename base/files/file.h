// Open files. Only Files opens them, and their errors give the name that the client used.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/errors.h"
#include "base/files/disk_usage.h"

namespace tensorweir {

// Returns DATA_LOSS for a file that is cut short, damaged or not of the expected format.
absl::Status Corrupt(std::string_view file, const auto&... cause) {
  return absl::DataLossError(absl::StrCat("file ", Quote(file), ": ", cause...));
}
// Returns the status for the current `errno`, with the message "cannot VERB 'FILE': ...".
absl::Status SystemError(std::string_view verb, std::string_view file);

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  explicit operator bool() const { return number_ >= 0; }
  int operator*() const { return number_; }

 private:
  int number_;
};

// An identity holds the device, the inode and the time of the last write, which together tell a
// file from one that replaced it.
using FileIdentity = std::array<int64_t, 4>;

class InputFile {
 public:
  InputFile(Descriptor file, std::string name, int64_t size)
      : file_(std::move(file)), name_(std::move(name)), size_(size) {}

  FileIdentity identity() const;
  const std::string& name() const { return name_; }
  int64_t size() const { return size_; }
  // Returns DATA_LOSS unless the file has these bytes.
  absl::Status CheckRange(int64_t offset, int64_t bytes) const;
  absl::Status Read(int64_t offset, int64_t bytes, void* to) const;
  absl::StatusOr<std::string> Read(int64_t offset, int64_t bytes) const;

 private:
  Descriptor file_;
  std::string name_;
  int64_t size_;
};

// The file is written under a temporary name, and is removed unless Commit or Publish renames it.
class OutputFile {
 public:
  // The names of temporary files and folders end with this.
  static constexpr std::string_view kSuffix = ".tensorweir-part";

  OutputFile(Descriptor file, std::string name, std::string path, std::string temporary)
      : file_(std::move(file)),
        name_(std::move(name)),
        path_(std::move(path)),
        temporary_(std::move(temporary)) {}
  OutputFile(OutputFile&&) = default;
  ~OutputFile();

  int64_t size() const { return size_; }
  // Returns the name, without a folder, that the file has until Commit.
  std::string temporary_name() const;

  absl::Status Append(std::string_view bytes);
  // Waits until all that was appended is on the disk.
  absl::Status Sync();
  // Syncs the file and replaces any other of its name in one step. It can still be appended to.
  absl::Status Commit();
  // Renames the file as Commit does, but does not wait for the disk, so a crash may lose it.
  absl::Status Publish();

 private:
  Descriptor file_;
  std::string name_;
  std::string path_;
  std::string temporary_;  // It is empty once the file has been renamed.
  int64_t size_ = 0;
  DiskUsage* usage_ = &DiskUsage::Of(Account::Current());
  int64_t on_its_way_ = 0;  // Write-back has been started for this many bytes.
};

// Waits until the names in the folder of `path` are on the disk.
absl::Status SyncFolderOf(const std::string& path, std::string_view name);

// Removes the temporary files and folders in `folder` that a process left when it died. Those of a
// live process are locked.
void RemoveAbandoned(const std::string& folder);

// Only this user can look into the folder, and it is removed with this object.
class TemporaryFolder {
 public:
  // Makes an empty one among the system's temporary files, at the expense of the thread's account.
  static absl::StatusOr<std::shared_ptr<const TemporaryFolder>> Make();
  // Makes one in `parent`, with a file called "lock". An error says that `name` cannot be written.
  static absl::StatusOr<std::shared_ptr<const TemporaryFolder>> MakeIn(const std::string& parent,
                                                                       std::string_view name);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

 private:
  explicit TemporaryFolder(std::string path) : path_(std::move(path)) {}

  const std::string path_;
  // It either has a lock or lies in a folder that has, so that many take only one descriptor.
  Descriptor lock_{-1};
  std::shared_ptr<const TemporaryFolder> parent_;
  DiskUsage* usage_ = nullptr;  // It is set if the folder counts against an account by itself.
};

}  // namespace tensorweir
