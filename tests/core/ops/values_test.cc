// Results worked out by hand, at the edges of what ops are defined on.
#include <cmath>
#include <numbers>

#include "absl/strings/escaping.h"
#include "tests/support/script.h"

namespace tensorweir::test {

namespace {

Tensor Ints(const Doubles& values) { return Int32s({std::ssize(values)}, values); }
Tensor Reals(const Doubles& values) { return Floats({std::ssize(values)}, values); }
std::pair<std::string, Attr> With(const std::string& name, int64_t value) { return {name, value}; }

struct Known {
  std::string op;
  std::vector<Tensor> inputs;
  Doubles expected;
  NamedAttrs attrs = {};
  int output = 0;
};

void Check(const std::vector<Known>& cases) {
  for (const Known& known : cases)
    EXPECT_TRUE(
        AreClose(ValuesOf(Must(Evaluate(known.op, known.inputs, known.attrs))[known.output]),
                 known.expected, 1e-6))
        << known.op;
}

Tensor Table() { return Floats({2, 3}, {1, 2, 3, 4, 5, 6}); }

TEST(KnownValues, OfArithmetic) {
  const std::vector<Tensor> signs = {Ints({-7, 7, INT32_MIN}), Ints({2, -2, -1})};
  Check(
      {{"FloorDiv", signs, {-4, -4, INT32_MIN}},
       {"FloorMod", signs, {1, -1, 0}},
       {"Div", signs, {-3, -3, INT32_MIN}},
       {"Mod", signs, {-1, 1, 0}},
       {"Pow", {Ints({-3, 0}), Ints({3, 0})}, {-27, 1}},
       {"Round", {Reals({0.5, 1.5, -2.5})}, {0, 2, -2}},
       {"DivNoNan", {Reals({1, 1}), Reals({0, 2})}, {0, 0.5}},
       {"Xlogy", {Reals({0, 2}), Reals({0, 1})}, {0, 0}},
       {"Softplus", {Reals({-200, 0, 200})}, {0, std::numbers::ln2, 200}},
       {"Digamma", {Reals({1})}, {-std::numbers::egamma}},
       {"RightShift", {Ints({-8, -8}), Ints({1, 99})}, {-4, -1}},
       {"PopulationCount", {Ints({-1, 5})}, {32, 2}},
       {"Bitcast", {Reals({1})}, {0x3F800000}, {{"type", DType::kInt32}}},
       {"Cast", {Reals({1.999})}, {1.9921875}, {{"DstT", DType::kBfloat16}, {"Truncate", true}}},
       {"Cumsum", {Table(), Int(1)}, {5, 3, 0, 11, 6, 0}, {{"exclusive", true}, {"reverse", true}}},
       {"Range", {Int(5), Int(0), Int(-2)}, {5, 3, 1}}});
}

TEST(KnownValues, OfSlicesAndJoins) {
  Check(
      {{"StridedSlice",
        {Table(), Ints({0, 0}), Ints({0, 0}), Ints({1, -2})},
        {3, 1, 6, 4},
        {With("ellipsis_mask", 1), With("begin_mask", 2), With("end_mask", 2)}},
       {"StridedSlice",
        {Table(), Ints({-1}), Ints({0}), Ints({1})},
        {4, 5, 6},
        {With("shrink_axis_mask", 1)}},
       {"TensorStridedSliceUpdate",
        {Reals({1, 2, 3}), Ints({2}), Ints({-9}), Ints({-1}), Reals({7, 8, 9})},
        {9, 8, 7}},
       {"ConcatV2", {Table(), Floats({2, 1}, {7, 8}), Int(-1)}, {1, 2, 3, 7, 4, 5, 6, 8}},
       {"SplitV", {Table(), Ints({1, -1}), Int(1)}, {2, 3, 5, 6}, {With("num_split", 2)}, 1},
       {"MirrorPad",
        {Reals({1, 2, 3}), Int32s({1, 2}, {2, 1})},
        {3, 2, 1, 2, 3, 2},
        {{"mode", "REFLECT"}}},
       {"Roll", {Table(), Int(-4), Int(1)}, {2, 3, 1, 5, 6, 4}},
       {"ReverseSequence", {Table(), Ints({2, 3})}, {2, 1, 3, 6, 5, 4}, {With("seq_dim", 1)}},
       {"SpaceToBatchND",
        {Floats({1, 3}, {1, 2, 3}), Ints({2}), Int32s({1, 2}, {1, 0})},
        {0, 2, 1, 3}},
       {"MatrixDiagPartV3", {Table(), Ints({-1, 2}), Floats({}, {9})}, {9, 3, 2, 6, 1, 5, 4, 9}}});
}

TEST(KnownValues, OfIndexing) {
  Check({{"GatherV2", {Table(), Int32s({2, 1}, {2, 0}), Int(1)}, {3, 4}, {With("batch_dims", 1)}},
         {"GatherNd",
          {Table(), Int32s({2, 2}, {1, 2, 5, 0})},
          {6, 0},
          {{"bad_indices_policy", "IGNORE"}}},
         {"ScatterNd", {Int32s({3, 1}, {2, 0, 2}), Reals({1, 2, 4}), Ints({3})}, {2, 0, 5}},
         {"UnsortedSegmentSum", {Reals({1, 2, 4}), Ints({1, -1, 1}), Int(2)}, {0, 5}},
         {"SegmentMean", {Reals({1, 2, 4}), Ints({0, 0, 2})}, {1.5, 0, 4}},
         {"DynamicStitch", {Ints({0, 2}), Ints({2}), Reals({1, 2}), Reals({3})}, {1, 0, 3}},
         {"Unique", {Reals({3, NAN, 0, 3, -0.0, NAN})}, {0, 1, 2, 0, 2, 3}, {}, 1},
         {"Where", {Floats({2, 2}, {0, 1, NAN, 0})}, {0, 1, 1, 0}},
         {"ArgMax", {Reals({NAN, 5, 5}), Int(0)}, {1}},
         {"TopKV2", {Reals({1, 5, 3, 5}), Int(3)}, {1, 3, 2}, {}, 1},
         {"UpperBound",
          {Floats({1, 5}, {1, 2, 2, 2, 9}), Floats({1, 4}, {0, 2, 8, 9})},
          {0, 4, 4, 5}},
         {"LowerBound",
          {Floats({1, 5}, {1, 2, 2, 2, 9}), Floats({1, 4}, {0, 2, 8, 10})},
          {0, 1, 4, 5}}});
}

TEST(KnownValues, OfConstantPowers) {
  Harness h;
  const Expr x = h.Input(Reals({-2, 0.5}));
  for (const double power : {1, 2, 3, 4}) {
    EXPECT_EQ(h.Values(Op("Pow", {x, ScalarLike(x, power)})),
              (Doubles{std::pow(-2, power), std::pow(0.5, power)}));
  }
}

TEST(KnownValues, OfLinearAlgebra) {
  const Tensor square = Floats({2, 2}, {4, 2, 2, 5});
  Check({{"Cholesky", {square}, {2, 0, 1, 2}},
         {"Qr", {Floats({2, 1}, {3, 4})}, {-0.6, -0.8}},
         {"Qr", {Floats({2, 1}, {3, 4})}, {-0.6, -0.8, -0.8, 0.6}, {{"full_matrices", true}}},
         {"Qr", {Floats({2, 3}, {3, 0, 5, 4, 5, 0})}, {-5, -4, -3, 0, 3, -4}, {}, 1},
         {"Qr", {Floats({2, 0}, {})}, {1, 0, 0, 1}, {{"full_matrices", true}}},
         {"MatrixDeterminant", {square}, {16}},
         {"MatrixSolve", {square, Floats({2, 1}, {8, 12})}, {1, 2}},
         {"MatrixTriangularSolve", {square, Floats({2, 1}, {4, 12})}, {1, 2}},
         {"Einsum", {square}, {9}, {{"equation", "ii->"}}},
         {"Einsum", {Table(), square}, {12, 18, 24, 22, 29, 36}, {{"equation", "ij,ik->kj"}}}});
}

TEST(BadValues, AreNamed) {
  EXPECT_THAT(Evaluate("FloorMod", {Int(1), Int(0)}),
              IsInvalid("integer divisor at position 0 is zero"));
  EXPECT_THAT(Evaluate("Pow", {Int(2), Int(-1)}), IsInvalid("-1, which is negative"));
  EXPECT_THAT(Evaluate("GatherV2", {Table(), Ints({0, 2}), Int(0)}),
              IsInvalid("index at position 1 is 2, outside [0, 2)"));
  EXPECT_THAT(Evaluate("MatrixInverse", {Floats({2, 2}, {1, 2, 2, 4})}),
              IsInvalid("not invertible"));
  EXPECT_THAT(Evaluate("CheckNumerics", {Reals({1, NAN})}, {{"message", "loss"}}),
              IsInvalid("'loss': the tensor has NaN"));
  EXPECT_THAT(Evaluate("Assert", {Bool(false), Table()}, {With("summarize", 4)}),
              IsInvalid("assertion failed: [[1 2 3] [4...]]"));
  EXPECT_THAT(Evaluate("StringToNumber", {Texts({}, {"1x"})}),
              IsInvalid("cannot read '1x' as float32"));
}

TEST(Text, OpsGiveKnownValues) {
  const auto result = [](const std::string& op, const std::vector<Tensor>& inputs,
                         const NamedAttrs& attrs = {}) {
    return TextsOf(Must(Evaluate(op, inputs, attrs))[0]);
  };
  const Tensor letters = Texts({2, 2}, {"a", "b", "c", "d"});
  EXPECT_EQ(result("ReduceJoin", {letters, Ints({0, 1})}, {{"separator", "-"}}),
            Strings{"a-c-b-d"});
  EXPECT_EQ(result("StringJoin", {Texts({}, {"x"}), letters}), (Strings{"xa", "xb", "xc", "xd"}));
  Harness h;
  EXPECT_EQ(TextsOf(h.Fetch(h.builder().Op("StringJoin", {}))), Strings{""});
  EXPECT_EQ(result("ScatterNd", {Int32s({2, 1}, {1, 1}), Texts({2}, {"a", "b"}), Ints({2})}),
            (Strings{"", "ab"}));
  EXPECT_EQ(result("SelectV2", {MakeTensor(DType::kBool, {2}, {0, 1}), letters, Texts({}, {"?"})}),
            (Strings{"?", "b", "?", "d"}));
  EXPECT_EQ(result("Substr", {Texts({}, {"größer"}), Int(-4), Int(2)}, {{"unit", "UTF8_CHAR"}}),
            Strings{"öß"});
  EXPECT_EQ(result("StringUpper", {Texts({}, {"größer"})}, {{"encoding", "utf-8"}}),
            Strings{"GRÖSSER"});
  EXPECT_EQ(result("AsString", {Reals({3.14159})},
                   {With("precision", 2), With("width", 6), {"fill", "0"}}),
            Strings{"003.14"});
  EXPECT_EQ(result("EncodeBase64", {Texts({}, {"\xFF"})}, {{"pad", true}}), Strings{"_w=="});
  EXPECT_EQ(ResultOf("DecodeRaw", {Texts({}, {"\x01\x02"})},
                     {{"out_type", DType::kInt16}, {"little_endian", false}}),
            Doubles{258});
}

TEST(Images, SurviveARoundTripAndRefuseDamage) {
  std::mt19937 random(2);
  for (const DType dtype : {DType::kUint8, DType::kUint16}) {
    for (int64_t channels = 1; channels <= 4; ++channels) {
      const Tensor image =
          RandomTensor(random, dtype, {5, 7, channels}, 0, dtype == DType::kUint8 ? 255 : 65535);
      const std::string file = TextsOf(Must(Evaluate("EncodePng", {image}))[0])[0];
      EXPECT_EQ(ResultOf("DecodePng", {Texts({}, {file})}, {{"dtype", dtype}}), ValuesOf(image));
      EXPECT_THAT(Evaluate("DecodePng", {Texts({}, {file.substr(0, 60)})}), IsInvalid("cut short"));
    }
  }
}

TEST(Images, AJpegDecodesAndShrinks) {
  // Sixteen by eight pixels, all of gray level 200.
  std::string file;
  ASSERT_TRUE(
      absl::Base64Unescape("/9j/4AAQSkZJRgABAQEBLAEsAAD/"
                           "2wBDAAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQE"
                           "BAQEBAQEBAQEBAQEBAQH/wAALCAAIABABAREA/8QAFQABAQAAAAAAAAAAAAAAAAAAAAr/"
                           "xAAUEAEAAAAAAAAAAAAAAAAAAAAA/9oACAEBAAA/AKQB/9k=",
                           &file));
  EXPECT_EQ(ResultOf("DecodeJpeg", {Texts({}, {file})}), Doubles(128, 200));
  EXPECT_EQ(ResultOf("DecodeJpeg", {Texts({}, {file})}, {With("ratio", 8), With("channels", 3)}),
            Doubles(6, 200));
  EXPECT_THAT(Evaluate("DecodeJpeg", {Texts({}, {file.substr(0, 100)})}),
              IsInvalid("not a valid JPEG"));
}

}  // namespace

}  // namespace tensorweir::test
