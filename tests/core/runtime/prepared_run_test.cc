#include "core/runtime/session.h"
#include "evaluators/cpu/cpu_evaluator.h"
#include "tests/support/script.h"

namespace tensorweir::test {
namespace {

constexpr char kModel[] = R"(
    w = VarHandleOp() dtype={type: DT_FLOAT}
    x = Placeholder() dtype={type: DT_FLOAT}
    set = AssignVariableOp(w, x)
    weights = ReadVariableOp(w) dtype={type: DT_FLOAT}
    y = MatMul(x, weights)
)";

std::shared_ptr<Variable> WeightsOf(Script& script) {
  return script.session().state().FindVariable(*Must(script.session().graph().FindNode("w")));
}

TEST(PreparedRun, HoldsItsLocksUntilItIsDestroyed) {
  Script script(kModel);
  Session& session = script.session();
  const RunRequest write{.feeds = {{"x", Floats({1, 1}, {3})}}, .targets = {"set"}};
  const RunRequest read{.feeds = write.feeds, .fetches = {"y"}};
  EXPECT_FALSE(session.TryPrepare(write, 1e9).has_value());
  for (int i = 0; i < 2; ++i) Must(session.Run(write));
  {
    PreparedRun run = Must(session.Prepare(read, {}));
    EXPECT_EQ(run.locks().held(), 1);
    EXPECT_EQ(ValuesOf(Must(run.Execute(read, {}))[0]), Doubles{9});
    EXPECT_FALSE(session.TryPrepare(write, 1e9).has_value());
  }
  EXPECT_TRUE(session.TryPrepare(write, 1e9).has_value());
  EXPECT_FALSE(session.TryPrepare(write, 1).has_value());
}

TEST(PreparedRun, TakesNoLockOfAFrozenVariable) {
  Script script(kModel);
  const Tensor three = Floats({1, 1}, {3});
  Must(script.Run({}, {{"x", three}}, {"set"}));
  WeightsOf(script)->Freeze();
  EXPECT_EQ(Must(script.session().Prepare({{{"x", three}}, {"y"}}, {})).locks().held(), 0);
  EXPECT_EQ(script.Values("y", {{"x", three}}), Doubles{9});
  EXPECT_THAT(script.Run({}, {{"x", three}}, {"set"}),
              Fails(absl::StatusCode::kFailedPrecondition, "cannot be written"));
}

TEST(PreparedRun, CountsTheWorkThatAHostFunctionStates) {
  Script script(R"(
      image = Placeholder() dtype={type: DT_FLOAT}
      boxes = Placeholder() dtype={type: DT_FLOAT}
      which = Placeholder() dtype={type: DT_INT32}
      quick = RoiPool(image, boxes, which) bins={list: {i: [2, 2]}} sampling_ratio={i: 1}
      slow = RoiPool(image, boxes, which) bins={list: {i: [2, 2]}} sampling_ratio={i: 60000}
  )");
  const Tensor image = Floats({1, 1, 1, 1}, {3});
  const Tensor boxes = Floats({1, 4}, {0, 0, 1, 1});
  const Tensor which = Tensor::Of<int32_t>({1}, {0});
  const auto is_short = [&](const char* fetch) {
    const RunRequest request{.feeds = {{"image", image}, {"boxes", boxes}, {"which", which}},
                             .fetches = {fetch}};
    Must(script.session().Run(request));
    return script.session().TryPrepare(request, 1e5).has_value();
  };
  EXPECT_TRUE(is_short("quick"));
  EXPECT_FALSE(is_short("slow"));
}

TEST(DeviceLeases, ARunGetsTheCoresThatItsCostCanUse) {
  const Evaluators evaluators = {MakeCpuEvaluator(16)};
  const std::vector<DeviceInfo> devices = DevicesOf(evaluators);
  EXPECT_EQ(DeviceLeases(evaluators, devices, 1e3).threads(), 2);
  EXPECT_EQ(DeviceLeases(evaluators, devices, 5.5e6).threads(), 6);
  EXPECT_EQ(DeviceLeases(evaluators, devices, INFINITY).threads(), 16);

  std::deque<DeviceLeases> runs;
  const auto admits = [&](double cost) {
    const Account::Scope tenant(Account::Open({}));
    return runs.emplace_back(evaluators, devices, cost).TryKeepHost();
  };
  EXPECT_TRUE(admits(5.5e6));
  EXPECT_TRUE(admits(8.5e6));
  EXPECT_FALSE(admits(1.5e6));
  EXPECT_TRUE(admits(1e3));
}

}  // namespace
}  // namespace tensorweir::test
