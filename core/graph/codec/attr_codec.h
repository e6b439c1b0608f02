// Converts attributes and op signatures to and from their messages.
#pragma once

#include "core/graph/op_def.h"
#include "tensorweir/v1/graph.pb.h"

namespace tensorweir {

// Reads `proto` as the kind that `def` declares. A large tensor in `proto` is made to share the
// memory of the result, so that keeping both costs no more.
absl::StatusOr<Attr> DecodeAttr(v1::AttrValue& proto, const AttrDef& def);
absl::Status EncodeAttr(const Attr& attr, v1::AttrValue& proto);

absl::Status EncodeOpDef(const OpDef& op, v1::OpDef& proto);

}  // namespace tensorweir
