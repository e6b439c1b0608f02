#include "server/api/tf_serving/rest_calls.h"

#include "core/ops/support/host_tensor.h"

namespace tensorweir {
namespace {

absl::StatusOr<std::string> SignatureIn(const json::Value& body) {
  const json::Value* name = json::Find(body, "signature_name");
  if (name == nullptr) return "";
  if (!json::IsText(*name)) return InvalidArgument("`signature_name` must be a string");
  return std::string(json::TextOf(*name));
}

// A value that is not an object of inputs stands for the only one.
absl::StatusOr<Query::Keys> KeysIn(const json::Value& value,
                                   const compat::SignatureDef& signature) {
  Query::Keys keys;
  if (json::HasNames(value)) {
    for (const auto& member : value.GetObject()) keys.push_back(json::TextOf(member.name));
    std::ranges::sort(keys);
    return keys;
  }
  if (signature.inputs_size() == 1) return KeysOf(signature.inputs());
  return InvalidArgument("the signature has ", signature.inputs_size(),
                         " inputs, so they must be given by name, in an object");
}

const json::Value* InputIn(const json::Value& value, std::string_view key) {
  return json::HasNames(value) ? json::Find(value, key) : &value;
}

absl::Status FeedColumns(const json::Value& inputs, Query& query) {
  ASSIGN_OR_RETURN(Query::Keys keys, KeysIn(inputs, query.signature()));
  query.ChooseSignature(keys);
  // TensorFlow Serving passes over other keys. While an input is absent, one of them may be a slip
  // for it, which a default would hide.
  if (const auto& known = query.signature().inputs(); std::ranges::includes(keys, KeysOf(known)))
    std::erase_if(keys, [&](std::string_view key) { return !known.contains(key); });
  return query.Feed(keys, [&](std::string_view key, DType dtype) {
    return json::ToTensor(*InputIn(inputs, key), dtype);
  });
}

absl::Status FeedRows(const json::Value& instances, Query& query) {
  if (!instances.IsArray() || instances.Empty())
    return InvalidArgument("`instances` must be a list of at least one row");
  ASSIGN_OR_RETURN(const Query::Keys keys, KeysIn(instances[0], query.signature()));
  for (rapidjson::SizeType i = 1; i < instances.Size(); ++i) {
    ASSIGN_OR_RETURN(const Query::Keys own, KeysIn(instances[i], query.signature()));
    if (own != keys) return InvalidArgument("instance ", i, " has other inputs than the first");
  }
  return query.Feed(keys, [&](std::string_view key, DType dtype) {
    std::vector<const json::Value*> rows;
    for (const json::Value& instance : instances.GetArray()) rows.push_back(InputIn(instance, key));
    return json::Stack(rows, dtype);
  });
}

// A lone output loses its name.
void WriteOutputs(const Query::Keys& keys, std::span<const Tensor> values,
                  std::optional<int64_t> row, json::Writer& writer) {
  if (keys.size() > 1) writer.StartObject();
  for (size_t i = 0; i < keys.size(); ++i) {
    if (keys.size() > 1) json::WriteText(keys[i], writer);
    json::Write(row ? Row(values[i], *row) : values[i], keys[i].ends_with("_bytes"), writer);
  }
  if (keys.size() > 1) writer.EndObject();
}

// Renders an object of one member.
std::string RenderAs(const char* key, const auto& write) {
  return json::Render([&](json::Writer& writer) {
    writer.StartObject();
    writer.Key(key);
    write(writer);
    writer.EndObject();
  });
}

std::string RenderList(const char* key, const auto& items, const auto& write) {
  return RenderAs(key, [&](json::Writer& writer) {
    writer.StartArray();
    for (const auto& item : items) write(item, writer);
    writer.EndArray();
  });
}

absl::StatusOr<std::string> RenderRows(const Query::Keys& keys, std::span<const Tensor> values) {
  for (size_t i = 0; i < keys.size(); ++i) {
    if (values[i].shape().empty() || values[i].shape()[0] != values[0].shape()[0])
      return InvalidArgument(
          "output ", Quote(keys[i]), " is ", values[i].type(),
          ", but `instances` needs outputs with one number of rows; use `inputs`");
  }
  return RenderList(
      "predictions", std::views::iota(int64_t{0}, values[0].shape()[0]),
      [&](int64_t row, json::Writer& writer) { WriteOutputs(keys, values, row, writer); });
}

// How a value is spelled decides its type.
absl::Status AddValue(const json::Value& value, compat::Feature& feature) {
  const compat::Feature::KindCase before = feature.kind_case();
  if (value.IsBool()) {
    feature.mutable_int64_list()->add_value(value.GetBool());
  } else if (json::IsInteger(value)) {
    ASSIGN_OR_RETURN(const int64_t number, json::ToInt64(value));
    feature.mutable_int64_list()->add_value(number);
  } else if (json::IsNumber(value)) {
    ASSIGN_OR_RETURN(const float number, json::ToFloat(value));
    feature.mutable_float_list()->add_value(number);
  } else {
    ASSIGN_OR_RETURN(*feature.mutable_bytes_list()->add_value(), json::BytesOf(value));
  }
  if (before == compat::Feature::KIND_NOT_SET || before == feature.kind_case())
    return absl::OkStatus();
  return InvalidArgument("its values are of several types; write a float as 1.0, not 1");
}

absl::Status ReadExample(const json::Value& object, compat::Example& example) {
  if (!object.IsObject()) return InvalidArgument("an example must be an object of features");
  for (const auto& [name, given] : object.GetObject()) {
    compat::Feature& feature = (*example.mutable_features()->mutable_feature())[json::TextOf(name)];
    for (const json::Value& value :
         given.IsArray() ? std::span(given.Begin(), given.End()) : std::span(&given, 1)) {
      if (const absl::Status status = AddValue(value, feature); !status.ok())
        return WithContext(status, "feature " + Quote(json::TextOf(name)));
    }
  }
  return absl::OkStatus();
}

absl::Status InferFrom(Meter& meter, ServablePtr model, const json::Value& body, auto& response,
                       const StopToken& stop) {
  compat::ExamplesRequest request;
  ASSIGN_OR_RETURN(*request.mutable_model_spec()->mutable_signature_name(), SignatureIn(body));
  const json::Value* examples = json::Find(body, "examples");
  if (examples == nullptr || !examples->IsArray())
    return InvalidArgument("the body needs a list of `examples`");
  auto& input = *request.mutable_input()->mutable_example_list_with_context();
  if (const json::Value* context = json::Find(body, "context"))
    RETURN_IF_ERROR(WithContext(ReadExample(*context, *input.mutable_context()), "`context`"));
  for (const json::Value& example : examples->GetArray())
    RETURN_IF_ERROR(ReadExample(example, *input.add_examples()));
  return Finish(Infer(meter, std::move(model), request, response), stop);
}

}  // namespace

absl::StatusOr<std::string> PredictJson(Meter& meter, ServablePtr model, const json::Value& body,
                                        const StopToken& stop) {
  const json::Value* instances = json::Find(body, "instances");
  const json::Value* inputs = json::Find(body, "inputs");
  if ((instances == nullptr) == (inputs == nullptr))
    return InvalidArgument("the body needs either `instances` or `inputs`");
  ASSIGN_OR_RETURN(const std::string signature, SignatureIn(body));
  ASSIGN_OR_RETURN(Query query, Query::Of(std::move(model), signature));
  RETURN_IF_ERROR(inputs != nullptr ? FeedColumns(*inputs, query) : FeedRows(*instances, query));
  absl::StatusOr<std::string> text;
  const auto reply = [&](const Query::Keys& keys, std::span<const Tensor> values) -> absl::Status {
    for (const Tensor& value : values) RETURN_IF_ERROR(json::CheckWritable(value));
    text = inputs == nullptr ? RenderRows(keys, values) : RenderAs("outputs", [&](auto& writer) {
      WriteOutputs(keys, values, std::nullopt, writer);
    });
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(Finish(std::move(query).Begin(meter, {}, reply), stop));
  return text;
}

absl::StatusOr<std::string> ClassifyJson(Meter& meter, ServablePtr model, const json::Value& body,
                                         const StopToken& stop) {
  compat::ClassificationResponse response;
  RETURN_IF_ERROR(InferFrom(meter, std::move(model), body, response, stop));
  return RenderList("results", response.result().classifications(),
                    [](const auto& example, json::Writer& writer) {
                      writer.StartArray();
                      for (const auto& entry : example.classes()) {
                        writer.StartArray();
                        json::WriteText(entry.label(), writer);
                        json::WriteFloat(entry.score(), writer);
                        writer.EndArray();
                      }
                      writer.EndArray();
                    });
}

absl::StatusOr<std::string> RegressJson(Meter& meter, ServablePtr model, const json::Value& body,
                                        const StopToken& stop) {
  compat::RegressionResponse response;
  RETURN_IF_ERROR(InferFrom(meter, std::move(model), body, response, stop));
  return RenderList(
      "results", response.result().regressions(),
      [](const auto& entry, json::Writer& writer) { json::WriteFloat(entry.value(), writer); });
}

}  // namespace tensorweir
