#pragma once

#include "core/ops/support/op.h"

namespace tensorweir {

// Makes the first output, of type Result, from each string of the first input.
template <typename Result>
absl::Status MapStrings(HostCall& call,
                        absl::FunctionRef<absl::StatusOr<Result>(const std::string&)> convert) {
  ASSIGN_OR_RETURN(Tensor result, call.Allocate(call.tensor(0).shape()));
  auto next = result.mutable_elements<Result>().begin();
  for (const std::string& text : call.tensor(0).elements<std::string>()) {
    ASSIGN_OR_RETURN(*next++, convert(text));
  }
  return absl::OkStatus();
}

// Declares NAME(input: string) -> (output: string), which applies `convert` to each element.
inline OpDef& StringMap(OpRegistry& ops, const std::string& name,
                        absl::StatusOr<std::string> (*convert)(const HostCall& call,
                                                               const std::string& text)) {
  return ops.Add(name + "(input: string) -> (output: string)")
      .Shape(SameAsInput)
      .Lower(OnHost([convert](HostCall& call) {
        return MapStrings<std::string>(
            call, [&](const std::string& text) { return convert(call, text); });
      }));
}

// Text lives outside a tensor's buffer, so an op that multiplies it has to check its size itself.
inline absl::Status CheckTextSize(int64_t bytes) {
  constexpr int64_t kMaxBytes = INT32_MAX;  // No reply can carry more.
  return bytes <= kMaxBytes ? absl::OkStatus()
                            : ResourceExhausted("would make ", bytes,
                                                " bytes of text, and the limit is ", kMaxBytes);
}

}  // namespace tensorweir
