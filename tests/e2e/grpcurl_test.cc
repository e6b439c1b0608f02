#include "tests/e2e/process.h"

namespace tensorweir::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Grpcurl : public testing::Test {
 protected:
  // The reply without its white space.
  std::string Call(const std::string& method, const std::string& json) {
    Outcome outcome = Process({kGrpcurl, "-plaintext", "-d", json, daemon.address, method}).Wait();
    EXPECT_EQ(outcome.exit_code, 0) << outcome.output;
    std::erase_if(outcome.output, [](char c) { return c == ' ' || c == '\n'; });
    return outcome.output;
  }
  std::string Native(const std::string& method, const std::string& json) {
    return Call("tensorweir.v1.GraphService/" + method, json);
  }
  static std::string QuotedAfter(const std::string& key, const std::string& reply) {
    const size_t start = reply.find('"', reply.find(key) + key.size() + 1);
    return reply.substr(start, reply.find('"', start + 1) + 1 - start);
  }

  Daemon daemon;
};

TEST_F(Grpcurl, FindsEveryServiceAndHealth) {
  EXPECT_THAT(Process({kGrpcurl, "-plaintext", daemon.address, "list"}).Wait().output,
              AllOf(HasSubstr("tensorweir.v1.GraphService"), HasSubstr("tensorflow.MasterService"),
                    HasSubstr("grpc.health.v1.Health")));
  EXPECT_EQ(Call("grpc.health.v1.Health/Check", "{}"), R"({"status":"SERVING"})");
  EXPECT_THAT(Call("tensorflow.MasterService/ListDevices", "{}"), HasSubstr("/device:CPU:0"));
}

TEST_F(Grpcurl, RunsDifferentiatesAndTrainsFromJsonAlone) {
  EXPECT_EQ(Native("CreateSession", R"({"session": "fit", "graph": {"node": [
      {"name": "x", "op": "Placeholder", "attr": {"dtype": {"type": "DT_FLOAT"}}},
      {"name": "y", "op": "Square", "input": ["x"]}]}})"),
            R"({"session":"fit"})");
  EXPECT_EQ(
      Native(
          "Run",
          R"({"session": "fit", "feeds": {"x": {"shape": [2], "values": [3, 4]}}, "fetches": ["y"], "targets": []})"),
      R"({"outputs":{"y":{"dtype":"DT_FLOAT","shape":["2"],"values":[9,16]}}})");
  const std::string gradient = QuotedAfter(
      "gradients", Native("AddGradients", R"({"session": "fit", "ys": ["y"], "xs": ["x"]})"));
  EXPECT_THAT(
      Native("Run", R"({"session": "fit", "feeds": {"x": {"values": [0.05]}}, "fetches": [)" +
                        gradient + "]}"),
      HasSubstr(R"("values":[0.1])"));

  Native("ExtendGraph", R"({"session": "fit", "graph": {"node": [
      {"name": "w", "op": "VarHandleOp", "attr": {"dtype": {"type": "DT_FLOAT"}, "shared_name": {"text": "weight"}}},
      {"name": "k", "op": "Const", "attr": {"value": {"tensor": {"dtype": "DT_FLOAT", "tensorShape": {}, "floatVal": [1]}}}},
      {"name": "set", "op": "AssignVariableOp", "input": ["w", "x"]},
      {"name": "read", "op": "ReadVariableOp", "input": ["w"]},
      {"name": "loss", "op": "Square", "input": ["read"]}]}})");
  Native("Run", R"({"session": "fit", "feeds": {"x": {"values": [1]}}, "targets": ["set"]})");
  const std::string step = QuotedAfter(
      "trainOp",
      Native(
          "Minimize",
          R"({"session": "fit", "loss": "loss", "optimizer": {"adam": {"learning_rate": 0.01}}})"));
  Native("Run", R"({"session": "fit", "targets": [)" + step + "]}");
  EXPECT_THAT(Native("Run", R"({"session": "fit", "fetches": ["read:0"]})"),
              HasSubstr(R"("read:0":{"dtype":"DT_FLOAT","values":[0.99)"));
  EXPECT_EQ(Native("CloseSession", R"({"session": "fit"})"), "{}");
}

}  // namespace
}  // namespace tensorweir::test
