// Lossless compression of prepacked float32 weights.
//
// A product with few rows, such as a language model's for one token, takes as long as its weights
// take to come from memory. So each panel can be rewritten in place, in fewer bytes from which the
// GEMM gets the same bits back. The panels keep their places, and a table of headers after the last
// says how each is encoded.
#pragma once

#include <cstdint>

#include "kernels/cpu/microkernels/panel.h"
#include "kernels/cpu/support/kernel.h"

namespace tensorweir::cpu {

enum class Encoding : uint8_t {
  kPlain,
  // These two hold weights that were widened from those types.
  kBfloat16,
  kFloat16,
  // Each weight has 28 bits, of which 4 are its exponent. That holds zero and 15 powers of two,
  // which `scale` moves to where most of the weights are. The rest are listed as outliers.
  kShortExponents,
};

struct PanelHeader {
  // Returns the bytes that each row takes.
  int64_t row_bytes() const {
    if (encoding == Encoding::kPlain) return kPanel * 4;
    return encoding == Encoding::kShortExponents ? kPanel * 7 / 2 : kPanel * 2;
  }

  Encoding encoding = Encoding::kPlain;
  float scale = 1;
  int32_t outliers = 0;  // Their list follows the rows, and is in order.
};

// Returns whether weights of this size are packed with headers, and so can be compressed.
bool IsCompressible(int64_t depth, int64_t columns);

// Returns the table of headers of such an array.
inline PanelHeader* HeadersOf(float* packed, int64_t panels, int64_t depth) {
  return reinterpret_cast<PanelHeader*>(packed + panels * depth * kPanel);
}
inline const PanelHeader* HeadersOf(const float* packed, int64_t panels, int64_t depth) {
  return reinterpret_cast<const PanelHeader*>(packed + panels * depth * kPanel);
}

// A CompressedBlock is the part of a compressed panel that a PanelGemm takes as its second operand.
// Its first row and its depth must be even.
struct CompressedBlock {
  PanelHeader header;
  const char* panel;
  int64_t panel_depth;
  int64_t top;
  const char* upcoming;  // The next block starts here, and is prefetched. It may be null.
};

// Up to this many rows decode the weights in registers, and are faster for the compression.
inline constexpr int64_t kMaxDecodingRows = 4;

struct CompressedLoops {
  // This takes up to kMaxDecodingRows rows. Its results are those of PanelLoops::multiply.
  void (*multiply)(const PanelGemm&, const CompressedBlock&, const PanelLoops&);
  // This writes `depth` rows of the block as dense floats.
  void (*expand)(const CompressedBlock&, int64_t depth, float* to);
};
CompressedLoops FindCompressedLoops();

// Makes a kernel that compresses the panels of its only argument, those that can be. If it is
// stopped, the array is still valid, and a later run does the rest.
std::unique_ptr<ir::Kernel> MakeCompression(int64_t panels, int64_t depth);

}  // namespace tensorweir::cpu
