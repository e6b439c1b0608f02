#include <cerrno>
#include <functional>
#include <iostream>

#include "CLI/CLI.hpp"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "client/cli/commands.h"
#include "client/cli/printable.h"

namespace tensorweir::cli {
namespace {

// What the flags fill in.
struct Options {
  WorkspaceOptions where{{.target = "127.0.0.1:8500"}};
  Strings names;
  RunOptions run;
  TrainOptions train;
  VarsOptions vars;
  GraphOptions graph;
  DemoOptions demo;
};

const CLI::Validator kCount = CLI::Range(int64_t{1}, int64_t{1} << 50).description("");

// A flag that may be repeated. CLI11 would otherwise take the words after it too, and split a value
// that is in brackets.
CLI::Option* AddList(CLI::App* command, const char* flag, Strings& values, const char* type,
                     const char* help) {
  return command->add_option(flag, values, help)->type_name(type)->allow_extra_args(false);
}

CLI::App* AddSessionCommand(CLI::App& app, const char* name, const char* help,
                            WorkspaceOptions& where) {
  CLI::App* command = app.add_subcommand(name, help);
  command->add_option("--session", where.session, "A session on the server")->type_name("NAME");
  command
      ->add_option(
          "--graph", where.graph,
          "A GraphDef in JSON from which to open it. Without --session, it is closed again")
      ->type_name("FILE");
  command->add_option("--seed", where.seed, "For a new session's random ops, and for shuffling");
  return command;
}

void AddTableFlags(CLI::App* command, CsvOptions& csv) {
  const auto add = [&](const char* flag, std::optional<bool>& setting, bool value,
                       const char* help) {
    return command->add_flag_callback(
                      flag, [&setting, value] { setting = value; }, help)
        ->group("CSV");
  };
  add("--header", csv.header, true, "The first row names the columns")
      ->excludes(add("--no_header", csv.header, false, "The first row is data"));
  add("--decimal_comma", csv.decimal_comma, true, "1,234 is a little over one")
      ->excludes(add("--decimal_point", csv.decimal_comma, false, "1,234 is over a thousand"));
  command->footer(
      "A SOURCE is a value in JSON, a .npy, CSV or JSON file, or FILE:COLUMNS. COLUMNS are names, "
      "numbers from 1 and ranges, as in data.csv:age,3..7. A file without NAME= gives each "
      "placeholder the column of its name.");
}

CLI::App* AddRun(CLI::App& app, Options& options) {
  CLI::App* command = AddSessionCommand(app, "run", "Compute tensors", options.where);
  RunOptions& run = options.run;
  command->add_option("tensors", run.fetches, "The tensors to print");
  AddList(command, "--feed", run.feeds, "NAME=SOURCE", "A value for a tensor");
  AddList(command, "--do", run.targets, "NODE", "A node to run for its effect");
  AddList(command, "--save", run.saves, "NAME=FILE", "Write a tensor as .npy or .json");
  AddTableFlags(command, options.where.csv);
  return command;
}

void AddOptimizerFlags(CLI::App* command, TrainOptions& train) {
  OptimizerOptions& optimizer = train.optimizer;
  command->option_defaults()->group("Optimizer");
  command->add_option("--optimizer", optimizer.kind)
      ->transform(CLI::IsMember(
          {"sgd", "momentum", "adam", "adamw", "adadelta", "adagrad", "rmsprop"}, CLI::ignore_case))
      ->capture_default_str();
  for (const auto& [name, help] : {std::pair<std::string, const char*>(
                                       "learning_rate", "The default depends on the optimizer"),
                                   {"momentum", "For momentum and rmsprop"},
                                   {"beta1", "For adam and adamw"},
                                   {"beta2", "For adam and adamw"},
                                   {"epsilon", "For adam, adamw, adadelta and rmsprop"},
                                   {"weight_decay", "For adamw"},
                                   {"rho", "For adadelta"},
                                   {"initial_accumulator", "For adagrad"},
                                   {"decay", "For rmsprop"}}) {
    command->add_option_function<double>(
        "--" + name, [&optimizer, key = name](double value) { optimizer.settings[key] = value; },
        help);
  }
  command->add_flag_callback(
      "--nesterov", [&] { optimizer.settings["nesterov"] = 1; }, "For momentum");
  command->add_flag_callback(
      "--centered", [&] { optimizer.settings["centered"] = 1; }, "For rmsprop");
  command->add_option("--clip_norm", optimizer.clip_norm, "The largest norm of each gradient");
  command->add_option("--global_clip_norm", optimizer.global_clip_norm, "Of all together");
  command->add_option("--warmup_steps", optimizer.warmup_steps, "Raise the rate over these first")
      ->check(kCount);
  CLI::Option* steps =
      command->add_option("--decay_steps", optimizer.decay_steps, "Over each so many steps...")
          ->check(kCount);
  steps->needs(
      command->add_option("--decay_rate", optimizer.decay_rate, "...multiply the rate by this")
          ->needs(steps));
  command->add_flag("--staircase", optimizer.staircase, "...at once")->needs(steps);
  command->add_option("--cosine_steps", optimizer.cosine_steps, "Lower the rate to 0 over these")
      ->check(kCount)
      ->excludes(steps);
  AddList(command, "--variable", train.variables, "NAME", "Train only the variables so named");
  command->add_option("--global_step", train.global_step, "A variable that counts the steps");
  command->option_defaults()->group("OPTIONS");
}

CLI::App* AddTrain(CLI::App& app, Options& options) {
  CLI::App* command = AddSessionCommand(app, "train", "Minimize a loss over data", options.where);
  TrainOptions& train = options.train;
  AddList(command, "--data", train.data, "NAME=SOURCE", "Rows for a tensor")->required();
  AddList(command, "--feed", train.feeds, "NAME=SOURCE", "A value that is the same at each step");
  command->add_option("--loss", train.loss, "A scalar tensor")->capture_default_str();
  AddList(command, "--metric", train.metrics, "TENSOR", "A tensor whose mean to report");
  command->add_option("--batch_size", train.batch_size)->check(kCount)->capture_default_str();
  CLI::Option* epochs =
      command->add_option("--epochs", train.epochs, "Passes over the data (default: 1)");
  CLI::Option* steps = command->add_option("--steps", train.steps, "Stop after so many batches");
  command->add_flag("--no_shuffle", train.no_shuffle, "Keep the rows in order");
  command->add_flag("--drop_remainder", train.drop_remainder, "Skip a last, smaller batch");
  AddList(command, "--save", train.saves, "NAME=FILE", "Write a variable as .npy or .json");
  CLI::Option* targets = AddList(command, "--do", train.targets, "NODE",
                                 "A training step that the graph has, in place of an optimizer");
  CLI::Option* evaluate =
      command->add_flag("--evaluate", train.evaluate, "Only report the loss and the metrics")
          ->excludes(targets, epochs->check(kCount), steps->check(kCount));
  AddOptimizerFlags(command, train);
  for (CLI::Option* flag : command->get_options()) {
    if (flag->get_group() == "Optimizer") flag->excludes(targets, evaluate);
  }
  AddTableFlags(command, options.where.csv);
  return command;
}

CLI::App* AddVars(CLI::App& app, Options& options) {
  CLI::App* command = AddSessionCommand(app, "vars", "List, show or set variables", options.where);
  VarsOptions& vars = options.vars;
  command->add_option("variables", vars.names, "Those whose values to print");
  command->add_flag("--init", vars.init, "Give them their first values (default: all)");
  AddList(command, "--set", vars.assignments, "NAME=SOURCE", "Replace a variable's value");
  AddList(command, "--save", vars.saves, "NAME=FILE", "Write a variable as .npy or .json");
  AddTableFlags(command, options.where.csv);
  return command;
}

CLI::App* AddGraph(CLI::App& app, Options& options) {
  CLI::App* command = AddSessionCommand(app, "graph", "List or describe nodes", options.where);
  GraphOptions& graph = options.graph;
  command->add_option("nodes", graph.names, "Those to describe in full")
      ->excludes(
          AddList(command, "--upstream_of", graph.upstream_of, "NODE", "List what it depends on"),
          AddList(command, "--downstream_of", graph.downstream_of, "NODE",
                  "List what depends on it"));
  return command;
}

CLI::App* AddDemo(CLI::App& app, DemoOptions& options) {
  CLI::App* demo = app.add_subcommand("demo", "Train an image classifier on the server");
  demo->add_option("--data", options.data,
                   "A folder of MNIST-format files (default: built-in digits)")
      ->type_name("DIR");
  demo->add_option("--steps", options.steps, "Training steps (default: ten epochs, at least 1000)")
      ->check(CLI::Range(1, 1'000'000'000));
  demo->add_option("--seed", options.seed, "For the first weights and the order of images")
      ->capture_default_str();
  return demo;
}

// Returns the exit code.
int Report(absl::Status status, const std::string& target) {
  if (!std::cout.flush() && errno != EPIPE)
    status.Update(absl::DataLossError("cannot write all of the result to standard output"));
  if (status.ok()) return 0;
  if (absl::IsCancelled(status)) {
    std::cerr << "tensorweir: interrupted\n";
    return 130;
  }
  std::cerr << "tensorweir: ";
  if (absl::IsUnavailable(status))
    std::cerr << "no server answers at " << target << " (start one with `tensorweir-server`): ";
  std::cerr << Printable(status.message()) << '\n';
  return 1;
}

int Main(int argc, char** argv) {
  CLI::App app("The command-line client of a Tensorweir server.", "tensorweir");
  app.require_subcommand(1)->fallthrough();
  Options options;
  WorkspaceOptions& where = options.where;
  app.add_option("--target", where.target, "The server")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_flag("--json", where.json, "Print JSON instead of tables");

  CLI::App* ops = app.add_subcommand("ops", "List or describe ops");
  ops->add_option("ops", options.names, "Those to describe in full");
  CLI::App* sessions = app.add_subcommand("sessions", "List the open sessions");
  AddList(sessions, "--close", options.names, "NAME", "A session to close first");
  const std::pair<CLI::App*, std::function<absl::Status()>> commands[] = {
      {ops, [&] { return ListOps(where, options.names); }},
      {sessions, [&] { return ListSessions(where, options.names); }},
      {app.add_subcommand("devices", "List the server's devices"),
       [&] { return ListDevices(where); }},
      {AddRun(app, options), [&] { return Run(where, options.run); }},
      {AddTrain(app, options), [&] { return Train(where, options.train); }},
      {AddVars(app, options), [&] { return Vars(where, options.vars); }},
      {AddGraph(app, options), [&] { return ShowGraph(where, options.graph); }},
      {AddDemo(app, options.demo), [&] { return Demo(where.target, options.demo); }}};

  CLI11_PARSE(app, argc, argv);
  absl::Status status;
  try {
    for (const auto& [command, action] : commands) {
      if (command->parsed()) status = action();
    }
  } catch (const std::bad_alloc&) {
    status = absl::ResourceExhaustedError("the data does not fit in this machine's memory");
  }
  return Report(status, where.target);
}

}  // namespace
}  // namespace tensorweir::cli

// NOLINTNEXTLINE(bugprone-exception-escape): CLI11 throws only if the options are misdeclared.
int main(int argc, char** argv) {
  // gRPC's own log would only repeat the status that is printed.
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  return tensorweir::cli::Main(argc, argv);
}
