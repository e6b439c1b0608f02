#include "server/rpc/http_server.h"

#define CPPHTTPLIB_OPENSSL_SUPPORT
#define CPPHTTPLIB_ZLIB_SUPPORT
#define CPPHTTPLIB_LISTEN_BACKLOG 1024
#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/mutex.h"
#include "httplib.h"
#include "server/support/addresses.h"
#include "server/support/periodic.h"
#include "server/support/request_threads.h"
#include "server/support/tls.h"

namespace tensorweir {
namespace {

constexpr int kMaxConnections = 4096;
constexpr std::chrono::seconds kKeepAliveTimeout(60);
constexpr std::chrono::milliseconds kLookForGoneClients(100);

class ConnectionThreads final : public httplib::TaskQueue {
 public:
  // A connection that is refused here is closed.
  bool enqueue(std::function<void()> serve) override {
    return threads_->Post(std::move(serve)).ok();
  }
  void shutdown() override { threads_.reset(); }

 private:
  std::optional<RequestThreads> threads_{RequestThreads::Options{kMaxConnections}};
};

std::unique_ptr<httplib::Server> MakeServer(Tls* tls) {
  if (tls == nullptr) return std::make_unique<httplib::Server>();
  return std::make_unique<httplib::SSLServer>([tls](void* context) {
    tls->ConfigureListener(static_cast<SSL_CTX*>(context));
    return true;
  });
}

// The library has no settings for encodings. It goes by the headers of the request, which it passes
// only as const.
void ChooseEncodings(const httplib::Request& request) {
  httplib::Headers& headers = const_cast<httplib::Request&>(request).headers;
  // Most clients offer gzip unasked, and compressing a reply takes longer than computing it.
  headers.erase("Accept-Encoding");
  const auto encoding = headers.find("Content-Encoding");
  if (encoding == headers.end()) return;
  absl::AsciiStrToLower(&encoding->second);
  if (encoding->second == "x-gzip") encoding->second = "gzip";
  // Some clients give the character set here, and TensorFlow Serving lets them.
  if (encoding->second == "identity" || encoding->second == "utf-8") headers.erase(encoding);
}

class Listener final : public HttpServer {
 public:
  Listener(Tls* tls, Handler handler) : server_(MakeServer(tls)), handler_(std::move(handler)) {
    server_->new_task_queue = [] { return new ConnectionThreads; };
    server_->set_tcp_nodelay(true);
    server_->set_keep_alive_max_count(SIZE_MAX);
    server_->set_keep_alive_timeout(kKeepAliveTimeout);
    server_->set_payload_max_length(SIZE_MAX);  // The handler has a limit, and a message for it.
    // By default two servers would share a port silently.
    server_->set_socket_options([](socket_t socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    });
    // For any other method the library would read a body before the caller is known.
    server_->set_pre_routing_handler([this](const auto& request, auto& response) {
      ChooseEncodings(request);
      if (request.method == "POST") return httplib::Server::HandlerResponse::Unhandled;
      Answer(request, nullptr, response);
      return httplib::Server::HandlerResponse::Handled;
    });
    server_->Post("[^]*", [this](const httplib::Request& request, httplib::Response& response,
                                 const httplib::ContentReader& reader) {
      Answer(request, &reader, response);
    });
  }

  ~Listener() override {
    server_->stop();
    const MutexLock lock(mutex_);
    is_stopping_ = true;
    for (const auto& [request, cancelled] : running_) *cancelled = true;
  }

  absl::Status Listen(const std::string& host, int port) {
    if (!server_->is_valid()) return ResourceExhausted("OpenSSL cannot make a context");
    std::string_view name = host;
    const bool is_socket = absl::ConsumePrefix(&name, kUnixScheme);
    if (is_socket) {
      server_->set_address_family(AF_UNIX);
    } else {
      name = WithoutBrackets(name);
    }
    // The library wants a port even for a socket.
    if (!server_->bind_to_port(std::string(name), is_socket ? 1 : port))
      return absl::UnavailableError(absl::StrCat("cannot listen on ", Address(host, port),
                                                 ": it is in use or not permitted"));
    accepting_ = std::jthread([this] { server_->listen_after_bind(); });
    server_->wait_until_ready();
    watching_ = Periodically(kLookForGoneClients, [this] {
      const MutexLock lock(mutex_);
      for (const auto& [request, cancelled] : running_) {
        if (request->is_connection_closed()) *cancelled = true;
      }
    });
    return absl::OkStatus();
  }

 private:
  void Answer(const httplib::Request& request, const httplib::ContentReader* reader,
              httplib::Response& response) {
    std::atomic<bool> cancelled = false;
    {
      const MutexLock lock(mutex_);
      cancelled = is_stopping_;
      running_[&request] = &cancelled;
    }
    const absl::Cleanup forget = [&] {
      const MutexLock lock(mutex_);
      running_.erase(&request);
    };
    bool is_read = reader == nullptr;
    const auto read = [&](absl::FunctionRef<absl::Status(std::string_view)> take) {
      if (reader == nullptr || request.is_multipart_form_data())
        return absl::InvalidArgumentError("the body must be JSON, not a form");
      absl::Status status;
      is_read = (*reader)([&](const char* data, size_t size) {
        status = take({data, size});
        return status.ok();
      });
      if (is_read || !status.ok()) return status;
      const std::string encoding = request.get_header_value("Content-Encoding");
      if (encoding.empty()) return InvalidArgument("the body is cut short");
      if (encoding == "gzip" || encoding == "deflate")
        return InvalidArgument("the body is cut short, or is not ", encoding, " data");
      return InvalidArgument("the Content-Encoding is ", Quote(encoding),
                             ", but must be gzip or deflate");
    };
    const auto header = [&](const char* name) { return request.get_header_value(name); };
    const std::string path = request.target.substr(0, request.target.find('?'));
    HttpReply reply =
        handler_({request.method, path, header,
                  request.ssl == nullptr ? "" : request.peer_cert().subject_cn(), read, cancelled});
    response.status = reply.status;
    if (const std::string_view constant = reply.constant_body; constant.empty()) {
      response.set_content(std::move(reply.body), reply.type);
    } else {
      // The library would send only the range that was asked for, but claim the whole length.
      const_cast<httplib::Request&>(request).ranges.clear();
      response.set_content_provider(
          constant.size(), reply.type,
          [constant](size_t offset, size_t length, httplib::DataSink& sink) {
            return sink.write(constant.data() + offset, length);
          });
    }
    // The library destroys the response once it has been sent.
    if (reply.charge != nullptr) response.user_data.set("charge", std::move(reply.charge));
    for (const auto& [name, value] : reply.headers) response.set_header(name, value);
    if (reply.status == httplib::Unauthorized_401)
      response.set_header("WWW-Authenticate", "Bearer");
    if (!is_read) response.set_header("Connection", "close");
  }

  const std::unique_ptr<httplib::Server> server_;
  const Handler handler_;
  Mutex mutex_;
  std::map<const httplib::Request*, std::atomic<bool>*> running_ ABSL_GUARDED_BY(mutex_);
  bool is_stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::jthread watching_;
  std::jthread accepting_;
};

}  // namespace

std::string DecodePercents(const std::string& text) { return httplib::decode_path_component(text); }

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const std::string& host, int port,
                                                              Tls* tls, Handler handler) {
  auto listener = std::make_unique<Listener>(tls, std::move(handler));
  RETURN_IF_ERROR(listener->Listen(host, port));
  return listener;
}

}  // namespace tensorweir
