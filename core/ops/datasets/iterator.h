// tf.data's iterators, which keep a cursor from one run to the next, and a session's table of them.
#pragma once

#include <atomic>
#include <map>
#include <string>

#include "base/fair_lock.h"
#include "core/ops/datasets/cursor.h"

namespace tensorweir::tf_data {

// Any thread may use an iterator. Runs take their turns at it, and each element goes to one of
// them.
class Iterator final : public Object {
 public:
  static constexpr std::string_view kNoun = "an iterator";

  // This is all that changes in an iterator.
  struct Position {
    std::unique_ptr<Cursor> cursor;  // It is null until the iterator is initialized.
    // If this is not empty, it says why the position was not saved with the session.
    std::string loss;
  };
  // These are the elements that were given back, in the order in which they come again.
  using Unread = std::deque<Element>;

  // An iterator without a handle is anonymous, and lasts only for one run.
  explicit Iterator(std::string handle = "") : handle_(std::move(handle)) {}

  int nesting() const override { return kMaxNesting; }
  const std::string& handle() const { return handle_; }
  // Returns how often it has been initialized, or restored.
  int64_t generation() const { return generation_; }

  // Begins a pass over the dataset. With `only_once`, it leaves one that has begun.
  absl::Status Initialize(HostCall& call, std::shared_ptr<Dataset> dataset, bool only_once = false);
  NextElement Next(Reader& reader);
  // Makes an element the next one again, unless the iterator has left that generation.
  void GiveBack(Element element, int64_t generation);

  // Waits for its turn, and shows `see` the iterator's state.
  absl::Status Inspect(const StopToken& stop,
                       absl::FunctionRef<void(const Position&, const Unread&)> see);
  // No other thread may be able to see the iterator yet.
  void Restore(Position position, Unread unread);

  // Returns whether this thread is inside a function that some iterator's dataset has called.
  static bool IsAnyHeld();

 private:
  absl::Status InTurn(HostCall& call, absl::FunctionRef<absl::Status()> work);

  const std::string handle_;
  std::atomic<int64_t> generation_ = 0;
  FairLock turn_;
  Position position_;  // Only the holder of `turn_` uses it.
  Mutex mutex_;
  Unread unread_ ABSL_GUARDED_BY(mutex_);
};

// Holds the iterators of one session that outlast runs. Any thread may use it.
class IteratorTable final : public Object {
 public:
  using ByNode = std::map<const Node*, std::shared_ptr<Iterator>>;

  static IteratorTable& Of(SessionState& state);
  static bool IsNamedBy(const Node& node) {
    return node.op->FindAttr("shared_name") >= 0 && node.op->FindAttr("output_types") >= 0;
  }

  // Returns the iterator that a node names. A new one gets `handle`, or else a random one.
  std::shared_ptr<Iterator> Find(const Node& node, std::string handle = "");
  absl::StatusOr<std::shared_ptr<Iterator>> FindByHandle(std::string_view handle) const;
  // Returns each iterator with the first node that named it.
  ByNode List() const;

 private:
  mutable Mutex mutex_;
  ByNode by_node_ ABSL_GUARDED_BY(mutex_);
  // The key is a container and a shared name.
  std::map<std::pair<std::string, std::string>, std::shared_ptr<Iterator>> by_name_
      ABSL_GUARDED_BY(mutex_);
  std::map<std::string_view, std::shared_ptr<Iterator>> by_handle_ ABSL_GUARDED_BY(mutex_);
};

// Tells the session of the variables that a dataset, or one that it is made of, has captured.
void AddCaptures(const Dataset& dataset, SessionState& state);

}  // namespace tensorweir::tf_data
