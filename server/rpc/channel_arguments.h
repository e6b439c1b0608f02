// The settings that gRPC takes by name.
#pragma once

#include <map>
#include <span>
#include <string>
#include <variant>

#include "absl/status/statusor.h"

namespace tensorweir {

using ChannelArguments = std::map<std::string, std::variant<int, std::string>>;

// The server's own, and in their place any that are `given` as NAME=VALUE.
absl::StatusOr<ChannelArguments> ChooseChannelArguments(std::span<const std::string> given,
                                                        int64_t message_bytes);

}  // namespace tensorweir
