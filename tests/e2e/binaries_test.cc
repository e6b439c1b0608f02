#include <csignal>
#include <future>

#include "tests/e2e/process.h"

namespace tensorweir::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

TEST(Server, ASignalLetsTheRunningRequestFinish) {
  for (int number : {SIGINT, SIGTERM}) {
    Daemon daemon("--drain_seconds=3600");  // Under a sanitizer, the run may take over a minute.
    client::Graph graph;
    const client::Output one = graph.Placeholder("one", v1::DT_FLOAT, {});
    client::Output x = graph.Op("Fill", {graph.Ints({512, 512}), one / graph.Scalar(512.0F)});
    for (int i = 0; i < 100; ++i) x = graph.Op("MatMul", {x, x});
    x = graph.Op("Sum", {x, graph.Ints({0, 1})});
    const client::Session session = Must(daemon.client.CreateSession(graph));
    auto result = std::async(std::launch::async, [&] {
      return session.Run({{one, client::Tensor::Scalar(1.0F)}}, {x});
    });
    // Its plan shows that the run has begun.
    while (Must(daemon.client.Call(&client::Client::Stub::ListSessions, {}))
               .sessions(0)
               .cached_plans() == 0)
      std::this_thread::yield();
    daemon.Signal(number);
    EXPECT_THAT(Must(Must(result.get())[0].Elements<float>()), testing::ElementsAre(512));
    EXPECT_EQ(daemon.Wait().exit_code, 0);
  }
}

TEST(Server, ABusyPortOrABadFlagIsOneLine) {
  const Daemon first;
  const std::string port = first.address.substr(first.address.find(':') + 1);
  for (const auto& [flag, text] :
       {std::pair<std::string, std::string>("--port=" + port, "cannot listen on " + first.address),
        {"--opencl_devices=some", "gpu, all or none"},
        {"--data_dir=absent", "not a folder"},
        {"--log_level=loud", "must be debug"}}) {
    const Outcome outcome = Process({kServer, "--port=0", "--log_level=warn", flag}).Wait();
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.output, HasSubstr(text));
    EXPECT_EQ(std::ranges::count(outcome.output, '\n'), 1);
  }
}

TEST(Cli, ListsDevicesAndSessions) {
  const Daemon daemon;
  Must(daemon.client.CreateSession(client::Graph(), "two\nlines"));
  EXPECT_THAT(Process({kCli, "--target", daemon.address, "devices"}).Wait().output,
              ContainsRegex("/device:CPU:0 +CPU .* 2 threads"));
  EXPECT_THAT(Process({kCli, "sessions", "--target", daemon.address}).Wait().output,
              HasSubstr("two\\nlines  0"));
}

TEST(Cli, SaysWhenNoServerAnswers) {
  Daemon daemon;
  daemon.Signal(SIGTERM);
  daemon.Wait();
  const Outcome outcome = Process({kCli, "--target", daemon.address, "devices"}).Wait();
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.output, HasSubstr("no server answers at " + daemon.address));
}

TEST(Cli, TheDemoLearnsTheDigitsAndCleansUp) {
  for (const char* flag : {"--optimize=true", "--optimize=false"}) {
    const Daemon daemon(flag);
    Process demo({kCli, "--target", daemon.address, "demo", "--steps", "300"});
    EXPECT_GE(std::stod(demo.Await("Held-out accuracy: ")), 96) << flag;
    EXPECT_EQ(demo.Wait().exit_code, 0);
    EXPECT_EQ(Must(daemon.client.Call(&client::Client::Stub::ListSessions, {})).sessions_size(), 0);
  }
}

}  // namespace
}  // namespace tensorweir::test
