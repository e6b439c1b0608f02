#include "core/formats/onnx/wire.h"

#include "base/errors.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"
#include "onnx/onnx_pb.h"

namespace tensorweir::onnx_import {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

CodedInputStream StreamOf(std::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()));
}

// Returns the most memory that a byte of a field that is no message takes once it is parsed.
int Widening(const FieldDescriptor* field) {
  if (field == nullptr || field->type() == FieldDescriptor::TYPE_FLOAT ||
      field->type() == FieldDescriptor::TYPE_DOUBLE ||
      field->cpp_type() == FieldDescriptor::CPPTYPE_STRING)
    return 1;
  return field->cpp_type() == FieldDescriptor::CPPTYPE_INT32 ? sizeof(int32_t) : sizeof(int64_t);
}

absl::StatusOr<int64_t> SizeOfMessage(std::string_view bytes, const Descriptor& type, int depth) {
  constexpr int64_t kMessageBytes = 320;
  constexpr int64_t kStringBytes = 64;
  constexpr int64_t kNumberBytes = 16;
  const auto damaged = [] { return absl::DataLossError("it is damaged"); };
  if (const int most = CodedInputStream::GetDefaultRecursionLimit(); depth > most)
    return ResourceExhausted("its messages may nest ", most, " deep, and so its graphs ", most / 3);
  int64_t total = kMessageBytes;
  CodedInputStream stream = StreamOf(bytes);
  while (stream.CurrentPosition() < std::ssize(bytes)) {
    const uint32_t tag = stream.ReadTag();
    if (const Wire::WireType kind = Wire::GetTagWireType(tag);
        kind != Wire::WIRETYPE_LENGTH_DELIMITED) {
      // ONNX has no groups, and skipping one would leave its fields uncounted.
      if (kind == Wire::WIRETYPE_START_GROUP || !Wire::SkipField(&stream, tag)) return damaged();
      total += kNumberBytes;
      continue;
    }
    int length = 0;
    if (!stream.ReadVarintSizeAsInt(&length) || !stream.Skip(length)) return damaged();
    const FieldDescriptor* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    if (field == nullptr || field->message_type() == nullptr) {
      total += kStringBytes + int64_t{length} * Widening(field);
      continue;
    }
    ASSIGN_OR_RETURN(const int64_t inside,
                     SizeOfMessage(bytes.substr(stream.CurrentPosition() - length, length),
                                   *field->message_type(), depth + 1));
    total += inside;
  }
  return total;
}

}  // namespace

bool HasGraphField(std::string_view bytes) {
  CodedInputStream stream = StreamOf(bytes);
  for (uint32_t tag = stream.ReadTag(); tag != 0; tag = stream.ReadTag()) {
    if (tag == Wire::MakeTag(onnx::ModelProto::kGraphFieldNumber, Wire::WIRETYPE_LENGTH_DELIMITED))
      return true;
    if (!Wire::SkipField(&stream, tag)) break;
  }
  return false;
}

absl::StatusOr<int64_t> ParsedSize(std::string_view bytes) {
  return SizeOfMessage(bytes, *onnx::ModelProto::descriptor(), 0);
}

}  // namespace tensorweir::onnx_import
