// What has to be known of a whole tensor_stream graph before any node is translated.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "core/formats/tensor_stream/graph_file.h"

namespace tensorweir {

// Nodes are given by their positions in the file, and -1 is none.
struct TensorStreamOutline {
  struct Entry {
    std::string name;         // The name is one that a GraphDef may have.
    std::vector<int> inputs;  // An input that the file lacks is -1.
    int uses = 0;
    // This is one more than the highest result that an `index` node asks of it.
    int64_t results_picked = 0;
    int variable = -1;  // The node declares or assigns this variable, or gives its first value.
  };
  struct Variable {
    std::string name;
    int node;
    int initializer = -1;  // This node assigns the variable's first value.
    int primary = -1;      // An optimizer's slot belongs to this variable.
  };

  static absl::StatusOr<TensorStreamOutline> Of(std::string_view file,
                                                const std::vector<TensorStreamNode>& nodes);

  std::vector<Entry> entries;
  std::vector<Variable> variables;
  // The order is topological, and puts a variable between its first value and its writers.
  std::vector<int> order;
};

inline bool IsTensorStreamVariable(const TensorStreamNode& node) {
  return node.op == "variablev2" || node.op == "variable";
}
inline bool IsTensorStreamAssignment(const TensorStreamNode& node) {
  return node.op == "assign" || node.op == "assignadd" || node.op == "assignsub";
}

// Names TensorFlow's op for one of tensor_stream's optimizers, whose first `variables` inputs are
// variables.
struct TensorStreamUpdate {
  const char* op;
  int variables;
};
const TensorStreamUpdate* FindTensorStreamUpdate(std::string_view op);

}  // namespace tensorweir
