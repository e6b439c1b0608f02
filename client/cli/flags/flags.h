// The flags of the subcommands, and what several of them share.
#pragma once

#include <functional>

#include "CLI/CLI.hpp"
#include "client/cli/commands.h"

namespace tensorweir::cli {

// Holds what the flags fill in.
struct Options {
  WorkspaceOptions where{{.target = "127.0.0.1:8500"}};
  Strings names;
  RunOptions run;
  CallOptions call;
  TrainOptions train;
  FineTuneOptions fine_tune;
  JobsOptions jobs;
  VarsOptions vars;
  GraphOptions graph;
  DemoOptions demo;
  SaveOptions save;
  RestoreOptions restore;
  ExportOptions exported;
  ProfileOptions profile;
  DebugOptions debug;
  FormulaOptions formula;
  DrawOptions draw;
  SessionsOptions sessions;
  PublishOptions publish;
  TopOptions top;
  BenchOptions bench;
};

// Pairs each subcommand with what it does.
using Commands = std::vector<std::pair<CLI::App*, std::function<absl::Status()>>>;

void AddModelCommands(CLI::App& app, Options& options, Commands& commands);
void AddInspectionCommands(CLI::App& app, Options& options, Commands& commands);
void AddJobCommands(CLI::App& app, Options& options, Commands& commands);
void AddServingCommands(CLI::App& app, Options& options, Commands& commands);

inline const CLI::Validator kCount = CLI::Range(int64_t{1}, int64_t{1} << 50).description("");

// Adds a flag that may be repeated, with one value each time. CLI11 would otherwise take the words
// after it too, and split a value that is in brackets.
inline CLI::Option* AddList(CLI::App* command, const char* flag, Strings& values, const char* type,
                            const char* help) {
  return command->add_option(flag, values, help)->type_name(type)->allow_extra_args(false);
}

// Unlike AddList, this takes "[a, b]" for one value.
inline CLI::Option* AddTexts(CLI::App* command, const char* flag, Strings& texts, const char* type,
                             const char* help) {
  return command
      ->add_option_function<std::string>(
          flag, [&](const std::string& text) { texts.push_back(text); }, help)
      ->type_name(type)
      ->trigger_on_parse();
}

// Adds a subcommand that works on a session, which it may open from a file.
CLI::App* AddSessionCommand(CLI::App& app, const char* name, const char* help,
                            WorkspaceOptions& where);
// Adds a session's subcommand that also takes fetches, feeds and targets.
CLI::App* AddRunCommand(CLI::App& app, const char* name, const char* help, Options& options);
// Adds --served, which it returns, and the flags that choose a version of that model.
CLI::Option* AddServedFlags(CLI::App* command, CallOptions& call);
// Adds the flags for the sizes of inputs that are made up.
void AddSizeFlags(CLI::App* command, MadeUpSizes& sizes);
void AddTableFlags(CLI::App* command, csv::Options& csv);

// Has every numeric flag of the command and its subcommands take decimal numbers alone. CLI11 would
// read 0,25 as 25, 010 as 8 and an empty value as 0.
void ReadNumbersStrictly(CLI::App& app);

void AddDataParallelFlag(CLI::App* command, WorkspaceOptions& where);
void AddPrecisionFlag(CLI::App* command, WorkspaceOptions& where);

}  // namespace tensorweir::cli
