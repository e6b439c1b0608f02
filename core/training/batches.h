// The order in which Train visits a data set's rows.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tensorweir {

// Each epoch's order depends only on the seed and on the epoch's number. So any batch can be made
// without those before it, at a cost in proportion to its own size.
class Batches {
 public:
  struct Options {
    int64_t size;
    bool drop_remainder = false;
    bool shuffle = true;
    int64_t seed = 0;
  };

  Batches(int64_t rows, const Options& options);

  int64_t per_epoch() const;
  // Returns the rows of a batch, counted from 0 over all epochs. They last until the next call.
  std::span<const int64_t> At(uint64_t batch);

 private:
  const int64_t rows_;
  const Options options_;
  const int64_t usable_;
  std::vector<int64_t> listed_;  // It holds a small data set's whole epoch, or else one batch.
  uint64_t listed_epoch_ = UINT64_MAX;
};

}  // namespace tensorweir
