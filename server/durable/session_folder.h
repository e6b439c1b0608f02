#pragma once

#include "server/sessions.h"
#include "tensorweir/state/session_image.pb.h"

namespace tensorweir {

// The files of one durable session. The file "session" names the others and is replaced last, in
// one step, so a crash at any moment leaves the old image or the new. One thread at a time uses it.
class SessionFolder {
 public:
  static constexpr int kVersion = 1;

  // `path` is as Files takes a root. Nothing is made until the first save.
  explicit SessionFolder(std::string path) : path_(std::move(path)), files_(path_) {}

  // False if its first save or its removal was cut short.
  bool HasImage() const;
  // Writes only the parts that have changed since this object last wrote or read them.
  absl::Status Write(const std::string& name, OpenSession& open, const StopToken& stop);
  // Gives the session's name, and a session that has not been added.
  absl::StatusOr<std::pair<std::string, std::shared_ptr<OpenSession>>> Read(
      const Sessions& sessions);
  absl::Status Remove();

 private:
  absl::Status WriteChanges(const std::string& name, OpenSession& open, const StopToken& stop);
  absl::StatusOr<state::SessionImage> ReadImage() const;
  absl::Status ReadGraph(Graph& graph) const;
  absl::Status WriteUploads(const OpenSession& open, state::SessionImage& image) const;
  absl::StatusOr<std::shared_ptr<const TemporaryFolder>> ReadUploads() const;
  // Removes the files that the image does not name.
  void Tidy() const;

  const std::string path_;
  const Files files_;
  state::SessionImage image_;  // What the disk has, and the stamps of its graph and tensors.
  std::string graph_stamp_;
  std::string values_stamp_;
  // No number is used twice, since a write that seemed to fail may have replaced the image.
  int64_t last_number_ = 0;
};

}  // namespace tensorweir
