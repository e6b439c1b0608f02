// What the op of each node of an ONNX model means, and which ops this server cannot run.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>

#include "core/formats/onnx/support/rules.h"
#include "onnx/onnx_pb.h"

namespace onnx {
class OpSchema;
}

namespace tensorweir::onnx_import {

inline constexpr int kOldestOpset = 7;
inline constexpr int kNewestOpset = 29;
// Subgraphs and calls of functions may nest this deep, together.
inline constexpr int kMaxNesting = 64;

using NodeProtos = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

// Holds the version of each domain that a model or a function imports.
class Opsets {
 public:
  // A domain that `imports` leave out keeps the version that it has in `outer`.
  Opsets(const google::protobuf::RepeatedPtrField<onnx::OperatorSetIdProto>& imports,
         const Opsets* outer);

  // Returns 1 for a domain that is not imported.
  int Of(const onnx::NodeProto& node) const;

 private:
  std::map<std::string, int, std::less<>> versions_;
};

// A node's op is defined by the first of these that is not null.
struct Definition {
  const onnx::FunctionProto* function = nullptr;  // The model itself has this function.
  const Rule* rule = nullptr;
  const onnx::OpSchema* schema = nullptr;  // It defines the op only if it has a function.
};

class Definitions {
 public:
  explicit Definitions(const onnx::ModelProto& model);

  Definition Of(const onnx::NodeProto& node, int opset) const;

  // Returns the ops that the model needs and nothing defines, as "Op" or "domain.Op". It fails if
  // functions call each other in a circle, nest too deep or would make too many nodes.
  absl::StatusOr<std::set<std::string>> FindMissing() const;

 private:
  class Survey;
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;

  const onnx::ModelProto& model_;
  std::map<Key, const onnx::FunctionProto*>
      functions_;  // The key is the domain, name and overload.
};

// Returns the function that the standard defines a node's op by, for inputs of these types.
absl::StatusOr<onnx::FunctionProto> StandardFunction(const onnx::OpSchema& schema,
                                                     const onnx::NodeProto& node,
                                                     const std::vector<onnx::TypeProto>& types);

// Returns INVALID_ARGUMENT if the node has more inputs than its op.
absl::Status CheckArity(const onnx::OpSchema& schema, const onnx::NodeProto& node);
bool DeclaresAttribute(const onnx::OpSchema& schema, const std::string& name);
// Returns the attributes that a node of the op has unless it says otherwise.
std::vector<const onnx::AttributeProto*> DefaultAttributes(const onnx::OpSchema& schema);

}  // namespace tensorweir::onnx_import
