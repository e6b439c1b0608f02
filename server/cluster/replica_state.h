#pragma once

#include <map>

#include "core/training/stepper.h"
#include "server/cluster/message.h"
#include "server/sessions/sessions.h"

namespace tensorweir {

// What rank 0 knows of the other ranks' replica of one session. Each method puts into a message
// what they lack, and takes it to have arrived, so after a failure the state must be thrown away.
class ReplicaState {
 public:
  explicit ReplicaState(int64_t replica) : replica_(replica) {}

  int64_t replica() const { return replica_; }

  // `job` stands for `spec`, and is the same for all steps of one call.
  absl::Status SendJob(OpenSession& open, int64_t job, const StepSpec& spec,
                       OutgoingMessage& message);
  // These two need the plan's locks, and come before and after its steps.
  absl::Status SendVariables(Session& session, const Plan& plan, OutgoingMessage& message);
  void NoteWrites(const Plan& plan);
  // What the ranks' own steps have written, such as moving averages, will give way to rank 0's.
  void DistrustWrites();

 private:
  struct Stamp {
    static Stamp Of(const Variable& variable);
    bool operator==(const Stamp&) const = default;
    uint64_t version = 0;
    TensorType type;
  };
  struct Known {
    Stamp stamp;
    bool was_sent = true;  // Or else each rank computed it.
  };

  absl::Status SendModel(OpenSession& open, OutgoingMessage& message);

  const int64_t replica_;
  std::string graph_stamp_;
  std::string objects_stamp_;
  int64_t job_ = 0;
  std::map<int64_t, std::weak_ptr<const Buffer>> columns_;  // By version.
  absl::flat_hash_map<int64_t, Known> variables_;           // By id.
};

}  // namespace tensorweir
