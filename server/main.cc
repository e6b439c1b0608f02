#include <malloc.h>

#include <csignal>
#include <cstdlib>
#include <iostream>

#include "evaluators/cpu/cpu_evaluator.h"
#include "server/flags.h"
#include "server/logging.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

// By default the heap would hand back the buffers that gRPC read a request into, and the next
// request would fault them in again.
void KeepFreedMemory() {
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
}

Evaluators StartEvaluators(const Flags& flags) {
  // A GPU's driver is the system's. The loader would also take the PoCL that it was installed with,
  // which has no GPU and doubles the server's time to start and its idle memory.
  if (flags.opencl && flags.opencl->only_gpus) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet.
    setenv("OCL_ICD_VENDORS", "/etc/OpenCL/vendors", /*replace=*/0);
  }
  Evaluators evaluators = {MakeCpuEvaluator(flags.threads)};
  if (flags.opencl)
    std::ranges::move(MakeOpenClEvaluators(*flags.opencl), std::back_inserter(evaluators));
  return evaluators;
}

absl::Status Serve(int argc, char** argv) {
  ASSIGN_OR_RETURN(const Flags flags, ReadFlags(argc, argv));
  limits = flags.limits;
  Server::ConfigureGrpc();
  KeepFreedMemory();
  RETURN_IF_ERROR(StartLogging(flags.log_level, flags.log_format));
  for (const std::string& flag : flags.ignored)
    spdlog::warn("{} is a flag of TensorFlow Serving that has no effect here", flag);
  // Blocked before any thread starts, so that only the sigwait below receives them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);  // Whoever reads the log may go away.
  std::signal(SIGXFSZ, SIG_IGN);  // A file past its limit fails that save alone.

  const Evaluators evaluators = StartEvaluators(flags);
  RETURN_IF_ERROR(WithContext(
      ChooseEvaluators(flags.server.sessions.evaluators, DevicesOf(evaluators)).status(),
      "--evaluators"));
  Server server(flags.server);
  ASSIGN_OR_RETURN(const std::string address, server.Start(evaluators));
  for (const auto& evaluator : evaluators)
    spdlog::info("{}: {}", evaluator->device().name(), evaluator->device().description);
  // The one line on standard output, for scripts that start a server on a free port.
  std::cout << "listening on " << address << '\n' << std::flush;

  int received = 0;
  sigwait(&stop_signals, &received);
  spdlog::info("{}: finishing the running requests", received == SIGINT ? "SIGINT" : "SIGTERM");
  return server.Stop(flags.drain);
}

}  // namespace
}  // namespace tensorweir

int main(int argc, char** argv) {
  const absl::Status status = tensorweir::Serve(argc, argv);
  if (!status.ok()) std::cerr << "tensorweir-server: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
