#include "core/formats/onnx/main_graph.h"

#include "core/formats/onnx/head.h"
#include "core/formats/onnx/translator.h"
#include "core/formats/onnx/weights.h"
#include "core/graph/subgraph.h"
#include "core/graph/variables.h"

namespace tensorweir::onnx_import {
namespace {

// One attempt at a model leaves this to the next.
struct Initializers {
  // These values have been taken out of the model's message.
  absl::flat_hash_map<std::string, Tensor> taken;
  // These look like weights, but a rule has built on their values, so they must never change.
  absl::flat_hash_set<std::string> settings;
};

class Importer {
 public:
  Importer(onnx::ModelProto& proto, const Definitions& definitions, TensorReader& reader,
           Initializers& initializers, GraphEdit& edit)
      : proto_(proto),
        reader_(reader),
        initializers_(initializers),
        edit_(edit),
        builder_(edit, "onnx"),
        opsets_(proto.opset_import(), nullptr),
        translator_(builder_, definitions, reader),
        scope_{.opsets = &opsets_} {
    // A branch that is never taken need not fit its inputs' shapes. Finish checks the other nodes.
    builder_.AcceptShapeDefects();
  }

  // Fails with ABORTED if it has found that a variable is a setting too.
  absl::StatusOr<OnnxModel> Run(const std::set<std::string>& missing,
                                const OnnxOptions& options) && {
    ReserveNames();
    model_.classes = ClassesOf(proto_);
    model_.picture_settings = PictureSettingsOf(proto_);
    if (!missing.empty()) {
      // The ops are named even if the model also has a type that this server lacks.
      if (const absl::Status status = AddSources(); !status.ok())
        model_.warnings.emplace_back(status.message());
      RETURN_IF_ERROR(AddMissing(missing));
    } else {
      if (options.preprocess) RETURN_IF_ERROR(Preprocess(options));
      RETURN_IF_ERROR(AddSources());
      RETURN_IF_ERROR(translator_.Translate(graph().node(), scope_));
      for (const onnx::ValueInfoProto& output : graph().output())
        RETURN_IF_ERROR(WithContext(AddOutput(output), "output " + Quote(output.name())));
      NameValues();
    }
    RETURN_IF_ERROR(Finish(/*keeps_all_variables=*/!missing.empty()));
    return std::move(model_);
  }

 private:
  struct Weight {
    onnx::TensorProto* proto;
    Expr read;
    Tensor value;
  };

  const onnx::GraphProto& graph() const { return proto_.graph(); }

  // Keeps the nodes that rules add from taking the names of the model's values.
  void ReserveNames() {
    const auto reserve = [&](const std::string& name) {
      if (LegalName(name) == name && edit_.UniqueName(name) == name) reserved_.insert(name);
    };
    for (const auto& input : graph().input()) reserve(input.name());
    for (const auto& initializer : graph().initializer()) reserve(initializer.name());
    for (const auto& node : graph().node()) std::ranges::for_each(node.output(), reserve);
  }

  // Adds a node that answers to a value's name, by an alias if no node can have that name.
  Expr Named(const std::string& name, std::string_view op, const Exprs& inputs,
             NamedAttrs attrs = {}) {
    const std::string own = reserved_.erase(name) > 0 ? name : edit_.UniqueName(LegalName(name));
    const Expr named = builder_.NamedOp(own, op, inputs, std::move(attrs));
    if (named && own != name) aliases_.emplace_back(name, named);
    return named;
  }

  absl::Status Preprocess(const OnnxOptions& options) {
    absl::flat_hash_set<std::string_view> initialized;
    for (const auto& initializer : graph().initializer()) initialized.insert(initializer.name());
    for (const onnx::ValueInfoProto& input : graph().input()) {
      const ValueType type = DecodeType(input.type()).value_or(ValueType());
      if (!initialized.contains(input.name()))
        model_.inputs.push_back({input.name(), "", type.dtype, type.shape});
    }
    builder_.BuildForClient("preprocessing");
    ASSIGN_OR_RETURN(defaults_, options.preprocess(builder_, model_));
    model_.inputs.clear();
    for (const Node* node : edit_.added()) feedable_.insert(node);
    return builder_.status();
  }

  // Adds the values that no node makes.
  absl::Status AddSources() {
    builder_.BuildForClient("constants");
    for (onnx::TensorProto& proto : *proto_.mutable_graph()->mutable_initializer()) {
      RETURN_IF_ERROR(WithContext(AddInitializer(proto.name(), ValueOf(proto), &proto),
                                  "initializer " + Quote(proto.name())));
    }
    for (const onnx::SparseTensorProto& proto : graph().sparse_initializer()) {
      const std::string& name = proto.values().name();
      RETURN_IF_ERROR(WithContext(AddInitializer(name, reader_.Read(proto), nullptr),
                                  "initializer " + Quote(name)));
    }
    for (const onnx::ValueInfoProto& input : graph().input())
      RETURN_IF_ERROR(WithContext(AddInput(input), "input " + Quote(input.name())));
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> ValueOf(const onnx::TensorProto& proto) {
    const auto found = initializers_.taken.find(proto.name());
    return found != initializers_.taken.end() ? found->second : reader_.Read(proto);
  }

  // `dense` is null for a sparse initializer, which stays a constant.
  absl::Status AddInitializer(const std::string& name, absl::StatusOr<Tensor> value,
                              onnx::TensorProto* dense) {
    RETURN_IF_ERROR(value.status());
    REQUIRE(!name.empty() && AsText(name) == name && !scope_.values.contains(name),
            "it needs a name of its own, in UTF-8");
    if (dense != nullptr && IsWeight(name, *value) && !initializers_.settings.contains(name)) {
      scope_.values[name] = AddVariable(*dense, *std::move(value));
    } else {
      const int type = dense != nullptr ? dense->data_type() : onnx::TensorProto::UNDEFINED;
      aliases_.emplace_back(name, translator_.AddConstant(*std::move(value), type));
      scope_.values[name] = aliases_.back().second;
    }
    return builder_.status();
  }

  Expr AddVariable(onnx::TensorProto& proto, Tensor value) {
    const Expr handle =
        builder_.NamedOp(edit_.UniqueName(LegalName(proto.name()) + "/handle"), "VarHandleOp", {},
                         {{"dtype", value.dtype()},
                          {"shape", PartialShape(value.shape())},
                          {"shared_name", proto.name()}});
    const Expr read = Named(proto.name(), "ReadVariableOp", {handle});
    feedable_.insert(read.edge.node);
    translator_.AddVariable(read, value);
    initializers_.taken[proto.name()] = value;
    weights_.push_back({&proto, read, std::move(value)});
    // Clearing a field keeps its memory, and a second copy of all the weights is much.
    delete proto.release_raw_data();
    google::protobuf::RepeatedField<float>().Swap(proto.mutable_float_data());
    proto.clear_double_data();
    proto.clear_int32_data();
    proto.clear_external_data();
    proto.clear_data_location();
    return read;
  }

  absl::Status AddInput(const onnx::ValueInfoProto& input) {
    // Older models list their initializers among the inputs.
    if (scope_.values.contains(input.name())) return absl::OkStatus();
    ASSIGN_OR_RETURN(const ValueType type, DecodeType(input.type()));
    if (type.is_sequence || type.is_optional)
      return Unimplemented("it is a sequence or an optional, and a request carries only tensors");
    REQUIRE(type.dtype != DType::kInvalid && !input.name().empty() &&
                AsText(input.name()) == input.name(),
            "it needs an element type, and a name in UTF-8");
    const auto given = defaults_.find(input.name());
    const Expr fed =
        Named(input.name(), given == defaults_.end() ? "Placeholder" : "PlaceholderWithDefault",
              given == defaults_.end() ? Exprs() : Exprs{given->second},
              {{"dtype", type.dtype}, {"shape", type.shape}});
    RETURN_IF_ERROR(builder_.status());
    scope_.values[input.name()] = fed;
    roots_.push_back(fed.edge.node);
    feedable_.insert(fed.edge.node);
    model_.inputs.push_back({input.name(), fed.edge.name(), type.dtype, type.shape});
    return absl::OkStatus();
  }

  absl::Status AddOutput(const onnx::ValueInfoProto& output) {
    ASSIGN_OR_RETURN(const Expr value, scope_.Find(output.name()));
    if (!outputs_.insert(output.name()).second) return absl::OkStatus();
    REQUIRE(AsText(output.name()) == output.name(), "it needs a name in UTF-8");
    const Expr named = Named(output.name(), "Identity", {value});
    RETURN_IF_ERROR(builder_.status());
    roots_.push_back(named.edge.node);
    if (!kTensorTypes.contains(named.dtype())) {
      model_.warnings.push_back(absl::StrCat("output ", Quote(output.name()),
                                             " is left out of the ",
                                             "signature: it is a sequence or an optional"));
      return absl::OkStatus();
    }
    // Where the model's word contradicts the graph, the graph counts.
    PartialShape shape = named.shape();
    if (const auto declared = DecodeType(output.type()); declared.ok() && !declared->is_sequence)
      shape = MergeShapes(shape, declared->shape).value_or(shape);
    model_.outputs.push_back({output.name(), named.edge.name(), named.dtype(), shape});
    return absl::OkStatus();
  }

  // Lets requests fetch each value of the main graph under the model's name for it.
  void NameValues() {
    for (const onnx::NodeProto& node : graph().node()) {
      for (const std::string& name : node.output()) {
        if (name.empty() || outputs_.contains(name) || AsText(name) != name) continue;
        const Expr value = scope_.values[name];
        // An alias names a node's first output, and one of a source would let a feed replace that.
        if (value.edge.port == 0 && !feedable_.contains(value.edge.node)) {
          aliases_.emplace_back(name, value);
          // No node reads the rounded values inside a chain of float16 ops.
          if (value.edge.node->op_name == "Cast") inner_values_.push_back(value.edge.node);
        } else {
          inner_values_.push_back(Named(name, "Identity", {value}).edge.node);
        }
      }
    }
  }

  // Leaves as much as Inspect needs of a model that cannot run.
  absl::Status AddMissing(const std::set<std::string>& missing) {
    // A reply has room for only a short message, and Inspect lists the ops that do not fit.
    constexpr size_t kMaxListBytes = 2000;
    std::string list;
    int64_t unlisted = 0;
    for (const std::string& op : missing) {
      if (list.size() < kMaxListBytes) {
        absl::StrAppend(&list, list.empty() ? "" : ", ", Quote(op));
      } else {
        ++unlisted;
      }
      Node node{.name = edit_.UniqueName("missing"), .op_name = kMissingOnnxOp + AsText(op)};
      ASSIGN_OR_RETURN(roots_.emplace_back(), edit_.Add(std::move(node), {}));
    }
    if (unlisted > 0) absl::StrAppend(&list, " and ", unlisted, " more, which Inspect lists");
    const auto is_of_another_opset = [](const std::string& op) {
      return op.find(" of opset ") != std::string::npos && !op.starts_with("ai.onnx.ml.");
    };
    if (std::ranges::any_of(missing, is_of_another_opset))
      absl::StrAppend(&list, ". It takes ONNX's opsets ", kOldestOpset, " to ", kNewestOpset);
    model_.missing_ops = Unimplemented("the model needs ops that this server lacks: ", list);
    for (const onnx::ValueInfoProto& output : graph().output()) {
      const ValueType type = DecodeType(output.type()).value_or(ValueType());
      model_.outputs.push_back({AsText(output.name()), "", type.dtype, type.shape});
    }
    return absl::OkStatus();
  }

  // A setting is a copy of the initializer's value, which a write to the variable would not reach.
  absl::Status CheckSettings(const NodeSet& kept) {
    absl::Status status;
    for (const Weight& weight : weights_) {
      if (!translator_.IsSetting(weight.read)) continue;
      initializers_.settings.insert(weight.proto->name());
      weight.proto->set_raw_data(weight.value.bytes());
      if (kept.contains(weight.read.edge.node))
        status.Update(absl::AbortedError(absl::StrCat("initializer ", Quote(weight.proto->name()),
                                                      " is both a weight and a setting")));
    }
    return status;
  }

  absl::Status Finish(bool keeps_all_variables) {
    RETURN_IF_ERROR(builder_.status());
    if (keeps_all_variables) {
      for (const Weight& weight : weights_) roots_.push_back(weight.read.edge.node);
    }
    NodeSet kept = Upstream(roots_, /*control_edges=*/true);
    RETURN_IF_ERROR(CheckSettings(kept));
    for (const Node* named : inner_values_) {
      if (kept.contains(named->inputs[0].node)) roots_.push_back(*kept.insert(named).first);
    }
    for (const Node* node : edit_.added()) {
      if (!kept.contains(node)) continue;
      if (node->op != nullptr) RETURN_IF_ERROR(node->import_error);
      if (!feedable_.contains(node)) edit_.AddToCollection(kUnfeedable, *node);
    }
    for (const auto& [name, value] : aliases_) {
      if (!kept.contains(value.edge.node)) continue;
      RETURN_IF_ERROR(edit_.Hold(static_cast<int64_t>(sizeof(aliases_[0]) + name.size())));
      edit_.AddAlias(name, *value.edge.node);
    }
    const auto non_parameters = FindNonParameters(graph());
    for (Weight& weight : weights_) {
      // An initializer that no node reads stays as it is.
      if (!kept.contains(weight.read.edge.node)) {
        weight.proto->set_raw_data(weight.value.bytes());
        continue;
      }
      const Node& handle = *weight.read.edge.node->inputs[0].node;
      edit_.AddToCollection(kAllVariables, handle);
      if (!translator_.IsFrozen(weight.read) && !non_parameters.contains(weight.proto->name()) &&
          LooksTrainable(weight.proto->name(), weight.value))
        edit_.AddToCollection(kTrainableVariables, handle);
      model_.weights[weight.proto->name()] = std::move(weight.value);
    }
    edit_.KeepOnly(roots_);
    return absl::OkStatus();
  }

  onnx::ModelProto& proto_;
  TensorReader& reader_;
  Initializers& initializers_;
  GraphEdit& edit_;
  GraphBuilder builder_;
  const Opsets opsets_;
  Translator translator_;
  Scope scope_;
  absl::flat_hash_set<std::string> reserved_;
  absl::flat_hash_set<std::string_view> outputs_;
  std::vector<std::pair<std::string, Expr>> aliases_;
  std::vector<Weight> weights_;
  std::vector<const Node*> roots_;
  NodeSet feedable_;
  OnnxDefaults defaults_;
  // These nodes are kept if their input is, so that they can be fetched.
  std::vector<const Node*> inner_values_;
  OnnxModel model_;
};

}  // namespace

absl::StatusOr<OnnxModel> ImportMainGraph(onnx::ModelProto& proto, TensorReader& reader,
                                          const OnnxOptions& options, Graph& graph) {
  const Definitions definitions(proto);
  ASSIGN_OR_RETURN(const std::set<std::string> missing, definitions.FindMissing());
  Initializers initializers;
  const Graph::Counters counters = GraphEdit(graph).counters();
  const auto attempt = [&]() -> absl::StatusOr<OnnxModel> {
    GraphEdit edit(graph, missing.empty() ? Unsupported::kRefuse : Unsupported::kFailWhenRun);
    edit.SetCounters(counters);  // This frees the names that an earlier attempt took.
    ASSIGN_OR_RETURN(
        OnnxModel model,
        Importer(proto, definitions, reader, initializers, edit).Run(missing, options));
    edit.Commit();
    return model;
  };
  // Only translating shows which initializers are settings.
  absl::StatusOr<OnnxModel> model = attempt();
  return absl::IsAborted(model.status()) ? attempt() : std::move(model);
}

}  // namespace tensorweir::onnx_import
