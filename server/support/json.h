// Reads and writes JSON as TensorFlow Serving's REST API has it: with NaN and Infinity, and with
// {"b64": ...} for bytes.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/tensor/tensor.h"
#include "google/protobuf/message.h"
#include "rapidjson/document.h"
#include "rapidjson/writer.h"

namespace tensorweir::json {

using Value = rapidjson::Value;
using Writer = rapidjson::Writer<rapidjson::StringBuffer>;

// Parses `text`, which must start with an object, and outlive the document. As in TensorFlow
// Serving, what follows the object is passed over, and a string may have any bytes.
//
// A number stays text until its type is known, so that it is rounded at most once. To rapidjson it
// is then a string, and only the two functions below tell them apart.
absl::Status Parse(std::string_view text, rapidjson::Document& document);

bool IsNumber(const Value& value);
bool IsText(const Value& value);

// Returns the text of a number or a string.
inline std::string_view TextOf(const Value& value) {
  return {value.GetString(), value.GetStringLength()};
}
// Returns whether `value` is a number without a fraction or an exponent.
bool IsInteger(const Value& value);
absl::StatusOr<int64_t> ToInt64(const Value& value);
absl::StatusOr<float> ToFloat(const Value& value);

// Returns the object's member `key`, or null if it has none.
const Value* Find(const Value& object, std::string_view key);
// Returns whether `value` is an object other than {"b64": ...}.
bool HasNames(const Value& value);
// Returns the bytes of a string, or the decoded ones of {"b64": ...}.
absl::StatusOr<std::string> BytesOf(const Value& value);

// Makes a tensor from nested lists.
absl::StatusOr<Tensor> ToTensor(const Value& value, DType dtype);
// Makes a tensor from each of `rows`, and stacks them along a new first axis.
absl::StatusOr<Tensor> Stack(std::span<const Value* const> rows, DType dtype);

void WriteText(std::string_view text, Writer& writer);
void WriteFloat(float value, Writer& writer);
// Refuses a tensor that would be a great many empty lists.
absl::Status CheckWritable(const Tensor& tensor);
// Writes nested lists. Strings become {"b64": ...} with `as_bytes`, or if they are not UTF-8.
void Write(const Tensor& tensor, bool as_bytes, Writer& writer);

// Returns all of a message's fields under their names in its .proto file. Integers of 64 bits are
// strings unless `unquotes`.
absl::StatusOr<std::string> FromMessage(const google::protobuf::Message& message, bool unquotes);

// Calls `write` with a Writer, and returns the text that it wrote.
std::string Render(const auto& write) {
  rapidjson::StringBuffer buffer;
  Writer writer(buffer);
  write(writer);
  return {buffer.GetString(), buffer.GetSize()};
}

}  // namespace tensorweir::json
