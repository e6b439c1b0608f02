#include "evaluators/cpu/cpu_evaluator.h"
#include "server/sessions/run_call.h"
#include "server/tenants/tenant.h"
#include "tests/support/script.h"

namespace tensorweir::test {
namespace {

using absl::StatusCode;

class RecordingKeeper final : public SessionKeeper {
 public:
  absl::Status Keep(const std::string& name, const std::shared_ptr<OpenSession>&,
                    const StopToken&) override {
    events.push_back("keep " + name);
    return outcome;
  }
  absl::Status SaveNow(OpenSession&, const StopToken&) override { return outcome; }
  void SaveSoon(OpenSession&) override {}
  absl::Status Forget(const std::string& name, OpenSession&) override {
    events.push_back("forget " + name);
    return absl::OkStatus();
  }
  absl::Status KeepModelsOf(const std::string&, OpenSession&,
                            const std::shared_ptr<OpenSession>&) override {
    return outcome;
  }
  Named<OpenSession>::Map ModelHolders() const override { return {}; }
  std::vector<std::shared_ptr<OpenSession>> Recover(Sessions&) override { return {}; }

  absl::Status outcome;
  Strings events;
};

class Served : public testing::Test {
 protected:
  std::shared_ptr<OpenSession> Open(const std::string& name, int64_t mebibytes = 0) {
    const Account::Scope payer(tenant.account);
    const auto open = Must(sessions.Make({}));
    open->session.state().variables().Find("", "w")->Assign(
        Must(Tensor::Allocate({DType::kUint8, {mebibytes << 20}})));
    Must(sessions.Add(name, open));
    return open;
  }

  Tenant tenant{"lab", Account::Open({.host_bytes = 16 << 20}), {MakeCpuEvaluator(1)}, {}};
  Sessions& sessions = tenant.sessions;
};

TEST_F(Served, ADurableSessionThatCannotBeSavedDoesNotExist) {
  const auto add = [&](const std::string& name) {
    return sessions.AddDurable(name, Must(sessions.Make({})), {});
  };
  EXPECT_THAT(add("a"), Fails(StatusCode::kFailedPrecondition, "--state_dir"));
  RecordingKeeper keeper;
  sessions.KeepDurablesIn(keeper);
  Must(add("a"));
  keeper.outcome = absl::DataLossError("the disk is gone");
  EXPECT_EQ(add("b").status(), keeper.outcome);
  EXPECT_EQ(sessions.Find("b").status().code(), StatusCode::kNotFound);
  Must(sessions.Close("a"));
  EXPECT_THAT(keeper.events, testing::ElementsAre("keep a", "keep b", "forget b", "forget a"));
}

TEST_F(Served, OnlySessionsThatNobodyHoldsOrHasPinnedExpire) {
  const auto held = Open("held");
  Open("pinned")->pinned = true;
  Open("idle");
  EXPECT_FALSE(sessions.CloseIdle(std::chrono::seconds(1)));
  std::this_thread::sleep_for(std::chrono::milliseconds(1100));
  EXPECT_TRUE(sessions.CloseIdle(std::chrono::seconds(1)));
  EXPECT_THAT(sessions.List(), testing::ElementsAre(testing::Key("held"), testing::Key("pinned")));
}

TEST_F(Served, ARefusalOfMemoryNamesTheLargestIdleSessions) {
  const auto busy = Open("busy", 6);
  Open("small", 1);
  Open("large", 4);
  Open("empty");
  Open("own", 2);
  Tenant::CallScope call(tenant, "test");
  const absl::Status status = call.Work([&] {
    Must(sessions.Find("own"));
    return Tensor::Allocate({DType::kUint8, {8 << 20}}).status();
  });
  EXPECT_EQ(status.code(), StatusCode::kResourceExhausted);
  EXPECT_THAT(status.message(), testing::EndsWith("sessions are 'large' (4 MiB), 'small' (1 MiB)"));
}

TEST_F(Served, AReplyIsPaidForBeforeTheRunAndUntilTheCallEnds) {
  const auto open = Open("s");
  ImportScript(R"(
      count = VarHandleOp() dtype={type: DT_INT32} shape={shape {}}
      set = AssignVariableOp(count, 7)
      x = Placeholder() dtype={type: DT_INT32}
      size = Pack(1048576)
      y = Fill(size, x)
  )",
               open->session.graph());
  const auto run = [&](Tenant::CallScope& call, size_t copies) {
    const RunRequest request{{{"x", Int(1)}}, std::vector<std::string_view>(copies, "y"), {"set"}};
    return call.Work([&] {
      const auto reply = [](const RunResult& result) { return result.status(); };
      return Finish(BeginRun(tenant.meter, open, request, 0, reply), {});
    });
  };
  {
    Tenant::CallScope call(tenant, "test");
    EXPECT_THAT(run(call, 5), Fails(StatusCode::kResourceExhausted, "the reply"));
    EXPECT_FALSE(open->session.state().variables().Find("", "count")->type());
    Must(run(call, 2));
    EXPECT_EQ(tenant.account.used(Quota::kHost) >> 20, 8);
  }
  EXPECT_EQ(tenant.account.used(Quota::kHost) >> 20, 0);
}

TEST_F(Served, OpenRequestsAreBoundedInBytes) {
  std::optional<Tenant::CallScope> large(std::in_place, tenant, "test");
  EXPECT_TRUE(large->AdmitBytes(4 * limits.queue_bytes).ok());
  EXPECT_THAT(Tenant::CallScope(tenant, "test").AdmitBytes(1),
              Fails(StatusCode::kUnavailable, "--max_queue_mb"));
  large.reset();
  EXPECT_TRUE(Tenant::CallScope(tenant, "test").AdmitBytes(1).ok());
}

}  // namespace
}  // namespace tensorweir::test
