// Matmuls and convolutions of quantized integers. They are products of floats, in pieces so small
// that no sum is rounded. The compiler sees that their operands are bytes, and narrows them again.

#include "core/formats/onnx/nn/convolution.h"
#include "core/formats/onnx/nn/quantization.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// Returns a bound on the magnitude of values - zero.
int64_t Reach(const Quantized& x) {
  const auto [least, greatest] = RangeOfType(x.values.dtype());
  const std::optional<Dims> zeros = x.zero ? KnownInts(x.zero) : Dims{0};
  if (!zeros || zeros->empty()) return greatest - least;
  const auto [low, high] = std::ranges::minmax(*zeros);
  return std::max(high - least, greatest - low);
}

// Says which terms a product adds up.
struct Depth {
  int a_axis;
  int b_axis;
  // This is the size of those axes, or kUnknown.
  int64_t size;
  // Each position along the axes adds at most this many products of two elements to a sum.
  int64_t terms = 1;
  bool may_split = true;
  // Each position along this axis of the second operand has sums of its own.
  int b_columns = -1;
};

// Returns a bound on the sum of the magnitudes of values - zero over any position along `axis`, if
// the values are known. Real weights are seldom large, so this is far below what their type allows.
std::optional<int64_t> HeaviestColumn(const Quantized& x, int axis) {
  const Tensor values = KnownValue(x.values);
  const std::optional<Dims> zeros = x.zero ? KnownInts(x.zero) : Dims{0};
  if (!values || values.size() == 0 || values.shape().empty() || !zeros || zeros->empty())
    return std::nullopt;
  const auto [low, high] = std::ranges::minmax(*zeros);
  const int along = axis < 0 ? axis + static_cast<int>(values.shape().size()) : axis;
  const int64_t inner = NumElements(Tail(values.shape(), along + 1));
  Dims sums(values.shape()[along], 0);
  const auto add_up = [&](const auto elements) {
    for (auto next = elements.begin(); next != elements.end();) {
      for (int64_t& sum : sums) {
        for (int64_t i = 0; i < inner; ++i, ++next) sum += std::max(high - *next, *next - low);
      }
    }
  };
  values.dtype() == DType::kInt8 ? add_up(values.elements<int8_t>())
                                 : add_up(values.elements<uint8_t>());
  return std::ranges::max(sums);
}

using Product = absl::FunctionRef<Expr(const Expr& a, const Expr& b)>;

// Returns the product of the centered operands as int32, which wraps around as ONNX allows.
absl::StatusOr<Expr> ExactProduct(const Quantized& a, const Quantized& b, const Depth& depth,
                                  Product product) {
  constexpr int64_t kGreatestExact = int64_t{1} << std::numeric_limits<float>::digits;
  constexpr int64_t kMaxPieces = 32;
  for (const DType dtype : {a.values.dtype(), b.values.dtype()}) {
    REQUIRE(dtype == DType::kInt8 || dtype == DType::kUint8, "an operand is of ", dtype,
            ", but must be of int8 or uint8");
  }
  if (const auto heaviest = HeaviestColumn(b, depth.b_columns);
      heaviest && *heaviest <= kGreatestExact / Reach(a))
    return AsInts(product(Centered(a.values, a.zero), Centered(b.values, b.zero)));
  const int64_t longest = kGreatestExact / (Reach(a) * Reach(b)) / depth.terms;
  if (depth.size == kUnknown || depth.size > longest * (depth.may_split ? kMaxPieces : 1)) {
    const Expr sums = product(Centered(a.values, a.zero, DType::kFloat64),
                              Centered(b.values, b.zero, DType::kFloat64));
    return AsInts(Cast(sums, DType::kInt64));
  }
  const Expr x = Centered(a.values, a.zero);
  const Expr y = Centered(b.values, b.zero);
  if (depth.size <= longest) return AsInts(product(x, y));
  const int64_t length = CeilDiv(depth.size, CeilDiv(depth.size, longest));
  Expr sums;
  for (int64_t begin = 0; begin < depth.size; begin += length) {
    // The last piece takes all that is left, so that operands which do not match are refused.
    const int64_t end = begin + length < depth.size ? begin + length : INT64_MAX;
    const Expr piece = AsInts(
        product(SliceAxis(x, depth.a_axis, begin, end), SliceAxis(y, depth.b_axis, begin, end)));
    sums = begin == 0 ? piece : sums + piece;
  }
  return sums;
}

// Returns the product as int32, or if the operands have scales as float32 in units of `unit`. The
// parameters of `a` may be by row, and those of `b` by column.
absl::StatusOr<Expr> QuantizedMatMul(Quantized a, Quantized b, const Expr& unit = {}) {
  // A vector counts as one row on the left and as one column on the right.
  Dims added;
  if (a.values.shape().rank() == 1) {
    a.values = Unsqueeze(a.values, {0});
    added.push_back(-2);
  }
  if (b.values.shape().rank() == 1) {
    b.values = Unsqueeze(b.values, {1});
    added.push_back(-1);
  }
  REQUIRE(a.values.shape().rank() != 0 && b.values.shape().rank() != 0, "cannot multiply a scalar");
  a.zero = SpreadAlong(a.zero, a.values, -2);
  const int64_t size = std::max(a.values.shape().dim(-1), b.values.shape().dim(-2));
  ASSIGN_OR_RETURN(Expr y, ExactProduct(a, b, {.a_axis = -1, .b_axis = -2, .size = size},
                                        [](const Expr& x, const Expr& w) { return MatMul(x, w); }));
  if (a.scale) {
    const Expr scale = SpreadAlong(Widen(a.scale), a.values, -2) * Widen(b.scale);
    y = Cast(y, DType::kFloat32) * (unit ? scale / Widen(unit) : scale);
  }
  return Squeeze(y, added);
}

// Returns an input whose scale and zero point come after it.
Quantized QuantizedInput(OnnxNode& n, int i) {
  return {n.input(i), n.setting(i + 1), OptionalInput(n, i + 2)};
}

absl::Status MatMulInteger(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Expr y, QuantizedMatMul({n.input(0), {}, OptionalInput(n, 2)},
                                                 {n.input(1), {}, OptionalInput(n, 3)}));
  return n.Set(y);
}

absl::Status QLinearMatMul(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Expr steps, QuantizedMatMul(QuantizedInput(n, 0), QuantizedInput(n, 3),
                                                     AsScalar(n.setting(6))));
  return n.Set(RoundToType(steps, AsScalar(n.input(7)), n.input(7).dtype()));
}

// The bias is in the units of the integers' product. Without a scale for it, the result is floats.
absl::Status QGemm(OnnxNode& n) {
  const auto operand = [&](int i, std::string_view transposes) -> Quantized {
    const Expr matrix = Fitted(n.input(i), PartialShape::OfRank(2));
    return {n.Flag(transposes) ? SwapAxes(matrix, 0, 1) : matrix, {}, OptionalInput(n, i + 2)};
  };
  ASSIGN_OR_RETURN(Expr sums, QuantizedMatMul(operand(0, "transA"), operand(3, "transB")));
  if (n.has_input(6)) sums = sums + n.input(6);
  const Expr scale = n.Float("alpha", 1) * AsScalar(n.setting(1)) * n.setting(4);
  if (!n.has_input(7)) return n.Set(Cast(sums, DType::kFloat32) * scale);
  const Expr steps = Cast(sums, DType::kFloat32) * (scale / AsScalar(n.setting(7)));
  return n.Set(RoundToType(steps, AsScalar(n.input(8)), n.input(8).dtype()));
}

// Returns the convolution as int32. The filter's zero point may be by channel of the result.
absl::StatusOr<Expr> IntegerConvolution(OnnxNode& n, Quantized image, Quantized filter) {
  ASSIGN_OR_RETURN(const auto operands, ConvolutionOperands::Check(n, image.values, filter.values));
  image.values = operands.image;
  filter.values = operands.filter;
  if (image.zero) image.zero = AsScalar(image.zero);
  filter.zero = SpreadAlong(filter.zero, filter.values, 0);
  Depth depth{.a_axis = 1,
              .b_axis = 1,
              .size = kUnknown,
              .may_split = operands.groups == 1,
              .b_columns = 0};
  const Dims shape = filter.values.shape().dims();
  if (filter.values.shape().is_known()) {
    depth.size = shape[1];
    depth.terms = std::max<int64_t>(NumElements(Tail(shape, 2)), 1);
  }
  return ExactProduct(image, filter, depth, [&](const Expr& x, const Expr& w) {
    const absl::StatusOr<Expr> y = Convolve(n, x, w);
    n.builder().Fail(y.status());
    return y.value_or(x);
  });
}

absl::Status ConvInteger(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Expr y, IntegerConvolution(n, {n.input(0), {}, OptionalInput(n, 2)},
                                                    {n.input(1), {}, OptionalInput(n, 3)}));
  return n.Set(y);
}

absl::Status QLinearConv(OnnxNode& n) {
  const Quantized image = QuantizedInput(n, 0);
  const Quantized filter = QuantizedInput(n, 3);
  ASSIGN_OR_RETURN(Expr sums, IntegerConvolution(n, image, filter));
  if (n.has_input(8)) sums = sums + PerChannel(n.input(8), sums);
  const Expr scale = AsScalar(image.scale) * filter.scale / AsScalar(n.setting(6));
  const Expr steps = Cast(sums, DType::kFloat32) * SpreadAlong(Widen(scale), sums, 1);
  return n.Set(RoundToType(steps, AsScalar(n.input(7)), n.input(7).dtype()));
}

// Sets the output to the product as floats, plus the input `bias` if the node has it.
absl::Status SetRealProduct(OnnxNode& n, const Quantized& a, const Quantized& b, int bias) {
  ASSIGN_OR_RETURN(const Expr y, QuantizedMatMul(a, b));
  return n.Set(Cast(n.has_input(bias) ? y + Widen(n.input(bias)) : y, b.scale.dtype()));
}

// Returns the fields of `bits` bits in the bytes of x, lowest first, along a new last axis.
Expr BitFields(const Expr& x, int64_t bits) {
  Dims shifts;
  for (int64_t shift = 0; shift < 8; shift += bits) shifts.push_back(shift);
  const Expr shifted =
      Op("RightShift",
         {Unsqueeze(x, {-1}), x.builder->Constant(Tensor::Vector(DType::kUint8, shifts))});
  return Op("BitwiseAnd", {shifted, ScalarLike(x, (1 << bits) - 1)});
}

// Only the weights are quantized, in blocks along the depth, and they are stored by column.
absl::Status MatMulNBits(OnnxNode& n) {
  const int64_t depth = n.RequiredInt("K");
  const int64_t columns = n.RequiredInt("N");
  const int64_t block = n.RequiredInt("block_size");
  const int64_t bits = n.Int("bits", 4);
  REQUIRE(bits == 2 || bits == 4 || bits == 8, "'bits' is ", bits, ", but must be 2, 4 or 8");
  REQUIRE(std::min({depth, columns, block}) > 0 && std::max(depth, block) <= INT32_MAX,
          "'K', 'N' and 'block_size' must be positive and fit int32");
  n.Int("accuracy_level", 0);  // It allows less precision than we use.
  if (n.Flag("weight_prepacked") || n.has_input(4))
    return Unimplemented("cannot take weights in a device's own layout, or group indices");
  const int64_t blocks = CeilDiv(depth, block);
  const auto by_block = [&](const Expr& x, int64_t length) {
    return Reshape(Cast(x, DType::kFloat32), Dims{columns, blocks, length});
  };
  Expr zero = n.builder().Scalar(DType::kFloat32, 1 << (bits - 1));
  if (n.has_input(3)) {
    zero = n.setting(3);
    if (zero.dtype() == DType::kUint8)
      zero = SliceAxis(Reshape(BitFields(zero, bits), Dims{columns, -1}), 1, 0, blocks);
    zero = by_block(zero, 1);
  }
  const Expr padded =
      (by_block(BitFields(n.input(1), bits), block) - zero) * by_block(n.setting(2), 1);
  const Expr weights = SliceAxis(Reshape(padded, Dims{columns, blocks * block}), 1, 0, depth);
  const Expr a = Widen(n.input(0));
  Expr y = a.shape().rank() == 1 ? Flatten(MatMul(Unsqueeze(a, {0}), weights, false, true))
                                 : MatMul(a, weights, false, true);
  if (n.has_input(5)) y = y + Widen(n.input(5));
  return n.Set(Cast(y, n.input().dtype()));
}

void Declare(Rules& rules) {
  rules.Add("MatMulInteger", MatMulInteger);
  rules.Add("QLinearMatMul", QLinearMatMul);
  rules.Add("ConvInteger", ConvInteger);
  rules.Add("QLinearConv", QLinearConv);
  rules.Add("com.microsoft.DynamicQuantizeMatMul", [](OnnxNode& n) {
    return SetRealProduct(n, QuantizeDynamically(n.input(0)), QuantizedInput(n, 1), 4);
  });
  rules.Add("com.microsoft.MatMulIntegerToFloat", [](OnnxNode& n) {
    return SetRealProduct(n, {n.input(0), n.setting(2), OptionalInput(n, 4)},
                          {n.input(1), n.setting(3), OptionalInput(n, 5)}, 6);
  });
  rules.Add("com.microsoft.QGemm", QGemm);
  rules.Add("com.microsoft.MatMulNBits", MatMulNBits);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
