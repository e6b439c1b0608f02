// Einstein summation of one or two tensors, as strides, sums and one batched matmul.

#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/ops/math/complex_rules.h"

namespace tensorweir {
namespace {

// A dimension's label is its letter. Those under an ellipsis count back from its end, from -1.
using Labels = Dims;

struct Equation {
  std::vector<std::string> operands;  // The inputs and then the output, with '.' for an ellipsis.

  static absl::StatusOr<Equation> Parse(const Node& node) {
    const auto& text = node.attr<std::string>("equation");
    const std::vector<std::string> sides =
        absl::StrSplit(absl::StrReplaceAll(text, {{"...", "."}}), "->");
    Equation equation{absl::StrSplit(sides[0], ',')};
    REQUIRE(sides.size() == 2 && equation.operands.size() == node.inputs.size() &&
                node.inputs.size() <= 2,
            "the equation ", Quote(text),
            " must have one '->', and a term for each of one or two inputs");
    equation.operands.push_back(sides[1]);
    int64_t ellipses = 0;
    for (const std::string& term : equation.operands) {
      const auto is_label = [](char c) { return absl::ascii_isalpha(c) || c == '.'; };
      REQUIRE(std::ranges::all_of(term, is_label) && std::ranges::count(term, '.') <= 1 &&
                  term.size() <= kMaxRank,
              "the term ", Quote(term), " must be letters, with at most one ellipsis");
      ellipses += std::ranges::count(term, '.');
    }
    REQUIRE(std::ranges::count(text, '.') == 3 * ellipses, "the equation ", Quote(text),
            " has a stray period");
    return equation;
  }
};

bool Has(const Labels& labels, int64_t label) { return std::ranges::count(labels, label) > 0; }

Labels Expand(std::string_view term, int64_t under_ellipsis) {
  Labels labels;
  for (char c : term) labels = Join(labels, c == '.' ? AxisRange(-under_ellipsis, 0) : Labels{c});
  return labels;
}

// Holds the labels of every operand, and the size of each.
struct Plan {
  std::vector<Labels> labels;
  std::map<int64_t, int64_t> sizes;

  static absl::StatusOr<Plan> Make(const Equation& equation, const std::vector<Dims>& inputs) {
    Plan plan;
    int64_t widest = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const std::string& term = equation.operands[i];
      const int64_t extra = std::max<int64_t>(std::ssize(inputs[i]) - std::ssize(term) + 1, 0);
      const Labels& labels = plan.labels.emplace_back(Expand(term, extra));
      REQUIRE(labels.size() == inputs[i].size(), "the term ", Quote(term), " does not fit shape ",
              PartialShape(inputs[i]));
      if (absl::StrContains(term, '.')) widest = std::max(widest, extra);
      for (size_t axis = 0; axis < labels.size(); ++axis)
        RETURN_IF_ERROR(plan.Learn(labels[axis], inputs[i][axis]));
    }
    REQUIRE(widest == 0 || absl::StrContains(equation.operands.back(), '.'),
            "the output needs an ellipsis for ", widest, " dimensions");
    for (int64_t label : plan.labels.emplace_back(Expand(equation.operands.back(), widest))) {
      REQUIRE(plan.sizes.contains(label), "the output's label '",
              std::string(1, static_cast<char>(label)), "' is in no input");
    }
    return plan;
  }

  absl::Status Learn(int64_t label, int64_t size) {
    int64_t& known = sizes.try_emplace(label, size).first->second;
    const bool broadcasts = label < 0 && (size == 1 || known == 1);
    REQUIRE(broadcasts || DimsAgree(known, size), "the sizes ", known, " and ", size,
            " have the same label");
    known = !broadcasts ? std::max(known, size) : known == 1 ? size : known;
    return absl::OkStatus();
  }

  Dims ShapeOf(const Labels& wanted) const {
    Dims shape;
    for (int64_t label : wanted) shape.push_back(sizes.at(label));
    return shape;
  }
};

// Returns `layout`, whose dimensions have `labels`, with the dimensions `wanted`. A repeated label
// becomes a diagonal, and a missing one has size 1.
Layout Arrange(const Layout& layout, const Labels& labels, const Labels& wanted) {
  Layout result{Dims(wanted.size(), 1), Dims(wanted.size(), 0), layout.offset};
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    const auto position = std::ranges::find(wanted, labels[axis]) - wanted.begin();
    result.shape[position] = layout.shape[axis];
    result.strides[position] += layout.strides[axis];
  }
  return result;
}

// Arranges x as [batch..., rows, columns], after summing over the labels that are in none of the
// three.
Array AsMatrices(const Array& x, const Labels& labels, const Labels& batch, const Labels& rows,
                 const Labels& columns) {
  Labels order = Join(batch, rows, columns);
  const int64_t kept = std::ssize(order);
  for (int64_t label : labels) {
    if (!Has(order, label)) order.push_back(label);
  }
  const Array summed =
      Sum(x.WithLayout(Arrange(x.layout, labels, order)), AxisRange(kept, std::ssize(order)));
  const Dims matrix = Tail(summed.shape(), std::ssize(batch));
  return Reshape(summed, Join(Head(summed.shape(), std::ssize(batch)),
                              {NumElements(Head(matrix, std::ssize(rows))),
                               NumElements(Tail(matrix, std::ssize(rows)))}));
}

absl::Status EinsumShape(ShapeContext& c) {
  ASSIGN_OR_RETURN(const Equation equation, Equation::Parse(c.node()));
  std::vector<Dims> shapes;
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (!c.shape(i).has_rank()) return absl::OkStatus();
    shapes.push_back(c.shape(i).dims());
  }
  ASSIGN_OR_RETURN(const Plan plan, Plan::Make(equation, shapes));
  return c.SetShape(plan.ShapeOf(plan.labels.back()));
}

absl::Status LowerEinsum(Lowering& l) {
  const bool binary = l.num_inputs() == 2;
  std::vector<Dims> shapes;
  for (const Array& input : Inputs(l, 0, l.num_inputs())) shapes.push_back(input.shape());
  const Plan plan = *Plan::Make(*Equation::Parse(l.node()), shapes);
  const Labels& first = plan.labels[0];
  const Labels second = binary ? plan.labels[1] : Labels();
  const Labels& output = plan.labels.back();
  // Labels keep the order of the inputs, so that the usual matmuls need no copy.
  Labels batch;
  Labels rows;
  Labels inner;
  Labels columns;
  for (int64_t label : Join(first, second)) {
    const bool shared = Has(first, label) && Has(second, label);
    if (!shared && !Has(output, label)) continue;
    Labels& group = !shared              ? (Has(first, label) ? rows : columns)
                    : Has(output, label) ? batch
                                         : inner;
    if (!Has(group, label)) group.push_back(label);
  }
  const Labels order = Join(batch, rows, columns);
  Array result = AsMatrices(Widen(l.input(0)), first, batch, rows, inner);
  if (binary) {
    const Array other = AsMatrices(Widen(l.input(1)), second, batch, inner, columns);
    result = result.dim(-1) == 1 ? result * other : MatMul(result, other);
  }
  result = Cast(Reshape(result, plan.ShapeOf(order)), l.input(0).dtype);
  if (order.size() == output.size())
    return l.Set(result.WithLayout(Arrange(result.layout, order, output)));
  return l.Set(Overwrite(Full(l.emitter(), result.dtype, l.output_shape(), 0),
                         Arrange(Layout::Dense(l.output_shape()), output, order), result));
}

// An input's gradient is the product of the output's with the other input. Labels that only the
// input has come from a further product with ones.
void EinsumGradient(Backprop& g) {
  std::vector<std::string> terms = Equation::Parse(g.node())->operands;
  const auto einsum = [](const std::vector<Expr>& inputs, const std::string& equation) {
    return Op("Einsum", inputs, {{"equation", absl::StrReplaceAll(equation, {{".", "..."}})}});
  };
  for (int i = 0; i < g.num_inputs(); ++i) {
    const bool binary = g.num_inputs() == 2;
    const std::string sources = terms.back() + (binary ? "," + terms[1 - i] : "");
    const std::string letters = absl::StrReplaceAll(terms[i], {{".", ""}});
    const bool has_ellipsis = letters != terms[i];
    std::string shared = ".";
    for (char label : letters) {
      if (absl::StrContains(sources, label) && !absl::StrContains(shared, label)) shared += label;
    }
    std::string distinct = ".";
    for (char label : letters) {
      if (!absl::StrContains(distinct, label)) distinct += label;
    }
    Expr gradient = einsum(binary ? std::vector{g.grad(), g.input(1 - i)} : std::vector{g.grad()},
                           sources + "->" + shared);
    const Expr ones = einsum({Op("OnesLike", {g.input(i)})}, terms[i] + "->" + distinct);
    if (shared != distinct)
      gradient = einsum({gradient, ones}, shared + "," + distinct + "->" + distinct);
    g.Set(i, einsum({Unbroadcast(gradient, ones)},
                    distinct.substr(has_ellipsis ? 0 : 1) + "->" + terms[i]));
  }
}

// Every batched operand must begin with the result's first label. Any other would be summed over.
bool KeepsBatchLabel(const BatchingContext& c) {
  std::string equation = c.node.attr<std::string>("equation");
  std::erase(equation, ' ');
  const std::pair<std::string_view, std::string_view> sides = absl::StrSplit(equation, "->");
  const std::vector<std::string_view> operands = absl::StrSplit(sides.first, ',');
  if (operands.size() != c.inputs.size() || sides.second.empty()) return false;
  for (int i = 0; i < std::ssize(operands); ++i) {
    std::string_view labels = operands[i];
    if (!c.is_batched(i)) continue;
    if (!labels.starts_with(sides.second[0])) return false;
    if (absl::ConsumePrefix(&labels, "...") && std::ssize(labels) >= c.inputs[i]->shape.rank())
      return false;
  }
  return true;
}

void Declare(OpRegistry& ops) {
  ops.Add("Einsum(inputs: N * T) -> (output: T)")
      .Summary("Sums of products over labelled axes, such as 'ij,jk->ik'.")
      .Required<std::string>("equation")
      .Type("T", kArithmeticTypes)
      .Shape(EinsumShape)
      .Lower(LowerEinsum)
      .Batches({KeepsBatchLabel})
      .Gradient(Holomorphic(EinsumGradient));
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
