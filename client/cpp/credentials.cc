#include "client/cpp/credentials.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace tensorweir::client {
namespace {

std::string Variable(const char* name) {
  return std::string(absl::NullSafeStringView(std::getenv(name)));
}

absl::StatusOr<std::string> ReadText(const std::string& path) {
  const std::ifstream file(path);
  if (!file) return absl::ErrnoToStatus(errno, absl::StrCat("cannot read '", path, "'"));
  std::ostringstream text;
  text << file.rdbuf();
  return std::string(absl::StripPrefix(text.view(), "\xEF\xBB\xBF"));
}

absl::StatusOr<std::string> ReadPem(const std::string& path) {
  if (path.empty()) return "";
  ASSIGN_OR_RETURN(std::string text, ReadText(path));
  if (absl::StrContains(text, "-----BEGIN ")) return text;
  return absl::InvalidArgumentError(absl::StrCat("'", path, "' is not a PEM file"));
}

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  if (path.empty()) return Variable("TENSORWEIR_TOKEN");
  ASSIGN_OR_RETURN(const std::string text, ReadText(path));
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (!line.empty() && !line.starts_with('#')) return std::string(line);
  }
  return absl::InvalidArgumentError(absl::StrCat("'", path, "' has no token"));
}

}  // namespace

CredentialFiles CredentialFiles::FromEnvironment() {
  return {Variable("TENSORWEIR_TOKEN_FILE"), Variable("TENSORWEIR_TLS_CA"),
          Variable("TENSORWEIR_TLS_CERT"), Variable("TENSORWEIR_TLS_KEY")};
}

absl::StatusOr<Credentials> Credentials::Read(const CredentialFiles& files) {
  if (files.tls_cert.empty() != files.tls_key.empty())
    return absl::InvalidArgumentError("a client's certificate and its key go together");
  Credentials credentials;
  ASSIGN_OR_RETURN(credentials.token, ReadToken(files.token_file));
  ASSIGN_OR_RETURN(credentials.ca, ReadPem(files.tls_ca));
  ASSIGN_OR_RETURN(credentials.certificate, ReadPem(files.tls_cert));
  ASSIGN_OR_RETURN(credentials.key, ReadPem(files.tls_key));
  return credentials;
}

}  // namespace tensorweir::client
