#include "core/formats/onnx/head.h"

#include "core/formats/onnx/tensors.h"
#include "core/ops/support/host_tensor.h"

namespace tensorweir::onnx_import {
namespace {

// Each class has an entry with its number after this.
constexpr std::string_view kClassKey = "tensorweir.class.";
constexpr std::string_view kPictureKey = "tensorweir.preprocessor_config";

void RemoveEntries(std::string_view prefix, onnx::ModelProto& model) {
  auto& entries = *model.mutable_metadata_props();
  const auto is_removed = [&](const auto& entry) { return entry.key().starts_with(prefix); };
  entries.erase(std::remove_if(entries.begin(), entries.end(), is_removed), entries.end());
}

void AddEntry(std::string_view key, const std::string& value, onnx::ModelProto& model) {
  onnx::StringStringEntryProto& entry = *model.add_metadata_props();
  entry.set_key(key);
  entry.set_value(value);
}

// These are the initializers of a linear layer. The bias may be null.
struct Layer {
  onnx::TensorProto* matrix = nullptr;
  onnx::TensorProto* bias = nullptr;
  int output_axis = 1;
};

class LayerFinder {
 public:
  explicit LayerFinder(onnx::GraphProto& graph) : graph_(graph) {
    for (const onnx::NodeProto& node : graph.node()) {
      for (const std::string& name : node.input()) ++readers_[name];
      if (node.output_size() == 1 && node.input_size() > 0) producers_[node.output(0)] = &node;
    }
    for (const auto& output : graph.output()) ++readers_[output.name()];
  }

  // The layer's matrix is null unless the model ends in one that nothing else depends on.
  Layer Find() {
    const onnx::NodeProto* node = TakeProducer(graph_.output(0).name());
    while (Is(node, "Identity") || Is(node, "Softmax") || Is(node, "LogSoftmax"))
      node = TakeProducer(node->input(0));
    Layer layer;
    if (Is(node, "Add") && node->input_size() == 2) {
      const int bias = InitializerOf(node->input(0)) != nullptr ? 0 : 1;
      layer.bias = InitializerOf(node->input(bias));
      node = TakeProducer(node->input(1 - bias));
      if (layer.bias == nullptr || !Is(node, "MatMul")) return {};
    }
    if (!(Is(node, "Gemm") || Is(node, "MatMul")) || node->input_size() < 2) return {};
    if (node->input_size() > 2 && !node->input(2).empty()) {
      layer.bias = InitializerOf(node->input(2));
      if (layer.bias == nullptr) return {};
    }
    for (const onnx::AttributeProto& attribute : node->attribute()) {
      if (attribute.name() == "transB" && attribute.i() != 0) layer.output_axis = 0;
    }
    layer.matrix = InitializerOf(node->input(1));
    return layer.matrix != nullptr && layer.matrix->dims_size() == 2 ? layer : Layer();
  }

 private:
  static bool Is(const onnx::NodeProto* node, std::string_view op) {
    return node != nullptr && node->op_type() == op && node->domain().empty();
  }
  // Each node is returned once, so a cycle ends.
  const onnx::NodeProto* TakeProducer(const std::string& name) {
    return readers_[name] == 1 ? std::exchange(producers_[name], nullptr) : nullptr;
  }
  onnx::TensorProto* InitializerOf(const std::string& name) {
    for (onnx::TensorProto& tensor : *graph_.mutable_initializer()) {
      if (tensor.name() == name && tensor.data_type() == onnx::TensorProto::FLOAT)
        return readers_[name] == 1 ? &tensor : nullptr;
    }
    return nullptr;
  }

  onnx::GraphProto& graph_;
  absl::flat_hash_map<std::string, int> readers_;
  absl::flat_hash_map<std::string, const onnx::NodeProto*> producers_;
};

absl::Status SetValue(const absl::StatusOr<Tensor>& value, onnx::TensorProto& tensor,
                      onnx::GraphProto& graph) {
  RETURN_IF_ERROR(value.status());
  const std::string name = tensor.name();
  tensor.Clear();
  tensor.set_name(name);
  tensor.set_data_type(onnx::TensorProto::FLOAT);
  tensor.mutable_dims()->Assign(value->shape().begin(), value->shape().end());
  tensor.set_raw_data(value->bytes());
  // Older models list their initializers among the inputs.
  for (onnx::ValueInfoProto& input : *graph.mutable_input()) {
    if (input.name() == name)
      *input.mutable_type() = EncodeType({.dtype = DType::kFloat32, .shape = value->shape()});
  }
  return absl::OkStatus();
}

// Adds a layer on the first output, which has `width` columns, and makes its result that output.
Layer AppendLayer(int64_t width, onnx::GraphProto& graph) {
  const Layer layer{graph.add_initializer(), graph.add_initializer()};
  const std::string name = absl::StrCat("head_", graph.node_size());
  layer.matrix->set_name(name + ".weight");
  layer.matrix->add_dims(width);
  layer.matrix->add_dims(1);
  layer.bias->set_name(name + ".bias");
  onnx::NodeProto& node = *graph.add_node();
  node.set_op_type("Gemm");
  node.add_input(graph.output(0).name());
  node.add_input(layer.matrix->name());
  node.add_input(layer.bias->name());
  node.add_output(name + "_logits");
  graph.mutable_output(0)->set_name(node.output(0));
  return layer;
}

absl::Status ReplaceLayer(const NewHead& head, const ValueType& output, Layer layer,
                          onnx::GraphProto& graph) {
  if (layer.matrix == nullptr) {
    if (output.dtype != DType::kFloat32 || output.shape.rank() != 2 || output.shape.dim(1) < 1)
      return InvalidArgument(
          "output ", Quote(graph.output(0).name()), " is ", output.dtype, output.shape,
          ", but a head needs rows of float32 of a fixed width",
          output.shape.rank() == 3
              ? "; for a text encoder, fine-tune the Hugging Face folder that it was exported from"
              : "");
    layer = AppendLayer(output.shape.dim(1), graph);
  }
  Dims shape(layer.matrix->dims().begin(), layer.matrix->dims().end());
  shape[layer.output_axis] = head.outputs();
  RETURN_IF_ERROR(SetValue(head.RandomWeights("head", shape), *layer.matrix, graph));
  if (layer.bias != nullptr)
    RETURN_IF_ERROR(SetValue(Zeros({DType::kFloat32, {head.outputs()}}), *layer.bias, graph));
  // The declared shapes of the values after the layer no longer hold, and none is needed.
  graph.clear_value_info();
  auto& type = *graph.mutable_output(0)->mutable_type()->mutable_tensor_type();
  if (type.shape().dim_size() > 0)
    type.mutable_shape()->mutable_dim(type.shape().dim_size() - 1)->set_dim_value(head.outputs());
  return absl::OkStatus();
}

}  // namespace

absl::Status FitHead(const NewHead& head, onnx::ModelProto& model) {
  const std::vector<std::string> own = ClassesOf(model);
  if (head.IsAmong(own)) return absl::OkStatus();
  onnx::GraphProto& graph = *model.mutable_graph();
  ASSIGN_OR_RETURN(const ValueType output, DecodeType(graph.output(0).type()));
  const Layer layer = LayerFinder(graph).Find();
  const int64_t width = layer.matrix != nullptr   ? layer.matrix->dims(layer.output_axis)
                        : output.shape.rank() > 0 ? output.shape.dim(-1)
                                                  : kUnknown;
  if (!own.empty() || width != head.outputs())
    RETURN_IF_ERROR(ReplaceLayer(head, output, layer, graph));
  RemoveEntries(kClassKey, model);
  for (size_t i = 0; i < head.classes.size(); ++i)
    AddEntry(absl::StrCat(kClassKey, i), head.classes[i], model);
  return absl::OkStatus();
}

void SetPictureSettings(const std::string& settings, onnx::ModelProto& model) {
  if (PictureSettingsOf(model).empty()) AddEntry(kPictureKey, settings, model);
}

std::vector<std::string> ClassesOf(const onnx::ModelProto& model) {
  std::vector<std::string> classes;
  for (const auto& entry : model.metadata_props()) {
    if (entry.key() == absl::StrCat(kClassKey, classes.size()))
      classes.push_back(AsText(entry.value()));
  }
  return classes;
}

std::string PictureSettingsOf(const onnx::ModelProto& model) {
  const auto& entries = model.metadata_props();
  const auto found = std::ranges::find(entries, kPictureKey, &onnx::StringStringEntryProto::key);
  return found == entries.end() ? "" : found->value();
}

}  // namespace tensorweir::onnx_import
