// Sequences of tensors, and optionals.

#include "core/formats/onnx/control/bodies.h"
#include "core/formats/onnx/support/rules.h"

namespace tensorweir::onnx_import {
namespace {

// Returns the position in an input, counted from the start of the sequence in the first.
absl::StatusOr<Expr> Position(OnnxNode& n, int i) {
  const Expr position = n.input(i);
  REQUIRE(kIndexTypes.contains(position.dtype()), "the position is ", position.dtype(),
          ", but must be int32 or int64");
  return WrapNegative(AsExtent(position), SequenceLength(n.input(0)));
}

// Without an index, the item goes at the end.
absl::StatusOr<Expr> Inserted(OnnxNode& n, const Expr& sequence, const Expr& item,
                              const Expr& index = {}) {
  RETURN_IF_ERROR(SequenceTypeOf(n, sequence).status());
  ASSIGN_OR_RETURN(ValueType added, TensorTypeOf(n, item));
  added.is_sequence = true;
  ASSIGN_OR_RETURN(const InferredType type, CommonType(InferredTypeOf(n, sequence), {added}));
  return Described(n,
                   index ? Op("TensorListInsert", {sequence, index, item})
                         : Op("TensorListPushBack", {sequence, item}),
                   type);
}

absl::StatusOr<Expr> SequenceOf(OnnxNode& n, const Exprs& items) {
  Expr sequence = EmptySequence(n, items[0].dtype());
  for (const Expr& item : items) {
    ASSIGN_OR_RETURN(sequence, Inserted(n, sequence, item));
  }
  return sequence;
}

absl::Status Set(OnnxNode& n, const absl::StatusOr<Expr>& value) {
  return value.ok() ? n.Set(*value) : value.status();
}

absl::Status Construct(OnnxNode& n) {
  Exprs items = {n.input(0)};
  for (int i = 1; i < n.num_inputs(); ++i) items.push_back(n.input(i));
  RETURN_IF_ERROR(TensorTypeOf(n, items[0]).status());
  return Set(n, SequenceOf(n, items));
}

absl::Status Insert(OnnxNode& n) {
  if (!n.has_input(2)) return Set(n, Inserted(n, n.input(0), n.input(1)));
  ASSIGN_OR_RETURN(const Expr position, Position(n, 2));
  return Set(n, Inserted(n, n.input(0), n.input(1), ListIndex(position)));
}

absl::Status Erase(OnnxNode& n) {
  const Expr sequence = n.input(0);
  ASSIGN_OR_RETURN(const ValueType type, SequenceTypeOf(n, sequence));
  const Expr hint = ShapeHint(sequence, type.shape);
  const NamedAttrs attrs = {{"element_dtype", type.dtype}};
  if (!n.has_input(1))
    return n.Set(Described(n, Op("TensorListPopBack", {sequence, hint}, attrs), type));
  ASSIGN_OR_RETURN(const Expr position, Position(n, 1));
  return n.Set(
      Described(n, Op("TensorListErase", {sequence, ListIndex(position), hint}, attrs), type));
}

absl::Status At(OnnxNode& n) {
  RETURN_IF_ERROR(SequenceTypeOf(n, n.input(0)).status());
  ASSIGN_OR_RETURN(const Expr position, Position(n, 1));
  return n.Set(ItemAt(n, n.input(0), position));
}

absl::Status Length(OnnxNode& n) {
  RETURN_IF_ERROR(SequenceTypeOf(n, n.input()).status());
  return n.Set(SequenceLength(n.input()));
}

// Returns the sequence of each result of `function`. That is given an item of each input that is a
// sequence, and the other inputs whole.
absl::StatusOr<Exprs> Map(OnnxNode& n, const Exprs& inputs,
                          absl::FunctionRef<absl::StatusOr<Exprs>(const Exprs&)> function) {
  RETURN_IF_ERROR(SequenceTypeOf(n, inputs[0]).status());
  const Expr length = SequenceLength(inputs[0]);
  Loop loop{.limit = length};
  for (const Expr& other : std::span(inputs).subspan(1)) {
    if (!n.TypeOf(other).is_sequence) continue;
    loop.limit = Checked(loop.limit, Op("Equal", {SequenceLength(other), length}),
                         "the sequences must have the same length");
  }
  loop.body = [&](const Iteration& iteration) -> absl::StatusOr<IterationResults> {
    Exprs arguments = inputs;
    for (Expr& x : arguments) {
      if (n.TypeOf(x).is_sequence) x = ItemAt(n, x, iteration.number);
    }
    IterationResults step;
    ASSIGN_OR_RETURN(step.rows, function(arguments));
    return step;
  };
  ASSIGN_OR_RETURN(const LoopResults results, BuildLoop(n, loop));
  return results.sequences;
}

absl::Status MapRule(OnnxNode& n) {
  ASSIGN_OR_RETURN(const Body body, n.GraphAttr("body"));
  Exprs inputs = {n.input(0)};
  for (int i = 1; i < n.num_inputs(); ++i) inputs.push_back(n.input(i));
  ASSIGN_OR_RETURN(const Exprs sequences, Map(n, inputs, body.build));
  for (int i = 0; i < std::ssize(sequences); ++i) RETURN_IF_ERROR(n.Set(sequences[i], i));
  return absl::OkStatus();
}

// Applies MoveToFront or MoveFromFront to each item, since lists are cut and joined along axis 0.
absl::StatusOr<Expr> MoveInEach(OnnxNode& n, const Expr& sequence,
                                Expr (*move)(const Expr&, int64_t), int64_t axis) {
  if (axis == 0) return sequence;
  ASSIGN_OR_RETURN(const Exprs moved,
                   Map(n, {sequence}, [&](const Exprs& item) -> absl::StatusOr<Exprs> {
                     return Exprs{move(item[0], axis)};
                   }));
  return moved[0];
}

// Returns the shape of a tensor that differs from one of `shape` only in the size of an axis.
absl::StatusOr<PartialShape> WithFreeAxis(const PartialShape& shape, int64_t axis) {
  ASSIGN_OR_RETURN(const int place,
                   NormalizeAxis(axis, shape.has_rank() ? shape.rank() : kMaxRank));
  return shape.has_rank() ? WithSize(shape.dims(), place, kUnknown) : shape;
}

absl::Status ConcatFromSequence(OnnxNode& n) {
  ASSIGN_OR_RETURN(const ValueType type, SequenceTypeOf(n, n.input()));
  const int64_t axis = n.RequiredInt("axis");
  const NamedAttrs attrs = {{"element_dtype", type.dtype}};
  if (n.Flag("new_axis")) {
    const Expr hint = ShapeHint(n.input(), type.shape);
    return n.Set(MoveFromFront(Op("TensorListStack", {n.input(), hint}, attrs), axis));
  }
  ASSIGN_OR_RETURN(const PartialShape shape, WithFreeAxis(type.shape, axis));
  ASSIGN_OR_RETURN(const Expr items, MoveInEach(n, n.input(), MoveToFront, axis));
  const Expr joined = OfRank(Op("TensorListConcat", {items}, attrs), shape.rank());
  return n.Set(Fitted(MoveFromFront(joined, axis), shape));
}

// Returns the parts of `size` that x has along an axis, of which the last may be smaller. The whole
// parts are the rows of one tensor, so a plan knows their shapes.
absl::StatusOr<Expr> SplitEvenly(OnnxNode& n, const Expr& x, int64_t axis, const Expr& listed) {
  const Expr size = Checked(listed, IsPositive(listed), "'split' must be positive");
  const Expr front = MoveToFront(x, axis);
  const Expr total = Dim(front, 0);
  const Expr count = total / size;
  const Expr end = count * size;
  const auto rows = [&](const Expr& first, const Expr& last) {
    return Op("StridedSlice", {front, Flatten(first), Flatten(last), Int64s(x, {1})});
  };
  // A size that no part has must not make the shape too large.
  const Expr grid = Op("Pack", {count, Min(size, total)});
  const Expr whole =
      Reshape(rows(Int64(x, 0), end), Concat({grid, SliceAxis(Shape64(front), 0, 1)}));
  // The axis of the parts waits behind that of their rows while the latter is put in its place.
  const Expr placed = axis == 0 ? whole : MoveFromFront(SwapAxes(whole, 0, 1), axis + (axis > 0));
  const Expr parts = RowsOf(n, placed);
  ASSIGN_OR_RETURN(const Exprs all,
                   BuildIf(
                       n, Less(end, total),
                       [&]() -> absl::StatusOr<Exprs> {
                         ASSIGN_OR_RETURN(
                             const Expr longer,
                             Inserted(n, parts, MoveFromFront(rows(end, total), axis)));
                         return Exprs{longer};
                       },
                       [&]() -> absl::StatusOr<Exprs> { return Exprs{parts}; }));
  return all[0];
}

absl::StatusOr<Expr> SplitBySizes(OnnxNode& n, const Expr& x, int64_t axis, const Expr& sizes) {
  const int64_t count = sizes.shape().size();
  if (count < 1 || count > Lowering::kMaxKnownItems) {
    const Expr parts = Op("TensorListSplit", {MoveToFront(x, axis), ShapeHint(x, {}), sizes});
    const ValueType type{x.dtype(), PartialShape::OfRank(x.shape().rank()), /*is_sequence=*/true};
    return MoveInEach(n, Described(n, parts, type), MoveFromFront, axis);
  }
  const Expr along = n.builder().Scalar(DType::kInt32, static_cast<double>(axis));
  const Expr split = Op("SplitV", {x, sizes, along}, {{"num_split", count}});
  Exprs parts;
  for (int i = 0; i < count; ++i) parts.push_back(split.output(i));
  return SequenceOf(n, parts);
}

absl::Status SplitToSequence(OnnxNode& n) {
  const Expr x = n.input(0);
  const int64_t axis = n.Int("axis", 0);
  const bool keeps_axis = n.Flag("keepdims", true);
  RETURN_IF_ERROR(TensorTypeOf(n, x).status());
  ASSIGN_OR_RETURN(const PartialShape shape, WithFreeAxis(x.shape(), axis));
  if (!n.has_input(1)) {
    const Expr front = MoveToFront(x, axis);
    return n.Set(RowsOf(n, keeps_axis ? Unsqueeze(front, {axis < 0 ? axis : axis + 1}) : front));
  }
  ASSIGN_OR_RETURN(const int rank, RankOf(n.input(1)));
  REQUIRE(rank <= 1 && kIndexTypes.contains(n.input(1).dtype()), "'split' is ", n.input(1).dtype(),
          n.input(1).shape(), ", but must be a scalar or a vector of integers");
  const Expr split = Cast(n.input(1), DType::kInt64);
  ASSIGN_OR_RETURN(const Expr parts, (rank == 0 ? SplitEvenly : SplitBySizes)(n, x, axis, split));
  ValueType type = n.TypeOf(parts);
  type.shape = MergeShapes(type.shape, shape).value_or(shape);
  return n.Set(Described(n, parts, type));
}

absl::Status OptionalRule(OnnxNode& n) {
  std::optional<ValueType> type = n.TypeAttr("type");
  if (n.has_input(0)) return n.Set(AsOptional(n, n.input()));
  REQUIRE(type && type->dtype != DType::kInvalid, "needs an input, or the attribute 'type'");
  type->is_optional = true;
  return n.Set(Described(n, n.builder().Op("OptionalNone", {}), *type));
}

absl::Status HasElement(OnnxNode& n) {
  if (n.has_input(0) && n.TypeOf(n.input()).is_optional)
    return n.Set(Op("OptionalHasValue", {n.input()}));
  return n.Set(n.builder().Scalar(DType::kBool, n.has_input(0)));
}

void Declare(Rules& rules) {
  rules.Add("SequenceEmpty", [](OnnxNode& n) {
    return n.Set(EmptySequence(n, n.ElementType("dtype", DType::kFloat32)));
  });
  rules.Add("SequenceConstruct", Construct);
  rules.Add("SequenceInsert", Insert);
  rules.Add("SequenceErase", Erase);
  rules.Add("SequenceAt", At);
  rules.Add("SequenceLength", Length);
  rules.Add("SequenceMap", MapRule);
  rules.Add("SplitToSequence", SplitToSequence);
  rules.Add("ConcatFromSequence", ConcatFromSequence);
  rules.Add("Optional", OptionalRule);
  rules.Add("OptionalHasElement", HasElement);
  rules.Add("OptionalGetElement", [](OnnxNode& n) { return n.Set(WithoutOptional(n, n.input())); });
}

const RuleFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir::onnx_import
