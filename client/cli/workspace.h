// Opens the session that a command works on, and reads the command's feeds.
#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "client/cli/commands.h"
#include "client/cli/formats/files.h"
#include "client/cpp/client.h"

namespace tensorweir::cli {

// These refer to tensors, nodes or variables that are known only by name.
client::Output Named(const std::string& name);
std::vector<client::Output> Named(const Strings& names);

using Pairs = std::vector<std::pair<std::string, std::string>>;

// Splits each NAME=SOURCE. A file without a name stands for those of its columns that are called as
// one of the `names` is, and an error calls those its `kind`.
absl::StatusOr<Pairs> ParseFeeds(const Strings& assignments, Sources& sources, const char* kind,
                                 absl::FunctionRef<absl::StatusOr<Strings>()> names);

struct DescribedTensor {
  client::Output tensor;  // It has the node's own name, which new nodes can take as an input.
  Needed type;
};
absl::StatusOr<DescribedTensor> DescribeTensor(const client::Session& session,
                                               const std::string& tensor);

// Splits each NAME=FILE, and checks that such a file can be written.
absl::StatusOr<Pairs> ParseSaves(const Strings& saves);

// Opens the session of `where.model`.
absl::StatusOr<v1::LoadResponse> LoadModel(const client::Client& client,
                                           const WorkspaceOptions& where);

// Returns the request for `where.model`.
absl::StatusOr<v1::LoadRequest> LoadRequestOf(const WorkspaceOptions& where);
client::Where PlaceOfFiles(const WorkspaceOptions& where);

// From the first call on, a first SIGINT or SIGTERM asks the token to stop, and a second ends the
// program. No thread may have been started before that call.
std::stop_token InterruptToken();

// Holds the session that a command works on, and the files that it reads for it.
class Workspace {
 public:
  // InterruptToken cancels the calls of session(). A session that is opened has
  // its variables initialized if `initialize`.
  static absl::StatusOr<std::unique_ptr<Workspace>> Open(const WorkspaceOptions& options,
                                                         bool initialize = true);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  const client::Session& session() const { return session_; }
  // Returns the same session, for what must still be done after an interrupt.
  const client::Session& uninterrupted() const { return uninterrupted_; }
  bool interrupted() const { return stop_.stop_requested(); }
  const std::stop_token& stop() const { return stop_; }
  Sources& sources() { return sources_; }

  // Each assignment is TENSOR=SOURCE, or a file whose columns are named after placeholders. The
  // values have the types of the session's tensors.
  absl::StatusOr<client::Feeds> ReadFeeds(const Strings& assignments);

 private:
  Workspace(const client::Client& client, const std::string& name, std::stop_token stop,
            const WorkspaceOptions& options);

  const std::stop_token stop_;
  const client::Session session_;
  const client::Session uninterrupted_;
  const bool is_temporary_;
  Sources sources_;
};

}  // namespace tensorweir::cli
