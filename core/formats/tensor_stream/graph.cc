// tensor_stream evaluates a variable's node once in a run, so all its readers see the value from
// before any update. Here that node is one ReadVariableOp, and writes are scheduled after reads.
#include "core/formats/tensor_stream/graph.h"

#include "core/formats/tensor_stream/graph_outline.h"
#include "core/formats/tensor_stream/graph_rules.h"
#include "core/graph/op_registry.h"
#include "core/graph/subgraph.h"
#include "core/graph/variables.h"

namespace tensorweir {
namespace {

using Stored = std::map<std::string, TensorType, std::less<>>;

// A case looks at all that is inside it, so this keeps a file's cost in proportion to its size.
constexpr int kMaxCaseDepth = 100;

class Translator {
 public:
  Translator(const std::vector<TensorStreamNode>& nodes, TensorStreamOutline outline,
             const Stored& stored, Graph& graph)
      : nodes_(nodes),
        outline_(std::move(outline)),
        stored_(stored),
        edit_(graph, Unsupported::kFailWhenRun),
        results_(nodes.size()),
        handles_(outline_.variables.size()) {}

  absl::StatusOr<std::vector<std::string>> Run() && {
    for (int i : outline_.order) RETURN_IF_ERROR(Translate(i));
    for (const TensorStreamOutline::Variable& variable : outline_.variables)
      edit_.AddAlias(variable.name, *results_[variable.node].node);
    edit_.Commit();
    return std::move(warnings_);
  }

 private:
  struct Result {
    const Node* node = nullptr;
    bool has_several = false;
    bool writes = false;  // Whether it changes a variable, or needs a node that does.
    int case_depth = 0;
  };

  absl::Status Translate(int i) {
    const TensorStreamNode& node = nodes_[i];
    const TensorStreamOutline::Entry& entry = outline_.entries[i];
    // The Save and Restore calls do the work of these ops.
    if (node.op == "savets" || node.op == "restorets") return absl::OkStatus();
    std::vector<const Node*> inputs;
    for (size_t position = 0; position < entry.inputs.size(); ++position) {
      const int input = entry.inputs[position];
      if (input < 0 || results_[input].node == nullptr)
        return GiveUp(
            i, InvalidArgument("its input ", Quote(node.inputs[position]), " is not in the graph"));
      if (inputs.emplace_back(results_[input].node)->op == nullptr)
        return GiveUp(i, inputs.back()->import_error, /*is_inherited=*/true);
    }
    results_[i].writes =
        IsTensorStreamAssignment(node) || FindTensorStreamUpdate(node.op) != nullptr ||
        std::ranges::any_of(entry.inputs, [&](int input) { return results_[input].writes; });
    TensorStreamCall call(edit_, node, entry.name, std::move(inputs));
    const Expr result = Dispatch(i, call);
    return call.builder().status().ok() ? Record(i, *result.edge.node)
                                        : GiveUp(i, call.builder().status());
  }

  // An inherited cause is an input's, which has had its warning.
  absl::Status GiveUp(int i, const absl::Status& cause, bool is_inherited = false) {
    const TensorStreamNode& source = nodes_[i];
    Node node{.name = outline_.entries[i].name, .op_name = LegalName(source.spelled_op)};
    // The node itself may be there, but be of a type that its op does not take.
    if (const Node* added = edit_.Find(node.name)) {
      warnings_.emplace_back(added->WithNodeContext(cause).message());
      return Record(i, *added);
    }
    node.op = OpRegistry::Global().Find("NoOp");
    node.import_error = is_inherited ? cause : absl::UnimplementedError(cause.message());
    ASSIGN_OR_RETURN(const Node* added, edit_.Add(std::move(node), {}));
    if (!is_inherited) warnings_.emplace_back(added->import_error.message());
    return Record(i, *added);
  }

  absl::Status Record(int i, const Node& node) {
    results_[i].node = &node;
    sources_[&node] = i;
    if (node.name != nodes_[i].name) edit_.AddAlias(nodes_[i].name, node);
    return absl::OkStatus();
  }

  Expr Dispatch(int i, TensorStreamCall& c) {
    const TensorStreamNode& node = nodes_[i];
    const TensorStreamOutline::Entry& entry = outline_.entries[i];
    if (IsTensorStreamVariable(node)) return Declare(entry.variable, c);
    if (IsTensorStreamAssignment(node)) return Assign(i, c);
    if (const TensorStreamUpdate* update = FindTensorStreamUpdate(node.op))
      return Update(*update, c);
    if (node.op == "case") return Case(i, c);
    const bool takes_several = !entry.inputs.empty() && results_[entry.inputs[0]].has_several;
    results_[i].has_several =
        HasSeveralResults(node.op) || (node.op == "identity" && takes_several);
    if (node.op == "index" && takes_several) {
      const int64_t port = c.Known(1).value_or(-1);
      if (port < 0 || port >= std::ssize(c.input_nodes()[0]->outputs))
        c.Fail("it picks no result of its input");
      return c.Result(c.in(0).output(static_cast<int>(port)));
    }
    c.results_picked = entry.results_picked;
    if (entry.variable >= 0 && std::ssize(entry.inputs) == (node.op == "fill" ? 1 : 0) &&
        node.op != "const") {
      const PartialShape shape = ShapeFor(entry.variable);
      if (shape.is_known()) c.variable_shape = c.builder().Ints(shape.dims());
    }
    if (const TensorStreamRule* rule = FindTensorStreamRule(node.op)) return (*rule)(c);
    c.Fail("tensor_stream has no op ", Quote(node.spelled_op), " that this server knows");
    return {};
  }

  // Returns what is known of a variable's first value. That is nothing if it has none, or if the
  // value has not been translated yet.
  TensorInfo FirstValue(int variable) const {
    const int initializer = outline_.variables[variable].initializer;
    const Node* value =
        initializer < 0 ? nullptr : results_[outline_.entries[initializer].inputs.back()].node;
    return value == nullptr || value->outputs.empty() ? TensorInfo() : value->outputs[0];
  }

  const Node* PrimaryOf(int variable) const {
    const int primary = outline_.variables[variable].primary;
    return primary < 0 ? nullptr : handles_[primary];
  }

  PartialShape ShapeFor(int index) const {
    const TensorStreamOutline::Variable& variable = outline_.variables[index];
    if (const PartialShape first = FirstValue(index).shape; first.is_known()) return first;
    if (const auto found = stored_.find(variable.name); found != stored_.end())
      return found->second.shape;
    if (PrimaryOf(index) != nullptr) return DeclaredValue(*PrimaryOf(index)).shape;
    const Tree& attrs = nodes_[variable.node].attrs;
    // An empty list also stands for a shape that was not given.
    const PartialShape own =
        TensorStreamShape(attrs["container"] ? attrs["container"]["shape"] : attrs["shape"]);
    return own.rank() > 0 ? own : PartialShape();
  }

  Expr Declare(int index, TensorStreamCall& c) {
    const TensorStreamOutline::Variable& variable = outline_.variables[index];
    GraphBuilder& b = c.builder();
    if (handles_[index] != nullptr)
      return c.Result("ReadVariableOp", {b.Wrap({handles_[index], 0})});
    // tensor_stream declares every slot as float32.
    DType dtype =
        PrimaryOf(index) != nullptr ? DeclaredValue(*PrimaryOf(index)).dtype : c.node().dtype;
    if (dtype == DType::kInvalid) dtype = FirstValue(index).dtype;
    const Expr handle =
        b.NamedOp(edit_.UniqueName(LegalName(variable.name) + "/handle"), "VarHandleOp", {},
                  {{"dtype", dtype}, {"shape", ShapeFor(index)}, {"shared_name", variable.name}});
    const Expr value = c.Result("ReadVariableOp", {handle});
    if (!value) return value;
    handles_[index] = handle.edge.node;
    if (variable.primary >= 0) edit_.AddToCollection(kOptimizerVariables, *value.edge.node);
    return value;
  }

  Expr Assign(int i, TensorStreamCall& c) {
    const int index = outline_.entries[i].variable;
    if (index < 0 || handles_[index] == nullptr) {
      c.Fail("the file does not say which variable it assigns");
      return {};
    }
    GraphBuilder& b = c.builder();
    const Expr handle = b.Wrap({handles_[index], 0});
    const Expr value = c.As(DeclaredValue(*handles_[index]).dtype, c.in(c.size() - 1));
    if (c.node().op == "assign") {
      // Under this name, InitializeVariables finds it.
      const std::string name = absl::StrCat(DeclaredName(*handles_[index]), "/Assign");
      const Expr write = outline_.variables[index].initializer == i && edit_.Find(name) == nullptr
                             ? b.NamedOp(name, "AssignVariableOp", {handle, value})
                             : Op("AssignVariableOp", {handle, value});
      return c.Result("Identity", {value}, {}, {write.edge.node});
    }
    const Expr write =
        Op(c.node().op == "assignadd" ? "AssignAddVariableOp" : "AssignSubVariableOp",
           {handle, Op("BroadcastTo", {value, Op("VariableShape", {handle})})});
    return c.Result("ReadVariableOp", {handle}, {}, {write.edge.node});
  }

  static Expr Update(const TensorStreamUpdate& update, TensorStreamCall& c) {
    Exprs inputs;
    for (int i = 0; i < std::max(c.size(), update.variables); ++i) {
      const Node* handle = c.in(i) ? HandleOf(c.in(i).edge) : nullptr;
      if (i < update.variables && handle == nullptr) {
        c.Fail("its input ", i, " is not a variable");
        return {};
      }
      inputs.push_back(i < update.variables ? c.builder().Wrap({handle, 0})
                                            : c.As(c.in(0).dtype(), c.in(i)));
    }
    const Expr write = Op(update.op, inputs, {{"use_nesterov", c.attr("use_nesterov").is_true()}});
    return c.Result("ReadVariableOp", {inputs[0]}, {}, {write.edge.node});
  }

  // Returns the nodes that only one input of a case needs.
  absl::flat_hash_set<int> OnlyFor(int root) const {
    absl::flat_hash_set<int> inside;
    absl::flat_hash_map<int, int> uses;
    for (std::vector<int> reached = {root}; !reached.empty();) {
      const int i = reached.back();
      reached.pop_back();
      if (++uses[i] < outline_.entries[i].uses || IsTensorStreamVariable(nodes_[i]) ||
          nodes_[i].op == "placeholder")
        continue;
      inside.insert(i);
      std::ranges::copy(outline_.entries[i].inputs, std::back_inserter(reached));
    }
    return inside;
  }

  // Whether a node outside the body that it needs changes a variable.
  bool NeedsWrite(const Subgraph& body) const {
    const auto writes = [&](const Node* node) {
      const auto source = sources_.find(node);
      return source != sources_.end() && results_[source->second].writes;
    };
    return std::ranges::any_of(body.captures, writes, &Edge::node) ||
           std::ranges::any_of(body.controls, writes);
  }

  // The inputs are the predicates, the default, and a value for each predicate. Each branch becomes
  // a function with a copy of the nodes that only it needs, so that they run only if it is taken.
  Expr Case(int i, TensorStreamCall& c) {
    GraphBuilder& b = c.builder();
    Exprs values = c.Alike(1);
    const Expr choice = FirstTrue(c, c.in(0));
    if (!b.status().ok()) return {};
    std::vector<Subgraph> bodies;
    std::vector<Edge> arguments;
    absl::flat_hash_set<Edge> captured;
    std::vector<const Node*> controls;
    for (size_t branch = 0; branch < values.size(); ++branch) {
      const absl::flat_hash_set<int> own = OnlyFor(outline_.entries[i].inputs[branch + 1]);
      for (int member : own)
        results_[i].case_depth = std::max(results_[i].case_depth, results_[member].case_depth + 1);
      if (results_[i].case_depth > kMaxCaseDepth) {
        c.Fail("cases may nest only ", kMaxCaseDepth, " deep");
        return {};
      }
      // What is not a result of one of tensor_stream's nodes is a part of the one that reads it.
      const Subgraph& body = bodies.emplace_back(
          FindSubgraph({}, {&values[branch].edge, 1}, {}, [&](const Node& node) {
            const auto source = sources_.find(&node);
            return source == sources_.end() ? !node.op->names_variable
                                            : own.contains(source->second);
          }));
      std::ranges::copy_if(body.captures, std::back_inserter(arguments),
                           [&](const Edge& edge) { return captured.insert(edge).second; });
      std::ranges::copy(body.controls, std::back_inserter(controls));
    }
    // tensor_stream would skip the write with its branch, but here what is outside a branch always
    // runs.
    const auto shared_writes =
        std::ranges::count_if(bodies, [&](const Subgraph& body) { return NeedsWrite(body); });
    if (shared_writes > 0 && shared_writes < std::ssize(bodies) &&
        !results_[outline_.entries[i].inputs[0]].writes) {
      c.Fail("a branch needs an assignment that other nodes need too; give it one of its own");
      return {};
    }
    std::vector<FunctionRef> branches;
    for (size_t branch = 0; branch < values.size(); ++branch) {
      const std::string& name = branches.emplace_back(edit_.UniqueFunctionName("case_branch")).name;
      b.Fail(AddFunction(edit_, {name, arguments, bodies[branch].nodes, {values[branch].edge}})
                 .status());
    }
    std::ranges::rotate(branches, branches.begin() + 1);  // The default is the last.
    if (c.attr("exclusive").is_true()) {
      const Expr trues = Op("Sum", {c.Ints(0), b.Scalar(DType::kInt32, 0)});
      const Expr message =
          b.Constant(Tensor::Of<std::string>({}, {"more than one predicate is true"}));
      controls.push_back(
          Op("Assert", {Op("LessEqual", {trues, b.Scalar(DType::kInt32, 1)}), message}).edge.node);
    }
    Exprs inputs = {choice};
    for (const Edge& argument : arguments) inputs.push_back(b.Wrap(argument));
    return c.Result("Case", inputs,
                    {{"branches", branches}, {"Tout", std::vector{values[0].dtype()}}}, controls);
  }

  const std::vector<TensorStreamNode>& nodes_;
  const TensorStreamOutline outline_;
  const Stored& stored_;
  GraphEdit edit_;
  std::vector<Result> results_;
  absl::flat_hash_map<const Node*, int> sources_;
  std::vector<const Node*> handles_;  // Each variable has an entry.
  std::vector<std::string> warnings_;
};

}  // namespace

absl::StatusOr<std::vector<std::string>> ImportTensorStreamGraph(
    std::string_view file, const std::vector<TensorStreamNode>& nodes, const Stored& stored,
    Graph& graph) {
  ASSIGN_OR_RETURN(TensorStreamOutline outline, TensorStreamOutline::Of(file, nodes));
  return Translator(nodes, std::move(outline), stored, graph).Run();
}

}  // namespace tensorweir
