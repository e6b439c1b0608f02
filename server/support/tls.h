// Holds the server's TLS key and certificates, which can be replaced while it runs.
#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/security/tls_certificate_provider.h"
#include "openssl/types.h"

namespace tensorweir {

// The flags with similar names explain these fields. If all are empty, there is no TLS.
struct TlsFiles {
  std::string key;
  std::string certificate;
  std::string client_authority;
  std::string ssl_config;
};

// A connection keeps the certificates that it began with.
class Tls {
 public:
  enum class ClientCertificate : uint8_t { kNone, kOptional, kRequired };

  // Reads the files. Returns null if none is named.
  static absl::StatusOr<std::unique_ptr<Tls>> Open(const TlsFiles& files);
  // Reads the files again. A failure changes nothing.
  absl::Status Reload();

  ClientCertificate client_certificate() const { return client_certificate_; }
  absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> ForGrpc() const;
  // Makes each handshake of `listener` use what was read last. This object must outlive `listener`.
  void ConfigureListener(SSL_CTX* listener);

 private:
  explicit Tls(TlsFiles files) : files_(std::move(files)) {}

  const TlsFiles files_;
  // Only the first Reload, in Open, sets this, so it needs no lock.
  ClientCertificate client_certificate_ = ClientCertificate::kNone;
  const std::shared_ptr<grpc::experimental::InMemoryCertificateProvider> provider_ =
      std::make_shared<grpc::experimental::InMemoryCertificateProvider>();
  Mutex mutex_;
  std::shared_ptr<SSL_CTX> context_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace tensorweir
