#include "core/graph/codec/node_codec.h"

#include "absl/strings/strip.h"
#include "core/graph/codec/attr_codec.h"
#include "core/graph/op_registry.h"

namespace tensorweir {
namespace {

using NodeDefs = google::protobuf::RepeatedPtrField<v1::NodeDef>;

std::string_view SourceName(std::string_view input) {
  absl::ConsumePrefix(&input, "^");
  return input.substr(0, input.find(':'));
}

Flow FlowOf(const v1::NodeDef& def) {
  const OpDef* op = OpRegistry::Global().Find(def.op());
  return op == nullptr ? Flow::kNone : op->flow;
}

// Sorts the nodes topologically, and returns their positions: with inputs first and otherwise in
// the order given. The edges from a NextIteration to a Merge do not count.
absl::StatusOr<std::vector<int>> SortNodes(const NodeDefs& defs) {
  absl::flat_hash_map<std::string_view, int> positions;
  positions.reserve(defs.size());
  for (int i = 0; i < defs.size(); ++i) positions.emplace(defs[i].name(), i);

  enum Mark : uint8_t { kNew, kOnPath, kDone };
  struct Visit {
    int node;
    int next_input = 0;
  };
  std::vector<Mark> marks(defs.size(), kNew);
  std::vector<Visit> path;
  std::vector<int> order;
  for (int root = 0; root < defs.size(); ++root) {
    if (marks[root] == kNew) path.push_back({root});
    while (!path.empty()) {
      Visit& visit = path.back();
      const v1::NodeDef& node = defs[visit.node];
      marks[visit.node] = kOnPath;
      if (visit.next_input == node.input_size()) {
        marks[visit.node] = kDone;
        order.push_back(visit.node);
        path.pop_back();
        continue;
      }
      const std::string_view name = SourceName(node.input(visit.next_input++));
      auto source = positions.find(name);
      if (source == positions.end()) {  // It may be a part of a composite node, such as "w/handle".
        source = positions.find(name.substr(0, name.rfind('/')));
        if (source != positions.end() && defs[source->second].op() != "DeclareVariable") continue;
      }
      if (source == positions.end() || marks[source->second] == kDone) continue;
      if (FlowOf(node) == Flow::kMerge && FlowOf(defs[source->second]) == Flow::kNextIteration)
        continue;
      if (marks[source->second] == kOnPath) {
        return WithNodeContext(
            InvalidArgument("is on a cycle: its input ", Quote(source->first), " depends on it"),
            node.name(), node.op());
      }
      path.push_back({source->second});
    }
  }
  return order;
}

// Returns the port of the first tensor of the output called `name`, or -1.
int64_t FirstPort(const Node& node, std::string_view name, const GraphEdit& library) {
  if (node.op == nullptr) return 0;
  int64_t port = 0;
  if (node.op->name != node.op_name) {
    for (const std::string& result : library.FindFunction(node.op_name)->result_names) {
      if (result == name) return port;
      ++port;
    }
    return -1;
  }
  for (const ArgDef& arg : node.op->outputs) {
    if (arg.name == name) return port;
    port += node.CountOf(arg);
  }
  return -1;
}

absl::Status DecodeAttrs(const Node& node, v1::NodeDef& source, NamedAttrs& attrs) {
  for (const AttrDef& def : node.op->attrs) {
    const auto found = source.mutable_attr()->find(def.name);
    if (found == source.mutable_attr()->end()) continue;
    absl::StatusOr<Attr> attr = DecodeAttr(found->second, def);
    if (!attr.ok()) return WithContext(attr.status(), absl::StrCat("attribute '", def.name, "'"));
    attrs.emplace_back(def.name, *std::move(attr));
  }
  return absl::OkStatus();
}

absl::Status NoSuchInput(std::string_view input, const GraphEdit& edit) {
  return InvalidArgument("its input ", Quote(input), " is not in the graph",
                         edit.SuggestNode(SourceName(input)));
}

class NodeImporter {
 public:
  explicit NodeImporter(GraphEdit& edit) : edit_(edit) {}

  absl::Status Add(v1::NodeDef def) {
    Node node{.name = def.name(), .op_name = def.op(), .device = def.device()};
    const auto source = std::make_shared<v1::NodeDef>(std::move(def));
    node.source = source;
    node.op = OpRegistry::Global().Find(node.op_name);
    RETURN_IF_ERROR(node.WithNodeContext(ResolveInputs(node)));
    NamedAttrs attrs;
    if (node.op != nullptr) {
      node.import_error = DecodeAttrs(node, *source, attrs);
    } else if (const Function* function = edit_.FindFunction(node.op_name)) {
      // A function's name may stand where an op's does.
      node.op = OpRegistry::Global().Find("StatefulPartitionedCall");
      attrs = {{"f", FunctionRef{function->name}},
               {"Tin", function->argument_types},
               {"Tout", function->result_types}};
    }
    if (const auto found = node.source->attr().find(kExtendsAttr);
        found != node.source->attr().end())
      node.extends = edit_.Find(found->second.s());
    auto bytes = static_cast<int64_t>(source->ByteSizeLong());
    for (const auto& [name, value] : source->attr()) {
      // Large content is by now the memory of a tensor, which has been paid for.
      if (node.op != nullptr && node.import_error.ok() && node.op->FindAttr(name) >= 0)
        bytes -= static_cast<int64_t>(value.tensor().tensor_content().size());
    }
    RETURN_IF_ERROR(node.WithNodeContext(edit_.Hold(bytes)));
    const int depth = LoopDepthOf(node);
    // In a loop of TensorFlow 1, the constants of a composite node must be in that loop too.
    if (depth > 0 && node.op != nullptr && node.op->expand && !node.inputs.empty())
      node.controls.push_back(node.inputs[0].node);
    ASSIGN_OR_RETURN(const Node* added, edit_.Add(std::move(node), std::move(attrs)));
    if (depth > 0) loop_depths_[added] = depth;
    return absl::OkStatus();
  }

  absl::Status CloseLoops() {
    for (const auto& [merge_name, input, source_name] : back_edges_) {
      const Node& merge = *edit_.Find(merge_name);
      const absl::StatusOr<Edge> source = ResolveTensor(source_name, edit_);
      RETURN_IF_ERROR(merge.WithNodeContext(source.status()));
      RETURN_IF_ERROR(edit_.CloseLoop(merge, input, *source));
    }
    return absl::OkStatus();
  }

 private:
  struct BackEdge {
    std::string merge;
    int input;
    std::string source;
  };

  // Returns in how many loops of Enter and Exit the node's outputs are.
  int LoopDepthOf(const Node& node) const {
    const Node* source = !node.inputs.empty()    ? node.inputs[0].node
                         : node.controls.empty() ? nullptr
                                                 : node.controls[0];
    const auto found = loop_depths_.find(source);
    const Flow flow = node.op == nullptr ? Flow::kNone : node.op->flow;
    return (found == loop_depths_.end() ? 0 : found->second) + (flow == Flow::kEnter  ? 1
                                                                : flow == Flow::kExit ? -1
                                                                                      : 0);
  }

  absl::Status ResolveInputs(Node& node) {
    for (const std::string& input : node.source->input()) {
      const Node* source = edit_.Find(SourceName(input));
      if (input.starts_with('^')) {
        if (source == nullptr) return NoSuchInput(input, edit_);
        node.controls.push_back(source);
      } else if (source == nullptr && node.op != nullptr && node.op->flow == Flow::kMerge) {
        back_edges_.push_back({node.name, static_cast<int>(node.inputs.size()), input});
        node.inputs.emplace_back();
      } else {
        ASSIGN_OR_RETURN(node.inputs.emplace_back(), ResolveTensor(input, edit_));
      }
    }
    // Until its loop is closed, a Merge has one of its other inputs in the place of a later one.
    const auto known = std::ranges::find_if(node.inputs, &Edge::node);
    if (known == node.inputs.end())
      return node.inputs.empty() ? absl::OkStatus()
                                 : InvalidArgument("has no input from outside its loop");
    std::ranges::replace(node.inputs, Edge(), Edge(*known));
    return absl::OkStatus();
  }

  GraphEdit& edit_;
  std::vector<BackEdge> back_edges_;
  absl::flat_hash_map<const Node*, int> loop_depths_;  // Nodes outside all loops are left out.
};

}  // namespace

absl::StatusOr<Edge> ResolveTensor(std::string_view name, const GraphEdit& edit) {
  const Node* source = edit.Find(SourceName(name));
  if (source == nullptr) return NoSuchInput(name, edit);
  const TensorName parsed = ParseTensorName(name);
  int64_t first = 0;
  if (parsed.node != source->name)
    first = FirstPort(*source, parsed.node.substr(source->name.size() + 1), edit);
  if (first < 0 || first + parsed.port > INT32_MAX)
    return InvalidArgument("its input ", Quote(name), " names no output");
  absl::StatusOr<Edge> edge = OutputOf(*source, static_cast<int>(first + parsed.port));
  if (!edge.ok()) return InvalidArgument("its input ", Quote(name), ": ", edge.status().message());
  return edge;
}

absl::Status ImportNodes(NodeDefs defs, GraphEdit& edit) {
  ASSIGN_OR_RETURN(const std::vector<int> order, SortNodes(defs));
  NodeImporter importer(edit);
  for (int position : order) RETURN_IF_ERROR(importer.Add(std::move(defs[position])));
  return importer.CloseLoops();
}

absl::Status ExportNode(const Node& node, absl::FunctionRef<std::string(const Edge&)> spell,
                        v1::NodeDef& def) {
  if (node.source != nullptr) def = *node.source;
  def.set_name(node.name);
  def.set_op(node.op_name);
  def.set_device(node.device);
  def.clear_input();
  for (const Edge& input : node.inputs) def.add_input(spell(input));
  for (const Node* control : node.controls) def.add_input("^" + control->name);
  if (node.extends != nullptr) (*def.mutable_attr())[kExtendsAttr].set_s(node.extends->name);
  if (node.op == nullptr || node.op->name != node.op_name) return absl::OkStatus();
  for (size_t i = 0; i < node.attrs.size(); ++i) {
    v1::AttrValue& attr = (*def.mutable_attr())[node.op->attrs[i].name];
    if (attr.has_tensor()) continue;  // The client's spelling may be far shorter than ours.
    attr.Clear();
    RETURN_IF_ERROR(EncodeAttr(node.attrs[i], attr));
  }
  return absl::OkStatus();
}

absl::Status ExportNode(const Node& node, v1::NodeDef& def) {
  return ExportNode(
      node, [](const Edge& edge) { return edge.port == 0 ? edge.node->name : edge.name(); }, def);
}

}  // namespace tensorweir
