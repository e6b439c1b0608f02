#include "client/cli/formats/npy.h"

#include <unicode/unistr.h>

#include <algorithm>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"

namespace tensorweir::cli {
namespace {

constexpr std::pair<std::string_view, v1::DataType> kTypes[] = {
    {"f2", v1::DT_HALF},   {"f4", v1::DT_FLOAT},  {"f8", v1::DT_DOUBLE}, {"i1", v1::DT_INT8},
    {"i2", v1::DT_INT16},  {"i4", v1::DT_INT32},  {"i8", v1::DT_INT64},  {"u1", v1::DT_UINT8},
    {"u2", v1::DT_UINT16}, {"u4", v1::DT_UINT32}, {"u8", v1::DT_UINT64}, {"b1", v1::DT_BOOL}};

constexpr size_t kMaxRank = 64;  // This is NumPy's own limit.

struct Header {
  size_t bytes = 0;
  v1::DataType dtype = v1::DT_STRING;
  char kind = 0;
  int64_t width = 0;  // Of an element, in bytes.
  bool big_endian = false;
  bool fortran_order = false;
  Shape shape;
};

absl::Status ParseType(const std::string& descr, Header& header) {
  char order = 0;
  int count = 0;
  if (RE2::FullMatch(descr, R"(([<>|=])([a-zA-Z])([1-9]\d{0,7}))", &order, &header.kind, &count)) {
    header.big_endian = order == '>';
    header.width = header.kind == 'U' ? count * 4 : count;
    if (header.kind == 'S' || header.kind == 'U') return absl::OkStatus();
    for (const auto& [code, dtype] : kTypes) {
      header.dtype = dtype;
      if (code == descr.substr(1)) return absl::OkStatus();
    }
  }
  return Invalid("its elements are of type ", Quote(descr),
                 ", but must be integers, floats of up to 64 bits, bools or strings");
}

absl::StatusOr<Header> ParseHeader(std::string_view file) {
  constexpr size_t kLengthAt = kNpyMagic.size() + 2;
  if (!file.starts_with(kNpyMagic)) return Invalid("it does not begin as a .npy file does");
  if (file.size() < kLengthAt + 4) return Invalid("it is cut short in its header");
  const int version = static_cast<uint8_t>(file[kNpyMagic.size()]);
  if (version < 1 || version > 3)
    return Invalid("it is of .npy version ", version, ", but must be of 1, 2 or 3");
  const size_t length_bytes = version == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, file.data() + kLengthAt, length_bytes);
  Header header{.bytes = kLengthAt + length_bytes + length};
  if (header.bytes > file.size()) return Invalid("it is cut short in its header");

  const std::string_view text = file.substr(kLengthAt + length_bytes, length);
  const auto field = [&](std::string_view key, std::string_view pattern, std::string& value) {
    return RE2::PartialMatch(
        text, RE2(absl::StrCat("['\"]", key, R"(['"]\s*:\s*)", pattern), RE2::Latin1), &value);
  };
  std::string descr;
  std::string order;
  std::string sizes;
  if (field("descr", R"((\[))", descr))
    return Invalid("it has records with named fields, but must be a plain array");
  if (!field("descr", R"(['"]([^'"]*)['"])", descr) ||
      !field("fortran_order", "(True|False)", order) || !field("shape", R"(\(([^)]*)\))", sizes))
    return Invalid("its header needs descr, fortran_order and shape, but is ", Quote(text));
  RETURN_IF_ERROR(ParseType(descr, header));
  header.fortran_order = order == "True";
  // Python 2 wrote an L after a size.
  for (std::string_view size : absl::StrSplit(sizes, absl::ByAnyChar(", L"), absl::SkipEmpty())) {
    if (!absl::SimpleAtoi(size, &header.shape.emplace_back()) || header.shape.back() < 0 ||
        header.shape.size() > kMaxRank)
      return Invalid("its shape ", Quote(sizes), " is not a list of up to ", kMaxRank, " sizes");
  }
  return header;
}

std::string ToRowMajor(std::string_view data, const Header& header) {
  const Shape& shape = header.shape;
  std::string result;
  result.reserve(data.size());
  Shape strides = {header.width};
  for (int64_t size : shape) strides.push_back(strides.back() * size);
  Shape index(shape.size());
  for (int64_t offset = 0; result.size() < data.size();) {
    result.append(data.substr(offset, header.width));
    for (size_t axis = shape.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++index[axis] < shape[axis]) break;
      offset -= strides[axis + 1];
      index[axis] = 0;
    }
  }
  return result;
}

// NumPy pads each string with zeros.
std::vector<std::string> ToStrings(std::string_view data, const Header& header) {
  std::vector<std::string> strings;
  for (; !data.empty(); data.remove_prefix(header.width)) {
    std::string& text = strings.emplace_back();
    if (header.kind == 'U') {
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its length is given.
      icu::UnicodeString(data.data(), static_cast<int32_t>(header.width), "UTF-32LE")
          .toUTF8String(text);
    } else {
      text = data.substr(0, header.width);
    }
    text.erase(text.find_last_not_of('\0') + 1);
  }
  return strings;
}

}  // namespace

absl::StatusOr<Tensor> ParseNpy(std::string bytes) {
  ASSIGN_OR_RETURN(const Header header, ParseHeader(bytes));
  bytes.erase(0, header.bytes);
  int64_t needed = std::ranges::count(header.shape, 0) > 0 ? 0 : header.width;
  for (int64_t size : header.shape) {
    if (__builtin_mul_overflow(needed, size, &needed))
      return Invalid("its shape ", client::ShapeText(header.shape), " is too large");
  }
  if (needed != std::ssize(bytes)) {
    return Invalid("its shape ", client::ShapeText(header.shape), " needs ", needed,
                   " bytes of elements, but it has ", bytes.size());
  }
  if (header.big_endian && header.kind != 'S') {
    const int64_t word = header.kind == 'U' ? 4 : header.width;
    for (auto first = bytes.begin(); first != bytes.end(); first += word)
      std::reverse(first, first + word);
  }
  if (header.fortran_order) bytes = ToRowMajor(bytes, header);
  if (header.dtype == v1::DT_STRING) return Tensor(header.shape, ToStrings(bytes, header));
  v1::Tensor tensor;
  tensor.set_dtype(header.dtype);
  tensor.mutable_shape()->Assign(header.shape.begin(), header.shape.end());
  tensor.set_data(std::move(bytes));
  return Tensor(std::move(tensor));
}

absl::StatusOr<std::string> NpyHeader(v1::DataType dtype, const Shape& shape) {
  const auto* type = std::ranges::find(kTypes, dtype, [](const auto& row) { return row.second; });
  if (type == std::end(kTypes))
    return Invalid("a .npy file cannot hold ", TypeName(dtype), "; save it as .json");
  std::string text =
      absl::StrCat("{'descr': '<", type->first, "', 'fortran_order': False, 'shape': (",
                   absl::StrJoin(shape, ", "), shape.size() == 1 ? ",)}" : ")}");
  // The format asks that the elements start at a multiple of 64 bytes.
  constexpr size_t kBeforeText = kNpyMagic.size() + 4;
  text.append(63 - (kBeforeText + text.size()) % 64, ' ').push_back('\n');
  const char version_and_length[] = {1, 0, static_cast<char>(text.size()),
                                     static_cast<char>(text.size() >> 8)};
  return absl::StrCat(kNpyMagic, std::string_view(version_and_length, 4), text);
}

}  // namespace tensorweir::cli
