#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>

#include "google/protobuf/message.h"
#include "grpcpp/impl/service_type.h"
#include "server/dispatcher.h"
#include "server/progress.h"

namespace tensorweir {

// A streaming call, as the thread that serves it sees it. Both operations wait, and fail once the
// call is cancelled.
class Stream {
 public:
  virtual ~Stream() = default;
  // False at the client's orderly end.
  virtual absl::StatusOr<bool> Read(google::protobuf::Message& message) = 0;
  virtual absl::Status Write(const google::protobuf::Message& message) = 0;

  // For a method whose client sends just one.
  absl::Status ReadRequest(google::protobuf::Message& message);
};

// A gRPC service whose methods are added by the names that its .proto file gives them. It takes
// bytes from gRPC, and so can choose which thread decodes them.
class Service final : public grpc::Service {
 public:
  using Message = google::protobuf::Message;
  using StreamHandler = std::function<absl::Status(Stream&, const StopToken&)>;

  // Whether a method's calls are refused once a shutdown has begun, and are waited for.
  enum class Drained : bool { kNo, kYes };

  Service(std::string_view name, Dispatcher& dispatcher) : name_(name), dispatcher_(dispatcher) {}

  // begin(request, response) gives a Progress. It runs on a polling thread, and must not block.
  template <typename Request, typename Response>
  void AddQuick(std::string_view method, const auto& begin, Drained drained = Drained::kYes) {
    Add(method, {.drained = drained,
                 .request = &Request::default_instance(),
                 .response = &Response::default_instance(),
                 .begin = [begin](Message& request, Message& response) -> Progress {
                   return begin(static_cast<Request&>(request), static_cast<Response&>(response));
                 }});
  }

  // handle(request, response, stop) gives a status. It has a thread of its own.
  template <typename Request, typename Response>
  void AddSlow(std::string_view method, const auto& handle) {
    AddQuick<Request, Response>(method, [handle](Request& request, Response& response) {
      return SlowWork([handle, &request, &response](StopToken stop) {
        // A caller who has given up will not learn of a change, so none is made.
        const absl::Status wanted = stop.Check();
        return wanted.ok() ? handle(request, response, stop) : wanted;
      });
    });
  }

  // For a method that streams in either direction. `handle` has a thread of its own.
  void AddStream(std::string_view method, StreamHandler handle, Drained drained = Drained::kYes) {
    Add(method, {.drained = drained, .stream = std::move(handle)});
  }

  // Begins to take calls. The server and the dispatcher must have started.
  void Listen();

 private:
  class UnaryCall;
  class StreamCall;

  struct Method {
    std::string path;
    int index = 0;
    Drained drained;
    // Either these three,
    const Message* request = nullptr;
    const Message* response = nullptr;
    std::function<Progress(Message&, Message&)> begin;
    // or this.
    StreamHandler stream;
  };

  void Add(std::string_view name, Method method);

  const std::string name_;
  Dispatcher& dispatcher_;
  std::deque<Method> served_;  // gRPC keeps pointers to the paths.
};

}  // namespace tensorweir
