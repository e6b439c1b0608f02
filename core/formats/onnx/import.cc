#include "core/formats/onnx/import.h"

#include <cmath>

#include "absl/strings/str_join.h"
#include "core/formats/onnx/translator.h"
#include "core/graph/subgraph.h"
#include "core/graph/variables.h"
#include "re2/re2.h"

namespace tensorweir {
namespace onnx_import {
namespace {

// Exporters also keep the numbers of a model's formulas as initializers, under names that they
// make up. Those are no weights.
bool IsWeight(const std::string& name, const Tensor& value) {
  static const LazyRE2 kMadeUp = {
      R"(^(val_|_v_)?\d+$|scalar_tensor|(?i:const)|^convert_element_type)"};
  if (!kFloatTypes.contains(value.dtype()) || value.size() == 0) return false;
  if (value.shape().empty() && name.starts_with("onnx::")) return false;
  return value.size() > 1 || !RE2::PartialMatch(name, *kMadeUp);
}

// A mask of infinities is no weight either, and no step could train it.
bool IsFinite(const Tensor& value) {
  return VisitPlain(value.dtype(), [&]<typename T>(T) {
    return std::ranges::all_of(value.elements<T>(),
                               [](T x) { return std::isfinite(Convert<double>(x)); });
  });
}

// Moves all the external data below `message` into it.
absl::Status EmbedAll(TensorReader& reader, google::protobuf::Message& message) {
  if (auto* tensor = google::protobuf::DynamicCastMessage<onnx::TensorProto>(&message))
    return reader.Embed(*tensor);
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      RETURN_IF_ERROR(EmbedAll(reader, *reflection.MutableMessage(&message, field)));
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i)
      RETURN_IF_ERROR(EmbedAll(reader, *reflection.MutableRepeatedMessage(&message, field, i)));
  }
  return absl::OkStatus();
}

class Importer {
 public:
  Importer(onnx::ModelProto& proto, TensorReader& reader, GraphEdit& edit)
      : proto_(proto),
        reader_(reader),
        edit_(edit),
        builder_(edit, "onnx"),
        definitions_(proto),
        opsets_(proto.opset_import(), nullptr),
        translator_(builder_, definitions_, reader),
        scope_{.opsets = &opsets_} {
    // A branch that is never taken need not fit its inputs' shapes. Finish checks the other nodes.
    builder_.AcceptShapeDefects();
  }

  absl::StatusOr<OnnxModel> Run() && {
    ASSIGN_OR_RETURN(const std::set<std::string> missing, definitions_.FindMissing());
    ReserveNames();
    RETURN_IF_ERROR(AddInitializers());
    for (const onnx::ValueInfoProto& input : graph().input())
      RETURN_IF_ERROR(WithContext(AddInput(input), "input " + Quote(input.name())));
    if (!missing.empty()) {
      AddMissing(missing);
    } else {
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

  absl::Status AddInitializers() {
    builder_.BuildForClient("constants");
    for (onnx::TensorProto& proto : *proto_.mutable_graph()->mutable_initializer()) {
      const std::string& name = proto.name();
      absl::StatusOr<Tensor> value = reader_.Read(proto);
      RETURN_IF_ERROR(WithContext(value.status(), "initializer " + Quote(name)));
      REQUIRE(!name.empty() && !scope_.values.contains(name),
              "each initializer needs a name of its own, ", "but one has ", Quote(name));
      scope_.values[name] = IsWeight(name, *value)
                                ? AddVariable(proto, *std::move(value))
                                : translator_.AddConstant(*std::move(value), proto.data_type());
    }
    for (const onnx::SparseTensorProto& proto : graph().sparse_initializer()) {
      ASSIGN_OR_RETURN(Tensor value, reader_.Read(proto));
      scope_.values[proto.values().name()] = builder_.Constant(std::move(value));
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
    translator_.AddVariable(read, value);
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
    REQUIRE(type.dtype != DType::kInvalid && AsText(input.name()) == input.name(),
            "it needs an element type, and a name in UTF-8");
    const Expr fed =
        Named(input.name(), "Placeholder", {}, {{"dtype", type.dtype}, {"shape", type.shape}});
    RETURN_IF_ERROR(builder_.status());
    scope_.values[input.name()] = fed;
    roots_.push_back(fed.edge.node);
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

  // Lets requests fetch or feed each value of the main graph under the model's name for it.
  void NameValues() {
    for (const onnx::NodeProto& node : graph().node()) {
      for (const std::string& name : node.output()) {
        if (name.empty() || outputs_.contains(name)) continue;
        const Expr value = scope_.values[name];
        if (value.edge.port == 0) {
          aliases_.emplace_back(name, value);
        } else {
          inner_values_.push_back(Named(name, "Identity", {value}).edge.node);
        }
      }
    }
  }

  void AddMissing(const std::set<std::string>& missing) {
    constexpr size_t kMaxNamed = 200;
    std::vector<std::string> names;
    for (const std::string& op : missing | std::views::take(kMaxNamed)) {
      names.push_back(Quote(op));
      // No op of ours has a space in its name, though some have the names of ONNX's.
      Node node{.name = edit_.UniqueName("missing"), .op_name = "ONNX " + AsText(op)};
      if (const auto added = edit_.Add(std::move(node), {}); added.ok()) roots_.push_back(*added);
    }
    model_.missing_ops =
        Unimplemented("the model needs ops that this server lacks: ", absl::StrJoin(names, ", "),
                      missing.size() > kMaxNamed ? " and more" : "", ". It takes ONNX's opsets ",
                      kOldestOpset, " to ", kNewestOpset);
  }

  absl::Status Finish(bool keeps_all_variables) {
    RETURN_IF_ERROR(builder_.status());
    if (keeps_all_variables) {
      for (const Weight& weight : weights_) roots_.push_back(weight.read.edge.node);
    }
    NodeSet kept = Upstream(roots_, /*control_edges=*/true);
    for (const Node* named : inner_values_) {
      if (kept.contains(named->inputs[0].node)) roots_.push_back(*kept.insert(named).first);
    }
    for (const Node* node : edit_.added()) {
      if (kept.contains(node) && node->op != nullptr) RETURN_IF_ERROR(node->import_error);
    }
    for (const auto& [name, value] : aliases_) {
      if (kept.contains(value.edge.node)) edit_.AddAlias(name, *value.edge.node);
    }
    for (Weight& weight : weights_) {
      // An initializer that only settings use has become constants, and stays as it is.
      if (!kept.contains(weight.read.edge.node)) {
        weight.proto->set_raw_data(weight.value.bytes());
        continue;
      }
      const Node& handle = *weight.read.edge.node->inputs[0].node;
      edit_.AddToCollection(kAllVariables, handle);
      if (!translator_.IsFrozen(weight.read) && IsFinite(weight.value))
        edit_.AddToCollection(kTrainableVariables, handle);
      model_.weights[weight.proto->name()] = std::move(weight.value);
    }
    edit_.KeepOnly(roots_);
    return absl::OkStatus();
  }

  onnx::ModelProto& proto_;
  TensorReader& reader_;
  GraphEdit& edit_;
  GraphBuilder builder_;
  const Definitions definitions_;
  const Opsets opsets_;
  Translator translator_;
  Scope scope_;
  absl::flat_hash_set<std::string> reserved_;
  absl::flat_hash_set<std::string_view> outputs_;
  std::vector<std::pair<std::string, Expr>> aliases_;
  std::vector<Weight> weights_;
  std::vector<const Node*> roots_;
  std::vector<const Node*> inner_values_;  // Each names a further output of a node.
  OnnxModel model_;
};

absl::StatusOr<OnnxModel> Import(onnx::ModelProto& proto, TensorReader& reader, Graph& graph) {
  GraphEdit edit(graph);
  ASSIGN_OR_RETURN(OnnxModel model, Importer(proto, reader, edit).Run());
  RETURN_IF_ERROR(EmbedAll(reader, proto));
  const auto bytes = static_cast<int64_t>(proto.ByteSizeLong());
  RETURN_IF_ERROR(edit.Hold(bytes));
  if (bytes <= Files::kMaxWholeFile) {
    model.skeleton = proto.SerializeAsString();
  } else {
    model.warnings.emplace_back("the model cannot be exported to ONNX: its constants pass 2 GiB");
  }
  edit.Commit();
  return model;
}

}  // namespace
}  // namespace onnx_import

bool IsOnnxModel(std::string_view bytes) {
  onnx::ModelProto proto;
  return proto.ParseFromString(bytes) && proto.graph().output_size() > 0;
}

absl::StatusOr<OnnxModel> ImportOnnx(const Files& files, const std::string& file, std::string bytes,
                                     Graph& graph) {
  onnx::ModelProto proto;
  if (bytes.starts_with("version https://git-lfs"))
    return Corrupt(file, "it is a pointer of Git LFS; fetch the model with `git lfs pull`");
  // The imports come last in a file, so they show whether it is whole.
  if (!proto.ParseFromString(std::exchange(bytes, {})) || proto.graph().output().empty() ||
      (proto.opset_import().empty() && proto.ir_version() >= 3))
    return Corrupt(file, "it is cut short, or is not an ONNX model");
  onnx_import::TensorReader reader(files, FolderOf(file));
  absl::StatusOr<OnnxModel> model = onnx_import::Import(proto, reader, graph);
  RETURN_IF_ERROR(WithContext(model.status(), "file " + Quote(file)));
  return model;
}

}  // namespace tensorweir
