#include "core/formats/onnx/import.h"

#include "core/formats/onnx/head.h"
#include "core/formats/onnx/main_graph.h"
#include "core/formats/onnx/wire.h"

namespace tensorweir {
namespace {

using google::protobuf::Message;

// Makes `charge` stand for the memory of the result.
absl::StatusOr<onnx::ModelProto> Parse(const std::string& file, std::string bytes, Charge& charge) {
  if (bytes.starts_with("version https://git-lfs"))
    return Corrupt(file, "it is a pointer of Git LFS; fetch the model with `git lfs pull`");
  const auto damaged = [&] { return Corrupt(file, "it is cut short, or is not an ONNX model"); };
  const absl::StatusOr<int64_t> size = onnx_import::ParsedSize(bytes);
  if (absl::IsDataLoss(size.status())) return damaged();
  RETURN_IF_ERROR(WithContext(size.ok() ? charge.Add(*size + std::ssize(bytes)) : size.status(),
                              "file " + Quote(file)));
  onnx::ModelProto proto;
  // The imports come after the graph in a file, so they show whether it is whole.
  if (!proto.ParseFromString(bytes) || proto.graph().output().empty() ||
      (proto.opset_import().empty() && proto.ir_version() >= 3))
    return damaged();
  charge.Remove(std::ssize(std::exchange(bytes, {})));
  return proto;
}

// Adds the tensors below `message` whose data is in other files.
void FindExternal(Message& message, std::vector<onnx::TensorProto*>& found) {
  if (auto* tensor = google::protobuf::DynamicCastMessage<onnx::TensorProto>(&message)) {
    if (tensor->data_location() == onnx::TensorProto::EXTERNAL) found.push_back(tensor);
    return;
  }
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      FindExternal(*reflection.MutableMessage(&message, field), found);
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i)
      FindExternal(*reflection.MutableRepeatedMessage(&message, field, i), found);
  }
}

// Serializes the model with the data of its constants, since their files need not last. Returns an
// empty string if that is more than a protobuf message can hold.
absl::StatusOr<std::string> Skeleton(onnx::ModelProto& proto, onnx_import::TensorReader& reader,
                                     Graph& graph) {
  std::vector<onnx::TensorProto*> external;
  FindExternal(proto, external);
  Charge embedded;
  int64_t needed = 0;
  for (const onnx::TensorProto* tensor : external) {
    ASSIGN_OR_RETURN(const int64_t bytes, onnx_import::RawSize(*tensor));
    if (bytes > Files::kMaxWholeFile - needed) return "";
    needed += bytes;
  }
  RETURN_IF_ERROR(embedded.Add(needed));
  for (onnx::TensorProto* tensor : external)
    RETURN_IF_ERROR(WithContext(reader.Embed(*tensor), "tensor " + Quote(tensor->name())));
  const auto bytes = static_cast<int64_t>(proto.ByteSizeLong());
  if (bytes > Files::kMaxWholeFile) return "";
  GraphEdit edit(graph);
  RETURN_IF_ERROR(edit.Hold(bytes));
  edit.Commit();
  return proto.SerializeAsString();
}

absl::StatusOr<OnnxModel> Import(onnx::ModelProto& proto, onnx_import::TensorReader& reader,
                                 const OnnxOptions& options, Graph& graph) {
  if (options.head) RETURN_IF_ERROR(onnx_import::FitHead(*options.head, proto));
  if (!options.picture_settings.empty())
    onnx_import::SetPictureSettings(options.picture_settings, proto);
  ASSIGN_OR_RETURN(OnnxModel model, onnx_import::ImportMainGraph(proto, reader, options, graph));
  if (!model.missing_ops.ok()) return model;
  ASSIGN_OR_RETURN(model.skeleton, Skeleton(proto, reader, graph));
  if (model.skeleton.empty())
    model.warnings.emplace_back("the model cannot be exported to ONNX: its constants pass 2 GiB");
  return model;
}

}  // namespace

bool IsOnnxModel(std::string_view bytes) { return onnx_import::HasGraphField(bytes); }

absl::StatusOr<OnnxModel> ImportOnnx(const Files& files, const std::string& file, std::string bytes,
                                     Graph& graph, const OnnxOptions& options) {
  Charge parsed;
  ASSIGN_OR_RETURN(onnx::ModelProto proto, Parse(file, std::move(bytes), parsed));
  onnx_import::TensorReader reader(files, file);
  absl::StatusOr<OnnxModel> model = Import(proto, reader, options, graph);
  RETURN_IF_ERROR(WithContext(model.status(), "file " + Quote(file)));
  return model;
}

}  // namespace tensorweir
