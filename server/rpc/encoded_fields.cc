#include "server/rpc/encoded_fields.h"

#include <cstdint>
#include <string_view>
#include <utility>

#include "google/protobuf/io/coded_stream.h"

namespace tensorweir {

void AppendField(int number, absl::Cord value, absl::Cord& fields) {
  using google::protobuf::io::CodedOutputStream;
  constexpr uint32_t kLengthDelimited = 2;
  uint8_t head[16];
  uint8_t* end = CodedOutputStream::WriteTagToArray(number << 3 | kLengthDelimited, head);
  end = CodedOutputStream::WriteVarint64ToArray(value.size(), end);
  fields.Append(std::string_view(reinterpret_cast<const char*>(head), end - head));
  fields.Append(std::move(value));
}

}  // namespace tensorweir
