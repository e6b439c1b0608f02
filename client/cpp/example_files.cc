#include "client/cpp/example_files.h"

#include <utility>

namespace tensorweir::client {

namespace fs = std::filesystem;

absl::Status GatherExamples(std::string& path, Manifest& manifest) {
  // A class's pictures are at depth 1. The server says what is wrong with those below that.
  constexpr int kMaxDepth = 2;
  if (path.empty()) return absl::OkStatus();
  std::error_code error;
  fs::path top = fs::absolute(path, error).lexically_normal();
  if (!top.has_filename()) top = top.parent_path();
  if (!fs::exists(top, error)) return absl::NotFoundError("there is no file or folder " + path);
  const std::string given = std::exchange(path, top.filename());
  if (!fs::is_directory(top, error)) {
    manifest[path] = top;
    return absl::OkStatus();
  }
  for (fs::recursive_directory_iterator entry(top, fs::directory_options::follow_directory_symlink,
                                              error);
       entry != fs::end(entry); entry.increment(error)) {
    const bool is_hidden = entry->path().filename().native().starts_with('.');
    if (is_hidden || entry.depth() == kMaxDepth) entry.disable_recursion_pending();
    if (std::error_code ignored; !is_hidden && entry.depth() > 0 && entry->is_regular_file(ignored))
      manifest[path / entry->path().lexically_relative(top)] = *entry;
  }
  if (error) return absl::ErrnoToStatus(error.value(), "cannot read " + given);
  if (!manifest.empty()) return absl::OkStatus();
  return absl::NotFoundError(given +
                             " has no pictures in subfolders, as in cats/1.jpg and dogs/1.jpg");
}

}  // namespace tensorweir::client
