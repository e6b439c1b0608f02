#include "core/formats/onnx/control/bodies.h"

#include "core/formats/onnx/control/known_condition.h"
#include "core/ops/control/body_functions.h"
#include "core/ops/support/containers.h"

namespace tensorweir::onnx_import {
namespace {

using Types = std::vector<InferredType>;

// After so many rebuilds of one loop, the next forgets all the sizes, or all the ranks, of its
// state. A change that spreads through the state would else take a rebuild for each value.
constexpr int kRebuildsWithSizes = 4;
constexpr int kRebuildsWithRanks = 8;

std::vector<Edge> EdgesOf(const Exprs& values) {
  std::vector<Edge> edges;
  for (const Expr& value : values) edges.push_back(value.edge);
  return edges;
}

// Returns a test for the nodes from `first` on. Small constants are copied into a body too, since
// its plan needs the values of those that decide shapes.
auto BuiltSince(const Expr& first) {
  return [id = first.edge.node->id](const Node& node) {
    return node.id >= id || (node.op_name == "Const" && node.outputs[0].constant);
  };
}

// Returns a node that stands for an argument of a body.
Expr Argument(OnnxNode& n, const InferredType& type) {
  GraphBuilder& builder = n.builder();
  if (type.is_empty)
    return Described(
        n, type.is_optional ? builder.Op("OptionalNone", {}) : EmptySequence(n, type.dtype), type);
  if (type.is_sequence || type.is_optional)
    return Described(n, builder.Op("Placeholder", {}, {{"dtype", DType::kVariant}}), type);
  return builder.Op("Placeholder", {}, {{"dtype", type.dtype}, {"shape", type.shape}});
}

Types TypesOf(const OnnxNode& n, const Exprs& values) {
  Types types;
  for (const Expr& value : values) types.push_back(InferredTypeOf(n, value));
  return types;
}

absl::StatusOr<Types> CommonTypes(Types types, const Types& others, std::string_view noun) {
  REQUIRE(types.size() == others.size(), "cannot have both ", types.size(), " and ", others.size(),
          " ", noun, "s");
  for (size_t i = 0; i < types.size(); ++i) {
    const absl::StatusOr<InferredType> both = CommonType(types[i], others[i]);
    if (!both.ok()) return WithContext(both.status(), absl::StrCat(noun, " number ", i + 1));
    types[i] = *both;
  }
  return types;
}

// Adds the If or While, whose first results have these types.
Exprs Call(OnnxNode& n, BodyFunctions& functions, const std::string& op, Exprs inputs,
           NamedAttrs attrs, const Types& types) {
  std::vector<PartialShape> shapes;
  for (const InferredType& type : types) shapes.push_back(type.shape);
  Exprs results = functions.Call(op, std::move(inputs), std::move(attrs), types.size(), shapes);
  for (size_t i = 0; i < types.size(); ++i) Described(n, results[i], types[i]);
  return results;
}

// The While carries, in this order: the counter, the loop's own state, the rows still to be
// scanned, the sequences of rows so far, and whether to go on.
class LoopBuilder {
 public:
  LoopBuilder(OnnxNode& n, const Loop& loop)
      : n_(n), loop_(loop), limit_(loop.limit), zero_(n.builder().Scalar(DType::kInt64, 0)) {}

  absl::StatusOr<LoopResults> Build() && {
    RETURN_IF_ERROR(PrepareScanned());
    LoopHistory own;
    RETURN_IF_ERROR(SettleState(loop_.history != nullptr ? *loop_.history : own));
    const size_t first_sequence = carried_.size();
    for (const Expr& row : step_.rows) {
      ASSIGN_OR_RETURN(ValueType type, TensorTypeOf(n_, row));
      type.is_sequence = true;
      const Expr sequence = Argument(n_, {type});
      Carry(EmptySequence(n_, type.dtype), sequence, Op("TensorListPushBack", {sequence, row}));
    }
    const auto always_holds = [](const Expr& x) { return !x || KnownCondition(x).value_or(false); };
    const bool may_stop = !always_holds(loop_.starts) || !always_holds(step_.goes_on);
    const Expr yes = Bool(zero_, true);
    Expr condition = limit_ ? Less(counter_, limit_) : yes;
    if (may_stop) {
      const Expr goes_on = Argument(n_, {{DType::kBool, Dims{}}});
      Carry(loop_.starts ? loop_.starts : yes, goes_on, step_.goes_on ? step_.goes_on : yes);
      condition = Op("LogicalAnd", {condition, goes_on});
    }
    ASSIGN_OR_RETURN(const Exprs results, AddWhile(condition));
    const auto part = [&](size_t begin, size_t count) {
      const auto values = std::span(results).subspan(begin, count);
      return Exprs(values.begin(), values.end());
    };
    return LoopResults{may_stop || !limit_ ? results[0] : FullCount(), part(1, loop_.state.size()),
                       part(first_sequence, step_.rows.size())};
  }

 private:
  struct Carried {
    Expr initial;
    Expr argument;
    Expr next;
  };

  void Carry(const Expr& initial, const Expr& argument, const Expr& next) {
    carried_.push_back({initial, argument, next});
  }

  Expr FullCount() const {
    const std::optional<Dims> known = KnownInts(limit_);
    return known ? Int64(zero_, std::max<int64_t>(known->front(), 0)) : Max(limit_, zero_);
  }

  // Rows are popped from the back of a list, whose gradient takes constant time for each.
  absl::Status PrepareScanned() {
    for (const Expr& x : loop_.scanned) {
      RETURN_IF_ERROR(TensorTypeOf(n_, x).status());
      REQUIRE(x.shape().rank() != 0, "cannot scan a scalar");
      const Expr length = Dim(x, 0);
      limit_ = stacks_.empty() ? length
                               : Checked(limit_, Op("Equal", {length, Dim(loop_.scanned[0], 0)}),
                                         "the scanned inputs must have the same length");
      stacks_.push_back(RowsOf(n_, Op("ReverseV2", {x, Int64s(x, {0})})));
      no_rows_.push_back(SliceAxis(x, 0, 0, 0));
    }
    return n_.builder().status();
  }

  absl::Status SettleState(LoopHistory& history) {
    Types& types = history.state;
    const Types initial = TypesOf(n_, loop_.state);
    types = CommonTypes(initial, types, "state value").value_or(initial);
    const auto is_alike = [](const InferredType& a, const InferredType& b) {
      return a.shape == b.shape && a.is_empty == b.is_empty;
    };
    while (true) {
      RETURN_IF_ERROR(BuildBody(types));
      ASSIGN_OR_RETURN(Types wider, CommonTypes(types, TypesOf(n_, step_.state), "state value"));
      if (std::ranges::equal(wider, types, is_alike)) return absl::OkStatus();
      types = std::move(wider);
      if (++history.rebuilds <= kRebuildsWithSizes) continue;
      const bool keeps_ranks = history.rebuilds <= kRebuildsWithRanks;
      for (InferredType& type : types) {
        type.shape = PartialShape::OfRank(keeps_ranks ? type.shape.rank() : kUnknown);
        type.is_empty &= keeps_ranks;
      }
    }
  }

  absl::Status BuildBody(const Types& types) {
    counter_ = Argument(n_, {{DType::kInt64, Dims{}}});
    Iteration iteration{counter_};
    for (const InferredType& type : types) iteration.state.push_back(Argument(n_, type));
    std::vector<Carried> stacks;
    for (size_t i = 0; i < stacks_.size(); ++i) {
      const ValueType type = n_.TypeOf(stacks_[i]);
      const Expr stack = Argument(n_, {type});
      // The body's plan learns the shape of a row from a tensor that has none.
      const Expr shape = type.shape.is_known() ? ShapeHint(stack, type.shape)
                                               : SliceAxis(ShapeOf(no_rows_[i]), 0, 1);
      const Expr popped = Op("TensorListPopBack", {stack, shape}, {{"element_dtype", type.dtype}});
      stacks.push_back({stacks_[i], stack, popped});
      iteration.rows.push_back(Fitted(popped.output(1), type.shape));
    }
    RETURN_IF_ERROR(n_.builder().status());
    ASSIGN_OR_RETURN(step_, loop_.body(iteration));
    RETURN_IF_ERROR(n_.builder().status());
    REQUIRE(step_.state.size() == types.size(), "its body returns ", step_.state.size(), " of its ",
            types.size(), " state values");
    carried_ = {{zero_, counter_, 1 + counter_}};
    for (size_t i = 0; i < types.size(); ++i)
      Carry(loop_.state[i], iteration.state[i], step_.state[i]);
    carried_.insert(carried_.end(), stacks.begin(), stacks.end());
    return absl::OkStatus();
  }

  absl::StatusOr<Exprs> AddWhile(const Expr& condition) {
    RETURN_IF_ERROR(n_.builder().status());
    Exprs initial;
    Exprs arguments;
    Exprs next;
    for (const Carried& value : carried_) {
      initial.push_back(value.initial);
      arguments.push_back(value.argument);
      next.push_back(value.next);
    }
    BodyFunctions functions(n_.builder(), EdgesOf(arguments));
    functions.Add({condition.edge}, BuiltSince(counter_));
    functions.Add(EdgesOf(next), BuiltSince(counter_));
    return Call(n_, functions, "While", initial,
                {{"cond", functions.Finish(0, "condition")},
                 {"body", functions.Finish(1, "body", /*returns_captures=*/true)}},
                TypesOf(n_, arguments));
  }

  OnnxNode& n_;
  const Loop& loop_;
  Expr limit_;
  const Expr zero_;
  Exprs stacks_;
  Exprs no_rows_;
  // The rest describe the latest build of the body, whose first node is the counter.
  Expr counter_;
  IterationResults step_;
  std::vector<Carried> carried_;
};

}  // namespace

absl::StatusOr<Exprs> BuildIf(OnnxNode& n, const Expr& condition, Branch if_true, Branch if_false) {
  if (const std::optional<bool> known = KnownCondition(condition))
    return *known ? if_true() : if_false();
  const Expr first = n.builder().Op("NoOp", {});
  ASSIGN_OR_RETURN(Exprs yes, if_true());
  ASSIGN_OR_RETURN(Exprs no, if_false());
  for (size_t i = 0; i < std::min(yes.size(), no.size()); ++i) {
    if (!n.TypeOf(yes[i]).is_optional && !n.TypeOf(no[i]).is_optional) continue;
    yes[i] = AsOptional(n, yes[i]);
    no[i] = AsOptional(n, no[i]);
  }
  RETURN_IF_ERROR(n.builder().status());
  ASSIGN_OR_RETURN(const Types types, CommonTypes(TypesOf(n, yes), TypesOf(n, no), "result"));
  std::vector<DType> dtypes;
  for (const Expr& result : yes) dtypes.push_back(result.dtype());
  BodyFunctions functions(n.builder(), {});
  functions.Add(EdgesOf(yes), BuiltSince(first));
  functions.Add(EdgesOf(no), BuiltSince(first));
  return Call(n, functions, "If", {condition},
              {{"then_branch", functions.Finish(0, "then")},
               {"else_branch", functions.Finish(1, "else")},
               {"Tout", dtypes}},
              types);
}

absl::StatusOr<LoopResults> BuildLoop(OnnxNode& n, const Loop& loop) {
  return LoopBuilder(n, loop).Build();
}

absl::StatusOr<Expr> StackRows(OnnxNode& n, const Expr& sequence, const Expr& count,
                               const PartialShape& fallback) {
  ASSIGN_OR_RETURN(const ValueType type, SequenceTypeOf(n, sequence));
  const int64_t known = KnownInts(count).value_or(Dims{kUnknown}).front();
  const auto stack = [&]() -> absl::StatusOr<Exprs> {
    return Exprs{Op("TensorListStack", {sequence, ShapeHint(sequence, type.shape)},
                    {{"element_dtype", type.dtype},
                     {"num_elements", known <= kMaxContainerSize ? known : kUnknown}})};
  };
  const auto nothing = [&]() -> absl::StatusOr<Exprs> {
    Dims shape = Join({0}, MergeShapes(type.shape, fallback).value_or(type.shape).dims());
    std::ranges::replace(shape, kUnknown, 0);
    ASSIGN_OR_RETURN(Tensor empty, Tensor::Allocate({type.dtype, shape}));
    return Exprs{n.builder().Constant(std::move(empty))};
  };
  ASSIGN_OR_RETURN(const Exprs results,
                   type.shape.is_known() ? stack() : BuildIf(n, IsPositive(count), stack, nothing));
  return results[0];
}

}  // namespace tensorweir::onnx_import
