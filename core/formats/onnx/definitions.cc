#include "core/formats/onnx/definitions.h"

#include "base/limits.h"
#include "onnx/defs/schema.h"

namespace tensorweir::onnx_import {
namespace {

constexpr int kNewestMlOpset = 5;

// The standard's own domain has two names.
std::string_view Domain(std::string_view name) { return name == "ai.onnx" ? "" : name; }

std::string QualifiedName(const onnx::NodeProto& node) {
  const std::string_view domain = Domain(node.domain());
  return absl::StrCat(domain, domain.empty() ? "" : ".", node.op_type());
}

const onnx::OpSchema* FindSchema(const onnx::NodeProto& node, int opset) {
  return onnx::OpSchemaRegistry::Schema(node.op_type(), opset, std::string(Domain(node.domain())));
}

// Rules know ops as they are from kOldestOpset on, so an older one must not have changed by then.
bool IsKnownVersion(const onnx::NodeProto& node, int opset) {
  if (node.domain() == "ai.onnx.ml") return opset <= kNewestMlOpset;
  if (!Domain(node.domain()).empty()) return true;
  if (opset >= kOldestOpset) return opset <= kNewestOpset;
  return FindSchema(node, opset) == FindSchema(node, kOldestOpset);
}

}  // namespace

Opsets::Opsets(const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& imports,
               const Opsets* outer) {
  constexpr size_t kMaxInherited = 64;  // A copy for each call must stay cheap.
  if (outer != nullptr && outer->versions_.size() <= kMaxInherited) versions_ = outer->versions_;
  for (const onnx::OperatorSetIdProto& import : imports)
    versions_[std::string(Domain(import.domain()))] =
        static_cast<int>(std::clamp<int64_t>(import.version(), 1, INT32_MAX));
}

int Opsets::Of(const onnx::NodeProto& node) const {
  const auto found = versions_.find(Domain(node.domain()));
  return found == versions_.end() ? 1 : found->second;
}

Definitions::Definitions(const onnx::ModelProto& model) : model_(model) {
  for (const onnx::FunctionProto& function : model.functions())
    functions_[{Domain(function.domain()), function.name(), function.overload()}] = &function;
}

Definition Definitions::Of(const onnx::NodeProto& node, int opset) const {
  if (const auto found = functions_.find({Domain(node.domain()), node.op_type(), node.overload()});
      found != functions_.end())
    return {.function = found->second};
  if (!IsKnownVersion(node, opset)) return {};
  const auto rule = Rules::All().find(QualifiedName(node));
  const onnx::OpSchema* schema = FindSchema(node, opset);
  if (rule != Rules::All().end()) return {.rule = &rule->second, .schema = schema};
  const bool has_function =
      schema != nullptr && (schema->HasFunction() || schema->HasContextDependentFunction());
  return {.schema = has_function ? schema : nullptr};
}

// Walks each function once, so a model whose calls multiply is refused without being expanded.
class Definitions::Survey {
 public:
  // The work that translating something takes, counted in nodes.
  struct Work {
    int64_t nodes = 0;
    // This says how often it uses each attribute of the function around it, which may be a graph.
    std::map<std::string_view, int64_t> uses;

    void Add(const Work& more, int64_t times) {
      nodes = AddSizes(nodes, MultiplySizes(more.nodes, times));
      for (const auto& [name, count] : more.uses)
        uses[name] = AddSizes(uses[name], MultiplySizes(count, times));
    }
    int64_t UsesOf(std::string_view name) const {
      const auto found = uses.find(name);
      return found == uses.end() ? 0 : found->second;
    }
  };

  explicit Survey(const Definitions& definitions) : definitions_(definitions) {}

  absl::StatusOr<Work> Visit(const NodeProtos& nodes, const Opsets& opsets, int depth) {
    if (depth > kMaxNesting)
      return ResourceExhausted("functions and subgraphs may nest ", kMaxNesting,
                               " deep, and a function may not call itself");
    Work total;
    for (const onnx::NodeProto& node : nodes) {
      const int opset = opsets.Of(node);
      const Definition definition = definitions_.Of(node, opset);
      const Work* callee = nullptr;
      if (definition.function != nullptr) {
        ASSIGN_OR_RETURN(callee, WorkOf(*definition.function, opsets, depth));
        total.Add({callee->nodes}, 1);
      } else if (definition.rule == nullptr && definition.schema == nullptr) {
        missing_.insert(QualifiedName(node) +
                        (IsKnownVersion(node, opset) ? "" : absl::StrCat(" of opset ", opset)));
      }
      total.Add({1 + (depth == 0 ? 0 : ExtraNodes(node))}, 1);
      for (const onnx::AttributeProto& attribute : node.attribute()) {
        ASSIGN_OR_RETURN(Work each, WorkOf(attribute, opsets, depth));
        if (callee != nullptr) each.nodes += ExtraNodes(attribute);
        total.Add(each, callee == nullptr ? 1 : callee->UsesOf(attribute.name()));
      }
      if (total.nodes > limits.nodes)
        return ResourceExhausted("the model has more than the ", limits.nodes,
                                 " nodes that a graph may have with its functions (--max_nodes)");
    }
    return total;
  }

  std::set<std::string> TakeMissing() { return std::move(missing_); }

 private:
  // A node with very many edges or very large attributes costs as much as several.
  static int64_t ExtraNodes(const google::protobuf::MessageLite& message) {
    constexpr int64_t kBytesPerNode = 4096;
    return static_cast<int64_t>(message.ByteSizeLong()) / kBytesPerNode;
  }

  // Returns the work of one use of the attribute's graph, or of what it refers to.
  absl::StatusOr<Work> WorkOf(const onnx::AttributeProto& attribute, const Opsets& opsets,
                              int depth) {
    if (!attribute.ref_attr_name().empty()) return Work{.uses = {{attribute.ref_attr_name(), 1}}};
    if (!attribute.has_g()) return Work();
    return Visit(attribute.g().node(), opsets, depth + 1);
  }

  absl::StatusOr<const Work*> WorkOf(const onnx::FunctionProto& function, const Opsets& outer,
                                     int depth) {
    if (const auto found = functions_.find(&function); found != functions_.end())
      return &found->second;
    const Opsets opsets(function.opset_import(), &outer);
    ASSIGN_OR_RETURN(Work work, Visit(function.node(), opsets, depth + 1));
    for (const onnx::AttributeProto& fallback : function.attribute_proto()) {
      ASSIGN_OR_RETURN(Work each, WorkOf(fallback, opsets, depth + 1));
      each.nodes += ExtraNodes(fallback);
      if (!each.uses.empty())
        return Unimplemented("the default of attribute ", Quote(fallback.name()), " of function ",
                             Quote(function.name()), " refers to an attribute");
      work.Add(each, work.UsesOf(fallback.name()));
    }
    work.Add({function.opset_import_size() + function.input_size() + function.output_size() +
              function.attribute_proto_size()},
             1);
    return &(functions_[&function] = std::move(work));
  }

  const Definitions& definitions_;
  std::map<const onnx::FunctionProto*, Work> functions_;
  std::set<std::string> missing_;
};

absl::StatusOr<std::set<std::string>> Definitions::FindMissing() const {
  Survey survey(*this);
  RETURN_IF_ERROR(
      survey.Visit(model_.graph().node(), Opsets(model_.opset_import(), nullptr), 0).status());
  return survey.TakeMissing();
}

absl::StatusOr<onnx::FunctionProto> StandardFunction(const onnx::OpSchema& schema,
                                                     const onnx::NodeProto& node,
                                                     const std::vector<onnx::TypeProto>& types) {
  // libonnx reports what is wrong with a node by throwing.
  try {
    schema.Verify(node);
    if (schema.HasFunction()) return *schema.GetFunction(schema.function_opset_versions().back());
    onnx::FunctionProto function;
    if (schema.HasContextDependentFunction() &&
        schema.BuildContextDependentFunction(
            onnx::FunctionBodyBuildContextImpl(node, types), function,
            schema.context_dependent_function_opset_versions().back()))
      return function;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return InvalidArgument(Quote(error.what()));
  }
  return Unimplemented("the standard has no function for these attributes and types");
}

absl::Status CheckArity(const onnx::OpSchema& schema, const onnx::NodeProto& node) {
  REQUIRE(node.input_size() <= schema.max_input(), "has ", node.input_size(),
          " inputs, but may have ", schema.max_input());
  return absl::OkStatus();
}

bool DeclaresAttribute(const onnx::OpSchema& schema, const std::string& name) {
  return schema.attributes().contains(name);
}

std::vector<const onnx::AttributeProto*> DefaultAttributes(const onnx::OpSchema& schema) {
  std::vector<const onnx::AttributeProto*> defaults;
  for (const auto& [name, attribute] : schema.attributes()) {
    if (attribute.default_value.has_name()) defaults.push_back(&attribute.default_value);
  }
  return defaults;
}

}  // namespace tensorweir::onnx_import
