#include "core/graph/codec/graph_codec.h"
#include "core/training/training.h"
#include "evaluators/cpu/cpu_evaluator.h"
#include "tests/support/harness.h"
#include "tests/support/proto.h"

namespace tensorweir::test {
namespace {

using absl::StatusCode;

absl::Status Import(Graph& graph, const std::string& text,
                    Unsupported unsupported = Unsupported::kRefuse) {
  return ImportGraph(Parse<v1::GraphDef>(text), unsupported, graph);
}

class Importing : public testing::Test {
 protected:
  Importing() {
    Must(Import(graph, R"(
      node {name: "x" op: "Placeholder" attr {key: "dtype" value {type: DT_FLOAT}}
            attr {key: "shape" value {shape {dim {size: -1} dim {size: 3}}}}}
      node {name: "i" op: "Const" attr {key: "value" value {tensor {dtype: DT_INT32 int_val: 1}}}})"));
  }
  Graph graph;
};

TEST_F(Importing, InfersAttributesAndShapesInAnyOrder) {
  Must(Import(
      graph,
      R"(node {name: "total" op: "Sum" input: ["sum", "i"]} node {name: "sum" op: "AddN" input: ["x", "x:0", "^i"]})"));
  const Node* sum = Must(graph.FindNode("sum"));
  EXPECT_EQ(sum->attr<int64_t>("N"), 2);
  EXPECT_EQ(sum->attr<DType>("T"), DType::kFloat32);
  EXPECT_EQ(sum->outputs[0].shape.ToString(), "[?, 3]");
  EXPECT_EQ(Must(graph.FindTensor("total")).info().shape.ToString(), "[?]");
}

TEST_F(Importing, ABadNodeIsNamedAndNothingIsAdded) {
  const std::vector<std::tuple<std::string, StatusCode, std::string>> cases = {
      {R"(op: "Frobnicate")", StatusCode::kUnimplemented, "no op 'Frobnicate'"},
      {R"(op: "Neg" input: "absent")", StatusCode::kInvalidArgument,
       "'absent' is not in the graph"},
      {R"(op: "Neg" input: "x:1")", StatusCode::kInvalidArgument, "has no output 1"},
      {R"(op: "Neg" input: "bad")", StatusCode::kInvalidArgument, "cycle"},
      {R"(op: "NoOp" input: "^bad")", StatusCode::kInvalidArgument, "cycle"},
      {R"(op: "Neg" input: ["x", "x"])", StatusCode::kInvalidArgument,
       "has 2 data inputs, but needs 1"},
      {R"(op: "AddN")", StatusCode::kInvalidArgument, "at least 1"},
      {R"(op: "AddN" input: "x" attr {key: "N" value {i: 9223372036854775807}})",
       StatusCode::kInvalidArgument, "has 1 data inputs"},
      {R"(op: "Mul" input: ["x", "i"])", StatusCode::kInvalidArgument,
       "must be float32, but 'i:0' is int32"},
      {R"(op: "Exp" input: "i")", StatusCode::kInvalidArgument, "is int32, but must be one of"},
      {R"(op: "Placeholder")", StatusCode::kInvalidArgument, "needs the attribute 'dtype'"},
      {R"(op: "Placeholder" attr {key: "dtype" value {i: 1}})", StatusCode::kInvalidArgument,
       "must be of kind type"},
      {R"(op: "Placeholder" attr {key: "dtype" value {type: DT_QINT8}})",
       StatusCode::kUnimplemented, "DataType 11"},
      {R"(op: "BiasAddGrad" input: "x" attr {key: "data_format" value {text: "HW"}})",
       StatusCode::kInvalidArgument, "NHWC, NCHW"},
  };
  for (const auto& [fields, code, text] : cases) {
    const absl::Status status = Import(
        graph, R"(node {name: "good" op: "Neg" input: "x"} node {name: "bad" )" + fields + "}");
    EXPECT_THAT(status, Fails(code, text));
    EXPECT_EQ(FailedNodeOf(status), "bad");
    EXPECT_EQ(graph.size(), 2);
  }
  EXPECT_THAT(Import(graph, R"(node {name: "x" op: "NoOp"})"),
              IsInvalid("another node has this name"));
  EXPECT_THAT(Import(graph, R"(node {name: "a:0" op: "NoOp"})"), IsInvalid("a name must not"));
}

TEST_F(Importing, UnsupportedNodesCanWaitUntilTheyAreRun) {
  Must(Import(graph,
              R"(node {name: "odd" op: "Frobnicate"} node {name: "next" op: "Neg" input: "odd:2"})",
              Unsupported::kFailWhenRun));
  EXPECT_THAT(Must(graph.FindNode("next"))->import_error,
              Fails(StatusCode::kUnimplemented, "Frobnicate"));
}

TEST_F(Importing, AnExportSpellsEverythingOutAndImportsAgain) {
  Must(Import(graph, R"(node {name: "y" op: "BiasAddGrad" input: ["x", "^i"]
      attr {key: "data_format" value {text: "NCHW"}} attr {key: "_note" value {i: 7}}})"));
  v1::GraphDef def;
  Must(ExportGraph(graph, def));
  EXPECT_THAT(def.node(2).input(), testing::ElementsAre("x", "^i"));
  EXPECT_EQ(def.node(2).attr().at("data_format").s(), "NCHW");
  EXPECT_EQ(def.node(2).attr().at("T").type(), v1::DT_FLOAT);
  EXPECT_EQ(def.node(2).attr().at("_note").i(), 7);
  Graph copy;
  Must(ImportGraph(def, Unsupported::kRefuse, copy));
  EXPECT_EQ(copy.size(), 3);
}

TEST(DeepGraph, ImportsDifferentiatesAndRunsWithoutRecursion) {
  constexpr int kDepth = 30000;
  v1::GraphDef def;
  for (int i = kDepth; i > 0; --i) {
    v1::NodeDef& node = *def.add_node();
    node.set_name(absl::StrCat("n", i));
    node.set_op("Neg");
    node.add_input(absl::StrCat("n", i - 1));
  }
  *def.add_node() = Parse<v1::NodeDef>(
      R"(name: "n0" op: "Placeholder" attr {key: "dtype" value {type: DT_FLOAT}})");
  Session session({MakeCpuEvaluator(1)}, {});
  Must(ImportGraph(def, Unsupported::kRefuse, session.graph()));
  const std::string last = absl::StrCat("n", kDepth - 1);
  const std::string gradient =
      Must(AddGradients(session, {{Must(session.graph().FindTensor(last))},
                                  {Must(session.graph().FindTensor("n0"))}}))[0]
          .first.name();
  const std::vector<Tensor> results =
      Must(session.Run({{{"n0", Floats({}, {3})}}, {last, gradient}}));
  EXPECT_EQ(results[0].AsDouble(), -3);
  EXPECT_EQ(results[1].AsDouble(), -1);
}

}  // namespace
}  // namespace tensorweir::test
