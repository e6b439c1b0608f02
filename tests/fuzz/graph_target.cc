// Binary graphs: their import, and then all that a client can ask of them.
#include "core/graph/codec/graph_codec.h"
#include "core/training/training.h"
#include "tests/fuzz/target.h"
#include "tests/support/samples.h"
#include "tests/support/script.h"

namespace tensorweir::fuzz {
namespace {

constexpr const char* kScripts[] = {
    R"(
    def short(i: INT32, x: DOUBLE) -> (below: BOOL)
      below = Less(i, 3)
    end
    def step(i: INT32, x: DOUBLE) -> (j: INT32, y: DOUBLE)
      j = AddV2(i, 1)
      y = Mul(x, x)
    end
    x = Identity(1.5)
    loop = While(0, x) cond={func {name: "short"}} body={func {name: "step"}}
    y = Identity(loop:1))",
    R"(
    def twice(x: DOUBLE) -> (y: DOUBLE)
      y = Mul(x, 2.0)
    end
    x = Identity(1.5)
    big = Greater(x, 1.0)
    called = twice(x)
    y = If(big, called) Tout={list {type: DT_DOUBLE}} then_branch={func {name: "twice"}} else_branch={func {name: "twice"}})",
    R"(
    x = Identity(1.0)
    start = Enter(x) frame_name={s: "f"}
    limit = Enter(9.0) frame_name={s: "f"} is_constant={b: true}
    merge = Merge(start, next)
    less = Less(merge, limit)
    goes = LoopCond(less)
    fork = Switch(merge, goes)
    sum = AddV2(fork:1, fork:1)
    next = NextIteration(sum)
    y = Exit(fork))",
    R"(
    x = Identity(2.0)
    v = VarHandleOp() dtype={type: DT_DOUBLE} shape={shape {}}
    set = AssignVariableOp(v, x)
    read = ReadVariableOp(v, ^set) dtype={type: DT_DOUBLE}
    list = EmptyTensorList(-1, -1) element_dtype={type: DT_DOUBLE}
    longer = TensorListPushBack(list, read)
    y = TensorListStack(longer, -1) element_dtype={type: DT_DOUBLE})"};

std::string BytesOf(const Graph& graph) {
  v1::GraphDef def;
  test::Must(ExportGraph(graph, def));
  return def.SerializeAsString();
}

Seeds GraphSeeds() {
  Seeds seeds;
  for (const char* script : kScripts) {
    Graph graph;
    test::ImportScript(script, graph);
    seeds.push_back(BytesOf(graph));
  }
  std::mt19937 random(1);
  for (const test::Sample& sample : test::Samples()) {
    if (sample.op == "Print") continue;
    Graph graph;
    GraphEdit edit(graph);
    GraphBuilder builder(edit, "n");
    std::vector<Expr> inputs;
    for (const test::Sample::Input& input : sample.inputs)
      inputs.push_back(builder.Constant(input.Make(random)));
    builder.Op(sample.op, inputs, sample.attrs);
    edit.Commit();
    seeds.push_back(BytesOf(graph));
  }
  return seeds;
}

absl::Status ParseGraph(std::string_view input) {
  v1::GraphDef def;
  if (!def.ParseFromString(input) || def.node().empty()) return InvalidArgument("it is no graph");
  const std::unique_ptr<Session> session = NewSession();
  Graph& graph = session->graph();
  RETURN_IF_ERROR(ImportGraph(std::move(def), Unsupported::kFailWhenRun, graph));
  RETURN_IF_ERROR(Exercise(*session));

  // What was let in must come back from a durable session's file.
  v1::GraphDef exported;
  Graph again;
  absl::Status status = ExportGraph(graph, exported);
  status.Update(ImportGraph(std::move(exported), Unsupported::kFailWhenRun, again));
  if (!status.ok() && !absl::IsResourceExhausted(status))
    return absl::InternalError(absl::StrCat("it does not come back: ", status.message()));

  const std::vector<const Node*> nodes = graph.nodes();
  const Node* x = graph.FindNode("x").value_or(nodes.front());
  if (x->outputs.empty() || nodes.back()->outputs.empty()) return absl::OkStatus();
  status = AddGradients(*session, {.ys = {{nodes.back(), 0}}, .xs = {{x, 0}}}).status();
  return status.ok() ? Exercise(*session) : absl::IsInternal(status) ? status : absl::OkStatus();
}

}  // namespace

Target GraphTarget() { return {{{ParseGraph, GraphSeeds}}}; }

}  // namespace tensorweir::fuzz
