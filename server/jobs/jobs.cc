#include "server/jobs/jobs.h"

#include "absl/random/random.h"
#include "base/spelling.h"
#include "server/jobs/job_plan.h"
#include "server/jobs/job_run.h"
#include "server/jobs/job_variables.h"
#include "server/models/publishing.h"
#include "server/sessions/lost_values.h"
#include "server/sessions/requests.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

// Each job that waits has a thread too.
constexpr int64_t kMaxOpenJobs = 100;

struct Found {
  std::shared_ptr<OpenSession> open;
  std::shared_ptr<JobRecord> record;
};

// Returns the tenant's jobs, the oldest first.
std::vector<Found> JobsOf(const Tenant& tenant) {
  std::multimap<int64_t, Found> by_time;
  for (const auto& [session, open] : tenant.sessions.List()) {
    for (const auto& [name, record] : open->jobs.List())
      by_time.emplace(record->Status().started_micros(), Found{open, record});
  }
  const auto found = std::views::values(by_time);
  return {found.begin(), found.end()};
}

// A crash can leave one name saved with two sessions, and the later job then has it.
Found FindNamed(const Tenant& tenant, const std::string& name) {
  Found latest;
  for (const auto& [session, open] : tenant.sessions.List()) {
    const std::shared_ptr<JobRecord> record = open->jobs.Find(name);
    if (record != nullptr && (latest.record == nullptr || latest.record->Status().started_micros() <
                                                              record->Status().started_micros()))
      latest = {open, record};
  }
  return latest;
}

absl::Status CheckIsFree(const Found& earlier, const std::string& name) {
  if (earlier.record == nullptr || HasEnded(earlier.record->Status())) return absl::OkStatus();
  return absl::AlreadyExistsError(absl::StrCat("job ", Quote(name), " has not ended"));
}

void SetState(JobRecord& record, v1::Job::State state) {
  record.Update([&](state::Job& job) { job.mutable_status()->set_state(state); });
}

absl::Status Guarded(absl::FunctionRef<absl::Status()> work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return ResourceExhausted("the server is out of memory");
  }
}

// Runs a job, and goes on elsewhere if a device is lost meanwhile.
absl::Status RunPastLosses(Tenant& tenant, const std::shared_ptr<OpenSession>& open,
                           JobRecord& record) {
  while (true) {
    // A durable session that has lost values is about to be replaced, which interrupts this job.
    while (open->durability.is_durable && HasLostValues(*open) && !record.stop().IsStopped())
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    RETURN_IF_ERROR(record.stop().Check());
    const int64_t faulty = CountFaultyDevices(*open);
    absl::Status status = RunJob(tenant.sessions, open, record);
    if (!absl::IsUnavailable(status) || CountFaultyDevices(*open) == faulty) return status;
  }
}

}  // namespace

absl::Status Jobs::CheckStart(Tenant& tenant, v1::StartJobRequest& request) {
  if (request.job().empty())
    request.set_job(
        absl::StrCat("job-", absl::Hex(absl::Uniform<uint32_t>(absl::BitGen()), absl::kZeroPad8)));
  RETURN_IF_ERROR(CheckNewName("job", request.job()));
  RETURN_IF_ERROR(CheckIsFree(FindNamed(tenant, request.job()), request.job()));
  if (queue_.CountOf(tenant) >= kMaxOpenJobs)
    return ResourceExhausted("the tenant has ", kMaxOpenJobs,
                             " jobs that have not ended, which is the limit");
  return request.has_publish() ? CheckPublishable(serving_, tenant, request.publish())
                               : absl::OkStatus();
}

absl::StatusOr<v1::Job> Jobs::Start(Tenant& tenant, NewJob job, const StopToken& stop) {
  RETURN_IF_ERROR(CheckStart(tenant, job.request));
  if (std::vector<const Node*> roots; job.request.has_publish())
    RETURN_IF_ERROR(SignaturesToPublish(*job.open, job.request.publish(), roots).status());
  if (job.owns_session) job.request.mutable_train()->set_session(job.request.job());
  const std::string session = job.request.train().session();
  ASSIGN_OR_RETURN(state::Job planned, PlanJob(*job.open, job.request, job.rows));
  v1::Job& status = *planned.mutable_status();
  status.set_tenant(tenant.settings.name);
  status.set_session(session);
  for (const std::string& warning : job.warnings) status.add_warnings(AsText(warning));
  const auto record = std::make_shared<JobRecord>(std::move(planned), job.rows);
  record->Claim();
  RETURN_IF_ERROR(Register(tenant, job, record));
  // A TensorFlow client's session does not outlast the server, so neither does its job.
  if (tenant.sessions.keeps_durables() && !job.open->options.from_master) {
    if (absl::Status saved = tenant.sessions.SetDurable(session, true, stop); !saved.ok()) {
      job.open->jobs.Exchange(job.request.job(), nullptr);
      SetState(*record, v1::Job::CANCELLED);
      if (job.owns_session && !job.open->closed) tenant.sessions.Close(session).IgnoreError();
      return saved;
    }
  }
  // Closing sets this and then cancels the jobs, so one side always sees the other.
  if (job.open->closed) record->Cancel();
  v1::Job started = record->Status();
  Launch({tenant, job.open, record});
  return started;
}

absl::Status Jobs::Register(Tenant& tenant, const NewJob& job,
                            const std::shared_ptr<JobRecord>& record) {
  const std::string& name = job.request.job();
  const MutexLock lock(names_mutex_);
  const Found earlier = FindNamed(tenant, name);
  RETURN_IF_ERROR(CheckIsFree(earlier, name));
  if (job.owns_session) RETURN_IF_ERROR(tenant.sessions.Add(name, job.open).status());
  if (earlier.open != nullptr) {
    earlier.open->jobs.Exchange(name, nullptr);
    tenant.sessions.SaveSoonIfDurable(*earlier.open);
  }
  job.open->jobs.Exchange(name, record);
  return absl::OkStatus();
}

void Jobs::Launch(const Active& job) {
  JobQueue::Place place;
  {
    const MutexLock lock(mutex_);
    if (is_stopped_) return;
    launched_.insert(job.record);
    place = queue_.Join(job.tenant);
  }
  const auto leave = [this, place](const std::shared_ptr<JobRecord>& record) {
    queue_.Leave(place);
    const MutexLock lock(mutex_);
    launched_.erase(record);
    thread_ended_.notify_all();
  };
  const absl::Status posted = threads_.Post([this, job = job, place, leave]() mutable {
    Work(job, place);
    job.open.reset();  // The memory of a session that was closed is free before the next job tries.
    leave(job.record);
  });
  if (posted.ok()) return;
  End(job, posted);
  leave(job.record);
}

void Jobs::Work(const Active& job, JobQueue::Place place) {
  const Account::Scope payer(job.tenant.account);
  const absl::Status outcome = Guarded([&] { return Train(job, place); });
  const bool is_interrupted = job.record->stop().IsStopped() && !job.record->is_cancelled();
  if (outcome.ok() || !is_interrupted) End(job, outcome);
}

absl::Status Jobs::Train(const Active& job, JobQueue::Place place) {
  JobRecord& record = *job.record;
  while (true) {
    SetState(record, v1::Job::QUEUED);
    while (AwaitsBase(*job.open)) {
      RETURN_IF_ERROR(record.stop().Check());
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
    RETURN_IF_ERROR(queue_.AwaitTurn(place, record.stop()));
    SetState(record, v1::Job::RUNNING);
    absl::Status status = Guarded([&] { return RunPastLosses(job.tenant, job.open, record); });
    if (!IsOutOfMemory(status)) return status;
    // An optimizer that has learnt nothing need not hold memory while its job waits.
    if (const state::Job saved = record.Copy(); saved.progress().batches() == 0) {
      RETURN_IF_ERROR(BetweenSaves(*job.open, record.stop(), [&]() -> absl::Status {
        RETURN_IF_ERROR(FreeOptimizer(job.open->session, saved, record.stop()));
        record.Update([](state::Job& changed) { changed.clear_progress(); });
        return absl::OkStatus();
      }));
    }
    if (!queue_.YieldMemory(place)) return status;
  }
}

void Jobs::End(const Active& job, absl::Status outcome) {
  const state::Job saved = job.record->Copy();
  Session& session = job.open->session;
  v1::Job::State state = outcome.ok()                 ? v1::Job::SUCCEEDED
                         : job.record->is_cancelled() ? v1::Job::CANCELLED
                                                      : v1::Job::FAILED;
  int64_t version = 0;
  const auto record_end = [&](state::Job& ended) {
    v1::Job& status = *ended.mutable_status();
    status.set_state(state);
    status.clear_seconds_left();
    if (state == v1::Job::FAILED) {
      status.set_error_code(static_cast<int>(outcome.code()));
      status.set_error_message(AsText(outcome.message()));
    }
    if (version > 0) status.set_model(saved.request().publish().model());
    status.set_version(version);
    ended.clear_request();
    ended.clear_trained();
    ended.clear_optimizer_variables();
  };
  const auto finish = [&]() -> absl::Status {
    // After a crash from here on, a job that succeeded only does this again. Any other would go on
    // training without its optimizer, so its end is recorded in the same moment.
    RETURN_IF_ERROR(BetweenSaves(*job.open, {}, [&]() -> absl::Status {
      RETURN_IF_ERROR(RestoreBest(session, saved, {}));
      RETURN_IF_ERROR(FreeOptimizer(session, saved, {}));
      if (!outcome.ok()) job.record->Update(record_end);
      return absl::OkStatus();
    }));
    // Nothing can use the plans of an optimizer that is gone.
    if (!saved.reset_op().empty()) session.ClearCache();
    job.tenant.sessions.ReleaseIdleMemory();
    if (!outcome.ok() || !saved.request().has_publish() || job.open->closed)
      return absl::OkStatus();
    RETURN_IF_ERROR(CheckPublishable(serving_, job.tenant, saved.request().publish()));
    ASSIGN_OR_RETURN(version,
                     Publish(serving_.models, job.tenant, job.open, saved.request().publish(), {}));
    return absl::OkStatus();
  };
  if (const absl::Status status = Guarded(finish); outcome.ok() && !status.ok()) {
    outcome = WithContext(status, "it has trained the session, but cannot publish it");
    state = v1::Job::FAILED;
  }
  job.record->Update(record_end);
  job.tenant.sessions.SaveSoonIfDurable(*job.open);
  if (state == v1::Job::FAILED)
    spdlog::warn("job {} has failed: {}", Quote(saved.status().job()), outcome.message());
}

absl::StatusOr<std::shared_ptr<JobRecord>> Jobs::Find(Tenant& caller,
                                                      const v1::JobRequest& request) {
  const std::string& owner = request.tenant().empty() ? caller.settings.name : request.tenant();
  if (owner != caller.settings.name && !caller.settings.is_admin)
    return absl::PermissionDeniedError("only an administrator may name another tenant's job");
  for (const Tenant* tenant : serving_.tenants.VisibleTo(caller)) {
    if (tenant->settings.name != owner) continue;
    if (auto record = FindNamed(*tenant, request.job()).record) return record;
  }
  NearestName nearest(request.job());
  if (owner == caller.settings.name) {
    for (const auto& [session, open] : caller.sessions.List())
      nearest.OfferAll(open->jobs.List(), [](const auto& job) -> auto& { return job.first; });
  }
  return NotFound("there is no job ", Quote(request.job()),
                  ": it was never started, or its session was closed", nearest.Suggestion());
}

std::shared_ptr<JobRecord> Jobs::Follow(Tenant& caller, const v1::JobRequest& request,
                                        const std::shared_ptr<JobRecord>& record) {
  if (!record->stop().IsStopped()) return record;
  const auto found = Find(caller, request).value_or(record);
  return found->Status().started_micros() == record->Status().started_micros() ? found : record;
}

std::vector<v1::Job> Jobs::List(Tenant& caller) {
  std::vector<v1::Job> jobs;
  for (const Tenant* tenant : serving_.tenants.VisibleTo(caller)) {
    for (const Found& found : JobsOf(*tenant)) jobs.push_back(found.record->Status());
  }
  std::ranges::stable_sort(jobs, {}, &v1::Job::started_micros);
  return jobs;
}

absl::StatusOr<v1::Job> Jobs::Cancel(Tenant& caller, const v1::JobRequest& request,
                                     const StopToken& stop) {
  constexpr std::chrono::milliseconds kPoll(50);
  ASSIGN_OR_RETURN(std::shared_ptr<JobRecord> record, Find(caller, request));
  record->Cancel();
  while (!record->AwaitEnd(StopToken::Clock::now() + kPoll)) {
    record = Follow(caller, request, record);
    record->Cancel();
    RETURN_IF_ERROR(stop.Check());
    const MutexLock lock(mutex_);
    if (is_stopped_ && !launched_.contains(record) && !HasEnded(record->Status()))
      return absl::UnavailableError("the server is stopping; cancel the job when it is back");
  }
  v1::Job status = record->Status();
  for (Tenant* tenant : serving_.tenants.all()) {
    if (tenant->settings.name != status.tenant()) continue;
    if (const auto open = tenant->sessions.Find(status.session()); open.ok())
      RETURN_IF_ERROR(tenant->sessions.SaveIfDurable(**open, stop));
  }
  return status;
}

void Jobs::Resume(Tenant& tenant) {
  for (const auto& [open, record] : JobsOf(tenant)) {
    const v1::Job status = record->Status();
    if (HasEnded(status) || !record->Claim()) continue;
    spdlog::info("job {} goes on from step {}", Quote(status.job()), status.step());
    Launch({tenant, open, record});
  }
}

void Jobs::Interrupt() {
  const MutexLock lock(mutex_);
  is_stopped_ = true;
  for (const auto& record : launched_) record->Interrupt();
}

void Jobs::Stop() {
  Interrupt();
  MutexLock lock(mutex_);
  while (!launched_.empty()) thread_ended_.wait(lock);
}

}  // namespace tensorweir
