#include <malloc.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <string>

#include "absl/flags/flag.h"
#include "absl/flags/parse.h"
#include "absl/flags/usage.h"
#include "absl/flags/usage_config.h"
#include "evaluators/cpu/cpu_evaluator.h"
#include "evaluators/opencl/opencl_evaluator.h"
#include "server/logging.h"
#include "server/server.h"
#include "spdlog/spdlog.h"

ABSL_FLAG(std::string, host, "127.0.0.1", "The address to listen on. There is no authentication.");
ABSL_FLAG(uint16_t, port, 8500, "The port to listen on; 0 picks a free one.");
ABSL_FLAG(uint16_t, threads, 0, "Threads that one step may use; 0 means one for each core.");
ABSL_FLAG(bool, optimize, true, "Fold, share and fuse. --optimize=false runs each op by itself.");
ABSL_FLAG(
    std::string, data_dir, "",
    "The only folder whose files clients and graphs may name. Without it, they may name none.");
ABSL_FLAG(std::string, opencl_devices, "gpu",
          "The OpenCL devices to use: gpu, all (those that run on a CPU too) or none.");
ABSL_FLAG(uint32_t, opencl_memory_mb, 0,
          "The most MiB to take on each OpenCL device; 0 means nine tenths of its memory.");
ABSL_FLAG(std::string, opencl_cache_dir, tensorweir::DefaultOpenClCache(),
          "Where compiled OpenCL programs are kept; empty keeps none on disk.");
ABSL_FLAG(std::vector<std::string>, evaluators, {},
          "For sessions that choose none: opencl or cpu, the preferred one first. None places by "
          "estimated time.");
ABSL_FLAG(uint32_t, drain_seconds, 60, "How long running requests may take to finish at shutdown.");
ABSL_FLAG(std::string, log_level, "info", "debug (every call), info, warn, error or off.");

namespace tensorweir {
namespace {

constexpr int kMaxThreads = 1024;

absl::Status CheckFlags(const std::vector<char*>& positional) {
  if (positional.size() > 1)
    return InvalidArgument("unexpected argument ", Quote(positional[1]), "; see --help");
  if (absl::GetFlag(FLAGS_threads) > kMaxThreads)
    return InvalidArgument("--threads may be at most ", kMaxThreads);
  const std::string devices = absl::GetFlag(FLAGS_opencl_devices);
  if (devices != "gpu" && devices != "all" && devices != "none") {
    return InvalidArgument("--opencl_devices is ", Quote(devices),
                           ", but must be gpu, all or none");
  }
  std::error_code ignored;
  if (const std::string dir = absl::GetFlag(FLAGS_data_dir);
      !dir.empty() && !std::filesystem::is_directory(dir, ignored)) {
    return InvalidArgument("--data_dir ", Quote(dir), " is not a folder");
  }
  return absl::OkStatus();
}

std::string DataFolder() {
  std::error_code none_was_given;
  return std::filesystem::canonical(absl::GetFlag(FLAGS_data_dir), none_was_given);
}

// By default the heap would hand back the buffers that gRPC read a request into, and the next
// request would fault them in again.
void KeepFreedMemory() {
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
}

Evaluators StartEvaluators() {
  const std::string devices = absl::GetFlag(FLAGS_opencl_devices);
  // A GPU's driver is the system's. The loader would also take the PoCL that it was installed with,
  // which has no GPU and doubles the server's time to start and its idle memory.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is no other thread yet.
  if (devices == "gpu") setenv("OCL_ICD_VENDORS", "/etc/OpenCL/vendors", /*replace=*/0);
  Evaluators evaluators = {MakeCpuEvaluator(absl::GetFlag(FLAGS_threads))};
  if (devices == "none") return evaluators;
  std::ranges::move(
      MakeOpenClEvaluators({.only_gpus = devices == "gpu",
                            .memory_bytes = int64_t{absl::GetFlag(FLAGS_opencl_memory_mb)} << 20,
                            .cache_dir = absl::GetFlag(FLAGS_opencl_cache_dir)}),
      std::back_inserter(evaluators));
  return evaluators;
}

absl::Status Serve(const std::vector<char*>& positional) {
  RETURN_IF_ERROR(CheckFlags(positional));
  Server::ConfigureGrpc();
  KeepFreedMemory();
  RETURN_IF_ERROR(StartLogging(absl::GetFlag(FLAGS_log_level)));
  // Blocked before any thread starts, so that only the sigwait below receives them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  std::signal(SIGPIPE, SIG_IGN);  // Whoever reads the log may go away.
  std::signal(SIGXFSZ, SIG_IGN);  // A file past its limit fails that save alone.

  const Evaluators evaluators = StartEvaluators();
  const SessionDefaults defaults{
      absl::GetFlag(FLAGS_optimize) ? Optimizations() : Optimizations::None(),
      absl::GetFlag(FLAGS_evaluators), DataFolder()};
  RETURN_IF_ERROR(WithContext(ChooseEvaluators(defaults.evaluators, DevicesOf(evaluators)).status(),
                              "--evaluators"));
  Server server(evaluators, defaults);
  ASSIGN_OR_RETURN(const std::string address,
                   server.Start(absl::GetFlag(FLAGS_host), absl::GetFlag(FLAGS_port)));
  for (const auto& evaluator : evaluators)
    spdlog::info("{}: {}", evaluator->device().name(), evaluator->device().description);
  // The one line on standard output, for scripts that start a server on a free port.
  std::cout << "listening on " << address << '\n' << std::flush;

  int received = 0;
  sigwait(&stop_signals, &received);
  spdlog::info("{}: finishing the running requests", received == SIGINT ? "SIGINT" : "SIGTERM");
  server.Stop(std::chrono::seconds(absl::GetFlag(FLAGS_drain_seconds)));
  return absl::OkStatus();
}

}  // namespace
}  // namespace tensorweir

int main(int argc, char** argv) {
  absl::FlagsUsageConfig usage;
  usage.contains_help_flags = [](std::string_view file) {
    return file.ends_with("server/main.cc");
  };
  absl::SetFlagsUsageConfig(usage);
  absl::SetProgramUsageMessage("Runs TensorFlow-compatible graphs for gRPC clients.");
  const absl::Status status = tensorweir::Serve(absl::ParseCommandLine(argc, argv));
  if (!status.ok()) std::cerr << "tensorweir-server: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}
