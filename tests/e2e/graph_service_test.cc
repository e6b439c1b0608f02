#include <cmath>

#include "tests/e2e/process.h"
#include "tests/support/proto.h"

namespace tensorweir::test {
namespace {

using absl::StatusCode;
using client::Output;
using client::Tensor;
using testing::ElementsAre;
using testing::FloatNear;
using Stub = client::Client::Stub;

// Fits y = w * x to y = 3 * x, from w = 0.
class Fit : public testing::Test {
 protected:
  client::Feeds Data() const { return {{x, Tensor({2}, {1.0F, 2.0F})}}; }
  std::vector<float> Fetch(const Output& output) {
    return Must(Must(session.Run(Data(), {output}))[0].Elements<float>());
  }
  void Step(const Output& target) { Must(session.Run(Data(), {}, {target})); }
  v1::SessionInfo Info() { return Must(daemon.client.Call(&Stub::ListSessions, {})).sessions(0); }

  Daemon daemon;
  client::Graph graph;
  const Output x = graph.Placeholder("x", v1::DT_FLOAT, {-1});
  const client::Variable w = graph.AddVariable("w", v1::DT_FLOAT, {}, graph.Scalar(0.0F));
  const Output loss = graph.Op(
      "Mean", {graph.Op("Square", {w.value * x - graph.Scalar(3.0F) * x}), graph.Ints({0})}, {},
      "loss");
  client::Session session = Must(daemon.client.CreateSession(graph, "fit"));
};

TEST_F(Fit, SgdConverges) {
  const Output step =
      Must(session.Minimize(loss, Parse<v1::Optimizer>("sgd {learning_rate: 0.1}")));
  Step(w.initializer);
  Step(step);
  EXPECT_THAT(Fetch(w.value), ElementsAre(FloatNear(1.5, 1e-6)));
  for (int i = 0; i < 30; ++i) Step(step);
  EXPECT_THAT(Fetch(w.value), ElementsAre(FloatNear(3, 1e-5)));
}

TEST_F(Fit, AdamFollowsItsFormulaAndCanBeReset) {
  const auto nodes = Must(daemon.client.Call(
      &Stub::Minimize,
      Parse<v1::MinimizeRequest>(
          "session: 'fit' loss: 'loss' optimizer {adam {learning_rate: 0.5 beta1: 0.8}}")));
  EXPECT_THAT(nodes.variables(), ElementsAre("w"));
  for (int round = 0; round < 2; ++round) {
    Step(w.initializer);
    double expected = 0;
    double m = 0;
    double v = 0;
    for (int t = 1; t <= 10; ++t) {
      const double gradient = 5 * (expected - 3);
      m = 0.8 * m + 0.2 * gradient;
      v = 0.999 * v + 0.001 * gradient * gradient;
      expected -= 0.5 * (m / (1 - std::pow(0.8, t))) / std::sqrt(v / (1 - std::pow(0.999, t)));
      Step({&graph, nodes.train_op()});
      ASSERT_THAT(Fetch(w.value), ElementsAre(FloatNear(expected, 1e-4))) << "step " << t;
    }
    Step({&graph, nodes.reset_op()});
  }
}

TEST_F(Fit, GradientsCanBeBuiltUponAndSeenByAnotherClient) {
  const Output gradient = Must(session.AddGradients({loss}, {w.handle}))[0];
  const Output halved = gradient / graph.Scalar(2.0F);
  Must(session.Extend(graph));
  Step(w.initializer);
  const client::Session other(client::Client(daemon.address), "fit");
  for (const Tensor& result : Must(other.Run(Data(), {halved, halved})))
    EXPECT_THAT(Must(result.Elements<float>()), ElementsAre(-7.5));
}

TEST_F(Fit, AnExportedGraphTrainsInASessionOfItsOwn) {
  const auto nodes = Must(daemon.client.Call(
      &Stub::Minimize,
      Parse<v1::MinimizeRequest>("session: 'fit' loss: 'loss' optimizer {adam {}}")));
  v1::CreateSessionRequest create;
  *create.mutable_graph() =
      Must(daemon.client.Call(&Stub::GetGraph, Parse<v1::GetGraphRequest>("session: 'fit'")))
          .graph();
  const client::Session copy(daemon.client,
                             Must(daemon.client.Call(&Stub::CreateSession, create)).session());
  Step(w.initializer);
  Must(copy.Run({}, {}, {w.initializer, {&graph, nodes.reset_op()}}));
  Must(copy.Run(Data(), {}, {{&graph, nodes.train_op()}}));
  EXPECT_THAT(Must(Must(copy.Run({}, {w.value}))[0].Elements<float>()),
              ElementsAre(FloatNear(0.001, 1e-6)));
  EXPECT_THAT(Fetch(w.value), ElementsAre(0));
}

TEST_F(Fit, BadRequestsNameTheirNodeAndChangeNothing) {
  const auto run = [&](const std::string& text) {
    return daemon.client.Call(&Stub::Run, Parse<v1::RunRequest>("session: 'fit' " + text));
  };
  const auto extend = [&](const std::string& text) {
    return daemon.client.Call(
        &Stub::ExtendGraph,
        Parse<v1::ExtendGraphRequest>("session: 'fit' graph { node {name: 'fine' op: 'NoOp'} " +
                                      text + "}"));
  };
  const auto feed = [&](const std::string& tensor) {
    return run("targets: 'w/init' fetches: 'x' feeds {key: 'x' value {" + tensor + "}}");
  };
  const std::string before = Info().DebugString();

  EXPECT_THAT(session.Run(Data(), {loss}),
              Fails(StatusCode::kFailedPrecondition, "variable 'w' is uninitialized"));
  EXPECT_THAT(run("fetches: 'nope'"), Fails(StatusCode::kNotFound, "'nope'"));
  EXPECT_THAT(run("targets: 'nope'"), Fails(StatusCode::kNotFound, "'nope'"));
  EXPECT_THAT(run("fetches: 'x:1'"), IsInvalid("node 'x' (Placeholder): has no output 1"));
  EXPECT_THAT(run("fetches: 'w'"), IsInvalid("fetch a ReadVariableOp"));
  EXPECT_THAT(run("fetches: 'w/init'"), IsInvalid("can only be a target"));
  EXPECT_THAT(run(""), IsInvalid("at least one fetch or target"));
  EXPECT_THAT(run("targets: 'w/init' fetches: 'x'"),
              IsInvalid("node 'x' (Placeholder): must be fed"));
  EXPECT_THAT(feed("shape: [1, 1] values: 1"),
              IsInvalid("node 'x' (Placeholder): was fed shape [1, 1], but needs [?]"));
  EXPECT_THAT(feed("dtype: DT_INT32 shape: 1 values: 1"),
              IsInvalid("was fed int32[1], but needs float32"));
  EXPECT_THAT(feed("shape: 3 values: 1"),
              IsInvalid("node 'x' (Placeholder): its feed: shape [3] needs 3 elements"));
  EXPECT_THAT(
      run("fetches: 'x' feeds {key: 'x' value {shape: 0}} feeds {key: 'x:0' value {shape: 0}}"),
      IsInvalid("fed twice"));
  EXPECT_THAT(extend("node {name: 'a' op: 'Nope'}"),
              Fails(StatusCode::kUnimplemented, "node 'a' (Nope)"));
  EXPECT_THAT(extend("node {name: 'a' op: 'Neg' input: 'b'} node {name: 'b' op: 'Neg' input: 'a'}"),
              IsInvalid("cycle"));
  EXPECT_THAT(session.Minimize(x, Parse<v1::Optimizer>("sgd {}")), IsInvalid("must be a scalar"));
  EXPECT_THAT(session.Minimize(loss, {}), IsInvalid("`optimizer` must be set"));
  EXPECT_THAT(session.Minimize(loss, Parse<v1::Optimizer>("adam {beta1: 1}")),
              IsInvalid("beta1 is 1"));
  EXPECT_THAT(session.AddGradients({x}, {w.handle}),
              IsInvalid("node 'w' (VarHandleOp): no y has a gradient"));
  EXPECT_THAT(daemon.client.CreateSession(graph, "fit"),
              Fails(StatusCode::kAlreadyExists, "'fit'"));
  EXPECT_EQ(Info().DebugString(), before);

  Must(session.Close());
  EXPECT_THAT(run("fetches: 'x'"), Fails(StatusCode::kNotFound, "no session 'fit'"));
  EXPECT_THAT(session.Close(), Fails(StatusCode::kNotFound, "no session 'fit'"));
}

TEST_F(Fit, ClearingTheCacheKeepsVariables) {
  Step(w.initializer);
  EXPECT_THAT(Fetch(loss), ElementsAre(22.5));
  EXPECT_EQ(
      Must(daemon.client.Call(&Stub::ClearCache, Parse<v1::ClearCacheRequest>("session: 'fit'")))
          .dropped_plans(),
      2);
  EXPECT_EQ(Info().cached_plans(), 0);
  EXPECT_EQ(Info().variable_bytes(), 4);
  EXPECT_THAT(Fetch(loss), ElementsAre(22.5));
}

TEST_F(Fit, LargeTensorsGoBothWays) {
  std::vector<float> values(3 << 20, 1);
  values.back() = 2;
  EXPECT_TRUE(Must(Must(session.Run({{x, Tensor({std::ssize(values)}, values)}}, {x}))[0]
                       .Elements<float>()) == values);
}

TEST_F(Fit, UnknownOpsAndAbsentDevicesFailOnlyTheRunsThatNeedThem) {
  const std::string nodes =
      "graph { node {name: 'odd' op: 'Nope'} node {name: 'far' op: 'NoOp' device: '/gpu:7'} node "
      "{name: 'near' op: 'NoOp' device: '/job:a/device:CPU:0'} }";
  for (const std::string soft : {"false", "true"}) {
    const auto request = Parse<v1::CreateSessionRequest>(
        "allow_unknown_ops: true allow_soft_placement: " + soft + " " + nodes);
    const client::Session other(daemon.client,
                                Must(daemon.client.Call(&Stub::CreateSession, request)).session());
    const auto run = [&](const std::string& name) {
      return other.Run({}, {}, {{nullptr, name}}).status();
    };
    EXPECT_TRUE(run("near").ok());
    EXPECT_THAT(run("odd"), Fails(StatusCode::kUnimplemented, "no op 'Nope'"));
    EXPECT_THAT(run("far"), soft == "true" ? Fails(StatusCode::kOk, std::string())
                                           : IsInvalid("only /device:CPU:0"));
  }
}

TEST_F(Fit, OpsDescribeThemselves) {
  const auto all = Must(daemon.client.Call(&Stub::ListOps, {}));
  EXPECT_GT(all.ops_size(), 50);
  for (const v1::OpInfo& info : all.ops()) EXPECT_NE(info.op().summary(), "") << info.op().name();
  const v1::OpInfo sum =
      Must(daemon.client.Call(&Stub::ListOps, Parse<v1::ListOpsRequest>("names: 'AddN'"))).ops(0);
  EXPECT_TRUE(sum.has_gradient());
  EXPECT_EQ(sum.op().input_arg(0).number_attr(), "N");
}

}  // namespace
}  // namespace tensorweir::test
