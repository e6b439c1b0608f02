// Makes iterators again from their listing, in which it trusts nothing.

#include "core/ops/datasets/iterator.h"
#include "core/ops/datasets/sparse_variants.h"
#include "core/ops/sparse/ragged_variants.h"
#include "core/storage/snapshot/iterators.h"

namespace tensorweir {
namespace {

using Listing = state::Iterators;
using tf_data::Cursor;
using tf_data::Element;

absl::Status Damaged(const auto&... cause) { return Corrupt("an iterator's position", cause...); }

class IteratorReader {
 public:
  IteratorReader(TensorSource read, NamedNodes nodes, SessionState& state)
      : read_(read), nodes_(nodes.begin(), nodes.end()), state_(state) {}

  absl::Status Read(const Listing& listing) {
    for (const Listing::Value& listed : listing.values()) {
      ASSIGN_OR_RETURN(Value value, MakeValue(listed));
      values_.push_back(std::move(value));
    }
    for (const Listing::Cursor& listed : listing.cursors()) RETURN_IF_ERROR(AddCursor(listed));
    for (const Listing::Iterator& listed : listing.iterators())
      RETURN_IF_ERROR(AddIterator(listed));
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<const Node*> FindNode(const std::string& name) const {
    const auto found = nodes_.find(name);
    if (found != nodes_.end() && found->second->op != nullptr) return found->second;
    return Damaged("the graph has no node ", Quote(name), " that can run");
  }

  absl::StatusOr<Element> Find(std::span<const int64_t> positions) const {
    Element values;
    for (const int64_t position : positions) {
      if (position < 0 || position >= std::ssize(values_)) return Damaged("no value is ", position);
      values.push_back(values_[position]);
    }
    return values;
  }

  absl::StatusOr<tf_data::ElementQueue> FindElements(const auto& listed) const {
    tf_data::ElementQueue elements;
    for (const Listing::Values& each : listed) {
      ASSIGN_OR_RETURN(Element element, Find(each.values()));
      if (element.empty()) return Damaged("an element is empty");
      RETURN_IF_ERROR(elements.Push(std::move(element)));
    }
    return elements;
  }

  template <typename Kind>
  absl::StatusOr<Value> MakeVariant(const Listing::Values& listed) const {
    ASSIGN_OR_RETURN(Element items, Find(listed.values()));
    return tf_data::VariantOf<Kind>(std::move(items));
  }

  absl::StatusOr<Value> MakeValue(const Listing::Value& listed) {
    if (listed.has_tensor()) {
      ASSIGN_OR_RETURN(Tensor tensor, read_(listed.tensor()));
      return Value{std::move(tensor)};
    }
    if (listed.has_dataset()) return MakeDataset(listed.dataset());
    if (const state::Contents::Variable& variable = listed.variable(); listed.has_variable())
      return Value{.object = state_.variables().Find(variable.container(), variable.name())};
    if (listed.has_table()) return FindTable(listed.table());
    if (listed.has_batch()) return MakeVariant<VariantBatch>(listed.batch());
    if (listed.has_sparse()) return MakeVariant<tf_data::SparseVariant>(listed.sparse());
    if (listed.has_ragged()) {
      ASSIGN_OR_RETURN(const Element parts, Find(listed.ragged().values()));
      return MakeRaggedVariant(parts);
    }
    return Value{.object = std::make_shared<Object>()};
  }

  absl::StatusOr<Value> FindTable(const state::Contents::Table& listed) const {
    Value table;
    if (listed.node().empty()) {
      table.object = state_.variables().objects()[{listed.container(), listed.name()}];
    } else {
      ASSIGN_OR_RETURN(const Node* node, FindNode(listed.node()));
      table.object = state_.node_states()[node];
    }
    if (table.is_dead()) return Damaged("the session lacks one of its tables");
    return table;
  }

  absl::StatusOr<Value> MakeDataset(const Listing::Dataset& listed) {
    ASSIGN_OR_RETURN(const Node* node, FindNode(listed.node()));
    ASSIGN_OR_RETURN(Element inputs, Find(listed.inputs()));
    ASSIGN_OR_RETURN(tf_data::ElementQueue cached, FindElements(listed.cached()));
    if (inputs.empty()) {
      ASSIGN_OR_RETURN(auto window, tf_data::Dataset::Of(*node, std::move(cached)));
      return Value{.object = std::move(window)};
    }
    ASSIGN_OR_RETURN(auto dataset, tf_data::Dataset::Make(*node, std::move(inputs)));
    dataset->Share([&](tf_data::Dataset::Shared& shared) {
      shared = {listed.seed(), listed.passes()};
      if (listed.is_cached())
        shared.cached = std::make_shared<tf_data::ElementQueue>(std::move(cached));
    });
    return Value{.object = std::move(dataset)};
  }

  // Each cursor has one holder, which takes it out of the list.
  absl::StatusOr<std::pair<std::unique_ptr<Cursor>, int>> TakeCursor(int64_t position) {
    if (position < 0 || position >= std::ssize(cursors_) || cursors_[position].first == nullptr)
      return Damaged("no cursor is ", position);
    return std::move(cursors_[position]);
  }

  absl::Status AddCursor(const Listing::Cursor& listed) {
    ASSIGN_OR_RETURN(const Element found, Find({{listed.dataset()}}));
    ASSIGN_OR_RETURN(std::unique_ptr<Cursor> cursor, tf_data::Reader::Open(found));
    if (listed.counters_size() != std::ssize(cursor->counters) ||
        std::ranges::min(listed.counters()) < 0)
      return Damaged("a cursor's counters are not valid");
    std::ranges::copy(listed.counters(), cursor->counters.begin());
    cursor->has_ended = listed.has_ended();
    ASSIGN_OR_RETURN(cursor->buffer, FindElements(listed.buffer()));
    int depth = 0;
    for (const int64_t position : listed.inputs()) {
      std::unique_ptr<Cursor>& input = cursor->inputs.emplace_back();
      if (position == -1) continue;
      int below = 0;
      ASSIGN_OR_RETURN(std::tie(input, below), TakeCursor(position));
      depth = std::max(depth, below + 1);
    }
    if (depth > tf_data::Reader::kMaxDepth) return Damaged("its cursors nest too deep");
    cursors_.emplace_back(std::move(cursor), depth);
    return absl::OkStatus();
  }

  absl::Status AddIterator(const Listing::Iterator& listed) {
    ASSIGN_OR_RETURN(const Node* node, FindNode(listed.node()));
    if (!tf_data::IteratorTable::IsNamedBy(*node))
      return Damaged(Quote(node->name), " is no iterator");
    tf_data::Iterator::Position position{.loss = listed.loss()};
    if (listed.has_cursor()) {
      ASSIGN_OR_RETURN(std::tie(position.cursor, std::ignore), TakeCursor(listed.cursor()));
      tf_data::AddCaptures(*position.cursor->dataset, state_);
    }
    ASSIGN_OR_RETURN(const tf_data::ElementQueue unread, FindElements(listed.unread()));
    tf_data::IteratorTable::Of(state_)
        .Find(*node, listed.handle())
        ->Restore(std::move(position), {unread.begin(), unread.end()});
    return absl::OkStatus();
  }

  const TensorSource read_;
  const absl::flat_hash_map<std::string_view, const Node*> nodes_;
  SessionState& state_;
  std::vector<Value> values_;
  std::vector<std::pair<std::unique_ptr<Cursor>, int>> cursors_;  // Each is with its depth.
};

}  // namespace

absl::Status PutIterators(const state::Iterators& listing, TensorSource read, NamedNodes nodes,
                          Session& session) {
  if (listing.iterators().empty()) return absl::OkStatus();
  return IteratorReader(read, nodes, session.state()).Read(listing);
}

}  // namespace tensorweir
