// Tracks what the other ranks have of a session, so that each step command carries only what
// changed.
#pragma once

#include <map>

#include "core/training/stepper.h"
#include "server/cluster/message.h"
#include "server/sessions/sessions.h"

namespace tensorweir {

// Rank 0 has one ReplicaState for each data-parallel session. Each Send method puts into a message
// what the other ranks lack, and assumes that it arrives. So after a failure the state must be
// thrown away.
class ReplicaState {
 public:
  explicit ReplicaState(int64_t replica) : replica_(replica) {}

  int64_t replica() const { return replica_; }

  // Adds `spec` if it is new, and the model if that has changed. `job` identifies `spec`, and is
  // the same for all steps of one call.
  absl::Status SendJob(OpenSession& open, int64_t job, const StepSpec& spec,
                       OutgoingMessage& message);
  // The caller of these two must hold the plan's locks. They come before and after its execution.
  absl::Status SendVariables(Session& session, const Plan& plan, OutgoingMessage& message);
  void NoteWrites(const Plan& plan);
  // Makes rank 0's values replace what the ranks' own steps have written, such as moving averages.
  void DistrustWrites();

 private:
  struct Fingerprint {
    static Fingerprint Of(const Variable& variable);
    bool operator==(const Fingerprint&) const = default;
    uint64_t version = 0;
    TensorType type;
  };
  struct Known {
    Fingerprint fingerprint;
    bool was_sent = true;  // This is false if each rank computed the value itself.
  };

  absl::Status SendModel(OpenSession& open, OutgoingMessage& message);

  const int64_t replica_;
  std::string graph_fingerprint_;
  std::string objects_fingerprint_;
  int64_t job_ = 0;
  // The columns are keyed by the versions of their buffers.
  std::map<int64_t, std::weak_ptr<const Buffer>> columns_;
  absl::flat_hash_map<int64_t, Known> variables_;  // The variables are keyed by their ids.
};

}  // namespace tensorweir
