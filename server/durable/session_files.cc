#include "server/durable/session_files.h"

#include "core/formats/checkpoints/bundle.h"
#include "core/formats/checkpoints/checksum.h"
#include "core/formats/models/graph_file.h"
#include "core/graph/codec/graph_codec.h"
#include "core/storage/snapshot/contents.h"
#include "core/storage/snapshot/graph_metadata.h"

namespace tensorweir {
namespace {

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

absl::Status ReadGraph(const state::SessionImage& image, const Files& files, Graph& graph) {
  v1::GraphDef def;
  {
    ASSIGN_OR_RETURN(const std::string bytes, files.Read(GraphName(image)));
    if (Checksum(bytes) != image.graph_crc32c() || !def.ParseFromString(bytes))
      return Corrupt(GraphName(image), "it is damaged");
  }
  RETURN_IF_ERROR(ImportGraph(std::move(def), Unsupported::kFailWhenRun, graph));
  return ApplyNotes(image.notes(), graph);
}

}  // namespace

std::string GraphName(const state::SessionImage& image) {
  return absl::StrCat("graph-", image.graph_number());
}

std::string ValuesName(const state::SessionImage& image) {
  return absl::StrCat("values-", image.values_number());
}

absl::StatusOr<Stamps> WriteSessionFiles(Session& session, const Files& files,
                                         const state::SessionImage& last, const Stamps& known,
                                         int64_t number, state::SessionImage& image,
                                         const StopToken& stop) {
  Graph& graph = session.graph();
  Stamps stamps;
  v1::GraphDef def;
  Contents contents;
  {
    const GraphEdit still(graph);  // So that the graph and the values are of one moment.
    stamps.graph = StampOf(graph);
    if (stamps.graph != known.graph) RETURN_IF_ERROR(ExportGraph(graph, def));
    *image.mutable_notes() = TakeNotes(graph, still);
    ASSIGN_OR_RETURN(contents, TakeSoon(session, known.values, stop));
  }
  *image.mutable_contents() = std::move(contents.listing);
  stamps.values = std::move(contents.stamp);

  image.set_values_number(stamps.values == known.values ? last.values_number() : number);
  if (image.values_number() == number)
    RETURN_IF_ERROR(WriteTensors(files, ValuesName(image), std::move(contents.tensors), stop));
  image.set_graph_number(stamps.graph == known.graph ? last.graph_number() : number);
  image.set_graph_crc32c(last.graph_crc32c());
  if (image.graph_number() == number) {
    ASSIGN_OR_RETURN(const std::string bytes, Serialize(def, GraphEncoding::kBinary));
    image.set_graph_crc32c(Checksum(bytes));
    RETURN_IF_ERROR(files.Write(GraphName(image), bytes));
  }
  return stamps;
}

absl::StatusOr<Stamps> ReadSessionFiles(const state::SessionImage& image, const Files& files,
                                        Session& session) {
  RETURN_IF_ERROR(ReadGraph(image, files, session.graph()));
  ASSIGN_OR_RETURN(const auto bundle, Bundle::Open(files, ValuesName(image)));
  RETURN_IF_ERROR(PutContents(image.contents(), *bundle, session));
  return Stamps{StampOf(session.graph()), StampOfContents(session)};
}

}  // namespace tensorweir
