#include "core/formats/models/keras_variables.h"

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/strip.h"
#include "core/graph/graph.h"
#include "re2/re2.h"

namespace tensorweir {
namespace {

using Names = absl::flat_hash_set<std::string>;
using Renames = absl::flat_hash_map<std::string, std::string>;

// TensorFlow makes these nodes with a variable, and names them after it.
constexpr const char* kParts[] = {"", "/Read/ReadVariableOp", "/Assign",
                                  "/Initializer/ReadVariableOp",
                                  "/IsInitialized/VarIsInitializedOp"};

std::string_view SourceOf(std::string_view input) {
  return ParseTensorName(absl::StripPrefix(input, "^")).node;
}

// Gives the variable that each wrapper stands for.
Renames FindWrappers(const v1::GraphDef& graph, const Names& variables) {
  Renames wrapped;
  for (const v1::NodeDef& node : graph.node()) {
    std::string_view wrapper = node.name();
    if (node.op() == "ReadVariableOp" && node.input_size() == 1 &&
        absl::ConsumeSuffix(&wrapper, "/Initializer/ReadVariableOp") &&
        variables.contains(wrapper) && variables.contains(node.input(0)))
      wrapped.emplace(wrapper, node.input(0));
  }
  return wrapped;
}

void Rename(const Renames& renames, v1::GraphDef& graph) {
  for (v1::NodeDef& node : *graph.mutable_node()) {
    for (std::string& input : *node.mutable_input()) {
      const auto found = renames.find(SourceOf(input));
      if (found != renames.end())
        input.replace(input.starts_with('^') ? 1 : 0, found->first.size(), found->second);
    }
  }
}

// Removes the variables that nothing but their own parts refers to, and returns their names.
Names RemoveUnused(const Names& variables, v1::GraphDef& graph) {
  Renames owners;
  for (const std::string& variable : variables) {
    for (const char* part : kParts) owners[variable + part] = variable;
  }
  Names unused = variables;
  for (const v1::NodeDef& node : graph.node()) {
    for (const std::string& input : node.input()) {
      const auto owner = owners.find(SourceOf(input));
      if (owner != owners.end() && !owners.contains(node.name())) unused.erase(owner->second);
    }
  }
  google::protobuf::erase_if(*graph.mutable_node(), [&](const v1::NodeDef& node) {
    const auto owner = owners.find(node.name());
    return owner != owners.end() && unused.contains(owner->second);
  });
  return unused;
}

// A weight whose name was taken got a number after it. The nodes are in reverse order of the
// weights, and of two weights with one name the earlier gets it.
void TakeBackNames(const Names& weights, Names free, v1::GraphDef& graph) {
  static constexpr LazyRE2 kNumbered = {R"((.*)_\d+)"};
  Renames renames;
  for (v1::NodeDef& node : std::views::reverse(*graph.mutable_node())) {
    std::string name;
    if (!weights.contains(node.name()) || !RE2::FullMatch(node.name(), *kNumbered, &name) ||
        free.erase(name) == 0)
      continue;
    for (const char* part : kParts) renames[node.name() + part] = name + part;
    (*node.mutable_attr())["shared_name"].set_s(name);
  }
  for (v1::NodeDef& node : *graph.mutable_node()) {
    if (const auto found = renames.find(node.name()); found != renames.end())
      node.set_name(found->second);
  }
  Rename(renames, graph);
}

}  // namespace

void MergeKerasVariables(v1::GraphDef& graph) {
  Names variables;
  for (const v1::NodeDef& node : graph.node()) {
    if (node.op() == "VarHandleOp") variables.insert(node.name());
  }
  const Renames wrapped = FindWrappers(graph, variables);
  if (wrapped.empty()) return;
  Rename(wrapped, graph);
  Names weights;
  for (const auto& [wrapper, weight] : wrapped) weights.insert(weight);
  TakeBackNames(weights, RemoveUnused(variables, graph), graph);
}

}  // namespace tensorweir
