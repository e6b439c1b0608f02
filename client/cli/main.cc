#include <cerrno>
#include <iostream>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "client/cli/completion.h"
#include "client/cli/flags.h"
#include "client/cli/printable.h"
#include "version.h"

namespace tensorweir::cli {
namespace {

CLI::App* AddRun(CLI::App& app, Options& options) {
  CLI::App* command = AddRunCommand(app, "run", "Compute tensors", options);
  AddList(command, "--save", options.run.saves, "NAME=FILE", "Write a tensor as .npy or .json");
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
  command->add_option("--linear_steps", optimizer.linear_steps, "Or do so in a straight line")
      ->check(kCount)
      ->excludes("--decay_steps", "--cosine_steps");
  AddTexts(command, "--freeze", train.freeze, "REGEX", "Do not train the variables that match");
  AddList(command, "--variable", train.variables, "NAME", "Train only the variables so named");
  command->add_option("--global_step", train.global_step, "A variable that counts the steps");
  command->option_defaults()->group("OPTIONS");
}

CLI::App* AddTrain(CLI::App& app, Options& options) {
  CLI::App* command = AddSessionCommand(app, "train", "Minimize a loss over data", options.where);
  AddDataParallelFlag(command, options.where);
  TrainOptions& train = options.train;
  AddList(command, "--data", train.data, "NAME=SOURCE", "Rows for a tensor")->required();
  AddList(command, "--feed", train.feeds, "NAME=SOURCE", "A value that is the same at each step");
  command->add_option("--loss", train.loss, "A scalar tensor")->capture_default_str();
  command->add_option("--criterion", train.criterion, "Or a loss to add, with the tensor `labels`")
      ->check(CLI::IsMember({"cross_entropy", "binary_cross_entropy", "mean_squared_error"}))
      ->excludes("--loss");
  command->add_option("--output", train.output, "What it compares (default: the model's output)")
      ->type_name("TENSOR")
      ->needs("--criterion");
  AddList(command, "--metric", train.metrics, "TENSOR", "A tensor whose mean to report");
  command->add_option("--batch_size", train.batch_size)->check(kCount)->capture_default_str();
  CLI::Option* epochs =
      command->add_option("--epochs", train.epochs, "Passes over the data (default: 1)");
  CLI::Option* steps = command->add_option("--steps", train.steps, "Stop after so many batches");
  command->add_flag("--no_shuffle", train.no_shuffle, "Keep the rows in order");
  command->add_flag("--drop_remainder", train.drop_remainder, "Skip a last, smaller batch");
  AddList(command, "--save", train.saves, "NAME=FILE", "Write a variable as .npy or .json");
  command->add_option("--export", train.export_path, "Write the trained model, as `export` does")
      ->type_name("PATH");
  command
      ->add_option("--log_dir", train.log_dir,
                   "A folder in the server's --data_dir, for TensorBoard")
      ->type_name("DIR");
  AddList(command, "--summary", train.summaries, "TENSOR", "A summary to write there too");
  command->add_option("--first_step", train.first_step, "Steps that were taken before")
      ->check(CLI::NonNegativeNumber);
  CLI::Option* targets = AddList(command, "--do", train.targets, "NODE",
                                 "A training step that the graph has, in place of an optimizer");
  CLI::Option* evaluate =
      command->add_flag("--evaluate", train.evaluate, "Only report the loss and the metrics")
          ->excludes(targets, epochs->check(kCount), steps->check(kCount));
  AddOptimizerFlags(command, train);
  CLI::Option* job =
      command->add_option("--job", train.job, "Train as a job, which goes on without this command")
          ->type_name("NAME")
          ->needs("--session")
          ->excludes("--evaluate", "--save", "--export", "--global_step");
  command->add_flag("--detach", train.detach, "Return once the job has started")->needs(job);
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

void AddCredentialFlags(CLI::App& app, client::CredentialFiles& files) {
  app.add_option("--token_file", files.token_file, "A file that has your token")->type_name("FILE");
  app.add_option("--tls_ca", files.tls_ca, "Use TLS, and trust these authorities")
      ->type_name("FILE");
  app.add_option("--tls_cert", files.tls_cert, "Your certificate")->type_name("FILE");
  app.add_option("--tls_key", files.tls_key, "Its key")->type_name("FILE");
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
  if (absl::IsUnauthenticated(status))
    std::cerr << "give a valid token in --token_file or TENSORWEIR_TOKEN: ";
  if (absl::IsUnavailable(status) && !absl::StrContains(status.message(), "max_requests"))
    std::cerr << "no server answers at " << target
              << " (start one with `tensorweir-server`, or check the settings of TLS): ";
  std::cerr << Printable(status.message()) << '\n';
  return 1;
}

int Main(int argc, char** argv) {
  CLI::App app("The command-line client of a Tensorweir server.", "tensorweir");
  app.require_subcommand(1)->fallthrough();
  Options options;
  WorkspaceOptions& where = options.where;
  app.add_option("--target", where.target, "The server; also grpcs://HOST:PORT or unix:PATH")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_flag("--json", where.json, "Print JSON instead of tables");
  app.set_version_flag("--version", absl::StrCat("tensorweir ", kTensorweirVersion));
  client::CredentialFiles files = client::CredentialFiles::FromEnvironment();
  AddCredentialFlags(app, files);

  CLI::App* ops = app.add_subcommand("ops", "List or describe ops");
  ops->add_option("ops", options.names, "Those to describe in full");
  CLI::App* sessions = app.add_subcommand("sessions", "List the open sessions");
  AddList(sessions, "--close", options.sessions.close, "NAME", "A session to close first");
  AddList(sessions, "--pin", options.sessions.pin, "NAME", "One to keep however long it is idle");
  AddList(sessions, "--unpin", options.sessions.unpin, "NAME", "One that may expire again");
  AddList(sessions, "--durable", options.sessions.durable, "NAME",
          "One to save now, and to keep across restarts");
  AddList(sessions, "--transient", options.sessions.transient, "NAME",
          "One that need no longer be kept so");
  Commands commands = {{ops, [&] { return ListOps(where, options.names); }},
                       {sessions, [&] { return ListSessions(where, options.sessions); }},
                       {app.add_subcommand("devices", "List the server's devices"),
                        [&] { return ListDevices(where); }},
                       {AddRun(app, options), [&] { return Run(where, options.run); }},
                       {AddTrain(app, options), [&] { return Train(where, options.train); }},
                       {AddVars(app, options), [&] { return Vars(where, options.vars); }},
                       {AddGraph(app, options), [&] { return ShowGraph(where, options.graph); }},
                       {AddDemo(app, options.demo), [&] { return Demo(where, options.demo); }}};
  AddModelCommands(app, options, commands);
  AddInspectionCommands(app, options, commands);
  AddJobCommands(app, options, commands);
  AddServingCommands(app, options, commands);
  std::string shell;
  CLI::App* completion = app.add_subcommand("completion", "Print a shell's completion script");
  completion->add_option("shell", shell)->required()->check(CLI::IsMember({"bash", "zsh"}));
  app.footer(
      "A token may also be in TENSORWEIR_TOKEN, and the four files may be named by\n"
      "TENSORWEIR_TOKEN_FILE, TENSORWEIR_TLS_CA, TENSORWEIR_TLS_CERT and TENSORWEIR_TLS_KEY.");

  ReadNumbersStrictly(app);
  CLI11_PARSE(app, argc, argv);
  if (completion->parsed()) {
    std::cout << CompletionScript(app, shell);
    return Report(absl::OkStatus(), where.target);
  }
  const absl::StatusOr<client::Credentials> credentials = client::Credentials::Read(files);
  if (!credentials.ok()) return Report(credentials.status(), where.target);
  where.credentials = *credentials;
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
