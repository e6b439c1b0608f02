#include "server/tenants/tenants.h"

#include <filesystem>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"
#include "server/config_file.h"
#include "server/digest.h"
#include "tensorweir/v1/tenants.pb.h"

namespace tensorweir {
namespace {

constexpr int kFileVersion = 1;
constexpr double kMinWeight = 0.001;
constexpr double kMaxWeight = 1000;

bool IsToken(std::string_view text) { return RE2::FullMatch(text, "[!-~]+"); }

absl::StatusOr<Account::Terms> TermsOf(const v1::TenantSettings& settings) {
  Account::Terms terms;
  if (settings.has_weight()) terms.weight = settings.weight();
  if (!(terms.weight >= kMinWeight && terms.weight <= kMaxWeight))
    return InvalidArgument("its weight is ", terms.weight, ", but must be from ", kMinWeight,
                           " to ", kMaxWeight);
  if (settings.has_host_memory_mb()) terms.host_bytes = int64_t{settings.host_memory_mb()} << 20;
  if (settings.has_device_memory_mb())
    terms.device_bytes = int64_t{settings.device_memory_mb()} << 20;
  return terms;
}

absl::StatusOr<std::string> MakeFolder(const std::string& data_dir, const std::string& tenant) {
  const std::string folder = JoinPath(data_dir, tenant);
  std::error_code error;
  std::filesystem::create_directory(folder, error);
  std::string real = error ? "" : std::filesystem::canonical(folder, error).native();
  if (error) return FailedPrecondition("cannot make ", Quote(folder), ": ", error.message());
  return real;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Tenants>> Tenants::Open(const Callers& callers, int64_t max_requests,
                                                       const Evaluators& evaluators,
                                                       const SessionDefaults& defaults) {
  std::unique_ptr<Tenants> tenants(new Tenants(evaluators, defaults));
  const std::string& file = callers.tenants_file;
  if (file.empty()) {
    Tenant& only = tenants->tenants_.emplace_back(Tenant::Terms{"default", true, max_requests},
                                                  Account::Open({}), evaluators, defaults);
    if (callers.token_file.empty()) {
      tenants->sole_ = &only;
    } else {
      RETURN_IF_ERROR(WithContext(tenants->AddTokens(callers.token_file, only), "--token_file"));
    }
    return tenants;
  }
  v1::TenantsFile listed;
  RETURN_IF_ERROR(ReadSecretConfigFile(file, listed));
  if (listed.version() < 0 || listed.version() > kFileVersion)
    return Unimplemented(Quote(file), " is of version ", listed.version(),
                         ", and this server reads version ", kFileVersion);
  if (listed.tenant().empty()) return InvalidArgument(Quote(file), " lists no tenant");
  for (const v1::TenantSettings& settings : listed.tenant()) {
    RETURN_IF_ERROR(WithContext(tenants->Add(settings, max_requests, defaults),
                                absl::StrCat(Quote(file), ": tenant ", Quote(settings.name()))));
  }
  return tenants;
}

absl::Status Tenants::AddTokens(const std::string& file, Tenant& tenant) {
  ASSIGN_OR_RETURN(const std::string text, ReadOperatorsFile(file));
  int number = 0;
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.starts_with('#')) continue;
    if (!IsToken(line))
      return InvalidArgument("line ", number, " of ", Quote(file),
                             " must be one token, of printable ASCII without spaces");
    by_token_[Digest(line)] = &tenant;
  }
  return by_token_.empty() ? InvalidArgument(Quote(file), " has no token") : absl::OkStatus();
}

absl::Status Tenants::Add(const v1::TenantSettings& settings, int64_t max_requests,
                          SessionDefaults defaults) {
  if (!RE2::FullMatch(settings.name(), "[A-Za-z0-9_-]{1,64}"))
    return InvalidArgument("a name must be 1 to 64 letters, digits, '_' and '-'");
  if (Has(settings.name())) return InvalidArgument("it is listed twice");
  if (settings.token().empty() && settings.certificate_name().empty() && !settings.anonymous())
    return InvalidArgument("it needs a token, a certificate_name or 'anonymous: true'");
  ASSIGN_OR_RETURN(const Account::Terms terms, TermsOf(settings));
  if (!defaults.data_dir.empty()) {
    ASSIGN_OR_RETURN(defaults.data_dir, MakeFolder(defaults.data_dir, settings.name()));
  }
  if (settings.has_max_sessions()) defaults.max_sessions = settings.max_sessions();
  if (settings.has_max_requests()) max_requests = settings.max_requests();
  Tenant* tenant =
      &tenants_.emplace_back(Tenant::Terms{settings.name(), settings.admin(), max_requests},
                             Account::Open(terms), house_.sessions.evaluators(), defaults);
  for (const std::string& token : settings.token()) {
    if (!IsToken(token)) return InvalidArgument("a token must be printable ASCII without spaces");
    if (!by_token_.try_emplace(Digest(token), tenant).second)
      return InvalidArgument("one of its tokens is listed before");
  }
  for (const std::string& name : settings.certificate_name()) {
    if (name.empty() || !by_certificate_.try_emplace(name, tenant).second)
      return InvalidArgument("the certificate_name ", Quote(name), " is empty or listed before");
  }
  if (settings.anonymous() && std::exchange(anonymous_, tenant) != nullptr)
    return InvalidArgument("only one tenant can be anonymous");
  return absl::OkStatus();
}

absl::StatusOr<Tenant*> Tenants::Identify(const Credentials& credentials) const {
  constexpr std::string_view kScheme = "Bearer ";
  if (sole_ != nullptr) return sole_;
  if (const std::string_view header = credentials.authorization; !header.empty()) {
    if (!absl::StartsWithIgnoreCase(header, kScheme))
      return absl::UnauthenticatedError("the authorization header must read 'Bearer TOKEN'");
    const auto found =
        by_token_.find(Digest(absl::StripAsciiWhitespace(header.substr(kScheme.size()))));
    if (found == by_token_.end()) return absl::UnauthenticatedError("no tenant has this token");
    return found->second;
  }
  if (const std::string& name = credentials.certificate_name; !name.empty()) {
    const auto found = by_certificate_.find(name);
    if (found != by_certificate_.end()) return found->second;
    return absl::UnauthenticatedError(
        absl::StrCat("no token came, and no tenant has the certificate name ", Quote(name)));
  }
  if (anonymous_ != nullptr) return anonymous_;
  return absl::UnauthenticatedError(
      absl::StrCat("this server must know its callers: send 'authorization: Bearer TOKEN'",
                   by_certificate_.empty() ? "" : " or a client certificate"));
}

bool Tenants::Has(std::string_view name) const {
  return std::ranges::any_of(tenants_, [&](const Tenant& each) { return each.terms.name == name; });
}

std::vector<Tenant*> Tenants::VisibleTo(const Tenant& viewer) {
  std::vector<Tenant*> visible;
  for (Tenant& tenant : tenants_) {
    if (viewer.terms.is_admin || &tenant == &viewer) visible.push_back(&tenant);
  }
  return visible;
}

double Tenants::SecondsOpen() const {
  return Meter::Seconds(StopToken::Clock::now() - opened_).count();
}

}  // namespace tensorweir
