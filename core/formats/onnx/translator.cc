#include "core/formats/onnx/translator.h"

#include "absl/hash/hash.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/limits.h"
#include "core/formats/onnx/node_order.h"
#include "re2/re2.h"

namespace tensorweir::onnx_import {
namespace {

using onnx::AttributeProto;

// Returns the path of the module that a node came from, followed by the node's name. PyTorch's
// older exporter puts the path in the name, and its newer one lists the modules around the node.
std::string PathOf(const onnx::NodeProto& node) {
  constexpr size_t kMaxLength = 256;
  static const LazyRE2 kInnermostModule = {R"('([^']+)', '[^']*'\]$)"};
  std::string path(absl::StripPrefix(node.name().empty() ? node.op_type() : node.name(), "/"));
  for (const auto& entry : node.metadata_props()) {
    if (std::string module; entry.key() == "pkg.torch.onnx.name_scopes" &&
                            RE2::PartialMatch(entry.value(), *kInnermostModule, &module))
      path = absl::StrCat(absl::StrReplaceAll(module, {{".", "/"}}), "/", path);
  }
  return LegalName(path.substr(0, kMaxLength));
}

}  // namespace

absl::StatusOr<Expr> Scope::Find(std::string_view name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer) {
    if (const auto found = scope->values.find(name); found != scope->values.end())
      return found->second;
  }
  return InvalidArgument("no input, initializer or earlier node gives the value ", Quote(name));
}

// A Call is one node while it is being translated.
class Translator::Call final : public OnnxNode {
 public:
  Call(Translator& translator, const onnx::NodeProto& node, const Scope& scope, std::string name)
      : translator_(translator),
        node_(node),
        scope_(scope),
        name_(std::move(name)),
        definition_(translator.definitions_.Of(node, opset())),
        outputs_(node.output_size()) {}

  absl::StatusOr<Exprs> Run() && {
    for (const std::string& name : node_.input()) {
      ASSIGN_OR_RETURN(inputs_.emplace_back(), name.empty() ? Expr{&builder()} : scope_.Find(name));
    }
    for (const AttributeProto& attribute : node_.attribute()) Bind(attribute);
    builder().BuildForClient(name_);
    const absl::Status status = Apply();
    // After a failure of the builder, a rule sees empty values and may blame those.
    RETURN_IF_ERROR(builder().status());
    RETURN_IF_ERROR(status);
    return std::move(outputs_);
  }

  GraphBuilder& builder() override { return translator_.builder_; }
  int opset() const override { return scope_.opsets->Of(node_); }

  int num_inputs() const override { return node_.input_size(); }
  bool has_input(int i) const override { return i < num_inputs() && inputs_[i]; }
  Expr widened_input(int i) override {
    if (has_input(i)) return inputs_[i];
    builder().Fail(InvalidArgument("needs input number ", i + 1));
    return {&builder()};
  }
  Expr input(int i) override {
    const Expr value = widened_input(i);
    if (translator_.narrow_.contains(value.edge))
      builder().Fail(Unimplemented("cannot take integers of under 8 bits as input number ", i + 1));
    return value;
  }
  Expr statistic(int i) override {
    translator_.frozen_.insert(input(i).edge);
    return input(i);
  }
  Expr setting(int i) override {
    const auto found = translator_.initial_values_.find(input(i).edge);
    if (found == translator_.initial_values_.end()) return input(i);
    translator_.settings_.insert(found->first);
    return builder().Constant(found->second);
  }

  int num_outputs() const override { return node_.output_size(); }
  bool wants(int output) const override {
    return output < num_outputs() && !node_.output(output).empty();
  }
  absl::Status Set(Expr value, int output) override {
    if (wants(output)) outputs_[output] = value;
    return absl::OkStatus();
  }

  ValueType TypeOf(const Expr& value) const override {
    const auto found = translator_.variants_.find(value.edge);
    return found != translator_.variants_.end() ? found->second
                                                : ValueType{value.dtype(), value.shape()};
  }
  void Describe(const Expr& value, ValueType type) override {
    translator_.variants_[value.edge] = std::move(type);
  }

  bool has_attr(std::string_view name) override { return Ask(name) != nullptr; }
  std::optional<ValueType> TypeAttr(std::string_view name) override {
    const Scope::Attribute* attribute = Ask(name);
    if (attribute == nullptr) return std::nullopt;
    const absl::StatusOr<ValueType> type = DecodeType(attribute->proto->tp());
    builder().Fail(type.status());
    return type.value_or(ValueType());
  }
  absl::StatusOr<Body> GraphAttr(std::string_view name) override {
    const Scope::Attribute* attribute = Ask(name);
    REQUIRE(attribute != nullptr && attribute->proto->has_g(), "needs the graph ", Quote(name));
    const onnx::GraphProto& graph = attribute->proto->g();
    Body body;
    for (const onnx::ValueInfoProto& input : graph.input()) {
      ASSIGN_OR_RETURN(body.inputs.emplace_back(), DecodeType(input.type()));
    }
    for (const onnx::ValueInfoProto& output : graph.output()) {
      ASSIGN_OR_RETURN(body.outputs.emplace_back(), DecodeType(output.type()));
    }
    const Scope inner{.opsets = attribute->scope->opsets,
                      .arguments = attribute->scope->arguments,
                      .outer = attribute->scope,
                      .prefix = absl::StrCat(name_, "/", name, "/"),
                      .depth = scope_.depth + 1,
                      .site = absl::HashOf(site(), name)};
    body.build = [this, &graph, inner](const Exprs& arguments) {
      absl::StatusOr<Exprs> results = translator_.Inline(graph, inner, arguments);
      builder().BuildForClient(name_);
      return results;
    };
    return body;
  }

  absl::Status ExpandFunction() override {
    if (definition_.schema == nullptr) return Unimplemented("this server lacks the op");
    onnx::NodeProto bound = node_;
    bound.clear_attribute();
    for (const auto& [name, attribute] : attributes_) {
      (*bound.add_attribute() = *attribute.proto).set_name(name);
      asked_.insert(name);
    }
    std::vector<onnx::TypeProto> types;
    for (int i = 0; i < num_inputs(); ++i) {
      if (!has_input(i)) bound.set_input(i, "");
      types.push_back(has_input(i) ? EncodeType(TypeOf(inputs_[i])) : onnx::TypeProto());
    }
    ASSIGN_OR_RETURN(const onnx::FunctionProto function,
                     StandardFunction(*definition_.schema, bound, types));
    return CallFunction(function, DefaultAttributes(*definition_.schema));
  }

  LoopHistory& loop_history() override { return translator_.loop_histories_[site()]; }

 private:
  size_t site() const { return absl::HashOf(scope_.site, &node_); }

  // In a function, an attribute may refer to one of the call's. It is absent if that is.
  void Bind(const AttributeProto& attribute) {
    if (attribute.ref_attr_name().empty()) {
      attributes_.insert_or_assign(attribute.name(), Scope::Attribute{&attribute, &scope_});
    } else if (scope_.arguments != nullptr) {
      if (const auto found = scope_.arguments->find(attribute.ref_attr_name());
          found != scope_.arguments->end())
        attributes_.insert_or_assign(attribute.name(), found->second);
    }
  }

  const Scope::Attribute* Ask(std::string_view name) {
    const auto found = attributes_.find(name);
    if (found == attributes_.end()) return nullptr;
    asked_.insert(found->first);
    return &found->second;
  }

  std::optional<Attr> FindAttr(std::string_view name) override {
    const Scope::Attribute* attribute = Ask(name);
    if (attribute == nullptr) return std::nullopt;
    absl::StatusOr<Attr> value = Decode(*attribute->proto);
    if (value.ok()) return *std::move(value);
    builder().Fail(WithContext(value.status(), "attribute " + Quote(name)));
    return std::nullopt;
  }

  absl::StatusOr<Attr> Decode(const AttributeProto& proto) {
    const auto literal = [](absl::StatusOr<Tensor> tensor) -> absl::StatusOr<Attr> {
      RETURN_IF_ERROR(tensor.status());
      return Literal::Of(*std::move(tensor));
    };
    switch (proto.type()) {
      case AttributeProto::INT:
        return proto.i();
      case AttributeProto::FLOAT:
        return proto.f();
      case AttributeProto::STRING:
        return proto.s();
      case AttributeProto::INTS:
        return Dims(proto.ints().begin(), proto.ints().end());
      case AttributeProto::FLOATS:
        return std::vector<float>(proto.floats().begin(), proto.floats().end());
      case AttributeProto::STRINGS:
        return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
      case AttributeProto::SPARSE_TENSOR:
        return literal(translator_.reader_.Read(proto.sparse_tensor()));
      case AttributeProto::TENSOR:
        if (IsNarrowInteger(proto.t().data_type()))
          return Unimplemented("only an initializer may have integers of under 8 bits");
        return literal(translator_.reader_.Read(proto.t()));
      default:
        return InvalidArgument("it is of the kind ",
                               AttributeProto::AttributeType_Name(proto.type()));
    }
  }

  absl::Status Apply() {
    if (definition_.function != nullptr) return CallFunction(*definition_.function, {});
    if (definition_.rule == nullptr) return ExpandFunction();
    // A rule that makes a constant in the type of a missing input throws.
    try {
      return ApplyRule();
    } catch (const absl::BadStatusOrAccess& error) {
      return error.status();
    }
  }

  // An attribute that nobody knows may change the result, so it cannot be passed over.
  absl::Status ApplyRule() {
    const onnx::OpSchema* schema = definition_.schema;
    RETURN_IF_ERROR((*definition_.rule)(*this));
    for (const auto& [name, attribute] : attributes_) {
      if (!asked_.contains(name) && !name.starts_with("__") &&
          (schema == nullptr || !DeclaresAttribute(*schema, std::string(name))))
        return Unimplemented("this server does not know the attribute ", Quote(name));
    }
    for (int i = 0; i < num_outputs(); ++i) {
      if (wants(i) && !outputs_[i]) return Unimplemented("cannot give output number ", i + 1);
    }
    return schema != nullptr ? CheckArity(*schema, node_) : absl::OkStatus();
  }

  absl::Status CallFunction(const onnx::FunctionProto& function,
                            std::vector<const AttributeProto*> defaults) {
    const Opsets opsets(function.opset_import(), scope_.opsets);
    Scope::Attributes arguments = attributes_;
    Scope inner{.opsets = &opsets,
                .arguments = &arguments,
                .prefix = name_ + "/",
                .depth = scope_.depth + 1,
                .site = site()};
    for (const AttributeProto& fallback : function.attribute_proto()) defaults.push_back(&fallback);
    for (const AttributeProto* fallback : defaults)
      arguments.try_emplace(fallback->name(), Scope::Attribute{fallback, &inner});
    REQUIRE(num_inputs() <= function.input_size() && num_outputs() <= function.output_size(),
            "has more inputs or outputs than its function");
    for (int i = 0; i < function.input_size(); ++i)
      inner.values[function.input(i)] = has_input(i) ? inputs_[i] : Expr{&builder()};
    RETURN_IF_ERROR(translator_.Translate(function.node(), inner));
    for (int i = 0; i < num_outputs(); ++i) {
      if (!wants(i)) continue;
      ASSIGN_OR_RETURN(outputs_[i], inner.Find(function.output(i)));
      REQUIRE(outputs_[i], "its function returns an input that is left out");
    }
    return absl::OkStatus();
  }

  Translator& translator_;
  const onnx::NodeProto& node_;
  const Scope& scope_;
  const std::string name_;
  const Definition definition_;
  Exprs inputs_;
  Exprs outputs_;
  Scope::Attributes attributes_;
  absl::flat_hash_set<std::string_view> asked_;
};

Expr Translator::AddConstant(Tensor value, int onnx_type) {
  const Expr constant = builder_.Constant(std::move(value));
  if (constant && IsNarrowInteger(onnx_type)) narrow_.insert(constant.edge);
  return constant;
}

absl::Status Translator::Translate(const NodeProtos& nodes, Scope& scope) {
  if (scope.depth > kMaxNesting)
    return ResourceExhausted("functions and subgraphs may nest ", kMaxNesting, " deep");
  for (const onnx::NodeProto* node : TopologicalOrder(nodes))
    RETURN_IF_ERROR(Translate(*node, scope));
  return absl::OkStatus();
}

absl::Status Translator::Translate(const onnx::NodeProto& node, Scope& scope) {
  // A graph that a rule builds twice, or a function of the standard, escapes the first count.
  if (++translated_ > limits.nodes)
    return ResourceExhausted("the model has more than ", limits.nodes, " nodes (--max_nodes)");
  const std::string name = scope.prefix + PathOf(node);
  const absl::StatusOr<Exprs> outputs = Call(*this, node, scope, name).Run();
  // The message names the innermost node of the model, and not one that was made for it.
  if (const absl::Status& status = outputs.status(); !status.ok()) {
    const std::string op = "ONNX " + LegalName(node.op_type().substr(0, 64));
    if (absl::StrContains(status.message(), "(ONNX ")) return status;
    return WithNodeContext({status.code(), status.message()}, name, op);
  }
  for (int i = 0; i < node.output_size(); ++i) {
    if (node.output(i).empty()) continue;
    REQUIRE(scope.values.try_emplace(node.output(i), (*outputs)[i]).second, "the value ",
            Quote(node.output(i)), " is given twice");
  }
  return absl::OkStatus();
}

absl::StatusOr<Exprs> Translator::Inline(const onnx::GraphProto& graph, Scope scope,
                                         const Exprs& arguments) {
  for (const onnx::TensorProto& initializer : graph.initializer()) {
    ASSIGN_OR_RETURN(Tensor value, reader_.Read(initializer));
    scope.values[initializer.name()] = AddConstant(std::move(value), initializer.data_type());
  }
  for (const onnx::SparseTensorProto& initializer : graph.sparse_initializer()) {
    ASSIGN_OR_RETURN(Tensor value, reader_.Read(initializer));
    scope.values[initializer.values().name()] = builder_.Constant(std::move(value));
  }
  // Older models list their initializers after the inputs.
  int needed = graph.input_size();
  while (needed > std::ssize(arguments) && scope.values.contains(graph.input(needed - 1).name()))
    --needed;
  REQUIRE(std::ssize(arguments) == needed, "its graph takes ", needed, " inputs, but is given ",
          arguments.size());
  for (int i = 0; i < needed; ++i) scope.values[graph.input(i).name()] = arguments[i];
  RETURN_IF_ERROR(Translate(graph.node(), scope));
  Exprs results;
  for (const onnx::ValueInfoProto& output : graph.output()) {
    ASSIGN_OR_RETURN(results.emplace_back(), scope.Find(output.name()));
    REQUIRE(results.back(), "its graph returns an input that is left out");
  }
  return results;
}

}  // namespace tensorweir::onnx_import
