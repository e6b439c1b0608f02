#include <algorithm>
#include <queue>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "core/compiler/passes.h"

namespace tensorweir {
namespace {

// The nodes that a request needs, numbered as they are found, and the edges between them.
class Subgraph {
 public:
  explicit Subgraph(const Request& request) {
    for (const Request::Feed& feed : request.feeds) {
      if (fed_.insert(feed.edge).second) ++fed_outputs_[feed.edge.node];
    }
    for (const Edge& fetch : request.fetches) Need(fetch, -1);
    for (const Node* target : request.targets) Need(target, -1);
    for (int i = 0; i < std::ssize(entries_); ++i) {
      const Node* node = entries_[i].node;
      for (const Edge& input : node->inputs) Need(input, i);
      for (const Node* control : node->controls) Need(control, i);
    }
  }

  std::vector<const Node*> Sort() {
    using Rank = std::tuple<bool, int, int>;  // Whether it writes, its id, and its entry.
    std::priority_queue<Rank, std::vector<Rank>, std::greater<>> ready;
    const auto push = [&](int i) {
      const Node& node = *entries_[i].node;
      ready.emplace(node.op != nullptr && node.op->effect == Effect::kWrites, node.id, i);
    };
    for (int i = 0; i < std::ssize(entries_); ++i) {
      if (entries_[i].waiting_for == 0) push(i);
    }
    std::vector<const Node*> order;
    order.reserve(entries_.size());
    while (!ready.empty()) {
      const Entry& entry = entries_[std::get<2>(ready.top())];
      ready.pop();
      order.push_back(entry.node);
      for (int consumer : entry.consumers) {
        if (--entries_[consumer].waiting_for == 0) push(consumer);
      }
    }
    return order;
  }

 private:
  struct Entry {
    const Node* node;
    int waiting_for = 0;
    absl::InlinedVector<int, 4> consumers;
  };

  void Need(const Edge& edge, int consumer) {
    if (!fed_.contains(edge)) Add(edge.node, consumer);
  }

  // A node without effects has nothing left to do once all its outputs are fed.
  void Need(const Node* node, int consumer) {
    const auto fed = fed_outputs_.find(node);
    const bool replaced = fed != fed_outputs_.end() && fed->second >= node->outputs.size() &&
                          (node->op == nullptr || node->op->effect != Effect::kWrites);
    if (!replaced) Add(node, consumer);
  }

  void Add(const Node* node, int consumer) {
    const auto [position, is_new] = positions_.try_emplace(node, entries_.size());
    if (is_new) entries_.push_back({node});
    if (consumer < 0) return;
    entries_[position->second].consumers.push_back(consumer);
    ++entries_[consumer].waiting_for;
  }

  absl::flat_hash_set<Edge> fed_;
  absl::flat_hash_map<const Node*, size_t> fed_outputs_;
  absl::flat_hash_map<const Node*, size_t> positions_;
  std::vector<Entry> entries_;
};

}  // namespace

std::vector<const Node*> Prune(const Request& request) { return Subgraph(request).Sort(); }

}  // namespace tensorweir
