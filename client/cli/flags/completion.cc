#include "client/cli/flags/completion.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"

namespace tensorweir::cli {
namespace {

constexpr char kZshPrologue[] = "autoload -Uz bashcompinit && bashcompinit\n";

// Where no word fits, the shell offers files.
constexpr char kScript[] = R"script(_tensorweir() {
  local word flags='$0' names='$1' typed="$${COMP_WORDS[COMP_CWORD]}"
  for word in "$${COMP_WORDS[@]:1:$$((COMP_CWORD - 1))}"; do
    case $$word in
$2      *) continue ;;
    esac
    names=
    break
  done
  [[ $$typed == -* ]] && names=$$flags
  COMPREPLY=($$(compgen -W "$$names" -- "$$typed"))
}
_tensorweir_server() {
  local typed="$${COMP_WORDS[COMP_CWORD]}"
  COMPREPLY=()
  [[ $$typed == -* ]] || return 0
  local flags="$$("$${COMP_WORDS[0]}" --help 2>/dev/null | sed -nE 's/^  (--[a-z_]+).*/\1/p')"
  COMPREPLY=($$(compgen -W "$$flags" -- "$$typed"))
}
complete -o default -F _tensorweir tensorweir
complete -o default -F _tensorweir_server tensorweir-server
)script";

std::string FlagsOf(const CLI::App& command) {
  std::string flags;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) absl::StrAppend(&flags, " --", name);
  }
  return flags;
}

}  // namespace

std::string CompletionScript(const CLI::App& app, const std::string& shell) {
  std::string names;
  std::string cases;
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    absl::StrAppend(&names, " ", command->get_name());
    absl::StrAppend(&cases, "      ", command->get_name(), ") flags='", FlagsOf(*command),
                    "' ;;\n");
  }
  return absl::StrCat(shell == "zsh" ? kZshPrologue : "",
                      absl::Substitute(kScript, FlagsOf(app), names, cases));
}

}  // namespace tensorweir::cli
