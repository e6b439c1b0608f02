#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "base/mutex.h"
#include "base/stop_token.h"
#include "server/cluster/mpi.h"

namespace tensorweir {

// Keeps the ranks of a job in step. A round is an order from rank 0, any number of collective ops,
// and an end at which every rank learns how it went. One thread at a time takes a rank through it.
//
// MPI cannot take an operation back, and a rank that has failed does not know which ones the others
// will start. So before each, all ranks say what they are about to do. Unless they agree, none does
// it, and they go to the end.
class Exchange final : public Group {
 public:
  using Blocks = std::vector<std::shared_ptr<Buffer>>;

  // After `patience` of waiting the round fails, and after as long again the job does.
  Exchange(Mpi& mpi, std::chrono::seconds patience);

  // Rank 0 begins a round with these blocks. With none, it ends the job.
  absl::Status Send(std::span<const std::string_view> blocks, const StopToken& caller);
  // The others wait for that. A block for which there was no room is null.
  absl::StatusOr<Blocks> Receive(std::vector<int64_t>& sizes);
  // Makes this the group of the runs in `work`, which gets a token that tells of any rank's
  // failure.
  absl::Status Within(double share, absl::FunctionRef<absl::Status(const StopToken&)> work);
  // Returns the round's first failure on any rank. Otherwise `terms` become their sums.
  absl::Status End(const absl::Status& own, std::span<double> terms);

  // Any thread may say that the job has been told to stop, as it is when a rank has died. From then
  // on, a wait of a moment is too long.
  void ShortenWaits() { is_hurried_ = true; }
  // Not OK once the ranks cannot go on together.
  absl::Status status();

  Place place() const override { return {mpi_.rank(), mpi_.size(), share_}; }
  void Start(const std::shared_ptr<Merging>& merging, bool overlaps) override;
  void Await() override;

 private:
  class Wait;
  struct Intent {
    enum Kind : int64_t { kMerges, kHasFinished, kHasFailed };
    Kind kind;
    uint64_t signature = 0;  // Of what is merged, and how.
    int64_t rows = 0;        // That the rank gives to a gathering.
  };
  struct Queued {
    std::shared_ptr<Merging> merging;
    Account* payer;
  };

  void Help(const std::stop_token& stop);
  // All that follow need `mpi_mutex_`.
  void Begin(const StopToken& caller);
  void CarryQueued();
  absl::Status Carry(Merging& merging);
  absl::Status CarryGathering(Merging& merging, const Intent& intent);
  // Fails unless all ranks mean to do the same.
  absl::Status Meet(const Intent& own);
  // Ends the work of all ranks, unless a failure is known already.
  void Fail(const absl::Status& cause);
  void NoticeFailures();
  absl::Status GatherReports(std::span<double> terms);

  Mpi& mpi_;
  const std::chrono::seconds patience_;
  // Shared memory is copied by the rank itself, so with one core there is no wait to hide.
  const bool overlap_pays_;
  double share_ = 1;
  std::atomic<bool> is_hurried_ = false;
  std::atomic<bool> is_awaited_ = true;  // Whether the round's thread has nothing else to do.
  std::atomic<bool> has_failed_ = false;

  Mutex mpi_mutex_;  // Guards `mpi_`, and the next six.
  int64_t round_ = 0;
  bool is_in_round_ = false;
  bool has_parted_ = false;  // Whether a meeting has shown that the round is over.
  StopToken caller_;
  absl::Status cause_;  // A failure that began here.
  std::vector<Intent> intents_;

  Mutex queue_mutex_;
  std::deque<Queued> queue_ ABSL_GUARDED_BY(queue_mutex_);
  bool wants_help_ ABSL_GUARDED_BY(queue_mutex_) = false;
  std::condition_variable_any wake_;
  std::jthread helper_;
};

}  // namespace tensorweir
