#pragma once

#include <semaphore>

#include "server/dispatcher.h"

namespace tensorweir {

// A streaming call that a thread of its own drives with reads and writes that wait. `Reactor` is
// one of gRPC's three for streams.
template <typename Reactor>
class Stream final : public Reactor {
 public:
  // Runs work(stream, stop), and ends the call with its status. Unless the stream `may_idle`, a
  // shutdown waits for it. `method` must be a literal.
  template <typename Work>
  static Reactor* Start(Dispatcher& dispatcher, grpc::CallbackServerContext* context,
                        std::string_view method, Work work, bool may_idle = false) {
    auto* stream = new Stream(*context);
    const StopToken stop{DeadlineOf(*context), &stream->cancelled_};
    dispatcher.ServeStream(
        method, may_idle, [=]() mutable { return work(*stream, stop); },
        [stream](const grpc::Status& status) { stream->Finish(status); });
    return stream;
  }

  // False at the client's orderly end.
  absl::StatusOr<bool> Read(auto& message) {
    this->StartRead(&message);
    done_.acquire();
    if (!succeeded_ && context_.IsCancelled()) return absl::CancelledError("the stream broke off");
    return succeeded_;
  }

  absl::Status Write(const auto& message) {
    this->StartWrite(&message);
    done_.acquire();
    return succeeded_ ? absl::OkStatus() : absl::CancelledError("the stream broke off");
  }

 private:
  explicit Stream(const grpc::CallbackServerContext& context) : context_(context) {}

  // NOLINTBEGIN(*-override): each reactor has only some of these.
  void OnReadDone(bool ok) { Wake(ok); }
  void OnWriteDone(bool ok) { Wake(ok); }
  // NOLINTEND(*-override)
  void OnCancel() override { cancelled_ = true; }
  void OnDone() override { delete this; }

  void Wake(bool ok) {
    succeeded_ = ok;
    done_.release();
  }

  const grpc::CallbackServerContext& context_;
  std::binary_semaphore done_{0};
  bool succeeded_ = false;
  std::atomic<bool> cancelled_ = false;
};

}  // namespace tensorweir
