// The ranks that run one step together, as the collective ops see them.
#pragma once

#include <memory>

#include "core/graph/node.h"
#include "core/tensor/value.h"

namespace tensorweir {

enum class Merge : uint8_t { kSum, kProduct, kMin, kMax, kGather, kBroadcast };

// Holds one rank's part in a collective op.
struct Merging final : Object {
  static constexpr std::string_view kNoun = "the result of a CollectiveStart";

  const Node* node = nullptr;
  Merge merge = Merge::kSum;
  int root = 0;  // A broadcast comes from this rank.
  Tensor part;   // It is on the host. One that is gathered has a rank of 1 or more.
  // The group sets these, and they may be read once Await has returned.
  Tensor whole;
  absl::Status status;
};

// A Group carries out collective ops. This base class is the group of one rank, which all runs are
// in unless a Scope says otherwise.
class Group {
 public:
  class Scope;
  struct Place {
    int rank = 0;
    int size = 1;
    double share = 1;  // This rank has this fraction of the batch's rows. The shares add up to 1.
  };

  // Returns the group of the thread's innermost Scope, or else the group of one.
  static Group& Current();
  static bool IsUsedBy(const Node& node) { return node.op_name.starts_with("Collective"); }

  virtual ~Group() = default;
  virtual Place place() const { return {}; }
  // Starts a collective op. All ranks must start matching ones in the same order. `overlaps` says
  // that the caller has other work to do before it waits.
  virtual void Start(const std::shared_ptr<Merging>& merging, bool /*overlaps*/) {
    merging->whole = merging->part;
  }
  // Returns when all that was started has succeeded or failed.
  virtual void Await() {}
};

class Group::Scope {
 public:
  explicit Scope(Group& group);
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope();

 private:
  Group* const outer_;
};

}  // namespace tensorweir
