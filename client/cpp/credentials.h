// A client's token and TLS certificates, and the files that they are read from.
#pragma once

#include <string>

#include "absl/status/statusor.h"

namespace tensorweir::client {

// Holds the paths of credentials. Any may be empty.
struct CredentialFiles {
  std::string token_file;  // Its first token is used. Lines that start with '#' are comments.
  std::string tls_ca;      // It lists the authorities that may sign the server's certificate.
  std::string tls_cert;    // These two hold the caller's own certificate and its key.
  std::string tls_key;

  // Reads TENSORWEIR_TOKEN_FILE, TENSORWEIR_TLS_CA, TENSORWEIR_TLS_CERT and TENSORWEIR_TLS_KEY.
  static CredentialFiles FromEnvironment();
};

// Holds what a client shows to a server, and whom it trusts. Any of the PEM texts turns TLS on.
struct Credentials {
  std::string token;
  std::string ca;
  std::string certificate;
  std::string key;

  // Without a token file, the token is that of TENSORWEIR_TOKEN, if any.
  static absl::StatusOr<Credentials> Read(const CredentialFiles& files);
};

}  // namespace tensorweir::client
