// Helpers for the ops that work on each string of a tensor separately.
#pragma once

#include "core/ops/support/op.h"
#include "core/ops/support/pacer.h"
#include "kernels/ir/text_allowance.h"

namespace tensorweir {

// Makes the first output, of type Result, from each string of the first input.
template <typename Result>
absl::Status MapStrings(HostCall& call,
                        absl::FunctionRef<absl::StatusOr<Result>(const std::string&)> convert) {
  ASSIGN_OR_RETURN(Tensor result, call.Allocate(call.tensor(0).shape()));
  auto next = result.mutable_elements<Result>().begin();
  for (const std::string& text : call.tensor(0).elements<std::string>()) {
    Pacer::Count(Pacer::kLookup + std::ssize(text));
    ASSIGN_OR_RETURN(*next, convert(text));
    if constexpr (std::is_same_v<Result, std::string>) {
      if (!ir::TextAllowance::Spend(std::ssize(*next))) break;
    }
    ++next;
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

}  // namespace tensorweir
