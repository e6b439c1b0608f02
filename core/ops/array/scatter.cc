// Updating slices of a tensor or a variable by index. Repeated indices apply in order.

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using ir::Fn;
using Combine = std::optional<Fn>;

absl::Status RowsShape(ShapeContext& c) {
  const PartialShape target = VariableShape(c, 0);
  REQUIRE(target.rank() != 0, "cannot index a scalar variable");
  if (target.has_rank() && c.shape(1).has_rank() && c.shape(2).rank() != 0) {
    const PartialShape needed = Join(c.shape(1).dims(), Tail(target.dims(), 1));
    if (!c.shape(2).IsCompatible(needed))
      return c.BadShape(2, absl::StrCat("be a scalar or ", needed));
  }
  return VariableOutput(c);
}

absl::Status LowerRows(Lowering& l, Combine combine) {
  const Array updates = l.input(2);
  ASSIGN_OR_RETURN(const Array old, l.Read(0, updates.dtype));
  CheckIndices(l.input(1), old.dim(0), "index");
  if (combine == Fn::kDiv && kIntegerTypes.contains(updates.dtype))
    Check({.test = ir::Check::Test::kIsNonZero, .noun = "integer divisor"}, updates);
  l.Write(0, Scatter(old, l.input(1), updates, combine));
  return absl::OkStatus();
}

// Returns the shape of the indices with their coordinates in the last dimension. As in TensorFlow,
// a vector may also be a list of row numbers.
absl::StatusOr<Dims> CoordinatesShape(const Dims& target, const Dims& indices,
                                      const Dims& updates) {
  REQUIRE(!target.empty() && !indices.empty(),
          "the target and the indices must have rank 1 or more");
  const auto fits = [&](const Dims& shape) {
    return shape.back() <= std::ssize(target) &&
           updates == Join(Head(shape, -1), Tail(target, shape.back()));
  };
  if (fits(indices)) return indices;
  if (indices.size() == 1 && fits({indices[0], 1})) return Dims{indices[0], 1};
  return InvalidArgument("indices of shape ", ShapeString(indices), " and updates of shape ",
                         ShapeString(updates), " do not fit a target of shape ",
                         ShapeString(target));
}

absl::Status CheckCoordinates(const ShapeContext& c, const PartialShape& target, int indices) {
  if (!target.is_known() || !c.shape(indices).is_known() || !c.shape(indices + 1).is_known())
    return absl::OkStatus();
  if (c.shape(indices).size() == 0 && c.shape(indices + 1).size() == 0 && target.rank() > 0)
    return absl::OkStatus();
  return CoordinatesShape(target.dims(), c.shape(indices).dims(), c.shape(indices + 1).dims())
      .status();
}

// The inputs from `first` are the indices and the updates.
Array ScatterNd(const Lowering& l, const Array& base, int first, Combine combine) {
  const Array updates = l.input(first + 1);
  if (l.input(first).size() == 0 && updates.size() == 0) return base;
  const Array coordinates = Reshape(
      l.input(first), *CoordinatesShape(base.shape(), l.input(first).shape(), updates.shape()));
  const Dims grid = Head(base.shape(), coordinates.dim(-1));
  const Array flat =
      FlatIndices(coordinates, grid, l.attr<std::string>("bad_indices_policy") == "IGNORE");
  return Reshape(
      Scatter(Reshape(base, Join({NumElements(grid)}, Tail(base.shape(), std::ssize(grid)))), flat,
              updates, combine),
      base.shape());
}

OpDef& WithCoordinates(OpDef& op, Combine combine) {
  return op
      .Type("T", !combine || combine == Fn::kAdd ? kTensorTypes
                 : combine == Fn::kSub           ? kFixedSizeTypes
                                                 : kPlainTypes)
      .Type("Tindices", kIndexTypes | DTypeSet{DType::kInt16, DType::kUint16})
      .Optional("bad_indices_policy", "")
      .OneOf({"", "DEFAULT", "ERROR", "IGNORE"})
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(CheckCoordinates(c, ValueShape(c, 0), 1));
        return VariableOutput(c);
      });
}

void TensorGradient(Backprop& g, Combine combine) {
  const auto gather = [&](const Expr& x) { return Op("GatherNd", {x, g.input(1)}, g.options()); };
  const auto scatter = [&](const char* op, const Expr& x, const Expr& updates) {
    return Op(op, {x, g.input(1), updates}, g.options());
  };
  if (!combine) {
    g.Set(0, scatter("TensorScatterUpdate", g.grad(), ZerosLike(g.input(2))));
    // Of updates with the same coordinates, only the last is kept.
    const Expr numbers = Reshape(Range(g.Int(0), Op("Size", {g.input(2)})), ShapeOf(g.input(2)));
    const Expr kept = gather(
        scatter("TensorScatterUpdate", Op("Fill", {ShapeOf(g.input(0)), g.Int(-1)}), numbers));
    g.Set(2, ZeroUnless(Op("Equal", {kept, numbers}), gather(g.grad())));
  } else if (combine == Fn::kAdd || combine == Fn::kSub) {
    g.Set(0, g.grad());
    g.Set(2, combine == Fn::kAdd ? gather(g.grad()) : -gather(g.grad()));
  } else {  // Elements that tie for the extreme share its gradient.
    const Expr kept = Cast(Op("Equal", {g.input(0), g.output()}), g.grad().dtype());
    const Expr chosen = Cast(Op("Equal", {g.input(2), gather(g.output())}), g.grad().dtype());
    const Expr share = g.grad() / scatter("TensorScatterAdd", kept, chosen);
    g.Set(0, kept * share);
    g.Set(2, chosen * gather(share));
  }
}

// Declares all the scatter ops that combine values in one way. `effect` ends their summaries.
void DeclareCombination(OpRegistry& ops, const std::string& name, const std::string& effect,
                        Combine combine) {
  const std::string reference =
      "(ref: ref T, indices: Tindices, updates: T) -> (output_ref: ref T)";
  const auto by_rows = [&](const std::string& signature, const std::string& type) -> OpDef& {
    return ops.Add(signature)
        .Summary("variable[indices] " + effect)
        .Type(type, !combine                                     ? kTensorTypes
                    : combine == Fn::kAdd || combine == Fn::kSub ? kArithmeticTypes
                                                                 : kNumberTypes)
        .Type("Tindices", kIndexTypes)
        .Has(Effect::kWrites)
        .Shape(RowsShape)
        .Lower([=](Lowering& l) { return LowerRows(l, combine); });
  };
  by_rows("Scatter" + name + reference, "T").Optional("use_locking", false);
  by_rows("ResourceScatter" + name + "(resource: resource, indices: Tindices, updates: dtype)",
          "dtype");
  if (combine == Fn::kMul || combine == Fn::kDiv) return;

  for (const std::string& signature :
       {"ScatterNd" + name + reference,
        "ResourceScatterNd" + name + "(ref: resource, indices: Tindices, updates: T)"}) {
    WithCoordinates(ops.Add(signature), combine)
        .Summary("variable[coordinates] " + effect)
        .Optional("use_locking", false)
        .Has(Effect::kWrites)
        .Lower([=](Lowering& l) -> absl::Status {
          ASSIGN_OR_RETURN(const Array old, l.Read(0, l.input(2).dtype));
          l.Write(0, ScatterNd(l, old, 1, combine));
          return absl::OkStatus();
        });
  }
  WithCoordinates(
      ops.Add("TensorScatter" + name + "(tensor: T, indices: Tindices, updates: T) -> (output: T)"),
      combine)
      .Summary("A copy of the tensor, with copy[coordinates] " + effect)
      .Lower([=](Lowering& l) { return l.Set(ScatterNd(l, l.input(0), 1, combine)); })
      .Gradient([=](Backprop& g) { TensorGradient(g, combine); });
}

void Declare(OpRegistry& ops) {
  DeclareCombination(ops, "Update", "= updates", std::nullopt);
  DeclareCombination(ops, "Add", "+= updates", Fn::kAdd);
  DeclareCombination(ops, "Sub", "-= updates", Fn::kSub);
  DeclareCombination(ops, "Mul", "*= updates", Fn::kMul);
  DeclareCombination(ops, "Div", "/= updates", Fn::kDiv);
  DeclareCombination(ops, "Max", "raised to the updates.", Fn::kMax);
  DeclareCombination(ops, "Min", "lowered to the updates.", Fn::kMin);

  WithCoordinates(
      ops.Add("ScatterNd(indices: Tindices, updates: T, shape: const Tindices) -> (output: T)"),
      Fn::kAdd)
      .Summary("Zeros, with the updates added at the coordinates.")
      .Shape([](ShapeContext& c) -> absl::Status {
        RETURN_IF_ERROR(c.RequireRank(2, 1));
        ASSIGN_OR_RETURN(c.output(0).shape, ShapeFromInput(c, 2));
        return CheckCoordinates(c, c.output(0).shape, 0);
      })
      .Lower([](Lowering& l) {
        const DType dtype = l.input(1).dtype;
        return l.Set(ScatterNd(l, Full(l.emitter(), dtype, l.output_shape(), 0), 0, Fn::kAdd));
      })
      .Gradient([](Backprop& g) { g.Set(1, Op("GatherNd", {g.grad(), g.input(0)}, g.options())); });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
