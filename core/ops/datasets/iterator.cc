#include "core/ops/datasets/iterator.h"

#include <random>

#include "absl/cleanup/cleanup.h"
#include "core/state/session_state.h"

namespace tensorweir::tf_data {
namespace {

// A run that waits for its turn looks this often whether it should stop.
constexpr std::chrono::milliseconds kPoll(50);

thread_local int held = 0;

// Another session's handle must not happen to name one of this session's iterators.
std::string RandomHandle() {
  std::random_device entropy;
  const uint64_t bits = std::uniform_int_distribution<uint64_t>()(entropy);
  return absl::StrCat("iterator-", absl::Hex(bits, absl::kZeroPad16));
}

}  // namespace

bool Iterator::IsAnyHeld() { return held > 0; }

absl::Status Iterator::InTurn(HostCall& call, absl::FunctionRef<absl::Status()> work) {
  if (!turn_.TryLock(/*exclusive=*/true)) {
    // Its holder may be this very run, or be waiting for the iterator that this run holds.
    if (IsAnyHeld())
      return FailedPrecondition("a dataset's function cannot use an iterator that is being read");
    while (!turn_.Lock(/*exclusive=*/true, {StopToken::Clock::now() + kPoll}).ok())
      RETURN_IF_ERROR(call.Pause(/*yield=*/false));
  }
  ++held;
  const absl::Cleanup leave = [&] {
    --held;
    turn_.Unlock();
  };
  return work();
}

absl::Status Iterator::Initialize(HostCall& call, std::shared_ptr<Dataset> dataset,
                                  bool only_once) {
  REQUIRE(dataset->nesting() < kMaxNesting,
          "an iterator cannot read a dataset whose function captures an iterator or a stack");
  return InTurn(call, [&] {
    if (only_once && generation_ > 0) return absl::OkStatus();
    position_ = {std::make_unique<Cursor>(std::move(dataset))};
    const MutexLock lock(mutex_);
    unread_.clear();
    ++generation_;
    return absl::OkStatus();
  });
}

NextElement Iterator::Next(Reader& reader) {
  Element element;
  RETURN_IF_ERROR(InTurn(reader.call(), [&]() -> absl::Status {
    if (!position_.loss.empty()) {
      return FailedPrecondition("the iterator lost its position when the server stopped, because ",
                                position_.loss, "; initialize it again");
    }
    if (position_.cursor == nullptr)
      return FailedPrecondition("the iterator has not been initialized: run its initializer first");
    if (const MutexLock lock(mutex_); !unread_.empty()) {
      element = std::move(unread_.front());
      unread_.pop_front();
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(element, reader.Next(*position_.cursor));
    return absl::OkStatus();
  }));
  return element;
}

void Iterator::GiveBack(Element element, int64_t generation) {
  const MutexLock lock(mutex_);
  if (generation == generation_) unread_.push_front(std::move(element));
}

absl::Status Iterator::Inspect(const StopToken& stop,
                               absl::FunctionRef<void(const Position&, const Unread&)> see) {
  RETURN_IF_ERROR(turn_.Lock(/*exclusive=*/true, stop));
  const absl::Cleanup leave = [&] { turn_.Unlock(); };
  Unread unread;
  {
    const MutexLock lock(mutex_);
    unread = unread_;
  }
  see(position_, unread);
  return absl::OkStatus();
}

void Iterator::Restore(Position position, Unread unread) {
  generation_ = position.cursor != nullptr || !position.loss.empty() ? 1 : 0;
  position_ = std::move(position);
  const MutexLock lock(mutex_);
  unread_ = std::move(unread);
}

IteratorTable& IteratorTable::Of(SessionState& state) {
  return static_cast<IteratorTable&>(
      *state.Iterators([] { return std::make_shared<IteratorTable>(); }));
}

std::shared_ptr<Iterator> IteratorTable::Find(const Node& node, std::string handle) {
  const std::pair name(node.attr<std::string>("container"), node.attr<std::string>("shared_name"));
  const MutexLock lock(mutex_);
  std::shared_ptr<Iterator>& iterator = name.second.empty() ? by_node_[&node] : by_name_[name];
  if (iterator == nullptr) {
    iterator = std::make_shared<Iterator>(handle.empty() ? RandomHandle() : std::move(handle));
    by_node_[&node] = iterator;
    by_handle_.emplace(iterator->handle(), iterator);
  }
  return iterator;
}

absl::StatusOr<std::shared_ptr<Iterator>> IteratorTable::FindByHandle(
    std::string_view handle) const {
  const MutexLock lock(mutex_);
  if (const auto found = by_handle_.find(handle); found != by_handle_.end()) return found->second;
  return NotFound("the session has no iterator with the handle ", Quote(handle));
}

IteratorTable::ByNode IteratorTable::List() const {
  const MutexLock lock(mutex_);
  return by_node_;
}

void AddCaptures(const Dataset& dataset, SessionState& state) {
  absl::flat_hash_set<const Dataset*> seen;
  for (std::vector<const Dataset*> left = {&dataset}; !left.empty();) {
    const Dataset& next = *left.back();
    left.pop_back();
    for (const Value& input : next.inputs()) {
      if (auto variable = std::dynamic_pointer_cast<Variable>(input.object))
        state.AddCapture({&next.node(), std::move(variable)});
      const auto* source = dynamic_cast<const Dataset*>(input.object.get());
      if (source != nullptr && seen.insert(source).second) left.push_back(source);
    }
  }
}

}  // namespace tensorweir::tf_data
