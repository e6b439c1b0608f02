#include "server/support/tls.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "base/errors.h"
#include "grpcpp/security/tls_credentials_options.h"
#include "openssl/err.h"
#include "openssl/pem.h"
#include "openssl/ssl.h"
#include "server/support/config_file.h"
#include "server/support/digest.h"
#include "tensorweir/compat/serving_config.pb.h"

namespace tensorweir {
namespace {

using Pems = compat::SSLConfig;
using Certificates = std::vector<std::shared_ptr<X509>>;

bool IsPem(std::string_view text) { return absl::StrContains(text, "-----BEGIN "); }

absl::StatusOr<Pems> ReadSslConfig(const std::string& file) {
  Pems pems;
  RETURN_IF_ERROR(ReadSecretConfigFile(file, pems));
  if (!IsPem(pems.server_key()) || !IsPem(pems.server_cert()))
    return InvalidArgument(Quote(file), " needs a server_key and a server_cert, as PEM text");
  if ((pems.client_verify() || !pems.custom_ca().empty()) && !IsPem(pems.custom_ca()))
    return InvalidArgument(Quote(file), " needs a custom_ca, as PEM text, to verify clients");
  return pems;
}

// Returns "" if no file is named.
absl::StatusOr<std::string> ReadPem(std::string_view flag, const std::string& file) {
  if (file.empty()) return "";
  if (IsPem(file)) return InvalidArgument(flag, " must name a file, and not be its text");
  absl::StatusOr<std::string> text = ReadOperatorsFile(file);
  RETURN_IF_ERROR(WithContext(text.status(), flag));
  if (!IsPem(*text)) return InvalidArgument(flag, ": ", Quote(file), " is not a PEM file");
  if (absl::StrContains(*text, "ENCRYPTED"))
    return InvalidArgument(flag, ": ", Quote(file), " needs a passphrase, and must not");
  return text;
}

absl::StatusOr<Pems> ReadPems(const TlsFiles& files) {
  if (!files.ssl_config.empty()) return ReadSslConfig(files.ssl_config);
  Pems pems;
  ASSIGN_OR_RETURN(*pems.mutable_server_key(), ReadPem("--tls_key", files.key));
  ASSIGN_OR_RETURN(*pems.mutable_server_cert(), ReadPem("--tls_cert", files.certificate));
  ASSIGN_OR_RETURN(*pems.mutable_custom_ca(), ReadPem("--tls_client_ca", files.client_authority));
  pems.set_client_verify(!pems.custom_ca().empty());
  return pems;
}

std::shared_ptr<BIO> ReaderOf(std::string_view text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free};
}

// OpenSSL would otherwise wait for somebody to type one.
int NoPassphrase(char*, int, int, void*) { return -1; }

absl::StatusOr<Certificates> ParseCertificates(std::string_view text, std::string_view what) {
  Certificates certificates;
  const auto reader = ReaderOf(text);
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, NoPassphrase, nullptr))
    certificates.emplace_back(next, X509_free);
  if (certificates.empty() || ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
    return InvalidArgument(what, " has no certificate, or one that is damaged or cut short");
  return certificates;
}

absl::Status UseIdentity(const Pems& pems, SSL_CTX* context) {
  ASSIGN_OR_RETURN(const Certificates chain,
                   ParseCertificates(pems.server_cert(), "the server's certificate chain"));
  bool is_usable = SSL_CTX_use_certificate(context, chain[0].get()) == 1;
  for (const auto& issuer : chain | std::views::drop(1))
    is_usable &= SSL_CTX_add1_chain_cert(context, issuer.get()) == 1;
  if (!is_usable) return InvalidArgument("the server's certificate chain is too weak for OpenSSL");
  const std::shared_ptr<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(ReaderOf(pems.server_key()).get(), nullptr, NoPassphrase, nullptr),
      EVP_PKEY_free);
  if (key == nullptr) return InvalidArgument("the server's key is damaged, or needs a passphrase");
  if (SSL_CTX_use_PrivateKey(context, key.get()) != 1 || SSL_CTX_check_private_key(context) != 1)
    return InvalidArgument("the server's key does not fit its certificate");
  return absl::OkStatus();
}

absl::Status UseAuthorities(const Pems& pems, SSL_CTX* context) {
  ASSIGN_OR_RETURN(const Certificates authorities,
                   ParseCertificates(pems.custom_ca(), "the list of the clients' authorities"));
  for (const auto& authority : authorities) {
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority.get());
    SSL_CTX_add_client_CA(context, authority.get());
  }
  SSL_CTX_set_verify(context,
                     SSL_VERIFY_PEER | (pems.client_verify() ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0),
                     nullptr);
  // A session is resumed only under the authorities that verified it.
  const std::string id = Digest(pems.custom_ca());
  SSL_CTX_set_session_id_context(context, reinterpret_cast<const unsigned char*>(id.data()),
                                 id.size());
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<SSL_CTX>> MakeContext(const Pems& pems) {
  const absl::Cleanup forget_errors = [] { ERR_clear_error(); };
  std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (context == nullptr) return ResourceExhausted("OpenSSL cannot make a context");
  RETURN_IF_ERROR(UseIdentity(pems, context.get()));
  if (!pems.custom_ca().empty()) RETURN_IF_ERROR(UseAuthorities(pems, context.get()));
  return context;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Tls>> Tls::Open(const TlsFiles& files) {
  const bool has_parts =
      !files.key.empty() || !files.certificate.empty() || !files.client_authority.empty();
  if (!has_parts && files.ssl_config.empty()) return nullptr;
  if (has_parts && !files.ssl_config.empty())
    return InvalidArgument("--ssl_config_file excludes the other flags of TLS");
  if (has_parts && (files.key.empty() || files.certificate.empty()))
    return InvalidArgument("TLS needs both --tls_cert and --tls_key");
  std::unique_ptr<Tls> tls(new Tls(files));
  RETURN_IF_ERROR(tls->Reload());
  return tls;
}

absl::Status Tls::Reload() {
  using enum ClientCertificate;
  ASSIGN_OR_RETURN(const Pems pems, ReadPems(files_));
  ASSIGN_OR_RETURN(std::shared_ptr<SSL_CTX> context, MakeContext(pems));
  const ClientCertificate asked = pems.client_verify()       ? kRequired
                                  : pems.custom_ca().empty() ? kNone
                                                             : kOptional;
  const MutexLock lock(mutex_);
  if (context_ == nullptr) client_certificate_ = asked;
  if (asked != client_certificate_)
    return FailedPrecondition("only a restart can change whether clients show a certificate");
  RETURN_IF_ERROR(provider_->UpdateIdentityKeyCertPair(
      std::vector<grpc::experimental::IdentityKeyOrSignerCertPair>{
          {pems.server_key(), pems.server_cert()}}));
  if (asked != kNone) RETURN_IF_ERROR(provider_->UpdateRoot(pems.custom_ca()));
  context_ = std::move(context);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> Tls::ForGrpc() const {
  auto options = grpc::experimental::TlsServerCredentialsOptions::Create(provider_);
  RETURN_IF_ERROR(options.status());
  if (client_certificate_ != ClientCertificate::kNone) {
    options->set_root_certificate_provider(provider_);
    options->set_cert_request_type(client_certificate_ == ClientCertificate::kRequired
                                       ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                                       : GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return grpc::experimental::TlsServerCredentials(*options);
}

void Tls::ConfigureListener(SSL_CTX* listener) {
  const auto on_hello = [](SSL* connection, int*, void* self) {
    Tls& tls = *static_cast<Tls*>(self);
    const MutexLock lock(tls.mutex_);
    if (SSL_set_SSL_CTX(connection, tls.context_.get()) == nullptr) return SSL_CLIENT_HELLO_ERROR;
    SSL_set_verify(connection, SSL_CTX_get_verify_mode(tls.context_.get()), nullptr);
    return SSL_CLIENT_HELLO_SUCCESS;
  };
  SSL_CTX_set_min_proto_version(listener, TLS1_2_VERSION);
  SSL_CTX_set_client_hello_cb(listener, on_hello, this);
}

}  // namespace tensorweir
