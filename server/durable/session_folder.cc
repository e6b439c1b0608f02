#include "server/durable/session_folder.h"

#include <unistd.h>

#include <filesystem>

#include "core/formats/checkpoints/bundle.h"
#include "core/formats/checkpoints/checksum.h"
#include "core/formats/events/records.h"
#include "core/formats/models/graph_file.h"
#include "core/graph/graph_codec.h"
#include "core/runtime/image/contents.h"
#include "core/runtime/image/graph_notes.h"
#include "google/protobuf/util/message_differencer.h"
#include "server/durable/origin.h"

namespace tensorweir {
namespace {

using google::protobuf::util::MessageDifferencer;

constexpr char kImage[] = "session";
constexpr std::string_view kUpload = "file-";

std::string GraphName(const state::SessionImage& image) {
  return absl::StrCat("graph-", image.graph_number());
}
std::string ValuesName(const state::SessionImage& image) {
  return absl::StrCat("values-", image.values_number());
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

// A run that is paused in the debugger holds its variables, and must not hold up other sessions.
absl::StatusOr<Contents> TakeSoon(Session& session, std::string_view known, const StopToken& stop) {
  constexpr std::chrono::seconds kPatience(30);
  absl::StatusOr<Contents> contents =
      TakeContents(session, known,
                   {std::min(stop.deadline, StopToken::Clock::now() + kPatience), stop.cancelled});
  if (!absl::IsDeadlineExceeded(contents.status()) || !stop.Check().ok()) return contents;
  return absl::AbortedError(
      absl::StrCat("a run has held its variables for ", kPatience.count(), " seconds"));
}

absl::Status WriteTensors(const Files& files, const std::string& prefix, NamedTensors tensors,
                          const StopToken& stop) {
  ASSIGN_OR_RETURN(BundleWriter bundle, BundleWriter::Create(files, prefix));
  // Once a value is let go, training can update it in place again.
  for (auto& [key, value] : tensors)
    RETURN_IF_ERROR(bundle.Add(key, std::exchange(value, {}), stop));
  return bundle.Commit();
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
  state::SessionImage image = Describe(name, open);
  Graph& graph = open.session.graph();
  std::string graph_stamp;
  v1::GraphDef def;
  Contents contents;
  {
    const GraphEdit still(graph);  // So that the graph and the values are of one moment.
    graph_stamp = StampOf(graph);
    if (graph_stamp != graph_stamp_) RETURN_IF_ERROR(ExportGraph(graph, def));
    *image.mutable_notes() = TakeNotes(graph, still);
    ASSIGN_OR_RETURN(contents, TakeSoon(open.session, values_stamp_, stop));
  }
  *image.mutable_contents() = std::move(contents.listing);

  const int64_t number = ++last_number_;
  image.set_values_number(contents.stamp == values_stamp_ ? image_.values_number() : number);
  if (image.values_number() == number)
    RETURN_IF_ERROR(WriteTensors(files_, ValuesName(image), std::move(contents.tensors), stop));
  image.set_graph_number(graph_stamp == graph_stamp_ ? image_.graph_number() : number);
  image.set_graph_crc32c(image_.graph_crc32c());
  if (image.graph_number() == number) {
    ASSIGN_OR_RETURN(const std::string bytes, Serialize(def, GraphEncoding::kBinary));
    image.set_graph_crc32c(Checksum(bytes));
    RETURN_IF_ERROR(files_.Write(GraphName(image), bytes));
  }
  RETURN_IF_ERROR(WriteUploads(open, image));
  if (MessageDifferencer::Equals(image, image_)) return absl::OkStatus();

  ASSIGN_OR_RETURN(const std::string record, Serialize(image, GraphEncoding::kBinary));
  // What could not be read back must not take the place of what can.
  if (!state::SessionImage().ParseFromString(record))
    return InvalidArgument("one of the session's names is not UTF-8");
  RETURN_IF_ERROR(files_.Write(kImage, FrameRecord(record)));
  image_ = std::move(image);
  graph_stamp_ = std::move(graph_stamp);
  values_stamp_ = std::move(contents.stamp);
  Tidy();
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
  for (const std::string& name : files_.List("").value_or(std::vector<std::string>())) {
    const bool is_old_graph = name.starts_with("graph-") && name != GraphName(image_);
    const bool is_old_bundle =
        name.starts_with("values-") && !name.starts_with(ValuesName(image_) + ".");
    if (is_old_graph || is_old_bundle || name.ends_with(OutputFile::kSuffix)) files_.Remove(name);
  }
}

absl::StatusOr<state::SessionImage> SessionFolder::ReadImage() const {
  ASSIGN_OR_RETURN(const std::string bytes, files_.Read(kImage));
  ASSIGN_OR_RETURN(const std::vector<std::string_view> records, SplitRecords(kImage, bytes));
  state::SessionImage image;
  if (records.size() != 1 || !image.ParseFromString(records[0]) || image.version() < 1)
    return Corrupt(kImage, "it is not the image of a session");
  if (image.version() > kVersion)
    return Unimplemented("it is of version ", image.version(), ", and this server reads version ",
                         kVersion);
  return image;
}

absl::Status SessionFolder::ReadGraph(Graph& graph) const {
  v1::GraphDef def;
  {
    ASSIGN_OR_RETURN(const std::string bytes, files_.Read(GraphName(image_)));
    if (Checksum(bytes) != image_.graph_crc32c() || !def.ParseFromString(bytes))
      return Corrupt(GraphName(image_), "it is damaged");
  }
  RETURN_IF_ERROR(ImportGraph(std::move(def), Unsupported::kFailWhenRun, graph));
  return ApplyNotes(image_.notes(), graph);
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
  RETURN_IF_ERROR(ReadGraph(open->session.graph()));
  ASSIGN_OR_RETURN(const auto bundle, Bundle::Open(files_, ValuesName(image_)));
  RETURN_IF_ERROR(PutContents(image_.contents(), *bundle, open->session));
  graph_stamp_ = StampOf(open->session.graph());
  values_stamp_ = StampOfContents(open->session);
  Tidy();
  return std::pair(image_.name(), std::move(open));
}

absl::Status SessionFolder::Remove() {
  const std::string image = JoinPath(path_, kImage);
  if (unlink(image.c_str()) == 0) {
    image_.Clear();
    graph_stamp_ = values_stamp_ = "";
    RETURN_IF_ERROR(SyncFolderOf(image, kImage));
  } else if (errno != ENOENT) {
    return SystemError("remove", kImage);
  }
  std::error_code left_for_the_next_start;
  std::filesystem::remove_all(path_, left_for_the_next_start);
  return absl::OkStatus();
}

}  // namespace tensorweir
