// What the command prints for --help, and for a command line that it cannot parse.
#pragma once

#include "CLI/CLI.hpp"

namespace tensorweir::cli {

// Groups the help by subject, and has errors suggest the nearest command or flag. Call this once
// `app` has all its subcommands.
void SetUpHelp(CLI::App& app);

}  // namespace tensorweir::cli
