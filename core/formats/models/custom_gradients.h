// Makes the gradients that `tf.custom_gradient` gave a SavedModel the ones that the server takes.
//
// TensorFlow saves such a function as its plain nodes, an IdentityN of its results and arguments
// that names the gradient, and the gradient as a function that captures tensors of the forward
// pass. Each such IdentityN becomes a call of an identity function which also takes the captured
// tensors, and which has a gradient of its own in the library.
#pragma once

#include "core/formats/models/object_graph.h"

namespace tensorweir {

// A node whose gradient was not saved, or cannot be bound, stays as it is. It runs, and a request
// for its gradient is refused.
void BindCustomGradients(const compat::SavedObjectGraph& objects, const CapturedObjects& captured,
                         v1::FunctionDefLibrary& library);

}  // namespace tensorweir
