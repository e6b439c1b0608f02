// Tensors as requests spell them, and the ops that parse a string.
#include "core/ops/image/image_formats.h"
#include "core/tensor/codec/native_codec.h"
#include "core/tensor/codec/proto_codec.h"
#include "server/support/json.h"
#include "tensorweir/compat/example.pb.h"
#include "tests/fuzz/target.h"
#include "tests/support/harness.h"
#include "tests/support/proto.h"

namespace tensorweir::fuzz {
namespace {

using test::Evaluate;
using test::Must;

template <typename Message>
Seeds Serialized(std::initializer_list<const char*> texts) {
  Seeds seeds;
  for (const char* text : texts) seeds.push_back(test::Parse<Message>(text).SerializeAsString());
  return seeds;
}

Tensor Text(std::string_view input) { return test::Texts({}, {std::string(input)}); }

// INTERNAL if any is, and else OK if any is.
absl::Status Best(std::span<const absl::Status> outcomes) {
  auto found = std::ranges::find_if(outcomes, absl::IsInternal);
  if (found == outcomes.end()) found = std::ranges::find_if(outcomes, &absl::Status::ok);
  return found == outcomes.end() ? outcomes[0] : *found;
}

absl::Status ParseTensorProto(std::string_view input) {
  v1::TensorProto proto;
  if (!proto.ParseFromString(input)) return InvalidArgument("it is no tensor");
  ASSIGN_OR_RETURN(const Tensor tensor, TakeTensor(proto));
  v1::TensorProto listed;
  EncodeListed(tensor, listed);
  return TakeTensor(listed).ok() ? absl::OkStatus() : absl::InternalError("it does not come back");
}

Seeds TensorProtoSeeds() {
  return Serialized<v1::TensorProto>(
      {"dtype: DT_FLOAT tensor_shape { dim { size: 3 } dim { size: 2 } } float_val: [1, 2]",
       "dtype: DT_STRING tensor_shape { dim { size: 2 } } string_val: 'a'",
       "dtype: DT_HALF half_val: 15360", "dtype: DT_UINT8 int_val: 7",
       "dtype: DT_BOOL tensor_shape { dim { size: 2 } } tensor_content: '\\1\\0'"});
}

absl::Status ParseNative(std::string_view input) {
  v1::Tensor proto;
  if (!proto.ParseFromString(input) || !kTensorTypes.contains(static_cast<DType>(proto.dtype())))
    return InvalidArgument("it is no tensor");
  ASSIGN_OR_RETURN(const Tensor tensor, TakeNativeTensor(proto, static_cast<DType>(proto.dtype())));
  v1::Tensor readable;
  EncodeNativeTensor(tensor, /*raw=*/false, readable);
  return TakeNativeTensor(readable, tensor.dtype()).ok()
             ? absl::OkStatus()
             : absl::InternalError("it does not come back");
}

Seeds NativeSeeds() {
  return Serialized<v1::Tensor>({"dtype: DT_INT16 shape: [2, 1] values: [1, -2]",
                                 "dtype: DT_UINT64 uints: 9", "dtype: DT_STRING blobs: '\\377'",
                                 "dtype: DT_BFLOAT16 shape: 2 data: 'abcd'"});
}

absl::Status ParseRest(std::string_view input) {
  rapidjson::Document body;
  RETURN_IF_ERROR(json::Parse(input, body));
  const json::Value* inputs = json::Find(body, "inputs");
  if (inputs == nullptr) return InvalidArgument("it has no inputs");
  std::vector<absl::Status> outcomes;
  for (const DType dtype : kTensorTypes.members()) {
    const json::Value* rows[] = {inputs, inputs};
    const absl::StatusOr<Tensor> tensor = json::Stack(rows, dtype);
    outcomes.push_back(tensor.status());
    if (!tensor.ok() || !json::CheckWritable(*tensor).ok()) continue;
    const std::string reply =
        json::Render([&](json::Writer& writer) { json::Write(*tensor, false, writer); });
    rapidjson::Document again;
    if (!json::Parse(absl::StrCat(R"({"outputs":)", reply, "}"), again).ok())
      return absl::InternalError("its reply is not JSON");
  }
  return Best(outcomes);
}

Seeds RestSeeds() {
  return {R"({"inputs": [[1, 2.5e3], [NaN, -Infinity]]})", R"({"inputs": [[[true]], [[false]]]})",
          R"({"inputs": ["\u00e9\n", {"b64": "/w=="}]})", R"({"inputs": 18446744073709551615})"};
}

absl::Status ParseImage(std::string_view input) {
  std::vector<absl::Status> outcomes;
  for (const int channels : {0, 1, 3}) {
    outcomes.push_back(DecodePng(input, channels, DType::kUint16).status());
    outcomes.push_back(DecodeJpeg(input, {.channels = channels}).status());
    outcomes.push_back(DecodeBmp(input, channels).status());
  }
  outcomes.push_back(DecodeGif(input, INT64_MAX).status());
  outcomes.push_back(DecodeJpeg(input, {.shrink = 2, .accept_truncated = true}).status());
  return Best(outcomes);
}

Seeds ImageSeeds() {
  using namespace std::string_literals;
  // One grey block, with tables that each have a single code.
  const std::string code = "\1"s + std::string(16, '\0');
  Seeds seeds = {"\xFF\xD8\xFF\xDB\0\x43\0"s + std::string(64, '\1') +
                 "\xFF\xC0\0\x0B\x08\0\x08\0\x08\1\1\x11\0\xFF\xC4\0\x14\0"s + code +
                 "\xFF\xC4\0\x14\x10"s + code + "\xFF\xDA\0\x08\1\1\0\0\x3F\0\x3F\xFF\xD9"s};
  // These are two frames of one pixel, the second transparent, and two pixels with a palette.
  const std::string frame = ",\0\0\0\0\1\0\1\0\0\2\2\x44\1\0"s;
  seeds.push_back("GIF89a\1\0\1\0\x80\0\0\1\2\3\4\5\6"s + frame + "!\xF9\4\1\0\0\0\0"s + frame +
                  ";");
  seeds.push_back("BM\x42\0\0\0\0\0\0\0\x3E\0\0\0\x28\0\0\0\2\0\0\0\1\0\0\0\1\0\1\0"s +
                  std::string(24, '\0') + "\1\2\3\0\4\5\6\0\x40\0\0\0"s);
  for (const int64_t channels : {1, 2, 3, 4}) {
    const Tensor image =
        test::MakeTensor(DType::kUint8, {2, 2, channels}, test::Doubles(4 * channels, 7));
    seeds.push_back(Must(EncodePng(image, 0)));
  }
  return seeds;
}

absl::Status ParseExample(std::string_view input) {
  const Tensor none = test::Texts({0}, {});
  return Evaluate("ParseExampleV2",
                  {test::Texts({1}, {std::string(input)}), none, test::Texts({1}, {"s"}),
                   test::Texts({1}, {"d"}), test::Texts({1}, {"r"}), test::Floats({0}, {})},
                  {{"num_sparse", int64_t{1}},
                   {"sparse_types", std::vector{DType::kString}},
                   {"dense_shapes", std::vector{PartialShape(Dims{2})}},
                   {"ragged_value_types", std::vector{DType::kInt64}},
                   {"ragged_split_types", std::vector{DType::kInt32}}})
      .status();
}

Seeds ExampleSeeds() {
  return Serialized<compat::Example>({R"(features {
      feature { key: "s" value { bytes_list { value: "a" } } }
      feature { key: "d" value { float_list { value: [1, 2] } } }
      feature { key: "r" value { int64_list { value: [3, 4, 5] } } } })"});
}

absl::Status ParseSequence(std::string_view input) {
  const Tensor none = test::Texts({0}, {});
  return Evaluate(
             "ParseSequenceExampleV2",
             {Text(input), none, none, none, none, test::Texts({1}, {"s"}), test::Texts({1}, {"d"}),
              test::Texts({1}, {"r"}), test::MakeTensor(DType::kBool, {1}, {1})},
             {{"Nfeature_list_sparse", int64_t{1}},
              {"Nfeature_list_dense", int64_t{1}},
              {"feature_list_sparse_types", std::vector{DType::kString}},
              {"feature_list_dense_types", std::vector{DType::kFloat32}},
              {"feature_list_dense_shapes", std::vector{PartialShape(Dims{2})}},
              {"feature_list_ragged_value_types", std::vector{DType::kInt64}},
              {"feature_list_ragged_split_types", std::vector{DType::kInt32}}})
      .status();
}

Seeds SequenceSeeds() {
  return Serialized<compat::SequenceExample>({R"(feature_lists {
      feature_list { key: "s" value { feature { bytes_list { value: "a" } } feature {} } }
      feature_list { key: "d" value { feature { float_list { value: [1, 2] } } } }
      feature_list { key: "r" value { feature { int64_list { value: [3, 4, 5] } } } } })"});
}

absl::Status ParseRecord(std::string_view input) {
  return Evaluate("DecodeCSV", {Text(input), test::Floats({1}, {0}), test::Texts({0}, {}),
                                test::Int32s({1}, {7})})
      .status();
}

Seeds RecordSeeds() { return {R"(1.5,"a ""b"", c",-3)", ",x,"}; }

absl::Status ParseSound(std::string_view input) {
  return Evaluate("DecodeWav", {Text(input)}, {{"desired_channels", int64_t{2}}}).status();
}

Seeds SoundSeeds() {
  const Tensor file =
      Must(Evaluate("EncodeWav", {test::Floats({2, 1}, {0.5, -1}), test::Int32s({}, {8000})}))[0];
  return {file.elements<std::string>()[0]};
}

absl::Status ParseText(std::string_view input) {
  const Tensor matrix = test::Floats({2, 2}, {1, 2, 3, 4});
  const absl::Status outcomes[] = {
      Evaluate("Einsum", {matrix, matrix}, {{"equation", std::string(input)}}).status(),
      Evaluate("StringToNumber", {Text(input)}, {{"out_type", DType::kInt64}}).status(),
      Evaluate("DecodeBase64", {Text(input)}).status(),
      Evaluate("RegexReplace", {Text("a\xC3\xA9 b"), Text(input), Text(input)}).status()};
  return Best(outcomes);
}

Seeds TextSeeds() { return {"ab,bc->ac", "...a,a...->...", "ii,ij->j", " -12 ", "YWI_"}; }

}  // namespace

Target ValueTarget() {
  return {{{ParseTensorProto, TensorProtoSeeds},
           {ParseNative, NativeSeeds},
           {ParseRest, RestSeeds},
           {ParseImage, ImageSeeds},
           {ParseExample, ExampleSeeds},
           {ParseText, TextSeeds},
           {ParseSequence, SequenceSeeds},
           {ParseRecord, RecordSeeds},
           {ParseSound, SoundSeeds}}};
}

}  // namespace tensorweir::fuzz
