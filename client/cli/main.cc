#include <iostream>

#include "CLI/CLI.hpp"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "client/cli/commands.h"

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only if the options below are
// misdeclared.
int main(int argc, char** argv) {
  namespace cli = tensorweir::cli;
  // gRPC's own log would only repeat the status that is printed below.
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);

  CLI::App app("The command-line client of a Tensorweir server.", "tensorweir");
  app.require_subcommand(1)->fallthrough();
  std::string target = "127.0.0.1:8500";
  app.add_option("--target", target, "The server")->type_name("HOST:PORT")->capture_default_str();
  absl::Status status;

  app.add_subcommand("devices", "List the server's devices")->callback([&] {
    status = cli::ListDevices(target);
  });
  app.add_subcommand("sessions", "List the open sessions")->callback([&] {
    status = cli::ListSessions(target);
  });

  cli::DemoOptions options;
  CLI::App* demo = app.add_subcommand("demo", "Train an image classifier on the server");
  demo->add_option("--data", options.data,
                   "A folder of MNIST-format files (default: built-in digits)")
      ->type_name("DIR");
  demo->add_option("--steps", options.steps, "Training steps (default: ten epochs, at least 1000)")
      ->check(CLI::Range(1, 1'000'000'000));
  demo->add_option("--seed", options.seed, "For the first weights and the order of images")
      ->capture_default_str();
  demo->callback([&] { status = cli::Demo(target, options); });

  CLI11_PARSE(app, argc, argv);
  if (absl::IsUnavailable(status)) {
    std::cerr << "tensorweir: no server answers at " << target
              << " (start one with `tensorweir-server`): " << status.message() << '\n';
  } else if (!status.ok()) {
    std::cerr << "tensorweir: " << status.message() << '\n';
  }
  return status.ok() ? 0 : 1;
}
