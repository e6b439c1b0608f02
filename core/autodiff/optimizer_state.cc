#include "core/autodiff/optimizer_state.h"

#include <set>

#include "absl/functional/overload.h"
#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/graph/variables.h"

namespace tensorweir {
namespace {

using Names = std::vector<std::string_view>;

// Names the slots that tell one kind of optimizer from another.
Names SlotsOfEachVariable(const Optimizer& optimizer) {
  return std::visit(absl::Overload{
                        [](const Sgd&) { return Names(); },
                        [](const Momentum&) { return Names{"momentum"}; },
                        [](const Adam&) { return Names{"m", "v"}; },
                        [](const Adadelta&) { return Names{"accum", "accum_update"}; },
                        [](const Adagrad&) { return Names{"accumulator"}; },
                        [](const RmsProp& settings) {
                          return settings.centered ? Names{"rms", "momentum", "mg"}
                                                   : Names{"rms", "momentum"};
                        },
                    },
                    optimizer.kind);
}

std::string_view WithoutNumber(std::string_view scope) {
  const size_t last = scope.find_last_not_of("0123456789");
  return last < scope.size() - 1 && scope[last] == '_' ? scope.substr(0, last) : scope;
}

// Returns the slots of each optimizer under the scope, the earliest optimizer first.
std::vector<SlotHandles> GroupSlots(const Graph& graph, std::string_view scope) {
  std::vector<SlotHandles> groups;
  std::string_view latest;
  Graph::Collections collections = graph.collections();
  for (const Node* handle : collections[kOptimizerVariables]) {
    std::string_view rest = handle->name;
    if (handle->op == nullptr || !handle->op->names_variable || !absl::ConsumePrefix(&rest, scope))
      continue;
    const std::string_view number = rest.substr(0, rest.find('/'));
    const bool is_numbered =
        number.starts_with('_') && std::ranges::all_of(number.substr(1), absl::ascii_isdigit);
    if (number == rest || (!number.empty() && !is_numbered)) continue;
    if (std::exchange(latest, number) != number || groups.empty()) groups.emplace_back();
    groups.back().emplace(rest.substr(number.size() + 1), handle);
  }
  return groups;
}

}  // namespace

SlotHandles FindEarlierSlots(const Graph& graph, std::string_view scope, const Optimizer& optimizer,
                             std::span<const VariableUpdate> updates) {
  std::set<std::string> wanted;
  for (const VariableUpdate& update : updates) {
    for (std::string_view name : SlotsOfEachVariable(optimizer))
      wanted.insert(SlotKey(update.handle, name));
  }
  SlotHandles found;
  for (SlotHandles& group : GroupSlots(graph, WithoutNumber(scope))) {
    std::set<std::string> held;
    for (const auto& [key, handle] : group) {
      if (absl::StrContains(key, '/') && !key.ends_with("/master")) held.insert(key);
    }
    if (held == wanted && !held.empty()) {
      found = std::move(group);
    } else if (held.empty() && (wanted.empty() || !found.empty())) {
      // A step that resumed may have added state of its own, such as a schedule's count.
      found.merge(group);
    }
  }
  return found;
}

}  // namespace tensorweir
