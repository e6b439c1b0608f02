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

// Makes batches of some of a data set's rows, and puts rows of like length together so that few
// are padded. It sorts each pool of some dozens of batches, and visits a pool's batches in a random
// order. Without lengths it has the order of Batches.
class GroupedBatches {
 public:
  // `lengths` is empty, or has one for each row of the data set. Both spans must outlive this.
  GroupedBatches(std::span<const int64_t> rows, std::span<const int64_t> lengths,
                 const Batches::Options& options);

  int64_t per_epoch() const { return per_epoch_; }
  std::span<const int64_t> At(uint64_t batch);

 private:
  const std::span<const int64_t> rows_;
  const std::span<const int64_t> lengths_;
  const Batches::Options options_;
  const int64_t per_epoch_;
  const int64_t per_pool_;
  Batches pools_;
  std::vector<int64_t> pool_;
  uint64_t pool_number_ = UINT64_MAX;
};

// Fills `rows` with 0, 1, 2 and so on, of which the first `held_out` are then a random choice by
// the seed. Both parts are in rising order.
void HoldOut(int64_t held_out, int64_t seed, std::span<int64_t> rows);

}  // namespace tensorweir
