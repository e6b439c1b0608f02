// Importing an ONNX model as ordinary nodes of a graph.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files/files.h"
#include "core/graph/graph.h"

namespace tensorweir {

// The op of a node that stands for one that this server lacks starts with this. No op of ours has a
// space in its name, though some have the names of ONNX's.
inline constexpr char kMissingOnnxOp[] = "ONNX ";

struct OnnxModel {
  // A Port is an input or an output of the model.
  struct Port {
    std::string name;    // The model calls it this.
    std::string tensor;  // The graph calls it this.
    DType dtype;
    PartialShape shape;
  };

  std::vector<Port> inputs;
  std::vector<Port> outputs;
  // This has the variables' values, by their stored names, which are those of the initializers.
  std::map<std::string, Tensor, std::less<>> weights;
  // This is the serialized model with no external data, in which those initializers have no data.
  // It is empty if it would pass 2 GiB.
  std::string skeleton;
  std::vector<std::string> warnings;
  // If this is an error, it names the ops that this server lacks. The graph then has only the
  // inputs, the variables and an unsupported node for each such op, and no output has a tensor.
  absl::Status missing_ops;
};

// Returns whether a binary file with no telling name is an ONNX model.
bool IsOnnxModel(std::string_view bytes);

// Fills an empty graph from the contents of `file`, whose folder has the external data.
absl::StatusOr<OnnxModel> ImportOnnx(const Files& files, const std::string& file, std::string bytes,
                                     Graph& graph);

}  // namespace tensorweir
