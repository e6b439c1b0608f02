// Packing small codes into words along an axis, and taking them out again.

#include <bit>

#include "core/formats/onnx/support/extents.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// A group of codes is stored as one number, whose digits they are.
struct Grouping {
  int64_t radix = 0;
  // Each digit has this weight.
  Dims powers;
  // The number takes this many bits.
  int width = 0;
};

absl::StatusOr<Grouping> GroupingOf(OnnxNode& n) {
  REQUIRE(n.has_attr("bits") != (n.has_attr("radix") || n.has_attr("group_size")),
          "needs either 'bits', or 'radix' and 'group_size'");
  Grouping grouping;
  int64_t digits = 1;
  if (n.has_attr("bits")) {
    const int64_t bits = n.Int("bits", 0);
    REQUIRE(bits >= 1 && bits <= 8, "'bits' is ", bits, ", but must be from 1 to 8");
    grouping.radix = int64_t{1} << bits;
  } else {
    grouping.radix = n.RequiredInt("radix");
    digits = n.RequiredInt("group_size");
    REQUIRE(grouping.radix >= 2 && grouping.radix <= 256 && digits > 0,
            "'radix' must be from 2 to 256, and 'group_size' positive");
  }
  int64_t power = 1;
  for (int64_t i = 0; i < digits; ++i) {
    grouping.powers.push_back(power);
    REQUIRE(!__builtin_mul_overflow(power, grouping.radix, &power),
            "'radix' to the power of 'group_size' must fit int64");
  }
  grouping.width = std::bit_width(static_cast<uint64_t>(power - 1));
  return grouping;
}

// Reads each row of x, whose elements have `from` bits, as `count` elements of `to` bits. The
// lowest bits come first, and zeros follow the row's end.
Expr Regroup(const Expr& x, int from, int to, const Expr& count) {
  const auto unsigned_of = [](const Expr& value) { return Cast(value, DType::kUint64); };
  const int64_t spanned = CeilDiv(to + from - std::gcd(from, to), from);
  const Expr padded = PadEnd(x, -1, Int64(x, spanned));
  const Expr offsets = CountTo(count) * Int64(x, to);
  const Expr first = offsets / Int64(x, from);
  const Expr skipped = offsets - first * Int64(x, from);
  Expr bits = Op("RightShift", {unsigned_of(Gather(padded, first, -1)), unsigned_of(skipped)});
  for (int64_t i = 1; i < spanned; ++i) {
    // A shift of more than 63 counts as 63, and the mask drops that bit.
    const Expr next = unsigned_of(Gather(padded, first + Int64(x, i), -1));
    bits =
        Op("BitwiseOr", {bits, Op("LeftShift", {next, unsigned_of(Int64(x, i * from) - skipped)})});
  }
  const Expr mask = Int64(x, static_cast<int64_t>((uint64_t{1} << to) - 1));
  return Cast(Op("BitwiseAnd", {bits, unsigned_of(mask)}), DType::kInt64);
}

absl::StatusOr<int> BitsOfWord(DType dtype) {
  REQUIRE(dtype == DType::kUint8 || dtype == DType::kUint32, "the words are of ", dtype,
          ", but must be of uint8 or uint32");
  return 8 * SizeOf(dtype);
}

// Returns the input with the node's axis last.
absl::StatusOr<Expr> Rows(OnnxNode& n) {
  ASSIGN_OR_RETURN(const int rank, RankOf(n.input(), 1));
  ASSIGN_OR_RETURN(const int axis, NormalizeAxis(n.Int("axis", -1), rank));
  return SwapAxes(n.input(), axis, -1);
}

absl::Status Pack(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Grouping grouping, GroupingOf(n));
  const DType dtype = n.ElementType("output_type", DType::kUint8);
  ASSIGN_OR_RETURN(const int word_bits, BitsOfWord(dtype));
  ASSIGN_OR_RETURN(const Expr x, Rows(n));
  const Expr digits = Int64(x, std::ssize(grouping.powers));
  const Expr groups = DivideUp(Dim(x, -1), digits);
  const Expr codes = ReshapeEnd(PadEnd(x, -1, groups * digits - Dim(x, -1)), 1, {groups, digits});
  const Expr numbers = Reduce("Sum", Cast(codes, DType::kInt64) * Int64s(x, grouping.powers),
                              Int64(x, -1), /*keep_dims=*/false);
  const Expr words = DivideUp(groups * Int64(x, grouping.width), Int64(x, word_bits));
  const Expr y = Regroup(OfRank(numbers, x.shape().rank()), grouping.width, word_bits, words);
  return n.Set(SwapAxes(Cast(y, dtype), n.Int("axis", -1), -1));
}

absl::Status Unpack(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Grouping grouping, GroupingOf(n));
  ASSIGN_OR_RETURN(const Expr x, Rows(n));
  ASSIGN_OR_RETURN(const int word_bits, BitsOfWord(x.dtype()));
  const Expr count = AsExtent(n.input(1));
  const Expr digits = Int64(x, std::ssize(grouping.powers));
  const Expr groups = DivideUp(count, digits);
  // The reshape refuses rows of another length than the count needs.
  const Expr words =
      ReshapeEnd(x, 1, {DivideUp(groups * Int64(x, grouping.width), Int64(x, word_bits))});
  const Expr numbers = Regroup(OfRank(words, x.shape().rank()), word_bits, grouping.width, groups);
  const Expr codes = Op("FloorMod", {Unsqueeze(numbers, {-1}) / Int64s(x, grouping.powers),
                                     Int64(x, grouping.radix)});
  const Expr y = Gather(MergeLast(Cast(codes, DType::kUint8)), CountTo(count), -1);
  return n.Set(SwapAxes(y, n.Int("axis", -1), -1));
}

void Declare(Rules& rules) {
  rules.Add("Pack", Pack);
  rules.Add("Unpack", Unpack);
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
