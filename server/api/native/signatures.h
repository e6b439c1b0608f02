// A model's signatures to and from the messages of GraphService.
#pragma once

#include "core/formats/models/model.h"
#include "tensorweir/v1/models.pb.h"

namespace tensorweir {

using SignatureMessages = google::protobuf::Map<std::string, v1::Signature>;

// Of the tensors, only the names are read.
Signatures DecodeSignatures(const SignatureMessages& messages);
void EncodeSignatures(const Signatures& signatures, SignatureMessages& messages);

}  // namespace tensorweir
