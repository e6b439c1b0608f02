#include "server/cluster/exchange.h"

#include <cstring>
#include <numeric>

#include "absl/cleanup/cleanup.h"
#include "base/machine.h"
#include "core/ops/support/dims.h"
#include "tensorweir/cluster/order.pb.h"

namespace tensorweir {
namespace {

using Clock = StopToken::Clock;
using namespace std::chrono_literals;

// A rank looks this often for failures elsewhere.
constexpr auto kTick = 20ms;
// mpirun kills a job a second after it has asked it to stop.
constexpr auto kShortTimeout = 400ms;
constexpr int64_t kPieceBytes = 16 << 20;
constexpr size_t kMaxMessageBytes = 4096;

absl::Status FailedElsewhere() { return absl::AbortedError("another rank has failed"); }

uint64_t SignatureOf(const Merging& merging) {
  const Dims& shape = merging.part.shape();
  const TensorType type{merging.part.dtype(), Tail(shape, merging.merge == Merge::kGather ? 1 : 0)};
  // Abseil's hashes differ from process to process.
  return std::hash<std::string>()(
      absl::StrCat(static_cast<int>(merging.merge), " ", merging.root, " ", type));
}

}  // namespace

// A Wait pauses between the polls of one MPI operation, and looks for failures and timeouts.
class Exchange::Wait {
 public:
  enum Kind : uint8_t {
    kForCommand,  // The next step command may take any time to come.
    kForRanks,    // The other ranks may still be computing.
    kForData,     // All ranks are there, and data flows only while they poll.
  };

  Wait(Exchange& exchange, Kind kind) : exchange_(exchange), kind_(kind) {}

  absl::Status operator()() const {
    const Clock::time_point now = Clock::now();
    const Clock::duration waited = now - start_;
    if (kind_ != kForCommand && now >= next_check_) {
      next_check_ = now + kTick;
      RETURN_IF_ERROR(Check(waited));
    }
    // The helper shares its core with the backward pass, and so never spins.
    if (exchange_.is_awaited_ && (kind_ == kForData || waited < kTick)) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(
          std::clamp<Clock::duration>(kind_ == kForData ? 0ms : waited / 16, 100us, 4ms));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Check(Clock::duration waited) const {
    exchange_.mpi_mutex_.AssertHeld();  // Mpi calls this from within an operation.
    exchange_.NoticeFailures();
    if (exchange_.has_short_waits_ && waited > kShortTimeout)
      return absl::UnavailableError("the job is ending, and a rank has died or does not answer");
    if (waited <= exchange_.timeout_) return absl::OkStatus();
    const std::string text = absl::StrCat("waited ", exchange_.timeout_.count(),
                                          " s for another rank (--mpi_timeout_seconds)");
    exchange_.Fail(absl::DeadlineExceededError(text));
    if (waited <= 2 * exchange_.timeout_) return absl::OkStatus();
    return absl::UnavailableError("the job has lost a rank: twice this one " + text);
  }

  Exchange& exchange_;
  const Kind kind_;
  const Clock::time_point start_ = Clock::now();
  mutable Clock::time_point next_check_ = start_ + kTick;
};

Exchange::Exchange(Mpi& mpi, std::chrono::seconds timeout)
    : rank_(mpi.rank()),
      ranks_(mpi.size()),
      timeout_(timeout),
      overlap_pays_(mpi.spans_machines() || UsableCores() > 1),
      mpi_(mpi),
      intents_(mpi.size()),
      helper_([this](const std::stop_token& stop) { RunHelper(stop); }) {}

absl::Status Exchange::status() {
  const MutexLock lock(mpi_mutex_);
  return mpi_.status();
}

void Exchange::Begin(const StopToken& caller) {
  ++round_;
  is_in_round_ = true;
  is_round_over_ = has_failed_ = false;
  caller_ = caller;
  cause_ = absl::OkStatus();
}

absl::Status Exchange::Send(std::span<const std::string_view> blocks, const StopToken& caller) {
  std::vector<int64_t> sizes;
  for (std::string_view block : blocks) sizes.push_back(std::ssize(block));
  const MutexLock lock(mpi_mutex_);
  int64_t count = std::ssize(blocks);
  RETURN_IF_ERROR(mpi_.Broadcast(&count, sizeof(count), 0, Wait(*this, Wait::kForData)));
  RETURN_IF_ERROR(mpi_.Broadcast(sizes.data(), count * 8, 0, Wait(*this, Wait::kForData)));
  for (std::string_view block : blocks) {
    for (size_t done = 0; done < block.size(); done += kPieceBytes) {
      const std::string_view piece = block.substr(done, kPieceBytes);
      RETURN_IF_ERROR(mpi_.Broadcast(const_cast<char*>(piece.data()), std::ssize(piece), 0,
                                     Wait(*this, Wait::kForData)));
    }
  }
  if (count > 0) Begin(caller);
  return absl::OkStatus();
}

absl::StatusOr<Exchange::Blocks> Exchange::Receive(std::vector<int64_t>& sizes) {
  const MutexLock lock(mpi_mutex_);
  int64_t count = 0;
  RETURN_IF_ERROR(mpi_.Broadcast(&count, sizeof(count), 0, Wait(*this, Wait::kForCommand)));
  sizes.resize(count);
  RETURN_IF_ERROR(mpi_.Broadcast(sizes.data(), count * 8, 0, Wait(*this, Wait::kForData)));
  Blocks blocks;
  std::string unwanted;
  for (int64_t size : sizes) {
    const auto& block = blocks.emplace_back(Buffer::Allocate(size).value_or(nullptr));
    if (block == nullptr) unwanted.resize(kPieceBytes);
    for (int64_t done = 0; done < size; done += kPieceBytes) {
      char* const to =
          block == nullptr ? unwanted.data() : static_cast<char*>(block->data()) + done;
      RETURN_IF_ERROR(
          mpi_.Broadcast(to, std::min(size - done, kPieceBytes), 0, Wait(*this, Wait::kForData)));
    }
  }
  if (count > 0) Begin({});
  return blocks;
}

absl::Status Exchange::Within(double share,
                              absl::FunctionRef<absl::Status(const StopToken&)> work) {
  share_ = share;
  const Scope scope(*this);
  is_awaited_ = false;
  const absl::Cleanup wait = [&] { is_awaited_ = true; };
  try {
    return work({.cancelled = &has_failed_});
  } catch (const std::bad_alloc&) {
    return ResourceExhausted("out of memory");  // The round must still come to its end.
  }
}

void Exchange::Start(const std::shared_ptr<Merging>& merging, bool overlaps) {
  overlaps &= overlap_pays_;
  {
    const MutexLock lock(queue_mutex_);
    queue_.push_back({merging, &Account::Current()});
    wants_help_ |= overlaps;
  }
  if (overlaps) wake_.notify_one();
}

void Exchange::Await() {
  is_awaited_ = true;
  const MutexLock lock(mpi_mutex_);
  RunQueued();
  is_awaited_ = false;
}

void Exchange::RunHelper(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    {
      MutexLock lock(queue_mutex_);
      wake_.wait_for(lock, stop, kTick, [&] {
        queue_mutex_.AssertHeld();
        return std::exchange(wants_help_, false);
      });
    }
    const MutexLock lock(mpi_mutex_);
    RunQueued();
    NoticeFailures();
  }
}

void Exchange::RunQueued() {
  for (MutexLock lock(queue_mutex_); !queue_.empty(); lock.lock()) {
    const auto [merging, payer] = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    const Account::Scope scope(*payer);
    merging->status = is_round_over_ ? FailedElsewhere() : RunCollective(*merging);
    if (!merging->status.ok()) Fail(merging->node->WithNodeContext(merging->status));
  }
}

absl::Status Exchange::RunCollective(Merging& merging) {
  const Tensor& part = merging.part;
  const Intent intent{Intent::kMerges, SignatureOf(merging),
                      merging.merge == Merge::kGather ? part.shape()[0] : 0};
  if (merging.merge == Merge::kGather) return RunGather(merging, intent);
  if (merging.merge == Merge::kBroadcast && merging.root == rank_) {
    merging.whole = part;
  } else {
    ASSIGN_OR_RETURN(merging.whole, Tensor::Allocate(part.type()));
  }
  RETURN_IF_ERROR(WithContext(Agree(intent), absl::StrCat("with ", part.type())));
  const Wait wait(*this, Wait::kForData);
  return merging.merge == Merge::kBroadcast
             ? mpi_.Broadcast(merging.whole.data(), part.byte_size(), merging.root, wait)
             : mpi_.Reduce(part, merging.merge, merging.whole, wait);
}

absl::Status Exchange::RunGather(Merging& merging, const Intent& intent) {
  const Tensor& part = merging.part;
  RETURN_IF_ERROR(WithContext(Agree(intent), absl::StrCat("with ", part.type())));
  int64_t rows = 0;
  for (const Intent& other : intents_) rows = AddSizes(rows, other.rows);
  ASSIGN_OR_RETURN(merging.whole,
                   Tensor::Allocate({part.dtype(), WithSize(part.shape(), 0, rows)}));
  if (merging.whole.byte_size() > Mpi::kMaxBytes)
    return ResourceExhausted("it would gather ", merging.whole.type(), ", and the limit is 2 GiB");
  std::vector<int> bytes;
  for (const Intent& other : intents_)
    bytes.push_back(rows == 0 ? 0
                              : static_cast<int>(merging.whole.byte_size() / rows * other.rows));
  RETURN_IF_ERROR(Agree(intent));  // All ranks must have allocated the result.
  return mpi_.Gather(part.data(), bytes, merging.whole.data(), Wait(*this, Wait::kForData));
}

absl::Status Exchange::Agree(const Intent& own) {
  const Intent said = has_failed_ ? Intent{Intent::kHasFailed} : own;
  is_round_over_ = true;
  RETURN_IF_ERROR(mpi_.Gather(&said, sizeof(said), intents_.data(), Wait(*this, Wait::kForRanks)));
  if (std::ranges::count(intents_, Intent::kHasFailed, &Intent::kind) > 0) {
    has_failed_ = true;
    return FailedElsewhere();
  }
  for (int rank = 0; rank < ranks_; ++rank) {
    if (intents_[rank].kind != own.kind)
      return FailedPrecondition("rank ", rank, " finished the step without this op");
    if (intents_[rank].signature != own.signature)
      return FailedPrecondition("rank ", rank,
                                " is at another collective op, or has another shape");
  }
  is_round_over_ = false;
  return absl::OkStatus();
}

void Exchange::Fail(const absl::Status& cause) {
  if (!is_in_round_ || has_failed_.exchange(true)) return;
  cause_ = cause;
  mpi_.NotifyOthers(round_).IgnoreError();  // The next call returns it.
}

void Exchange::NoticeFailures() {
  if (!is_in_round_) return;
  if (const absl::Status wanted = caller_.Check(); !wanted.ok()) Fail(wanted);
  const absl::StatusOr<int64_t> failed_round = mpi_.PollNotices();
  if (!failed_round.ok() || *failed_round == round_) has_failed_ = true;
}

absl::Status Exchange::End(const absl::Status& own, std::span<double> terms) {
  const MutexLock lock(mpi_mutex_);
  const absl::Cleanup leave = [&] {
    mpi_mutex_.AssertHeld();
    is_in_round_ = false;
  };
  if (!own.ok()) Fail(own);
  RunQueued();
  // Where the ranks disagree, those that are at an op report it.
  if (!is_round_over_) Agree({Intent::kHasFinished}).IgnoreError();
  return GatherReports(terms);
}

absl::Status Exchange::GatherReports(std::span<double> terms) {
  cluster::Report report;
  report.set_code(cause_.raw_code());
  report.set_message(cause_.message().substr(0, kMaxMessageBytes));
  report.mutable_terms()->Assign(terms.begin(), terms.end());
  const std::string own = report.SerializeAsString();
  const int size = static_cast<int>(own.size());
  std::vector<int> sizes(ranks_);
  RETURN_IF_ERROR(mpi_.Gather(&size, sizeof(size), sizes.data(), Wait(*this, Wait::kForRanks)));
  const int64_t total = std::reduce(sizes.begin(), sizes.end(), int64_t{0});
  if (total > Mpi::kMaxBytes) return ResourceExhausted("the ranks' metrics take over 2 GiB");
  std::string all(total, '\0');
  RETURN_IF_ERROR(mpi_.Gather(own.data(), sizes, all.data(), Wait(*this, Wait::kForData)));

  std::ranges::fill(terms, 0);
  std::string_view rest = all;
  for (int rank = 0; rank < ranks_; rest.remove_prefix(sizes[rank++])) {
    if (!report.ParseFromString(rest.substr(0, sizes[rank])))
      return absl::InternalError(absl::StrCat("the report of rank ", rank, " is damaged"));
    if (report.code() != 0) {
      return WithContext({static_cast<absl::StatusCode>(report.code()), report.message()},
                         absl::StrCat("rank ", rank));
    }
    for (int i = 0; i < std::min<int64_t>(report.terms_size(), std::ssize(terms)); ++i)
      terms[i] += report.terms(i);
  }
  // A rank may have failed after it wrote its report.
  return is_round_over_ && cause_.ok() ? FailedElsewhere() : cause_;
}

}  // namespace tensorweir
