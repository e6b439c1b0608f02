#include "client/cli/printing.h"

#include <algorithm>
#include <iostream>

#include "absl/strings/str_format.h"
#include "client/cli/formats/json.h"
#include "client/cli/printable.h"
#include "tensorweir/v1/session.pb.h"

namespace tensorweir::cli {
namespace {

// A larger tensor is shown by its first rows and columns.
constexpr int64_t kMostElements = 10'000;
constexpr int64_t kCorner = 8;

// Counts the characters of UTF-8.
size_t Width(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; });
}

// Prints a row for each vector along the last dimension, and an empty one between matrices.
absl::Status PrintTensor(const std::string& name, const Tensor& tensor) {
  ASSIGN_OR_RETURN(const int64_t size, tensor.Size());
  const Shape shape = tensor.shape();
  std::cout << Printable(name) << ": " << TypeName(tensor.dtype()) << ' '
            << client::ShapeText(shape) << '\n';
  if (size == 0) return absl::OkStatus();
  const int64_t columns = shape.size() < 2 ? 1 : shape.back();
  const int64_t most = size > kMostElements ? kCorner : size;
  Table table;
  for (int64_t row = 0; row < std::min(size / columns, most); ++row) {
    if (shape.size() > 2 && row > 0 && row % shape[shape.size() - 2] == 0) table.emplace_back();
    std::vector<std::string>& cells = table.emplace_back();
    for (int64_t column = 0; column < std::min(columns, most); ++column)
      cells.push_back(ValueText(ReadableElementAt(tensor, row * columns + column)));
    if (columns > most) cells.emplace_back("...");
  }
  PrintTable(std::move(table), /*align_right=*/tensor.dtype() != v1::DT_STRING);
  if (size > most) std::cout << "... (--json and --save give all " << size << " elements)\n";
  return absl::OkStatus();
}

}  // namespace

void PrintTable(Table table, bool align_right) {
  std::vector<size_t> widths;
  for (auto& row : table) {
    while (!row.empty() && row.back().empty()) row.pop_back();
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      row[i] = Printable(row[i]);
      widths[i] = std::max(widths[i], Width(row[i]));
    }
  }
  for (const auto& row : table) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - Width(row[i]), ' ');
      if (align_right) std::cout << padding;
      std::cout << row[i];
      if (i + 1 < row.size()) std::cout << (align_right ? "" : padding) << "  ";
    }
    std::cout << '\n';
  }
}

absl::Status PrintJson(const google::protobuf::Message& message, bool with_defaults) {
  ASSIGN_OR_RETURN(const std::string text, ToJson(message, with_defaults));
  std::cout << text;
  return absl::OkStatus();
}

absl::Status PrintTensors(const std::vector<std::pair<std::string, Tensor>>& tensors, bool json) {
  v1::RunResponse response;
  for (const auto& [name, tensor] : tensors) {
    if (json) {
      ASSIGN_OR_RETURN((*response.mutable_outputs())[name], Readable(tensor));
    } else {
      if (&name != &tensors.front().first) std::cout << '\n';
      RETURN_IF_ERROR(PrintTensor(name, tensor));
    }
  }
  return json ? PrintJson(response, /*with_defaults=*/false) : absl::OkStatus();
}

std::string BytesText(int64_t count) {
  if (count < 1024) return absl::StrCat(count, " B");
  auto size = static_cast<double>(count) / 1024;
  const char* prefix = "KMGTPE";
  while (size >= 1024) {
    size /= 1024;
    ++prefix;
  }
  return absl::StrFormat("%.1f %ciB", size, *prefix);
}

std::optional<Shape> ShapeOf(const v1::TensorShapeProto& shape) {
  if (shape.unknown_rank()) return std::nullopt;
  Shape sizes;
  for (const auto& dim : shape.dim()) sizes.push_back(dim.size());
  return sizes;
}

std::string ShapeText(const v1::TensorShapeProto& shape) {
  const std::optional<Shape> sizes = ShapeOf(shape);
  return sizes ? client::ShapeText(*sizes) : "?";
}

}  // namespace tensorweir::cli
