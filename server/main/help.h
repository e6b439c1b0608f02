// What the server prints for --help.
#pragma once

#include <span>
#include <string>

namespace tensorweir {

// Says whether any of the arguments asks for help.
bool AsksForHelp(std::span<char* const> arguments);

// Returns every flag with its default and its meaning, grouped by subject.
std::string HelpText();

}  // namespace tensorweir
