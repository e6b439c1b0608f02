// Open MPI, loaded only when a job asks for it.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "absl/functional/function_ref.h"
#include "core/ops/collective/group.h"

namespace tensorweir {

// The calls that the ranks of a job make together. One thread at a time may use it.
//
// MPI's own waits spin without end, so these poll, and call `pause` between polls. Once that or MPI
// has failed, an operation is left unfinished, and every later call fails in the same way.
class Mpi {
 public:
  using Pause = absl::FunctionRef<absl::Status()>;
  // MPI counts in `int`.
  static constexpr int64_t kMaxBytes = INT32_MAX;

  // Joins the job that the launcher started. Once for a process. `library` may be empty.
  static absl::StatusOr<std::unique_ptr<Mpi>> Join(std::string library);
  ~Mpi();
  // On the thread that joined. It waits for all ranks, unless there has been a failure.
  absl::Status Leave();

  int rank() const { return rank_; }
  int size() const { return size_; }
  int rank_on_machine() const { return rank_on_machine_; }
  bool spans_machines() const { return size_on_machine_ < size_; }
  const absl::Status& status() const { return status_; }

  absl::Status Broadcast(void* data, int64_t bytes, int root, Pause pause);
  // `whole` has the type of `part`, and `merge` is a reduction.
  absl::Status Reduce(const Tensor& part, Merge merge, Tensor& whole, Pause pause);
  // Each rank gives `bytes`.
  absl::Status Gather(const void* part, int bytes, void* whole, Pause pause);
  // Each gives its own number of bytes, in all at most kMaxBytes.
  absl::Status Gather(const void* part, std::span<const int> bytes, void* whole, Pause pause);

  // These two are apart from the order of the others, and neither waits for another rank.
  absl::Status Shout(int64_t number);
  // The greatest number that has arrived so far, or else 0.
  absl::StatusOr<int64_t> Listen();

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
  int64_t heard_ = 0;
  int64_t shouted_ = 0;  // A send may read it later.
};

}  // namespace tensorweir
