#include "server/sessions/job_record.h"

namespace tensorweir {

JobRecord::JobRecord(state::Job job, Rows rows) : job_(std::move(job)), rows_(std::move(rows)) {
  const Account::Overdraft it_is_held_already;
  charge_.Set(static_cast<int64_t>(job_.SpaceUsedLong())).IgnoreError();
}

state::Job JobRecord::Copy() const {
  const MutexLock lock(mutex_);
  return job_;
}

v1::Job JobRecord::Status(bool with_history) const {
  v1::Job status;
  {
    const MutexLock lock(mutex_);
    status = job_.status();
  }
  if (with_history) return status;
  status.clear_training_history();
  status.clear_validation_history();
  return status;
}

JobRecord::Rows JobRecord::rows() const {
  const MutexLock lock(mutex_);
  return rows_;
}

void JobRecord::Update(absl::FunctionRef<void(state::Job&)> change) {
  Rows dropped;  // They are freed after the lock is released.
  const MutexLock lock(mutex_);
  change(job_);
  if (!HasEnded(job_.status())) return;
  std::swap(dropped, rows_);
  const Account::Overdraft it_is_held_already;
  charge_.Set(static_cast<int64_t>(job_.SpaceUsedLong())).IgnoreError();
  ended_.notify_all();
}

bool JobRecord::AwaitEnd(StopToken::Clock::time_point deadline) const {
  MutexLock lock(mutex_);
  return ended_.wait_until(lock, deadline, [&] {
    mutex_.AssertHeld();
    return HasEnded(job_.status());
  });
}

}  // namespace tensorweir
