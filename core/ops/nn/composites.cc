// Common formulas as single nodes, which are replaced with TensorFlow's ops.

#include <complex>

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using Exprs = std::vector<Expr>;

Exprs Dropout(GraphBuilder& b, const Node& node, const Exprs& inputs) {
  if (inputs.size() > 3) b.Fail(InvalidArgument("takes at most one noise shape"));
  const Expr& x = inputs[0];
  const Expr rate = Cast(inputs[1], DType::kFloat32);
  const Expr valid = Op("LogicalAnd", {Op("GreaterEqual", {rate, ScalarLike(rate, 0)}),
                                       Op("Less", {rate, ScalarLike(rate, 1)})});
  const Expr check = Op(
      "Assert",
      {valid, b.Constant(Tensor::Of<std::string>({}, {"a dropout rate must be in [0, 1), but is"})),
       rate});
  const Expr noise = Op("RandomUniform", {inputs.size() > 2 ? inputs[2] : ShapeOf(x)},
                        {{"dtype", DType::kFloat32}, {"seed", node.attr<int64_t>("seed")}});
  b.RunAfter({check.edge.node});
  const Expr scale = 1 / (1 - Cast(inputs[1], x.dtype()));
  b.RunAfter({});
  return {ZeroUnless(Op("GreaterEqual", {noise, rate}), x * scale)};
}

Exprs EmbeddingLookup(GraphBuilder& b, const Node&, const Exprs& inputs) {
  const int64_t count = std::ssize(inputs) - 1;
  const Expr zero = b.Scalar(DType::kInt32, 0);
  if (count == 1) return {Op("GatherV2", {inputs[0], inputs[1], zero})};
  const Expr ids = Flatten(inputs.back());
  const Expr divisor = ScalarLike(ids, static_cast<double>(count));
  const auto deal = [&, tables = AsInts(Op("FloorMod", {ids, divisor}))](const Expr& x) {
    return Op("DynamicPartition", {x, tables}, {{"num_partitions", count}});
  };
  const Expr rows = deal(Op("FloorDiv", {ids, divisor}));
  const Expr positions = deal(Range(zero, Op("Size", {ids})));
  Exprs parts;
  for (int i = 0; i < count; ++i) parts.push_back(positions.output(i));
  for (int i = 0; i < count; ++i)
    parts.push_back(Op("GatherV2", {inputs[i], rows.output(i), zero}));
  return {Reshape(Op("DynamicStitch", parts),
                  Join({ShapeOf(inputs.back()), Tail(ShapeOf(inputs[0]), b.Ints({1}))}))};
}

template <typename Part>
absl::StatusOr<Tensor> AsComplex(const Tensor& given, DType dtype) {
  ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate({dtype, given.shape()}));
  for (int64_t i = 0; i < given.size(); ++i) {
    std::complex<double> value;
    if (given.dtype() == DType::kComplex64) {
      value = given.elements<std::complex<float>>()[i];
    } else if (given.dtype() == DType::kComplex128) {
      value = given.elements<std::complex<double>>()[i];
    } else {
      value = given.AsDouble(i);
    }
    result.mutable_elements<std::complex<Part>>()[i] = std::complex<Part>(value);
  }
  return result;
}

absl::StatusOr<Tensor> Converted(const Literal& literal, DType dtype) {
  ASSIGN_OR_RETURN(Tensor given, literal.Expand());
  if (given.dtype() == dtype) return given;
  if (kFixedSizeTypes.contains(given.dtype())) {
    if (dtype == DType::kComplex64) return AsComplex<float>(given, dtype);
    if (dtype == DType::kComplex128) return AsComplex<double>(given, dtype);
  }
  REQUIRE(kPlainTypes.contains(given.dtype()) && kPlainTypes.contains(dtype), "cannot turn ",
          given.dtype(), " into ", dtype);
  ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate({dtype, given.shape()}));
  const Dims whole =
      kFloatTypes.contains(given.dtype()) || kFloatTypes.contains(dtype) ? Dims() : given.ToInts();
  for (int64_t i = 0; i < given.size(); ++i) {
    VisitPlain(dtype, [&]<typename T>(T) {
      result.mutable_elements<T>()[i] =
          whole.empty() ? Convert<T>(given.AsDouble(i)) : Convert<T>(whole[i]);
    });
    REQUIRE(kFloatTypes.contains(dtype) || result.AsDouble(i) == given.AsDouble(i), dtype,
            " cannot hold ", given.AsDouble(i));
  }
  return result;
}

void Declare(OpRegistry& ops) {
  ops.Add("Dropout(x: T, rate: Trate, noise_shape: N * int32) -> (output: T)")
      .Summary("Zeroes each element with probability `rate`, and scales the rest up.")
      .Type("T", kFloatTypes)
      .Type("Trate", kFloatTypes)
      .Required<int64_t>("N")
      .AtLeast(0)
      .Optional("seed", int64_t{0})
      .Has(Effect::kReads)
      .Expands(Dropout);

  ops.Add("EmbeddingLookup(tables: N * T, ids: Tindices) -> (output: T)")
      .Summary("The rows at `ids` of a table, or of several that take the rows in turn.")
      .Type("T", kTensorTypes)
      .Type("Tindices", kIndexTypes)
      .Expands(EmbeddingLookup);

  ops.Add("L2Normalize(x: T) -> (output: T)")
      .Summary("x, scaled to length 1 along some axes.")
      .Type("T", kFloatTypes)
      .Optional("axes", Dims{-1})
      .Optional("epsilon", 1e-12F)
      .Expands([](GraphBuilder& b, const Node& node, const Exprs& x) {
        return Exprs{x[0] * Op("Rsqrt", {Op("Maximum",
                                            {KeptSum(x[0] * x[0], b.Ints(node.attr<Dims>("axes"))),
                                             ScalarLike(x[0], node.attr<float>("epsilon"))})})};
      });

  ops.Add("SigmoidCrossEntropyWithLogits(logits: T, labels: T) -> (loss: T)")
      .Summary("Each element's cross-entropy against a probability.")
      .Type("T", kFloatTypes)
      .Expands([](GraphBuilder& b, const Node&, const Exprs& x) {
        b.Fail(MergeShapes(x[0].shape(), x[1].shape()).status());
        // Broadcasting a column against a row would be a silent mistake, and AddN refuses it.
        const Expr labels = Op("AddN", {x[1], ZerosLike(x[0])});
        return Exprs{(1 - labels) * Op("Softplus", {x[0]}) + labels * Op("Softplus", {-x[0]})};
      });

  ops.Add("Eye(rows: int32, columns: int32) -> (output: dtype)")
      .Summary("An identity matrix.")
      .Type("dtype", kPlainTypes, DType::kFloat32)
      .NoGradient()
      .Expands([](GraphBuilder& b, const Node& node, const Exprs& size) {
        const auto dtype = node.attr<DType>("dtype");
        return Exprs{Op("OneHot", {Range(ScalarLike(size[0], 0), size[0]), size[1],
                                   b.Scalar(dtype, 1), b.Scalar(dtype, 0)})};
      });

  ops.Add("Literal(like: T) -> (output: T)")
      .Summary("`value`, in the type of the input.")
      .Type("T", kTensorTypes)
      .Required<Literal>("value")
      .NoGradient()
      .Expands([](GraphBuilder& b, const Node& node, const Exprs& like) {
        const absl::StatusOr<Tensor> value =
            Converted(node.attr<Literal>("value"), like[0].dtype());
        b.Fail(value.status());
        return value.ok() ? Exprs{b.Constant(*value)} : Exprs();
      });
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
