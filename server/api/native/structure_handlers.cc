// The handlers for reading and annotating a graph's structure.
#include "core/graph/codec/function_codec.h"
#include "core/graph/codec/graph_codec.h"
#include "core/graph/codec/node_codec.h"
#include "core/graph/op_registry.h"
#include "core/graph/subgraph.h"

#include "core/tensor/codec/proto_codec.h"
#include "server/api/native/methods.h"
#include "tensorweir/v1/structure.pb.h"

namespace tensorweir::native {
namespace {

using Nodes = std::vector<const Node*>;

absl::StatusOr<Nodes> FindNodes(const Graph& graph,
                                const google::protobuf::RepeatedPtrField<std::string>& names) {
  Nodes nodes;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(nodes.emplace_back(), graph.FindTarget(name));
  }
  return nodes;
}

void EncodeCollection(const std::string& name, const Nodes& nodes, std::string_view scope,
                      v1::Collection& proto) {
  proto.set_name(name);
  const std::string prefix = absl::StrCat(scope, "/");
  for (const Node* node : nodes) {
    if (scope.empty() || node->name == scope || node->name.starts_with(prefix))
      proto.add_nodes(node->name);
  }
}

absl::Status CheckFunctionNames(const GraphEdit& edit, const v1::MakeFunctionRequest& request) {
  const std::string& name = request.name();
  if (name.empty()) return InvalidArgument("a function needs a name");
  if (edit.FindFunction(name) != nullptr || OpRegistry::Global().Find(name) != nullptr)
    return absl::AlreadyExistsError("there is an op or a function called " + Quote(name));
  if (!request.gradient().empty() && edit.FindFunction(request.gradient()) == nullptr)
    return NotFound("the graph has no function ", Quote(request.gradient()));
  const absl::flat_hash_set<std::string_view> distinct(request.output_names().begin(),
                                                       request.output_names().end());
  const bool valid = std::ranges::none_of(distinct, [](std::string_view output) {
    return output.empty() || output.find(':') != std::string_view::npos;
  });
  if (!request.output_names().empty() &&
      (!valid || request.output_names_size() != request.outputs_size() ||
       std::ssize(distinct) != request.outputs_size())) {
    return InvalidArgument("`output_names` must be ", request.outputs_size(),
                           " different names without colons");
  }
  return absl::OkStatus();
}

absl::Status GetGraph(const CallContext& call, const v1::GetGraphRequest& request,
                      v1::GetGraphResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  const Graph& graph = open->session.graph();
  for (const auto& [name, nodes] : graph.collections())
    EncodeCollection(name, nodes, "", *response.add_collections());
  return ExportGraph(graph, *response.mutable_graph());
}

absl::Status GetNodes(const CallContext& call, const v1::GetNodesRequest& request,
                      v1::GetNodesResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  const Graph& graph = open->session.graph();
  ASSIGN_OR_RETURN(const Nodes named, FindNodes(graph, request.names()));
  absl::flat_hash_map<const Node*, std::vector<v1::NodeInfo*>> infos;
  for (const Node* node : named.empty() ? graph.nodes() : named) {
    v1::NodeInfo& info = *infos[node].emplace_back(response.add_nodes());
    RETURN_IF_ERROR(ExportNode(*node, *info.mutable_node()));
    info.set_problem(node->import_error.message());
    for (int port = 0; port < std::ssize(node->outputs); ++port) {
      v1::OutputInfo& output = *info.add_outputs();
      const TensorInfo& known = Edge{node, port}.info();
      output.set_dtype(static_cast<v1::DataType>(known.dtype));
      EncodeShape(known.shape, *output.mutable_shape());
      output.set_arg_name(node->output_arg(port).name);
    }
  }
  const auto infos_of = [&](const Node* node) {
    return infos.contains(node) ? std::span(infos[node]) : std::span<v1::NodeInfo*>();
  };
  Nodes consumers;
  for (const Node* node : std::views::keys(infos))
    std::ranges::copy(graph.ConsumersOf(*node), std::back_inserter(consumers));
  std::ranges::sort(consumers, {}, &Node::id);
  consumers.erase(std::ranges::unique(consumers).begin(), consumers.end());
  for (const Node* node : consumers) {
    for (int i = 0; i < std::ssize(node->inputs); ++i) {
      for (v1::NodeInfo* info : infos_of(node->inputs[i].node)) {
        if (node->inputs[i].port >= info->outputs_size()) continue;
        v1::OutputInfo::Consumer& consumer =
            *info->mutable_outputs(node->inputs[i].port)->add_consumers();
        consumer.set_node(node->name);
        consumer.set_input(i);
      }
    }
    for (const Node* control : node->controls) {
      for (v1::NodeInfo* info : infos_of(control)) info->add_control_outputs(node->name);
    }
  }
  return absl::OkStatus();
}

absl::Status Traverse(const CallContext& call, const v1::TraverseRequest& request,
                      v1::TraverseResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  const Graph& graph = open->session.graph();
  ASSIGN_OR_RETURN(const Nodes sources, FindNodes(graph, request.downstream_of()));
  ASSIGN_OR_RETURN(const Nodes sinks, FindNodes(graph, request.upstream_of()));
  if (sources.empty() && sinks.empty())
    return InvalidArgument("needs a node in `downstream_of` or `upstream_of`");
  const Nodes all = graph.nodes();
  const NodeSet after =
      sources.empty() ? NodeSet() : Downstream(all, sources, request.control_edges());
  const NodeSet before = Upstream(sinks, request.control_edges());
  for (const Node* node : all) {
    if ((sources.empty() || after.contains(node)) && (sinks.empty() || before.contains(node)))
      response.add_nodes(node->name);
  }
  return absl::OkStatus();
}

absl::Status SetShape(const CallContext& call, const v1::SetShapeRequest& request,
                      v1::SetShapeResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  ASSIGN_OR_RETURN(const Edge edge, open->session.graph().FindTensor(request.tensor()));
  ASSIGN_OR_RETURN(const PartialShape shape, DecodeShape(request.shape()));
  GraphEdit edit(open->session.graph());
  TensorInfo info = edge.info();
  if (!kTensorTypes.contains(info.dtype))
    return edge.node->WithNodeContext(InvalidArgument("is not a tensor of a known type"));
  const absl::StatusOr<PartialShape> merged = MergeShapes(info.shape, shape);
  RETURN_IF_ERROR(edge.node->WithNodeContext(merged.ok() ? CheckPartialShape(info.dtype, *merged)
                                                         : merged.status()));
  EncodeShape(*merged, *response.mutable_shape());
  if (std::exchange(info.shape, *merged) == *merged) return absl::OkStatus();
  edit.Refine(edge, std::move(info));
  // Feeds are checked when a plan is compiled.
  if (edge.node->op->checks_feeds) open->session.ClearCache();
  return absl::OkStatus();
}

absl::Status MakeFunction(const CallContext& call, const v1::MakeFunctionRequest& request,
                          v1::MakeFunctionResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  Graph& graph = open->session.graph();
  GraphEdit edit(graph);
  RETURN_IF_ERROR(CheckFunctionNames(edit, request));
  FunctionParts parts{
      .name = request.name(),
      .result_names = {request.output_names().begin(), request.output_names().end()}};
  ASSIGN_OR_RETURN(parts.arguments, graph.FindFeeds(NamesIn(request.inputs())));
  ASSIGN_OR_RETURN(parts.results, graph.FindTensors(NamesIn(request.outputs())));
  ASSIGN_OR_RETURN(parts.effects, FindNodes(graph, request.targets()));
  if (absl::flat_hash_set<Edge>(parts.arguments.begin(), parts.arguments.end()).size() !=
      parts.arguments.size())
    return InvalidArgument("`inputs` lists a tensor twice");
  parts.nodes = FindSubgraph(parts.arguments, parts.results, parts.effects, [](const Node&) {
                  return true;
                }).nodes;
  for (const Node* node : parts.nodes) {
    if (node->op_name == "Placeholder" || (node->op != nullptr && node->op->names_variable))
      return node->WithNodeContext(
          InvalidArgument("the function needs it, so it must be among the `inputs`"));
  }
  ASSIGN_OR_RETURN(const Function* function, AddFunction(edit, parts));
  if (!request.gradient().empty()) edit.SetGradient(request.name(), request.gradient());
  RETURN_IF_ERROR(ExportFunction(*function, *response.mutable_function()));
  for (const Edge& result : parts.results)
    EncodeShape(result.info().shape, *response.add_output_shapes());
  edit.Commit();
  return absl::OkStatus();
}

absl::Status ListCollections(const CallContext& call, const v1::ListCollectionsRequest& request,
                             v1::ListCollectionsResponse& response) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  Graph::Collections collections = open->session.graph().collections();
  for (const std::string& name : request.names())
    EncodeCollection(name, collections[name], request.scope(), *response.add_collections());
  if (!request.names().empty()) return absl::OkStatus();
  for (const auto& [name, nodes] : collections)
    EncodeCollection(name, nodes, request.scope(), *response.add_collections());
  return absl::OkStatus();
}

absl::Status ClearCollection(const CallContext& call, const v1::ClearCollectionRequest& request,
                             v1::ClearCollectionResponse&) {
  ASSIGN_OR_RETURN(const auto open, call.sessions.Find(request.session()));
  GraphEdit(open->session.graph()).ClearCollection(request.name());
  return absl::OkStatus();
}

}  // namespace

void AddStructureMethods(Methods& methods) {
  methods.Add("GetGraph", GetGraph);
  methods.Add("GetNodes", GetNodes);
  methods.Add("Traverse", Traverse);
  methods.Add("SetShape", SetShape);
  methods.Add("MakeFunction", MakeFunction);
  methods.Add("ListCollections", ListCollections);
  methods.Add("ClearCollection", ClearCollection);
}

}  // namespace tensorweir::native
