// Converts a model's signatures to and from the messages of GraphService.
#pragma once

#include "core/formats/models/model.h"
#include "tensorweir/v1/models.pb.h"

namespace tensorweir {

using SignatureMessages = google::protobuf::Map<std::string, v1::Signature>;

// Reads only the names of the tensors, and not their types or shapes.
Signatures DecodeSignatures(const SignatureMessages& messages);
void EncodeSignatures(const Signatures& signatures, SignatureMessages& messages);

}  // namespace tensorweir
