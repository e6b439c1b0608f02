#include "core/inspect/watched_run.h"

namespace tensorweir {

RunResult RunWatched(Session& session, const RunRequest& request, const Watch& watch,
                     const StopToken& caller) {
  const StopToken stop = caller.ForRun();
  CompileOptions options = session.options();
  options.watch = watch;
  options.log_placement = nullptr;
  // With these, some nodes would be lowered without being run, or give other values.
  options.optimizations.unroll = options.optimizations.sparse = false;
  ASSIGN_OR_RETURN(const Request resolved, session.Resolve(request));
  ASSIGN_OR_RETURN(const Region region, Prune(resolved));
  const auto compile = [&](const Environment& environment) {
    return Compile(region, ArgumentsOf(request), environment);
  };
  ASSIGN_OR_RETURN(PreparedRun run, session.PrepareUncached(compile, options, stop));
  return run.Execute(request, stop);
}

}  // namespace tensorweir
