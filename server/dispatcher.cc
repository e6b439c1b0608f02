#include "server/dispatcher.h"

#include <new>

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

StopToken::Clock::time_point DeadlineOf(const grpc::CallbackServerContext& context) {
  const auto left = context.deadline() - std::chrono::system_clock::now();
  constexpr std::chrono::years kAsGoodAsNever(10);
  return left > kAsGoodAsNever ? StopToken().deadline : StopToken::Clock::now() + left;
}

}  // namespace

class Dispatcher::Call final : public grpc::ServerUnaryReactor {
 public:
  Call(Dispatcher& dispatcher, std::string_view method) : dispatcher_(dispatcher), method_(method) {
    const std::lock_guard lock(dispatcher_.mutex_);
    ++dispatcher_.open_calls_;
  }

  const std::atomic<bool>* cancelled() const { return &cancelled_; }

  void Reply(const absl::Status& status) {
    const std::string_view message = status.message().substr(0, kMaxMessageBytes);
    spdlog::log(absl::IsInternal(status) ? spdlog::level::err : spdlog::level::debug, "{}: {} {}",
                method_, absl::StatusCodeToStringView(status.code()), message);
    // Abseil's codes are gRPC's.
    Finish(grpc::Status(static_cast<grpc::StatusCode>(status.code()), std::string(message)));
  }

 private:
  void OnCancel() override { cancelled_ = true; }
  void OnDone() override {
    {
      const std::lock_guard lock(dispatcher_.mutex_);
      if (--dispatcher_.open_calls_ == 0) dispatcher_.drained_.notify_all();
    }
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
  Progress progress = draining_ ? absl::UnavailableError("the server is shutting down")
                                : CatchingOutOfMemory(begin);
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
                                                  std::string_view method,
                                                  absl::AnyInvocable<absl::Status()> work) {
  return Serve(context, method, [&]() -> Progress {
    return [work = std::move(work)](StopToken stop) mutable {
      // A caller who has given up will not learn of a change, so none is made.
      const absl::Status wanted = stop.Check();
      return wanted.ok() ? work() : wanted;
    };
  });
}

bool Dispatcher::Drain(std::chrono::seconds timeout) {
  draining_ = true;
  std::unique_lock lock(mutex_);
  return drained_.wait_for(lock, timeout, [&] { return open_calls_ == 0; });
}

}  // namespace tensorweir
