// Writes TensorBoard's event files.
#pragma once

#include "base/files/files.h"
#include "core/graph/graph.h"
#include "tensorweir/compat/event.pb.h"

namespace tensorweir {

// Appends to a file that TensorBoard reads while it grows. Only one thread at a time may use it.
class EventFile {
 public:
  // Creates a file in `folder`, whose name ends with `suffix`.
  static absl::StatusOr<EventFile> Create(const Files& files, std::string_view folder,
                                          std::string_view suffix = "");

  absl::Status Add(int64_t step, compat::Summary summary);
  // Adds a serialized GraphDef.
  absl::Status AddGraph(int64_t step, std::string graph);
  // Adds a graph without the elements of its large constants.
  absl::Status AddGraph(int64_t step, const Graph& graph);
  absl::Status Sync() { return file_.Sync(); }

 private:
  explicit EventFile(OutputFile file) : file_(std::move(file)) {}
  absl::Status Append(int64_t step, compat::Event& event);

  OutputFile file_;
  absl::Status broken_;  // Nothing can be read after a record that is cut short.
};

}  // namespace tensorweir
