#pragma once

#include <list>
#include <memory>
#include <mutex>

#include "core/runtime/session.h"

namespace tensorweir {

// Joins a session's like requests of one account into one run, where a Batchability allows it.
//
// A request never waits for company. It waits only while a run of its kind is under way, and those
// that have gathered by its end make the next. If a joint run fails, each is run by itself.
class Batcher {
 public:
  // A batch has at most this many items, and this many bytes of feeds.
  static constexpr int64_t kMaxItems = 256;
  static constexpr int64_t kMaxBytes = int64_t{16} << 20;

  // Is told how many requests each run of a kind that might be joined has served.
  using Observer = absl::FunctionRef<void(int64_t requests)>;

  explicit Batcher(Session& session) : session_(session) {}

  // Whether it is of a form that could be joined: rows in, results out, and nothing else.
  static bool Suits(const RunRequest& request) { return ItemsIn(request) > 0; }
  // Whether requests are running here.
  bool is_busy() const { return running_.load(std::memory_order_relaxed) > 0; }

  // Gives what Session::Run would, rounding aside.
  RunResult Run(const RunRequest& request, const StopToken& stop, Observer observe);

 private:
  struct Entry;
  struct BatchQueue;
  using Entries = std::vector<std::shared_ptr<Entry>>;

  static int64_t ItemsIn(const RunRequest& request);
  std::shared_ptr<BatchQueue> FindQueue(const RunRequest& request);
  void Forget(const BatchQueue& queue);
  // Returns when the entry has a result, is to lead or is to run alone, or the wait was given up.
  absl::Status Wait(BatchQueue& queue, const std::shared_ptr<Entry>& entry);
  Entries Gather(BatchQueue& queue, const std::shared_ptr<Entry>& leader);
  absl::StatusOr<std::vector<std::vector<Tensor>>> RunJoined(const RunRequest& request,
                                                             const Entries& entries,
                                                             const Batchability& proof,
                                                             const StopToken& stop);
  void Finish(BatchQueue& queue, const Entries& entries);

  Session& session_;
  std::atomic<int> running_ = 0;
  std::mutex mutex_;  // Guards the queues and their entries.
  absl::flat_hash_map<std::string, std::shared_ptr<BatchQueue>> queues_;
};

}  // namespace tensorweir
