#include <cerrno>
#include <iostream>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "client/cli/flags/completion.h"
#include "client/cli/flags/flags.h"
#include "client/cli/flags/help.h"
#include "client/cli/printable.h"
#include "version.h"

namespace tensorweir::cli {
namespace {

CLI::App* AddRun(CLI::App& app, Options& options) {
  CLI::App* command = AddRunCommand(
      app, "run", "Compute tensors of a graph or model, and print or save them", options);
  AddList(command, "--save", options.run.saves, "NAME=FILE",
          "Write a computed tensor to a .npy or .json file");
  return command;
}

void AddOptimizerFlags(CLI::App* command, TrainOptions& train) {
  OptimizerOptions& optimizer = train.optimizer;
  command->option_defaults()->group("Optimizer");
  command
      ->add_option("--optimizer", optimizer.kind,
                   "The update rule: sgd, momentum, adam, adamw, adadelta, adagrad or rmsprop")
      ->transform(CLI::IsMember(
          {"sgd", "momentum", "adam", "adamw", "adadelta", "adagrad", "rmsprop"}, CLI::ignore_case))
      ->capture_default_str();
  for (const auto& [name, help] :
       {std::pair<std::string, const char*>("learning_rate",
                                            "The learning rate (default: by the optimizer)"),
        {"momentum", "The share of the last update that carries over, for momentum and rmsprop"},
        {"beta1", "The decay rate of the gradients' mean, for adam and adamw"},
        {"beta2", "The decay rate of the squared gradients' mean, for adam and adamw"},
        {"epsilon",
         "A small number that prevents division by zero, for adam, adamw, adadelta and rmsprop"},
        {"weight_decay", "How strongly weights shrink towards zero, for adamw"},
        {"rho", "The decay rate of the running means, for adadelta"},
        {"initial_accumulator", "The first value of the sum of squared gradients, for adagrad"},
        {"decay", "The decay rate of the squared gradients' mean, for rmsprop"}}) {
    command->add_option_function<double>(
        "--" + name, [&optimizer, key = name](double value) { optimizer.settings[key] = value; },
        help);
  }
  command->add_flag_callback(
      "--nesterov", [&] { optimizer.settings["nesterov"] = 1; },
      "Use Nesterov's momentum, for momentum");
  command->add_flag_callback(
      "--centered", [&] { optimizer.settings["centered"] = 1; },
      "Normalize by the gradients' variance, for rmsprop");
  command->add_option("--clip_norm", optimizer.clip_norm,
                      "Scale each gradient down to at most this norm");
  command->add_option("--global_clip_norm", optimizer.global_clip_norm,
                      "Scale all gradients down until their joint norm is at most this");
  command
      ->add_option("--warmup_steps", optimizer.warmup_steps,
                   "Raise the learning rate from 0 over this many steps")
      ->check(kCount);
  CLI::Option* steps =
      command
          ->add_option(
              "--decay_steps", optimizer.decay_steps,
              "Multiply the learning rate by --decay_rate over each period of this many steps")
          ->check(kCount);
  steps->needs(
      command
          ->add_option("--decay_rate", optimizer.decay_rate,
                       "The factor by which the learning rate falls every --decay_steps steps")
          ->needs(steps));
  command
      ->add_flag("--staircase", optimizer.staircase,
                 "Apply --decay_rate all at once at the end of each period, not gradually")
      ->needs(steps);
  command
      ->add_option("--cosine_steps", optimizer.cosine_steps,
                   "Lower the learning rate to 0 along a cosine curve, over this many steps")
      ->check(kCount)
      ->excludes(steps);
  command
      ->add_option("--linear_steps", optimizer.linear_steps,
                   "Lower the learning rate to 0 in a straight line, over this many steps")
      ->check(kCount)
      ->excludes("--decay_steps", "--cosine_steps");
  AddTexts(command, "--freeze", train.freeze, "REGEX",
           "Do not train the variables whose names match this pattern");
  AddList(command, "--variable", train.variables, "NAME",
          "A variable to train (default: all trainable variables)");
  command->add_option("--global_step", train.global_step,
                      "The name of a variable in which to count the training steps");
  command->option_defaults()->group("OPTIONS");
}

CLI::App* AddTrain(CLI::App& app, Options& options) {
  CLI::App* command = AddSessionCommand(
      app, "train", "Train a graph or model by minimizing a loss over data", options.where);
  AddDataParallelFlag(command, options.where);
  TrainOptions& train = options.train;
  AddList(command, "--data", train.data, "NAME=SOURCE",
          "The training data for a tensor, with one row for each example")
      ->required();
  AddList(command, "--feed", train.feeds, "NAME=SOURCE",
          "A value for a tensor that is the same in every training step");
  command->add_option("--loss", train.loss, "The name of the scalar tensor to minimize")
      ->capture_default_str();
  command
      ->add_option("--criterion", train.criterion,
                   "Add a standard loss, which compares the model's output with a new input "
                   "`labels`: cross_entropy, binary_cross_entropy or mean_squared_error")
      ->check(CLI::IsMember({"cross_entropy", "binary_cross_entropy", "mean_squared_error"}))
      ->excludes("--loss");
  command
      ->add_option(
          "--output", train.output,
          "The tensor that --criterion compares with the labels (default: the model's output)")
      ->type_name("TENSOR")
      ->needs("--criterion");
  AddList(command, "--metric", train.metrics, "TENSOR", "A tensor whose mean to report");
  command->add_option("--batch_size", train.batch_size, "The number of rows in each batch")
      ->check(kCount)
      ->capture_default_str();
  CLI::Option* epochs =
      command->add_option("--epochs", train.epochs, "Passes over the data (default: 1)");
  CLI::Option* steps = command->add_option("--steps", train.steps, "Stop after this many batches");
  command->add_flag("--no_shuffle", train.no_shuffle,
                    "Keep the rows in their order, without shuffling");
  command->add_flag("--drop_remainder", train.drop_remainder,
                    "Skip the last batch of an epoch if it is not full");
  AddList(command, "--save", train.saves, "NAME=FILE", "Write a variable to a .npy or .json file");
  command->add_option("--export", train.export_path, "Write the trained model, as `export` does")
      ->type_name("PATH");
  command
      ->add_option("--log_dir", train.log_dir,
                   "Write TensorBoard logs to this folder in the server's --data_dir")
      ->type_name("DIR");
  AddList(command, "--summary", train.summaries, "TENSOR",
          "A summary tensor to write to --log_dir too");
  command
      ->add_option("--first_step", train.first_step,
                   "The number of steps already taken, when training is resumed")
      ->check(CLI::NonNegativeNumber);
  CLI::Option* targets =
      AddList(command, "--do", train.targets, "NODE",
              "Run this training op of the graph for each batch, in place of an optimizer");
  CLI::Option* evaluate = command
                              ->add_flag("--evaluate", train.evaluate,
                                         "Report the loss and the metrics without training")
                              ->excludes(targets, epochs->check(kCount), steps->check(kCount));
  AddOptimizerFlags(command, train);
  CLI::Option* job =
      command
          ->add_option("--job", train.job,
                       "Train as a background job of this name, which goes on if this command ends")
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
  CLI::App* command = AddSessionCommand(
      app, "vars", "List, print, set or save a session's variables", options.where);
  VarsOptions& vars = options.vars;
  command->add_option("variables", vars.names, "The variables whose values to print");
  command->add_flag("--init", vars.init, "Initialize the named variables, or all if none is named");
  AddList(command, "--set", vars.assignments, "NAME=SOURCE", "Replace a variable's value");
  AddList(command, "--save", vars.saves, "NAME=FILE", "Write a variable to a .npy or .json file");
  AddTableFlags(command, options.where.csv);
  return command;
}

CLI::App* AddGraph(CLI::App& app, Options& options) {
  CLI::App* command =
      AddSessionCommand(app, "graph", "List or describe the nodes of a graph", options.where);
  GraphOptions& graph = options.graph;
  command->add_option("nodes", graph.names, "The nodes to describe in full")
      ->excludes(AddList(command, "--upstream_of", graph.upstream_of, "NODE",
                         "List the nodes that this node depends on"),
                 AddList(command, "--downstream_of", graph.downstream_of, "NODE",
                         "List the nodes that depend on this node"));
  return command;
}

CLI::App* AddDemo(CLI::App& app, DemoOptions& options) {
  CLI::App* demo = app.add_subcommand("demo", "Train an image classifier on the server");
  demo->add_option("--data", options.data,
                   "A folder of MNIST-format files (default: built-in digits)")
      ->type_name("DIR");
  demo->add_option("--steps", options.steps, "Training steps (default: ten epochs, at least 1000)")
      ->check(CLI::Range(1, 1'000'000'000));
  demo->add_option("--seed", options.seed,
                   "The random seed for the first weights and the order of images")
      ->capture_default_str();
  return demo;
}

void AddCredentialFlags(CLI::App& app, client::CredentialFiles& files) {
  app.add_option("--token_file", files.token_file, "A file that has your access token")
      ->type_name("FILE");
  app.add_option("--tls_ca", files.tls_ca,
                 "Connect with TLS, and trust the certificate authorities in this PEM file")
      ->type_name("FILE");
  app.add_option("--tls_cert", files.tls_cert,
                 "Your client certificate for mutual TLS, as a PEM file")
      ->type_name("FILE");
  app.add_option("--tls_key", files.tls_key, "The private key of --tls_cert, as a PEM file")
      ->type_name("FILE");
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
  app.add_option("--target", where.target,
                 "The server's address. Use grpcs://HOST:PORT for TLS, or unix:PATH for a socket")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  app.add_flag("--json", where.json, "Print JSON instead of tables");
  app.set_version_flag("--version", absl::StrCat("tensorweir ", kTensorweirVersion),
                       "Print the version of this command");
  client::CredentialFiles files = client::CredentialFiles::FromEnvironment();
  AddCredentialFlags(app, files);

  CLI::App* ops = app.add_subcommand("ops", "List or describe the ops that the server has");
  ops->add_option("ops", options.names, "The ops to describe in full");
  CLI::App* sessions = app.add_subcommand("sessions", "List, close or keep the open sessions");
  AddList(sessions, "--close", options.sessions.close, "NAME", "Close this session");
  AddList(sessions, "--pin", options.sessions.pin, "NAME",
          "Keep this session open however long it is idle");
  AddList(sessions, "--unpin", options.sessions.unpin, "NAME",
          "Let this pinned session expire again when it is idle");
  AddList(sessions, "--durable", options.sessions.durable, "NAME",
          "Save this session now, and keep it across the server's restarts");
  AddList(sessions, "--transient", options.sessions.transient, "NAME",
          "Stop keeping this session across the server's restarts");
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
  completion->add_option("shell", shell, "The shell to complete in: bash or zsh")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh"}));
  app.footer(
      "`tensorweir COMMAND --help` lists a command's own flags.\n\n"
      "The environment variable TENSORWEIR_TOKEN may hold your token. TENSORWEIR_TOKEN_FILE, "
      "TENSORWEIR_TLS_CA, TENSORWEIR_TLS_CERT and TENSORWEIR_TLS_KEY stand for the flags of those "
      "names.");

  ReadNumbersStrictly(app);
  SetUpHelp(app);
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
