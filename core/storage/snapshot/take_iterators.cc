// Lists the values and cursors that a session's iterators hold, each once.

#include "core/ops/datasets/iterator.h"
#include "core/ops/datasets/sparse_variants.h"
#include "core/ops/host/lookup_table.h"
#include "core/ops/sparse/ragged_variants.h"
#include "core/storage/snapshot/iterators.h"

namespace tensorweir {
namespace {

using Listing = state::Iterators;
using Positions = google::protobuf::RepeatedField<int64_t>;

class IteratorWriter {
 public:
  IteratorWriter(Session& session, NamedNodes nodes, Contents& contents)
      : contents_(contents), listing_(*contents.listing.mutable_iterators()) {
    for (const auto& [name, node] : nodes) names_[node] = name;
    for (const auto& [place, variable] : session.state().variables().variables())
      Name(place, *resources_[variable.get()].mutable_variable());
    for (const auto& [place, object] : session.state().variables().objects()) {
      if (IsSavedTable(*object)) Name(place, *resources_[object.get()].mutable_table());
    }
    for (const auto& [node, object] : session.state().node_states()) {
      if (IsSavedTable(*object) && names_.contains(node))
        resources_[object.get()].mutable_table()->set_node(names_[node]);
    }
  }

  absl::Status Add(const Node* node, tf_data::Iterator& iterator, const StopToken& stop) {
    if (!names_.contains(node)) return absl::OkStatus();
    Listing::Iterator& listed = *listing_.add_iterators();
    listed.set_node(names_[node]);
    listed.set_handle(iterator.handle());
    return iterator.Inspect(stop, [&](const auto& position, const auto& unread) {
      listed.set_loss(position.loss);
      if (position.cursor == nullptr) return;
      const absl::StatusOr<int64_t> cursor = AddCursor(*position.cursor);
      absl::Status status = cursor.status();
      status.Update(AddElements(unread, *listed.mutable_unread()));
      if (status.ok()) return listed.set_cursor(*cursor);
      listed.clear_unread();
      listed.set_loss(status.message());
    });
  }

 private:
  static void Name(const std::pair<std::string, std::string>& place, auto& listed) {
    listed.set_container(place.first);
    listed.set_name(place.second);
  }
  static bool IsSavedTable(const Object& object) {
    const auto* table = dynamic_cast<const LookupTable*>(&object);
    return table != nullptr && table->is_ready();
  }

  absl::StatusOr<int64_t> AddCursor(const tf_data::Cursor& cursor) {
    Listing::Cursor listed;
    ASSIGN_OR_RETURN(const int64_t dataset, AddValue({.object = cursor.dataset}));
    listed.set_dataset(dataset);
    listed.mutable_counters()->Add(cursor.counters.begin(), cursor.counters.end());
    listed.set_has_ended(cursor.has_ended);
    RETURN_IF_ERROR(AddElements(cursor.buffer, *listed.mutable_buffer()));
    for (const auto& input : cursor.inputs) {
      ASSIGN_OR_RETURN(const int64_t position,
                       input == nullptr ? absl::StatusOr<int64_t>(-1) : AddCursor(*input));
      listed.add_inputs(position);
    }
    *listing_.add_cursors() = std::move(listed);
    return listing_.cursors_size() - 1;
  }

  absl::Status AddElements(const auto& elements,
                           google::protobuf::RepeatedPtrField<Listing::Values>& listed) {
    for (const tf_data::Element& element : elements)
      RETURN_IF_ERROR(AddValues(element, *listed.Add()->mutable_values()));
    return absl::OkStatus();
  }

  absl::Status AddValues(std::span<const Value> values, Positions& listed) {
    for (const Value& value : values) {
      ASSIGN_OR_RETURN(const int64_t position, AddValue(value));
      listed.Add(position);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> AddValue(const Value& value) {
    const Identity identity = value.tensor ? Identity(value.tensor.buffer(), value.tensor.shape())
                                           : Identity(value.object, {});
    if (const auto found = added_.find(identity); found != added_.end()) return found->second;
    Listing::Value listed;
    if (value.tensor) {
      listed.set_tensor(AddTensor(value.tensor, value.tensor.buffer()->version()));
    } else {
      RETURN_IF_ERROR(Describe(*value.object, listed));
    }
    *listing_.add_values() = std::move(listed);
    return added_[identity] = listing_.values_size() - 1;
  }

  std::string AddTensor(const Tensor& tensor, uint64_t number) {
    std::string key = absl::StrCat("#iterators/", listing_.values_size());
    std::string& version = contents_.versions[key];
    version = absl::StrCat(number, " ", tensor.type());
    absl::StrAppend(&contents_.fingerprint, key, " ", version);
    contents_.tensors[key] = tensor;
    return key;
  }

  absl::Status Describe(const Object& object, Listing::Value& listed) {
    if (const auto found = resources_.find(&object); found != resources_.end()) {
      listed = found->second;
      return absl::OkStatus();
    }
    if (const auto* dataset = dynamic_cast<const tf_data::Dataset*>(&object))
      return DescribeDataset(*dataset, *listed.mutable_dataset());
    if (const auto* batch = dynamic_cast<const VariantBatch*>(&object))
      return AddValues(batch->items, *listed.mutable_batch()->mutable_values());
    if (const auto* sparse = dynamic_cast<const tf_data::SparseVariant*>(&object))
      return AddValues(sparse->items, *listed.mutable_sparse()->mutable_values());
    if (const auto* ragged = dynamic_cast<const RaggedVariant*>(&object))
      return DescribeRagged(*ragged, *listed.mutable_ragged());
    // A value of no kind is a handle to nothing, such as DummySeedGenerator's.
    if (typeid(object) == typeid(Object)) return absl::OkStatus();
    return Unimplemented("it held a list, an optional, a summary writer or a table not yet filled");
  }

  absl::Status DescribeRagged(const RaggedVariant& ragged, Listing::Values& listed) {
    for (const Dims& splits : ragged.splits) {
      // These tensors are new at each save, so a hash stands in for the buffer's version.
      const std::string key =
          AddTensor(Tensor::Vector(DType::kInt64, splits), absl::HashOf(splits));
      listed.add_values(listing_.values_size());
      listing_.add_values()->set_tensor(key);
    }
    return AddValues(ragged.items, *listed.mutable_values());
  }

  absl::Status DescribeDataset(const tf_data::Dataset& dataset, Listing::Dataset& listed) {
    listed.set_node(names_[&dataset.node()]);
    RETURN_IF_ERROR(AddValues(dataset.inputs(), *listed.mutable_inputs()));
    const tf_data::Dataset::Shared shared = dataset.shared();
    listed.set_seed(shared.seed);
    listed.set_passes(shared.passes);
    listed.set_is_cached(shared.cached != nullptr);
    return listed.is_cached() ? AddElements(*shared.cached, *listed.mutable_cached())
                              : absl::OkStatus();
  }

  // It holds the buffer or the object, so that no later one can have its address.
  using Identity = std::pair<std::shared_ptr<const void>, Dims>;

  Contents& contents_;
  Listing& listing_;
  absl::flat_hash_map<const Node*, std::string_view> names_;
  absl::flat_hash_map<const Object*, Listing::Value> resources_;
  absl::flat_hash_map<Identity, int64_t> added_;
};

}  // namespace

absl::Status TakeIterators(Session& session, NamedNodes nodes, const StopToken& stop,
                           Contents& contents) {
  const auto iterators = tf_data::IteratorTable::Of(session.state()).List();
  if (iterators.empty()) return absl::OkStatus();
  IteratorWriter writer(session, nodes, contents);
  for (const auto& [node, iterator] : iterators) RETURN_IF_ERROR(writer.Add(node, *iterator, stop));
  return absl::OkStatus();
}

}  // namespace tensorweir
