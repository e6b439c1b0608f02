#include "client/cpp/graph.h"

#include <algorithm>

namespace tensorweir::client {
namespace {

// Returns "a" and "a/b" for "a/b/c".
std::vector<std::string_view> PrefixesOf(std::string_view name) {
  std::vector<std::string_view> prefixes;
  for (size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '/') prefixes.push_back(name.substr(0, i));
  }
  return prefixes;
}

template <Element To, Element From>
Tensor Narrowed(const Tensor& numbers) {
  const std::vector<From> wide = *numbers.Elements<From>();
  return {numbers.shape(), std::vector<To>(wide.begin(), wide.end())};
}

Tensor InOwnType(const Input& input) {
  const Tensor& numbers = *input.constant;
  if (input.own_type == v1::DT_FLOAT) return Narrowed<float, double>(numbers);
  if (input.own_type != v1::DT_INT32) return numbers;
  return numbers.dtype() == v1::DT_INT64 ? Narrowed<int32_t, int64_t>(numbers)
                                         : Narrowed<int32_t, uint64_t>(numbers);
}

// What decides the type of the C++ numbers that are passed for `wanted`.
struct Typing {
  const Output* like = nullptr;
  v1::DataType type = v1::DT_INVALID;
};

Typing FindTyping(const Argument& wanted, std::initializer_list<Argument> arguments) {
  if (wanted.type_attr.empty()) return {.type = wanted.type};
  Typing typing;
  for (const Argument& argument : arguments) {
    // These are the names that ops on variables give to the variable's type.
    const bool is_variable = argument.type == v1::DT_RESOURCE &&
                             (wanted.type_attr == "dtype" || wanted.type_attr == "T");
    for (const Input& input : argument.inputs) {
      if (is_variable && input.handle) return {.like = &*input.output};
      if (argument.type_attr != wanted.type_attr) continue;
      if (input.output) return {.like = &*input.output};
      if (input.own_type == v1::DT_INVALID) return {.type = input.constant->dtype()};
      if (typing.type == v1::DT_INVALID || typing.type == v1::DT_INT32 ||
          input.own_type == v1::DT_FLOAT)
        typing.type = input.own_type;
    }
  }
  return typing;
}

std::vector<Output> OutputsOf(const Output& node, size_t count) {
  std::vector<Output> outputs;
  for (size_t i = 0; i < count; ++i) outputs.push_back(node[static_cast<int>(i)]);
  return outputs;
}

}  // namespace

std::string Graph::UniqueName(std::string_view base) {
  std::string name(base);
  while (!suffixes_.try_emplace(name, 0).second) name = absl::StrCat(base, "_", ++suffixes_[base]);
  return name;
}

std::string Graph::UniqueScope(std::string_view base) {
  const std::string wanted = absl::StrCat(context_.name_prefix, base);
  std::string name = UniqueName(wanted);
  while (prefixes_.contains(name)) name = UniqueName(wanted);
  return name;
}

Output Graph::AddNode(const std::string& name, std::string_view op,
                      const std::vector<Output>& inputs, const Attrs& attrs,
                      const std::vector<Output>& after) {
  // The server goes by names alone, and would move such a node into the body.
  for (std::string_view prefix : PrefixesOf(name)) {
    prefixes_.emplace(prefix);
    if (bodies_.contains(prefix) && !context_.name_prefix.starts_with(absl::StrCat(prefix, "/"))) {
      Fail(absl::StrCat("'", name, "' is outside the body '", prefix,
                        "', so its name must not start with that"));
    }
  }
  v1::NodeDef& node = *def_.add_node();
  node.set_name(name);
  node.set_op(op);
  node.set_device(context_.device);
  for (const Output& input : inputs) node.add_input(input.name());
  for (const Output& control : after) node.add_input("^" + control.node);
  for (const Output& control : context_.controls) node.add_input("^" + control.node);
  for (const auto& [key, value] : attrs) {
    if (value.proto.value_case() != v1::AttrValue::VALUE_NOT_SET)
      (*node.mutable_attr())[key] = value.proto;
  }
  return {this, name};
}

Output Graph::Op(std::string_view op, const std::vector<Output>& inputs, const Attrs& attrs,
                 std::string_view name, const std::vector<Output>& after) {
  return AddNode(UniqueName(absl::StrCat(context_.name_prefix, name.empty() ? op : name)), op,
                 inputs, attrs, after);
}

Output Graph::Resolve(const Input& input, const Output* like, v1::DataType type) {
  if (input.handle && type == v1::DT_RESOURCE) return *input.handle;
  if (input.output) return *input.output;
  if (input.own_type == v1::DT_INVALID) return Constant(*input.constant);
  if (like != nullptr) return Op("Literal", {*like}, {{"value", *input.constant}});
  if (type == v1::DT_INVALID || type == input.own_type) return Constant(InOwnType(input));
  if (type == input.constant->dtype()) return Constant(*input.constant);
  // The server converts, so that it can refuse a number that the type cannot hold.
  v1::Tensor zero;
  zero.set_dtype(type);
  const Output example = Constant(Tensor(std::move(zero)));
  return Resolve(input, &example);
}

Output Graph::Apply(std::string_view op, std::initializer_list<Argument> arguments,
                    const Attrs& attrs, std::string_view name) {
  std::vector<Output> inputs;
  for (const Argument& argument : arguments) {
    const Typing typing = FindTyping(argument, arguments);
    for (const Input& input : argument.inputs)
      inputs.push_back(Resolve(input, typing.like, typing.type));
  }
  return Op(op, inputs, attrs, name);
}

Output Graph::Placeholder(std::string_view name, v1::DataType dtype, const Shape& shape) {
  return Op("Placeholder", {}, {{"dtype", dtype}, {"shape", Attr::OfShape(shape)}}, name);
}

Variable Graph::AddVariable(std::string_view name, v1::DataType dtype, const Shape& shape,
                            const Output& initial) {
  const Output handle =
      Op("VarHandleOp", {}, {{"dtype", dtype}, {"shape", Attr::OfShape(shape)}}, name);
  // TensorFlow does not fall back on the node's name, so a graph meant for it too has to spell it.
  (*def_.mutable_node()->rbegin()->mutable_attr())["shared_name"].set_s(handle.node);
  initializers_.push_back(
      AddNode(UniqueName(handle.node + "/init"), "AssignVariableOp", {handle, initial}));
  return {handle, AddNode(UniqueName(handle.node + "/read"), "ReadVariableOp", {handle}),
          initializers_.back()};
}

Variable Graph::GetVariable(std::string_view name, const Shape& shape,
                            const VariableOptions& options) {
  return Declare(name, nullptr, shape, options);
}

Variable Graph::GetVariableFrom(std::string_view name, const Input& first,
                                const VariableOptions& options) {
  return Declare(name, &first, {}, options);
}

Variable Graph::Declare(std::string_view name, const Input* first, const Shape& shape,
                        const VariableOptions& options) {
  const std::string full = absl::StrCat(context_.variable_prefix, name);
  const std::string type_and_shape =
      first != nullptr ? "" : absl::StrCat(v1::DataType_Name(options.dtype), " ", ShapeText(shape));
  if (const auto found = variables_.find(full); found != variables_.end()) {
    const std::string& declared = found->second.type_and_shape;
    if (context_.reuse == Reuse::kNever) {
      Fail(absl::StrCat("variable '", full, "' exists; to share it, open its scope with reuse"));
    } else if (!declared.empty() && !type_and_shape.empty() && declared != type_and_shape) {
      Fail(absl::StrCat("variable '", full, "' is ", declared, ", but is reused as ",
                        type_and_shape));
    }
    return found->second.variable;
  }
  if (context_.reuse == Reuse::kAlways)
    Fail(absl::StrCat("variable '", full, "' is to be reused, but has not been declared"));
  for (const char* part : {"", "/handle", "/initial_value", "/Assign"}) {
    if (!suffixes_.try_emplace(full + part, 0).second)
      Fail(absl::StrCat("variable '", full, "' needs the name '", full, part, "', which is taken"));
  }

  const Scope outside(*this, {.device = context_.device});
  std::vector<Output> inputs;
  Attrs attrs;
  if (first != nullptr) {
    inputs.push_back(Resolve(*first));
  } else {
    attrs = options.init ? options.init->attrs : outside.outer_.init.attrs;
    attrs.insert(
        {{"dtype", options.dtype}, {"shape", Attr::OfShape(shape)}, {"seed", options.seed}});
  }
  attrs.insert({{"trainable", options.trainable}, {"collections", options.collections}});
  Variable variable{.handle = {this, full + "/handle"},
                    .value = AddNode(full, "DeclareVariable", inputs, attrs),
                    .initializer = {this, full + "/Assign"}};
  initializers_.push_back(variable.initializer);
  variables_.emplace(full, Declaration{variable, type_and_shape});
  return variable;
}

Graph::Scope Graph::NameScope(std::string_view name) {
  Context inner = context_;
  if (!name.empty()) inner.name_prefix = UniqueScope(name) + "/";
  return {*this, std::move(inner)};
}

Graph::Scope Graph::VariableScope(std::string_view name, const VariableScopeOptions& options) {
  Context inner = context_;
  if (!name.empty()) {
    inner.name_prefix = UniqueScope(name) + "/";
    absl::StrAppend(&inner.variable_prefix, name, "/");
  }
  inner.reuse = options.reuse.value_or(inner.reuse);
  inner.init = options.init.value_or(inner.init);
  return {*this, std::move(inner)};
}

Graph::Scope Graph::Device(std::string_view device) {
  Context inner = context_;
  inner.device = device;
  return {*this, std::move(inner)};
}

Graph::Scope Graph::ControlDependencies(const std::vector<Output>& nodes) {
  Context inner = context_;
  inner.controls.insert(inner.controls.end(), nodes.begin(), nodes.end());
  return {*this, std::move(inner)};
}

Graph::Scope Graph::Body(const std::string& name) {
  bodies_.insert(name);
  Context inner = context_;
  inner.name_prefix = name + "/";
  inner.controls.clear();  // The node that runs the body waits for them.
  return {*this, std::move(inner)};
}

std::vector<Output> Graph::Cond(const Input& predicate, const std::function<Inputs()>& then_branch,
                                const std::function<Inputs()>& else_branch, std::string_view name) {
  std::vector<Output> inputs = {Resolve(predicate)};
  const std::string full = UniqueScope(name);
  const auto add_branch = [&](const char* part, const std::function<Inputs()>& branch) {
    const Scope scope = Body(full + part);
    const Inputs results = branch();
    for (const Input& result : results) inputs.push_back(Resolve(result));
    return results.size();
  };
  const size_t then_count = add_branch("/then", then_branch);
  const size_t else_count = add_branch("/else", else_branch);
  if (then_count != else_count || then_count == 0) {
    Fail(absl::StrCat("the branches of '", full, "' give ", then_count, " and ", else_count,
                      " results, but must give the same number, and at least one"));
  }
  return OutputsOf(AddNode(full, "Cond", inputs), std::max(then_count, else_count));
}

std::vector<Output> Graph::While(const std::function<Output(const std::vector<Output>&)>& condition,
                                 const std::function<Inputs(const std::vector<Output>&)>& body,
                                 const Inputs& first_values, std::string_view name) {
  std::vector<Output> values;
  for (const Input& first : first_values) values.push_back(Resolve(first));
  const std::string full = UniqueScope(name);
  std::vector<Output> inputs;
  {
    const Scope scope = Body(full);
    for (Output& value : values) value = Op("LoopVariable", {value});
    inputs.push_back(condition(values));
    inputs.insert(inputs.end(), values.begin(), values.end());
    const Inputs next = body(values);
    if (next.size() != values.size() || values.empty()) {
      Fail(absl::StrCat("the body of '", full, "' gives ", next.size(), " results for ",
                        values.size(), " values, but must give one for each, and at least one"));
    }
    for (size_t i = 0; i < std::min(next.size(), values.size()); ++i)
      inputs.push_back(Resolve(next[i], &values[i]));
  }
  return OutputsOf(AddNode(full, "Loop", inputs), values.size());
}

}  // namespace tensorweir::client
