// A frozen handle is its variable's value. So whatever took the handle takes that instead, and each
// function that was passed one gets a copy that does.
#include "core/formats/models/extract.h"

#include "absl/cleanup/cleanup.h"
#include "absl/strings/strip.h"
#include "core/graph/op_registry.h"
#include "core/graph/subgraph.h"
#include "core/graph/variables.h"

namespace tensorweir {
namespace {

constexpr int kMaxCallDepth = 100;
// Each set of arguments that a function is called with makes a copy of it.
constexpr int64_t kMaxCopiedNodes = 2'000'000;

using SharedNames = absl::flat_hash_map<const Node*, std::string>;

absl::Status ShareIfTable(const SharedNames& names, const Node& original, Node&, NamedAttrs& attrs,
                          GraphEdit&) {
  if (const auto found = names.find(&original); found != names.end())
    ShareTable(found->second, attrs);
  return absl::OkStatus();
}

bool NamesVariable(const Node* node) { return node->op != nullptr && node->op->names_variable; }

absl::Status AddCopy(const Function& function, std::string name, std::vector<DType> types,
                     NodeCopier::Rewrite rewrite, GraphEdit& edit) {
  const std::vector<const Node*> body = function.body.nodes();
  return AddFunction(edit, {std::move(name),
                            function.arguments,
                            {body.begin() + std::ssize(function.arguments), body.end()},
                            function.results,
                            function.effects,
                            function.result_names,
                            std::move(types),
                            std::move(rewrite)})
      .status();
}

class Freezer {
 public:
  Freezer(const Graph& graph, const NamedTensors& values, const SharedNames& tables)
      : graph_(graph), values_(values), tables_(tables) {
    for (const Function* function : graph.functions())
      functions_name_variables_ |= std::ranges::any_of(function->body.nodes(), NamesVariable);
  }

  NodeCopier::Rewrite AsRewrite() { return std::bind_front(&Freezer::Rewrite, this); }

 private:
  static absl::Status Become(Node& copy, NamedAttrs& attrs, std::string_view op,
                             NamedAttrs own = {}) {
    copy.op_name = op;
    copy.source = nullptr;
    attrs = std::move(own);
    return absl::OkStatus();
  }

  static bool TakesVariable(const Node& original, const Node& copy) {
    for (int i = 0; i < std::ssize(copy.inputs); ++i) {
      const bool was_handle = original.input_types[i] == DType::kResource;
      if (was_handle ? copy.inputs[i].info().dtype != DType::kResource
                     : original.input_arg(i).is_ref)
        return true;
    }
    return false;
  }

  absl::Status Rewrite(const Node& original, Node& copy, NamedAttrs& attrs, GraphEdit& edit) {
    if (original.op == nullptr) return original.import_error;
    const OpDef& op = *original.op;
    if (op.names_variable) {
      const auto found = values_.find(StoredName(original));
      if (found == values_.end()) return FailedPrecondition("has no value to freeze");
      ASSIGN_OR_RETURN(Tensor value, FetchOnce(found->second));
      return Become(copy, attrs, "Const", {{"value", Literal::Of(std::move(value))}});
    }
    if (op.calls_functions && functions_name_variables_ &&
        std::ranges::any_of(WithCallees(graph_, {&original}), NamesVariable))
      return RewriteCall(op, copy, attrs, edit);
    if (!TakesVariable(original, copy)) return ShareIfTable(tables_, original, copy, attrs, edit);
    if (op.calls_functions) return RewriteCall(op, copy, attrs, edit);
    if (op.name == "DisableCopyOnRead") {
      copy.controls.push_back(std::exchange(copy.inputs, {})[0].node);
      return Become(copy, attrs, "NoOp");
    }
    if (op.passes_through || op.flow != Flow::kNone) {
      std::erase_if(attrs, [](const auto& attr) { return attr.first == "T"; });
      return Become(copy, attrs, absl::StripPrefix(op.name, "Ref"), attrs);
    }
    if (op.name == "ReadVariableOp") return Become(copy, attrs, "Identity");
    if (op.name == "VariableShape") return Become(copy, attrs, "Shape", attrs);
    if (op.name == "ResourceGatherNd") return Become(copy, attrs, "GatherNd");
    if (op.name == "VarIsInitializedOp" || op.name == "IsVariableInitialized") {
      copy.controls.push_back(std::exchange(copy.inputs, {})[0].node);
      return Become(copy, attrs, "Const", {{"value", Literal::Of(Tensor::Of<bool>({}, {true}))}});
    }
    if (op.name != "ResourceGather")
      return InvalidArgument(
          "changes a variable, so it cannot be frozen; name `outputs` that do not need it");
    const auto axis = original.attr<int64_t>("batch_dims");
    // The control input puts the constant in the same loop.
    ASSIGN_OR_RETURN(const Node* constant,
                     edit.Add({.name = copy.name + "/frozen_axis",
                               .op_name = "Const",
                               .controls = {copy.inputs[1].node}},
                              {{"value", Literal::Of(Tensor::Of<int64_t>({}, {axis}))}}));
    copy.inputs.push_back({constant, 0});
    return Become(copy, attrs, "GatherV2", {{"batch_dims", axis}});
  }

  absl::Status RewriteCall(const OpDef& op, Node& copy, NamedAttrs& attrs, GraphEdit& edit) {
    if (!op.has_bodies())
      return Unimplemented("gives a variable to a dataset's function, so it cannot be frozen");
    std::vector<DType> results;
    for (auto& [name, attr] : attrs) {
      std::span<FunctionRef> functions;
      if (auto* one = std::get_if<FunctionRef>(&attr)) functions = {one, 1};
      if (auto* list = std::get_if<std::vector<FunctionRef>>(&attr)) functions = *list;
      for (FunctionRef& function : functions) {
        ASSIGN_OR_RETURN(const Function* special, Specialize(function.name, copy.inputs, edit));
        function.name = special->name;
        results = special->result_types;
      }
    }
    std::erase_if(attrs, [](const auto& attr) {
      return attr.first == "Tin" || attr.first == "T" || attr.first == "Tout" ||
             attr.first == "output_shapes";
    });
    attrs.emplace_back("Tout", std::move(results));
    copy.source = nullptr;
    copy.extends = nullptr;
    return absl::OkStatus();
  }

  // Returns a frozen copy of a function, whose arguments are the last of `inputs`.
  absl::StatusOr<const Function*> Specialize(const std::string& name, std::span<const Edge> inputs,
                                             GraphEdit& edit) {
    const Function* function = graph_.FindFunction(name);
    if (function == nullptr) return NotFound("the graph has no function ", Quote(name));
    RETURN_IF_ERROR(function->import_error);
    const size_t count = function->arguments.size();
    if (count > inputs.size())
      return InvalidArgument("function ", Quote(name), " needs ", count, " arguments");
    std::vector<DType> types;
    for (const Edge& input : inputs.last(count)) types.push_back(input.info().dtype);
    if (const auto found = copies_.find({function, types}); found != copies_.end())
      return found->second;
    const absl::Cleanup leave = [&] { --depth_; };
    copied_nodes_ += function->body.size();
    if (++depth_ > kMaxCallDepth || copied_nodes_ > kMaxCopiedNodes)
      return ResourceExhausted("freezing follows calls only ", kMaxCallDepth, " deep, and through ",
                               kMaxCopiedNodes, " nodes");
    const std::string special = edit.UniqueFunctionName(name + "_frozen");
    RETURN_IF_ERROR(AddCopy(*function, special, types, AsRewrite(), edit));
    return copies_[{function, types}] = edit.FindFunction(special);
  }

  const Graph& graph_;
  const NamedTensors& values_;
  const SharedNames& tables_;
  bool functions_name_variables_ = false;
  std::map<std::pair<const Function*, std::vector<DType>>, const Function*> copies_;
  int depth_ = 0;
  int64_t copied_nodes_ = 0;
};

}  // namespace

std::vector<const Node*> NeededFor(std::span<const Node* const> roots,
                                   std::span<const Edge> inputs) {
  return FindSubgraph(inputs, {}, roots, [](const Node&) { return true; }).nodes;
}

absl::Status Extract(const Graph& graph, std::span<const Node* const> nodes,
                     std::span<const Edge> inputs, const NamedTensors* frozen, Graph& part,
                     std::span<const DeclaredTable> tables) {
  GraphEdit edit(part, Unsupported::kFailWhenRun);
  for (const Function* function : graph.functions())
    edit.AddFunction({std::shared_ptr<void>(), function});
  for (const auto& [function, gradient] : graph.gradients()) edit.SetGradient(function, gradient);
  SharedNames names;
  for (const DeclaredTable& table : tables) {
    for (const Node* handle : table.handles) names[handle] = table.shared_name;
  }
  const NodeCopier::Rewrite share = std::bind_front(ShareIfTable, std::cref(names));
  for (const Function* function : graph.functions()) {
    const auto is_table = [&](const Node* node) { return names.contains(node); };
    if (function->import_error.ok() && std::ranges::any_of(function->body.nodes(), is_table))
      RETURN_IF_ERROR(AddCopy(*function, function->name, {}, share, edit));
  }
  std::optional<Freezer> freezer;
  NodeCopier copier(edit,
                    frozen == nullptr ? share : freezer.emplace(graph, *frozen, names).AsRewrite());
  for (const Edge& input : inputs) {
    if (input.node->outputs.size() != 1)
      return input.node->WithNodeContext(
          InvalidArgument("cannot become a placeholder, which has one output"));
    ASSIGN_OR_RETURN(const Node* placeholder,
                     edit.Add({.name = input.node->name, .op_name = "Placeholder"},
                              {{"dtype", input.info().dtype}, {"shape", input.info().shape}}));
    copier.Bind(input, {placeholder, 0});
  }
  RETURN_IF_ERROR(copier.Copy(nodes));
  for (const auto& [name, members] : graph.collections()) {
    for (const Node* member : members) {
      if (const Node* copy = copier.Of(member)) edit.AddToCollection(name, *copy);
    }
  }
  edit.Commit();
  return absl::OkStatus();
}

}  // namespace tensorweir
