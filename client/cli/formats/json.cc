#include "client/cli/formats/json.h"

#include <algorithm>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "client/cli/formats/json_tree.h"
#include "google/protobuf/json/json.h"

namespace tensorweir::cli {
namespace {

using Kind = Json::Kind;

bool IsTensorMessage(const Json& json) {
  return json["dtype"].kind != Kind::kNull ||
         (json["shape"].kind != Kind::kNull &&
          std::ranges::all_of(json.items, [](const Json& field) {
            return v1::Tensor::descriptor()->FindFieldByName(field.key) != nullptr;
          }));
}

absl::Status AddElement(const Json& json, TensorBuilder& builder) {
  if (json.kind == Kind::kBool) return builder.Add(json.scalar == "true");
  if (json.kind == Kind::kNumber) return builder.AddNumber(json.scalar);
  if (json.kind == Kind::kString) return builder.Add(std::string_view(json.scalar));
  return Invalid("expected a number, a bool or a string, but found ",
                 json.kind == Kind::kObject ? "an object" : "null");
}

// The sizes of the first list at each depth.
Shape ShapeOf(const Json& json) {
  Shape shape;
  for (const Json* item = &json; item->kind == Kind::kList; item = &item->items[0]) {
    shape.push_back(std::ssize(item->items));
    if (shape.back() == 0) break;
  }
  return shape;
}

absl::Status Flatten(const Json& json, const Shape& shape, Shape& index, TensorBuilder& builder) {
  const int64_t expected = index.size() < shape.size() ? shape[index.size()] : -1;
  const int64_t actual = json.kind == Kind::kList ? std::ssize(json.items) : -1;
  if (actual != expected) return client::RaggedError(index, expected, actual);
  if (actual < 0) {
    RETURN_IF_ERROR(AddElement(json, builder)).SetPrepend()
        << (index.empty() ? "" : absl::StrCat("at ", client::ShapeText(index), ": "));
  }
  for (int64_t i = 0; i < actual; ++i) {
    index.push_back(i);
    RETURN_IF_ERROR(Flatten(json.items[i], shape, index, builder));
    index.pop_back();
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> MessageOf(const Json& json, v1::DataType dtype) {
  v1::Tensor proto;
  RETURN_IF_ERROR(FromJson(json.Text(), proto));
  if (proto.dtype() == v1::DT_INVALID) proto.set_dtype(dtype);
  return Tensor(std::move(proto));
}

absl::StatusOr<Tensor> TensorOf(const Json& json, v1::DataType dtype) {
  if (IsTensorMessage(json)) {
    ASSIGN_OR_RETURN(const Tensor tensor, MessageOf(json, dtype));
    return Convert(tensor, dtype);
  }
  const Shape shape = ShapeOf(json);
  Shape index;
  TensorBuilder builder(dtype);
  RETURN_IF_ERROR(Flatten(json, shape, index, builder));
  return std::move(builder).Finish(shape);
}

// There is at least one cell.
absl::StatusOr<Tensor> Stack(const std::vector<const Json*>& cells, v1::DataType dtype) {
  Shape shape = ShapeOf(*cells[0]);
  shape.insert(shape.begin(), std::ssize(cells));
  TensorBuilder builder(dtype);
  Shape index = {0};
  for (const Json* cell : cells) {
    RETURN_IF_ERROR(Flatten(*cell, shape, index, builder));
    ++index[0];
  }
  return std::move(builder).Finish(shape);
}

// The columns that are not chosen need not fit the type.
absl::StatusOr<Tensor> TakeFromMatrix(const Json& json, std::string_view columns,
                                      v1::DataType dtype) {
  if (IsTensorMessage(json)) {
    ASSIGN_OR_RETURN(const Tensor tensor, MessageOf(json, dtype));
    return TakeColumns(tensor, columns, dtype);
  }
  const Shape shape = ShapeOf(json);
  if (shape.size() != 2 || shape[1] == 0) {
    return Invalid("columns can be chosen from a matrix that has elements, but this has shape ",
                   client::ShapeText(shape));
  }
  ASSIGN_OR_RETURN(const std::vector<int64_t> chosen, FindColumns(columns, {}, shape[1]));
  TensorBuilder builder(dtype);
  for (int64_t i = 0; i < shape[0]; ++i) {
    const Json& row = json.items[i];
    const int64_t size = row.kind == Kind::kList ? std::ssize(row.items) : -1;
    if (size != shape[1]) return client::RaggedError(Shape{i}, shape[1], size);
    for (int64_t column : chosen) {
      Shape index = {i, column};
      RETURN_IF_ERROR(Flatten(row.items[column], shape, index, builder));
    }
  }
  return std::move(builder).Finish(chosen.size() == 1 ? Shape{shape[0]}
                                                      : Shape{shape[0], std::ssize(chosen)});
}

bool HasRows(const Json& json) {
  return json.kind == Kind::kList && !json.items.empty() && json.items[0].kind == Kind::kObject;
}

class JsonFile : public DataFile {
 public:
  explicit JsonFile(Json json) : json_(std::move(json)) {
    std::set<std::string_view> names;
    const auto collect = [&](const Json& object) {
      for (const Json& member : object.items) names.insert(member.key);
    };
    if (HasRows(json_)) std::ranges::for_each(json_.items, collect);
    if (json_.kind == Kind::kObject && !IsTensorMessage(json_)) collect(json_);
    names_.assign(names.begin(), names.end());
  }

  std::vector<std::string> names() const override { return names_; }

  absl::StatusOr<Tensor> Read(std::string_view columns, const Needed& needed) const override {
    const v1::DataType dtype = needed.dtype;
    if (names_.empty())
      return columns.empty() ? TensorOf(json_, dtype) : TakeFromMatrix(json_, columns, dtype);
    if (columns.empty() && names_.size() > 1) {
      return Invalid("it has ", names_.size(), " columns, such as ", Quote(names_[0]),
                     ", which have no order; choose them as in FILE:a,b");
    }
    ASSIGN_OR_RETURN(const std::vector<int64_t> chosen,
                     FindColumns(columns.empty() ? names_[0] : columns, names_, 0));
    std::vector<Tensor> parts;
    for (int64_t column : chosen) {
      const std::string& name = names_[column];
      ASSIGN_OR_RETURN(Tensor part, Column(name, dtype),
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
  absl::StatusOr<Tensor> Column(const std::string& name, v1::DataType dtype) const {
    if (!HasRows(json_)) return TensorOf(json_[name], dtype);
    std::vector<const Json*> cells;
    for (const Json& row : json_.items) cells.push_back(&row[name]);
    return Stack(cells, dtype);
  }

  const Json json_;
  std::vector<std::string> names_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<DataFile>> ParseJson(std::string_view text, bool lines) {
  Json json{Kind::kList};
  if (lines) {
    int64_t number = 0;
    for (std::string_view line : absl::StrSplit(text, '\n')) {
      ++number;
      if (absl::StripAsciiWhitespace(line).empty()) continue;
      ASSIGN_OR_RETURN(json.items.emplace_back(), ParseJsonTree(line),
                       _.SetPrepend() << "line " << number << ": ");
    }
    if (json.items.empty()) return Invalid("it has no rows");
  } else {
    ASSIGN_OR_RETURN(json, ParseJsonTree(text));
  }
  for (size_t i = 0; HasRows(json) && i < json.items.size(); ++i) {
    if (json.items[i].kind != Kind::kObject)
      return Invalid("item ", i + 1, " is not an object, as the first is");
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
