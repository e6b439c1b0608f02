// What has to be known of a whole tensor_stream graph before any node is translated.
#pragma once

#include "absl/container/flat_hash_map.h"
#include "core/formats/tensor_stream/graph_file.h"

namespace tensorweir {

// Nodes are given by their positions in the file, and -1 is none.
struct TensorStreamOutline {
  struct Entry {
    std::string name;         // One that a GraphDef may have.
    std::vector<int> inputs;  // -1 for one that the file lacks.
    int uses = 0;
    int64_t results_picked = 0;  // One more than the highest that an `index` of it asks for.
    int variable = -1;           // The one that it declares, assigns, or gives the first value of.
  };
  struct Variable {
    std::string name;
    int node;
    int initializer = -1;  // The assignment of its first value.
    int primary = -1;      // For an optimizer's slot, the variable that it belongs to.
  };

  static absl::StatusOr<TensorStreamOutline> Of(std::string_view file,
                                                const std::vector<TensorStreamNode>& nodes);

  std::vector<Entry> entries;
  std::vector<Variable> variables;
  std::vector<int> order;  // Inputs first, and a variable between its first value and its writers.
};

inline bool IsTensorStreamVariable(const TensorStreamNode& node) {
  return node.op == "variablev2" || node.op == "variable";
}
inline bool IsTensorStreamAssignment(const TensorStreamNode& node) {
  return node.op == "assign" || node.op == "assignadd" || node.op == "assignsub";
}

// The op for one of the gem's optimizers, whose first `variables` inputs are variables.
struct TensorStreamUpdate {
  const char* op;
  int variables;
};
const TensorStreamUpdate* FindTensorStreamUpdate(std::string_view op);

// With underscores in the place of what TensorFlow does not allow in a name.
std::string LegalName(std::string_view name);

}  // namespace tensorweir
