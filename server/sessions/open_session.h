// A session as the server holds it: with its options, its data sets, its jobs and what it has
// published.
#pragma once

#include <mutex>

#include "core/batching/batcher.h"
#include "core/training/dataset.h"
#include "server/sessions/named.h"

namespace tensorweir {

class JobRecord;
class SharedBase;
struct Model;
struct Publication;

// A client may choose these options for a session.
struct SessionOptions {
  bool allow_soft_placement = false;
  bool log_device_placement = false;
  std::vector<std::string> evaluators;  // An empty list means the server's default.
  // This folder holds the files of the session's model, if they were uploaded.
  std::shared_ptr<const TemporaryFolder> uploaded = nullptr;
  // This is set for a model that is served from a folder, and is all that the model can read.
  // TensorFlow Serving does not hold feeds to their declared shapes and its clients count on that,
  // so neither does this.
  std::optional<Files> served_from = std::nullopt;
  bool data_parallel = false;
  std::string precision = {};  // An empty name means the server's default.
  bool from_master = false;    // This says that a TensorFlow client opened the session.
};

// This says whether a session outlasts the process, and how its last save went. Only a
// SessionKeeper changes it.
struct Durability {
  std::atomic<bool> is_durable = false;
  std::atomic<bool> wants_saving = false;
  // No client can find a model holder. It is saved only for the models that a closed session had
  // published, and until the last of them is withdrawn.
  std::atomic<bool> is_model_holder = false;
  Mutex mutex;
  std::string save_error ABSL_GUARDED_BY(mutex);
};

// A protocol derives from this to keep its own state for a session, such as TensorFlow's callables.
struct ProtocolState {
  virtual ~ProtocolState() = default;
};

// Members that are not thread-safe themselves are set before any other thread can find the session.
class OpenSession {
 public:
  OpenSession(Evaluators evaluators, CompileOptions compile,
              std::shared_ptr<VariableStore> variables, bool joins_requests)
      : session(std::move(evaluators), std::move(compile), std::move(variables)),
        batches(joins_requests) {}

  // Returns the state, which is made at the first call. All calls must give the same type.
  template <std::derived_from<ProtocolState> State>
  State& protocol_state() {
    std::call_once(has_protocol_state_, [&] { protocol_state_ = std::make_unique<State>(); });
    return static_cast<State&>(*protocol_state_);
  }

  int64_t DatasetBytes() const {
    int64_t bytes = 0;
    for (const auto& [name, dataset] : datasets.List()) {
      for (const Column& column : std::views::values(dataset->columns))
        bytes += column.value() ? column.value().byte_size() : 0;
    }
    return bytes;
  }

  Session session;
  SessionOptions options;
  const bool batches;
  Batcher batcher{session};
  std::shared_ptr<const Model> model;  // It is set if the session was loaded from a file.
  // This is set for an adapter on a served model. After a restart it is null until that is back.
  std::atomic<std::shared_ptr<SharedBase>> base;
  Named<const Dataset> datasets;
  Named<const Publication> published;  // These are keyed by the model's name.
  Named<JobRecord> jobs;
  // A job shares this lock while it changes the session and its own record. A save has it alone,
  // and so finds the two in step.
  FairLock job_steps;
  Durability durability;
  std::atomic<bool> pinned = false;
  // An open stream holds a copy of this, which keeps the session from expiring but not from being
  // closed and freed.
  const std::shared_ptr<const void> keep_alive = std::make_shared<char>();
  std::atomic<bool> closed = false;

 private:
  std::once_flag has_protocol_state_;
  std::unique_ptr<ProtocolState> protocol_state_;
};

}  // namespace tensorweir
