// Starts, finds, resumes and stops all tenants' jobs. Each has a thread until it ends.
#pragma once

#include <set>

#include "server/jobs/job_queue.h"
#include "server/models/serving.h"
#include "server/sessions/job_record.h"

namespace tensorweir {

// A NewJob is a job that is about to be started.
struct NewJob {
  v1::StartJobRequest request;
  std::shared_ptr<OpenSession> open;
  JobRecord::Rows rows;
  // If set, the session has not been added yet, and gets the job's name.
  bool owns_session = false;
  std::vector<std::string> warnings = {};
};

// A job's record is in its session, so this holds only what runs. Any thread may use it.
class Jobs {
 public:
  // `max_jobs` is how many of a tenant's run at once, unless it has a limit of its own.
  Jobs(Serving& serving, int64_t max_jobs) : serving_(serving), queue_(max_jobs) {}
  ~Jobs() { Stop(); }

  // Refuses what Start would for the name or for the model to publish, and makes up a name if the
  // request has none. It is for callers who have much to do before they can start.
  absl::Status CheckStart(Tenant& tenant, v1::StartJobRequest& request);
  // With a state folder, this returns once the job is on the disk.
  absl::StatusOr<v1::Job> Start(Tenant& tenant, NewJob job, const StopToken& stop);

  // These two see the jobs of the caller, and of every tenant if it is an administrator.
  absl::StatusOr<std::shared_ptr<JobRecord>> Find(Tenant& caller, const v1::JobRequest& request);
  std::vector<v1::Job> List(Tenant& caller);
  // Returns `record`, or the one that has taken its place when its session came back from a save.
  std::shared_ptr<JobRecord> Follow(Tenant& caller, const v1::JobRequest& request,
                                    const std::shared_ptr<JobRecord>& record);
  // Returns once the job has ended, and that is on the disk if its session is durable.
  absl::StatusOr<v1::Job> Cancel(Tenant& caller, const v1::JobRequest& request,
                                 const StopToken& stop);

  // Goes on with the jobs that came back with the tenant's durable sessions. It may be called
  // again.
  void Resume(Tenant& tenant);
  // Interrupts all jobs. Those that are started later are only recorded.
  void Interrupt();
  // Does the same, and waits for their threads.
  void Stop();

 private:
  struct Active {
    Tenant& tenant;
    std::shared_ptr<OpenSession> open;
    std::shared_ptr<JobRecord> record;
  };

  absl::Status Register(Tenant& tenant, const NewJob& job,
                        const std::shared_ptr<JobRecord>& record);
  void Launch(const Active& job);
  void Work(const Active& job, JobQueue::Place place);
  absl::Status Train(const Active& job, JobQueue::Place place);
  void End(const Active& job, absl::Status outcome);

  Serving& serving_;
  JobQueue queue_;
  Mutex names_mutex_;  // This is held from finding a name free until a job has it.
  Mutex mutex_;
  std::condition_variable thread_ended_;
  std::set<std::shared_ptr<JobRecord>> launched_ ABSL_GUARDED_BY(mutex_);
  bool is_stopped_ ABSL_GUARDED_BY(mutex_) = false;
  RequestThreads threads_{{.max_threads = SIZE_MAX}};
};

}  // namespace tensorweir
