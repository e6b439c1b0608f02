// Tab completion for shells.
#pragma once

#include <string>

#include "CLI/CLI.hpp"

namespace tensorweir::cli {

// Returns a script that completes the subcommands and flags of `app`, and those of the server.
// `shell` is "bash" or "zsh".
std::string CompletionScript(const CLI::App& app, const std::string& shell);

}  // namespace tensorweir::cli
