// A run that is fed and fetched in parts. Each part is a run of its own, which is fed what earlier
// parts computed, and also fetches what later ones will need.
#pragma once

#include "core/runtime/session.h"

namespace tensorweir {

// Any thread may use it. The session must outlive it.
class PartialRun {
 public:
  // Declares all the feeds, fetches and targets. The request's feeds need no values.
  static absl::StatusOr<std::shared_ptr<PartialRun>> Begin(Session& session,
                                                           const RunRequest& whole);

  explicit PartialRun(Session& session) : session_(session) {}

  // Runs what the request needs and no earlier part has run.
  RunResult RunPart(const RunRequest& request, const StopToken& caller);
  bool IsFinished();

 private:
  absl::Status Declare(const RunRequest& whole);

  Session& session_;
  Charge charge_;
  Mutex mutex_;
  // These three have yet to be used.
  absl::flat_hash_set<Edge> feeds_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_set<Edge> fetches_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_set<const Node*> targets_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_set<Edge> wanted_ ABSL_GUARDED_BY(mutex_);  // Some part will read these.
  absl::flat_hash_map<Edge, Value> values_ ABSL_GUARDED_BY(mutex_);
  absl::flat_hash_set<const Node*> done_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir
