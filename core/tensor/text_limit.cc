#include "core/tensor/text_limit.h"

#include <algorithm>

#include "base/account.h"
#include "base/errors.h"
#include "base/limits.h"
#include "kernels/ir/text_allowance.h"

namespace tensorweir {
namespace {

constexpr int64_t kMaxBytes = INT32_MAX;  // No reply can carry more.

}  // namespace

absl::Status CheckTextSize(int64_t bytes) {
  const int64_t most = std::min(limits.tensor_bytes, kMaxBytes);
  if (bytes <= most) return Charge().Add(bytes);
  return ResourceExhausted("would make ", bytes, " bytes of text, and the limit is ", most,
                           most < kMaxBytes ? " (--max_tensor_mb)" : "");
}

absl::Status WithinTextLimit(absl::FunctionRef<absl::Status()> work) {
  const Account& account = Account::Current();
  const int64_t room = account.limits.host_bytes - account.used(Quota::kHost);
  const int64_t allowed = std::clamp<int64_t>(room, 0, std::min(limits.tensor_bytes, kMaxBytes));
  const ir::TextAllowance allowance(allowed);
  absl::Status status = work();
  if (allowance.wanted() <= allowed) return status;
  RETURN_IF_ERROR(CheckTextSize(allowance.wanted()));
  return ResourceExhausted("had no room for ", allowance.wanted(),
                           " bytes of text when it began (host_memory_mb)");
}

}  // namespace tensorweir
