#include "server/rpc/grpc_internals.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "absl/strings/numbers.h"
#include "grpc/grpc.h"
#include "grpcpp/impl/proto_utils.h"

namespace tensorweir {
namespace {

using Codec = grpc::SerializationTraits<google::protobuf::Message>;

bool IsAt(int descriptor, int port, std::span<const std::string> socket_paths) {
  union {
    sockaddr any;
    sockaddr_in inet;  // IPv6 has its port in the same place.
    sockaddr_un local;
    sockaddr_storage room = {};
  } address;
  socklen_t size = sizeof(address);
  if (getsockname(descriptor, &address.any, &size) != 0) return false;
  if (address.any.sa_family == AF_UNIX)
    return std::ranges::count(socket_paths, std::string_view(address.local.sun_path)) > 0;
  return (address.any.sa_family == AF_INET || address.any.sa_family == AF_INET6) &&
         ntohs(address.inet.sin_port) == port;
}

std::vector<int> SocketsAt(int port, std::span<const std::string> socket_paths) {
  std::vector<int> found;
  std::error_code none_without_proc;
  for (const auto& entry :
       std::filesystem::directory_iterator("/proc/self/fd", none_without_proc)) {
    int descriptor = 0;
    if (absl::SimpleAtoi(entry.path().filename().native(), &descriptor) &&
        IsAt(descriptor, port, socket_paths))
      found.push_back(descriptor);
  }
  return found;
}

bool IsListening(int descriptor) {
  int listens = 0;
  socklen_t size = sizeof(listens);
  return getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size) == 0 && listens != 0;
}

}  // namespace

void ReadSocketsOnPollingThreads() {
  setenv("GRPC_EXPERIMENTS", "-event_engine_listener", /*overwrite=*/0);
}

void RawService::AddRawMethod(const std::string& path, int index, bool is_stream) {
  // On the wire, the three kinds of stream differ only in how many messages each side sends.
  using grpc::internal::RpcMethod;
  AddMethod(new grpc::internal::RpcServiceMethod(
      path.c_str(), is_stream ? RpcMethod::BIDI_STREAMING : RpcMethod::NORMAL_RPC,
      /*handler=*/nullptr));
  MarkMethodRaw(index);
}

bool ParseMessage(grpc::ByteBuffer& bytes, google::protobuf::Message& message) {
  return Codec::Deserialize(&bytes, &message).ok();
}

bool SerializeMessage(const google::protobuf::Message& message, grpc::ByteBuffer& bytes) {
  bool owned = false;
  return Codec::Serialize(message, &bytes, &owned).ok();
}

bool HasBrokenOff(grpc::ServerContext& context) {
  return grpc_call_failed_before_recv_message(context.c_call()) != 0;
}

void SendUnpaced(int port) {
  // Every kernel has this algorithm, and lets anybody choose it. Accepted sockets inherit it.
  constexpr std::string_view kUnpaced = "reno";
  for (int descriptor : SocketsAt(port, {}))
    setsockopt(descriptor, IPPROTO_TCP, TCP_CONGESTION, kUnpaced.data(), kUnpaced.size());
}

void HangUp(int port, std::span<const std::string> socket_paths) {
  for (int descriptor : SocketsAt(port, socket_paths)) {
    if (!IsListening(descriptor)) continue;
    // Shutting it down would wake gRPC, which would log an error.
    const int blank = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    dup3(blank, descriptor, O_CLOEXEC);
    close(blank);
  }
  for (int descriptor : SocketsAt(port, socket_paths)) shutdown(descriptor, SHUT_WR);
}

}  // namespace tensorweir
