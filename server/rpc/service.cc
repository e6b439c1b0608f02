#include "server/rpc/service.h"

#include <algorithm>
#include <condition_variable>
#include <optional>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "base/mutex.h"
#include "google/protobuf/arena.h"
#include "grpcpp/support/async_stream.h"
#include "grpcpp/support/async_unary_call.h"
#include "server/rpc/call.h"

namespace tensorweir {
namespace {

// Decoding more than this would hold up a polling thread.
constexpr size_t kMaxInlineBytes = 1 << 20;

// A tenant that is at its quota must still be able to close sessions.
constexpr size_t kMaxFreeBytes = 4096;

// Such a tenant must also be able to download what it holds, which goes in chunks of about half
// this size.
constexpr size_t kMaxChunkMessageBytes = 2 << 20;

absl::Status BrokenOff() { return absl::CancelledError("the stream broke off"); }

}  // namespace

absl::Status Stream::ReadRequest(Message& message) {
  ASSIGN_OR_RETURN(const bool came, Read(message));
  return came ? absl::OkStatus() : absl::InvalidArgumentError("the call ended without a request");
}

class Service::ServedCall : public RpcCall {
 protected:
  ServedCall(Service& service, const Method& method)
      : RpcCall(service.dispatcher_, method.path), service_(service), method_(method) {}

  absl::Status Admit() {
    if (method_.is_public == Public::kYes) return Enter(service_.tenants_.system());
    ASSIGN_OR_RETURN(Tenant * tenant, Identify(service_.tenants_));
    return Enter(*tenant);
  }
  Tenant& tenant() { return scope().tenant(); }
  // A stream can outlast the token that it was admitted with.
  absl::Status CheckStillAdmitted() {
    if (method_.is_public == Public::kYes) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Tenant* now, Identify(service_.tenants_));
    if (now == &tenant()) return absl::OkStatus();
    return absl::UnauthenticatedError("the caller is now another tenant than when the call began");
  }

  // A reply of up to `assured` bytes is counted, but never refused.
  absl::Status ChargeForReply(const grpc::ByteBuffer& bytes, size_t assured) {
    using Size = Account::Overdraft::Size;
    const Account::Overdraft overdraft(bytes.Length() <= assured ? Size::kUnbounded : Size::kNone);
    return ReserveReply(scope().reply_charge(), static_cast<int64_t>(bytes.Length()));
  }

  Service& service_;
  const Method& method_;
};

class Service::UnaryCall final : public ServedCall {
 public:
  static void Expect(Service& service, const Method& method) {
    auto* call = new UnaryCall(service, method);
    grpc::ServerCompletionQueue* queue = service.dispatcher_.queue();
    service.RequestAsyncUnary(method.index, call->context(), &call->bytes_, &call->writer_, queue,
                              queue, call->arrived());
  }

 private:
  UnaryCall(Service& service, const Method& method) : ServedCall(service, method) {}
  ~UnaryCall() override {
    if (is_open_) dispatcher().CountOpen(-1);
    if (is_late_) dispatcher().EndLate();
  }

  void Arrive() override {
    Expect(service_, method_);
    if (method_.drained == Drained::kLast) {
      is_open_ = dispatcher().AdmitQuery();
      if (!is_open_ && !dispatcher().AdmitLate([this] { Finish(dispatcher().Admit()); })) return;
      is_late_ = !is_open_;
    } else if (method_.drained == Drained::kYes) {
      is_open_ = true;
      dispatcher().CountOpen(1);
      if (const absl::Status admitted = dispatcher().Admit(); !admitted.ok())
        return Finish(admitted);
    }
    if (const absl::Status admitted = Admit(); !admitted.ok()) return Finish(admitted);
    if (const absl::Status held = Hold(); !held.ok()) return Finish(held);
    const bool is_large = bytes_.Length() > kMaxInlineBytes;
    if (!is_large) {
      const absl::Status status = Begin();
      if (work_ == nullptr) return Complete(status);
    }
    RequestThreads& threads = tenant().unary_threads();
    queue_ = &threads;
    const auto task = [this, is_large] {
      Dequeue();
      Complete(is_large ? Begin() : absl::OkStatus());
    };
    if (const absl::Status posted = threads.Post(task, this); !posted.ok()) Finish(posted);
  }

  // A call that is still waiting for a thread ends here, since its task sees that it was cancelled.
  void Cancel() override {
    RequestThreads* threads = queue_;
    if (RequestThreads::Task task = threads == nullptr ? nullptr : threads->Withdraw(this)) task();
  }

  // A request that waits for a thread counts against its tenant's memory.
  absl::Status Hold() {
    if (bytes_.Length() <= kMaxFreeBytes) return absl::OkStatus();
    const auto bytes = static_cast<int64_t>(bytes_.Length());
    RETURN_IF_ERROR(scope().AdmitBytes(bytes));
    return scope().Work([&] { return waiting_.emplace().Add(bytes); });
  }

  void Dequeue() {
    waiting_.reset();
    scope().Dequeue();
  }

  absl::Status Begin() {
    return scope().Work([&]() -> absl::Status {
      RETURN_IF_ERROR(MakeStopToken().Check());
      Message* request = method_.request->New(&arena_);
      response_ = method_.response->New(&arena_);
      RETURN_IF_ERROR(Decode(bytes_, *request));
      ASSIGN_OR_RETURN(work_, method_.begin(tenant(), *request, *response_, tail_));
      return absl::OkStatus();
    });
  }

  void Complete(const absl::Status& begun) {
    Finish(scope().Work([&]() -> absl::Status {
      RETURN_IF_ERROR(begun);
      // What the work holds, such as a closed session, is freed on its own thread.
      if (PooledWork work = std::exchange(work_, nullptr)) {
        // A caller who has given up will not learn of a change, so none is made.
        const StopToken stop = MakeStopToken();
        RETURN_IF_ERROR(stop.Check());
        RETURN_IF_ERROR(work(stop));
      }
      RETURN_IF_ERROR(Encode(*response_, std::exchange(tail_, {}), bytes_));
      arena_.Reset();
      // A call that changes something has a short reply, and must not be said to have failed.
      return ChargeForReply(bytes_, kMaxInlineBytes);
    }));
  }

  void Finish(const absl::Status& status) {
    waiting_.reset();
    if (!status.ok()) bytes_.Clear();
    writer_.Finish(bytes_, Outcome(status), finished());
  }

  grpc::ServerAsyncResponseWriter<grpc::ByteBuffer> writer_{context()};
  grpc::ByteBuffer bytes_;                        // This holds the request, and then the response.
  std::atomic<RequestThreads*> queue_ = nullptr;  // It is set once the call is posted.
  bool is_open_ = false;
  bool is_late_ = false;
  std::optional<Charge> waiting_;
  // Small messages need no allocation of their own.
  alignas(8) char first_block_[4096];
  google::protobuf::Arena arena_{first_block_, sizeof(first_block_)};
  Message* response_ = nullptr;
  absl::Cord tail_;
  PooledWork work_;
};

class Service::StreamCall final : public ServedCall, public Stream {
 public:
  static void Expect(Service& service, const Method& method) {
    auto* call = new StreamCall(service, method);
    grpc::ServerCompletionQueue* queue = service.dispatcher_.queue();
    service.RequestAsyncBidiStreaming(method.index, call->context(), &call->stream_, queue, queue,
                                      call->arrived());
  }

  absl::StatusOr<bool> Read(Message& message) override {
    grpc::ByteBuffer bytes;
    stream_.Read(&bytes, &operated_);
    if (!Await()) {
      if (HasBrokenOff(*context())) return BrokenOff();
      return false;
    }
    RETURN_IF_ERROR(CheckStillAdmitted());
    RETURN_IF_ERROR(Decode(bytes, message));
    return true;
  }

  absl::Status Write(const Message& message) override {
    grpc::ByteBuffer bytes;
    RETURN_IF_ERROR(Encode(message, {}, bytes));
    RETURN_IF_ERROR(ChargeForReply(bytes, kMaxChunkMessageBytes));
    const absl::Cleanup sent = [&] { scope().reply_charge() = Charge(tenant().account); };
    stream_.Write(bytes, &operated_);
    return Await() ? absl::OkStatus() : BrokenOff();
  }

 private:
  StreamCall(Service& service, const Method& method) : ServedCall(service, method) {}

  void Arrive() override {
    Expect(service_, method_);
    if (const absl::Status admitted = Admit(); !admitted.ok()) return Finish(admitted);
    const absl::Status posted = tenant().stream_threads().Post([this] {
      const auto handle = [&] {
        return scope().Work([&] { return method_.stream(tenant(), *this, MakeStopToken()); });
      };
      Finish(method_.drained == Drained::kYes ? dispatcher().AsOpenCall(handle) : handle());
    });
    if (!posted.ok()) Finish(posted);
  }

  void Finish(const absl::Status& status) { stream_.Finish(Outcome(status), finished()); }

  bool Await() {
    MutexLock lock(mutex_);
    while (!succeeded_.has_value()) done_.wait(lock);
    return *std::exchange(succeeded_, std::nullopt);
  }

  grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer> stream_{context()};
  Mutex mutex_;
  // This is the outcome of the read or write under way.
  std::optional<bool> succeeded_ ABSL_GUARDED_BY(mutex_);
  std::condition_variable done_;
  Event operated_ = [this](bool ok) {
    const MutexLock lock(mutex_);
    succeeded_ = ok;
    done_.notify_one();
  };
};

void Service::Add(std::string_view name, Method method) {
  method.path = absl::StrCat("/", name_, "/", name);
  if (is_public_ == Public::kYes) method.is_public = Public::kYes;
  method.index = static_cast<int>(served_.size());
  const Method& added = served_.emplace_back(std::move(method));
  AddRawMethod(added.path, added.index, /*is_stream=*/added.stream != nullptr);
}

absl::StatusOr<std::unique_ptr<Message>> Service::CallHere(
    std::string_view name, Tenant& tenant, absl::FunctionRef<absl::Status(Message&)> fill,
    const StopToken& stop) const {
  const auto method =
      std::ranges::find(served_, absl::StrCat("/", name_, "/", name), &Method::path);
  if (method == served_.end() || method->stream != nullptr)
    return absl::UnimplementedError(absl::StrCat(name_, " has no unary method ", name));
  const std::unique_ptr<Message> request(method->request->New());
  std::unique_ptr<Message> response(method->response->New());
  absl::Cord tail;
  RETURN_IF_ERROR(fill(*request));
  RETURN_IF_ERROR(Finish(method->begin(tenant, *request, *response, tail), stop));
  if (!response->MergeFromString(tail))
    return absl::ResourceExhaustedError("the reply is larger than a message can be");
  return response;
}

void Service::Listen() {
  for (const Method& method : served_)
    method.stream ? StreamCall::Expect(*this, method) : UnaryCall::Expect(*this, method);
}

}  // namespace tensorweir
