// Importing an ONNX model as ordinary nodes of a graph.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/files/files.h"
#include "core/formats/head.h"
#include "core/graph/builder.h"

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
  // A model that was given a head has these two in its metadata. The first names the classes of its
  // first output. The second is the preprocessor_config.json of a model that takes picture files.
  std::vector<std::string> classes;
  std::string picture_settings;
};

// This has, by name, the values that some inputs take unless they are fed.
using OnnxDefaults = std::map<std::string, Expr>;

struct OnnxOptions {
  std::optional<NewHead> head = {};
  std::string picture_settings = {};  // The model gets these unless it has some.
  // This may add nodes before the model, of which it is given the inputs and the metadata. It may
  // be called again, if the nodes of the first attempt are dropped.
  std::function<absl::StatusOr<OnnxDefaults>(GraphBuilder&, const OnnxModel&)> preprocess = nullptr;
};

// Returns whether a binary file with no telling name is an ONNX model.
bool IsOnnxModel(std::string_view bytes);

// Fills an empty graph from the contents of `file`, whose folder has the external data.
absl::StatusOr<OnnxModel> ImportOnnx(const Files& files, const std::string& file, std::string bytes,
                                     Graph& graph, const OnnxOptions& options = {});

}  // namespace tensorweir
