#include "server/main/roles.h"

#include <unistd.h>

#include <csignal>
#include <future>
#include <iostream>

#include "server/cluster/follower.h"
#include "server/cluster/leader.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

sigset_t HandledSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, signal);
  return signals;
}

// Waits for SIGINT or SIGTERM, and calls `reload` for each SIGHUP until then.
std::string_view AwaitStopSignal(absl::FunctionRef<void()> reload) {
  const sigset_t signals = HandledSignals();
  int received = 0;
  while (sigwait(&signals, &received) == 0 && received == SIGHUP) reload();
  return received == SIGINT ? "SIGINT" : "SIGTERM";
}

void RaiseStopSignal() { kill(getpid(), SIGTERM); }

void LogDevices(const Evaluators& evaluators, int rank, int ranks) {
  const std::string owner = ranks > 1 ? absl::StrCat("rank ", rank, " of ", ranks, ": ") : "";
  for (const auto& evaluator : evaluators)
    spdlog::info("{}{}: {}", owner, evaluator->device().name(), evaluator->device().description);
}

absl::Status Serve(const Flags& flags, const Evaluators& evaluators, Leader* leader,
                   absl::FunctionRef<void()> on_signal) {
  ServerSettings settings = flags.server;
  settings.sessions.cluster = leader;
  Server server(std::move(settings));
  ASSIGN_OR_RETURN(const std::string address, server.Start(evaluators));
  LogDevices(evaluators, 0, leader == nullptr ? 1 : leader->ranks());
  // This is the one line on standard output, for scripts that start a server on a free port.
  std::cout << "listening on " << address << '\n' << std::flush;
  const std::string_view signal = AwaitStopSignal([&] { server.Reload(); });
  spdlog::info("{}: finishing the running requests", signal);
  on_signal();
  return server.Stop(flags.drain_delay, flags.drain);
}

absl::Status Lead(Exchange& exchange, const Flags& flags, const Evaluators& evaluators) {
  Leader leader(exchange, RaiseStopSignal);
  absl::Status status = Serve(flags, evaluators, &leader, [&] { exchange.ShortenWaits(); });
  status.Update(leader.Dismiss());
  return status;
}

// A launcher signals all ranks at once, and rank 0 needs the others until it has finished.
absl::Status FollowUntilDismissed(Exchange& exchange, const Flags& flags,
                                  const Evaluators& evaluators) {
  LogDevices(evaluators, exchange.place().rank, exchange.place().size);
  std::future<absl::Status> followed = std::async(std::launch::async, [&] {
    const absl::Status status = Follow(exchange, evaluators, flags.server.sessions);
    RaiseStopSignal();
    return status;
  });
  const std::string_view signal = AwaitStopSignal(
      [&] { spdlog::info("SIGHUP: rank {} has nothing to reload", exchange.place().rank); });
  if (followed.wait_for(flags.drain_delay + flags.drain) == std::future_status::ready)
    return followed.get();
  spdlog::error("rank {} got {}, and rank 0 has not ended the job within --drain_seconds",
                exchange.place().rank, signal);
  spdlog::shutdown();
  _exit(1);
}

}  // namespace

void BlockSignals() {
  const sigset_t signals = HandledSignals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

absl::Status ServeAlone(const Flags& flags, const Evaluators& evaluators) {
  return Serve(flags, evaluators, nullptr, [] {});
}

absl::Status ServeAsRank(Mpi& mpi, const Flags& flags, const Evaluators& evaluators) {
  absl::Status status;
  {
    Exchange exchange(mpi, flags.mpi->timeout);
    status = mpi.rank() == 0 ? Lead(exchange, flags, evaluators)
                             : FollowUntilDismissed(exchange, flags, evaluators);
  }
  status.Update(mpi.Leave());
  return WithContext(status, absl::StrCat("rank ", mpi.rank()));
}

}  // namespace tensorweir
