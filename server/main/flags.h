// Reads the server's command line.
#pragma once

#include "evaluators/opencl/opencl_evaluator.h"
#include "server/main/server.h"

namespace tensorweir {

struct MpiFlags {
  std::string library;
  std::chrono::seconds timeout{};
};

struct Flags {
  std::string log_level;
  std::string log_format;
  int threads = 0;
  std::optional<OpenClOptions> opencl;
  std::optional<MpiFlags> mpi;
  std::chrono::seconds drain_delay{};
  std::chrono::seconds drain{};
  Limits limits;
  ServerSettings server;
  std::vector<std::string> ignored;  // These flags were given, but have no effect here.
};

// Parses the flags, and reads --monitoring_config_file. It exits after --help, --version or a
// malformed value.
absl::StatusOr<Flags> ReadFlags(int argc, char** argv);

}  // namespace tensorweir
