#include "server/durable/session_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "core/formats/checkpoints/bundle_index.h"
#include "core/formats/events/records.h"
#include "core/formats/models/graph_file.h"
#include "core/storage/snapshot/dataset_file.h"
#include "google/protobuf/util/message_differencer.h"
#include "server/durable/origin.h"
#include "server/sessions/publication.h"

namespace tensorweir {
namespace {

using google::protobuf::util::MessageDifferencer;

constexpr char kImage[] = "session";
constexpr std::string_view kUpload = "file-";

std::string RowsName(const state::Dataset& listing) {
  return absl::StrCat("rows-", listing.number());
}

state::SessionImage Describe(const std::string& name, const OpenSession& open) {
  state::SessionImage image;
  image.set_version(SessionFolder::kVersion);
  image.set_name(name);
  const SessionOptions& options = open.options;
  image.set_allow_soft_placement(options.allow_soft_placement);
  image.set_log_device_placement(options.log_device_placement);
  image.mutable_evaluators()->Assign(options.evaluators.begin(), options.evaluators.end());
  image.set_data_parallel(options.data_parallel);
  image.set_pinned(open.pinned);
  if (open.model != nullptr) *image.mutable_origin() = EncodeOrigin(*open.model);
  return image;
}

state::Publication Describe(const std::string& name, const Publication& publication) {
  state::Publication listed;
  listed.set_model(name);
  listed.set_version(publication.version);
  listed.mutable_signatures()->insert(publication.signatures.begin(), publication.signatures.end());
  listed.mutable_shared_with()->Assign(publication.shared_with.begin(),
                                       publication.shared_with.end());
  listed.set_micros(publication.micros);
  return listed;
}

}  // namespace

bool SessionFolder::HasImage() const {
  // One that merely cannot be looked at must not be taken for litter.
  return access(JoinPath(path_, kImage).c_str(), F_OK) == 0 || errno != ENOENT;
}

absl::Status SessionFolder::Write(const std::string& name, OpenSession& open,
                                  const StopToken& stop) {
  const absl::Status status = WriteChanges(name, open, stop);
  if (status.ok()) return status;
  // Or else failures would fill the disk. The last one may have come after the image was replaced.
  const absl::StatusOr<state::SessionImage> on_disk = ReadImage();
  if (on_disk.ok() && MessageDifferencer::Equals(*on_disk, image_)) Tidy();
  return status;
}

absl::Status SessionFolder::WriteChanges(const std::string& name, OpenSession& open,
                                         const StopToken& stop) {
  if (image_.version() == 0) {
    if (mkdir(path_.c_str(), S_IRWXU) != 0 && errno != EEXIST) return SystemError("write", kImage);
    RETURN_IF_ERROR(SyncFolderOf(path_, kImage));
  }
  // These are taken before the graph, which then has all the nodes that they name.
  const auto datasets = open.datasets.List();
  const auto published = open.published.List();

  state::SessionImage image = Describe(name, open);
  Written written;
  ASSIGN_OR_RETURN(written.session,
                   WriteSessionFiles(open.session, files_, image_, written_.session, ++last_number_,
                                     image, stop));
  RETURN_IF_ERROR(WriteUploads(open, image));
  // One of these that does not fit on the disk must not keep the weights from being saved.
  absl::Status left_out;
  for (const auto& [model, publication] : published) {
    left_out.Update(WithContext(WritePublication(model, *publication, image, written, stop),
                                absl::StrCat("model ", Quote(model), " is left out")));
  }
  for (const auto& [title, dataset] : datasets) {
    left_out.Update(WithContext(WriteRows(title, dataset, image, written, stop),
                                absl::StrCat("data set ", Quote(title), " is left out")));
  }
  RETURN_IF_ERROR(stop.Check());
  if (MessageDifferencer::Equals(image, image_)) return left_out;

  ASSIGN_OR_RETURN(const std::string record, Serialize(image, GraphEncoding::kBinary));
  // What could not be read back must not take the place of what can.
  if (!state::SessionImage().ParseFromString(record))
    return InvalidArgument("one of the session's names is not UTF-8");
  RETURN_IF_ERROR(files_.Write(kImage, FrameRecord(record)));
  image_ = std::move(image);
  written_ = std::move(written);
  Tidy();
  return left_out;
}

absl::Status SessionFolder::WritePublication(const std::string& name,
                                             const Publication& publication,
                                             state::SessionImage& image, Written& written,
                                             const StopToken& stop) {
  state::Publication listed = Describe(name, publication);
  if (publication.snapshot != nullptr) {
    const auto found = written_.snapshots.find(name);
    const Written::Snapshot none;
    const Written::Snapshot& last =
        found != written_.snapshots.end() && found->second.open.lock() == publication.snapshot
            ? found->second
            : none;
    ASSIGN_OR_RETURN(Stamps stamps, WriteSessionFiles(publication.snapshot->session, files_,
                                                      last.image, last.stamps, ++last_number_,
                                                      *listed.mutable_snapshot(), stop));
    written.snapshots[name] = {publication.snapshot, listed.snapshot(), std::move(stamps)};
  }
  *image.add_publications() = std::move(listed);
  return absl::OkStatus();
}

absl::Status SessionFolder::WriteRows(const std::string& name,
                                      const std::shared_ptr<const Dataset>& dataset,
                                      state::SessionImage& image, Written& written,
                                      const StopToken& stop) {
  state::Dataset listing;
  if (const auto found = written_.datasets.find(name);
      found != written_.datasets.end() && found->second.dataset.lock() == dataset) {
    listing = found->second.listing;
  } else {
    listing.set_name(name);
    listing.set_number(++last_number_);
    RETURN_IF_ERROR(WriteDataset(*dataset, files_, RowsName(listing), listing, stop));
  }
  *image.add_datasets() = listing;
  written.datasets[name] = {dataset, std::move(listing)};
  return absl::OkStatus();
}

absl::Status SessionFolder::WriteUploads(const OpenSession& open,
                                         state::SessionImage& image) const {
  *image.mutable_files() = image_.files();
  if (open.options.uploaded == nullptr || !image.files().empty()) return absl::OkStatus();
  const Files uploads(open.options.uploaded->path());
  ASSIGN_OR_RETURN(const std::vector<std::string> names, uploads.ListAll(""));
  for (const std::string& name : names) {
    RETURN_IF_ERROR(files_.Copy(uploads, name, absl::StrCat(kUpload, image.files_size())));
    image.add_files(name);
  }
  return absl::OkStatus();
}

void SessionFolder::Tidy() const {
  absl::flat_hash_set<std::string> needed = {GraphName(image_), ValuesName(image_)};
  for (const state::Dataset& listing : image_.datasets()) needed.insert(RowsName(listing));
  for (const state::Publication& listed : image_.publications()) {
    if (listed.has_snapshot())
      needed.insert({GraphName(listed.snapshot()), ValuesName(listed.snapshot())});
  }
  for (const std::string& name : files_.List("").value_or(std::vector<std::string>())) {
    const bool is_numbered =
        name.starts_with("graph-") || name.starts_with("values-") || name.starts_with("rows-");
    if ((is_numbered && !needed.contains(BundleOf(name))) || name.ends_with(OutputFile::kSuffix))
      files_.Remove(name);
  }
}

absl::StatusOr<state::SessionImage> SessionFolder::ReadImage() const {
  ASSIGN_OR_RETURN(const std::string bytes, files_.Read(kImage));
  ASSIGN_OR_RETURN(const std::vector<std::string_view> records, SplitRecords(kImage, bytes));
  state::SessionImage image;
  if (records.size() != 1 || !image.ParseFromString(records[0]) || image.version() < 1)
    return Corrupt(kImage, "it is not the image of a session");
  if (image.version() > kVersion)
    return Unimplemented("it is of version ", image.version(), ", and this server reads up to ",
                         kVersion);
  return image;
}

absl::Status SessionFolder::ReadPublications(const Sessions& sessions, OpenSession& open) {
  for (const state::Publication& listed : image_.publications()) {
    Publication publication{
        .version = listed.version(),
        .signatures = {listed.signatures().begin(), listed.signatures().end()},
        .shared_with = {listed.shared_with().begin(), listed.shared_with().end()},
        .micros = listed.micros()};
    if (listed.has_snapshot()) {
      const state::SessionImage& image = listed.snapshot();
      publication.snapshot = sessions.MakeLike(open);
      ASSIGN_OR_RETURN(Stamps stamps,
                       ReadSessionFiles(image, files_, publication.snapshot->session));
      written_.snapshots[listed.model()] = {publication.snapshot, image, std::move(stamps)};
      last_number_ = std::max({last_number_, image.graph_number(), image.values_number()});
    }
    open.published.Exchange(listed.model(),
                            std::make_shared<const Publication>(std::move(publication)));
  }
  return absl::OkStatus();
}

absl::Status SessionFolder::ReadDatasets(OpenSession& open) {
  for (const state::Dataset& listing : image_.datasets()) {
    ASSIGN_OR_RETURN(Dataset rows, ReadDataset(listing, files_, RowsName(listing)));
    const auto dataset = std::make_shared<const Dataset>(std::move(rows));
    open.datasets.Exchange(listing.name(), dataset);
    written_.datasets[listing.name()] = {dataset, listing};
    last_number_ = std::max(last_number_, listing.number());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const TemporaryFolder>> SessionFolder::ReadUploads() const {
  if (image_.files().empty()) return nullptr;
  ASSIGN_OR_RETURN(auto folder, TemporaryFolder::Make());
  const Files uploads(folder->path());
  for (int i = 0; i < image_.files_size(); ++i)
    RETURN_IF_ERROR(uploads.Copy(files_, absl::StrCat(kUpload, i), image_.files(i)));
  return folder;
}

absl::StatusOr<std::pair<std::string, std::shared_ptr<OpenSession>>> SessionFolder::Read(
    const Sessions& sessions) {
  chmod(path_.c_str(), S_IRWXU);  // A copy from a backup may be open to other users.
  ASSIGN_OR_RETURN(image_, ReadImage());
  last_number_ = std::max(image_.graph_number(), image_.values_number());
  SessionOptions options{image_.allow_soft_placement(),
                         image_.log_device_placement(),
                         {image_.evaluators().begin(), image_.evaluators().end()}};
  options.data_parallel = image_.data_parallel();
  ASSIGN_OR_RETURN(options.uploaded, ReadUploads());
  ASSIGN_OR_RETURN(auto open, sessions.Make(options));
  open->pinned = image_.pinned();
  if (image_.has_origin())
    open->model = std::make_shared<const Model>(DecodeOrigin(image_.origin()));
  ASSIGN_OR_RETURN(written_.session, ReadSessionFiles(image_, files_, open->session));
  RETURN_IF_ERROR(ReadPublications(sessions, *open));
  RETURN_IF_ERROR(ReadDatasets(*open));
  Tidy();
  return std::pair(image_.name(), std::move(open));
}

absl::Status SessionFolder::Remove() {
  const std::string image = JoinPath(path_, kImage);
  if (unlink(image.c_str()) == 0) {
    image_.Clear();
    written_ = {};
    RETURN_IF_ERROR(SyncFolderOf(image, kImage));
  } else if (errno != ENOENT) {
    return SystemError("remove", kImage);
  }
  std::error_code left_for_the_next_start;
  std::filesystem::remove_all(path_, left_for_the_next_start);
  return absl::OkStatus();
}

}  // namespace tensorweir
