#include "core/formats/models/object_graph.h"

#include <set>

#include "core/graph/variables.h"
#include "re2/re2.h"

namespace tensorweir {
namespace {

using Object = compat::SavedObjectGraph::Object;

// Returns the called function's name, or "" unless the node is a plain call.
std::string_view CalleeOf(const v1::NodeDef& node) {
  const auto found = node.attr().find("f");
  return found == node.attr().end() ? std::string_view() : found->second.func().name();
}

std::vector<std::string_view> DataInputsOf(const v1::NodeDef& node) {
  std::vector<std::string_view> inputs(node.input().begin(), node.input().end());
  std::erase_if(inputs, [](std::string_view input) { return input.starts_with('^'); });
  return inputs;
}

// Gives the numbers of the objects in the list that `owner` keeps under `name`, if it has one.
std::optional<std::set<int32_t>> ListOf(const compat::SavedObjectGraph& objects,
                                        const Object& owner, std::string_view name) {
  const auto list = std::ranges::find(owner.children(), name, &Object::Child::local_name);
  if (list == owner.children().end() || list->node_id() < 0 ||
      list->node_id() >= objects.nodes_size())
    return std::nullopt;
  std::set<int32_t> members;
  for (const Object::Child& child : objects.nodes(list->node_id()).children())
    members.insert(child.node_id());
  return members;
}

// Freezing a Keras layer leaves its variables' own flags alone, and shows only in the lists that
// the layers and the model keep.
std::vector<bool> FindFrozen(const compat::SavedObjectGraph& objects) {
  std::vector<bool> frozen(objects.nodes_size());
  const auto freeze = [&](int32_t id) {
    if (id >= 0 && id < objects.nodes_size()) frozen[id] = true;
  };
  // A file may have every object share one long list.
  int64_t budget = 64 * static_cast<int64_t>(objects.ByteSizeLong());
  for (int id = 0; id < objects.nodes_size(); ++id) {
    const Object& object = objects.nodes(id);
    if (object.has_variable() && !object.variable().trainable()) freeze(id);
    if (budget < 0) continue;
    const auto fixed = ListOf(objects, object, "non_trainable_variables");
    const auto trained = ListOf(objects, object, "trainable_variables");
    const auto all = ListOf(objects, object, "variables");
    for (const auto* list : {&fixed, &trained, &all}) budget -= *list ? std::ssize(**list) : 0;
    if (fixed) std::ranges::for_each(*fixed, freeze);
    for (const int32_t member : all&& trained ? *all : std::set<int32_t>()) {
      if (!trained->contains(member)) freeze(member);
    }
  }
  return frozen;
}

}  // namespace

CapturedObjects FindCapturedObjects(const v1::GraphDef& graph,
                                    const compat::SavedObjectGraph& objects) {
  CapturedObjects captured;
  // What a function captures comes as its last arguments.
  const auto bind = [&](std::string_view function, std::span<const std::string_view> names,
                        std::map<int32_t, std::string>& into) {
    const auto found = objects.concrete_functions().find(function);
    if (found == objects.concrete_functions().end()) return;
    const auto& ids = found->second.bound_inputs();
    if (ids.size() > std::ssize(names)) return;
    for (int i = 0; i < ids.size(); ++i) into.try_emplace(ids[i], names.last(ids.size())[i]);
  };
  for (const v1::NodeDef& node : graph.node())
    bind(CalleeOf(node), DataInputsOf(node), captured[""]);

  absl::flat_hash_map<std::string_view, const v1::FunctionDef*> functions;
  std::vector<const v1::FunctionDef*> open;
  for (const v1::FunctionDef& function : graph.library().function()) {
    const std::string& name = function.signature().name();
    functions[name] = &function;
    std::vector<std::string_view> arguments;
    for (const auto& argument : function.signature().input_arg())
      arguments.push_back(argument.name());
    if (name.empty() || !objects.concrete_functions().contains(name)) continue;
    bind(name, arguments, captured[name]);
    open.push_back(&function);
  }
  // The record leaves out the functions that only other functions call.
  while (!open.empty()) {
    const v1::FunctionDef& caller = *open.back();
    open.pop_back();
    absl::flat_hash_map<std::string, int32_t> ids;
    for (const auto& [id, argument] : captured[caller.signature().name()]) ids[argument] = id;
    for (const v1::NodeDef& node : caller.node_def()) {
      const auto callee = functions.find(CalleeOf(node));
      if (callee == functions.end() || captured.contains(callee->first)) continue;
      auto& own = captured[callee->first];
      const auto& arguments = callee->second->signature().input_arg();
      for (int i = 0; i < std::min(arguments.size(), node.input_size()); ++i) {
        if (const auto id = ids.find(node.input(i)); id != ids.end())
          own[id->second] = arguments[i].name();
      }
      open.push_back(callee->second);
    }
  }
  return captured;
}

void CollectVariables(const compat::SavedObjectGraph& objects,
                      const std::map<int32_t, std::string>& captured, Graph& graph) {
  const std::vector<bool> frozen = FindFrozen(objects);
  absl::flat_hash_map<std::string_view, bool> frozen_nodes;
  absl::flat_hash_map<std::string_view, bool> frozen_names;
  for (int id = 0; id < objects.nodes_size(); ++id) {
    if (!objects.nodes(id).has_variable()) continue;
    if (const auto node = captured.find(id); node != captured.end()) {
      frozen_nodes[node->second] |= frozen[id];
    } else {
      frozen_names[objects.nodes(id).variable().name()] |= frozen[id];
    }
  }
  // A variable that no signature uses can be told only by its name, which may have got a number.
  const auto is_frozen = [&](const std::string& name) {
    static constexpr LazyRE2 kNumbered = {R"((.*)_\d+)"};
    if (const auto found = frozen_nodes.find(name); found != frozen_nodes.end())
      return found->second;
    std::string_view base = name;
    if (!frozen_names.contains(base)) RE2::FullMatch(name, *kNumbered, &base);
    const auto found = frozen_names.find(base);
    return found != frozen_names.end() && found->second;
  };
  const std::vector<const Node*> handles = AllHandles(graph);
  GraphEdit edit(graph);
  for (const Node* handle : handles) {
    edit.AddToCollection(kAllVariables, *handle);
    if (!is_frozen(handle->name)) edit.AddToCollection(kTrainableVariables, *handle);
  }
  edit.Commit();
}

}  // namespace tensorweir
