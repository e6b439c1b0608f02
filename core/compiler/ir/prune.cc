// Prunes a graph to the nodes that a request needs, finds its loop frames, and orders the nodes.
#include <algorithm>
#include <atomic>
#include <climits>
#include <map>
#include <queue>

#include "absl/container/flat_hash_map.h"
#include "core/compiler/ir/region.h"
#include "core/graph/op_registry.h"

namespace tensorweir {
namespace {

constexpr int kMaxLoopDepth = 64;

Flow FlowOf(const Node& node) { return node.op == nullptr ? Flow::kNone : node.op->flow; }

// Checks that `later` really extends `node`, since an imported graph may claim anything.
bool IsExtension(const Node& later, const Node& node) {
  return later.op == node.op && later.op->calls_functions &&
         node.inputs.size() <= later.inputs.size() && node.outputs.size() <= later.outputs.size() &&
         std::equal(node.inputs.begin(), node.inputs.end(), later.inputs.begin()) &&
         std::ranges::equal(node.outputs, std::span(later.outputs).first(node.outputs.size()), {},
                            &TensorInfo::dtype, &TensorInfo::dtype);
}

class Pruner {
 public:
  explicit Pruner(const Request& request)
      : request_(request), fed_(request.feeds.begin(), request.feeds.end()) {
    for (const Edge& feed : fed_) ++fed_outputs_[feed.node];
  }

  absl::StatusOr<Region> Run() {
    const std::vector<const Node*> roots = Collect();
    frames_.push_back({.region = NewRegion()});
    for (const Node* node : nodes_) RETURN_IF_ERROR(node->WithNodeContext(AddUnit(*node)));
    for (const Node* node : nodes_) RETURN_IF_ERROR(node->WithNodeContext(CheckBackEdges(*node)));
    for (const Node* root : roots) {
      if (OutputFrame(*root) != 0)
        return root->WithNodeContext(
            InvalidArgument("is inside a loop, so it cannot be fetched or be a target"));
    }
    SubstituteExtensions();
    // A rank must know that its loss is finite before it exchanges gradients.
    if (request_.loss && IsNeeded(*request_.loss)) units_[unit_of_[request_.loss->node]].due = -1;
    RETURN_IF_ERROR(Schedule());
    Region region = std::move(*frames_[0].region);
    region.arguments = request_.feeds;
    region.results = request_.fetches;
    region.checks_updates = request_.checks_updates;
    region.loss = request_.loss;
    return region;
  }

 private:
  // A unit of scheduling is a node, or a whole loop within its parent.
  struct Unit {
    Region::Item item;
    int frame;
    bool writes = false;
    // A lower number runs sooner. It is that of the first unit that starts a collective and needs
    // this one, or -1 if the loss needs it.
    int due = INT_MAX;
    int waiting_for = 0;
    int entered = -1;  // An Enter's output is in this frame.
    absl::InlinedVector<int, 4> consumers;
  };
  struct Frame {
    std::shared_ptr<Region> region;
    int unit = -1;
    int depth = 0;
    std::vector<Edge> carried;
    std::vector<Edge> exits;
  };

  static std::shared_ptr<Region> NewRegion() {
    static std::atomic<int64_t> next_id = 0;
    return std::make_shared<Region>(next_id++);
  }

  bool IsNeeded(const Edge& edge) const { return !fed_.contains(edge); }
  // A node without effects has nothing left to do once all its outputs are fed.
  bool IsNeeded(const Node* node) const {
    const auto fed = fed_outputs_.find(node);
    const bool replaced = fed != fed_outputs_.end() && fed->second >= node->outputs.size() &&
                          (node->op == nullptr || node->op->effect != Effect::kWrites);
    return !replaced && !request_.done.contains(node);
  }
  void ForEachSource(const std::vector<Edge>& inputs, const std::vector<const Node*>& controls,
                     const auto& visit) const {
    for (const Edge& input : inputs) visit(IsNeeded(input) ? input.node : nullptr);
    for (const Node* control : controls) visit(IsNeeded(control) ? control : nullptr);
  }

  // Fills nodes_, and returns those that the request names.
  std::vector<const Node*> Collect() {
    const auto add = [&](const Node* node) {
      if (node != nullptr && unit_of_.try_emplace(node, -1).second) nodes_.push_back(node);
    };
    ForEachSource(request_.fetches, request_.targets, add);
    std::vector<const Node*> roots = nodes_;
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows during the loop.
    for (size_t i = 0; i < nodes_.size(); ++i)
      ForEachSource(nodes_[i]->inputs, nodes_[i]->controls, add);
    std::ranges::sort(nodes_, {}, &Node::id);
    units_.reserve(nodes_.size());
    return roots;
  }

  int OutputFrame(const Node& node) const {
    const Unit& unit = units_[unit_of_.at(&node)];
    if (FlowOf(node) == Flow::kEnter) return unit.entered;
    return FlowOf(node) == Flow::kExit ? units_[frames_[unit.frame].unit].frame : unit.frame;
  }

  void Order(int first, int second) {
    units_[first].consumers.push_back(second);
    ++units_[second].waiting_for;
  }

  absl::Status AddUnit(const Node& node) {
    // An unsupported control-flow node fails here. Otherwise the nodes around it would seem to be
    // in the wrong frames.
    if (const OpDef* op = node.op == nullptr ? OpRegistry::Global().Find(node.op_name) : nullptr;
        op != nullptr && op->flow != Flow::kNone)
      return node.import_error;
    const int self = unit_of_[&node] = static_cast<int>(units_.size());
    units_.push_back(
        {&node, /*frame=*/-1, node.op != nullptr && node.op->effect == Effect::kWrites});
    if (node.op != nullptr && node.op->starts_collective) units_[self].due = self;
    bool mixed = false;
    ForEachSource(node.inputs, node.controls, [&](const Node* source) {
      if (source != nullptr && FlowOf(*source) == Flow::kNextIteration &&
          FlowOf(node) == Flow::kMerge)
        return;
      if (source != nullptr && (source->id >= node.id || FlowOf(*source) == Flow::kNextIteration)) {
        mixed = true;
        return;
      }
      const int frame = source == nullptr ? 0 : OutputFrame(*source);
      mixed |= units_[self].frame >= 0 && units_[self].frame != frame;
      units_[self].frame = frame;
      if (source == nullptr || FlowOf(*source) == Flow::kEnter) return;
      const int unit = unit_of_[source];
      Order(FlowOf(*source) == Flow::kExit ? frames_[units_[unit].frame].unit : unit, self);
    });
    if (mixed) return InvalidArgument("has inputs from different loop frames or iterations");
    const int frame = units_[self].frame = std::max(units_[self].frame, 0);
    for (int outer = frame; outer != 0 && units_[self].writes;
         outer = units_[frames_[outer].unit].frame)
      units_[frames_[outer].unit].writes = true;

    if (FlowOf(node) == Flow::kEnter) return Enter(node, self);
    if (FlowOf(node) != Flow::kExit && FlowOf(node) != Flow::kNextIteration)
      return absl::OkStatus();
    if (frame == 0) return InvalidArgument("is not inside a loop");
    (FlowOf(node) == Flow::kExit ? frames_[frame].exits : frames_[frame].carried)
        .push_back({&node, 0});
    return absl::OkStatus();
  }

  absl::Status Enter(const Node& node, int self) {
    const int parent = units_[self].frame;
    const auto [entry, is_new] =
        children_.try_emplace({parent, node.attr<std::string>("frame_name")}, frames_.size());
    if (is_new) {
      if (frames_[parent].depth == kMaxLoopDepth)
        return InvalidArgument("loops may nest only ", kMaxLoopDepth, " deep");
      frames_.push_back({NewRegion(), static_cast<int>(units_.size()), frames_[parent].depth + 1});
      units_.push_back({frames_.back().region, parent});
    }
    const Frame& frame = frames_[units_[self].entered = entry->second];
    frame.region->arguments.push_back({&node, 0});
    Order(self, frame.unit);
    return absl::OkStatus();
  }

  absl::Status CheckBackEdges(const Node& node) const {
    for (const Edge& input : node.inputs) {
      if (IsNeeded(input) && OutputFrame(*input.node) != units_[unit_of_.at(&node)].frame)
        return InvalidArgument("has inputs from different loop frames");
    }
    return absl::OkStatus();
  }

  // The latest extension of a node serves all the others that are needed.
  void SubstituteExtensions() {
    absl::flat_hash_set<const Node*> seen;
    for (const Node* latest : std::views::reverse(nodes_)) {
      if (latest->extends == nullptr || latest->op == nullptr) continue;
      const int unit = unit_of_[latest];
      for (const Node* node = latest->extends; node != nullptr && seen.insert(node).second;
           node = node->extends) {
        const auto found = unit_of_.find(node);
        if (found == unit_of_.end() || units_[found->second].frame != units_[unit].frame ||
            !IsExtension(*latest, *node))
          continue;
        frames_[units_[unit].frame].region->substitutes[node] = latest;
        Order(unit, found->second);
      }
    }
  }

  // Sorts the units topologically. It leaves out those on or after a cycle, whose `waiting_for`
  // stays above zero.
  std::vector<int> Sort() {
    using Rank = std::tuple<bool, int, int>;  // It ends with the unit's number, which follows ids.
    std::priority_queue<Rank, std::vector<Rank>, std::greater<>> ready;
    const auto offer = [&](int i) {
      if (units_[i].waiting_for == 0) ready.emplace(units_[i].writes, units_[i].due, i);
    };
    for (int i = 0; i < std::ssize(units_); ++i) offer(i);
    std::vector<int> order;
    while (!ready.empty()) {
      order.push_back(std::get<2>(ready.top()));
      ready.pop();
      for (int consumer : units_[order.back()].consumers) {
        --units_[consumer].waiting_for;
        offer(consumer);
      }
    }
    return order;
  }

  // What the start of a collective needs comes first, so that the rest runs while the exchange is
  // under way.
  std::vector<int> SortWithStartsFirst() {
    std::vector<int> order = Sort();
    if (std::ranges::all_of(units_, [](const Unit& unit) { return unit.due == INT_MAX; }))
      return order;
    for (int i : std::views::reverse(order)) {
      for (int consumer : units_[i].consumers) {
        units_[i].due = std::min(units_[i].due, units_[consumer].due);
        ++units_[consumer].waiting_for;
      }
    }
    return Sort();
  }

  absl::Status Schedule() {
    for (int i : SortWithStartsFirst())
      frames_[units_[i].frame].region->items.push_back(units_[i].item);
    for (const auto& [node, extension] : frames_[0].region->substitutes) {
      if (units_[unit_of_[node]].waiting_for > 0)
        return extension->WithNodeContext(InvalidArgument("depends on the node that it extends"));
    }
    for (const Frame& frame : std::span(frames_).subspan(1)) {
      Region& loop = *frame.region;
      if (units_[frame.unit].waiting_for > 0)
        return loop.arguments[0].node->WithNodeContext(
            InvalidArgument("its loop depends on its own result"));
      loop.is_loop = true;
      loop.carried = frame.carried.size();
      loop.arguments.insert(loop.arguments.end(), frame.carried.begin(), frame.carried.end());
      loop.results = frame.carried;
      loop.results.insert(loop.results.end(), frame.exits.begin(), frame.exits.end());
    }
    return absl::OkStatus();
  }

  const Request& request_;
  const absl::flat_hash_set<Edge> fed_;
  absl::flat_hash_map<const Node*, size_t> fed_outputs_;
  std::vector<const Node*> nodes_;
  absl::flat_hash_map<const Node*, int> unit_of_;
  std::vector<Unit> units_;
  std::vector<Frame> frames_;  // The first is outside all loops.
  std::map<std::pair<int, std::string_view>, int> children_;
};

}  // namespace

absl::StatusOr<Region> Prune(const Request& request) { return Pruner(request).Run(); }

}  // namespace tensorweir
