#include "client/cli/formats/json.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/struct.pb.h"

namespace tensorweir::cli {
namespace {

using Json = google::protobuf::Value;

bool IsTensorMessage(const Json& json) {
  const auto& fields = json.struct_value().fields();
  return fields.contains("dtype") ||
         (fields.contains("shape") && std::ranges::all_of(fields, [](const auto& field) {
            return v1::Tensor::descriptor()->FindFieldByName(field.first) != nullptr;
          }));
}

absl::StatusOr<Value> ElementOf(const Json& json) {
  if (json.has_number_value()) return json.number_value();
  if (json.has_bool_value()) return json.bool_value();
  if (json.has_string_value()) return std::string_view(json.string_value());
  return Invalid("expected a number, a bool or a string, but found ",
                 json.has_struct_value() ? "an object" : "null");
}

// Protobuf's parser limits how deep this goes.
absl::Status Flatten(const Json& json, const Shape& shape, Shape& index, TensorBuilder& builder) {
  const int64_t expected = index.size() < shape.size() ? shape[index.size()] : -1;
  const int64_t actual = json.has_list_value() ? json.list_value().values_size() : -1;
  if (actual != expected) return client::RaggedError(index, expected, actual);
  if (actual < 0) {
    const absl::StatusOr<Value> value = ElementOf(json);
    RETURN_IF_ERROR(value.ok() ? builder.Add(*value) : value.status()).SetPrepend()
        << (index.empty() ? "" : absl::StrCat("at ", client::ShapeText(index), ": "));
  }
  for (int i = 0; i < actual; ++i) {
    index.push_back(i);
    RETURN_IF_ERROR(Flatten(json.list_value().values(i), shape, index, builder));
    index.pop_back();
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> TensorOf(const Json& json, v1::DataType dtype) {
  if (IsTensorMessage(json)) {
    ASSIGN_OR_RETURN(const std::string text, ToJson(json, /*with_defaults=*/false));
    v1::Tensor proto;
    RETURN_IF_ERROR(FromJson(text, proto));
    if (proto.dtype() == v1::DT_INVALID) proto.set_dtype(dtype);
    return Convert(Tensor(std::move(proto)), dtype);
  }
  Shape shape;
  for (const Json* item = &json; item->has_list_value(); item = &item->list_value().values(0)) {
    shape.push_back(item->list_value().values_size());
    if (shape.back() == 0) break;
  }
  Shape index;
  TensorBuilder builder(dtype);
  RETURN_IF_ERROR(Flatten(json, shape, index, builder));
  return std::move(builder).Finish(shape);
}

// Turns a list of objects into an object of lists.
absl::StatusOr<Json> Transpose(google::protobuf::ListValue& rows) {
  Json table;
  auto& columns = *table.mutable_struct_value()->mutable_fields();
  for (const auto& [name, cell] : rows.values(0).struct_value().fields()) columns[name];
  for (int i = 0; i < rows.values_size(); ++i) {
    if (!rows.values(i).has_struct_value())
      return Invalid("item ", i + 1, " is not an object, as the first is");
    auto& cells = *rows.mutable_values(i)->mutable_struct_value()->mutable_fields();
    for (auto& [name, column] : columns) {
      // A cell that is absent stays null, which matters only if its column is read.
      *column.mutable_list_value()->add_values() = std::move(cells[name]);
    }
  }
  return table;
}

class JsonFile : public DataFile {
 public:
  explicit JsonFile(Json json) : json_(std::move(json)) {
    if (IsTensorMessage(json_)) return;
    for (const auto& [name, column] : json_.struct_value().fields()) names_.push_back(name);
    std::ranges::sort(names_);
  }

  std::vector<std::string> names() const override { return names_; }

  absl::StatusOr<Tensor> Read(std::string_view columns, v1::DataType dtype) const override {
    if (names_.empty()) {
      if (columns.empty()) return TensorOf(json_, dtype);
      // The other columns need not fit the type.
      ASSIGN_OR_RETURN(const Tensor all,
                       TensorOf(json_, dtype == v1::DT_STRING ? dtype : v1::DT_DOUBLE));
      return TakeColumns(all, columns, dtype);
    }
    if (columns.empty() && names_.size() > 1) {
      return Invalid("it has ", names_.size(), " columns, such as ", Quote(names_[0]),
                     ", which have no order; choose them as in FILE:a,b");
    }
    ASSIGN_OR_RETURN(const std::vector<int64_t> chosen,
                     FindColumns(columns.empty() ? names_[0] : columns, names_, 0));
    std::vector<Tensor> parts;
    for (int64_t column : chosen) {
      const std::string& name = names_[column];
      ASSIGN_OR_RETURN(Tensor part, TensorOf(json_.struct_value().fields().at(name), dtype),
                       _.SetPrepend() << "column " << Quote(name) << ": ");
      if (chosen.size() == 1) return part;
      if (part.shape().size() != 1 || (!parts.empty() && part.shape() != parts[0].shape())) {
        return Invalid("columns that go side by side must be flat lists of one length, but ",
                       Quote(name), " has shape ", client::ShapeText(part.shape()));
      }
      parts.push_back(std::move(part));
    }
    TensorBuilder builder(dtype);
    const int64_t rows = parts[0].shape()[0];
    for (int64_t row = 0; row < rows; ++row) {
      for (const Tensor& part : parts) RETURN_IF_ERROR(builder.Add(ElementAt(part, row)));
    }
    return std::move(builder).Finish({rows, std::ssize(parts)});
  }

 private:
  const Json json_;
  std::vector<std::string> names_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<DataFile>> ParseJson(std::string_view text, bool lines) {
  Json json;
  if (lines) {
    int64_t number = 0;
    for (std::string_view line : absl::StrSplit(text, '\n')) {
      ++number;
      if (absl::StripAsciiWhitespace(line).empty()) continue;
      RETURN_IF_ERROR(FromJson(line, *json.mutable_list_value()->add_values())).SetPrepend()
          << "line " << number << ": ";
    }
    if (!json.has_list_value()) return Invalid("it has no rows");
  } else {
    RETURN_IF_ERROR(FromJson(text, json));
  }
  if (json.list_value().values_size() > 0 && json.list_value().values(0).has_struct_value()) {
    ASSIGN_OR_RETURN(json, Transpose(*json.mutable_list_value()));
  }
  return std::make_unique<JsonFile>(std::move(json));
}

absl::Status FromJson(std::string_view text, google::protobuf::Message& message,
                      bool ignore_unknown_fields) {
  if (absl::StripAsciiWhitespace(text).empty()) return Invalid("expected JSON, but it is empty");
  google::protobuf::json::ParseOptions options;
  options.ignore_unknown_fields = ignore_unknown_fields;
  options.case_insensitive_enum_parsing = true;
  absl::Status status = google::protobuf::json::JsonStringToMessage(text, &message, options);
  if (status.ok()) return status;
  // The library varies the spaces in its messages.
  std::string message_text(status.message());
  absl::RemoveExtraAsciiWhitespace(&message_text);
  return Invalid(message_text);
}

absl::StatusOr<std::string> ToJson(const google::protobuf::Message& message, bool with_defaults) {
  google::protobuf::json::PrintOptions options;
  options.add_whitespace = true;
  options.always_print_fields_with_no_presence = with_defaults;
  options.preserve_proto_field_names = true;
  options.unquote_int64_if_possible = true;
  std::string text;
  RETURN_IF_ERROR(google::protobuf::json::MessageToJsonString(message, &text, options));
  return text;
}

}  // namespace tensorweir::cli
