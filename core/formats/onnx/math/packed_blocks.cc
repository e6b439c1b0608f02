// DequantizePacked, which decodes weights that are stored in GGUF's blocks. The formats that index
// large codebooks, which are the IQ ones of under 4 bits, are refused.

#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// Reads the same field of all blocks. Each result has a row for each block.
class Blocks {
 public:
  Blocks(const Expr& bytes, int64_t count, int64_t size)
      : bytes_(Reshape(bytes, Dims{count, size})), count_(count) {}

  Expr Bytes(int64_t offset, int64_t length) const {
    return SliceAxis(bytes_, 1, offset, offset + length);
  }
  Expr Signed(int64_t offset, int64_t length) const {
    return Real(Op("Bitcast", {Bytes(offset, length)}, {{"type", DType::kInt8}}));
  }
  Expr Float(int64_t offset, DType dtype = DType::kFloat16) const {
    return Real(Unsqueeze(Op("Bitcast", {Bytes(offset, SizeOf(dtype))}, {{"type", dtype}}), {1}));
  }
  // Returns the fields of `bits` bits in some bytes. Each run of bytes gives the lowest field of
  // each, then the next, and so on.
  Expr Fields(int64_t offset, int64_t length, int bits, int64_t run) const {
    Dims shifts;
    for (int shift = 0; shift < 8; shift += bits) shifts.push_back(shift);
    const Expr runs = Reshape(Bytes(offset, length), Dims{count_, length / run, 1, run});
    const Expr shifted = Op("RightShift", {runs, Unsqueeze(Table(DType::kUint8, shifts), {1})});
    return Real(Reshape(Op("BitwiseAnd", {shifted, ScalarLike(runs, (1 << bits) - 1)}),
                        Dims{count_, length * 8 / bits}));
  }
  // Returns ternary digits, which a byte holds as a fraction of 256, in the order of Fields.
  Expr Trits(int64_t offset, int64_t length, int64_t digits) const {
    const Expr powers = Table(DType::kUint8, Head(Dims{1, 3, 9, 27, 81}, digits));
    const Expr fractions = Unsqueeze(Bytes(offset, length), {1}) * Unsqueeze(powers, {1});
    return Reshape(Op("Floor", {3.0 / 256 * Real(fractions)}), Dims{count_, length * digits});
  }
  Expr LookUp(const Dims& table, const Expr& codes) const {
    return Gather(Table(DType::kFloat32, table), AsInts(codes));
  }
  // Returns the values, in as many runs as a block has scales, times those and less the offsets.
  Expr Scaled(const Expr& values, const Expr& scales, const Expr& offsets = {}) const {
    const Expr runs = Reshape(values, Dims{count_, scales.shape().dim(1), -1});
    const Expr y = runs * Unsqueeze(scales, {2});
    return offsets ? y - Unsqueeze(offsets, {2}) : y;
  }

 private:
  static Expr Real(const Expr& x) { return Cast(x, DType::kFloat32); }
  Expr Table(DType dtype, const Dims& values) const { return Cast(Int64s(bytes_, values), dtype); }

  Expr bytes_;
  int64_t count_;
};

Expr NonLinear(const Blocks& b, const Expr& codes) {
  return b.LookUp({-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113},
                  codes);
}

// Returns twice the values of 4-bit floats.
Expr DoubledFloat4(const Blocks& b, const Expr& codes) {
  return b.LookUp({0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12}, codes);
}

// Returns 2 to the power of a whole number, exactly.
Expr PowerOfTwo(const Expr& exponent) {
  const Expr biased = Cast(1023 + exponent, DType::kInt64);
  const Expr bits = Op("LeftShift", {biased, Int64(biased, 52)});
  return Cast(Op("Bitcast", {bits}, {{"type", DType::kFloat64}}), DType::kFloat32);
}

// The low four bits of the codes follow the 32 high ones.
Expr FiveBits(const Blocks& b, int64_t offset) {
  return b.Fields(offset + 4, 16, 4, 16) + 16 * b.Fields(offset, 4, 1, 1);
}

// Q4_K and Q5_K have eight scales and eight offsets of six bits. The last four of each are made of
// a nibble and of the two bits that the first four leave in their bytes.
Expr WithSixBitScales(const Blocks& b, const Expr& codes) {
  const auto six_bits = [&](int64_t half) {
    const Expr bytes = Cast(b.Bytes(4 + 4 * half, 4), DType::kFloat32);
    const Expr spare = Op("Floor", {1.0 / 64 * bytes});
    const Expr nibbles = SliceAxis(b.Fields(12, 4, 4, 4), 1, 4 * half, 4 * half + 4);
    return b.Float(2 * half) * Concat({bytes - 64 * spare, nibbles + 16 * spare}, 1);
  };
  return b.Scaled(codes, six_bits(0), six_bits(1));
}

Expr Q2K(const Blocks& b) {
  const Expr nibbles = b.Fields(0, 16, 4, 16);
  return b.Scaled(b.Fields(16, 64, 2, 32), b.Float(80) * SliceAxis(nibbles, 1, 0, 16),
                  b.Float(82) * SliceAxis(nibbles, 1, 16));
}

Expr Q3K(const Blocks& b) {
  return b.Scaled(-4 + b.Fields(32, 64, 2, 32) + 4 * b.Fields(0, 32, 1, 32),
                  b.Float(108) * (-32 + b.Fields(96, 8, 4, 8) + 16 * b.Fields(104, 4, 2, 4)));
}

Expr Q5K(const Blocks& b) {
  return WithSixBitScales(b, b.Fields(48, 128, 4, 32) + 16 * b.Fields(16, 32, 1, 32));
}

Expr Q6K(const Blocks& b) {
  return b.Scaled(-32 + b.Fields(0, 128, 4, 64) + 16 * b.Fields(128, 64, 2, 32),
                  b.Float(208) * b.Signed(192, 16));
}

Expr Iq4Xs(const Blocks& b) {
  return b.Scaled(NonLinear(b, b.Fields(8, 128, 4, 16)),
                  b.Float(0) * (-32 + b.Fields(4, 4, 4, 1) + 16 * b.Fields(2, 2, 2, 1)));
}

Expr Tq1(const Blocks& b) {
  return b.Float(52) * (-1 + Concat({b.Trits(0, 32, 5), b.Trits(32, 16, 5), b.Trits(48, 4, 4)}, 1));
}

Expr MxFloat4(const Blocks& b) {
  return PowerOfTwo(-128 + b.Fields(0, 1, 8, 1)) * DoubledFloat4(b, b.Fields(1, 16, 4, 16));
}

// The scales have four bits of exponent and three of mantissa. Their NaN, 127, counts as 0.
Expr NvFloat4(const Blocks& b) {
  Dims units;
  for (int code = 0; code < 256; ++code) {
    const int exponent = code / 8 % 16;
    units.push_back(exponent == 0 ? code % 8 : (8 + code % 8) << (exponent - 1));
  }
  units[127] = 0;
  return b.Scaled(DoubledFloat4(b, b.Fields(4, 32, 4, 8)),
                  0x1p-10 * b.LookUp(units, b.Bytes(0, 4)));
}

struct Format {
  std::string_view name;
  int64_t elements;
  int64_t bytes;
  Expr (*decode)(const Blocks& b);
};

constexpr Format kFormats[] = {
    {"gguf:q1_0", 128, 18,
     [](const Blocks& b) { return b.Float(0) * (-1 + 2 * b.Fields(2, 16, 1, 1)); }},
    {"gguf:q2_0", 64, 18,
     [](const Blocks& b) { return b.Float(0) * (-1 + b.Fields(2, 16, 2, 1)); }},
    {"gguf:q4_0", 32, 18,
     [](const Blocks& b) { return b.Float(0) * (-8 + b.Fields(2, 16, 4, 16)); }},
    {"gguf:q4_1", 32, 20,
     [](const Blocks& b) { return b.Float(0) * b.Fields(4, 16, 4, 16) + b.Float(2); }},
    {"gguf:q5_0", 32, 22, [](const Blocks& b) { return b.Float(0) * (-16 + FiveBits(b, 2)); }},
    {"gguf:q5_1", 32, 24, [](const Blocks& b) { return b.Float(0) * FiveBits(b, 4) + b.Float(2); }},
    {"gguf:q8_0", 32, 34, [](const Blocks& b) { return b.Float(0) * b.Signed(2, 32); }},
    {"gguf:q8_1", 32, 36, [](const Blocks& b) { return b.Float(0) * b.Signed(4, 32); }},
    {"gguf:q2_k", 256, 84, Q2K},
    {"gguf:q3_k", 256, 110, Q3K},
    {"gguf:q4_k", 256, 144,
     [](const Blocks& b) { return WithSixBitScales(b, b.Fields(16, 128, 4, 32)); }},
    {"gguf:q5_k", 256, 176, Q5K},
    {"gguf:q6_k", 256, 210, Q6K},
    {"gguf:q8_k", 256, 292,
     [](const Blocks& b) { return b.Float(0, DType::kFloat32) * b.Signed(4, 256); }},
    {"gguf:iq4_nl", 32, 18,
     [](const Blocks& b) { return b.Float(0) * NonLinear(b, b.Fields(2, 16, 4, 16)); }},
    {"gguf:iq4_xs", 256, 136, Iq4Xs},
    {"gguf:tq1_0", 256, 54, Tq1},
    {"gguf:tq2_0", 256, 66,
     [](const Blocks& b) { return b.Float(64) * (-1 + b.Fields(0, 64, 2, 32)); }},
    {"gguf:mxfp4", 32, 17, MxFloat4},
    {"gguf:nvfp4", 64, 36, NvFloat4},
};

absl::Status DequantizePacked(OnnxNode& n) {
  const std::string name = n.String("format");
  const Format* format = std::ranges::find(kFormats, name, &Format::name);
  if (format == std::end(kFormats))
    return Unimplemented("this server lacks the format ", Quote(name));
  const Dims shape = n.Ints("shape");
  RETURN_IF_ERROR(CheckShape(DType::kFloat32, shape));
  REQUIRE(!shape.empty() && shape.back() % format->elements == 0, "'shape' is ", ShapeString(shape),
          ", but must end in a multiple of ", format->elements);
  const int64_t count = NumElements(shape) / format->elements;
  const Expr x = n.input();
  REQUIRE(x.dtype() == DType::kUint8 && x.shape().IsCompatible(Dims{count * format->bytes}),
          "the input is ", x.dtype(), x.shape(), ", but must be uint8[", count * format->bytes,
          "]");
  const Expr y = format->decode(Blocks(x, count, format->bytes));
  return n.Set(Cast(Reshape(y, shape), n.ElementType("output_dtype", DType::kFloat32)));
}

void Declare(Rules& rules) { rules.Add("DequantizePacked", DequantizePacked); }

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
