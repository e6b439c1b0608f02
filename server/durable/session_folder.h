// One durable session on the disk.
#pragma once

#include "server/durable/session_files.h"
#include "server/sessions/sessions.h"
#include "tensorweir/state/session_image.pb.h"

namespace tensorweir {

// The files of one durable session. The file "session" names the others and is replaced last, in
// one step, so a crash at any moment leaves the old image or the new. One thread at a time uses it.
class SessionFolder {
 public:
  static constexpr int kVersion = 2;

  // `path` is as Files takes a root. Nothing is made until the first save.
  explicit SessionFolder(std::string path) : path_(std::move(path)), files_(path_) {}

  // False if its first save or its removal was cut short.
  bool HasImage() const;
  // Writes only the parts that have changed since this object last wrote or read them. A data set
  // or a snapshot that cannot be written is an error, but the rest is saved without it.
  absl::Status Write(const std::string& name, OpenSession& open, const StopToken& stop);
  // Gives the session's name, and a session that has not been added.
  absl::StatusOr<std::pair<std::string, std::shared_ptr<OpenSession>>> Read(
      const Sessions& sessions);
  absl::Status Remove();

 private:
  // What the files that an image names were made from.
  struct Written {
    struct Snapshot {
      std::weak_ptr<OpenSession> open;
      state::SessionImage image;
      Stamps stamps;
    };
    struct Rows {
      std::weak_ptr<const Dataset> dataset;
      state::Dataset listing;
    };
    Stamps session;
    std::map<std::string, Snapshot> snapshots;
    std::map<std::string, Rows> datasets;
  };

  absl::Status WriteChanges(const std::string& name, OpenSession& open, const StopToken& stop);
  // These two add to `image` and `written`, unless they fail.
  absl::Status WritePublication(const std::string& name, const Publication& publication,
                                state::SessionImage& image, Written& written,
                                const StopToken& stop);
  absl::Status WriteRows(const std::string& name, const std::shared_ptr<const Dataset>& dataset,
                         state::SessionImage& image, Written& written, const StopToken& stop);
  absl::Status WriteUploads(const OpenSession& open, state::SessionImage& image) const;
  absl::StatusOr<state::SessionImage> ReadImage() const;
  absl::Status ReadPublications(const Sessions& sessions, OpenSession& open);
  absl::Status ReadDatasets(OpenSession& open);
  absl::StatusOr<std::shared_ptr<const TemporaryFolder>> ReadUploads() const;
  // Removes the files that the image does not name.
  void Tidy() const;

  const std::string path_;
  const Files files_;
  state::SessionImage image_;  // What the disk has.
  Written written_;
  // No number is used twice, since a write that seemed to fail may have replaced the image.
  int64_t last_number_ = 0;
};

}  // namespace tensorweir
