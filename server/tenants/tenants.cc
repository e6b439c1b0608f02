#include "server/tenants/tenants.h"

#include <filesystem>

#include "absl/strings/match.h"
#include "server/support/digest.h"

namespace tensorweir {
namespace {

absl::StatusOr<std::string> MakeFolder(const std::string& data_dir, const std::string& tenant) {
  const std::string folder = JoinPath(data_dir, tenant);
  std::error_code error;
  std::filesystem::create_directory(folder, error);
  std::string real = error ? "" : std::filesystem::canonical(folder, error).native();
  if (error) return FailedPrecondition("cannot make ", Quote(folder), ": ", error.message());
  return real;
}

}  // namespace

absl::Status Tenants::Enroll(Roster roster, absl::FunctionRef<absl::Status(Tenant&)> prepare) {
  std::vector<Tenant*> listed;
  for (const Roster::Entry& entry : roster.entries) {
    const absl::StatusOr<Tenant*> tenant = FindOrAdd(entry);
    RETURN_IF_ERROR(WithContext(tenant.ok() ? prepare(**tenant) : tenant.status(),
                                "tenant " + Quote(entry.name)));
    listed.push_back(*tenant);
  }
  for (size_t i = 0; i < listed.size(); ++i) Amend(*listed[i], roster.entries[i]);
  if (callers_.tenants_file.empty() && callers_.token_file.empty()) sole_ = listed[0];
  const MutexLock lock(mutex_);
  roster_ = std::move(roster);
  listed_ = std::move(listed);
  return absl::OkStatus();
}

absl::StatusOr<Tenant*> Tenants::FindOrAdd(const Roster::Entry& entry) {
  for (Tenant* tenant : all()) {
    if (tenant->settings.name == entry.name) return tenant;
  }
  SessionDefaults defaults = system_.sessions.defaults();
  if (!callers_.tenants_file.empty() && !defaults.data_dir.empty()) {
    ASSIGN_OR_RETURN(defaults.data_dir, MakeFolder(defaults.data_dir, entry.name));
  }
  Account& account = Account::Open(entry.account);
  if (!defaults.data_dir.empty()) DiskUsage::Of(account).AddFolder(defaults.data_dir);
  const MutexLock lock(mutex_);
  return &tenants_.emplace_back(entry.name, account, system_.sessions.evaluators(),
                                std::move(defaults));
}

void Tenants::Amend(Tenant& tenant, const Roster::Entry& entry) const {
  tenant.settings.is_admin = entry.is_admin;
  tenant.settings.max_requests = entry.max_requests.value_or(max_requests_);
  tenant.settings.max_jobs = entry.max_jobs;
  tenant.sessions.set_max_sessions(entry.max_sessions);
  const bool had_quota = tenant.account.limits.host_bytes < INT64_MAX;
  tenant.account.Amend(entry.account);
  if (had_quota || entry.account.host_bytes == INT64_MAX) return;
  // Only a plan that was compiled under a quota reserves its memory before its first write.
  for (const auto& [name, open] : tenant.sessions.List()) open->session.ClearCache();
}

absl::StatusOr<Tenant*> Tenants::Identify(const Credentials& credentials) const {
  constexpr std::string_view kScheme = "Bearer ";
  if (sole() != nullptr) return sole();
  if (const std::string_view header = credentials.authorization; !header.empty()) {
    if (!absl::StartsWithIgnoreCase(header, kScheme))
      return absl::UnauthenticatedError("the authorization header must read 'Bearer TOKEN'");
    const std::string digest = Digest(absl::StripAsciiWhitespace(header.substr(kScheme.size())));
    const MutexLock lock(mutex_);
    const auto found = roster_.by_token.find(digest);
    if (found != roster_.by_token.end()) return listed_[found->second];
    return absl::UnauthenticatedError("no tenant has this token");
  }
  const MutexLock lock(mutex_);
  if (const std::string& name = credentials.certificate_name; !name.empty()) {
    const auto found = roster_.by_certificate.find(name);
    if (found != roster_.by_certificate.end()) return listed_[found->second];
    return absl::UnauthenticatedError(
        absl::StrCat("no token came, and no tenant has the certificate name ", Quote(name)));
  }
  if (roster_.anonymous) return listed_[*roster_.anonymous];
  return absl::UnauthenticatedError(
      absl::StrCat("this server must know its callers: send 'authorization: Bearer TOKEN'",
                   roster_.by_certificate.empty() ? "" : " or a client certificate"));
}

bool Tenants::Has(std::string_view name) const {
  const MutexLock lock(mutex_);
  return std::ranges::count(roster_.entries, name, &Roster::Entry::name) > 0;
}

std::vector<Tenant*> Tenants::all() {
  std::vector<Tenant*> all;
  const MutexLock lock(mutex_);
  for (Tenant& tenant : tenants_) all.push_back(&tenant);
  return all;
}

std::vector<Tenant*> Tenants::VisibleTo(const Tenant& viewer) {
  std::vector<Tenant*> visible = all();
  if (!viewer.settings.is_admin)
    std::erase_if(visible, [&](const Tenant* tenant) { return tenant != &viewer; });
  return visible;
}

double Tenants::SecondsOpen() const {
  return Meter::Seconds(StopToken::Clock::now() - opened_).count();
}

}  // namespace tensorweir
