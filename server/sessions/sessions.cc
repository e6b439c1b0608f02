#include "server/sessions/sessions.h"

#include <ranges>

#include "absl/random/random.h"
#include "base/spelling.h"
#include "server/sessions/job_record.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

absl::Status NoSuchSession(std::string_view name, const auto& open) {
  return NotFound("there is no session ", Quote(name), ": it was closed, expired, or never created",
                  DidYouMean(name, std::views::keys(open)));
}

}  // namespace

absl::StatusOr<std::shared_ptr<OpenSession>> Sessions::Make(
    const SessionOptions& options, std::shared_ptr<VariableStore> variables) const {
  CompileOptions compile{defaults_.optimizations, {.soft = options.allow_soft_placement}};
  compile.files = options.served_from.value_or(FilesWith(options.uploaded));
  compile.checks_feeds = !options.served_from;
  ASSIGN_OR_RETURN(
      compile.placement.evaluators,
      ChooseEvaluators(options.evaluators.empty() ? defaults_.evaluators : options.evaluators,
                       devices_));
  ASSIGN_OR_RETURN(compile.precision, ParsePrecision(options.precision, defaults_.precision));
  if (options.log_device_placement) {
    compile.log_placement = [devices = devices_](const NodePlacement& entry) {
      spdlog::info("node {} ({}): {}: {}", Quote(entry.node->name), entry.node->op_name,
                   devices[entry.placement.device].name(), Explain(entry.placement.reason));
    };
  }
  auto open = std::make_shared<OpenSession>(evaluators_, std::move(compile), std::move(variables),
                                            defaults_.batches);
  open->options = options;
  return open;
}

std::shared_ptr<OpenSession> Sessions::MakeLike(const OpenSession& other) const {
  return std::make_shared<OpenSession>(evaluators_, other.session.options(),
                                       std::make_shared<VariableStore>(), defaults_.batches);
}

absl::StatusOr<std::string> Sessions::Add(std::string name,
                                          const std::shared_ptr<OpenSession>& session) {
  if (name.size() > kMaxNameBytes)
    return InvalidArgument("a session's name may have ", kMaxNameBytes, " bytes, not ",
                           name.size());
  if (name.empty()) {
    // The name is random, so that a client from before a restart cannot land in somebody else's
    // session.
    name = absl::StrCat(session->options.from_master ? "tf-" : "session-",
                        absl::Hex(absl::Uniform<uint64_t>(absl::BitGen()), absl::kZeroPad16));
  }
  Entry entry{session};
  RETURN_IF_ERROR(entry.charge.Add(sizeof(OpenSession)));
  if (const MutexLock lock(mutex_); open_.contains(name)) {
    return absl::AlreadyExistsError(absl::StrCat("there is a session ", Quote(name), " already"));
  } else if (std::ssize(open_) >= max_sessions_) {
    return ResourceExhausted("the tenant has ", open_.size(),
                             " sessions, which is its quota (max_sessions)");
  } else {
    open_.emplace(name, std::move(entry));
  }
  spdlog::debug("opened session {}", Quote(name));
  return name;
}

absl::StatusOr<std::string> Sessions::AddDurable(std::string name,
                                                 const std::shared_ptr<OpenSession>& session,
                                                 const StopToken& stop) {
  RETURN_IF_ERROR(CheckDurablesAreKept());
  ASSIGN_OR_RETURN(name, Add(std::move(name), session));
  absl::Status status = durables_->Keep(name, session, stop);
  if (status.ok()) return name;
  if (!session->closed) Close(name).IgnoreError();
  return status;
}

int Sessions::RanksOf(const OpenSession& open) const {
  if (!open.options.data_parallel) return 0;
  return defaults_.cluster == nullptr ? 1 : defaults_.cluster->ranks();
}

std::unique_ptr<Stepper> Sessions::MakeStepper(const std::shared_ptr<OpenSession>& open,
                                               const StepSpec& spec, bool refreshes) const {
  return RanksOf(*open) > 1 ? defaults_.cluster->MakeStepper(open, spec, refreshes)
                            : std::make_unique<Stepper>(open->session, spec);
}

absl::Status Sessions::CheckDurablesAreKept() const {
  if (durables_ != nullptr) return absl::OkStatus();
  return FailedPrecondition(
      "no session can be durable: the server was started without --state_dir");
}

absl::Status Sessions::SetDurable(const std::string& name, bool durable, const StopToken& stop) {
  ASSIGN_OR_RETURN(const auto open, Find(name));
  if (!durable) return durables_ == nullptr ? absl::OkStatus() : durables_->Forget(name, *open);
  RETURN_IF_ERROR(CheckDurablesAreKept());
  if (open->options.from_master)
    return InvalidArgument("session ", Quote(name),
                           " is a TensorFlow client's, which cannot go on after a restart");
  return durables_->Keep(name, open, stop);
}

absl::Status Sessions::SaveIfDurable(OpenSession& open, const StopToken& stop) {
  return durables_ == nullptr ? absl::OkStatus() : durables_->SaveNow(open, stop);
}

void Sessions::SaveSoonIfDurable(OpenSession& open) {
  if (durables_ != nullptr) durables_->SaveSoon(open);
}

std::vector<std::shared_ptr<OpenSession>> Sessions::RecoverDurables() {
  if (durables_ == nullptr) return {};
  return durables_->Recover(*this);
}

bool Sessions::Replace(std::string_view name, OpenSession& open,
                       std::shared_ptr<OpenSession> next) {
  const MutexLock lock(mutex_);
  const auto found = open_.find(name);
  if (found == open_.end() || found->second.open.get() != &open) return false;
  open.closed = true;
  found->second.open = std::move(next);
  return true;
}

absl::StatusOr<std::shared_ptr<OpenSession>> Sessions::Find(std::string_view name) {
  const MutexLock lock(mutex_);
  const auto found = open_.find(name);
  if (found == open_.end()) return NoSuchSession(name, open_);
  found->second.was_used = true;
  found->second.last_lookup = lookups() + 1;
  lookups_.store(found->second.last_lookup, std::memory_order_relaxed);
  return found->second.open;
}

absl::Status Sessions::Close(std::string_view name, HandOver hand_over) {
  decltype(open_)::node_type closed;  // This is freed after the lock is released.
  {
    const MutexLock lock(mutex_);
    const auto found = open_.find(name);
    if (found == open_.end()) return NoSuchSession(name, open_);
    found->second.open->closed = true;
    closed = open_.extract(found);
  }
  const std::shared_ptr<OpenSession>& open = closed.mapped().open;
  for (const auto& [job, record] : open->jobs.List()) record->Cancel();
  spdlog::debug("closed session {}", Quote(name));
  if (durables_ == nullptr) return absl::OkStatus();
  const auto holder = open->durability.is_durable ? hand_over(open) : nullptr;
  return WithContext(holder == nullptr ? durables_->Forget(closed.key(), *open)
                                       : durables_->KeepModelsOf(closed.key(), *open, holder),
                     "the session is closed, but will be back after a restart");
}

Sessions::Map Sessions::List() const {
  const MutexLock lock(mutex_);
  Map sessions;
  for (const auto& [name, entry] : open_) sessions.emplace_hint(sessions.end(), name, entry.open);
  return sessions;
}

Named<OpenSession>::Map Sessions::ModelHolders() const {
  if (durables_ == nullptr) return {};
  return durables_->ModelHolders();
}

std::string Sessions::DescribeLargestIdle(int64_t lookups) const {
  constexpr size_t kMaxNamed = 3;
  Map idle;
  {
    const MutexLock lock(mutex_);
    for (const auto& [name, entry] : open_) {
      // An idle session is held only by its entry, and by its keeper if it is durable.
      const int holders = entry.open->durability.is_durable ? 2 : 1;
      if (entry.open.use_count() <= holders && entry.last_lookup <= lookups)
        idle.emplace(name, entry.open);
    }
  }
  std::vector<std::pair<int64_t, std::string>> sizes;
  for (const auto& [name, open] : idle) {
    const int64_t bytes = open->session.state().variables().usage().bytes + open->DatasetBytes();
    if (bytes >> 20 > 0) sizes.emplace_back(bytes >> 20, name);
  }
  std::ranges::sort(sizes, std::greater());
  sizes.resize(std::min(sizes.size(), kMaxNamed));
  return absl::StrJoin(sizes, ", ", [](std::string* text, const auto& size) {
    absl::StrAppend(text, Quote(size.second), " (", size.first, " MiB)");
  });
}

int64_t Sessions::size() const {
  const MutexLock lock(mutex_);
  return std::ssize(open_);
}

std::shared_ptr<VariableStore> Sessions::SharedVariables() {
  const MutexLock lock(mutex_);
  if (shared_variables_ == nullptr) shared_variables_ = std::make_shared<VariableStore>();
  shared_last_used_ = StopToken::Clock::now();
  return shared_variables_;
}

bool Sessions::CloseIdle(std::chrono::seconds limit) {
  decltype(open_) closed;  // These two are freed after the lock is released.
  std::shared_ptr<VariableStore> dropped;
  const MutexLock lock(mutex_);
  const auto now = StopToken::Clock::now();
  for (auto next = open_.begin(); next != open_.end();) {
    const auto entry = next++;
    auto& [open, charge, was_used, last_used, last_lookup] = entry->second;
    // Another holder is a call or a job that runs in it, a live model published from it, or its
    // saver.
    const bool is_held = open.use_count() > 1 || open->keep_alive.use_count() > 1 || open->pinned;
    if (std::exchange(was_used, is_held) || is_held) last_used = now;
    if (open->options.from_master) shared_last_used_ = std::max(shared_last_used_, last_used);
    if (now - last_used < limit) continue;
    spdlog::info("session {} was idle for {} s, and is closed", Quote(entry->first), limit.count());
    open->closed = true;
    closed.insert(open_.extract(entry));
  }
  if (shared_variables_.use_count() == 1 && now - shared_last_used_ >= limit)
    dropped = std::move(shared_variables_);
  return !closed.empty() || dropped != nullptr;
}

void ReleaseIdleMemory(std::span<const DeviceInfo> devices) {
  ReleaseIdleBlocks();
  for (const DeviceInfo& device : devices) {
    if (device.memory != nullptr) device.memory->ReleaseIdleBlocks();
  }
}

}  // namespace tensorweir
