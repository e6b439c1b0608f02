#include "server/tenants/roster.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "base/errors.h"
#include "re2/re2.h"
#include "server/support/config_file.h"
#include "server/support/digest.h"
#include "tensorweir/v1/tenants.pb.h"

namespace tensorweir {
namespace {

constexpr int kFileVersion = 1;
constexpr double kMinWeight = 0.001;
constexpr double kMaxWeight = 1000;

// Returns whether `token` is a placeholder from a manual or a template, which anybody could guess.
bool IsPlaceholder(std::string_view token) {
  static const RE2 shapes(
      R"re([^[:alnum:]]+|[\w-]{0,8}\.\.\.+|[xX]{3,}[xX_-]*|\$[A-Z_]+|%\w+%|\$?[<{\[(]+[\w.:-]+[>}\])]+)re");
  static const RE2 words(
      "(?i)(your|my|the|insert|put|paste)?(api|secret)?token(goes)?(here)?|yoursecret(here)?|"
      "(change|replace|fix)(me|this|it)|placeholder|redacted|example|todo|tbd|alongrandomsecret");
  std::string letters(token);
  std::erase_if(letters, [](char letter) { return !absl::ascii_isalnum(letter); });
  return RE2::FullMatch(token, shapes) || RE2::FullMatch(letters, words);
}

absl::Status CheckToken(std::string_view token) {
  if (!RE2::FullMatch(token, "[!-~]+"))
    return InvalidArgument("a token must be one word of printable ASCII");
  if (IsPlaceholder(token))
    return InvalidArgument("a token is a placeholder; make a real one with `openssl rand -hex 32`");
  return absl::OkStatus();
}

absl::Status AddTokens(const std::string& file, Roster& roster) {
  ASSIGN_OR_RETURN(const std::string text, ReadOperatorsFile(file));
  int number = 0;
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.starts_with('#')) continue;
    RETURN_IF_ERROR(
        WithContext(CheckToken(line), absl::StrCat("line ", number, " of ", Quote(file))));
    roster.by_token[Digest(line)] = 0;
  }
  return roster.by_token.empty() ? InvalidArgument(Quote(file), " has no token") : absl::OkStatus();
}

absl::StatusOr<Roster::Entry> EntryOf(const v1::TenantSettings& settings) {
  if (!RE2::FullMatch(settings.name(), "[A-Za-z0-9_-]{1,64}"))
    return InvalidArgument("a name must be 1 to 64 letters, digits, '_' and '-'");
  Roster::Entry entry{settings.name(), settings.admin()};
  if (settings.has_max_requests()) entry.max_requests = settings.max_requests();
  if (settings.has_max_sessions()) entry.max_sessions = settings.max_sessions();
  if (settings.has_max_jobs() && settings.max_jobs() == 0)
    return InvalidArgument("its max_jobs must be at least 1");
  entry.max_jobs = settings.max_jobs();
  Account::Limits& granted = entry.account;
  if (settings.has_weight()) granted.weight = settings.weight();
  if (!(granted.weight >= kMinWeight && granted.weight <= kMaxWeight))
    return InvalidArgument("its weight is ", granted.weight, ", but must be from ", kMinWeight,
                           " to ", kMaxWeight);
  if (settings.has_host_memory_mb()) granted.host_bytes = int64_t{settings.host_memory_mb()} << 20;
  if (settings.has_device_memory_mb())
    granted.device_bytes = int64_t{settings.device_memory_mb()} << 20;
  if (settings.has_disk_mb()) granted.disk_bytes = int64_t{settings.disk_mb()} << 20;
  return entry;
}

absl::Status AddTenant(const v1::TenantSettings& settings, Roster& roster) {
  if (std::ranges::count(roster.entries, settings.name(), &Roster::Entry::name) > 0)
    return InvalidArgument("it is listed twice");
  const size_t place = roster.entries.size();
  ASSIGN_OR_RETURN(roster.entries.emplace_back(), EntryOf(settings));
  if (settings.token().empty() && settings.certificate_name().empty() && !settings.anonymous())
    return InvalidArgument("it needs a token, a certificate_name or 'anonymous: true'");
  for (const std::string& token : settings.token()) {
    RETURN_IF_ERROR(CheckToken(token));
    if (!roster.by_token.try_emplace(Digest(token), place).second)
      return InvalidArgument("one of its tokens is listed before");
  }
  for (const std::string& name : settings.certificate_name()) {
    if (name.empty() || !roster.by_certificate.try_emplace(name, place).second)
      return InvalidArgument("the certificate_name ", Quote(name), " is empty or listed before");
  }
  if (settings.anonymous() && std::exchange(roster.anonymous, place))
    return InvalidArgument("only one tenant can be anonymous");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Roster> Roster::Read(const Callers& callers) {
  Roster roster;
  const std::string& file = callers.tenants_file;
  if (file.empty()) {
    roster.entries.push_back({"default", /*is_admin=*/true});
    if (callers.token_file.empty()) {
      roster.anonymous = 0;
    } else {
      RETURN_IF_ERROR(WithContext(AddTokens(callers.token_file, roster), "--token_file"));
    }
    return roster;
  }
  v1::TenantsFile listed;
  RETURN_IF_ERROR(ReadSecretConfigFile(file, listed));
  if (listed.version() < 0 || listed.version() > kFileVersion)
    return Unimplemented(Quote(file), " is of version ", listed.version(),
                         ", and this server reads version ", kFileVersion);
  if (listed.tenant().empty()) return InvalidArgument(Quote(file), " lists no tenant");
  for (const v1::TenantSettings& settings : listed.tenant()) {
    RETURN_IF_ERROR(WithContext(AddTenant(settings, roster),
                                absl::StrCat(Quote(file), ": tenant ", Quote(settings.name()))));
  }
  return roster;
}

}  // namespace tensorweir
