// The folder of one version of a model, and how far its links are followed.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/files/files.h"
#include "tensorweir/compat/serving_config.pb.h"

namespace tensorweir {

struct Declaration;

class VersionFolder {
 public:
  using ByNumber = std::map<int64_t, VersionFolder, std::greater<>>;

  // These are the bounds of a base path that the operator has named.
  static constexpr char kAnywhere[] = "/";

  // Returns the folders of the versions that the model's policy allows, or fails if there are none.
  // No link is followed out of the folder `bounds`, which is a canonical path. Where a version
  // keeps its model in a folder of its own, such as model.savedmodel, that folder is returned.
  static absl::StatusOr<ByNumber> FindAll(
      const compat::ModelConfig& config, const std::string& bounds,
      const std::shared_ptr<const Declaration>& declaration = nullptr);

  // Returns the canonical path, which has no links in it.
  const std::string& path() const { return path_; }
  // Returns what a repository says of the model, or null for a model from elsewhere.
  const std::shared_ptr<const Declaration>& declaration() const { return declaration_; }
  // Returns the name of the precision that the model's configuration asks for, which may be empty.
  const std::string& precision() const { return precision_; }
  bool pads_sequences() const { return pads_sequences_; }
  // Returns the name of the graph's file, such as "saved_model.pb" or "model.onnx".
  absl::StatusOr<std::string> FindGraph() const;

  // Returns all that the model's graph can read, and so give to its callers. Whoever made the model
  // may have made its links, so they lead only into the folder where the graph's file really is.
  Files GraphsFiles() const;
  // Returns the files for what only the server reads. Their names start with `path()`.
  Files ServersFiles() const { return Files(bounds_).ReadOnly(); }

  // Lists the files of GraphsFiles in `folder` and below it. Each linked folder is listed once.
  std::vector<std::string> List(const std::string& folder) const;
  // Returns a hash that changes when any of the version's files does, a link to one, the
  // declaration, the precision or the padding.
  size_t Fingerprint() const;

 private:
  VersionFolder() = default;

  std::string path_;
  std::string bounds_;
  std::string precision_;
  bool pads_sequences_ = false;
  std::vector<std::string> graph_names_;  // The first of these that is there is the graph's file.
  std::shared_ptr<const Declaration> declaration_;
};

}  // namespace tensorweir
