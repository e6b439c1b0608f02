#include "core/formats/onnx/control/known_condition.h"

#include <algorithm>
#include <map>

namespace tensorweir::onnx_import {
namespace {

using Element = std::optional<int64_t>;
using Binary = int64_t (*)(int64_t, int64_t);

// Operands have 32 bits, so none of these overflows.
const std::map<std::string_view, Binary>& BinaryOps() {
  static const auto* const ops = new std::map<std::string_view, Binary>{
      {"AddV2", [](int64_t a, int64_t b) { return a + b; }},
      {"Sub", [](int64_t a, int64_t b) { return a - b; }},
      {"Mul", [](int64_t a, int64_t b) { return a * b; }},
      {"Equal", [](int64_t a, int64_t b) -> int64_t { return a == b; }},
      {"NotEqual", [](int64_t a, int64_t b) -> int64_t { return a != b; }},
      {"Less", [](int64_t a, int64_t b) -> int64_t { return a < b; }},
      {"LessEqual", [](int64_t a, int64_t b) -> int64_t { return a <= b; }},
      {"Greater", [](int64_t a, int64_t b) -> int64_t { return a > b; }},
      {"GreaterEqual", [](int64_t a, int64_t b) -> int64_t { return a >= b; }},
      {"LogicalAnd", [](int64_t a, int64_t b) { return a & b; }},
      {"LogicalOr", [](int64_t a, int64_t b) { return a | b; }}};
  return *ops;
}

// Follows single elements back through shape arithmetic, since a shape may be only partly known.
class Evaluator {
 public:
  // Returns an element of a short vector or a scalar, in which a single element is broadcast.
  Element At(const Edge& edge, int64_t index) {
    const TensorInfo& info = edge.info();
    const int64_t size = info.shape.size();
    if (size == 1) index = 0;
    if (--budget_ < 0 || info.shape.rank() > 1 || index < 0 || index >= size ||
        (info.dtype != DType::kBool && !kIndexTypes.contains(info.dtype)))
      return std::nullopt;
    const Element value =
        info.constant ? info.constant.ToInts()[index] : Compute(*edge.node, index);
    return value >= INT32_MIN && value <= INT32_MAX ? value : std::nullopt;
  }

 private:
  Element Compute(const Node& node, int64_t index) {
    const std::string& op = node.op_name;
    const auto input = [&](int i) { return At(node.inputs[i], index); };
    if (op == "Identity" || op == "Reshape" || op == "Squeeze" || op == "ExpandDims")
      return input(0);
    if (op == "Shape") {
      const int64_t size = node.inputs[0].info().shape.dim(static_cast<int>(index));
      return size == kUnknown ? Element() : size;
    }
    if (op == "StridedSlice") return OfSlice(node, index);
    if (op == "GatherV2") return Pick(node.inputs[0], input(1));
    if (op == "Cast" || op == "LogicalNot" || op == "SelectV2") {
      const Element x = input(0);
      if (!x) return x;
      if (op == "SelectV2") return input(*x != 0 ? 1 : 2);
      if (op == "LogicalNot") return *x == 0;
      return node.outputs[0].dtype == DType::kBool ? *x != 0 : *x;
    }
    const auto binary = BinaryOps().find(op);
    if (binary == BinaryOps().end()) return std::nullopt;
    const Element a = input(0);
    const Element b = input(1);
    return a && b ? binary->second(*a, *b) : Element();
  }

  // Unlike At, this does not broadcast.
  Element Pick(const Edge& vector, Element index) {
    if (!index || *index < 0 || *index >= vector.info().shape.size()) return std::nullopt;
    return At(vector, *index);
  }

  Element OfSlice(const Node& node, int64_t index) {
    Element begin = node.attr<int64_t>("begin_mask") == 0 ? At(node.inputs[1], 0) : std::nullopt;
    if (!begin || At(node.inputs[3], 0) != 1 || node.attr<int64_t>("ellipsis_mask") != 0 ||
        node.attr<int64_t>("new_axis_mask") != 0)
      return std::nullopt;
    if (*begin < 0) *begin += node.inputs[0].info().shape.size();
    return *begin < 0 ? std::nullopt : Pick(node.inputs[0], *begin + index);
  }

  int budget_ = 256;  // This bounds the work and the recursion.
};

}  // namespace

std::optional<bool> KnownCondition(const Expr& condition) {
  if (condition.dtype() != DType::kBool || condition.shape().size() != 1) return std::nullopt;
  const Element value = Evaluator().At(condition.edge, 0);
  return value ? std::optional(*value != 0) : std::nullopt;
}

}  // namespace tensorweir::onnx_import
