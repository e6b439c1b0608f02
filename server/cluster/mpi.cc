#include "server/cluster/mpi.h"

#include <dlfcn.h>

#include <cstdlib>
#include <numeric>

#include "absl/strings/numbers.h"

namespace tensorweir {
namespace {

// These and the signatures below are the interface of libmpi.so.40, which Open MPI has kept from
// 3.0 to 5.0. Without its header, the build needs no MPI, and one binary suits each site's own.
using Handle = void*;
constexpr int kThreadSerialized = 2;
constexpr int kSharedMemory = 0;
constexpr int kAnySource = -1;
constexpr int kMaxErrorBytes = 256;

constexpr int kNoticeTag = 1;
constexpr int64_t kPieceBytes = int64_t{1} << 30;

class Symbols {
 public:
  explicit Symbols(void* library) : library_(library) {}
  template <typename T>
  void Find(T& pointer, const char* name) {
    pointer = reinterpret_cast<T>(dlsym(library_, name));
    if (pointer == nullptr)
      status_.Update(FailedPrecondition("it is not Open MPI: it lacks ", name));
  }
  const absl::Status& status() const { return status_; }

 private:
  void* library_;
  absl::Status status_;
};

// Since Open MPI 5, mpirun tells its ranks where it was installed.
std::string DefaultLibrary() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the environment is set only before threads start.
  const char* const folder = std::getenv("OMPI_LIBDIR_LOC");
  return absl::StrCat(folder == nullptr ? "" : absl::StrCat(folder, "/"), "libmpi.so.40");
}

// Below four ranks Open MPI would reduce along a tree, which leaves all the sums to one rank and
// uses a link in one direction at a time.
void PreferRingForFewRanks() {
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread that reads the environment has started.
  const char* const given = std::getenv("OMPI_COMM_WORLD_SIZE");
  if (int ranks = 0; given != nullptr && absl::SimpleAtoi(given, &ranks) && ranks < 4)
    setenv("OMPI_MCA_coll_libnbc_iallreduce_algorithm", "1", /*replace=*/0);
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace

struct Mpi::Api {
  absl::Status Find(void* library) {
    Symbols symbols(library);
    symbols.Find(world, "ompi_mpi_comm_world");
    symbols.Find(no_info, "ompi_mpi_info_null");
    symbols.Find(errors_return, "ompi_mpi_errors_return");
    symbols.Find(byte, "ompi_mpi_byte");
    symbols.Find(float32, "ompi_mpi_float");
    symbols.Find(float64, "ompi_mpi_double");
    symbols.Find(int32, "ompi_mpi_int32_t");
    symbols.Find(int64, "ompi_mpi_int64_t");
    symbols.Find(reductions[static_cast<int>(Merge::kSum)], "ompi_mpi_op_sum");
    symbols.Find(reductions[static_cast<int>(Merge::kProduct)], "ompi_mpi_op_prod");
    symbols.Find(reductions[static_cast<int>(Merge::kMin)], "ompi_mpi_op_min");
    symbols.Find(reductions[static_cast<int>(Merge::kMax)], "ompi_mpi_op_max");
    symbols.Find(init_thread, "MPI_Init_thread");
    symbols.Find(finalize, "MPI_Finalize");
    symbols.Find(error_string, "MPI_Error_string");
    symbols.Find(comm_rank, "MPI_Comm_rank");
    symbols.Find(comm_size, "MPI_Comm_size");
    symbols.Find(comm_split_type, "MPI_Comm_split_type");
    symbols.Find(comm_set_errhandler, "MPI_Comm_set_errhandler");
    symbols.Find(test, "MPI_Test");
    symbols.Find(request_free, "MPI_Request_free");
    symbols.Find(ibcast, "MPI_Ibcast");
    symbols.Find(iallreduce, "MPI_Iallreduce");
    symbols.Find(iallgather, "MPI_Iallgather");
    symbols.Find(iallgatherv, "MPI_Iallgatherv");
    symbols.Find(isend, "MPI_Isend");
    symbols.Find(iprobe, "MPI_Iprobe");
    symbols.Find(recv, "MPI_Recv");
    return symbols.status();
  }

  Handle TypeOf(DType dtype) const {
    if (kFloatTypes.contains(dtype)) return dtype == DType::kFloat32 ? float32 : float64;
    return dtype == DType::kInt32 ? int32 : int64;
  }

  Handle world, no_info, errors_return, byte, float32, float64, int32, int64;
  Handle reductions[4];
  int (*init_thread)(int*, char***, int, int*);
  int (*finalize)();
  int (*error_string)(int, char*, int*);
  int (*comm_rank)(Handle, int*);
  int (*comm_size)(Handle, int*);
  int (*comm_split_type)(Handle, int, int, Handle, Handle*);
  int (*comm_set_errhandler)(Handle, Handle);
  int (*test)(Request*, int*, void*);
  int (*request_free)(Request*);
  int (*ibcast)(void*, int, Handle, int, Handle, Request*);
  int (*iallreduce)(const void*, void*, int, Handle, Handle, Handle, Request*);
  int (*iallgather)(const void*, int, Handle, void*, int, Handle, Handle, Request*);
  int (*iallgatherv)(const void*, int, Handle, void*, const int*, const int*, Handle, Handle,
                     Request*);
  int (*isend)(const void*, int, Handle, int, int, Handle, Request*);
  int (*iprobe)(int, int, Handle, int*, void*);
  int (*recv)(void*, int, Handle, int, int, Handle, void*);
};

Mpi::Mpi(std::unique_ptr<const Api> api) : api_(std::move(api)) {}
Mpi::~Mpi() = default;

absl::StatusOr<std::unique_ptr<Mpi>> Mpi::Join(std::string library) {
  if (library.empty()) library = DefaultLibrary();
  PreferRingForFewRanks();
  // Its plug-ins look for its symbols among the global ones.
  void* const loaded = dlopen(library.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (loaded == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the message for each thread.
    return FailedPrecondition("cannot load Open MPI: ", dlerror(),
                              "; install it, or name the launcher's own with --mpi_library");
  }
  auto found = std::make_unique<Api>();
  RETURN_IF_ERROR(WithContext(found->Find(loaded), "--mpi_library " + Quote(library)));
  const Api& api = *found;
  std::unique_ptr<Mpi> mpi(new Mpi(std::move(found)));
  int threading = 0;
  RETURN_IF_ERROR(mpi->Check(api.init_thread(nullptr, nullptr, kThreadSerialized, &threading)));
  if (threading < kThreadSerialized)
    return FailedPrecondition("this Open MPI lacks MPI_THREAD_SERIALIZED");
  Handle machine = nullptr;
  RETURN_IF_ERROR(mpi->Check(api.comm_set_errhandler(api.world, api.errors_return)));
  RETURN_IF_ERROR(mpi->Check(api.comm_rank(api.world, &mpi->rank_)));
  RETURN_IF_ERROR(mpi->Check(api.comm_size(api.world, &mpi->size_)));
  RETURN_IF_ERROR(
      mpi->Check(api.comm_split_type(api.world, kSharedMemory, 0, api.no_info, &machine)));
  RETURN_IF_ERROR(mpi->Check(api.comm_rank(machine, &mpi->rank_on_machine_)));
  RETURN_IF_ERROR(mpi->Check(api.comm_size(machine, &mpi->size_on_machine_)));
  return mpi;
}

absl::Status Mpi::Leave() {
  RETURN_IF_ERROR(PollNotices().status());
  return Check(api_->finalize());
}

absl::Status Mpi::Check(int code) {
  if (code == 0) return absl::OkStatus();
  std::string text(kMaxErrorBytes, '\0');
  int length = 0;
  api_->error_string(code, text.data(), &length);
  return status_ = absl::UnavailableError(
             absl::StrCat("the job has lost a rank, or its network: ", text.substr(0, length)));
}

absl::Status Mpi::Complete(absl::FunctionRef<int(Request*)> start, Pause pause) {
  RETURN_IF_ERROR(status_);
  Request request = nullptr;
  RETURN_IF_ERROR(Check(start(&request)));
  // An operation has several rounds, and a poll may complete only one.
  constexpr int kPollsPerPause = 4;
  for (int64_t polls = 1;; ++polls) {
    int is_done = 0;
    RETURN_IF_ERROR(Check(api_->test(&request, &is_done, nullptr)));
    if (is_done != 0) return absl::OkStatus();
    if (polls % kPollsPerPause == 0) status_.Update(pause());
    RETURN_IF_ERROR(status_);
  }
}

absl::Status Mpi::Broadcast(void* data, int64_t bytes, int root, Pause pause) {
  for (int64_t done = 0; done < bytes; done += kPieceBytes) {
    const auto count = static_cast<int>(std::min(bytes - done, kPieceBytes));
    const auto start = [&](Request* request) {
      return api_->ibcast(static_cast<char*>(data) + done, count, api_->byte, root, api_->world,
                          request);
    };
    RETURN_IF_ERROR(Complete(start, pause));
  }
  return absl::OkStatus();
}

absl::Status Mpi::Reduce(const Tensor& part, Merge merge, Tensor& whole, Pause pause) {
  for (int64_t done = 0; done < part.byte_size(); done += kPieceBytes) {
    const int64_t bytes = std::min(part.byte_size() - done, kPieceBytes);
    const auto start = [&](Request* request) {
      return api_->iallreduce(
          static_cast<const char*>(part.data()) + done, static_cast<char*>(whole.data()) + done,
          static_cast<int>(bytes / SizeOf(part.dtype())), api_->TypeOf(part.dtype()),
          api_->reductions[static_cast<int>(merge)], api_->world, request);
    };
    RETURN_IF_ERROR(Complete(start, pause));
  }
  return absl::OkStatus();
}

absl::Status Mpi::Gather(const void* part, int bytes, void* whole, Pause pause) {
  const auto start = [&](Request* request) {
    return api_->iallgather(part, bytes, api_->byte, whole, bytes, api_->byte, api_->world,
                            request);
  };
  return Complete(start, pause);
}

absl::Status Mpi::Gather(const void* part, std::span<const int> bytes, void* whole, Pause pause) {
  std::vector<int> offsets(bytes.size());
  std::exclusive_scan(bytes.begin(), bytes.end(), offsets.begin(), 0);
  if (offsets.back() + bytes.back() == 0) return status_;
  const auto start = [&](Request* request) {
    return api_->iallgatherv(part, bytes[rank_], api_->byte, whole, bytes.data(), offsets.data(),
                             api_->byte, api_->world, request);
  };
  return Complete(start, pause);
}

absl::Status Mpi::NotifyOthers(int64_t number) {
  RETURN_IF_ERROR(status_);
  notice_sent_ = number;
  for (int other = 0; other < size_; ++other) {
    if (other == rank_) continue;
    Request request = nullptr;
    RETURN_IF_ERROR(Check(
        api_->isend(&notice_sent_, 1, api_->int64, other, kNoticeTag, api_->world, &request)));
    RETURN_IF_ERROR(Check(api_->request_free(&request)));
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> Mpi::PollNotices() {
  RETURN_IF_ERROR(status_);
  for (;;) {
    int has_come = 0;
    RETURN_IF_ERROR(Check(api_->iprobe(kAnySource, kNoticeTag, api_->world, &has_come, nullptr)));
    if (has_come == 0) return greatest_notice_;
    int64_t number = 0;
    RETURN_IF_ERROR(
        Check(api_->recv(&number, 1, api_->int64, kAnySource, kNoticeTag, api_->world, nullptr)));
    greatest_notice_ = std::max(greatest_notice_, number);
  }
}

}  // namespace tensorweir
