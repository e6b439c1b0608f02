// What TensorFlow 2's record of a model's Python objects says about the nodes of its graph.
#pragma once

#include <map>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "core/graph/graph.h"
#include "tensorweir/compat/saved_model.pb.h"

namespace tensorweir {

// Gives, for each function, the argument that each captured object arrives as, by the object's
// number. The key "" stands for the graph itself, and gives its nodes.
using CapturedObjects = absl::flat_hash_map<std::string, std::map<int32_t, std::string>>;
CapturedObjects FindCapturedObjects(const v1::GraphDef& graph,
                                    const compat::SavedObjectGraph& objects);

// Puts the variables into the collections that say which of them to train. `captured` are the
// graph's own nodes, as FindCapturedObjects gives them.
void CollectVariables(const compat::SavedObjectGraph& objects,
                      const std::map<int32_t, std::string>& captured, Graph& graph);

}  // namespace tensorweir
