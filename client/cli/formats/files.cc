#include "client/cli/formats/files.h"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <cerrno>
#include <filesystem>
#include <fstream>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "client/cli/formats/csv.h"
#include "client/cli/formats/json.h"
#include "client/cli/formats/npy.h"

namespace tensorweir::cli {
namespace {

namespace fs = std::filesystem;

// ICU and protobuf count bytes in an int, and text may grow as it is decoded.
constexpr size_t kMaxTextBytes = size_t{1} << 30;

bool Exists(const std::string& path) {
  std::error_code error;
  return fs::exists(path, error);
}

std::string Extension(const std::string& path) {
  return absl::AsciiStrToLower(fs::path(path).extension().string());
}

// Decodes text as UTF-8, unless a byte-order mark says otherwise.
absl::StatusOr<std::string> Decode(std::string bytes) {
  if (bytes.size() > kMaxTextBytes)
    return Invalid("it has ", bytes.size(), " bytes, but text may have 1 GiB; use .npy");
  const auto size = static_cast<int32_t>(bytes.size());
  UErrorCode error = U_ZERO_ERROR;
  int32_t mark = 0;
  if (const char* charset = ucnv_detectUnicodeSignature(bytes.data(), size, &mark, &error)) {
    const icu::UnicodeString text(bytes.data() + mark, size - mark, charset);
    bytes.clear();
    text.toUTF8String(bytes);
  }
  if (absl::StrContains(bytes, '\0')) {
    return Invalid(
        "it is neither text nor a .npy file; unpack an archive, and save a spreadsheet "
        "as CSV in UTF-8");
  }
  return bytes;
}

class NpyFile : public DataFile {
 public:
  explicit NpyFile(Tensor tensor) : tensor_(std::move(tensor)) {}
  absl::StatusOr<Tensor> Read(std::string_view columns, const Needed& needed) const override {
    return TakeColumns(tensor_, columns, needed.dtype);
  }

 private:
  const Tensor tensor_;
};

bool StartsAsJson(std::string_view text, std::string_view openers) {
  return absl::StripLeadingAsciiWhitespace(text).find_first_of(openers) == 0;
}

absl::StatusOr<std::unique_ptr<DataFile>> ParseFile(const std::string& path,
                                                    const csv::Options& options) {
  ASSIGN_OR_RETURN(std::string bytes, ReadBytes(path));
  const std::string extension = Extension(path);
  if (extension == ".npy" || bytes.starts_with(kNpyMagic)) {
    ASSIGN_OR_RETURN(Tensor tensor, ParseNpy(std::move(bytes)));
    return std::make_unique<NpyFile>(std::move(tensor));
  }
  ASSIGN_OR_RETURN(std::string text, Decode(std::move(bytes)));
  if (extension == ".jsonl" || extension == ".ndjson") return ParseJson(text, /*lines=*/true);
  if (extension == ".json" || (extension != ".csv" && StartsAsJson(text, "[{")))
    return ParseJson(text);
  return ParseCsv(std::move(text), options);
}

// The product of the sizes after the first, or -1 if it is unknown or too large.
int64_t RowSize(const Shape& shape) {
  int64_t product = 1;
  for (size_t i = 1; i < shape.size(); ++i) {
    if (shape[i] < 0 || __builtin_mul_overflow(product, shape[i], &product)) return -1;
  }
  return product;
}

// Tables have one or two dimensions, whatever the tensor has.
absl::StatusOr<Shape> FitShape(const Shape& given, const Shape& needed) {
  Shape shape = needed;
  if (given.size() == needed.size()) {
    const auto agree = [](int64_t a, int64_t b) { return a == b || b < 0; };
    if (given.empty() || std::equal(given.begin() + 1, given.end(), needed.begin() + 1, agree))
      return given;
  } else if (needed.empty()) {
    if (given[0] == 1 && RowSize(given) == 1) return shape;
  } else if (!given.empty() && RowSize(given) == RowSize(needed) && RowSize(given) >= 0) {
    shape[0] = given[0];
    return shape;
  } else if (needed.size() == 1 && given.size() == 2 && given[0] == 1) {
    return Shape{given[1]};
  } else if (given.size() <= 1 && (given.empty() ? 1 : given[0]) == RowSize(needed)) {
    shape[0] = 1;
    return shape;
  } else if (given.size() == 1 && needed.size() == 2 && needed[1] < 0) {
    return Shape{given[0], 1};
  }
  return Invalid("it has shape ", client::ShapeText(given), ", but ", client::ShapeText(needed),
                 " is needed", given.size() == 2 ? " (FILE:COLUMNS chooses columns)" : "");
}

absl::StatusOr<Tensor> Fit(absl::StatusOr<Tensor> tensor, const Needed& needed) {
  if (!tensor.ok() || !needed.shape) return tensor;
  ASSIGN_OR_RETURN(const Shape shape, FitShape(tensor->shape(), *needed.shape));
  v1::Tensor proto = (*std::move(tensor)).proto();
  proto.mutable_shape()->Assign(shape.begin(), shape.end());
  return Tensor(std::move(proto));
}

absl::StatusOr<Tensor> ReadTyped(const std::string& text, v1::DataType dtype) {
  if (StartsAsJson(text, "[{\"")) {
    ASSIGN_OR_RETURN(const auto json, ParseJson(text));
    return json->Read("", {dtype});
  }
  // Bare text is not taken as a string, since it may be a mistyped file name.
  if (!ParseValue(text)) return Invalid("it is neither a file that exists nor a value in JSON");
  TensorBuilder builder(dtype);
  RETURN_IF_ERROR(builder.Add(std::string_view(text)));
  return std::move(builder).Finish({});
}

absl::StatusOr<v1::CreateSessionRequest> ParseGraph(const std::string& path) {
  ASSIGN_OR_RETURN(std::string bytes, ReadBytes(path));
  if (absl::StrContains(bytes, '\0') && Extension(path) == ".pb")
    return Invalid("it is binary, but a graph must be in JSON");
  ASSIGN_OR_RETURN(const std::string text, Decode(std::move(bytes)));
  v1::CreateSessionRequest request;
  RETURN_IF_ERROR(FromJson(text, request, /*ignore_unknown_fields=*/true));
  const bool is_wrapped = request.has_graph();
  request.Clear();
  RETURN_IF_ERROR(is_wrapped ? FromJson(text, request) : FromJson(text, *request.mutable_graph()));
  return request;
}

}  // namespace

absl::StatusOr<std::string> ReadBytes(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return absl::ErrnoToStatus(errno, "cannot open it");
  std::string bytes;
  std::error_code is_special;
  const size_t size = fs::file_size(path, is_special);
  if (!is_special) bytes.reserve(size);
  for (char piece[1 << 16]; file;) {
    bytes.append(piece, file.read(piece, sizeof(piece)).gcount());
    if (is_special && bytes.size() > kMaxTextBytes)
      return Invalid("a pipe or a device may give up to 1 GiB, but it gives more");
  }
  if (file.bad()) return absl::ErrnoToStatus(errno, "cannot read it");
  return bytes;
}

absl::StatusOr<const DataFile*> Sources::Open(const std::string& path) {
  std::unique_ptr<DataFile>& file = files_[path];
  if (file == nullptr) {
    ASSIGN_OR_RETURN(file, ParseFile(path, options_), _.SetPrepend() << path << ": ");
  }
  return file.get();
}

absl::StatusOr<Tensor> Sources::Read(const std::string& source, const Needed& needed) {
  // Both a path and a column's name may have colons.
  size_t end = source.size();
  while (end != std::string::npos && end > 0 && !Exists(source.substr(0, end)))
    end = source.rfind(':', end - 1);
  if (end == std::string::npos || end == 0) {
    ASSIGN_OR_RETURN(Tensor tensor, Fit(ReadTyped(source, needed.dtype), needed),
                     _.SetPrepend() << Quote(source) << ": ");
    return tensor;
  }
  ASSIGN_OR_RETURN(const DataFile* file, Open(source.substr(0, end)));
  const std::string columns = end < source.size() ? source.substr(end + 1) : "";
  ASSIGN_OR_RETURN(Tensor tensor, Fit(file->Read(columns, needed), needed),
                   _.SetPrepend() << source << ": ");
  return tensor;
}

absl::StatusOr<std::vector<std::string>> Sources::Names(const std::string& path) {
  ASSIGN_OR_RETURN(const DataFile* file, Open(path));
  return file->names();
}

absl::StatusOr<v1::CreateSessionRequest> ReadGraph(const std::string& path) {
  ASSIGN_OR_RETURN(auto request, ParseGraph(path), _.SetPrepend() << path << ": ");
  return request;
}

absl::Status CheckSavePath(const std::string& path) {
  if (Extension(path) != ".npy" && Extension(path) != ".json")
    return Invalid("cannot save to ", path, ": its name must end in .npy or .json");
  if (const fs::path folder = fs::path(path).parent_path(); !folder.empty() && !Exists(folder))
    return Invalid("cannot save to ", path, ": there is no folder ", folder.string());
  return absl::OkStatus();
}

absl::Status SaveTensor(const Tensor& tensor, const std::string& path) {
  RETURN_IF_ERROR(CheckSavePath(path));
  const bool is_npy = Extension(path) == ".npy";
  std::string text;
  if (is_npy) {
    ASSIGN_OR_RETURN(text, NpyHeader(tensor.dtype(), tensor.shape()));
  } else {
    ASSIGN_OR_RETURN(const v1::Tensor readable, Readable(tensor));
    ASSIGN_OR_RETURN(text, ToJson(readable, /*with_defaults=*/false));
  }
  return WriteFile(path, {text, is_npy ? std::string_view(tensor.proto().data()) : ""});
}

absl::Status WriteFile(const std::string& path, std::initializer_list<std::string_view> pieces) {
  std::ofstream file(path, std::ios::binary);
  for (std::string_view piece : pieces) file << piece;
  file.close();
  return file ? absl::OkStatus() : absl::ErrnoToStatus(errno, "cannot write " + path);
}

}  // namespace tensorweir::cli
