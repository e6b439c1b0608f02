#include <malloc.h>
#include <pthread.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>

#include "evaluators/cpu/cpu_evaluator.h"
#include "server/main/roles.h"
#include "server/support/litter.h"
#include "server/support/logging.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

// By default the heap would hand back the buffers that gRPC read a request into, and the next
// request would fault them in again.
void KeepFreedMemory() {
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
}

// The limits on nesting assume stacks of this size. Left to the system, a thread gets what `ulimit
// -s` says, and only 2 MiB if that is unlimited.
void SizeStacks() {
#ifdef __SANITIZE_ADDRESS__
  constexpr size_t kStackBytes = 64 << 20;  // The sanitizer pads every local variable.
#else
  constexpr size_t kStackBytes = 8 << 20;
#endif
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  pthread_attr_setstacksize(&defaults, kStackBytes);
  pthread_setattr_default_np(&defaults);
  pthread_attr_destroy(&defaults);
  // The main thread loads and warms up the first models, and its stack grows up to this limit.
  rlimit limit;
  getrlimit(RLIMIT_STACK, &limit);
  limit.rlim_cur = std::min(std::max<rlim_t>(limit.rlim_cur, kStackBytes), limit.rlim_max);
  setrlimit(RLIMIT_STACK, &limit);
}

Evaluators StartEvaluators(const Flags& flags, const Mpi* mpi) {
  Evaluators evaluators = {MakeCpuEvaluator(flags.threads)};
  if (!flags.opencl) return evaluators;
  OpenClOptions options = *flags.opencl;
  if (mpi != nullptr) options.only_one = mpi->rank_on_machine();
  std::ranges::move(MakeOpenClEvaluators(options, *evaluators[kHost]),
                    std::back_inserter(evaluators));
  return evaluators;
}

absl::Status Serve(int argc, char** argv) {
  BlockSignals();
  SizeStacks();
  ASSIGN_OR_RETURN(const Flags flags, ReadFlags(argc, argv));
  limits = flags.limits;
  ReadSocketsOnPollingThreads();
  if (flags.opencl && flags.opencl->only_gpus) UseOnlySystemDrivers();
  KeepFreedMemory();
  RETURN_IF_ERROR(StartLogging(flags.log_level, flags.log_format));
  for (const std::string& flag : flags.ignored)
    spdlog::warn("{} is a flag of TensorFlow Serving that has no effect here", flag);
  std::signal(SIGPIPE, SIG_IGN);  // Whoever reads the log may go away.
  std::signal(SIGXFSZ, SIG_IGN);  // A file past its limit fails that save alone.
  const std::jthread clearing = ClearLitter(flags.server.sessions.data_dir);

  std::unique_ptr<Mpi> mpi;
  if (flags.mpi) {
    ASSIGN_OR_RETURN(mpi, Mpi::Join(flags.mpi->library));
  }
  const Evaluators evaluators = StartEvaluators(flags, mpi.get());
  RETURN_IF_ERROR(WithContext(
      ChooseEvaluators(flags.server.sessions.evaluators, DevicesOf(evaluators)).status(),
      "--evaluators"));
  return mpi ? ServeAsRank(*mpi, flags, evaluators) : ServeAlone(flags, evaluators);
}

}  // namespace
}  // namespace tensorweir

int main(int argc, char** argv) {
  const absl::Status status = tensorweir::Serve(argc, argv);
  if (!status.ok()) tensorweir::LogFailure(status);
  return status.ok() ? 0 : 1;
}
