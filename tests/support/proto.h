// Parses protobuf's text format in tests.
#pragma once

#include <stdexcept>
#include <string>

#include "google/protobuf/text_format.h"

namespace tensorweir::test {

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message))
    throw std::runtime_error("bad text: " + text);
  return message;
}

}  // namespace tensorweir::test
