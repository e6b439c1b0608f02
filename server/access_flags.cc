#include "server/access_flags.h"

#include "absl/flags/flag.h"
#include "server/addresses.h"
#include "server/config_file.h"

ABSL_FLAG(std::string, host, "127.0.0.1",
          "The address to listen on, or unix:PATH for a Unix socket in place of a port.");
ABSL_FLAG(uint16_t, port, 8500, "The port to listen on; 0 picks a free one.");
ABSL_FLAG(std::string, rest_socket_path, "", "A Unix socket for the REST API and the metrics.");
ABSL_FLAG(bool, insecure, false,
          "Listen beyond loopback although callers need show no token or certificate.");
ABSL_FLAG(std::string, token_file, "",
          "Tokens, one on each line, of which a caller must show one.");
ABSL_FLAG(std::string, tenants_file, "",
          "The tenants, their tokens and their quotas. Without it, all callers are one tenant.");
ABSL_FLAG(std::string, tls_cert, "", "The server's certificate chain, as a PEM file.");
ABSL_FLAG(std::string, tls_key, "", "Its key, as a PEM file.");
ABSL_FLAG(std::string, tls_client_ca, "",
          "A PEM file of authorities. Each caller must show a certificate that one has signed.");

// These have TensorFlow Serving's names.
ABSL_FLAG(uint16_t, rest_api_port, 0, "The port of the REST API and the metrics; 0 means none.");
ABSL_FLAG(std::string, grpc_socket_path, "", "A Unix socket on which to serve gRPC too.");
ABSL_FLAG(std::string, ssl_config_file, "", "What the three flags of TLS say, in one file.");

namespace tensorweir {
namespace {

using absl::GetFlag;

bool IsPem(std::string_view text) { return absl::StrContains(text, "-----BEGIN "); }

absl::StatusOr<TlsSettings> ReadSslConfig(const std::string& file) {
  compat::SSLConfig config;
  RETURN_IF_ERROR(ReadSecretConfigFile(file, config));
  if (!IsPem(config.server_key()) || !IsPem(config.server_cert()))
    return InvalidArgument(Quote(file), " needs a server_key and a server_cert, as PEM text");
  if ((config.client_verify() || !config.custom_ca().empty()) && !IsPem(config.custom_ca()))
    return InvalidArgument(Quote(file), " needs a custom_ca, as PEM text, to verify clients");
  return TlsSettings{config.server_key(), config.server_cert(), config.custom_ca(),
                     config.client_verify()};
}

// Empty if the flag is.
absl::StatusOr<std::string> ReadPem(const absl::Flag<std::string>& flag) {
  const std::string file = GetFlag(flag);
  if (file.empty()) return "";
  const std::string name = absl::StrCat("--", absl::GetFlagReflectionHandle(flag).Name());
  if (IsPem(file)) return InvalidArgument(name, " must name a file, and not be its text");
  absl::StatusOr<std::string> text = ReadOperatorsFile(file);
  RETURN_IF_ERROR(WithContext(text.status(), name));
  if (!IsPem(*text)) return InvalidArgument(name, ": ", Quote(file), " is not a PEM file");
  // OpenSSL would wait for somebody to type it.
  if (absl::StrContains(*text, "ENCRYPTED"))
    return InvalidArgument(name, ": ", Quote(file), " needs a passphrase, and must not");
  return text;
}

absl::StatusOr<TlsSettings> ReadTls() {
  TlsSettings tls;
  ASSIGN_OR_RETURN(tls.key, ReadPem(FLAGS_tls_key));
  ASSIGN_OR_RETURN(tls.certificate, ReadPem(FLAGS_tls_cert));
  ASSIGN_OR_RETURN(tls.client_authority, ReadPem(FLAGS_tls_client_ca));
  tls.requires_client_certificate = !tls.client_authority.empty();
  const std::string file = GetFlag(FLAGS_ssl_config_file);
  if (tls.key.empty() && tls.certificate.empty() && tls.client_authority.empty())
    return file.empty() ? tls : ReadSslConfig(file);
  if (!file.empty()) return InvalidArgument("--ssl_config_file excludes the other flags of TLS");
  if (tls.key.empty() || tls.certificate.empty())
    return InvalidArgument("TLS needs both --tls_cert and --tls_key");
  return tls;
}

}  // namespace

absl::StatusOr<Access> ReadAccessFlags() {
  Access access{.host = GetFlag(FLAGS_host),
                .port = GetFlag(FLAGS_port),
                .socket_path = GetFlag(FLAGS_grpc_socket_path),
                .rest_port = GetFlag(FLAGS_rest_api_port),
                .rest_socket_path = GetFlag(FLAGS_rest_socket_path),
                .callers = {GetFlag(FLAGS_tenants_file), GetFlag(FLAGS_token_file)},
                .is_insecure = GetFlag(FLAGS_insecure)};
  if (access.host.starts_with(kUnixScheme) && access.rest_port != 0)
    return InvalidArgument("--host is a socket, so use --rest_socket_path for --rest_api_port");
  if (!access.callers.tenants_file.empty() && !access.callers.token_file.empty())
    return InvalidArgument("--tenants_file has the tokens, and so excludes --token_file");
  ASSIGN_OR_RETURN(access.tls, ReadTls());
  return access;
}

}  // namespace tensorweir
