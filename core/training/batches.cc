#include "core/training/batches.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "absl/numeric/int128.h"
#include "kernels/ir/layout.h"

namespace tensorweir {
namespace {

// Up to this many rows, shuffling a whole epoch takes under a millisecond, and less for each row
// than Permute does.
constexpr int64_t kMaxListedRows = 1 << 16;

// Larger pools would save little more padding, and would put the same rows together in each epoch.
constexpr int64_t kBatchesPerPool = 50;

// Returns number `index` of SplitMix64's stream for `key`. The library's generators cannot jump,
// and its shuffle may differ between versions.
uint64_t Draw(uint64_t key, uint64_t index) {
  uint64_t x = key + (index + 1) * 0x9E3779B97F4A7C15;
  x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
  x = (x ^ x >> 27) * 0x94D049BB133111EB;
  return x ^ x >> 31;
}

// This is the Fisher-Yates shuffle.
void Shuffle(uint64_t key, std::span<int64_t> rows) {
  for (size_t i = 1; i < rows.size(); ++i)
    std::swap(rows[i], rows[absl::Uint128High64(absl::uint128(Draw(key, i)) * (i + 1))]);
}

// Returns the row at `position` in a pseudorandom permutation of [0, rows). A Feistel network
// permutes the next power of two, and is applied again until the result is in range.
int64_t Permute(uint64_t key, uint64_t rows, uint64_t position) {
  constexpr uint64_t kRounds = 4;
  const int bits = std::bit_width(rows - 1);
  const int low_bits = bits / 2;
  const uint64_t low_mask = (uint64_t{1} << low_bits) - 1;
  do {
    for (uint64_t round = 0; round < kRounds; ++round) {
      const uint64_t high = position >> low_bits;
      const uint64_t low = (position ^ Draw(key, high * kRounds + round)) & low_mask;
      position = low << (bits - low_bits) | high;
    }
  } while (position >= rows);
  return static_cast<int64_t>(position);
}

}  // namespace

Batches::Batches(int64_t rows, const Options& options)
    : rows_(rows),
      options_(options),
      usable_(options.drop_remainder ? rows / options.size * options.size : rows) {}

int64_t Batches::per_epoch() const { return CeilDiv(usable_, options_.size); }

std::span<const int64_t> Batches::At(uint64_t batch) {
  const uint64_t epoch = batch / per_epoch();
  const int64_t first = static_cast<int64_t>(batch % per_epoch()) * options_.size;
  const int64_t count = std::min(options_.size, usable_ - first);
  const uint64_t key = Draw(Draw(options_.seed, 0), epoch);
  if (options_.shuffle && rows_ <= kMaxListedRows) {
    if (std::exchange(listed_epoch_, epoch) != epoch) {
      listed_.resize(rows_);
      std::iota(listed_.begin(), listed_.end(), 0);
      Shuffle(key, listed_);
    }
    return std::span(listed_).subspan(first, count);
  }
  listed_.resize(count);
  for (int64_t i = 0; i < count; ++i)
    listed_[i] = options_.shuffle ? Permute(key, rows_, first + i) : first + i;
  return listed_;
}

GroupedBatches::GroupedBatches(std::span<const int64_t> rows, std::span<const int64_t> lengths,
                               const Batches::Options& options)
    : rows_(rows),
      lengths_(lengths),
      options_(options),
      per_epoch_(Batches(std::ssize(rows), options).per_epoch()),
      per_pool_(lengths.empty() ? 1 : std::clamp<int64_t>(per_epoch_, 1, kBatchesPerPool)),
      pools_(std::ssize(rows), {options.size * per_pool_, false, options.shuffle, options.seed}) {}

std::span<const int64_t> GroupedBatches::At(uint64_t batch) {
  const auto position = static_cast<int64_t>(batch % per_epoch_);
  const int64_t first = position / per_pool_ * per_pool_;
  const int64_t count = std::min(per_pool_, per_epoch_ - first);
  const uint64_t number = batch / per_epoch_ * pools_.per_epoch() + position / per_pool_;
  if (std::exchange(pool_number_, number) != number) {
    const std::span<const int64_t> places = pools_.At(number);
    pool_.resize(std::min(std::ssize(places), count * options_.size));
    for (size_t i = 0; i < pool_.size(); ++i) pool_[i] = rows_[places[i]];
    if (!lengths_.empty())
      std::ranges::stable_sort(pool_, std::greater(), [&](int64_t row) { return lengths_[row]; });
  }
  const int64_t chosen =
      options_.shuffle && count > 1
          ? Permute(Draw(Draw(options_.seed, 1), number), count, position - first)
          : position - first;
  const std::span<const int64_t> rest = std::span(pool_).subspan(chosen * options_.size);
  return rest.first(std::min(std::ssize(rest), options_.size));
}

void HoldOut(int64_t held_out, int64_t seed, std::span<int64_t> rows) {
  std::iota(rows.begin(), rows.end(), 0);
  if (held_out == 0) return;
  Shuffle(Draw(seed, 2), rows);
  std::ranges::sort(rows.first(held_out));
  std::ranges::sort(rows.subspan(held_out));
}

}  // namespace tensorweir
