// A session's record of one of its jobs, so that the two can be saved together.
#pragma once

#include <condition_variable>

#include "base/mutex.h"
#include "base/stop_token.h"
#include "core/training/dataset.h"
#include "tensorweir/state/session_image.pb.h"

namespace tensorweir {

inline bool HasEnded(const v1::Job& job) {
  return job.state() != v1::Job::QUEUED && job.state() != v1::Job::RUNNING;
}

// Any thread may use a JobRecord. Only the job's own thread updates it.
class JobRecord {
 public:
  // The second is null if the job validates on a share of the first, or not at all.
  struct Rows {
    std::shared_ptr<const Dataset> training;
    std::shared_ptr<const Dataset> validation;
  };

  JobRecord(state::Job job, Rows rows);

  state::Job Copy() const;
  v1::Job Status(bool with_history = false) const;
  // A job that has ended has no rows.
  Rows rows() const;
  void Update(absl::FunctionRef<void(state::Job&)> change);
  // Returns whether the job has ended by the deadline.
  bool AwaitEnd(StopToken::Clock::time_point deadline) const;

  // Returns true to the first caller alone, who must then run the job.
  bool Claim() { return !is_claimed_.exchange(true); }
  // Both of these stop the job's thread. A job that is only interrupted has not ended.
  void Interrupt() { stops_ = true; }
  void Cancel() {
    is_cancelled_ = true;
    stops_ = true;
  }
  bool is_cancelled() const { return is_cancelled_; }
  StopToken stop() const { return {.cancelled = &stops_}; }

 private:
  mutable Mutex mutex_;
  mutable std::condition_variable ended_;
  state::Job job_ ABSL_GUARDED_BY(mutex_);
  Rows rows_ ABSL_GUARDED_BY(mutex_);
  Charge charge_ ABSL_GUARDED_BY(mutex_);
  std::atomic<bool> is_claimed_ = false;
  std::atomic<bool> is_cancelled_ = false;
  std::atomic<bool> stops_ = false;
};

}  // namespace tensorweir
