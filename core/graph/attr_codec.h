// Attributes and op signatures to and from their messages.
#pragma once

#include <memory>

#include "core/graph/op_def.h"
#include "tensorweir/v1/graph.pb.h"

namespace tensorweir {

// Reads `proto` as the kind that `def` declares. A tensor may point into `proto`, which `owner`
// must keep alive.
absl::StatusOr<Attr> DecodeAttr(const v1::AttrValue& proto, const AttrDef& def,
                                const std::shared_ptr<const void>& owner);
absl::Status EncodeAttr(const Attr& attr, v1::AttrValue& proto);

absl::Status EncodeOpDef(const OpDef& op, v1::OpDef& proto);

}  // namespace tensorweir
