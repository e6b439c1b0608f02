#include "server/api/kserve/rest_codec.h"

#include "base/errors.h"
#include "server/api/kserve/parameters.h"
#include "server/api/kserve/tensors.h"
#include "server/api/kserve/unsupported.h"

namespace tensorweir::kserve {
namespace {

using json::Value;

// Returns null also for a member that is null, as clients write one that they have not set.
const Value* Member(const Value& object, std::string_view key) {
  const Value* value = object.IsObject() ? json::Find(object, key) : nullptr;
  return value == nullptr || value->IsNull() ? nullptr : value;
}

const Value* Parameter(const Value& object, std::string_view key) {
  const Value* parameters = Member(object, "parameters");
  return parameters == nullptr ? nullptr : Member(*parameters, key);
}

absl::StatusOr<std::string_view> AsString(const Value* value, std::string_view key) {
  if (value != nullptr && json::IsText(*value)) return json::TextOf(*value);
  return InvalidArgument("`", key, "` must be a string");
}

absl::StatusOr<std::span<const Value>> AsList(const Value* value, std::string_view key) {
  if (value != nullptr && value->IsArray()) return std::span(value->Begin(), value->End());
  return InvalidArgument("`", key, "` must be a list");
}

absl::StatusOr<int64_t> AsInteger(const Value& value, std::string_view key) {
  const absl::StatusOr<int64_t> number = json::ToInt64(value);
  if (!number.ok()) return WithContext(number.status(), absl::StrCat("`", key, "`"));
  return *number;
}

absl::StatusOr<bool> FlagOf(const Value& object, std::string_view key, bool fallback) {
  const Value* flag = Parameter(object, key);
  if (flag == nullptr) return fallback;
  if (flag->IsBool()) return flag->GetBool();
  return InvalidArgument("`", key, "` must be true or false");
}

void WriteMember(const char* key, std::string_view text, json::Writer& writer) {
  writer.Key(key);
  json::WriteText(AsText(text), writer);
}

// Writes the output's elements too, unless it is given the size of their raw form.
void WriteOutput(const inference::InferTensor& output, const Tensor& value,
                 std::optional<size_t> raw_bytes, json::Writer& writer) {
  writer.StartObject();
  WriteMember("name", output.name(), writer);
  WriteMember("datatype", output.datatype(), writer);
  writer.Key("shape");
  writer.StartArray();
  for (const int64_t size : output.shape()) writer.Int64(size);
  writer.EndArray();
  if (raw_bytes) {
    writer.Key("parameters");
    writer.StartObject();
    writer.Key("binary_data_size");
    writer.Uint64(*raw_bytes);
    writer.EndObject();
  } else {
    writer.Key("data");
    json::Write(value.Reshaped({value.size()}), /*as_bytes=*/false, writer);
  }
  writer.EndObject();
}

}  // namespace

absl::Status RestInference::Parse(std::string_view body, std::optional<size_t> json_bytes) {
  if (json_bytes && (*json_bytes == 0 || *json_bytes > body.size()))
    return InvalidArgument(kJsonLengthHeader, " is ", *json_bytes,
                           ", but must be the length of the JSON that starts the body, which has ",
                           body.size(), " bytes");
  const std::string_view text = body.substr(0, json_bytes.value_or(body.size()));
  std::string_view raw = body.substr(text.size());
  RETURN_IF_ERROR(json::Parse(text, document_));
  if (const Value* id = Member(document_, "id")) {
    ASSIGN_OR_RETURN(*request_.mutable_id(), AsString(id, "id"));
  }
  if (const Value* given = Parameter(document_, kSignatureParameter)) {
    ASSIGN_OR_RETURN(const std::string_view name, AsString(given, kSignatureParameter));
    (*request_.mutable_parameters())[kSignatureParameter].set_string_param(name);
  }
  ASSIGN_OR_RETURN(is_raw_by_default_, FlagOf(document_, "binary_data_output", false));
  ASSIGN_OR_RETURN(const auto inputs, AsList(Member(document_, "inputs"), "inputs"));
  for (size_t i = 0; i < inputs.size(); ++i)
    RETURN_IF_ERROR(WithContext(AddInput(inputs[i], raw), absl::StrCat("inputs[", i, "]")));
  if (!raw.empty())
    return InvalidArgument("the body ends with ", raw.size(), " bytes that belong to no input");
  if (const Value* wanted = Member(document_, "outputs")) {
    ASSIGN_OR_RETURN(const auto outputs, AsList(wanted, "outputs"));
    for (size_t i = 0; i < outputs.size(); ++i)
      RETURN_IF_ERROR(WithContext(AddOutput(outputs[i]), absl::StrCat("outputs[", i, "]")));
  }
  return absl::OkStatus();
}

absl::Status RestInference::AddInput(const Value& input, std::string_view& raw) {
  if (Parameter(input, kSharedMemoryParameter) != nullptr) return RefuseSharedMemory();
  inference::InferTensor& tensor = *request_.add_inputs();
  ASSIGN_OR_RETURN(*tensor.mutable_name(), AsString(Member(input, "name"), "name"));
  ASSIGN_OR_RETURN(*tensor.mutable_datatype(), AsString(Member(input, "datatype"), "datatype"));
  ASSIGN_OR_RETURN(const auto shape, AsList(Member(input, "shape"), "shape"));
  for (const Value& size : shape) {
    ASSIGN_OR_RETURN(*tensor.mutable_shape()->Add(), AsInteger(size, "shape"));
  }
  Elements& elements = inputs_.emplace_back();
  elements.listed = Member(input, "data");
  const Value* size = Parameter(input, "binary_data_size");
  if ((size == nullptr) == (elements.listed == nullptr))
    return InvalidArgument("it needs either `data` or the parameter `binary_data_size`");
  if (size == nullptr) return absl::OkStatus();
  ASSIGN_OR_RETURN(const int64_t bytes, AsInteger(*size, "binary_data_size"));
  if (bytes < 0 || bytes > std::ssize(raw))
    return InvalidArgument("`binary_data_size` is ", bytes, ", but ", raw.size(),
                           " bytes are left after the JSON, whose length is ", kJsonLengthHeader);
  elements.raw = raw.substr(0, bytes);
  raw.remove_prefix(bytes);
  return absl::OkStatus();
}

absl::Status RestInference::AddOutput(const Value& output) {
  if (Parameter(output, kSharedMemoryParameter) != nullptr) return RefuseSharedMemory();
  auto& wanted = *request_.add_outputs();
  ASSIGN_OR_RETURN(*wanted.mutable_name(), AsString(Member(output, "name"), "name"));
  if (const Value* given = Parameter(output, kClassesParameter)) {
    ASSIGN_OR_RETURN(const int64_t count, AsInteger(*given, kClassesParameter));
    (*wanted.mutable_parameters())[kClassesParameter].set_int64_param(count);
  }
  ASSIGN_OR_RETURN(const bool is_raw, FlagOf(output, "binary_data", is_raw_by_default_));
  are_outputs_raw_.push_back(is_raw);
  return absl::OkStatus();
}

absl::StatusOr<Tensor> RestInference::DecodeInput(int index, const TensorType& type) const {
  const Elements& elements = inputs_[index];
  if (elements.listed == nullptr) {
    std::string raw(elements.raw);
    return TakeRaw(type, raw);
  }
  ASSIGN_OR_RETURN(const Tensor listed, json::ToTensor(*elements.listed, type.dtype));
  if (listed.size() == NumElements(type.shape)) return listed.Reshaped(type.shape);
  return InvalidArgument("shape ", ShapeString(type.shape), " has ", NumElements(type.shape),
                         " elements, but `data` has ", listed.size());
}

RestInference::Reply RestInference::Render(const inference::ModelInferResponse& response,
                                           std::span<const Tensor> values) const {
  absl::Cord raw;
  bool has_raw = false;
  Reply reply;
  reply.body = json::Render([&](json::Writer& writer) {
    writer.StartObject();
    WriteMember("model_name", response.model_name(), writer);
    WriteMember("model_version", response.model_version(), writer);
    if (!response.id().empty()) WriteMember("id", response.id(), writer);
    writer.Key("outputs");
    writer.StartArray();
    for (int i = 0; i < response.outputs_size(); ++i) {
      std::optional<size_t> raw_bytes;
      if (are_outputs_raw_.empty() ? is_raw_by_default_ : are_outputs_raw_[i]) {
        absl::Cord own = EncodeRaw(values[i]);
        raw_bytes = own.size();
        raw.Append(std::move(own));
        has_raw = true;
      }
      WriteOutput(response.outputs(i), values[i], raw_bytes, writer);
    }
    writer.EndArray();
    writer.EndObject();
  });
  if (has_raw) reply.json_bytes = reply.body.size();
  absl::AppendCordToString(raw, &reply.body);
  return reply;
}

}  // namespace tensorweir::kserve
