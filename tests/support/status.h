// Assertions and matchers for absl::Status and absl::StatusOr.
#pragma once

#include <stdexcept>
#include <string>

#include "absl/status/statusor.h"
#include "gmock/gmock.h"

namespace tensorweir::test {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// An error ends the test case, with its message.
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}
template <typename T>
T Must(absl::StatusOr<T> result) {
  Must(result.status());
  return *std::move(result);
}

MATCHER_P2(Fails, code, text, "") {
  const absl::Status& status = StatusOf(arg);
  *result_listener << status;
  return status.code() == code && status.message().find(text) != std::string::npos;
}

inline auto IsInvalid(const std::string& text) {
  return Fails(absl::StatusCode::kInvalidArgument, text);
}

}  // namespace tensorweir::test
