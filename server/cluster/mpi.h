// A thin wrapper of Open MPI, which is loaded only when a job asks for it.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "core/ops/collective/group.h"

namespace tensorweir {

// Mpi has the calls that the ranks of a job make together. One thread at a time may use it.
//
// MPI's own waits spin without end, so these poll, and call `pause` between polls. Once that or MPI
// has failed, an operation is left unfinished, and every later call fails in the same way.
class Mpi {
 public:
  using Pause = absl::FunctionRef<absl::Status()>;
  // MPI counts in `int`.
  static constexpr int64_t kMaxBytes = INT32_MAX;

  // Joins the job that the launcher started, which a process may do once. An empty `library` means
  // the default one.
  static absl::StatusOr<std::unique_ptr<Mpi>> Join(std::string library);
  ~Mpi();
  // Leaves the job, on the thread that joined it. It waits for all ranks, unless there has been a
  // failure.
  absl::Status Leave();

  int rank() const { return rank_; }
  int size() const { return size_; }
  int rank_on_machine() const { return rank_on_machine_; }
  bool spans_machines() const { return size_on_machine_ < size_; }
  const absl::Status& status() const { return status_; }

  absl::Status Broadcast(void* data, int64_t bytes, int root, Pause pause);
  // Does an all-reduce. `whole` has the type of `part`, and `merge` is a reduction.
  absl::Status Reduce(const Tensor& part, Merge merge, Tensor& whole, Pause pause);
  // Does an all-gather to which each rank gives `bytes`.
  absl::Status Gather(const void* part, int bytes, void* whole, Pause pause);
  // Does an all-gather to which each rank gives its own number of bytes, in all at most kMaxBytes.
  absl::Status Gather(const void* part, std::span<const int> bytes, void* whole, Pause pause);

  // Sends `number` to all other ranks. Neither this nor PollNotices is a collective call, so they
  // may come in any order, and never wait for another rank.
  absl::Status NotifyOthers(int64_t number);
  // Returns the greatest number that has arrived so far, or else 0.
  absl::StatusOr<int64_t> PollNotices();

 private:
  struct Api;
  using Request = void*;

  explicit Mpi(std::unique_ptr<const Api> api);
  absl::Status Check(int code);
  absl::Status Complete(absl::FunctionRef<int(Request*)> start, Pause pause);

  const std::unique_ptr<const Api> api_;
  int rank_ = 0;
  int size_ = 1;
  int rank_on_machine_ = 0;
  int size_on_machine_ = 1;
  absl::Status status_;
  int64_t greatest_notice_ = 0;
  int64_t notice_sent_ = 0;  // It is a member because a send may read it later.
};

}  // namespace tensorweir
