// Chooses gRPC's channel arguments, which are the settings that it takes by name.
#pragma once

#include <map>
#include <span>
#include <string>
#include <variant>

#include "absl/status/statusor.h"

namespace tensorweir {

using ChannelArguments = std::map<std::string, std::variant<int, std::string>>;

// Returns the server's defaults, overridden by those that are `given` as NAME=VALUE.
absl::StatusOr<ChannelArguments> ChooseChannelArguments(std::span<const std::string> given,
                                                        int64_t message_bytes);

}  // namespace tensorweir
