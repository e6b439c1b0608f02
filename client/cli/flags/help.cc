#include "client/cli/flags/help.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/spelling.h"
#include "client/cli/formats/elements.h"
#include "client/cli/printable.h"

namespace tensorweir::cli {
namespace {

constexpr char kCommonGroup[] = "Flags of every command";

struct Subject {
  const char* title;
  std::vector<std::string_view> commands;
};

// A command that is in no subject is listed last, under "Other commands".
std::vector<Subject> Subjects() {
  return {
      {"Serve models", {"predict", "models", "publish", "bench"}},
      {"Train and fine-tune", {"finetune", "train", "jobs", "demo"}},
      {"Run graphs", {"run", "vars", "sessions"}},
      {"Model files and checkpoints", {"load", "inspect", "export", "freeze", "save", "restore"}},
      {"Look inside a graph", {"graph", "profile", "debug", "plan", "formula", "draw"}},
      {"Look at the server", {"top", "devices", "ops"}}};
}

class GroupedFormatter final : public CLI::Formatter {
 public:
  GroupedFormatter() {
    label("POSITIONALS", "Arguments");
    label("OPTIONS", "FLAGS");
    label("SUBCOMMAND", "COMMAND");
    label("REQUIRED", "(required)");
  }

  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    std::ostringstream out;
    out << app->get_description()
        << "\n\nUsage: " << absl::StripAsciiWhitespace(make_usage(app, name)) << '\n'
        << make_subcommands(app, mode) << make_positionals(app) << FlagsByGroup(app);
    CLI::detail::streamOutAsParagraph(out, make_footer(app), get_footer_paragraph_width());
    return out.str();
  }

  std::string make_subcommands(const CLI::App* app, CLI::AppFormatMode) const override {
    std::vector<const CLI::App*> rest = app->get_subcommands(nullptr);
    if (rest.empty()) return "";
    std::string text;
    for (const Subject& subject : Subjects()) {
      absl::StrAppend(&text, "\n", subject.title, ":\n");
      for (const std::string_view name : subject.commands) {
        const CLI::App* command = app->get_subcommand(std::string(name));
        text += make_subcommand(command);
        std::erase(rest, command);
      }
    }
    text += "\nOther commands:\n";
    for (const CLI::App* command : rest) text += make_subcommand(command);
    return text;
  }

  // The flags that this one excludes, and its range, are left for the error that needs them.
  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string text = CLI::Formatter::make_option_opts(option);
    const std::string type = option->get_type_name();
    const std::string plain = type.substr(0, type.find(':'));
    const bool has_range = plain == "INT" || plain == "FLOAT" || plain == "TEXT";
    return absl::StrReplaceAll(text.substr(0, text.find(" Excludes:")),
                               {{type, has_range ? plain : type}});
  }

 private:
  // CLI11's make_groups would leave out a group that only the parent has, such as that of --target.
  std::string FlagsByGroup(const CLI::App* app) const {
    std::vector<const CLI::Option*> rest =
        app->get_options([](const CLI::Option* option) { return option->nonpositional(); });
    // The flags that all commands have come last.
    std::ranges::stable_partition(
        rest, [](const CLI::Option* option) { return option->get_group() != kCommonGroup; });
    std::string text;
    while (!rest.empty()) {
      const std::string group = rest.front()->get_group();
      const auto is_in_group = [&](const CLI::Option* flag) { return flag->get_group() == group; };
      text += make_group(group == "OPTIONS" ? "Flags" : group, /*is_positional=*/false,
                         app->get_options([&](const CLI::Option* option) {
                           return option->nonpositional() && is_in_group(option);
                         }));
      std::erase_if(rest, is_in_group);
    }
    return text;
  }
};

// Returns what is wrong with the first word that CLI11 had no place for, or else nothing.
std::string ExplainUnknownWord(const CLI::App& app, const CLI::App& command) {
  const std::vector<std::string> words = app.remaining(/*recurse=*/true);
  if (words.empty() || words[0] == "--") return "";
  if (!words[0].starts_with('-')) {
    if (&command != &app) return absl::StrCat("unexpected argument ", Quote(words[0]));
    return absl::StrCat("there is no command ", Quote(words[0]),
                        DidYouMean(words[0], app.get_subcommands(nullptr), &CLI::App::get_name));
  }
  const std::string flag = words[0].substr(0, words[0].find('='));  // The value may be a secret.
  std::vector<std::string> flags;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  if (std::ranges::count(flags, flag) > 0)
    return absl::StrCat(flag, " must come after the command ", Quote(command.get_name()));
  return absl::StrCat(&command == &app ? "there is" : command.get_name() + " has", " no flag ",
                      Quote(flag), DidYouMean(flag, flags));
}

std::string ExplainFailure(const CLI::App* app, const CLI::Error& error) {
  const std::vector<CLI::App*> parsed = app->get_subcommands();
  // An unknown word comes first, since it is often why a command or a required flag is missing.
  std::string problem = ExplainUnknownWord(*app, parsed.empty() ? *app : *parsed[0]);
  if (problem.empty()) problem = error.what();
  return absl::StrCat("tensorweir: ", Printable(problem), "\nSee `tensorweir ",
                      parsed.empty() ? "" : parsed[0]->get_name() + " ", "--help`.\n");
}

}  // namespace

void SetUpHelp(CLI::App& app) {
  app.failure_message(ExplainFailure);
  const auto formatter = std::make_shared<GroupedFormatter>();
  std::vector<CLI::App*> commands = app.get_subcommands(nullptr);
  commands.push_back(&app);
  for (CLI::App* command : commands) {
    command->formatter(formatter);
    command->get_help_ptr()->group(kCommonGroup)->description("Print this help");
  }
  for (CLI::Option* option : app.get_options()) option->group(kCommonGroup);
}

}  // namespace tensorweir::cli
