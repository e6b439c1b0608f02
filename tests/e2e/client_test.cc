// The C++ client against the real daemon: its builder, and the calls that stream.
#include <cmath>
#include <csignal>
#include <numeric>

#include "client/cpp/ops.h"
#include "tests/e2e/process.h"
#include "tests/support/proto.h"

namespace tensorweir::test {
namespace {

using absl::StatusCode;
using client::Init;
using client::Inputs;
using client::Output;
using client::Tensor;
using testing::ElementsAre;
using testing::FloatNear;
using Outputs = std::vector<Output>;
namespace ops = client::ops;

class CppClient : public testing::Test {
 protected:
  std::vector<float> Fetch(const Output& output, const client::Feeds& feeds = {}) {
    Must(session.Extend(g));
    return Must(Must(session.Run(feeds, {output}))[0].Elements<float>());
  }
  void Initialize() {
    Must(session.Extend(g));
    Must(session.InitializeVariables());
  }

  Daemon daemon;
  client::Graph g;
  client::Session session = Must(daemon.client.CreateSession(g, "s"));
};

TEST_F(CppClient, LiteralsAdoptTypesAndMustNotBeRagged) {
  const Output x = g.Constant(Must(Tensor::Of<float>({{1, 2}, {3, 4}})));
  EXPECT_THAT(Fetch(ops::Sum(g, ops::MatMul(g, x, x, {.transpose_b = true}) / 2 - 1, 1)),
              ElementsAre(6, 16));
  EXPECT_THAT(Tensor::Of<float>({{1, 2}, {3}}), IsInvalid("[1]"));
}

TEST_F(CppClient, ScopesNestAndVariablesAreSharedOnlyOnRequest) {
  const auto outer = g.VariableScope("net", {.init = Init::Constant(3)});
  client::Variable w;
  {
    const auto inner = g.VariableScope("layer");
    w = g.GetVariable("w", {});
    EXPECT_EQ((-w.value).node, "net/layer/Neg");
    EXPECT_EQ((-w.value).node, "net/layer/Neg_1");
  }
  {
    const auto inner = g.VariableScope("layer", {.reuse = client::Reuse::kAlways});
    EXPECT_EQ(g.GetVariable("w", {}).value.node, "net/layer/w");
  }
  Initialize();
  const auto after = g.ControlDependencies({ops::AssignAddVariableOp(g, w, 1.0)});
  EXPECT_THAT(Fetch(ops::ReadVariableOp(g, w)), ElementsAre(4));
  g.GetVariable("layer/w", {});
  EXPECT_THAT(session.Extend(g), IsInvalid("net/layer/w"));
}

TEST_F(CppClient, DeviceBlocksReachTheServer) {
  const auto device = g.Device("/device:GPU:7");
  const Output y = -g.Placeholder("x", v1::DT_FLOAT, {});
  Must(session.Extend(g));
  EXPECT_THAT(session.Run({{{&g, "x"}, Tensor::Scalar(1.0F)}}, {y}), IsInvalid("GPU:7"));
}

TEST_F(CppClient, LoopsAndConditionalsHaveGradients) {
  const Output x = g.Placeholder("x", v1::DT_FLOAT, {});
  const auto body = [&](const Outputs& v) -> Inputs {
    return {v[0] + 1, g.Cond(v[0] % 2 == 0, [&] { return v[1] * x; }, [&] { return v[1] + x; })[0]};
  };
  const Output y = g.While([](const Outputs& v) { return v[0] < 3; }, body, {0, x})[1];
  const client::Feeds at_two = {{x, Tensor::Scalar(2.0F)}};
  EXPECT_THAT(Fetch(y, at_two), ElementsAre(12));  // x^3 + x^2
  EXPECT_THAT(Fetch(Must(session.AddGradients({y}, {x}))[0], at_two), ElementsAre(16));
}

TEST_F(CppClient, VariablesTravelInChunksAndABrokenWriteChangesNothing) {
  constexpr int kSize = 3 << 20;
  const client::Variable w = g.GetVariable("w", {kSize});
  Initialize();
  std::vector<float> values(kSize);
  std::iota(values.begin(), values.end(), 0);
  Must(session.WriteVariable(w, Tensor({kSize}, values)));
  std::stop_source stop;
  const client::Session doomed(daemon.client.StoppedBy(stop.get_token()), "s");
  EXPECT_THAT(doomed.WriteVariable(w, Tensor({kSize}, std::vector<float>(kSize)),
                                   [&](int64_t, int64_t) { stop.request_stop(); }),
              Fails(StatusCode::kCancelled, ""));
  EXPECT_THAT(session.WriteVariable(w, Tensor({1}, {1.0F})), IsInvalid("has shape"));
  int messages = 0;
  EXPECT_TRUE(Must(Must(session.ReadVariable(w, [&](int64_t, int64_t) {
                     ++messages;
                   })).Elements<float>()) == values);
  EXPECT_GE(messages, 4);
}

TEST_F(CppClient, StreamedRunsKeepTheirOrderPastAFailure) {
  const Output x = g.Placeholder("x", v1::DT_FLOAT, {});
  const Output y = x * 2;
  Must(session.Extend(g));
  client::RunStream stream(session);
  for (int i = 0; i < 100; ++i)
    stream.Send(i == 50 ? client::Feeds()
                        : client::Feeds{{x, Tensor::Scalar<float>(static_cast<float>(i))}},
                {y});
  for (int i = 0; i < 100; ++i) {
    if (i == 50) {
      EXPECT_THAT(stream.Receive(), IsInvalid("'x'"));
    } else {
      EXPECT_THAT(Must(Must(stream.Receive())[0].Elements<float>()), ElementsAre(2 * i));
    }
  }
}

class CppTraining : public CppClient {
 protected:
  void SetUp() override {
    Initialize();
    Must(session.UploadDataset("points", {{x, Tensor({5}, {1.0F, 2.0F, -1.0F, 0.5F, 0.0F})},
                                          {y, Tensor({5}, {3.0F, 6.0F, -3.0F, 1.5F, 0.0F})}}));
    step = Must(session.Minimize(loss, Parse<v1::Optimizer>("sgd {learning_rate: 0.1}")));
  }

  const Output x = g.Placeholder("x", v1::DT_FLOAT, {-1});
  const Output y = g.Placeholder("y", v1::DT_FLOAT, {-1});
  const client::Variable w = g.GetVariable("w", {}, {.init = Init::Zeros()});
  const Output loss = ops::Mean(g, ops::Square(g, w* x - y), 0);
  Output step;
};

TEST_F(CppTraining, TakesEachRowOncePerEpoch) {
  const v1::TrainProgress last = Must(
      session.Train("points", {.targets = {step}, .metrics = {x}, .batch_size = 2, .epochs = 30}));
  EXPECT_EQ(last.step(), 90);
  EXPECT_DOUBLE_EQ(last.overall_metrics().at("x"), 0.5);
  EXPECT_THAT(Fetch(w), ElementsAre(FloatNear(3, 1e-4)));
}

TEST_F(CppTraining, BadDataIsRefused) {
  EXPECT_THAT(
      session.UploadDataset("points", {{x, Tensor({1}, {1.0F})}, {y, Tensor({2}, {1.0F, 2.0F})}}),
      IsInvalid("rows"));
  EXPECT_EQ(Must(session.Train("points", {.loss = loss, .batch_size = 1})).step(), 5);
  Must(session.UploadDataset("holes", {{x, Tensor({1}, {NAN})}, {y, Tensor({1}, {1.0F})}}));
  EXPECT_THAT(session.Train("holes", {.targets = {step}, .loss = loss}),
              Fails(StatusCode::kOutOfRange, "at step 1"));
}

TEST_F(CppTraining, EndsWhenTheSessionIsClosed) {
  const auto close = [&](const v1::TrainProgress&) {
    session.Close().IgnoreError();
    return true;
  };
  EXPECT_THAT(
      session.Train("points", {.targets = {step}, .steps = int64_t{1} << 50, .report_every = 1000},
                    close),
      Fails(StatusCode::kAborted, "closed"));
}

TEST_F(CppTraining, EndsWhenTheServerStops) {
  bool signalled = false;
  const auto stop = [&](const v1::TrainProgress&) {
    if (!std::exchange(signalled, true)) daemon.Signal(SIGTERM);
    return true;
  };
  EXPECT_THAT(
      session.Train("points", {.targets = {step}, .steps = int64_t{1} << 50, .report_every = 1000},
                    stop),
      Fails(StatusCode::kAborted, "stopping"));
  EXPECT_EQ(daemon.Wait().exit_code, 0);
}

}  // namespace
}  // namespace tensorweir::test
