#include "evaluators/gpu/program_file.h"

#include <zlib.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>
#include <vector>

#include "absl/strings/str_cat.h"

namespace tensorweir::gpu {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kExtension = ".program";

uint64_t Crc(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

// The file holds the key, so two keys with one name only replace each other.
fs::path PathOf(const fs::path& folder, std::string_view key) {
  return folder / absl::StrCat(absl::Hex(Crc(key), absl::kZeroPad8), "-", key.size(), kExtension);
}

std::string HeaderOf(std::string_view key, std::string_view rest) {
  return absl::StrCat("tensorweir program 1 ", Crc(rest), " ", key.size());
}

}  // namespace

std::optional<std::string> ReadProgram(const fs::path& folder, std::string_view key) {
  const fs::path path = PathOf(folder, key);
  std::ifstream file(path, std::ios::binary);
  std::string header;
  std::ostringstream rest;
  if (!std::getline(file, header) || !(rest << file.rdbuf()) || !rest.view().starts_with(key) ||
      header != HeaderOf(key, rest.view()))
    return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return std::string(rest.view().substr(key.size()));
}

absl::Status WriteProgram(const fs::path& folder, std::string_view key, std::string_view binary) {
  std::error_code error;
  // The folder is private, since drivers run the code in it.
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  const fs::path path = PathOf(folder, key);
  const fs::path temporary = folder / absl::StrCat("draft-", std::random_device()(), kExtension);
  const std::string rest = absl::StrCat(key, binary);
  std::ofstream file(temporary, std::ios::binary);
  file << HeaderOf(key, rest) << '\n' << rest;
  file.close();
  if (file) fs::rename(temporary, path, error);
  if (file && !error) return absl::OkStatus();
  fs::remove(temporary, error);
  return absl::UnavailableError(absl::StrCat("cannot write ", path.string()));
}

void TrimPrograms(const fs::path& folder, int64_t bytes) {
  std::error_code error;
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (entry->path().extension() == kExtension)
      files.emplace_back(entry->last_write_time(ignored), entry->path());
  }
  std::ranges::sort(files, std::greater());
  for (const auto& [time, path] : files) {
    const auto size = static_cast<int64_t>(fs::file_size(path, error));
    if (error) continue;
    bytes -= size;
    if (bytes < 0) fs::remove(path, error);
  }
}

}  // namespace tensorweir::gpu
