// Runs the server and the command-line client as child processes, for end-to-end tests.
#pragma once

#include <sys/types.h>

#include <cstdio>
#include <string>
#include <vector>

#include "client/cpp/client.h"
#include "tests/support/status.h"

namespace tensorweir::test {

inline constexpr char kServer[] = "server/tensorweir-server";
inline constexpr char kCli[] = "client/cli/tensorweir";
inline constexpr char kGrpcurl[] = "../deps/bin/grpcurl";

struct Outcome {
  int exit_code;       // It is negative if a signal ended the process.
  std::string output;  // It has standard output and standard error together.
};

// Owns a child process, which is killed if it is still running when this is destroyed.
class Process {
 public:
  explicit Process(std::vector<std::string> command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void Signal(int number) const;
  // Reads output up to a line that contains `text`, and returns the rest of that line.
  std::string Await(const std::string& text);
  Outcome Wait();

 private:
  pid_t pid_ = 0;
  FILE* output_ = nullptr;
};

// Runs the real server on a free port.
class Daemon : public Process {
 public:
  explicit Daemon(const std::string& flag = "--log_level=warn")
      : Process({kServer, "--port", "0", "--threads", "2", flag}),
        address(Await("listening on ")),
        client(address) {}

  const std::string address;
  const client::Client client;
};

}  // namespace tensorweir::test
