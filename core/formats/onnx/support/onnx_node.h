// What a rule sees of one node of an ONNX model, and where it puts the node's results.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/graph/builder.h"

namespace tensorweir::onnx_import {

using Exprs = std::vector<Expr>;

// Returns the element type that ONNX numbers so, or kInvalid if this server lacks it.
DType DTypeOfOnnx(int64_t type);
// Returns ONNX's number for one of kTensorTypes, and else 0.
int OnnxTypeOf(DType dtype);

// Describes a value as ONNX does. A sequence or an optional is a variant in the graph, and `dtype`
// and `shape` are then those of the tensors in it. What a model leaves unsaid keeps its default.
struct ValueType {
  DType dtype = DType::kInvalid;
  PartialShape shape;
  bool is_sequence = false;
  bool is_optional = false;
};

// A Body is a graph that is an attribute, such as a branch of an If.
struct Body {
  std::vector<ValueType> inputs;
  std::vector<ValueType> outputs;
  // Adds the body's nodes to the graph that the builder edits, and returns its outputs. The body
  // may read the values of the graphs around it. Nodes that no output of the model needs in the
  // end are dropped, so a rule may copy these into a function and leave them.
  std::function<absl::StatusOr<Exprs>(const Exprs& arguments)> build;
};

struct LoopHistory;

// A getter that finds an input missing, or an attribute of another kind, fails the builder and
// returns an empty value. A model is untrusted, so a rule checks every size that it indexes with.
class OnnxNode {
 public:
  virtual ~OnnxNode() = default;

  virtual GraphBuilder& builder() = 0;
  // Returns the version of the op's domain that the model imports.
  virtual int opset() const = 0;

  virtual int num_inputs() const = 0;
  virtual bool has_input(int i) const = 0;
  virtual Expr input(int i = 0) = 0;
  // Returns the inputs from `first` on. One that is left out is an Expr that converts to false.
  Exprs inputs(int first = 0);
  // Acts like input, for a number that is no weight, such as a bound or a scale factor. An
  // initializer is then a constant, for all the nodes that read it.
  virtual Expr setting(int i) = 0;
  // Acts like input, for a variable that is not trained, such as a running mean.
  virtual Expr statistic(int i) = 0;
  // Acts like input, and also takes a constant of 2-bit or 4-bit integers, as int8 or uint8.
  virtual Expr widened_input(int i) = 0;

  virtual int num_outputs() const = 0;
  // Returns whether the model names the output. Setting one that it does not name does nothing.
  virtual bool wants(int output) const = 0;
  // Returns OK, so that a rule can end with it.
  virtual absl::Status Set(Expr value, int output = 0) = 0;

  // Returns the type of a tensor, or what Describe has said of a sequence or an optional.
  virtual ValueType TypeOf(const Expr& value) const = 0;
  virtual void Describe(const Expr& value, ValueType type) = 0;

  // A node is refused if it has an attribute that neither libonnx knows nor its rule has asked for.
  virtual bool has_attr(std::string_view name) = 0;
  int64_t Int(std::string_view name, int64_t fallback) { return Get(name, fallback); }
  bool Flag(std::string_view name, bool fallback = false) { return Int(name, fallback) != 0; }
  float Float(std::string_view name, float fallback) { return Get(name, fallback); }
  std::string String(std::string_view name, std::string fallback = "") {
    return Get(name, std::move(fallback));
  }
  Dims Ints(std::string_view name, Dims fallback = {}) { return Get(name, std::move(fallback)); }
  std::vector<float> Floats(std::string_view name) { return Get(name, std::vector<float>()); }
  std::vector<std::string> Strings(std::string_view name) {
    return Get(name, std::vector<std::string>());
  }
  // Returns a null tensor if there is no such attribute.
  Tensor TensorAttr(std::string_view name) { return Get(name, Literal()).listed; }
  // Returns an integer attribute that must be present.
  int64_t RequiredInt(std::string_view name);
  // Returns the element type that an integer attribute numbers.
  DType ElementType(std::string_view name, DType fallback = DType::kInvalid);
  // Returns the attribute's integers as a constant, or else the input, as ops of newer opsets take
  // them. The result converts to false if the node has neither.
  Expr IntsOrInput(std::string_view name, int i);
  virtual std::optional<ValueType> TypeAttr(std::string_view name) = 0;
  virtual absl::StatusOr<Body> GraphAttr(std::string_view name) = 0;

  // Returns what earlier translations of this node have left for the next.
  virtual LoopHistory& loop_history() = 0;

  // Translates the node by the function that the standard defines for its op.
  virtual absl::Status ExpandFunction() = 0;

 private:
  virtual std::optional<Attr> FindAttr(std::string_view name) = 0;

  template <typename T>
  T Get(std::string_view name, T fallback) {
    std::optional<Attr> attr = FindAttr(name);
    if (!attr) return fallback;
    if (T* value = std::get_if<T>(&*attr)) return std::move(*value);
    FailForKind(name, *attr, fallback);
    return fallback;
  }
  void FailForKind(std::string_view name, const Attr& found, const Attr& needed);
};

}  // namespace tensorweir::onnx_import
