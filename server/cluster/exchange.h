// Keeps the ranks of an MPI job in step, runs their collective ops, and spreads news of a failure.
#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "base/mutex.h"
#include "base/stop_token.h"
#include "server/cluster/mpi.h"

namespace tensorweir {

// A round is a step command from rank 0, any number of collective ops, and an end at which every
// rank learns how it went. One thread at a time takes a rank through it.
//
// MPI cannot take an operation back, and a rank that has failed does not know which ones the others
// will start. So before each, all ranks say what they are about to do. Unless they agree, none does
// it, and they go to the end.
class Exchange final : public Group {
 public:
  using Blocks = std::vector<std::shared_ptr<Buffer>>;

  // After `timeout` of waiting the round fails, and after as long again the job does.
  Exchange(Mpi& mpi, std::chrono::seconds timeout);

  // Begins a round on rank 0, by broadcasting these blocks. With none, it ends the job.
  absl::Status Send(std::span<const std::string_view> blocks, const StopToken& caller);
  // Waits on another rank for the blocks of Send. A block for which there was no memory is null.
  absl::StatusOr<Blocks> Receive(std::vector<int64_t>& sizes);
  // Makes this the group of the runs in `work`, which gets a token that tells of any rank's
  // failure.
  absl::Status Within(double share, absl::FunctionRef<absl::Status(const StopToken&)> work);
  // Ends the round, and returns its first failure on any rank. Otherwise `terms` become their sums
  // over all ranks.
  absl::Status End(const absl::Status& own, std::span<double> terms);

  // Makes waits in a round time out after a moment. Any thread may call it once the job is told to
  // stop, as it is when a rank has died.
  void ShortenWaits() { has_short_waits_ = true; }
  // Returns an error once the ranks cannot go on together.
  absl::Status status();

  Place place() const override { return {rank_, ranks_, share_}; }
  void Start(const std::shared_ptr<Merging>& merging, bool overlaps) override;
  void Await() override;

 private:
  class Wait;
  struct Intent {
    enum Kind : int64_t { kMerges, kHasFinished, kHasFailed };
    Kind kind;
    uint64_t signature = 0;  // This is a hash of what is merged, and how.
    int64_t rows = 0;        // The rank gives this many rows to a gather.
  };
  struct Queued {
    std::shared_ptr<Merging> merging;
    Account* payer;
  };

  void RunHelper(const std::stop_token& stop);
  void Begin(const StopToken& caller) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mpi_mutex_);
  void RunQueued() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mpi_mutex_);
  absl::Status RunCollective(Merging& merging) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mpi_mutex_);
  absl::Status RunGather(Merging& merging, const Intent& intent)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mpi_mutex_);
  // Exchanges intents with all ranks, and fails unless they mean to do the same.
  absl::Status Agree(const Intent& own) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mpi_mutex_);
  // Ends the work of all ranks, unless a failure is known already.
  void Fail(const absl::Status& cause) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mpi_mutex_);
  void NoticeFailures() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mpi_mutex_);
  absl::Status GatherReports(std::span<double> terms) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mpi_mutex_);

  const int rank_;
  const int ranks_;
  const std::chrono::seconds timeout_;
  // Shared memory is copied by the rank itself, so with one core there is no wait to hide.
  const bool overlap_pays_;
  double share_ = 1;
  std::atomic<bool> has_short_waits_ = false;
  // This says whether the round's thread has nothing else to do.
  std::atomic<bool> is_awaited_ = true;
  std::atomic<bool> has_failed_ = false;

  // This lock is held during each MPI operation, and is taken before `queue_mutex_`.
  Mutex mpi_mutex_;
  Mpi& mpi_ ABSL_GUARDED_BY(mpi_mutex_);
  int64_t round_ ABSL_GUARDED_BY(mpi_mutex_) = 0;
  bool is_in_round_ ABSL_GUARDED_BY(mpi_mutex_) = false;
  // Agree sets this when the ranks must go to the end of the round.
  bool is_round_over_ ABSL_GUARDED_BY(mpi_mutex_) = false;
  StopToken caller_ ABSL_GUARDED_BY(mpi_mutex_);
  // This is the failure that began on this rank, if any.
  absl::Status cause_ ABSL_GUARDED_BY(mpi_mutex_);
  std::vector<Intent> intents_ ABSL_GUARDED_BY(mpi_mutex_);

  Mutex queue_mutex_ ABSL_ACQUIRED_AFTER(mpi_mutex_);
  std::deque<Queued> queue_ ABSL_GUARDED_BY(queue_mutex_);
  bool wants_help_ ABSL_GUARDED_BY(queue_mutex_) = false;
  std::condition_variable_any wake_;
  std::jthread helper_;
};

}  // namespace tensorweir
