// Writes a Map's program out as statements of OpenCL C.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/substitute.h"
#include "kernels/gpu/source.h"

namespace tensorweir::gpu {

// The statements are the text of a macro. In them, vJ is the value of instruction J: a number for a
// row, and else an array with an element for each of the work-item's ITEMS positions.
class MapBody {
 public:
  // The parameters that it declares in `source` have names that end in `suffix`.
  MapBody(const ir::Map& map, std::vector<Array> inputs, Source& source, std::string suffix = "");

  void Line(std::string_view format, const auto&... parts) {
    absl::StrAppend(&text_, "\\\n  ", absl::Substitute(format, parts...));
  }
  // Returns the value of instruction `j` at the work-item's position `k`.
  std::string Value(size_t j) const;
  // Computes instruction `j`. An input is read at `position`, and with a `condition` only where
  // that holds.
  void Assign(size_t j, std::string_view position, std::string_view condition = "");
  // Reads the input of instruction `j` at the four positions from `first`, which is 4 * `item`.
  void LoadVector(size_t j);

  const std::string& text() const { return text_; }

 private:
  std::string Load(int input, std::string_view position);

  const ir::Map& map_;
  const std::vector<Array> inputs_;
  Source& source_;
  const std::string suffix_;
  int rank_ = 1;  // Small calls address all inputs alike, and so share programs.
  std::string text_;
};

inline constexpr int kVector = 4;

}  // namespace tensorweir::gpu
