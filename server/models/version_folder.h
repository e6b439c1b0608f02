// The folder of one version of a model, and how far its links are followed.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files/files.h"
#include "tensorweir/compat/serving_config.pb.h"

namespace tensorweir {

class VersionFolder {
 public:
  using ByNumber = std::map<int64_t, VersionFolder, std::greater<>>;

  // The bounds of a base path that the operator has named.
  static constexpr char kAnywhere[] = "/";

  // Those that the model's policy allows, of which there is at least one. No link is followed out
  // of the folder `bounds`, which is given as Files takes it.
  static absl::StatusOr<ByNumber> FindAll(const compat::ModelConfig& config,
                                          const std::string& bounds);

  // It has no links in it.
  const std::string& path() const { return path_; }
  // "saved_model.pb", or the text form if there is only that.
  absl::StatusOr<std::string> FindGraph() const;

  // All that the model's graph can read, and so give to its callers. Whoever made the model may
  // have made its links, so they lead only into the folder where the graph's file really is.
  Files GraphsFiles() const;
  // For what only the server reads. Its names start with `path()`.
  Files ServersFiles() const { return Files(bounds_).ReadOnly(); }

  // The files of GraphsFiles in `folder` and below it. Each linked folder is listed once.
  std::vector<std::string> List(const std::string& folder) const;
  // Changes when any of them does, or a link to one.
  size_t Stamp() const;

 private:
  VersionFolder(std::string path, std::string bounds)
      : path_(std::move(path)), bounds_(std::move(bounds)) {}

  std::string path_;
  std::string bounds_;
};

}  // namespace tensorweir
