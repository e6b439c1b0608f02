#include "base/files/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "absl/random/random.h"
#include "absl/strings/strip.h"
#include "base/mutex.h"

namespace tensorweir {
namespace {

namespace fs = std::filesystem;

bool IsInside(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

absl::Status Failure(const std::error_code& error, std::string_view verb, std::string_view name) {
  errno = error.value();
  return error ? SystemError(verb, name) : absl::OkStatus();
}

absl::Status ChargeForEntries(int64_t count) {
  return DiskUsage::Of(Account::Current()).Add(count * DiskUsage::kBytesPerEntry);
}

std::string TemporaryBeside(const fs::path& path) {
  return path.parent_path() /
         absl::StrCat(".", absl::Hex(absl::Uniform<uint64_t>(absl::BitGen())), OutputFile::kSuffix);
}

// Held from the making of a temporary name until the file is locked or has lost that name.
Mutex temporaries_mutex;

}  // namespace

absl::StatusOr<std::string> Files::Resolve(std::string_view name, bool writing) const {
  if (name.size() > PATH_MAX || name.find('\0') != std::string_view::npos)
    return InvalidArgument(Quote(name), " is not a file's name");
  std::string_view rest = name;
  const bool is_uploaded = uploaded_ != nullptr && absl::ConsumePrefix(&rest, kUploaded);
  if ((is_uploaded || is_read_only_) && writing)
    return absl::PermissionDeniedError(Quote(name) +
                                       " is among a model's own files, which can only be read");
  if (!is_uploaded && root_.empty())
    return FailedPrecondition("cannot use ", Quote(name),
                              ": the server was started without --data_dir");
  const fs::path root = is_uploaded ? uploaded_->path() : root_;
  std::error_code error;
  const fs::path named = (root / rest).lexically_normal();
  const fs::path path = fs::weakly_canonical(named, error);
  const bool is_named_inside = IsInside(named, root);
  // Why a name outside cannot be followed is none of the client's business.
  if (error && is_named_inside) return Failure(error, "find", name);
  const bool is_linked = is_named_inside && !linked_.empty() && IsInside(path, linked_);
  if (error || !(IsInside(path, root) || is_linked)) {
    return absl::PermissionDeniedError(
        absl::StrCat(Quote(name), " leads out of ",
                     is_uploaded || is_read_only_ ? "the model's own files" : "--data_dir",
                     is_named_inside ? ", by a link" : ""));
  }
  if (writing && (!path.has_filename() || path == root))
    return InvalidArgument(Quote(name), " names a folder, but a file's name is needed");
  return path.native();
}

absl::StatusOr<std::string> Files::ResolveNew(std::string_view name) const {
  ASSIGN_OR_RETURN(std::string path, Resolve(name, /*writing=*/true));
  std::vector<fs::path> missing;
  std::error_code error;
  for (fs::path at = fs::path(path).parent_path(); !fs::exists(at, error) && !error;
       at = at.parent_path())
    missing.push_back(at);
  if (!missing.empty()) RETURN_IF_ERROR(ChargeForEntries(std::ssize(missing)));
  for (const fs::path& folder : std::views::reverse(missing)) {
    fs::create_directory(folder, error);
    RETURN_IF_ERROR(Failure(error, "make the folder of", name));
    RETURN_IF_ERROR(SyncFolderOf(folder, name));
  }
  return path;
}

bool Files::IsFile(std::string_view name) const {
  std::error_code ignored;
  return fs::is_regular_file(Resolve(name, false).value_or(""), ignored);
}

bool Files::IsFolder(std::string_view name) const {
  std::error_code ignored;
  return fs::is_directory(Resolve(name, false).value_or(""), ignored);
}

absl::StatusOr<std::vector<std::string>> Files::List(std::string_view folder) const {
  ASSIGN_OR_RETURN(const fs::path path, Resolve(folder, false));
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(path, error); entry != fs::end(entry); entry.increment(error))
    names.push_back(entry->path().filename());
  RETURN_IF_ERROR(Failure(error, "list", folder));
  std::ranges::sort(names);
  return names;
}

absl::StatusOr<std::vector<std::string>> Files::ListAll(std::string_view folder) const {
  ASSIGN_OR_RETURN(const fs::path path, Resolve(folder, false));
  std::vector<std::string> names;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(path, error); entry != fs::end(entry);
       entry.increment(error)) {
    std::error_code ignored;
    if (entry->is_regular_file(ignored)) names.push_back(entry->path().lexically_relative(path));
  }
  RETURN_IF_ERROR(Failure(error, "list", folder));
  std::ranges::sort(names);
  return names;
}

absl::StatusOr<InputFile> Files::Open(std::string_view name) const {
  ASSIGN_OR_RETURN(const std::string path, Resolve(name, false));
  // Opening a pipe would otherwise wait for its other end.
  Descriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC));
  struct stat facts{};
  if (!file || fstat(*file, &facts) != 0) return SystemError("open", name);
  if (!S_ISREG(facts.st_mode)) return InvalidArgument(Quote(name), " is not a regular file");
  return InputFile(std::move(file), std::string(name), facts.st_size);
}

absl::StatusOr<std::string> Files::Read(std::string_view name) const {
  ASSIGN_OR_RETURN(const InputFile file, Open(name));
  if (file.size() > kMaxWholeFile) {
    return ResourceExhausted("file ", Quote(name), " has ", file.size(),
                             " bytes, and the limit for its kind is ", kMaxWholeFile);
  }
  return file.Read(0, file.size());
}

absl::StatusOr<OutputFile> Files::Create(std::string_view name, bool tidies) const {
  ASSIGN_OR_RETURN(std::string path, ResolveNew(name));
  RETURN_IF_ERROR(ChargeForEntries(1));
  std::string temporary = TemporaryBeside(path);
  const MutexLock lock(temporaries_mutex);
  if (tidies) RemoveAbandoned(fs::path(path).parent_path());
  Descriptor file(open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) return SystemError("create", name);
  flock(*file, LOCK_EX | LOCK_NB);
  return OutputFile(std::move(file), std::string(name), std::move(path), std::move(temporary));
}

absl::Status Files::Write(std::string_view name, std::string_view content) const {
  ASSIGN_OR_RETURN(OutputFile file, Create(name));
  RETURN_IF_ERROR(file.Append(content));
  return file.Commit();
}

absl::Status Files::Copy(const Files& sources, std::string_view from, std::string_view to) const {
  constexpr int64_t kPieceBytes = 1 << 20;
  ASSIGN_OR_RETURN(const InputFile input, sources.Open(from));
  ASSIGN_OR_RETURN(OutputFile output, Create(to));
  while (output.size() < input.size()) {
    ASSIGN_OR_RETURN(
        const std::string piece,
        input.Read(output.size(), std::min(kPieceBytes, input.size() - output.size())));
    RETURN_IF_ERROR(output.Append(piece));
  }
  return output.Commit();
}

absl::Status Files::Move(std::string_view from, std::string_view to) const {
  ASSIGN_OR_RETURN(const std::string source, Resolve(from, /*writing=*/true));
  ASSIGN_OR_RETURN(const std::string target, ResolveNew(to));
  if (rename(source.c_str(), target.c_str()) != 0) return SystemError("write", to);
  return SyncFolderOf(target, to);
}

absl::Status Files::Link(std::string_view from, std::string_view to) const {
  ASSIGN_OR_RETURN(const std::string source, Resolve(from, /*writing=*/true));
  ASSIGN_OR_RETURN(const std::string target, ResolveNew(to));
  const std::string temporary = TemporaryBeside(target);
  if (const MutexLock lock(temporaries_mutex); link(source.c_str(), temporary.c_str()) != 0 ||
                                               rename(temporary.c_str(), target.c_str()) != 0)
    return SystemError("write", to);
  return SyncFolderOf(target, to);
}

void Files::Remove(std::string_view name) const {
  std::error_code ignored;
  fs::remove(Resolve(name, /*writing=*/true).value_or(""), ignored);
}

std::string JoinPath(std::string_view folder, std::string_view name) {
  const bool is_open = folder.empty() || folder.ends_with('/') || folder == Files::kUploaded;
  return absl::StrCat(folder, is_open ? "" : "/", name);
}

std::string_view BaseName(std::string_view name) {
  absl::ConsumePrefix(&name, Files::kUploaded);
  return name.substr(name.rfind('/') + 1);
}

std::string FolderOf(std::string_view name) {
  name.remove_suffix(BaseName(name).size());
  return std::string(name == "/" ? name : absl::StripSuffix(name, "/"));
}

}  // namespace tensorweir
