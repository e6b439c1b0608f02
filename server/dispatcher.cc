#include "server/dispatcher.h"

#include <new>

#include "absl/strings/str_cat.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

// Clients refuse a reply whose headers pass 8 KiB, and gRPC may triple a message by escaping it.
constexpr size_t kMaxMessageBytes = 2500;

// The standard containers report exhausted memory by throwing.
template <typename Function>
auto CatchingOutOfMemory(Function&& function) -> decltype(function()) {
  try {
    return function();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("the server is out of memory");
  }
}

grpc::Status Outcome(std::string_view method, const absl::Status& status) {
  const std::string_view message = status.message().substr(0, kMaxMessageBytes);
  spdlog::log(absl::IsInternal(status) ? spdlog::level::err : spdlog::level::debug, "{}: {} {}",
              method, absl::StatusCodeToStringView(status.code()), message);
  // Abseil's codes are gRPC's.
  return {static_cast<grpc::StatusCode>(status.code()), std::string(message)};
}

absl::Status ShuttingDown() { return absl::UnavailableError("the server is shutting down"); }

}  // namespace

StopToken::Clock::time_point DeadlineOf(const grpc::CallbackServerContext& context) {
  const auto left = context.deadline() - std::chrono::system_clock::now();
  constexpr std::chrono::years kAsGoodAsNever(10);
  return left > kAsGoodAsNever ? StopToken().deadline : StopToken::Clock::now() + left;
}

class Dispatcher::Call final : public grpc::ServerUnaryReactor {
 public:
  Call(Dispatcher& dispatcher, std::string_view method) : dispatcher_(dispatcher), method_(method) {
    dispatcher_.CountCall(1);
  }

  const std::atomic<bool>* cancelled() const { return &cancelled_; }

  void Reply(const absl::Status& status) { Finish(Outcome(method_, status)); }

 private:
  void OnCancel() override { cancelled_ = true; }
  void OnDone() override {
    dispatcher_.CountCall(-1);
    delete this;
  }

  Dispatcher& dispatcher_;
  const std::string_view method_;
  std::atomic<bool> cancelled_ = false;
};

grpc::ServerUnaryReactor* Dispatcher::Serve(grpc::CallbackServerContext* context,
                                            std::string_view method,
                                            absl::FunctionRef<Progress()> begin) {
  auto* call = new Call(*this, method);
  Progress progress = draining_ ? ShuttingDown() : CatchingOutOfMemory(begin);
  if (!progress.ok() || *progress == nullptr) {
    call->Reply(progress.status());
    return call;
  }
  threads_.Post([call, stop = StopToken{DeadlineOf(*context), call->cancelled()},
                 work = *std::move(progress)]() mutable {
    call->Reply(CatchingOutOfMemory([&] { return work(stop); }));
  });
  return call;
}

grpc::ServerUnaryReactor* Dispatcher::ServeSlowly(grpc::CallbackServerContext* context,
                                                  std::string_view method, SlowWork work) {
  return Serve(context, method, [&]() -> Progress {
    return [work = std::move(work)](StopToken stop) mutable {
      // A caller who has given up will not learn of a change, so none is made.
      const absl::Status wanted = stop.Check();
      return wanted.ok() ? work(stop) : wanted;
    };
  });
}

void Dispatcher::ServeStream(std::string_view method, bool may_idle,
                             absl::AnyInvocable<absl::Status()> work,
                             absl::AnyInvocable<void(const grpc::Status&)> finish) {
  if (++streams_ > kMaxStreams) {
    --streams_;
    return finish(Outcome(method, absl::ResourceExhaustedError(absl::StrCat(
                                      "only ", kMaxStreams, " streams may be open at once"))));
  }
  stream_threads_.Post(
      [this, method, may_idle, work = std::move(work), finish = std::move(finish)]() mutable {
        finish(Outcome(method,
                       may_idle ? CatchingOutOfMemory(work) : AsOpenCall([&] { return work(); })));
        --streams_;
      });
}

absl::Status Dispatcher::AsOpenCall(absl::FunctionRef<absl::Status()> work) {
  CountCall(1);
  absl::Status status = draining_ ? ShuttingDown() : CatchingOutOfMemory(work);
  CountCall(-1);
  return status;
}

void Dispatcher::CountCall(int change) {
  const std::lock_guard lock(mutex_);
  open_calls_ += change;
  if (open_calls_ == 0) drained_.notify_all();
}

bool Dispatcher::Drain(std::chrono::seconds timeout) {
  draining_ = true;
  std::unique_lock lock(mutex_);
  return drained_.wait_for(lock, timeout, [&] { return open_calls_ == 0; });
}

}  // namespace tensorweir
