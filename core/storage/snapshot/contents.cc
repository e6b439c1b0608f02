#include "core/storage/snapshot/contents.h"

#include "absl/strings/ascii.h"
#include "core/graph/subgraph.h"
#include "core/ops/host/lookup_table.h"
#include "core/ops/support/dims.h"
#include "core/ops/support/random_stream.h"
#include "core/runtime/variable_locks.h"
#include "core/storage/snapshot/iterators.h"

namespace tensorweir {
namespace {

class ContentsBuilder {
 public:
  void AddVariable(const std::string& container, const Variable& variable) {
    const Tensor& value = variable.value();
    if (!value || variable.lender() != nullptr) return;
    const std::string& name = variable.name();
    state::Contents::Variable& listed = *contents_.listing.add_variables();
    listed.set_container(container);
    listed.set_name(name);
    // A variable keeps its own name where it can, so that the bundle also serves as a checkpoint.
    const bool is_plain = container == VariableStore::kDefaultContainer &&
                          absl::ascii_isalnum(name[0]) && AsText(name) == name;
    listed.set_value(is_plain ? name : NewKey());
    std::string& version = contents_.versions[listed.value()];
    version = absl::StrCat(value.buffer()->version(), " ", value.type());
    absl::StrAppend(&contents_.fingerprint, listed.value(), " ", version);
    contents_.tensors[listed.value()] = value;
  }

  // Returns null unless `object` is a table that has entries to keep.
  state::Contents::Table* AddTable(const std::shared_ptr<Object>& object) {
    const auto table = std::dynamic_pointer_cast<const LookupTable>(object);
    if (table == nullptr || !table->is_ready()) return nullptr;
    state::Contents::Table* listed = contents_.listing.add_tables();
    listed->set_keys(NewKey());
    listed->set_values(NewKey());
    listed->set_is_mutable(table->is_mutable());
    absl::StrAppend(&contents_.fingerprint, listed->keys(), "@", table->revision(), " ");
    tables_.push_back(table);
    return listed;
  }

  void AddRandomStream(const std::string& node, const RandomStream::Position& position) {
    state::Contents::RandomStream& listed = *contents_.listing.add_random_streams();
    listed.set_node(node);
    listed.set_key(position.key);
    listed.set_counter_low(position.low);
    listed.set_counter_high(position.high);
  }

  void AddObjects(Session& session, const std::vector<std::pair<std::string, const Node*>>& nodes) {
    for (const auto& [place, object] : session.state().variables().objects()) {
      if (state::Contents::Table* listed = AddTable(object)) {
        listed->set_container(place.first);
        listed->set_name(place.second);
      }
    }
    auto states = session.state().node_states();
    for (const auto& [name, node] : nodes) {
      const auto found = states.find(node);
      const std::shared_ptr<Object> state = found == states.end() ? nullptr : found->second;
      if (state::Contents::Table* listed = AddTable(state)) {
        listed->set_node(name);
      } else if (auto* stream = dynamic_cast<RandomStream*>(state.get())) {
        AddRandomStream(name, stream->position());
      } else if (RandomStream::IsUsedBy(*node) && node->attr<int64_t>("seed") != 0) {
        // A client's function is saved as it was sent, without the seeds that its nodes were given.
        AddRandomStream(name, RandomStream(*node).position());
      }
    }
  }

  absl::Status AddIterators(Session& session, NamedNodes nodes, const StopToken& stop) {
    return TakeIterators(session, nodes, stop, contents_);
  }

  const std::string& fingerprint() const { return contents_.fingerprint; }

  absl::StatusOr<Contents> Finish(std::string_view known) && {
    if (contents_.fingerprint == known) {
      contents_.tensors.clear();
      return std::move(contents_);
    }
    for (int i = 0; i < std::ssize(tables_); ++i) {
      const state::Contents::Table& listed = contents_.listing.tables(i);
      ASSIGN_OR_RETURN(
          std::tie(contents_.tensors[listed.keys()], contents_.tensors[listed.values()]),
          tables_[i]->Export());
    }
    return std::move(contents_);
  }

 private:
  std::string NewKey() { return absl::StrCat("#", keys_++); }

  Contents contents_{.fingerprint = "contents"};
  std::vector<std::shared_ptr<const LookupTable>> tables_;
  int64_t keys_ = 0;
};

absl::StatusOr<std::shared_ptr<Object>> ReadTable(const state::Contents::Table& listed,
                                                  TensorSource read) {
  ASSIGN_OR_RETURN(const Tensor keys, read(listed.keys()));
  ASSIGN_OR_RETURN(const Tensor values, read(listed.values()));
  if (!LookupTable::kKeyTypes.contains(keys.dtype()) || values.shape().empty())
    return Corrupt("a lookup table", "none maps ", keys.type(), " to ", values.type());
  auto table = std::make_shared<LookupTable>(
      keys.dtype(), TensorType{values.dtype(), Tail(values.shape(), 1)}, listed.is_mutable());
  RETURN_IF_ERROR(table->Fill(keys, values));
  return table;
}

}  // namespace

absl::StatusOr<Contents> TakeContents(Session& session, std::string_view known,
                                      const StopToken& stop) {
  const auto nodes = QualifiedNodes(session.graph());
  // A run that was compiled while the locks were awaited may have made more variables.
  VariableStore::Listing<Variable> variables;
  std::optional<VariableLocks> locks;
  for (auto now = session.state().variables().variables(); !locks || now != variables;
       now = session.state().variables().variables()) {
    variables = std::move(now);
    const auto each = std::views::values(variables);
    RETURN_IF_ERROR(locks.emplace().Acquire({each.begin(), each.end()}, /*exclusive=*/false, stop));
  }

  ContentsBuilder builder;
  for (const auto& [place, variable] : variables) builder.AddVariable(place.first, *variable);
  builder.AddObjects(session, nodes);
  RETURN_IF_ERROR(builder.AddIterators(session, nodes, stop));
  return std::move(builder).Finish(known);
}

absl::StatusOr<Contents> TakeObjects(Session& session, std::string_view known) {
  ContentsBuilder builder;
  builder.AddObjects(session, QualifiedNodes(session.graph()));
  return std::move(builder).Finish(known);
}

absl::StatusOr<Contents> ListContents(Session& session) {
  ContentsBuilder builder;
  for (const auto& [place, variable] : session.state().variables().variables())
    builder.AddVariable(place.first, *variable);
  builder.AddObjects(session, QualifiedNodes(session.graph()));
  const std::string known = builder.fingerprint();
  return std::move(builder).Finish(known);
}

absl::Status PutContents(const state::Contents& listing, TensorSource read, Session& session) {
  const auto named = QualifiedNodes(session.graph());
  const absl::flat_hash_map<std::string, const Node*> nodes(named.begin(), named.end());
  const auto find = [&](const std::string& name) -> absl::StatusOr<const Node*> {
    const auto found = nodes.find(name);
    if (found == nodes.end()) return NotFound("the graph has no node ", Quote(name));
    return found->second;
  };
  for (const state::Contents::Variable& listed : listing.variables()) {
    ASSIGN_OR_RETURN(Tensor value, read(listed.value()));
    session.state().variables().Find(listed.container(), listed.name())->Assign(std::move(value));
  }
  for (const state::Contents::Table& listed : listing.tables()) {
    ASSIGN_OR_RETURN(std::shared_ptr<Object> table, ReadTable(listed, read));
    const auto give = [&] { return table; };
    if (listed.node().empty()) {
      session.state().variables().FindObject(listed.container(), listed.name(), give);
      continue;
    }
    ASSIGN_OR_RETURN(const Node* node, find(listed.node()));
    session.state().NodeState(*node, give);
  }
  for (const state::Contents::RandomStream& listed : listing.random_streams()) {
    ASSIGN_OR_RETURN(const Node* node, find(listed.node()));
    if (!RandomStream::IsUsedBy(*node))
      return node->WithNodeContext(InvalidArgument("is not random"));
    auto stream = std::make_shared<RandomStream>(*node);
    stream->MoveTo({listed.key(), listed.counter_low(), listed.counter_high()});
    session.state().NodeState(*node, [&] { return stream; });
  }
  return PutIterators(listing.iterators(), read, named, session);
}

absl::Status PutContents(const state::Contents& listing, const Checkpoint& tensors,
                         Session& session) {
  const auto read = [&](const std::string& key) -> absl::StatusOr<Tensor> {
    const auto found = tensors.entries.find(key);
    if (found == tensors.entries.end()) return Corrupt(tensors.path, "it lacks ", Quote(key));
    return tensors.Read(key, found->second.dtype, {});
  };
  return PutContents(listing, read, session);
}

}  // namespace tensorweir
