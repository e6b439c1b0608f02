#include "core/graph/graph.h"

#include <algorithm>
#include <ranges>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/limits.h"
#include "base/spelling.h"
#include "core/graph/builder.h"
#include "core/graph/op_registry.h"
#include "core/graph/shape_context.h"
#include "core/graph/signature.h"

namespace tensorweir {

const Node* Graph::TryNode(std::string_view name) const {
  const ReaderLock lock(mutex_);
  if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
  if (const auto found = aliases_.find(name); found != aliases_.end()) return found->second;
  return nullptr;
}

const Node* Graph::TryTarget(std::string_view name) const { return TryNode(Parse(name).node); }

std::optional<Edge> Graph::TryTensor(std::string_view name) const {
  const TensorName parsed = Parse(name);
  const Node* node = TryNode(parsed.node);
  if (node == nullptr) return std::nullopt;
  const absl::StatusOr<Edge> edge = OutputOf(*node, parsed.port);
  return edge.ok() ? std::optional(*edge) : std::nullopt;
}

absl::StatusOr<const Node*> Graph::FindNode(std::string_view name) const {
  if (const Node* node = TryNode(name)) return node;
  const ReaderLock lock(mutex_);
  NearestName nearest(name);
  nearest.OfferAll(std::views::keys(aliases_));
  nearest.OfferAll(nodes_, &Node::name);
  return NotFound("the graph has no node ", Quote(name), nearest.Suggestion());
}

std::vector<const Node*> Graph::ConsumersOf(const Node& node) const {
  const ReaderLock lock(mutex_);
  return uses_.ConsumersOf(node);
}

TensorName Graph::Parse(std::string_view name) const {
  const TensorName parsed = ParseTensorName(name);
  if (parsed.node.size() == name.size()) return parsed;
  const ReaderLock lock(mutex_);
  return aliases_.contains(name) ? TensorName{name} : parsed;
}

absl::StatusOr<const Node*> Graph::FindTarget(std::string_view name) const {
  return FindNode(Parse(name).node);
}

absl::StatusOr<Edge> Graph::FindTensor(std::string_view name) const {
  const TensorName parsed = Parse(name);
  ASSIGN_OR_RETURN(const Node* node, FindNode(parsed.node));
  return OutputOf(*node, parsed.port);
}

absl::StatusOr<std::vector<Edge>> Graph::FindTensors(
    std::span<const std::string_view> names) const {
  std::vector<Edge> edges;
  for (std::string_view name : names) {
    ASSIGN_OR_RETURN(edges.emplace_back(), FindTensor(name));
  }
  return edges;
}

absl::StatusOr<Edge> Graph::FindFeed(std::string_view name) const {
  ASSIGN_OR_RETURN(const Edge edge, FindTensor(name));
  const ReaderLock lock(mutex_);
  if (!members_.contains({kUnfeedable, edge.node})) return edge;
  return InvalidArgument(Quote(name), " cannot be fed or replaced: of an ONNX model's values, ",
                         "only the inputs and the variables can");
}

absl::StatusOr<std::vector<Edge>> Graph::FindFeeds(std::span<const std::string_view> names) const {
  std::vector<Edge> edges;
  for (std::string_view name : names) {
    ASSIGN_OR_RETURN(edges.emplace_back(), FindFeed(name));
  }
  return edges;
}

const Function* Graph::FindFunction(std::string_view name) const {
  const ReaderLock lock(mutex_);
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : found->second.get();
}

std::vector<const Function*> Graph::functions() const {
  const ReaderLock lock(mutex_);
  std::vector<const Function*> result;
  for (const auto& [name, function] : functions_) result.push_back(function.get());
  return result;
}

Graph::Gradients Graph::gradients() const {
  const ReaderLock lock(mutex_);
  return gradients_;
}

Graph::Collections Graph::collections() const {
  const ReaderLock lock(mutex_);
  return collections_;
}

Graph::Aliases Graph::aliases() const {
  const ReaderLock lock(mutex_);
  return aliases_;
}

int64_t Graph::size() const {
  const ReaderLock lock(mutex_);
  return std::ssize(nodes_);
}

std::vector<const Node*> Graph::nodes() const {
  const ReaderLock lock(mutex_);
  std::vector<const Node*> result;
  result.reserve(nodes_.size());
  for (const auto& node : nodes_) result.push_back(node.get());
  return result;
}

const Node* GraphEdit::Find(std::string_view name) const {
  graph_.AssertEditing();
  for (const auto* names : {&by_name_, &std::as_const(graph_.by_name_)}) {
    if (const auto found = names->find(name); found != names->end()) return found->second;
  }
  return nullptr;
}

std::string GraphEdit::SuggestNode(std::string_view name) const {
  graph_.AssertEditing();
  NearestName nearest(name);
  nearest.OfferAll(added_, &Node::name);
  nearest.OfferAll(graph_.nodes_, &Node::name);
  return nearest.Suggestion();
}

const Function* GraphEdit::FindFunction(std::string_view name) const {
  const auto found = root_.functions_.find(name);
  return found == root_.functions_.end() ? root_.graph_.FindFunction(name) : found->second.get();
}

std::string GraphEdit::FindGradient(std::string_view function) const {
  root_.graph_.AssertEditing();
  for (const Graph::Gradients* gradients : {&root_.gradients_, &root_.graph_.gradients_}) {
    if (const auto found = gradients->find(function); found != gradients->end())
      return found->second;
  }
  return "";
}

std::vector<const Node*> GraphEdit::added() const {
  std::vector<const Node*> nodes;
  for (const auto& node : added_) nodes.push_back(node.get());
  return nodes;
}

std::string GraphEdit::UniqueFunctionName(std::string_view base) {
  root_.graph_.AssertEditing();
  // No node's name has a colon.
  for (int64_t& suffix = root_.graph_.counters_.suffixes[absl::StrCat(":", base)];;) {
    std::string name = absl::StrCat(base, "_", suffix++);
    if (FindFunction(name) == nullptr && OpRegistry::Global().Find(name) == nullptr) return name;
  }
}

void GraphEdit::AddFunction(std::shared_ptr<const Function> function) {
  const std::string name = function->name;
  root_.functions_[name] = std::move(function);
}

void GraphEdit::SetGradient(std::string function, std::string gradient) {
  root_.gradients_[std::move(function)] = std::move(gradient);
}

void GraphEdit::ShareFunctions(const Graph& other) {
  const ReaderLock lock(other.mutex_);
  root_.functions_.insert(other.functions_.begin(), other.functions_.end());
  root_.gradients_.insert(other.gradients_.begin(), other.gradients_.end());
}

void GraphEdit::AddToCollection(std::string collection, const Node& node) {
  memberships_.emplace_back(std::move(collection), &node);
}

void GraphEdit::ClearCollection(std::string_view collection) {
  const WriterLock lock(graph_.mutex_);
  const auto found = graph_.collections_.find(collection);
  if (found == graph_.collections_.end()) return;
  for (const Node* node : found->second) graph_.members_.erase({found->first, node});
  graph_.collections_.erase(found);
}

void GraphEdit::SetCounters(Graph::Counters counters) {
  graph_.AssertEditing();
  seeded_nodes_ = counters.seeded_nodes;
  graph_.counters_ = std::move(counters);
}

absl::Status GraphEdit::CheckRoom(int64_t nodes) const {
  root_.graph_.AssertEditing();
  nodes += root_.graph_.all_nodes_ + root_.function_nodes_ + std::ssize(root_.added_);
  if (&root_ != this) nodes += std::ssize(added_);
  if (nodes <= limits.nodes) return absl::OkStatus();
  return ResourceExhausted("a graph may have ", limits.nodes, " nodes with its functions, not ",
                           nodes, " (--max_nodes)");
}

void GraphEdit::Refine(const Edge& edge, TensorInfo info) {
  graph_.AssertEditing();
  std::vector<TensorInfo>& outputs = graph_.refinements_.emplace_back();
  for (int port = 0; port < std::ssize(edge.node->outputs); ++port)
    outputs.push_back(Edge{edge.node, port}.info());
  outputs[edge.port] = std::move(info);
  edge.node->refinement.outputs.store(&outputs, std::memory_order_release);
}

void GraphEdit::Seed(Node& node) {
  root_.graph_.AssertEditing();
  if (root_.graph_.counters_.seed == 0 || node.op->FindAttr("seed2") < 0 ||
      node.attr<int64_t>("seed") != 0 || node.attr<int64_t>("seed2") != 0)
    return;
  node.attrs[node.op->FindAttr("seed")] = root_.graph_.counters_.seed;
  node.attrs[node.op->FindAttr("seed2")] = ++root_.seeded_nodes_;
}

absl::Status GraphEdit::CloseLoop(const Node& merge, int input, const Edge& source) {
  graph_.AssertEditing();
  if (merge.op != nullptr && source.node->op != nullptr &&
      source.info().dtype != merge.input_types[input]) {
    return merge.WithNodeContext(
        InvalidArgument("merges ", merge.input_types[input], " with ", source.info().dtype));
  }
  added_[merge.id - graph_.nodes_.size()]->inputs[input] = source;
  return absl::OkStatus();
}

std::string GraphEdit::UniqueName(std::string_view base) {
  graph_.AssertEditing();
  for (int64_t& suffix = graph_.counters_.suffixes[base];;) {
    std::string name = suffix == 0 ? std::string(base) : absl::StrCat(base, "_", suffix);
    ++suffix;
    // A name with a suffix may have been handed out as a base, and not be in use yet.
    if (Find(name) == nullptr && (suffix == 1 || !graph_.counters_.suffixes.contains(name)))
      return name;
  }
}

namespace {

// Returns whether binding stopped at an old table's handle, which is a string in TensorFlow.
bool TakesHandleAsString(const Node& node) {
  return !node.import_error.ok() && !node.input_types.empty() &&
         node.input_types.back() == DType::kString &&
         node.inputs[node.input_types.size() - 1].info().dtype == DType::kResource;
}

}  // namespace

absl::StatusOr<const Node*> GraphEdit::Add(Node node, NamedAttrs attrs) {
  graph_.AssertEditing();
  if (node.name.empty() || node.name[0] == '^' || node.name.find(':') != std::string::npos) {
    return node.WithNodeContext(
        InvalidArgument("a name must not be empty, start with '^' or contain ':'"));
  }
  if (Find(node.name) != nullptr)
    return node.WithNodeContext(InvalidArgument("another node has this name"));
  RETURN_IF_ERROR(node.WithNodeContext(CheckRoom(1)));
  constexpr int64_t kNodeBytes = 1024;  // Roughly, with its attributes and outputs.
  RETURN_IF_ERROR(node.WithNodeContext(Hold(kNodeBytes + std::ssize(node.name))));
  node.id = static_cast<int>(graph_.nodes_.size() + added_.size());
  if (node.op == nullptr) node.op = OpRegistry::Global().Find(node.op_name);
  const bool lenient = unsupported_ == Unsupported::kFailWhenRun;
  if (node.op == nullptr) {
    // A lenient edit may meet any number of unknown ops, which a program wrote and nobody mistyped.
    node.import_error = lenient ? Unimplemented("this server has no op ", Quote(node.op_name))
                                : OpRegistry::Global().NoSuchOp(node.op_name);
  }
  if (node.import_error.ok())
    node.import_error = BindSignature(node, std::move(attrs), /*trust_types=*/lenient);

  // A graph with such a node was accepted and stored while its op, or its input's, was unknown.
  bool fails_when_run = absl::IsUnimplemented(node.import_error) || TakesHandleAsString(node);
  if (node.import_error.ok() && node.op->expand) {
    absl::StatusOr<const Node*> expanded = ExpandComposite(*this, node);
    if (expanded.ok() || !lenient || absl::IsResourceExhausted(expanded.status())) return expanded;
    if (const Node* replacement = Find(node.name)) return replacement;
    node.import_error = expanded.status();
    node.id = static_cast<int>(graph_.nodes_.size() + added_.size());
    fails_when_run = true;
  }

  if (node.import_error.ok()) {
    Seed(node);
    std::vector<const TensorInfo*> inputs;
    for (const Edge& input : node.inputs) inputs.push_back(&input.info());
    absl::StatusOr<std::vector<TensorInfo>> outputs = InferOutputs(node, inputs);
    node.import_error = outputs.status();
    if (outputs.ok()) node.outputs = *std::move(outputs);
  } else if (lenient && fails_when_run) {
    node.op = nullptr;
    node.attrs.clear();
    node.outputs.clear();
  } else {
    return node.WithNodeContext(node.import_error);
  }
  node.import_error = node.WithNodeContext(node.import_error);
  const Node* added = added_.emplace_back(std::make_unique<Node>(std::move(node))).get();
  by_name_.emplace(added->name, added);
  return added;
}

void GraphEdit::KeepOnly(std::span<const Node* const> roots) {
  graph_.AssertEditing();
  absl::flat_hash_set<const Node*> used(roots.begin(), roots.end());
  for (const auto& node : std::views::reverse(added_)) {
    if (!used.contains(node.get())) {
      by_name_.erase(node->name);
      continue;
    }
    for (const Edge& input : node->inputs) used.insert(input.node);
    used.insert(node->controls.begin(), node->controls.end());
    used.insert(node->extends);
  }
  std::erase_if(added_, [&](const auto& node) { return !used.contains(node.get()); });
  for (size_t i = 0; i < added_.size(); ++i)
    added_[i]->id = static_cast<int>(graph_.nodes_.size() + i);

  Graph::Functions uncalled = std::exchange(functions_, {});
  std::vector<const Node*> callers = added();
  const auto keep = [&](const std::string& name) {
    auto entry = uncalled.extract(name);
    if (entry.empty()) return;
    std::ranges::copy(entry.mapped()->body.nodes(), std::back_inserter(callers));
    functions_.insert(std::move(entry));
  };
  for (const auto& [function, gradient] : gradients_) {
    keep(function);
    keep(gradient);
  }
  while (!callers.empty()) {
    const Node* caller = callers.back();
    callers.pop_back();
    for (const auto& callee : caller->callees()) keep(std::string(callee));
  }
}

void GraphEdit::Commit() {
  graph_.edit_mutex_.AssertHeld();
  const WriterLock lock(graph_.mutex_);
  graph_.by_name_.reserve(graph_.by_name_.size() + by_name_.size());
  graph_.by_name_.insert(by_name_.begin(), by_name_.end());
  for (const auto& node : added_) graph_.uses_.Add(*node);
  std::ranges::move(added_, std::back_inserter(graph_.nodes_));
  graph_.functions_.merge(functions_);
  graph_.aliases_.merge(aliases_);
  for (auto& [function, gradient] : std::exchange(gradients_, {}))
    graph_.gradients_[function] = std::move(gradient);
  for (const auto& membership : std::exchange(memberships_, {})) {
    if (graph_.members_.insert(membership).second)
      graph_.collections_[membership.first].push_back(membership.second);
  }
  graph_.counters_.seeded_nodes = seeded_nodes_;
  (&root_ == this ? graph_.all_nodes_ : root_.function_nodes_) +=
      std::ssize(added_) + std::exchange(function_nodes_, 0);
  graph_.charge_.Absorb(charge_);
  added_.clear();
  by_name_.clear();
}

void Function::AddImplicitEffects() {
  const absl::flat_hash_set<const Node*> listed(effects.begin(), effects.end());
  for (const Node* node : body.nodes()) {
    if (node->op == nullptr || node->op->effect == Effect::kNone || listed.contains(node)) continue;
    if (node->op->effect == Effect::kWrites || node->outputs.empty()) effects.push_back(node);
  }
}

std::string LegalName(std::string_view name) {
  std::string legal(name);
  for (char& letter : legal) {
    if (!absl::ascii_isalnum(letter) && !absl::StrContains("_./-", letter)) letter = '_';
  }
  return !legal.empty() && (absl::ascii_isalnum(legal[0]) || legal[0] == '.') ? legal
                                                                              : "ts" + legal;
}

TensorName ParseTensorName(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return {text};
  const std::string_view digits = text.substr(colon + 1);
  int port = 0;
  if (!std::ranges::all_of(digits, absl::ascii_isdigit) || !absl::SimpleAtoi(digits, &port))
    return {text};
  return {text.substr(0, colon), port};
}

absl::StatusOr<Edge> OutputOf(const Node& node, int port) {
  if (node.op == nullptr || port < std::ssize(node.outputs)) return Edge{&node, port};
  if (node.outputs.empty()) {
    return node.WithNodeContext(
        InvalidArgument("has no outputs; it can only be a target or a control input"));
  }
  return node.WithNodeContext(
      InvalidArgument("has no output ", port, "; its last is ", node.outputs.size() - 1));
}

}  // namespace tensorweir
