// Builders for statuses. Each joins its arguments as absl::StrCat does.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/status_macros.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace tensorweir {

absl::Status InvalidArgument(const auto&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}
absl::Status NotFound(const auto&... parts) { return absl::NotFoundError(absl::StrCat(parts...)); }
absl::Status FailedPrecondition(const auto&... parts) {
  return absl::FailedPreconditionError(absl::StrCat(parts...));
}
absl::Status ResourceExhausted(const auto&... parts) {
  return absl::ResourceExhaustedError(absl::StrCat(parts...));
}
// This RESOURCE_EXHAUSTED is marked, so that the server can add what the caller might free.
absl::Status OutOfMemoryError(std::string_view message);
absl::Status OutOfMemory(const auto&... parts) { return OutOfMemoryError(absl::StrCat(parts...)); }
bool IsOutOfMemory(const absl::Status& status);
absl::Status Unimplemented(const auto&... parts) {
  return absl::UnimplementedError(absl::StrCat(parts...));
}

// Returns a client's text in quotes, cut if long, and escaped so that it cannot break a log line.
std::string Quote(std::string_view text);

// Returns `text` if it is UTF-8, as a protobuf string must be, and otherwise escapes its bytes.
std::string AsText(std::string_view text);

// Returns `status` with another message, and the same code and payloads.
absl::Status WithMessage(const absl::Status& status, std::string_view message);

// Returns `status` with "context: " before its message.
absl::Status WithContext(const absl::Status& status, std::string_view context);

// Returns `status` with the node's name and op before its message, and keeps the name for
// FailedNodeOf. A status that already names a node is returned as it is.
absl::Status WithNodeContext(const absl::Status& status, std::string_view name,
                             std::string_view op);
std::optional<std::string> FailedNodeOf(const absl::Status& status);

}  // namespace tensorweir
