#include "core/formats/events/event_file.h"

#include "absl/random/random.h"
#include "absl/time/clock.h"
#include "core/formats/events/records.h"
#include "core/graph/codec/graph_codec.h"

namespace tensorweir {
namespace {

constexpr size_t kMaxShownConstantBytes = 1024;

}  // namespace

absl::StatusOr<EventFile> EventFile::Create(const Files& files, std::string_view folder,
                                            std::string_view suffix) {
  // TensorBoard reads a folder's files in the order of their names.
  const int64_t micros = absl::ToUnixMicros(absl::Now());
  const std::string name = absl::StrCat("events.out.tfevents.", micros / 1'000'000, ".tensorweir.",
                                        absl::Dec(micros % 1'000'000, absl::kZeroPad6), ".",
                                        absl::Hex(absl::Uniform<uint32_t>(absl::BitGen())), suffix);
  if (absl::StrContains(suffix, '/'))
    return InvalidArgument("the suffix ", Quote(suffix), " has a slash");
  ASSIGN_OR_RETURN(OutputFile output, files.Create(JoinPath(folder, name)));
  EventFile file(std::move(output));
  compat::Event first;
  first.set_file_version("brain.Event:2");
  RETURN_IF_ERROR(file.Append(0, first));
  RETURN_IF_ERROR(file.file_.Publish());
  return file;
}

absl::Status EventFile::Add(int64_t step, compat::Summary summary) {
  compat::Event event;
  *event.mutable_summary() = std::move(summary);
  return Append(step, event);
}

absl::Status EventFile::AddGraph(int64_t step, std::string graph) {
  compat::Event event;
  event.set_graph_def(std::move(graph));
  return Append(step, event);
}

absl::Status EventFile::AddGraph(int64_t step, const Graph& graph) {
  v1::GraphDef def;
  RETURN_IF_ERROR(ExportGraph(graph, def));
  for (v1::NodeDef& node : *def.mutable_node()) {
    google::protobuf::erase_if(*node.mutable_attr(), [](const auto& attr) {
      return attr.second.tensor().ByteSizeLong() > kMaxShownConstantBytes;
    });
  }
  return AddGraph(step, def.SerializeAsString());
}

absl::Status EventFile::Append(int64_t step, compat::Event& event) {
  RETURN_IF_ERROR(broken_);
  event.set_wall_time(absl::ToDoubleSeconds(absl::Now() - absl::UnixEpoch()));
  event.set_step(step);
  const uint64_t length = event.ByteSizeLong();
  if (length > Files::kMaxWholeFile)
    return ResourceExhausted("an event cannot take ", length, " bytes");
  return broken_ = file_.Append(FrameRecord(event.SerializeAsString()));
}

}  // namespace tensorweir
