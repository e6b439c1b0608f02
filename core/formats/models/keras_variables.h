// Undoes the copies that Keras 3 makes of each weight in a SavedModel.
//
// Keras wraps each of TensorFlow's variables in an object of its own, and saves that as a second
// variable, "Variable_N", whose initializer reads the first. The signatures use the first, and the
// checkpoint may restore only the second. `model.export` adds a third that nothing uses or
// restores, and that one gets the weight's name.
#pragma once

#include "tensorweir/v1/graph.pb.h"

namespace tensorweir {

// Leaves one variable for each weight, under its Keras name. The graph is of TensorFlow 2, where
// no other variable has an initializer.
void MergeKerasVariables(v1::GraphDef& graph);

}  // namespace tensorweir
