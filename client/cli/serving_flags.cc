// The flags of `publish`, `models`, `top` and `bench`.
#include "client/cli/flags.h"

namespace tensorweir::cli {
namespace {

constexpr double kMaxSeconds = 1e6;
constexpr int kMaxClients = 4096;

CLI::App* AddPublish(CLI::App& app, Options& options) {
  CLI::App* command =
      AddSessionCommand(app, "publish", "Serve a session as a model", options.where);
  PublishOptions& publish = options.publish;
  command->add_option("name", publish.model, "The model's name")->required();
  AddList(command, "--output", options.exported.outputs, "[KEY=]TENSOR", "What the model gives");
  AddList(command, "--input", options.exported.inputs, "[KEY=]TENSOR", "What it takes");
  command->add_option("--signature", options.exported.signature, "A name for those");
  command->add_flag("--snapshot", publish.snapshot, "Serve the variables as they are now");
  command->add_option("--version", publish.version, "Default: the next")->check(kCount);
  AddList(command, "--share_with", publish.shared_with, "TENANT",
          "Another tenant that may call it");
  return command;
}

CLI::App* AddTop(CLI::App& app, TopOptions& top) {
  CLI::App* command = app.add_subcommand("top", "Show each tenant's load, live");
  command->add_option("--interval", top.interval, "Seconds between views")
      ->check(CLI::Range(0.01, kMaxSeconds))
      ->capture_default_str();
  command->add_option("--count", top.count, "Stop after so many (default: 1, unless on a terminal)")
      ->check(kCount);
  return command;
}

CLI::App* AddBench(CLI::App& app, Options& options) {
  CLI::App* command = AddRunCommand(app, "bench", "Measure a model under load", options);
  BenchOptions& bench = options.bench;
  command->add_option("--served", bench.served, "Or a model that the server serves")
      ->type_name("NAME")
      ->excludes("--session", "--graph", "--model", "--do");
  command->option_defaults()->always_capture_default();
  command->add_option("--signature", bench.signature, "Its inputs are made up unless they are fed");
  command->add_option("--rows", bench.rows, "Of each input that is made up")->check(kCount);
  command->add_option("--clients", bench.clients, "Each has a connection")
      ->check(CLI::Range(1, kMaxClients));
  command->add_option("--seconds", bench.seconds)->check(CLI::Range(0.01, kMaxSeconds));
  command->add_option("--warmup_seconds", bench.warmup_seconds)
      ->check(CLI::Range(0.0, kMaxSeconds));
  command->add_option("--pause_ms", bench.pause_ms, "A client's wait after each reply")
      ->check(CLI::Range(0.0, kMaxSeconds));
  return command;
}

}  // namespace

void AddServingCommands(CLI::App& app, Options& options, Commands& commands) {
  commands.emplace_back(AddPublish(app, options),
                        [&] { return Publish(options.where, options.exported, options.publish); });
  commands.emplace_back(app.add_subcommand("models", "List the models that are served"),
                        [&] { return ListModels(options.where, options.names); });
  AddList(commands.back().first, "--unpublish", options.names, "NAME", "A model to withdraw first");
  commands.emplace_back(AddTop(app, options.top), [&] { return Top(options.where, options.top); });
  commands.emplace_back(AddBench(app, options),
                        [&] { return Bench(options.where, options.run, options.bench); });
}

}  // namespace tensorweir::cli
