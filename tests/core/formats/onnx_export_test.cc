// Only a model of over 2 GiB is written with external data, so these tests lower that limit.
#include <numeric>

#include "core/formats/onnx/export.h"
#include "core/formats/onnx/import.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "onnx/defs/parser.h"
#include "tests/support/status.h"

namespace tensorweir {
namespace {

using test::Must;
using testing::ElementsAre;

constexpr int kLength = 300;

Tensor Ramp(int64_t length, float first) {
  std::vector<float> elements(length);
  std::iota(elements.begin(), elements.end(), first);
  return Tensor::Of<float>({length}, elements);
}

class OnnxExport : public testing::Test {
 protected:
  absl::Status Write(int64_t max_file_bytes) {
    onnx::ModelProto model;
    EXPECT_TRUE(onnx::OnnxParser::Parse(model, R"(<ir_version: 10, opset_import: ["": 21]>
        g (float[N] x) => (y) { y = Sum(x, a, small, b) })")
                    .IsOK());
    for (const auto& [name, value] : weights_) {
      onnx::TensorProto& tensor = *model.mutable_graph()->add_initializer();
      tensor.set_name(name);
      tensor.set_data_type(onnx::TensorProto::FLOAT);
      tensor.add_dims(value.size());
    }
    const auto source = [&](const std::vector<std::string>& names) {
      std::vector<Tensor> values;
      for (const std::string& name : names) values.push_back(weights_.at(name));
      return values;
    };
    return WriteOnnx(files_, "m/m.onnx", model.SerializeAsString(), source, {}, max_file_bytes);
  }

  void ExpectToReadBack() {
    Graph graph;
    const OnnxModel read =
        Must(ImportOnnx(files_, "m/m.onnx", Must(files_.Read("m/m.onnx")), graph));
    for (const auto& [name, value] : weights_)
      EXPECT_EQ(read.weights.at(name).bytes(), value.bytes()) << name;
  }

  const std::shared_ptr<const TemporaryFolder> folder_ = Must(TemporaryFolder::Make());
  const Files files_{folder_->path()};
  std::map<std::string, Tensor> weights_ = {
      {"a", Ramp(kLength, 0)}, {"b", Ramp(kLength, 1000)}, {"small", Ramp(1, 7)}};
};

TEST_F(OnnxExport, AModelThatJustFitsIsOneFile) {
  ASSERT_EQ(Write(INT32_MAX), absl::OkStatus());
  const int64_t size = Must(files_.Open("m/m.onnx")).size();
  ASSERT_EQ(Write(size), absl::OkStatus());
  EXPECT_THAT(Must(files_.List("m")), ElementsAre("m.onnx"));
  ExpectToReadBack();
  ASSERT_EQ(Write(size - 1), absl::OkStatus());
  EXPECT_THAT(Must(files_.List("m")), ElementsAre("m.onnx", "m.onnx.data"));
  ExpectToReadBack();
}

TEST_F(OnnxExport, LargeWeightsStartOnPagesOfTheDataFile) {
  ASSERT_EQ(Write(1000), absl::OkStatus());
  const std::string data = Must(files_.Read("m/m.onnx.data"));
  EXPECT_EQ(data.substr(0, kLength * sizeof(float)), weights_["a"].bytes());
  EXPECT_EQ(data.substr(4096), weights_["b"].bytes());
}

TEST_F(OnnxExport, AFailureLeavesTheModelBefore) {
  ASSERT_EQ(Write(1000), absl::OkStatus());
  const Tensor before = std::exchange(weights_["a"], Ramp(kLength, 5));
  EXPECT_TRUE(absl::IsResourceExhausted(Write(10)));
  weights_["a"] = before;
  ExpectToReadBack();
}

}  // namespace
}  // namespace tensorweir
