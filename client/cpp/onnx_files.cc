#include "client/cpp/onnx_files.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <map>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"

namespace tensorweir::client {
namespace {

namespace fs = std::filesystem;

// A tensor's entry for its file starts with these bytes. A varint of the name's length follows.
constexpr std::string_view kLocation = "\x0a\x08location\x12";
// No path is as long as a varint of two bytes allows.
constexpr size_t kMaxEntryBytes = kLocation.size() + 2 + (1 << 14);
constexpr size_t kChunkBytes = 1 << 20;

bool IsFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

// Returns the first file of a model's graph that the folder has, in the server's order.
fs::path GraphFile(const fs::path& folder) {
  for (const char* name :
       {"saved_model.pb", "saved_model.pbtxt", "model.onnx", "onnx/model.onnx"}) {
    if (IsFile(folder / name)) return name;
  }
  return {};
}

// Adds the value of each entry that lies wholly in `bytes`.
void AddLocations(std::string_view bytes, std::set<std::string, std::less<>>& locations) {
  for (size_t at = bytes.find(kLocation); at != std::string_view::npos;
       at = bytes.find(kLocation, at + 1)) {
    const std::string_view rest = bytes.substr(at + kLocation.size());
    if (rest.size() < 2) return;
    const size_t low = static_cast<uint8_t>(rest[0]);
    const size_t start = low < 0x80 ? 1 : 2;
    const size_t length =
        low < 0x80 ? low : low - 0x80 + size_t{0x80} * static_cast<uint8_t>(rest[1]);
    if (start + length <= rest.size()) locations.emplace(rest.substr(start, length));
  }
}

}  // namespace

fs::path FindOnnxModel(const fs::path& folder) {
  fs::path found = GraphFile(folder);
  if (found.empty() && !IsFile(folder / "model.yaml")) {
    std::map<uint64_t, fs::path> versions;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); entry != fs::end(entry);
         entry.increment(error)) {
      const fs::path name = entry->path().filename();
      if (uint64_t number = 0;
          absl::SimpleAtoi(name.native(), &number) && !GraphFile(*entry).empty())
        versions[number] = name / GraphFile(*entry);
    }
    if (!versions.empty()) found = versions.rbegin()->second;
  }
  return found.extension() == ".onnx" ? found : fs::path();
}

absl::StatusOr<std::set<fs::path>> ExternalData(const fs::path& model) {
  std::set<fs::path> files;
  if (!IsFile(model)) return files;
  std::ifstream file(model, std::ios::binary);
  // Under any other name, a model is told by its first byte, which is the tag of its version.
  if (!absl::EndsWithIgnoreCase(model.native(), ".onnx") && file.peek() != '\x08') return files;
  std::string window;
  while (file) {
    const size_t kept = std::min(window.size(), kMaxEntryBytes);
    window.erase(0, window.size() - kept).resize(kept + kChunkBytes);
    window.resize(kept + file.read(window.data() + kept, kChunkBytes).gcount());
    std::set<std::string, std::less<>> locations;
    AddLocations(window, locations);
    for (const fs::path name : locations) {
      if (name.is_relative() && std::ranges::count(name, fs::path("..")) == 0 &&
          !absl::StrContains(name.native(), '\0') && IsFile(model.parent_path() / name))
        files.insert(name.lexically_normal());
    }
  }
  if (!file.eof()) return absl::ErrnoToStatus(errno, "cannot read " + model.string());
  return files;
}

}  // namespace tensorweir::client
