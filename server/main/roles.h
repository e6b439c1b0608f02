// What the process does between its start and its exit: it serves, and in an MPI job it also leads
// the other ranks, or else it follows.
#pragma once

#include "server/cluster/mpi.h"
#include "server/main/flags.h"

namespace tensorweir {

// Blocks SIGINT, SIGTERM and SIGHUP, so that only the functions below receive them. It must be
// called before any thread starts.
void BlockSignals();

// Each returns when the process should exit.
absl::Status ServeAlone(const Flags& flags, const Evaluators& evaluators);
absl::Status ServeAsRank(Mpi& mpi, const Flags& flags, const Evaluators& evaluators);

}  // namespace tensorweir
