#include "server/models/mapped_weights.h"

#include "absl/cleanup/cleanup.h"
#include "base/files/mapped_copy.h"

namespace tensorweir {

absl::Status MapFrozenWeights(Session& session, const StopToken& stop) {
  constexpr int64_t kMinMappedBytes = 256 << 10;
  const absl::Cleanup release = [] { ReleaseIdleBlocks(); };
  for (const auto& [name, variable] : session.state().variables().variables()) {
    const Tensor& value = variable->value();
    if (!variable->is_frozen() || !kPlainTypes.contains(value.dtype()) ||
        value.memory() != nullptr || value.byte_size() < kMinMappedBytes)
      continue;
    RETURN_IF_ERROR(stop.Check());
    ASSIGN_OR_RETURN(std::shared_ptr<const void> mapping, MapCopy(value.bytes()));
    // The pages still count, since any of them may be read, and the file may itself be in memory.
    Charge charge;
    const Account::Overdraft until_replaced;
    RETURN_IF_ERROR(charge.Add(value.byte_size()));
    variable->Assign({value.type(), Buffer::BorrowMapping(std::move(mapping), value.byte_size(),
                                                          std::move(charge))});
  }
  return absl::OkStatus();
}

}  // namespace tensorweir
