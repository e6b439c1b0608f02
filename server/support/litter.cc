#include "server/support/litter.h"

#include <filesystem>

#include "base/files/file.h"

namespace tensorweir {

std::jthread ClearLitter(const std::string& data_dir) {
  namespace fs = std::filesystem;
  std::error_code none;
  RemoveAbandoned(fs::temp_directory_path(none));
  if (data_dir.empty()) return {};
  return std::jthread([data_dir](const std::stop_token& stop) {
    for (std::vector<fs::path> open = {data_dir}; !open.empty() && !stop.stop_requested();) {
      const fs::path folder = std::move(open.back());
      open.pop_back();
      RemoveAbandoned(folder);
      std::error_code error;
      for (fs::directory_iterator entry(folder, error); entry != fs::end(entry);
           entry.increment(error)) {
        std::error_code gone;
        if (!entry->is_symlink(gone) && entry->is_directory(gone) &&
            !entry->path().native().ends_with(OutputFile::kSuffix))
          open.push_back(entry->path());
      }
    }
  });
}

}  // namespace tensorweir
