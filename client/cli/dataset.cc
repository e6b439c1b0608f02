#include "client/cli/dataset.h"

#include <zlib.h>

#include <algorithm>
#include <memory>
#include <string_view>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace tensorweir::cli {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxIdxBytes = int64_t{1} << 31;

struct Idx {
  int64_t count = 0;
  std::vector<uint8_t> bytes;
};

// Archives spell the names "train-images-idx3-ubyte.gz", "train-images.idx3-ubyte" and the like,
// some with a prefix.
absl::StatusOr<fs::path> FindFile(const fs::path& folder, const std::vector<std::string>& stems) {
  std::vector<fs::path> matches;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = absl::AsciiStrToLower(entry.path().filename().string());
    const bool named = std::ranges::any_of(
        stems, [&](const std::string& stem) { return name.find(stem) != std::string::npos; });
    if (named && !name.starts_with('.') && entry.is_regular_file(error))
      matches.push_back(entry.path());
  }
  if (error)
    return absl::NotFoundError(
        absl::StrCat("cannot read ", folder.string(), ": ", error.message()));
  if (matches.empty())
    return absl::NotFoundError(
        absl::StrCat(folder.string(), " has no file named like ", stems[0], "-idx*-ubyte"));
  std::ranges::sort(matches);
  for (const fs::path& other : matches) {
    if (other == matches[0] || other.string() == matches[0].string() + ".gz") continue;
    return absl::InvalidArgumentError(
        absl::StrCat("both ", matches[0].string(), " and ", other.string(), " could be meant"));
  }
  return matches[0];
}

absl::StatusOr<Idx> ReadIdx(const fs::path& path, int rank) {
  const auto bad = [&](std::string_view why) {
    return absl::InvalidArgumentError(absl::StrCat(path.string(), " ", why));
  };
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (file == nullptr) return bad("cannot be opened");
  uint8_t word[4];
  const auto read_word = [&]() -> int64_t {
    if (gzread(file.get(), word, sizeof(word)) != sizeof(word)) return -1;
    return int64_t{word[0]} << 24 | word[1] << 16 | word[2] << 8 | word[3];
  };
  constexpr int kUnsignedBytes = 0x800;
  if (read_word() != (kUnsignedBytes | rank))
    return bad(absl::StrCat("is not an IDX file of bytes with ", rank, " dimensions"));
  Idx idx;
  int64_t size = 1;
  for (int axis = 0; axis < rank; ++axis) {
    const int64_t dim = read_word();
    if (dim <= 0 || dim >= kMaxIdxBytes / size) return bad("is empty, or declares 2 GiB or more");
    if (axis == 0) idx.count = dim;
    size *= dim;
  }
  // The file is read in pieces, so that a header cannot claim memory that the file does not fill.
  for (int64_t done = 0; done < size; done = std::ssize(idx.bytes)) {
    const int piece = static_cast<int>(std::min<int64_t>(size - done, 1 << 22));
    idx.bytes.resize(done + piece);
    if (gzread(file.get(), idx.bytes.data() + done, piece) != piece)
      return bad("is cut short or damaged");
  }
  if (gzread(file.get(), word, 1) != 0) return bad("is damaged, or longer than its header says");
  return idx;
}

absl::StatusOr<Examples> ReadExamples(const fs::path& folder,
                                      const std::vector<std::string>& parts) {
  const auto read = [&](std::string_view kind, int rank) -> absl::StatusOr<Idx> {
    std::vector<std::string> stems;
    stems.reserve(parts.size());
    for (const std::string& part : parts) stems.push_back(absl::StrCat(part, "-", kind));
    ASSIGN_OR_RETURN(const fs::path path, FindFile(folder, stems));
    return ReadIdx(path, rank);
  };
  ASSIGN_OR_RETURN(Idx images, read("images", 3));
  ASSIGN_OR_RETURN(Idx labels, read("labels", 1));
  if (images.count != labels.count) {
    return absl::InvalidArgumentError(absl::StrCat(folder.string(), " has ", images.count, " ",
                                                   parts[0], " images but ", labels.count,
                                                   " labels"));
  }
  return Examples{std::move(images.bytes), std::move(labels.bytes)};
}

}  // namespace

Dataset LoadDigits() {
  static constexpr char kCsv[] =
#include "client/cli/digits.inc"
      ;
  Dataset digits{.name = "UCI optical digits", .features = 64, .classes = 10, .brightest = 16};
  int line_number = 0;
  for (std::string_view line : absl::StrSplit(kCsv, '\n', absl::SkipEmpty())) {
    Examples& examples = line_number++ % 5 == 0 ? digits.test : digits.train;
    for (std::string_view field : absl::StrSplit(line, ','))
      examples.pixels.push_back(std::stoi(std::string(field)));
    examples.labels.push_back(examples.pixels.back());
    examples.pixels.pop_back();
  }
  return digits;
}

absl::StatusOr<Dataset> LoadMnist(const fs::path& folder) {
  Dataset data{.name = folder.string(), .brightest = 255};
  ASSIGN_OR_RETURN(data.train, ReadExamples(folder, {"train"}));
  ASSIGN_OR_RETURN(data.test, ReadExamples(folder, {"t10k", "test"}));
  data.features = std::ssize(data.train.pixels) / data.train.count();
  if (std::ssize(data.test.pixels) != data.features * data.test.count()) {
    return absl::InvalidArgumentError(
        absl::StrCat(data.name, " has training and test images of different sizes"));
  }
  data.classes =
      1 + std::max(std::ranges::max(data.train.labels), std::ranges::max(data.test.labels));
  return data;
}

}  // namespace tensorweir::cli
