// Encodes protobuf's fields into cords, which can share the memory of large values.
#pragma once

#include "absl/strings/cord.h"

namespace tensorweir {

// Appends a field of bytes, text or an encoded message, as protobuf would encode it.
void AppendField(int number, absl::Cord value, absl::Cord& fields);

}  // namespace tensorweir
