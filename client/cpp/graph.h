#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "client/cpp/tensor.h"
#include "tensorweir/v1/graph.pb.h"

namespace tensorweir::client {

class Graph;

// One output of a node. It points to its graph, which must stay where it is.
struct Output {
  Graph* graph = nullptr;
  std::string node;
  int port = 0;

  // As a feed or a fetch spells it.
  std::string name() const { return port == 0 ? node : absl::StrCat(node, ":", port); }
  // Another output of the same node.
  Output operator[](int other) const { return {graph, node, other}; }
};

// The value of an attribute, converted from the C++ type that fits it.
struct Attr {
  // NOLINTBEGIN(google-explicit-constructor)
  Attr(bool value) { proto.set_b(value); }
  Attr(int value) { proto.set_i(value); }
  Attr(int64_t value) { proto.set_i(value); }
  Attr(double value) { proto.set_f(static_cast<float>(value)); }
  Attr(const char* value) { proto.set_s(value); }
  Attr(const std::string& value) { proto.set_s(value); }
  Attr(v1::DataType value) { proto.set_type(value); }
  Attr(const std::vector<int64_t>& list) {
    proto.mutable_list()->mutable_i()->Assign(list.begin(), list.end());
  }
  Attr(const Tensor& value);
  Attr(v1::AttrValue value) : proto(std::move(value)) {}
  // NOLINTEND(google-explicit-constructor)
  static Attr OfShape(const Shape& shape);

  v1::AttrValue proto;
};

using Attrs = std::map<std::string, Attr>;

struct Variable {
  Output handle;
  Output value;
  Output initializer;
};

// Builds a GraphDef. Nothing is checked here: the server infers types and reports mistakes.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  // Adds a node of any op, and returns its first output. The node is called `name`, or after its
  // op, with a suffix if that is taken. It runs after the nodes in `after`.
  Output Op(std::string_view op, const std::vector<Output>& inputs, const Attrs& attrs = {},
            std::string_view name = "", const std::vector<Output>& after = {});

  Output Constant(const Tensor& value) { return Op("Const", {}, {{"value", value}}); }
  template <Element T>
  Output Scalar(T value) {
    return Constant(Tensor::Scalar(value));
  }
  // An int32 vector, for shapes and axes.
  Output Ints(const std::vector<int32_t>& values) {
    return Constant({{std::ssize(values)}, values});
  }
  Output Placeholder(std::string_view name, v1::DataType dtype, const Shape& shape);
  // Its initializer assigns it `initial`.
  Variable AddVariable(std::string_view name, v1::DataType dtype, const Shape& shape,
                       const Output& initial);
  // A node that initializes every variable added so far.
  Output Initializer() { return Op("NoOp", {}, {}, "init", initializers_); }

  const v1::GraphDef& def() const { return def_; }

 private:
  std::string UniqueName(std::string_view base);

  v1::GraphDef def_;
  absl::flat_hash_map<std::string, int> suffixes_;  // For each name in use, the last one tried.
  std::vector<Output> initializers_;
};

inline Output operator-(const Output& x) { return x.graph->Op("Neg", {x}); }
inline Output operator+(const Output& x, const Output& y) { return x.graph->Op("AddV2", {x, y}); }
inline Output operator-(const Output& x, const Output& y) { return x.graph->Op("Sub", {x, y}); }
inline Output operator*(const Output& x, const Output& y) { return x.graph->Op("Mul", {x, y}); }
inline Output operator/(const Output& x, const Output& y) { return x.graph->Op("RealDiv", {x, y}); }

}  // namespace tensorweir::client
