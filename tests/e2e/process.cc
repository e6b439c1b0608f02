#include "tests/e2e/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

namespace tensorweir::test {

Process::Process(std::vector<std::string> command) {
  std::vector<char*> argv;
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::runtime_error("cannot make a pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, ends[1], stream);
  const int error = posix_spawn(&pid_, argv[0], &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error != 0) throw std::runtime_error("cannot start " + command[0]);
  output_ = fdopen(ends[0], "r");
}

Process::~Process() {
  if (pid_ != 0) {
    Signal(SIGKILL);
    std::fputs(Wait().output.c_str(), stderr);
  }
  std::fclose(output_);
}

void Process::Signal(int number) const { kill(pid_, number); }

std::string Process::Await(const std::string& text) {
  for (char buffer[4096]; std::fgets(buffer, sizeof(buffer), output_) != nullptr;) {
    const std::string line(buffer, std::strlen(buffer) - 1);
    if (const size_t found = line.find(text); found != std::string::npos)
      return line.substr(found + text.size());
  }
  throw std::runtime_error("the process ended without printing: " + text);
}

Outcome Process::Wait() {
  Outcome outcome{};
  for (int c = std::fgetc(output_); c != EOF; c = std::fgetc(output_))
    outcome.output += static_cast<char>(c);
  int status = 0;
  waitpid(std::exchange(pid_, 0), &status, 0);
  outcome.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  return outcome;
}

}  // namespace tensorweir::test
