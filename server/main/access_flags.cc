#include "server/main/access_flags.h"

#include "absl/flags/flag.h"
#include "server/support/addresses.h"

ABSL_FLAG(std::string, host, "127.0.0.1",
          "The address to listen on, or unix:PATH for a Unix socket in place of a port.");
ABSL_FLAG(uint16_t, port, 8500, "The port on which to serve gRPC; 0 picks a free port.");
ABSL_FLAG(std::string, rest_socket_path, "",
          "A Unix socket on which to serve the REST API and the metrics.");
ABSL_FLAG(
    bool, insecure, false,
    "Allow a --host beyond loopback even though callers need neither a token nor a certificate.");
ABSL_FLAG(std::string, token_file, "",
          "A file with an access token on each line. Every caller must send one of these tokens.");
ABSL_FLAG(std::string, tenants_file, "",
          "A file that lists the tenants, with their tokens and quotas. Without it, all callers "
          "are one tenant.");
ABSL_FLAG(std::string, tls_cert, "",
          "The server's certificate chain, as a PEM file. It turns on TLS for gRPC and REST.");
ABSL_FLAG(std::string, tls_key, "", "The private key of --tls_cert, as a PEM file.");
ABSL_FLAG(std::string, tls_client_ca, "",
          "A PEM file of certificate authorities, for mutual TLS. Every caller must show a "
          "certificate that one of them has signed.");

// These have TensorFlow Serving's names.
ABSL_FLAG(uint16_t, rest_api_port, 0, "The port of the REST API and the metrics; 0 means none.");
ABSL_FLAG(std::string, grpc_socket_path, "",
          "A Unix socket on which to serve gRPC, beside --port.");
ABSL_FLAG(std::string, ssl_config_file, "",
          "A file in TensorFlow Serving's format that takes the place of --tls_cert, --tls_key and "
          "--tls_client_ca.");

namespace tensorweir {

using absl::GetFlag;

absl::StatusOr<Access> ReadAccessFlags() {
  Access access{.host = GetFlag(FLAGS_host),
                .port = GetFlag(FLAGS_port),
                .socket_path = GetFlag(FLAGS_grpc_socket_path),
                .rest_port = GetFlag(FLAGS_rest_api_port),
                .rest_socket_path = GetFlag(FLAGS_rest_socket_path),
                .tls = {GetFlag(FLAGS_tls_key), GetFlag(FLAGS_tls_cert),
                        GetFlag(FLAGS_tls_client_ca), GetFlag(FLAGS_ssl_config_file)},
                .callers = {GetFlag(FLAGS_tenants_file), GetFlag(FLAGS_token_file)},
                .is_insecure = GetFlag(FLAGS_insecure)};
  if (access.host.starts_with(kUnixScheme) && access.rest_port != 0)
    return InvalidArgument("--host is a socket, so use --rest_socket_path for --rest_api_port");
  if (!access.callers.tenants_file.empty() && !access.callers.token_file.empty())
    return InvalidArgument("--tenants_file has the tokens, and so excludes --token_file");
  return access;
}

}  // namespace tensorweir
