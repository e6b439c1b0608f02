// The flags of `publish`, `models`, `predict`, `top` and `bench`.
#include "client/cli/flags/flags.h"

namespace tensorweir::cli {
namespace {

constexpr double kMaxSeconds = 1e6;
constexpr int kMaxClients = 4096;

CLI::App* AddPublish(CLI::App& app, Options& options) {
  CLI::App* command =
      AddSessionCommand(app, "publish", "Serve a session as a model", options.where);
  PublishOptions& publish = options.publish;
  command->add_option("name", publish.model, "The name under which to serve the model")->required();
  AddList(command, "--output", options.exported.outputs, "[KEY=]TENSOR",
          "An output of the served model");
  AddList(command, "--input", options.exported.inputs, "[KEY=]TENSOR",
          "An input of the served model");
  command->add_option(
      "--signature", options.exported.signature,
      "The name of the signature that has these inputs and outputs (default: serving_default)");
  command->add_flag("--snapshot", publish.snapshot,
                    "Serve the variables as they are now, instead of following further training");
  command
      ->add_option("--version", publish.version,
                   "The version number to serve the model as (default: the next)")
      ->check(kCount);
  AddList(command, "--share_with", publish.shared_with, "TENANT",
          "Another tenant that may call the model");
  AddList(command, "--trainer", publish.trainers, "TENANT",
          "Another tenant that may train adapters on the model, and so read its weights");
  return command;
}

CLI::App* AddPredict(CLI::App& app, Options& options) {
  CLI::App* command = app.add_subcommand("predict", "Call a model that the server serves");
  AddServedFlags(command, options.call)->required();
  RunOptions& run = options.run;
  command->add_option("outputs", run.fetches, "The outputs to print (default: all)");
  AddList(command, "--feed", run.feeds, "NAME=SOURCE", "A value for an input");
  AddTexts(command, "--text", options.call.texts, "TEXT",
           "A text for the model's input `text`. Repeat the flag for more rows");
  AddTexts(command, "--text_pair", options.call.text_pairs, "TEXT",
           "The second text of a pair, for the model's input `text_pair`");
  AddTexts(command, "--image", options.call.images, "FILE", "A picture file for the input `image`");
  AddList(command, "--save", run.saves, "NAME=FILE", "Write an output to a .npy or .json file");
  AddTableFlags(command, options.where.csv);
  return command;
}

CLI::App* AddTop(CLI::App& app, TopOptions& top) {
  CLI::App* command = app.add_subcommand("top", "Show each tenant's load, live");
  command->add_option("--interval", top.interval, "The seconds between updates")
      ->check(CLI::Range(0.01, kMaxSeconds))
      ->capture_default_str();
  command
      ->add_option("--count", top.count,
                   "Stop after this many updates (default: 1, unless on a terminal)")
      ->check(kCount);
  return command;
}

CLI::App* AddBench(CLI::App& app, Options& options) {
  CLI::App* command =
      AddRunCommand(app, "bench", "Measure a model's throughput and latency under load", options);
  BenchOptions& bench = options.bench;
  AddServedFlags(command, options.call)
      ->excludes("--session", "--graph", "--model", "--do", "--precision");
  AddSizeFlags(command, options.call.sizes);
  command
      ->add_option("--precisions", bench.precisions,
                   "Compare the speed, memory and outputs of these precisions with float32's, as "
                   "in bfloat16,int8")
      ->type_name("TYPES")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->needs("--model")
      ->excludes("--session", "--precision");
  command->option_defaults()->always_capture_default();
  command
      ->add_option("--clients", bench.clients,
                   "The number of clients that call at once, each on its own connection")
      ->check(CLI::Range(1, kMaxClients));
  command->add_option("--seconds", bench.seconds, "How many seconds to measure for")
      ->check(CLI::Range(0.01, kMaxSeconds));
  command
      ->add_option("--warmup_seconds", bench.warmup_seconds,
                   "How many seconds to call the model for before measuring")
      ->check(CLI::Range(0.0, kMaxSeconds));
  command
      ->add_option("--pause_ms", bench.pause_ms,
                   "The milliseconds that each client waits after a reply")
      ->check(CLI::Range(0.0, kMaxSeconds));
  return command;
}

}  // namespace

CLI::Option* AddServedFlags(CLI::App* command, CallOptions& call) {
  CLI::Option* served =
      command->add_option("--served", call.served, "The name of a model that the server serves")
          ->type_name("NAME");
  command
      ->add_option("--version", call.version,
                   "The version of the served model to call (default: the latest)")
      ->needs(served)
      ->excludes(command
                     ->add_option("--label", call.label,
                                  "The label of the served model's version to call, such as stable")
                     ->needs(served));
  command->add_option("--signature", call.signature, "The signature of the model to call")
      ->capture_default_str();
  return served;
}

void AddSizeFlags(CLI::App* command, MadeUpSizes& sizes) {
  command
      ->add_option("--rows", sizes.rows,
                   "The number of rows to make up for each input that is not fed")
      ->check(kCount)
      ->capture_default_str();
  command
      ->add_option("--length", sizes.length,
                   "The size of a made-up input's other free axes, such as its sequence length")
      ->check(kCount);
}

void AddServingCommands(CLI::App& app, Options& options, Commands& commands) {
  commands.emplace_back(AddPublish(app, options),
                        [&] { return Publish(options.where, options.exported, options.publish); });
  commands.emplace_back(app.add_subcommand("models", "List or withdraw the served models"),
                        [&] { return ListModels(options.where, options.names); });
  AddList(commands.back().first, "--unpublish", options.names, "NAME", "Stop serving this model");
  commands.emplace_back(AddPredict(app, options),
                        [&] { return Predict(options.where, options.run, options.call); });
  commands.emplace_back(AddTop(app, options.top), [&] { return Top(options.where, options.top); });
  commands.emplace_back(AddBench(app, options), [&] {
    return Bench(options.where, options.run, options.call, options.bench);
  });
}

}  // namespace tensorweir::cli
