#include "core/formats/onnx/export.h"

#include "core/formats/onnx/support/onnx_node.h"
#include "core/formats/onnx/wire.h"
#include "google/protobuf/io/coded_stream.h"
#include "onnx/onnx_pb.h"

namespace tensorweir {
namespace {

using onnx::TensorProto;

// Runtimes map external data into memory, so each tensor starts on a page.
constexpr int64_t kAlignment = 4096;
// Shape inference reads small tensors, and only from the model's own file.
constexpr int64_t kMinExternalBytes = 1024;

// A Piece of a file is some bytes and then perhaps a tensor's, which are written without a copy.
struct Piece {
  std::string bytes;
  Tensor value;

  int64_t size() const { return std::ssize(bytes) + (value ? value.byte_size() : 0); }
};
using Pieces = std::vector<Piece>;

int64_t SizeOf(const Pieces& pieces) {
  int64_t size = 0;
  for (const Piece& piece : pieces) size += piece.size();
  return size;
}

// Returns what protobuf writes before the `length` bytes of a field.
std::string FieldHead(int number, int64_t length) {
  using google::protobuf::io::CodedOutputStream;
  constexpr uint32_t kLengthDelimited = 2;
  uint8_t head[16];
  uint8_t* end = CodedOutputStream::WriteTagToArray(number << 3 | kLengthDelimited, head);
  return {head, CodedOutputStream::WriteVarint64ToArray(length, end)};
}

// The importer refuses a tensor that lacks its data, so only a variable's does.
bool LacksData(const TensorProto& proto) {
  return kFloatTypes.contains(onnx_import::DTypeOfOnnx(proto.data_type())) &&
         std::ranges::count(proto.dims(), 0) == 0 && !proto.has_raw_data() &&
         proto.float_data().empty() && proto.double_data().empty() && proto.int32_data().empty();
}

// Holds a model in the parts that its file is put together from.
class Writer {
 public:
  explicit Writer(onnx::ModelProto model) : model_(std::move(model)) {
    graph_.Swap(model_.mutable_graph());
    model_.clear_graph();
    initializers_.Swap(graph_.mutable_initializer());
    // Readers tell the format by the version, which is the first field.
    if (model_.has_ir_version()) version_.set_ir_version(model_.ir_version());
    model_.clear_ir_version();
  }

  absl::Status TakeWeights(OnnxWeightSource source) {
    std::vector<std::string> names;
    for (const TensorProto& proto : initializers_) {
      if (LacksData(proto)) names.push_back(proto.name());
    }
    ASSIGN_OR_RETURN(std::vector<Tensor> weights, source(names));
    auto next = weights.begin();
    for (const TensorProto& proto : initializers_) {
      const Tensor& value = values_.emplace_back(LacksData(proto) ? std::move(*next++) : Tensor());
      const TensorType declared{onnx_import::DTypeOfOnnx(proto.data_type()),
                                Dims(proto.dims().begin(), proto.dims().end())};
      if (value && value.type() != declared)
        return FailedPrecondition("variable ", Quote(proto.name()), " is now ", value.type(),
                                  ", but the model needs ", declared);
    }
    return absl::OkStatus();
  }

  // Leaves the large weights out of the model, and returns the file `location` that has them.
  Pieces MoveWeightsTo(std::string_view location) {
    Pieces pieces;
    int64_t end = 0;
    for (int i = 0; i < initializers_.size(); ++i) {
      if (!values_[i] || values_[i].byte_size() < kMinExternalBytes) continue;
      const int64_t length = values_[i].byte_size();
      const int64_t padding = (kAlignment - end % kAlignment) % kAlignment;
      for (const auto& [key, text] : {std::pair("location", std::string(location)),
                                      {"offset", absl::StrCat(end + padding)},
                                      {"length", absl::StrCat(length)}}) {
        onnx::StringStringEntryProto& entry = *initializers_[i].add_external_data();
        entry.set_key(key);
        entry.set_value(text);
      }
      initializers_[i].set_data_location(TensorProto::EXTERNAL);
      pieces.push_back({std::string(padding, '\0'), std::exchange(values_[i], {})});
      end += padding + length;
    }
    return pieces;
  }

  Pieces ModelFile() const {
    Pieces graph = {{graph_.SerializeAsString()}};
    for (int i = 0; i < initializers_.size(); ++i) {
      Piece piece{initializers_[i].SerializeAsString(), values_[i]};
      if (piece.value)
        piece.bytes += FieldHead(TensorProto::kRawDataFieldNumber, piece.value.byte_size());
      graph.push_back({FieldHead(onnx::GraphProto::kInitializerFieldNumber, piece.size())});
      graph.push_back(std::move(piece));
    }
    Pieces file = {{version_.SerializeAsString() +
                    FieldHead(onnx::ModelProto::kGraphFieldNumber, SizeOf(graph))}};
    std::ranges::move(graph, std::back_inserter(file));
    file.push_back({model_.SerializeAsString()});
    return file;
  }

 private:
  onnx::ModelProto version_;
  onnx::ModelProto model_;  // It has all the other fields but the graph.
  onnx::GraphProto graph_;  // It has no initializers.
  google::protobuf::RepeatedPtrField<TensorProto> initializers_;
  std::vector<Tensor> values_;  // Each initializer has one, which is null if it needs no data.
};

// Returns the file once all of it is on the disk, under its temporary name.
absl::StatusOr<OutputFile> Stage(const Files& files, const std::string& path, const Pieces& pieces,
                                 const StopToken& stop) {
  ASSIGN_OR_RETURN(OutputFile file, files.Create(path));
  for (const Piece& piece : pieces) {
    RETURN_IF_ERROR(stop.Check());
    RETURN_IF_ERROR(file.Append(piece.bytes));
    if (piece.value) RETURN_IF_ERROR(file.Append(piece.value.bytes()));
  }
  RETURN_IF_ERROR(file.Sync());
  return file;
}

}  // namespace

absl::Status WriteOnnx(const Files& files, const std::string& path, const std::string& skeleton,
                       OnnxWeightSource weights, const StopToken& stop, int64_t max_file_bytes) {
  ASSIGN_OR_RETURN(const int64_t parsed_bytes, onnx_import::ParsedSize(skeleton));
  Charge charge;
  RETURN_IF_ERROR(charge.Add(parsed_bytes + std::ssize(skeleton)));
  onnx::ModelProto model;
  if (!model.ParseFromString(skeleton))
    return absl::DataLossError("the session's copy of its ONNX model is damaged");
  Writer writer(std::move(model));
  RETURN_IF_ERROR(writer.TakeWeights(weights));
  if (const Pieces whole = writer.ModelFile(); SizeOf(whole) <= max_file_bytes) {
    ASSIGN_OR_RETURN(OutputFile file, Stage(files, path, whole, stop));
    return file.Commit();
  }

  const std::string data_path = path + ".data";
  const Pieces data = writer.MoveWeightsTo(BaseName(data_path));
  const Pieces rest = writer.ModelFile();
  if (SizeOf(rest) > max_file_bytes)
    return ResourceExhausted("the model has ", SizeOf(rest), " bytes without its large weights, ",
                             "and an ONNX file may have ", max_file_bytes);
  if (files.IsFolder(path) || files.IsFolder(data_path))
    return FailedPrecondition("cannot write ", Quote(path), " and its data: a folder has the name");
  ASSIGN_OR_RETURN(OutputFile data_file, Stage(files, data_path, data, stop));
  ASSIGN_OR_RETURN(OutputFile file, Stage(files, path, rest, stop));
  // An older model must never be read with the new data.
  files.Remove(path);
  RETURN_IF_ERROR(data_file.Commit());
  return file.Commit();
}

}  // namespace tensorweir
