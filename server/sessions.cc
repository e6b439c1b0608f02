#include "server/sessions.h"

#include "absl/random/random.h"
#include "spdlog/spdlog.h"

namespace tensorweir {
namespace {

absl::Status NoSuchSession(std::string_view name) {
  return NotFound("there is no session ", Quote(name), ": it was closed, or never created");
}

}  // namespace

absl::StatusOr<std::shared_ptr<OpenSession>> Sessions::Make(
    const SessionOptions& options, std::shared_ptr<VariableStore> variables) const {
  CompileOptions compile{defaults_.optimizations, {.soft = options.allow_soft_placement}};
  compile.files = FilesWith(options.uploaded);
  ASSIGN_OR_RETURN(
      compile.placement.evaluators,
      ChooseEvaluators(options.evaluators.empty() ? defaults_.evaluators : options.evaluators,
                       devices_));
  if (options.log_device_placement) {
    compile.log_placement = [devices = devices_](const NodePlacement& entry) {
      spdlog::info("node {} ({}): {}: {}", Quote(entry.node->name), entry.node->op_name,
                   devices[entry.placement.device].name(), Explain(entry.placement.reason));
    };
  }
  return std::make_shared<OpenSession>(evaluators_, std::move(compile), std::move(variables));
}

absl::StatusOr<std::string> Sessions::Add(std::string name,
                                          const std::shared_ptr<OpenSession>& session) {
  if (name.size() > kMaxNameBytes)
    return InvalidArgument("a session's name may have ", kMaxNameBytes, " bytes, not ",
                           name.size());
  if (name.empty()) {
    // Random, so that a client from before a restart cannot land in somebody else's session.
    name = absl::StrCat(session->from_master ? "tf-" : "session-",
                        absl::Hex(absl::Uniform<uint64_t>(absl::BitGen()), absl::kZeroPad16));
  }
  if (const std::lock_guard lock(mutex_); !open_.try_emplace(name, session).second) {
    return absl::AlreadyExistsError(absl::StrCat("there is a session ", Quote(name), " already"));
  }
  spdlog::debug("opened session {}", Quote(name));
  return name;
}

absl::StatusOr<std::shared_ptr<OpenSession>> Sessions::Find(std::string_view name) const {
  const std::lock_guard lock(mutex_);
  const auto found = open_.find(name);
  if (found == open_.end()) return NoSuchSession(name);
  return found->second;
}

absl::Status Sessions::Close(std::string_view name) {
  Map::node_type closed;  // Freed after the lock is released.
  const std::lock_guard lock(mutex_);
  const auto found = open_.find(name);
  if (found == open_.end()) return NoSuchSession(name);
  found->second->closed = true;
  closed = open_.extract(found);
  spdlog::debug("closed session {}", Quote(name));
  return absl::OkStatus();
}

Sessions::Map Sessions::List() const {
  const std::lock_guard lock(mutex_);
  return open_;
}

}  // namespace tensorweir
