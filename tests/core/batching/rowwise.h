// The oracle for a proof of batching: a batch gives what its items give one by one.
#pragma once

#include "core/batching/joining.h"
#include "core/ops/support/dims.h"
#include "core/ops/support/host_tensor.h"
#include "tests/support/harness.h"

namespace tensorweir::test {

// Seeks a proof for as many items as the request has.
inline absl::StatusOr<Batchability> Prove(Session& session, const RunRequest& batch) {
  return ProveBatchable(session, batch, FormOf(batch).items, {});
}

inline void ExpectRowwise(Session& session, const RunRequest& batch, const Batchability& proof) {
  const int64_t items = FormOf(batch).items;
  const std::vector<Tensor> whole = Must(session.Run(batch));
  for (int64_t item = 0; item < items; ++item) {
    RunRequest one = batch;
    for (auto& [name, value] : one.feeds)
      value = Row(value, item).Reshaped(WithSize(value.shape(), 0, 1));
    const std::vector<Tensor> alone = Must(session.Run(one));
    for (size_t i = 0; i < alone.size(); ++i) {
      const int64_t rows = proof.rows_per_item[i];
      ASSERT_EQ(whole[i].shape(),
                rows == 0 ? alone[i].shape() : WithSize(alone[i].shape(), 0, rows * items));
      const Tensor part = Piece(whole[i], rows == 0 ? 0 : item * alone[i].size(), alone[i].shape());
      EXPECT_TRUE(AreClose(ValuesOf(part), ValuesOf(alone[i]), 1e-5));
    }
  }
}

}  // namespace tensorweir::test
