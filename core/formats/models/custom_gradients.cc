#include "core/formats/models/custom_gradients.h"

#include "core/graph/codec/gradient_override_codec.h"
#include "core/graph/op_registry.h"

namespace tensorweir {
namespace {

using Types = std::vector<v1::DataType>;

// Each binding copies the signature of its gradient, which a file could make long and use often.
constexpr int64_t kMaxCopiedArguments = 1'000'000;

// Puts together the message of a small function.
class FunctionWriter {
 public:
  explicit FunctionWriter(const std::string& name) { def_.mutable_signature()->set_name(name); }

  std::vector<std::string> AddArguments(const Types& types) {
    std::vector<std::string> names;
    for (const v1::DataType type : types) {
      auto& argument = *def_.mutable_signature()->add_input_arg();
      argument.set_name(absl::StrCat("argument_", def_.signature().input_arg_size()));
      argument.set_type(type);
      names.push_back(argument.name());
    }
    return names;
  }
  v1::NodeDef& AddNode(std::string_view op, std::span<const std::string> inputs) {
    v1::NodeDef& node = *def_.add_node_def();
    node.set_name(absl::StrCat("node_", def_.node_def_size()));
    node.set_op(op);
    node.mutable_input()->Assign(inputs.begin(), inputs.end());
    return node;
  }
  // Returns `tensor` through an op that has one input and one output.
  void AddResult(std::string_view op, const std::string& tensor, v1::DataType type) {
    v1::NodeDef& node = AddNode(op, {&tensor, 1});
    (*node.mutable_attr())["T"].set_type(type);
    auto& result = *def_.mutable_signature()->add_output_arg();
    result.set_name(absl::StrCat("result_", def_.signature().output_arg_size()));
    result.set_type(type);
    (*def_.mutable_ret())[result.name()] =
        absl::StrCat(node.name(), ":", OpRegistry::Global().Find(op)->outputs[0].name, ":0");
  }
  v1::FunctionDef Finish() { return std::move(def_); }

 private:
  v1::FunctionDef def_;
};

Types TypesOf(const google::protobuf::RepeatedPtrField<v1::OpDef::ArgDef>& arguments) {
  Types types;
  for (const auto& argument : arguments) types.push_back(argument.type());
  return types;
}

void MakeCall(const std::string& function, const Types& inputs, const Types& outputs,
              v1::NodeDef& node) {
  const bool has_resources = std::ranges::count(inputs, v1::DT_RESOURCE) > 0;
  node.set_op(has_resources ? "StatefulPartitionedCall" : "PartitionedCall");
  auto& attrs = *node.mutable_attr();
  attrs["f"].mutable_func()->set_name(function);
  attrs["Tin"].mutable_list()->mutable_type()->Assign(inputs.begin(), inputs.end());
  attrs["Tout"].mutable_list()->mutable_type()->Assign(outputs.begin(), outputs.end());
}

// Says for each of `count` inputs whether the gradient has a tensor for it, and not None.
std::optional<std::vector<bool>> FindGiven(const compat::StructuredValue& outputs, size_t count) {
  std::vector<bool> given;
  for (const auto& value :
       outputs.has_list_value() ? outputs.list_value().values() : outputs.tuple_value().values()) {
    if (!value.has_none_value() && !value.has_tensor_spec_value()) return std::nullopt;
    given.push_back(value.has_tensor_spec_value());
  }
  return given.size() == count ? std::optional(given) : std::nullopt;
}

class Binder {
 public:
  Binder(const compat::SavedObjectGraph& objects, const CapturedObjects& captured,
         v1::FunctionDefLibrary& library)
      : objects_(objects), captured_(captured), library_(library) {
    for (const v1::FunctionDef& function : library.function())
      functions_[function.signature().name()] = &function;
    for (const v1::RegisteredGradient& entry : library.registered_gradients())
      gradients_[entry.registered_op_type()] = entry.gradient_func();
  }

  void Run() {
    for (v1::FunctionDef& function : *library_.mutable_function()) {
      // A captured tensor must be made before the node that is to take it.
      earlier_.clear();
      for (const auto& argument : function.signature().input_arg()) earlier_[argument.name()];
      for (v1::NodeDef& node : *function.mutable_node_def()) {
        if (node.op() == "IdentityN" && copied_arguments_ < kMaxCopiedArguments)
          Bind(function.signature().name(), node);
        earlier_[node.name()] = &node;
      }
    }
    for (v1::FunctionDef& function : added_) *library_.add_function() = std::move(function);
  }

 private:
  // Spells a captured object as an input in `function`, or returns "" if there is no way to.
  std::string Spell(const std::string& function, int32_t id) const {
    if (id < 0 || id >= objects_.nodes_size()) return "";
    if (!objects_.nodes(id).has_captured_tensor()) {
      const auto own = captured_.find(function);
      return own != captured_.end() && own->second.contains(id) ? own->second.at(id) : "";
    }
    const auto& tensor = objects_.nodes(id).captured_tensor();
    const auto [name, port] = ParseTensorName(tensor.name());
    const auto found = earlier_.find(name);
    if (tensor.concrete_function() != function || found == earlier_.end()) return "";
    if (found->second == nullptr) return std::string(name);
    const OpDef* op = OpRegistry::Global().Find(found->second->op());
    if (op == nullptr || op->outputs.empty()) return "";
    if (op->outputs.size() == 1) return absl::StrCat(name, ":", op->outputs[0].name, ":", port);
    const auto is_single = [](const ArgDef& output) { return output.count_attr < 0; };
    if (port >= std::ssize(op->outputs) || !std::ranges::all_of(op->outputs, is_single)) return "";
    return absl::StrCat(name, ":", op->outputs[port].name, ":0");
  }

  void Bind(const std::string& function, v1::NodeDef& node) {
    const auto registered = gradients_.find(GradientOverrideOf(node));
    if (registered == gradients_.end() || !functions_.contains(registered->second)) return;
    const v1::OpDef& gradient = functions_.at(registered->second)->signature();
    const auto record = objects_.concrete_functions().find(gradient.name());
    if (record == objects_.concrete_functions().end()) return;
    copied_arguments_ += gradient.input_arg_size() + gradient.output_arg_size() +
                         record->second.bound_inputs_size() +
                         record->second.output_signature().list_value().values_size() +
                         record->second.output_signature().tuple_value().values_size();

    Types outputs;
    for (const int type : (*node.mutable_attr())["T"].list().type())
      outputs.push_back(static_cast<v1::DataType>(type));
    const size_t count = outputs.size();
    const Types inputs = TypesOf(gradient.input_arg());
    const auto given = FindGiven(record->second.output_signature(), count);
    std::vector<std::string> captures;
    for (const int32_t id : record->second.bound_inputs()) captures.push_back(Spell(function, id));
    if (!given || count == 0 || node.input_size() < std::ssize(outputs) ||
        std::ranges::count(*given, true) != gradient.output_arg_size() ||
        inputs.size() != count + captures.size() || std::ranges::count(captures, "") > 0 ||
        !std::ranges::equal(std::span(inputs).first(count), outputs))
      return;

    const std::string name = absl::StrCat(gradient.name(), "_use_", added_.size() / 2);
    if (functions_.contains(name) || functions_.contains(name + "_gradient")) return;
    AddIdentity(name, inputs, count);
    AddGradient(name, gradient, *given);
    std::vector<std::string> spelled(node.input().begin(), node.input().end());
    spelled.insert(spelled.begin() + std::ssize(outputs), captures.begin(), captures.end());
    node.mutable_input()->Assign(spelled.begin(), spelled.end());
    node.clear_attr();
    MakeCall(name, inputs, outputs, node);
  }

  // Adds a function that returns the first `count` of its arguments.
  void AddIdentity(const std::string& name, const Types& inputs, size_t count) {
    FunctionWriter writer(name);
    const std::vector<std::string> arguments = writer.AddArguments(inputs);
    for (size_t i = 0; i < count; ++i) writer.AddResult("Identity", arguments[i], inputs[i]);
    added_.push_back(writer.Finish());
  }

  // A library's gradient takes the function's arguments and then the gradients of its results, and
  // returns something for each argument.
  void AddGradient(const std::string& name, const v1::OpDef& saved,
                   const std::vector<bool>& given) {
    const Types inputs = TypesOf(saved.input_arg());
    const Types results = TypesOf(saved.output_arg());
    const int64_t count = std::ssize(given);
    FunctionWriter writer(name + "_gradient");
    std::vector<std::string> passed = writer.AddArguments(inputs);
    std::ranges::copy(writer.AddArguments({inputs.begin(), inputs.begin() + count}),
                      passed.begin());
    v1::NodeDef& call = writer.AddNode("", passed);
    MakeCall(saved.name(), inputs, results, call);
    const std::string source = call.name();
    for (int64_t i = 0, next = 0; i < std::ssize(inputs); ++i) {
      if (i < count && given[i]) {
        writer.AddResult("Identity", absl::StrCat(source, ":output:", next), results[next]);
        ++next;
      } else {  // The reverse pass takes plain zeros as no gradient at all.
        const int64_t like = inputs[i] == v1::DT_RESOURCE ? 0 : i;
        writer.AddResult("ZerosLike", passed[like], inputs[like]);
      }
    }
    added_.push_back(writer.Finish());
    v1::GradientDef& entry = *library_.add_gradient();
    entry.set_function_name(name);
    entry.set_gradient_func(name + "_gradient");
  }

  const compat::SavedObjectGraph& objects_;
  const CapturedObjects& captured_;
  v1::FunctionDefLibrary& library_;
  absl::flat_hash_map<std::string, const v1::FunctionDef*> functions_;
  absl::flat_hash_map<std::string, std::string> gradients_;  // The key is the name that nodes give.
  // This holds the nodes so far of the function that is being read, and null for each argument.
  absl::flat_hash_map<std::string, const v1::NodeDef*> earlier_;
  std::vector<v1::FunctionDef> added_;
  int64_t copied_arguments_ = 0;
};

}  // namespace

void BindCustomGradients(const compat::SavedObjectGraph& objects, const CapturedObjects& captured,
                         v1::FunctionDefLibrary& library) {
  if (!library.registered_gradients().empty()) Binder(objects, captured, library).Run();
}

}  // namespace tensorweir
