#include "core/tensor/codec/native_codec.h"
#include "core/tensor/codec/proto_codec.h"
#include "tests/support/harness.h"
#include "tests/support/proto.h"

namespace tensorweir::test {
namespace {

using testing::ElementsAre;

absl::StatusOr<Tensor> FromProto(const std::string& text) {
  auto proto = Parse<v1::TensorProto>(text);
  return TakeTensor(proto);
}

absl::StatusOr<Tensor> FromNative(DType dtype, const std::string& text) {
  auto proto = Parse<v1::Tensor>(text);
  return TakeNativeTensor(proto, dtype);
}

v1::Tensor ToNative(const Tensor& tensor, bool raw = false) {
  v1::Tensor proto;
  EncodeNativeTensor(tensor, raw, proto);
  return proto;
}

TEST(ProtoCodec, AShortListRepeatsItsLastElement) {
  EXPECT_THAT(
      ValuesOf(Must(FromProto("dtype: DT_INT8 tensor_shape {dim {size: 4}} int_val: [1, -2]"))),
      ElementsAre(1, -2, -2, -2));
  EXPECT_THAT(ValuesOf(Must(FromProto("dtype: DT_DOUBLE tensor_shape {dim {size: 2}}"))),
              ElementsAre(0, 0));
  EXPECT_THAT(ValuesOf(Must(FromProto("dtype: DT_HALF half_val: 15360"))), ElementsAre(1));
  EXPECT_THAT(ValuesOf(Must(FromProto("dtype: DT_BFLOAT16 half_val: 16256"))), ElementsAre(1));
}

TEST(ProtoCodec, ReadsPackedStringsAndBools) {
  const Tensor strings = Must(
      FromProto(R"(dtype: DT_STRING tensor_shape {dim {size: 2}} tensor_content: "\002\001abc")"));
  EXPECT_THAT(strings.elements<std::string>(), ElementsAre("ab", "c"));
  EXPECT_EQ(Must(FromProto(R"(dtype: DT_BOOL tensor_content: "\007")")).bytes(), "\001");
}

TEST(ProtoCodec, RefusesMalformedTensors) {
  EXPECT_THAT(FromProto(R"(dtype: DT_FLOAT tensor_content: "abc")"),
              IsInvalid("takes 4 bytes, but 3 came"));
  EXPECT_THAT(FromProto("dtype: DT_FLOAT float_val: [1, 2]"), IsInvalid("2 came"));
  EXPECT_THAT(FromProto("float_val: 1"), IsInvalid("no dtype"));
  EXPECT_THAT(FromProto("dtype: DT_FLOAT tensor_shape {dim {size: -1}}"),
              IsInvalid("must be known"));
  EXPECT_THAT(FromProto(R"(dtype: DT_STRING tensor_content: "\005ab")"), IsInvalid("do not hold"));
  EXPECT_THAT(FromProto("dtype: DT_QINT8"),
              Fails(absl::StatusCode::kUnimplemented, "not supported"));
  EXPECT_THAT(
      FromProto("dtype: DT_FLOAT tensor_shape {dim {size: 4294967296} dim {size: 4294967296}}"),
      IsInvalid("2^63"));
  EXPECT_THAT(FromProto("dtype: DT_FLOAT tensor_shape {dim {size: 1000000000000000}}"),
              Fails(absl::StatusCode::kResourceExhausted, "larger than"));
}

TEST(Codecs, EveryTypeSurvivesEveryForm) {
  std::mt19937 random(5);
  for (DType dtype : kPlainTypes.members()) {
    for (const Dims& shape : {Dims{}, Dims{0, 3}, Dims{50, 100}}) {
      const Tensor tensor = RandomTensor(random, dtype, shape, 0, 100);
      v1::TensorProto proto;
      EncodeTensor(tensor, proto);
      v1::Tensor readable = ToNative(tensor);
      v1::Tensor raw = ToNative(tensor, /*raw=*/true);
      for (const Tensor& back : {Must(TakeTensor(proto)), Must(TakeNativeTensor(readable, dtype)),
                                 Must(TakeNativeTensor(raw, dtype))}) {
        EXPECT_EQ(back.type(), tensor.type());
        EXPECT_TRUE(back.bytes() == tensor.bytes()) << DTypeName(dtype);
      }
    }
  }
}

TEST(Codecs, ListsHaveAComplexNumberAsItsTwoParts) {
  const Tensor numbers = Tensor::Of<std::complex<float>>({2}, {{1, -2}, {0.5, 3}});
  v1::Tensor readable = ToNative(numbers);
  EXPECT_THAT(readable.values(), ElementsAre(1, -2, 0.5, 3));
  EXPECT_EQ(Must(TakeNativeTensor(readable, DType::kComplex64)).bytes(), numbers.bytes());
  readable.mutable_values()->Truncate(3);
  EXPECT_THAT(TakeNativeTensor(readable, DType::kComplex64), IsInvalid("4 real and imaginary"));
  readable.mutable_values()->Truncate(2);
  EXPECT_THAT(Must(TakeNativeTensor(readable, DType::kComplex64)).elements<std::complex<float>>(),
              ElementsAre(1.0F, -2.0F));

  v1::TensorProto listed;
  EncodeListed(numbers, listed);
  EXPECT_THAT(listed.scomplex_val(), ElementsAre(1, -2, 0.5, 3));
  EXPECT_EQ(Must(TakeTensor(listed)).bytes(), numbers.bytes());
  EXPECT_THAT(FromProto("dtype: DT_COMPLEX128 dcomplex_val: 1"), IsInvalid("pairs"));
}

TEST(NativeCodec, RepliesAreReadableUntilTheyAreLarge) {
  EXPECT_THAT(ToNative(Floats({1}, {0.1})).values(), ElementsAre(0.1));
  EXPECT_THAT(ToNative(MakeTensor(DType::kFloat16, {1}, {0.1})).values(), ElementsAre(0.1));
  EXPECT_THAT(ToNative(Tensor::Of<std::string>({}, {"é"})).strings(), ElementsAre("é"));
  EXPECT_THAT(ToNative(Tensor::Of<std::string>({2}, {"a", "\xff"})).blobs(),
              ElementsAre("a", "\xff"));
  const int64_t size = kMaxReadableElements + 1;
  EXPECT_EQ(ToNative(Floats({size}, Doubles(size))).data().size(), 4 * size);
}

TEST(NativeCodec, IntegersMustBeExact) {
  EXPECT_THAT(ValuesOf(Must(FromNative(DType::kInt8, "shape: 2 values: [-128, 127]"))),
              ElementsAre(-128, 127));
  EXPECT_EQ(Must(FromNative(DType::kInt64, "ints: 9007199254740993")).ToInts()[0],
            9007199254740993);
  for (const char* text :
       {"values: 1.5", "values: nan", "values: inf", "values: 128", "ints: -129", "uints: 200"}) {
    EXPECT_THAT(FromNative(DType::kInt8, text), IsInvalid("int8")) << text;
  }
  EXPECT_THAT(FromNative(DType::kInt64, "values: 9007199254740993"), IsInvalid("use `ints`"));
  EXPECT_THAT(FromNative(DType::kUint64, "ints: -1"), IsInvalid("uint64"));
}

TEST(ProtoCodec, ListedElementsSurviveTheWire) {
  for (DType dtype : {DType::kFloat32, DType::kFloat64, DType::kFloat16, DType::kInt8,
                      DType::kInt64, DType::kUint32, DType::kUint64, DType::kBool}) {
    v1::TensorProto sent, received;
    EncodeListed(MakeTensor(dtype, {3}, {1, 0, 1}), sent);
    ASSERT_TRUE(received.ParseFromString(sent.SerializeAsString()));
    EXPECT_TRUE(received.tensor_content().empty());
    EXPECT_EQ(ValuesOf(Must(TakeTensor(received))), (Doubles{1, 0, 1}));
  }
}

TEST(NativeCodec, RefusesElementsThatDoNotFit) {
  EXPECT_THAT(FromNative(DType::kFloat32, "shape: [2, 2] values: [1, 2, 3]"),
              IsInvalid("needs 4 elements, but `values` has 3"));
  EXPECT_THAT(FromNative(DType::kFloat32, "values: [1, 2]"), IsInvalid("means a scalar"));
  EXPECT_THAT(FromNative(DType::kFloat32, "shape: -1"), IsInvalid("negative"));
  EXPECT_THAT(FromNative(DType::kFloat32, "values: 1 ints: 1"), IsInvalid("one list"));
  EXPECT_THAT(FromNative(DType::kFloat32, "strings: 'a'"), IsInvalid("cannot hold"));
  EXPECT_THAT(FromNative(DType::kBool, "values: 1"), IsInvalid("cannot hold"));
}

}  // namespace
}  // namespace tensorweir::test
