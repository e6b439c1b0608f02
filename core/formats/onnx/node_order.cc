#include "core/formats/onnx/node_order.h"

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace tensorweir::onnx_import {
namespace {

using Names = std::vector<std::string_view>;

// Protobuf's limit on nesting bounds the recursion.
Names NamesReadBy(const onnx::NodeProto& node) {
  Names names(node.input().begin(), node.input().end());
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (!attribute.has_g()) continue;
    const onnx::GraphProto& graph = attribute.g();
    absl::flat_hash_set<std::string_view> own;
    for (const auto& input : graph.input()) own.insert(input.name());
    for (const auto& initializer : graph.initializer()) own.insert(initializer.name());
    for (const auto& inner : graph.node()) own.insert(inner.output().begin(), inner.output().end());
    const auto read = [&](std::string_view name) {
      if (!own.contains(name)) names.push_back(name);
    };
    for (const auto& inner : graph.node()) std::ranges::for_each(NamesReadBy(inner), read);
    for (const auto& output : graph.output()) read(output.name());
  }
  return names;
}

}  // namespace

std::vector<const onnx::NodeProto*> TopologicalOrder(const NodeProtos& nodes) {
  absl::flat_hash_map<std::string_view, const onnx::NodeProto*> producers;
  for (const onnx::NodeProto& node : nodes) {
    for (const std::string& output : node.output()) producers.try_emplace(output, &node);
  }
  producers.erase("");
  std::vector<const onnx::NodeProto*> order;
  absl::flat_hash_set<const onnx::NodeProto*> seen;
  std::vector<std::pair<const onnx::NodeProto*, Names>> path;  // Each has the names still to visit.
  const auto enter = [&](const onnx::NodeProto& node) {
    if (seen.insert(&node).second) path.emplace_back(&node, NamesReadBy(node));
  };
  for (const onnx::NodeProto& root : nodes) {
    for (enter(root); !path.empty();) {
      auto& [node, names] = path.back();
      if (names.empty()) {
        order.push_back(node);
        path.pop_back();
        continue;
      }
      const auto producer = producers.find(names.back());
      names.pop_back();
      if (producer != producers.end()) enter(*producer->second);
    }
  }
  return order;
}

}  // namespace tensorweir::onnx_import
