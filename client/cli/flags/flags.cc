#include "client/cli/flags/flags.h"

#include <cmath>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "client/cli/formats/elements.h"

namespace tensorweir::cli {
namespace {

void AddMatchingFlags(CLI::App* command, RestoreOptions& restore) {
  command->add_flag("--allow_missing", restore.allow_missing,
                    "Skip the variables that the checkpoint lacks, instead of failing");
  AddList(command, "--key", restore.keys, "VARIABLE=KEY",
          "Read a variable from the checkpoint's entry of another name");
}

// The numbers are those of an enum in models.proto.
void AddFormatFlag(CLI::App* command, int& format, const std::map<std::string, int>& formats) {
  std::string names;
  for (const auto& [name, number] : formats) names += (names.empty() ? "" : ", ") + name;
  command
      ->add_option("--format", format,
                   "The file format: " + names + " (default: by the end of the path)")
      ->type_name("FORMAT")
      ->transform(CLI::CheckedTransformer(formats, CLI::ignore_case).description(""));
}

CLI::App* AddSourceCommand(CLI::App& app, const char* name, const char* help,
                           WorkspaceOptions& where) {
  CLI::App* command = app.add_subcommand(name, help);
  command
      ->add_option("model", where.model.path,
                   "A model's file or folder, such as ONNX, Hugging Face or a SavedModel")
      ->type_name("PATH");
  command->add_option("--session", where.session, "The session's name")->type_name("NAME");
  command
      ->add_option("--checkpoint", where.model.restore.path,
                   "A checkpoint to read in place of the model's own weights")
      ->type_name("PATH");
  AddList(command, "--tag", where.model.tags, "TAG",
          "A tag that chooses among a SavedModel's graphs");
  command->add_flag("--on_server", where.on_server,
                    "Take the paths as files in the server's --data_dir, not on this machine");
  return command;
}

CLI::App* AddLoad(CLI::App& app, WorkspaceOptions& where) {
  CLI::App* command =
      AddSourceCommand(app, "load", "Open a model as a session on the server", where);
  command->get_option("model")->required();
  command->add_flag("--allow_unknown_ops", where.model.allow_unknown_ops,
                    "Load a model that has unknown ops, and fail only the runs that need them");
  command->add_flag("--durable", where.model.durable,
                    "Keep the session across the server's restarts");
  AddDataParallelFlag(command, where);
  AddPrecisionFlag(command, where);
  command->add_option("--seed", where.seed, "The seed for the session's random ops");
  AddMatchingFlags(command, where.model.restore);
  command
      ->add_option("--base", where.model.base,
                   "Load the folder as a LoRA adapter on this served model")
      ->type_name("NAME")
      ->excludes("--checkpoint", "--data_parallel", "--tag");
  return command;
}

CLI::App* AddExport(CLI::App& app, const char* name, const char* help, Options& options) {
  CLI::App* command = AddSessionCommand(app, name, help, options.where);
  ExportOptions& exported = options.exported;
  command
      ->add_option(
          "path", exported.path,
          "Where to write: a .pb, .pbtxt, .json, .safetensors or .onnx file, or a model's folder")
      ->type_name("PATH")
      ->required();
  AddList(command, "--output", exported.outputs, "[KEY=]TENSOR",
          "An output of the exported model. Nodes that no output needs are left out");
  AddList(command, "--input", exported.inputs, "[KEY=]TENSOR", "An input of the exported model");
  command
      ->add_option(
          "--signature", exported.signature,
          "The name of the signature that has these inputs and outputs (default: serving_default)")
      ->type_name("NAME");
  AddList(command, "--tag", exported.tags, "TAG",
          "A tag for the graph of an exported SavedModel (default: serve)");
  AddFormatFlag(command, exported.format,
                {{"saved_model", 1},
                 {"binary", 2},
                 {"text", 3},
                 {"json", 4},
                 {"safetensors", 5},
                 {"bundle", 6},
                 {"tensor_stream", 7},
                 {"onnx", 8},
                 {"huggingface", 9},
                 {"peft", 10}});
  command->add_flag("--merge", exported.merge,
                    "Write an adapter's base model, with the adapter added to its weights");
  command->add_flag("--on_server", options.where.on_server,
                    "Take the paths as files in the server's --data_dir, not on this machine");
  return command;
}

CLI::App* AddCheckpointCommand(CLI::App& app, const char* name, const char* help,
                               WorkspaceOptions& where, std::string& path, Strings& variables) {
  CLI::App* command = app.add_subcommand(name, help);
  command->add_option("path", path, "The checkpoint's path in the server's --data_dir")
      ->type_name("PATH")
      ->required();
  command->add_option("--session", where.session, "The name of a session on the server")
      ->type_name("NAME")
      ->required();
  AddList(command, "--variable", variables, "NAME", "A variable to include (default: all)");
  return command;
}

CLI::App* AddSave(CLI::App& app, Options& options) {
  SaveOptions& save = options.save;
  CLI::App* command =
      AddCheckpointCommand(app, "save", "Write a session's variables to a checkpoint on the server",
                           options.where, save.path, save.variables);
  AddFormatFlag(command, save.format, {{"bundle", 1}, {"safetensors", 2}, {"tensor_stream", 3}});
  command->add_option("--step", save.step, "A step number to append to the checkpoint's path")
      ->excludes(command
                     ->add_option("--global_step", save.global_step,
                                  "A variable whose value is the step number to append to the path")
                     ->type_name("NAME"));
  command
      ->add_option("--keep", save.keep,
                   "Keep only this many numbered checkpoints, and remove the older ones")
      ->check(kCount);
  return command;
}

CLI::App* AddProfile(CLI::App& app, Options& options) {
  CLI::App* command = AddRunCommand(app, "profile", "Time each node of a run", options);
  CLI::Option* served = AddServedFlags(command, options.call);
  served->excludes("--session", "--graph", "--model", "--do");
  AddSizeFlags(command, options.call.sizes);
  for (const char* flag : {"--signature", "--rows", "--length"})
    command->get_option(flag)->needs(served);
  ProfileOptions& profile = options.profile;
  command
      ->add_option("--warmup_runs", profile.warmup_runs,
                   "The number of untimed runs before the timed run")
      ->check(CLI::NonNegativeNumber);
  command->add_option("--top", profile.top, "How many of the slowest nodes to list")
      ->check(kCount)
      ->capture_default_str();
  command
      ->add_option("--chrome_trace", profile.chrome_trace,
                   "Write a timeline as JSON, for Perfetto or chrome://tracing")
      ->type_name("FILE");
  command
      ->add_option("--step_stats", profile.step_stats,
                   "Write the timings as TensorFlow's StepStats message")
      ->type_name("FILE");
  return command;
}

CLI::App* AddDebug(CLI::App& app, Options& options) {
  CLI::App* command = AddRunCommand(app, "debug", "Show the values inside a run", options);
  DebugOptions& debug = options.debug;
  AddList(command, "--watch", debug.watch, "NODE", "Show this node's outputs");
  command->add_flag("--user", debug.user,
                    "Show the outputs of every node that a client added (the default)");
  command->add_flag("--internal", debug.internal,
                    "Show the outputs of every node that the server added, such as gradients");
  AddList(command, "--break", debug.breakpoints, "NODE",
          "Show this node's inputs and outputs, and pause after it");
  command->add_flag("--check_numerics", debug.check_numerics, "Stop at the first NaN or infinity");
  command
      ->add_option("--max_elements", debug.max_elements,
                   "The most elements to print of each tensor")
      ->check(kCount)
      ->capture_default_str();
  return command;
}

CLI::App* AddFormula(CLI::App& app, Options& options) {
  CLI::App* command =
      AddSessionCommand(app, "formula", "Write a tensor as a formula", options.where);
  command->add_option("tensor", options.formula.tensor, "The tensor to write as a formula")
      ->required();
  command
      ->add_option("--depth", options.formula.depth,
                   "How many ops to follow back from the tensor (default: 8)")
      ->check(kCount);
  command->add_flag("--names_only", options.formula.names_only,
                    "Write constants by their names, not their values");
  return command;
}

CLI::App* AddDraw(CLI::App& app, Options& options) {
  CLI::App* command =
      AddSessionCommand(app, "draw", "Write the graph as DOT or GraphML", options.where);
  DrawOptions& draw = options.draw;
  command->add_option("nodes", draw.nodes,
                      "Draw only these nodes and the nodes that they depend on");
  command
      ->add_option("--to", draw.output,
                   "The .dot or .graphml file to write (default: standard output)")
      ->type_name("FILE");
  command->add_flag("--graphml", draw.graphml, "Write GraphML, for yEd, instead of DOT");
  AddList(command, "--feed", draw.feeds, "NAME=SOURCE", "A value for a tensor")
      ->needs(command->add_flag("--values", draw.values, "Run the nodes, and show their values"));
  AddTableFlags(command, options.where.csv);
  return command;
}

// Rewrites the text so that CLI11 has only one way to read it. Returns why it cannot, if it cannot.
std::string NormalizeNumber(std::string& text, bool is_whole) {
  if (absl::StrContains(text, ',')) {
    return absl::StrCat(Quote(text), " has a comma; write ",
                        is_whole ? "digits alone, as in 1000" : "a decimal point, as in 0.25");
  }
  const std::string plain = absl::StrReplaceAll(text, {{"_", ""}});
  if (is_whole) {
    const std::optional<std::string> digits = WholeNumber(plain);
    if (!digits) return Quote(text) + " is not a whole number";
    text = *digits;
  } else {
    double number = 0;
    if (!absl::SimpleAtod(plain, &number) || !std::isfinite(number))
      return Quote(text) + " is not a finite number";
    text = ValueText(number);
  }
  return "";
}

}  // namespace

void ReadNumbersStrictly(CLI::App& app) {
  for (CLI::Option* flag : app.get_options()) {
    const std::string type = flag->get_type_name().substr(0, flag->get_type_name().find(':'));
    if (type != "FLOAT" && type != "INT" && type != "UINT") continue;
    const auto normalize = [is_whole = type != "FLOAT"](std::string& text) {
      return NormalizeNumber(text, is_whole);
    };
    flag->transform(CLI::Validator(normalize, ""));
  }
  for (CLI::App* command : app.get_subcommands({})) ReadNumbersStrictly(*command);
}

void AddDataParallelFlag(CLI::App* command, WorkspaceOptions& where) {
  command->add_flag(
      "--data_parallel", where.model.data_parallel,
      "Have a new session train on all ranks of a server that was started with --mpi");
}

void AddPrecisionFlag(CLI::App* command, WorkspaceOptions& where) {
  command
      ->add_option("--precision", where.model.precision,
                   "The precision of a new session's matrix products: float32, bfloat16 or int8 "
                   "(default: the server's)")
      ->type_name("TYPE");
}

CLI::App* AddSessionCommand(CLI::App& app, const char* name, const char* help,
                            WorkspaceOptions& where) {
  CLI::App* command = app.add_subcommand(name, help);
  command->option_defaults()->group("Which session or model");
  command->add_option("--session", where.session, "The name of a session on the server")
      ->type_name("NAME");
  command
      ->add_option(
          "--graph", where.graph,
          "Open a session from this GraphDef in JSON. It stays open only if --session names it")
      ->type_name("FILE");
  command
      ->add_option(
          "--model", where.model.path,
          "Open a session from this model file or folder. It stays open only if --session names it")
      ->type_name("PATH")
      ->excludes("--graph");
  command
      ->add_option("--checkpoint", where.model.restore.path,
                   "A checkpoint to read in place of the weights of --model")
      ->type_name("PATH")
      ->needs("--model");
  command->add_option("--seed", where.seed,
                      "The seed for a new session's random ops, and for shuffling");
  AddPrecisionFlag(command, where);
  command->option_defaults()->group("OPTIONS");
  return command;
}

void AddTableFlags(CLI::App* command, csv::Options& csv) {
  const auto add = [&](const char* flag, auto& setting, bool value, const char* help) {
    return command->add_flag_callback(
                      flag, [&setting, value] { setting = value; }, help)
        ->group("Reading CSV files");
  };
  add("--header", csv.header, true, "Read a table's first row as the names of its columns")
      ->excludes(add("--no_header", csv.header, false, "Read a table's first row as data"));
  add("--decimal_comma", csv.decimal_comma, true,
      "Read a comma as the decimal mark, so that 1,234 is a little over one")
      ->excludes(add("--decimal_point", csv.decimal_comma, false,
                     "Read a point as the decimal mark, so that 1,234 is over a thousand"));
  add("--skip_empty_rows", csv.skip_empty_rows, true,
      "Skip empty rows, instead of reading them as missing values");
  const std::map<std::string, char> delimiters = {{",", ','},     {";", ';'},
                                                  {"|", '|'},     {"tab", '\t'},
                                                  {"space", ' '}, {"none", csv::kNoDelimiter}};
  command
      ->add_option_function<std::string>(
          "--delimiter",
          [&csv, delimiters](const std::string& name) { csv.delimiter = delimiters.at(name); },
          "What separates a table's cells: , ; | tab, space or none")
      ->check(CLI::IsMember(delimiters).description(""))
      ->group("Reading CSV files");
  command->footer(
      "A SOURCE is a value in JSON, a .npy, CSV or JSON file, or FILE:COLUMNS. COLUMNS are names, "
      "numbers from 1 and ranges, as in data.csv:age,3..7. A file without NAME= gives each "
      "placeholder the column of its name.");
}

CLI::App* AddRunCommand(CLI::App& app, const char* name, const char* help, Options& options) {
  CLI::App* command = AddSessionCommand(app, name, help, options.where);
  RunOptions& run = options.run;
  command->add_option("tensors", run.fetches,
                      "The tensors to compute (default: a --model's outputs)");
  AddList(command, "--feed", run.feeds, "NAME=SOURCE", "A value for a tensor");
  AddList(command, "--do", run.targets, "NODE",
          "A node to run for its effect, such as an assignment");
  AddTableFlags(command, options.where.csv);
  return command;
}

void AddModelCommands(CLI::App& app, Options& options, Commands& commands) {
  WorkspaceOptions& where = options.where;
  RestoreOptions& restore = options.restore;
  commands.emplace_back(AddLoad(app, where), [&] { return Load(where); });
  commands.emplace_back(
      AddSourceCommand(app, "inspect", "Show a model's signatures, variables and missing ops",
                       where),
      [&] { return Inspect(where); });
  commands.emplace_back(AddSave(app, options), [&] { return Save(where, options.save); });
  commands.emplace_back(
      AddCheckpointCommand(app, "restore",
                           "Read a session's variables from a checkpoint on the server", where,
                           restore.path, restore.variables),
      [&] { return Restore(where, restore); });
  AddMatchingFlags(commands.back().first, restore);
  commands.emplace_back(
      AddExport(app, "export", "Write a model or its variables to files", options),
      [&] { return Export(where, options.exported); });
  commands.emplace_back(
      AddExport(app, "freeze", "Write a model whose variables are turned into constants", options),
      [&] {
        options.exported.freeze = true;
        return Export(where, options.exported);
      });
}

void AddInspectionCommands(CLI::App& app, Options& options, Commands& commands) {
  WorkspaceOptions& where = options.where;
  commands.emplace_back(AddProfile(app, options),
                        [&] { return Profile(where, options.run, options.call, options.profile); });
  commands.emplace_back(AddDebug(app, options),
                        [&] { return Debug(where, options.run, options.debug); });
  commands.emplace_back(
      AddRunCommand(app, "plan", "Show the compiled plan of a run, without running it", options),
      [&] { return ShowPlan(where, options.run); });
  commands.emplace_back(AddFormula(app, options),
                        [&] { return ShowFormula(where, options.formula); });
  commands.emplace_back(AddDraw(app, options), [&] { return Draw(where, options.draw); });
}

}  // namespace tensorweir::cli
