#include "server/durable/state_dir.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

// Returns the canonical path. Only the server's user can look inside one that is made here.
absl::StatusOr<std::string> MakeFolder(const std::string& path) {
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) return SystemError("make", path);
  std::error_code error;
  std::string real = std::filesystem::canonical(path, error);
  if (error) return FailedPrecondition("cannot find ", Quote(path), ": ", error.message());
  RETURN_IF_ERROR(SyncFolderOf(real, path));
  return real;
}

}  // namespace

absl::StatusOr<std::unique_ptr<StateDir>> StateDir::Open(const std::string& path,
                                                         std::chrono::seconds pause,
                                                         Tenants& tenants) {
  ASSIGN_OR_RETURN(const std::string root, MakeFolder(path));
  const std::string& data_dir = tenants.system().sessions.defaults().data_dir;
  if (!data_dir.empty() && (Files(data_dir).Check(root).ok() || Files(root).Check(data_dir).ok())) {
    return InvalidArgument("it must lie apart from --data_dir, whose files clients can reach");
  }
  Descriptor lock(open(root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock) return SystemError("open", path);
  if (flock(*lock, LOCK_EX | LOCK_NB) != 0)
    return FailedPrecondition("another server is using ", Quote(path));

  std::unique_ptr<StateDir> dir(new StateDir(root, std::move(lock), pause));
  for (Tenant* tenant : tenants.all()) RETURN_IF_ERROR(dir->Add(*tenant));
  const Files files(root);
  for (const std::string& name : files.List("").value_or(std::vector<std::string>())) {
    if (!tenants.Has(name) && !files.List(name).value_or(std::vector<std::string>()).empty())
      spdlog::warn("there is no tenant {}, so its folder in --state_dir is not read", Quote(name));
  }
  return dir;
}

absl::Status StateDir::Add(Tenant& tenant) {
  const std::string& name = tenant.settings.name;
  if (tenants_.contains(name)) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string folder, MakeFolder(JoinPath(root_, name)));
  DiskUsage::Of(tenant.account).AddFolder(folder);
  ASSIGN_OR_RETURN(auto durables,
                   DurableSessions::Open(folder, tenant.sessions, tenant.account, pause_));
  tenant.sessions.KeepDurablesIn(*durables);
  tenants_[name] = std::move(durables);
  return absl::OkStatus();
}

absl::Status StateDir::Stop() {
  absl::Status first;
  for (const auto& tenant : std::views::values(tenants_)) first.Update(tenant->Stop());
  return first;
}

}  // namespace tensorweir
