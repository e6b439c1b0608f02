// The interface through which sessions are made to outlast the process.
#pragma once

#include "server/sessions/open_session.h"

namespace tensorweir {

class Sessions;

// Any thread may use a SessionKeeper.
class SessionKeeper {
 public:
  virtual ~SessionKeeper() = default;

  // Saves the session now, and from now on. After a failure it is as durable as it was before.
  virtual absl::Status Keep(const std::string& name, const std::shared_ptr<OpenSession>& open,
                            const StopToken& stop) = 0;
  // These two do nothing for a session that is not durable. If SaveNow fails, the save is tried
  // once more in the background. SaveSoon does not wait.
  virtual absl::Status SaveNow(OpenSession& open, const StopToken& stop) = 0;
  virtual void SaveSoon(OpenSession& open) = 0;
  // Removes what was saved of the session, if anything was.
  virtual absl::Status Forget(const std::string& name, OpenSession& open) = 0;

  // Saves `holder` as a model holder, and then forgets the closed session, which may be the same
  // object. After a failure the closed session is still on the disk.
  virtual absl::Status KeepModelsOf(const std::string& name, OpenSession& closed,
                                    const std::shared_ptr<OpenSession>& holder) = 0;
  virtual Named<OpenSession>::Map ModelHolders() const = 0;

  // Replaces each of `sessions` that has lost values with a device by its last save. Returns those
  // that it replaced, which are closed, and whose jobs are interrupted.
  virtual std::vector<std::shared_ptr<OpenSession>> Recover(Sessions& sessions) = 0;
};

}  // namespace tensorweir
