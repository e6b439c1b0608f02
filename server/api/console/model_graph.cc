#include "server/api/console/model_graph.h"

#include "server/models/query.h"
#include "server/support/json.h"

namespace tensorweir::console {
namespace {

// A function may call itself, or call another twice at each level, so inlining needs bounds.
constexpr int kMaxCallDepth = 8;
constexpr int64_t kMaxEdges = 200'000;
constexpr size_t kMaxNameBytes = 300;

// This gives, for each tensor that depends on an input, the position of the node that makes it.
using Positions = absl::flat_hash_map<Edge, int>;

// Returns the nodes that `results` need once the `given` tensors are known, in order of id.
std::vector<const Node*> Needed(std::vector<Edge> results, const Positions& given) {
  absl::flat_hash_set<const Node*> needed;
  while (!results.empty()) {
    const Edge edge = results.back();
    results.pop_back();
    if (!given.contains(edge) && needed.insert(edge.node).second)
      results.insert(results.end(), edge.node->inputs.begin(), edge.node->inputs.end());
  }
  std::vector<const Node*> nodes(needed.begin(), needed.end());
  std::ranges::sort(nodes, {}, &Node::id);
  return nodes;
}

// Returns whether the node uses no more than the shape of its input.
bool ReadsOnlyShape(const Node& node) {
  return node.op_name == "Shape" || node.op_name == "ShapeN" || node.op_name == "Size" ||
         node.op_name == "Rank";
}

// Returns the name of a variable that the node reads, perhaps through a cast or a transpose, or an
// empty string if there is none.
std::string_view WeightOf(const Node& node, const Positions& positions) {
  constexpr int kMaxHops = 4;
  for (const Edge& input : node.inputs) {
    if (positions.contains(input)) continue;
    const Node* source = input.node;
    for (int hops = 0; hops < kMaxHops; ++hops, source = source->inputs[0].node) {
      if (source->op_name == "ReadVariableOp" || source->op_name == "VariableV2")
        return source->name;
      if (source->inputs.empty()) break;
    }
  }
  return "";
}

class NodeWriter {
 public:
  NodeWriter(const Graph& graph, json::Writer& writer) : graph_(graph), writer_(writer) {}

  absl::Status WriteSignature(const compat::SignatureDef& signature) {
    Positions positions;
    for (std::string_view key : KeysOf(signature.inputs())) {
      ASSIGN_OR_RETURN(const Edge edge, graph_.FindTensor(signature.inputs().at(key).name()));
      positions[edge] = Write(key, "Input", edge, {});
    }
    const Query::Keys keys = KeysOf(signature.outputs());
    std::vector<Edge> outputs;
    for (std::string_view key : keys) {
      ASSIGN_OR_RETURN(outputs.emplace_back(),
                       graph_.FindTensor(signature.outputs().at(key).name()));
    }
    RETURN_IF_ERROR(WriteNeeded(outputs, "", 0, positions));
    for (size_t i = 0; i < keys.size(); ++i)
      Write(keys[i], "Output", outputs[i], SourcesOf({&outputs[i], 1}, positions));
    return absl::OkStatus();
  }

 private:
  static std::vector<int> SourcesOf(std::span<const Edge> edges, const Positions& positions) {
    std::vector<int> sources;
    for (const Edge& edge : edges) {
      if (positions.contains(edge)) sources.push_back(positions.at(edge));
    }
    return sources;
  }

  absl::Status WriteNeeded(const std::vector<Edge>& results, std::string_view scope, int depth,
                           Positions& positions) {
    for (const Node* node : Needed(results, positions)) {
      edges_ += 1 + std::ssize(node->inputs) + std::ssize(node->outputs);
      if (edges_ > kMaxEdges)
        return ResourceExhausted("the graph is too large to draw: it has over ", kMaxEdges,
                                 " nodes and edges");
      const std::vector<int> sources = SourcesOf(node->inputs, positions);
      if (sources.empty() || ReadsOnlyShape(*node)) continue;
      const std::string name = absl::StrCat(scope, node->name).substr(0, kMaxNameBytes);
      if (const Function* function = depth < kMaxCallDepth ? CalleeOf(*node) : nullptr) {
        RETURN_IF_ERROR(
            Inline(*node, *function, name.substr(0, name.rfind('/') + 1), depth + 1, positions));
        continue;
      }
      const int position =
          Write(name, node->op_name, {node, 0}, sources, WeightOf(*node, positions));
      // A node that is not supported has no outputs, but others may still read its first.
      for (int port = 0; port == 0 || port < std::ssize(node->outputs); ++port)
        positions.try_emplace({node, port}, position);
    }
    return absl::OkStatus();
  }

  // Returns the function that the node is a plain call of, or null.
  const Function* CalleeOf(const Node& node) const {
    if (node.op == nullptr || !node.op->calls_directly) return nullptr;
    const Function* function = graph_.FindFunction(node.callees()[0]);
    const bool fits = function != nullptr && function->import_error.ok() &&
                      function->arguments.size() == node.inputs.size();
    return fits ? function : nullptr;
  }

  absl::Status Inline(const Node& call, const Function& function, std::string_view scope, int depth,
                      Positions& positions) {
    Positions inner;
    for (size_t i = 0; i < call.inputs.size(); ++i) {
      if (positions.contains(call.inputs[i]))
        inner[function.arguments[i]] = positions.at(call.inputs[i]);
    }
    RETURN_IF_ERROR(WriteNeeded(function.results, scope, depth, inner));
    for (int port = 0; port < std::ssize(function.results); ++port) {
      if (inner.contains(function.results[port]))
        positions.try_emplace({&call, port}, inner.at(function.results[port]));
    }
    return absl::OkStatus();
  }

  int Write(std::string_view name, std::string_view op, const Edge& result,
            std::span<const int> sources, std::string_view weight = "") {
    const bool is_typed = result.port < std::ssize(result.node->outputs) &&
                          kTensorTypes.contains(result.info().dtype);
    std::string type = is_typed ? std::string(DTypeName(result.info().dtype)) : "";
    if (is_typed && result.info().shape.has_rank()) absl::StrAppend(&type, result.info().shape);
    writer_.StartObject();
    for (const auto& [key, text] : {std::pair<const char*, std::string_view>{"name", name},
                                    {"op", op},
                                    {"type", type},
                                    {"weight", weight}}) {
      writer_.Key(key);
      json::WriteText(AsText(text.substr(0, kMaxNameBytes)), writer_);
    }
    writer_.Key("inputs");
    writer_.StartArray();
    for (const int source : sources) writer_.Int(source);
    writer_.EndArray();
    writer_.EndObject();
    return written_++;
  }

  const Graph& graph_;
  json::Writer& writer_;
  int written_ = 0;
  int64_t edges_ = 0;
};

}  // namespace

absl::StatusOr<std::string> SignatureGraphJson(const Graph& graph,
                                               const compat::SignatureDef& signature) {
  absl::Status status;
  std::string text = json::Render([&](json::Writer& writer) {
    writer.StartObject();
    writer.Key("nodes");
    writer.StartArray();
    status = NodeWriter(graph, writer).WriteSignature(signature);
    writer.EndArray();
    writer.EndObject();
  });
  RETURN_IF_ERROR(status);
  return text;
}

}  // namespace tensorweir::console
