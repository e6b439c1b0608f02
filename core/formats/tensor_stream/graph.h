// Translates a graph of tensor_stream, the Ruby gem, into TensorFlow's ops.
#pragma once

#include <map>

#include "core/formats/tensor_stream/graph_file.h"
#include "core/graph/graph.h"

namespace tensorweir {

// Adds tensor_stream's nodes to an empty graph, in TensorFlow's ops, to be found under their own
// names. The file lacks some variables' shapes, so `stored` has what their checkpoint holds.
//
// tensor_stream saves nodes that it could not run itself. So one that cannot be translated fails
// only the runs that need it, and the reasons are returned.
absl::StatusOr<std::vector<std::string>> ImportTensorStreamGraph(
    std::string_view file, const std::vector<TensorStreamNode>& nodes,
    const std::map<std::string, TensorType, std::less<>>& stored, Graph& graph);

}  // namespace tensorweir
