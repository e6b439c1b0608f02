// Encodes and decodes the model that a session was loaded from. What only served to start the model
// is left out.
#pragma once

#include "core/formats/models/model.h"
#include "tensorweir/state/session_image.pb.h"

namespace tensorweir {

state::Origin EncodeOrigin(const Model& model);
Model DecodeOrigin(const state::Origin& origin);

}  // namespace tensorweir
