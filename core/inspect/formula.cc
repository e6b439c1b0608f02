#include "core/inspect/formula.h"

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/graph/variables.h"
#include "core/ops/support/host_tensor.h"

namespace tensorweir {
namespace {

// A tensor that is used twice is written twice, so a formula could otherwise be of any length.
constexpr size_t kMaxBytes = 10'000;
constexpr int64_t kMaxShownElements = 8;

enum Binding : uint8_t { kAny, kOr, kAnd, kComparison, kSum, kProduct, kPrefix, kPower, kAtom };

struct Operator {
  std::string_view sign;
  Binding binding;
};

const Operator* FindOperator(const Node& node) {
  static const absl::flat_hash_map<std::string_view, Operator> kOperators = {
      {"LogicalOr", {"or", kOr}},
      {"LogicalAnd", {"and", kAnd}},
      {"Equal", {"==", kComparison}},
      {"NotEqual", {"!=", kComparison}},
      {"Less", {"<", kComparison}},
      {"LessEqual", {"<=", kComparison}},
      {"Greater", {">", kComparison}},
      {"GreaterEqual", {">=", kComparison}},
      {"Add", {"+", kSum}},
      {"AddV2", {"+", kSum}},
      {"AddN", {"+", kSum}},
      {"BiasAdd", {"+", kSum}},
      {"Sub", {"-", kSum}},
      {"Mul", {"*", kProduct}},
      {"Div", {"/", kProduct}},
      {"RealDiv", {"/", kProduct}},
      {"FloorDiv", {"//", kProduct}},
      {"FloorMod", {"%", kProduct}},
      {"MatMul", {"@", kProduct}},
      {"BatchMatMulV2", {"@", kProduct}},
      {"Pow", {"^", kPower}}};
  const auto found = kOperators.find(node.op_name);
  return node.op == nullptr || found == kOperators.end() ? nullptr : &found->second;
}

bool IsTransposed(const Node& node, size_t input) {
  if (node.op_name == "MatMul") return node.attr<bool>(input == 0 ? "transpose_a" : "transpose_b");
  return node.op_name == "BatchMatMulV2" && node.attr<bool>(input == 0 ? "adj_x" : "adj_y");
}

// Turns "BiasAddGrad" into "bias_add_grad", and drops a version.
std::string FunctionName(std::string_view op) {
  if (op.size() > 2 && op.end()[-2] == 'V' && absl::ascii_isdigit(op.back())) op.remove_suffix(2);
  std::string name;
  for (size_t i = 0; i < op.size(); ++i) {
    if (i > 0 && absl::ascii_isupper(op[i]) && absl::ascii_islower(op[i - 1])) name += '_';
    name += absl::ascii_tolower(op[i]);
  }
  return name;
}

class Writer {
 public:
  explicit Writer(bool shows_constants) : shows_constants_(shows_constants) {}

  // Writes the edge, in brackets if it binds less tightly than `needed`.
  void Write(const Edge& edge, int depth, int needed) {
    const Node& node = *edge.node;
    if ((node.op_name == "Const" || node.op_name == "Identity") && WriteConstant(edge, needed))
      return;
    const bool is_variable = node.op != nullptr &&
                             (node.op->names_variable || node.op_name == "ReadVariableOp") &&
                             HandleOf(edge) != nullptr;
    if (is_variable) {
      text += DeclaredName(*HandleOf(edge));
    } else if (depth == 0 || text.size() > kMaxBytes || node.inputs.empty() ||
               node.op_name == "PlaceholderWithDefault") {
      text += edge.port == 0 ? node.name : edge.name();
    } else if (node.op != nullptr && node.op_name == "Identity") {
      Write(node.inputs[0], depth - 1, needed);
    } else {
      const Binding binding = BindingOf(node);
      if (binding < needed) text += '(';
      WriteOp(edge, depth - 1, binding);
      if (binding < needed) text += ')';
    }
  }

  std::string text;

 private:
  static Binding BindingOf(const Node& node) {
    if (const Operator* infix = FindOperator(node)) return infix->binding;
    if (node.op == nullptr) return kAtom;
    return node.op_name == "Neg" ? kPrefix : node.op_name == "Square" ? kPower : kAtom;
  }

  bool WriteConstant(const Edge& edge, int needed) {
    const Tensor& value = edge.info().constant;
    if (!shows_constants_ || !value || value.size() > kMaxShownElements) return false;
    const std::string shown = Summarize(value, kMaxShownElements);
    const bool needs_brackets = shown.starts_with('-') && needed > kPrefix;
    text += value.dtype() == DType::kString ? Quote(shown)
            : needs_brackets                ? "(" + shown + ")"
                                            : shown;
    return true;
  }

  void WriteOp(const Edge& edge, int depth, Binding binding) {
    const Node& node = *edge.node;
    const Operator* infix = FindOperator(node);
    if (infix == nullptr && binding != kAtom) {
      if (binding == kPrefix) text += '-';
      Write(node.inputs[0], depth, binding + 1);
      if (binding == kPower) text += " ^ 2";
      return;
    }
    if (infix == nullptr) absl::StrAppend(&text, FunctionName(node.op_name), "(");
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (i > 0) text += infix == nullptr ? ", " : absl::StrCat(" ", infix->sign, " ");
      if (i > 1 && text.size() > kMaxBytes) {
        text += "...";
        break;
      }
      const bool is_transposed = infix != nullptr && IsTransposed(node, i);
      const bool chains = i == 0 && binding != kPower && binding != kComparison;
      Write(node.inputs[i], depth,
            infix == nullptr ? kAny
            : is_transposed  ? kAtom
                             : binding + (chains ? 0 : 1));
      if (is_transposed) text += ".T";
    }
    if (infix == nullptr) text += ')';
    if (node.outputs.size() > 1) absl::StrAppend(&text, "[", edge.port, "]");
  }

  const bool shows_constants_;
};

}  // namespace

std::string FormulaOf(const Edge& edge, int depth, bool shows_constants) {
  Writer writer(shows_constants);
  writer.Write(edge, std::clamp(depth, 0, kMaxFormulaDepth), kAny);
  return AsText(writer.text);
}

}  // namespace tensorweir
