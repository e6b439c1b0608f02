#include "tests/support/samples.h"

#include "core/ops/support/backprop.h"

namespace tensorweir::test {

namespace {

using Input = Sample::Input;
using List = std::vector<Sample>;

Input X(Dims shape) { return {.shape = std::move(shape)}; }
Input Positive(Dims shape) { return {.shape = std::move(shape), .low = 0.5}; }
Input Single(Dims shape) { return {.shape = std::move(shape), .dtype = DType::kFloat32}; }
Input I(const Dims& shape, const Doubles& values) { return {Int32s(shape, values)}; }
Input Ints(const Doubles& values) { return I({std::ssize(values)}, values); }
Input Int(double value) { return I({}, {value}); }
Input Fixed(const Dims& shape, const Doubles& values) {
  return {MakeTensor(DType::kFloat64, shape, values)};
}
Input Zeros(const Dims& shape) { return Fixed(shape, Doubles(NumElements(shape))); }
Input Flags(const Doubles& values) {
  return {MakeTensor(DType::kBool, {std::ssize(values)}, values)};
}
Input Through(Dims shape, Expr (*prepare)(const Expr&)) {
  return {.shape = std::move(shape), .prepare = prepare};
}
std::pair<std::string, Attr> Int(const std::string& name, int64_t value) { return {name, value}; }

NamedAttrs operator+(NamedAttrs a, const NamedAttrs& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

void Add(List& list, std::initializer_list<const char*> ops, const std::vector<Input>& inputs,
         const NamedAttrs& attrs = {}, const std::vector<int>& outputs = {0}) {
  for (const char* op : ops) list.push_back({op, inputs, attrs, outputs});
}

void AddElementwise(List& list) {
  Add(list,
      {"Identity",
       "Snapshot",
       "GuaranteeConst",
       "PlaceholderWithDefault",
       "Neg",
       "Abs",
       "Square",
       "Exp",
       "Expm1",
       "Tanh",
       "Sigmoid",
       "Sin",
       "Cos",
       "Atan",
       "Sinh",
       "Cosh",
       "Asinh",
       "Erf",
       "Erfc",
       "Relu",
       "Relu6",
       "LeakyRelu",
       "Elu",
       "Selu",
       "Softplus",
       "Softsign",
       "Softmax",
       "LogSoftmax",
       "BiasAddGrad",
       "Squeeze",
       "L2Loss"},
      {X({2, 1, 3})});
  Add(list, {"Log", "Log1p", "Sqrt", "Rsqrt", "Reciprocal", "Lgamma", "Digamma"}, {Positive({4})});
  Add(list, {"Digamma"}, {{.shape = {3}, .low = -1.8, .high = -1.2}});
  Add(list, {"Tan", "Asin", "Acos", "Atanh"}, {{.shape = {4}, .low = -0.8, .high = 0.8}});
  Add(list, {"Acosh"}, {{.shape = {4}, .low = 1.2}});
  Add(list, {"SqrtGrad", "RsqrtGrad", "ReciprocalGrad", "TanhGrad", "SigmoidGrad", "AddN"},
      {Positive({4}), X({4})});
  Add(list,
      {"ReluGrad", "Relu6Grad", "LeakyReluGrad", "EluGrad", "SeluGrad", "SoftplusGrad",
       "SoftsignGrad", "Cross"},
      {X({2, 3}), X({2, 3})});
  Add(list,
      {"Add", "AddV2", "Sub", "Mul", "RealDiv", "Div", "SquaredDifference", "Maximum", "Minimum",
       "Pow", "Atan2", "FloorMod", "TruncateMod", "Mod", "DivNoNan", "MulNoNan", "Xdivy", "Xlogy",
       "Xlog1py"},
      {Positive({2, 1, 3}), Positive({4, 1})});
  Add(list, {"IdentityN"}, {X({2}), X({3})}, {}, {0, 1});
  Add(list, {"Print"}, {X({2})}, {Int("first_n", 0)});
  Add(list, {"CheckNumerics"}, {X({2})}, {{"message", "x"}});
  Add(list, {"EnsureShape"}, {X({2})}, {{"shape", PartialShape(Dims{2})}});
  Add(list, {"Cast"}, {X({3})}, {{"DstT", DType::kFloat64}});
  Add(list, {"ClipByValue"}, {X({9}), {.low = -1, .high = -0.5}, Positive({9})});
  Add(list, {"Select"}, {Flags({1, 0}), X({2, 3}), X({2, 3})});
  Add(list, {"SelectV2"}, {Flags({1, 0, 1}), X({4, 1}), X({3})});
}

void AddReductions(List& list) {
  for (bool flag : {false, true}) {
    Add(list, {"Sum", "Mean", "Max", "Min", "Prod", "EuclideanNorm"}, {X({2, 3, 2}), Ints({0, -1})},
        {{"keep_dims", flag}});
    for (bool reverse : {false, true})
      Add(list, {"Cumsum", "Cumprod"}, {X({2, 4}), Int(-1)},
          {{"exclusive", flag}, {"reverse", reverse}});
    Add(list, {"CumulativeLogsumexp"}, {X({4, 2}), Int(0)}, {{"reverse", flag}});
  }
  Add(list, {"SegmentSum", "SegmentMean", "SegmentProd", "SegmentMax", "SegmentMin"},
      {X({4, 2}), Ints({0, 0, 2, 2})});
  Add(list,
      {"UnsortedSegmentSum", "UnsortedSegmentProd", "UnsortedSegmentMax", "UnsortedSegmentMin"},
      {X({2, 2, 2}), I({2, 2}, {1, -1, 0, 1}), Int(2)});
  Add(list, {"DenseBincount"}, {I({2, 3}, {0, 2, 2, 1, 7, 0}), Int(3), X({2, 3})});
  Add(list, {"TopKV2"}, {X({2, 5}), Int(2)});
  Add(list, {"FourierTransform"}, {X({2, 3, 2})});
  Add(list, {"SparseSoftmaxCrossEntropyWithLogits"}, {X({3, 4}), Ints({3, 0, 1})}, {}, {0, 1});
  Add(list, {"SoftmaxCrossEntropyWithLogits"},
      {X({3, 4}), Through({3, 4}, [](const Expr& x) { return Op("Softmax", {x}); })}, {}, {0, 1});
}

void AddArrays(List& list) {
  Add(list, {"Reshape"}, {X({2, 3}), Ints({3, -1})});
  Add(list, {"ExpandDims", "ReverseV2"}, {X({2, 3}), Ints({1})});
  Add(list, {"Transpose"}, {X({2, 3, 4}), Ints({1, -1, 0})});
  Add(list, {"BroadcastTo"}, {X({3, 1}), Ints({2, 3, 2})});
  Add(list, {"Tile"}, {X({2, 3}), Ints({3, 2})});
  Add(list, {"Fill"}, {Ints({2, 3}), X({})});
  Add(list, {"Range"}, {{.low = 0.1, .high = 0.2}, Fixed({}, {3}), {.low = 1.1, .high = 1.2}});
  Add(list, {"OneHot"}, {Ints({2, -1, 0}), Int(3), X({}), X({})}, {Int("axis", 0)});
  Add(list, {"ConcatV2"}, {X({2, 1}), X({2, 3}), Int(-1)});
  Add(list, {"Concat"}, {Int(0), X({1, 2}), X({3, 2})});
  Add(list, {"Pack"}, {X({2, 3}), X({2, 3})}, {Int("axis", -2)});
  Add(list, {"Unpack"}, {X({2, 3})}, {Int("num", 3), Int("axis", 1)}, {0, 2});
  Add(list, {"Split"}, {Int(1), X({2, 6})}, {Int("num_split", 3)}, {0, 1});
  Add(list, {"SplitV"}, {X({5, 2}), Ints({2, -1}), Int(0)}, {Int("num_split", 2)}, {1});
  Add(list, {"Slice"}, {X({3, 4}), Ints({1, 1}), Ints({-1, 2})});
  const NamedAttrs masks = {Int("shrink_axis_mask", 1)};
  Add(list, {"StridedSlice"}, {X({3, 5}), Ints({1, 4}), Ints({2, 0}), Ints({1, -2})}, masks);
  Add(list, {"StridedSliceGrad"}, {Ints({3, 5}), Ints({1, 4}), Ints({2, 0}), Ints({1, -2}), X({2})},
      masks);
  Add(list, {"TensorStridedSliceUpdate"},
      {X({3, 5}), Ints({1, 4}), Ints({2, 0}), Ints({1, -2}), X({1})}, masks);
  const Input margins = I({2, 2}, {1, 0, 1, 2});
  Add(list, {"Pad"}, {X({2, 3}), margins});
  Add(list, {"PadV2"}, {X({2, 3}), margins, X({})});
  for (const char* mode : {"REFLECT", "SYMMETRIC"})
    Add(list, {"MirrorPad", "MirrorPadGrad"}, {X({3, 6}), margins}, {{"mode", mode}});
  Add(list, {"SpaceToBatchND", "BatchToSpaceND"}, {X({4, 3, 3, 1}), Ints({2, 2}), margins});
  Add(list, {"SpaceToDepth", "DepthToSpace"}, {X({1, 2, 2, 4})}, {Int("block_size", 2)});
  Add(list, {"Roll"}, {X({2, 3}), Ints({1, -4}), Ints({0, 1})});
  Add(list, {"ReverseSequence"}, {X({3, 2}), Ints({2, 3})},
      {Int("seq_dim", 0), Int("batch_dim", 1)});
}

void AddIndexing(List& list) {
  Add(list, {"Gather"}, {X({3, 2}), I({2, 2}, {2, 0, 2, 2})});
  Add(list, {"GatherV2"}, {X({2, 3, 2}), Ints({2, 0, 2}), Int(-2)});
  Add(list, {"GatherV2"}, {X({2, 2, 3}), I({2, 2}, {2, 0, 1, 1}), Int(2)}, {Int("batch_dims", 1)});
  const Input points = I({2, 2}, {0, 1, 1, 2});
  Add(list, {"GatherElements"}, {X({2, 3}), I({2, 2}, {2, 0, -1, 2})}, {Int("axis", 1)});
  Add(list, {"GatherNd"}, {X({2, 3, 2}), points});
  Add(list, {"ScatterNd"}, {points, X({2, 2}), Ints({2, 3, 2})});
  Add(list,
      {"TensorScatterUpdate", "TensorScatterAdd", "TensorScatterSub", "TensorScatterMax",
       "TensorScatterMin"},
      {X({2, 3, 2}), points, X({2, 2})});
  Add(list, {"DynamicPartition"}, {X({4, 2}), Ints({1, 0, 1, 2})}, {Int("num_partitions", 3)},
      {0, 1});
  Add(list, {"DynamicStitch", "ParallelDynamicStitch"}, {Ints({2, 0}), Int(3), X({2, 2}), X({2})});
  const Input repeated =
      Through({2}, [](const Expr& x) { return Op("Tile", {x, x.builder->Ints({2})}); });
  Add(list, {"Unique", "UniqueWithCounts"}, {repeated});
  Add(list, {"UniqueV2", "UniqueWithCountsV2"}, {X({2, 3}), Ints({1})});
  Add(list, {"ListDiff"}, {X({3}), Fixed({1}, {7})});
}

void AddMatrices(List& list) {
  for (bool a : {false, true}) {
    for (bool b : {false, true}) {
      const Dims left = a ? Dims{3, 2} : Dims{2, 3};
      const Dims right = b ? Dims{4, 3} : Dims{3, 4};
      Add(list, {"MatMul"}, {X(left), X(right)}, {{"transpose_a", a}, {"transpose_b", b}});
      Add(list, {"BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"},
          {X({2, left[0], left[1]}), X(right)},
          {{"adj_x", a}, {"adj_y", b}, {"Tout", DType::kFloat64}});
    }
  }
  const Input definite = Through({2, 3, 3}, [](const Expr& x) {
    return Op("BatchMatMulV2", {x, x}, {{"adj_x", true}}) +
           Op("Diag", {Op("Fill", {x.builder->Ints({3}), ScalarLike(x, 3)})});
  });
  const Input dominant = Through({2, 3, 3}, [](const Expr& x) {
    return x + Op("Diag", {Op("Fill", {x.builder->Ints({3}), ScalarLike(x, 6)})});
  });
  Add(list, {"Cholesky"}, {definite});
  for (const Dims& shape : {Dims{2, 4, 2}, Dims{2, 3}}) Add(list, {"Qr"}, {X(shape)}, {}, {0, 1});
  Add(list, {"MatrixDeterminant"}, {X({2, 2, 2})});
  Add(list, {"LogMatrixDeterminant"}, {dominant}, {}, {1});
  for (bool adjoint : {false, true}) {
    Add(list, {"MatrixInverse"}, {dominant}, {{"adjoint", adjoint}});
    for (bool lower : {false, true})
      Add(list, {"MatrixSolve", "MatrixTriangularSolve"}, {dominant, X({3, 2})},
          {{"adjoint", adjoint}, {"lower", lower}});
  }
  Add(list, {"Diag", "DiagPart"}, {X({2, 2})});
  Add(list, {"MatrixBandPart"}, {X({3, 4}), Int(0), Int(1)});
  Add(list, {"MatrixDiagV3"}, {X({2, 3}), Ints({-1, 0}), Int(3), Int(4), X({})});
  Add(list, {"MatrixDiagPartV3"}, {X({3, 4}), Ints({-1, 2}), X({})}, {{"align", "LEFT_RIGHT"}});
  Add(list, {"MatrixSetDiagV3"}, {X({3, 4}), X({2, 3}), Ints({-1, 0})});
  for (const char* equation : {"iij->j", "ijk->kki", "...j->j..."})
    Add(list, {"Einsum"}, {X({2, 2, 3})}, {{"equation", equation}});
  for (const char* equation :
       {"...ij,...jk->...ik", "aij,bcjk->ik", "...j,abjk->...k", "aij,bcjk->abc"})
    Add(list, {"Einsum"}, {X({2, 2, 3}), X({2, 1, 3, 2})}, {{"equation", equation}});
}

void AddConvolutions(List& list) {
  const NamedAttrs strided = {{"strides", Dims{1, 2, 1, 1}}, {"padding", "SAME"}};
  const Input image = X({1, 3, 3, 2});
  const Input filter = X({2, 2, 2, 2});
  Add(list, {"Conv2D", "DepthwiseConv2dNative"}, {image, filter}, strided);
  Add(list, {"Conv2D"}, {X({1, 2, 3, 3}), X({2, 2, 1, 2})},
      {{"strides", Dims{1, 1, 1, 1}},
       {"dilations", Dims{1, 1, 2, 1}},
       {"padding", "EXPLICIT"},
       {"explicit_paddings", Dims{0, 0, 0, 0, 1, 0, 0, 2}},
       {"data_format", "NCHW"}});
  Add(list, {"Conv2DBackpropInput"}, {Ints({1, 3, 3, 2}), filter, X({1, 2, 3, 2})}, strided);
  Add(list, {"Conv2DBackpropFilter"}, {image, Ints({2, 2, 2, 2}), X({1, 2, 3, 2})}, strided);
  Add(list, {"DepthwiseConv2dNativeBackpropInput"}, {Ints({1, 3, 3, 2}), filter, X({1, 2, 3, 4})},
      strided);
  Add(list, {"DepthwiseConv2dNativeBackpropFilter"}, {image, Ints({2, 2, 2, 2}), X({1, 2, 3, 4})},
      strided);
  Add(list, {"ExtractImagePatches"}, {image},
      strided + NamedAttrs{{"ksizes", Dims{1, 2, 2, 1}}, {"rates", Dims{1, 1, 1, 1}}});

  const NamedAttrs pool = strided + NamedAttrs{{"ksize", Dims{1, 2, 2, 1}}};
  const Input pooled = X({1, 2, 3, 2});
  const Input size = Ints({1, 2, 2, 1});
  const Input strides = Ints({1, 2, 1, 1});
  Add(list, {"MaxPool", "AvgPool", "MaxPoolWithArgmax"}, {image}, pool);
  Add(list, {"MaxPoolV2"}, {image, size, strides}, pool);
  Add(list, {"MaxPoolGrad"}, {image, pooled, pooled}, pool);
  Add(list, {"MaxPoolGradV2"}, {image, pooled, pooled, size, strides}, pool);
  Add(list, {"MaxPoolGradGrad"}, {image, pooled, image}, pool);
  Add(list, {"MaxPoolGradGradV2"}, {image, pooled, image, size, strides}, pool);
  Add(list, {"MaxPoolGradWithArgmax"},
      {image, pooled, I({1, 2, 3, 2}, {0, 1, 2, 3, 2, 3, 12, 13, 16, 15, 16, 17})}, pool);
  Add(list, {"AvgPoolGrad"}, {Ints({1, 3, 3, 2}), pooled}, pool);

  Add(list, {"ResizeNearestNeighbor", "ResizeNearestNeighborGrad"}, {image, Ints({4, 2})},
      {{"half_pixel_centers", true}});
  Add(list, {"ResizeBilinear"}, {Single({1, 2, 3, 1}), Ints({3, 2})}, {{"align_corners", true}});
  Add(list, {"ResizeBilinearGrad"}, {Single({1, 3, 2, 1}), Single({1, 2, 3, 1})});

  const Input none = Fixed({0}, {});
  const Input sizes = {MakeTensor(DType::kInt64, {2}, {4, 2})};
  const NamedAttrs cubic = {{"mode", "cubic"}, {"antialias", true}, {"axes", Dims{1, 2}}};
  Add(list, {"Resample"}, {image, none, none, sizes}, cubic);
  Add(list, {"ResampleGrad"}, {image, none, none, sizes, X({1, 4, 2, 2})}, cubic);
  const NamedAttrs window = {{"strides", Dims{1}}, {"rates", Dims{2}}};
  Add(list, {"ExtractPatches"}, {X({1, 4, 2}), Ints({2})}, window);
  Add(list, {"SumPatches"}, {X({1, 2, 2, 2}), Ints({4}), Ints({2})}, window);

  const NamedAttrs deep = {{"strides", Dims{1, 2, 1, 1, 1}}, {"padding", "SAME"}};
  const NamedAttrs cube = deep + NamedAttrs{{"ksize", Dims{1, 2, 2, 2, 1}}};
  const Input volume = X({1, 3, 2, 2, 1});
  const Input shape = Ints({1, 3, 2, 2, 1});
  const Input halved = X({1, 2, 2, 2, 1});
  Add(list, {"Conv3D"}, {volume, X({2, 1, 2, 1, 2})}, deep);
  Add(list, {"Conv3DBackpropInputV2"}, {shape, X({2, 1, 2, 1, 1}), halved}, deep);
  Add(list, {"Conv3DBackpropFilterV2"}, {volume, Ints({2, 1, 2, 1, 1}), halved}, deep);
  Add(list, {"MaxPool3D", "AvgPool3D"}, {volume}, cube);
  Add(list, {"MaxPool3DGrad"}, {volume, halved, halved}, cube);
  Add(list, {"MaxPool3DGradGrad"}, {volume, halved, volume}, cube);
  Add(list, {"AvgPool3DGrad"}, {shape, halved}, cube);

  const Input box = Fixed({1, 4}, {0.2, 0.4, 1.7, 2.3});
  for (const char* method : {"mean", "max_term", "max_pixel"}) {
    const NamedAttrs bins = {{"method", method}, {"bins", Dims{2, 1}}};
    Add(list, {"RoiPool"}, {image, box, Ints({0})}, bins);
    Add(list, {"RoiPoolGrad"}, {image, box, Ints({0}), X({1, 2, 1, 2})}, bins);
    Add(list, {"RoiPoolGradGrad"}, {image, box, Ints({0}), image}, bins);
  }
}

void AddNormalizations(List& list) {
  Add(list, {"BiasAdd"}, {X({2, 3, 4}), X({4})});
  Add(list, {"BiasAdd"}, {X({2, 3, 4}), X({3})}, {{"data_format", "NCHW"}});
  const Input image = X({2, 2, 1, 3});
  const NamedAttrs local = {Int("depth_radius", 1), {"alpha", 0.3F}, {"beta", 0.75F}};
  Add(list, {"LRN"}, {image}, local);
  Add(list, {"LRNGrad"}, {image, image, image}, local);
  for (bool training : {false, true}) {
    const NamedAttrs attrs = {{"is_training", training},
                              {"data_format", training ? "NCHW" : "NHWC"}};
    const Input vector = Positive({training ? 2 : 3});
    Add(list, {"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"},
        {image, vector, vector, vector, vector}, attrs);
    // In training the statistics must be those of the image, so only the second derivative of the
    // above can check that.
    if (training) continue;
    Add(list, {"FusedBatchNormGrad", "FusedBatchNormGradV2"},
        {image, image, vector, vector, vector}, attrs, {0, 1, 2});
    Add(list, {"FusedBatchNormGradV3"}, {image, image, vector, vector, vector, Zeros({})}, attrs,
        {0, 1, 2});
  }
}

Input Longs(const Dims& shape, const Doubles& values) {
  return {MakeTensor(DType::kInt64, shape, values)};
}
Input Longs(const Doubles& values) { return Longs({std::ssize(values)}, values); }
Input FixedSingle(const Dims& shape, const Doubles& values) {
  return {MakeTensor(DType::kFloat32, shape, values)};
}

void AddSparse(List& list) {
  const Input indices = Longs({3, 2}, {0, 1, 2, 0, 2, 2});
  const Input others = Longs({2, 2}, {1, 1, 2, 2});
  const Input values = X({3});
  const Input shape = Longs({3, 3});
  Add(list, {"SparseToDense"}, {indices, shape, values, X({})});
  Add(list, {"SparseReorder"}, {Longs({3, 2}, {2, 1, 0, 0, 1, 2}), values, shape}, {}, {1});
  Add(list, {"SparseFillEmptyRows"}, {indices, values, shape, X({})}, {}, {1});
  Add(list, {"RaggedFillEmptyRows"}, {Longs({0, 2, 2}), values, Longs({}, {4}), X({})}, {}, {1});
  Add(list, {"SparseConcat"}, {indices, others, values, X({2}), shape, shape},
      {Int("concat_dim", 1)}, {1});
  Add(list, {"SparseSlice"}, {indices, values, shape, Longs({1, 0}), Longs({2, 2})}, {}, {1});
  Add(list, {"SparseSliceGrad"}, {X({2}), indices, Longs({1, 0}), Longs({2, 2}, {1, 0, 1, 2})});
  Add(list, {"SparseSplit"}, {Longs({}, {1}), indices, values, shape}, {Int("num_split", 2)},
      {2, 3});
  Add(list, {"SparseAdd"}, {indices, values, shape, others, X({2}), shape, Zeros({})}, {}, {1});
  Add(list, {"SparseAddGrad"}, {values, indices, others, indices}, {}, {0, 1});
  Add(list, {"SparseTensorDenseAdd"}, {indices, values, shape, X({3, 3})});
  Add(list, {"SparseDenseCwiseMul"}, {indices, values, shape, X({3, 1})});
  Add(list, {"SparseSoftmax"}, {indices, values, shape});
  Add(list, {"SparseReduceSum"}, {indices, values, shape, Ints({-1})});
  Add(list, {"SparseReduceSumSparse"}, {indices, values, shape, Ints({1})}, {}, {1});
  for (const bool adjoint : {false, true})
    Add(list, {"SparseTensorDenseMatMul"}, {indices, values, shape, X({3, 3})},
        {{"adjoint_a", adjoint}, {"adjoint_b", adjoint}});
  const std::vector<Input> bags = {X({3, 2}), Ints({2, 0, 2}), Ints({0, 2, 2})};
  Add(list, {"SparseSegmentSum", "SparseSegmentMean", "SparseSegmentSqrtN"}, bags);
  Add(list,
      {"SparseSegmentSumWithNumSegments", "SparseSegmentMeanWithNumSegments",
       "SparseSegmentSqrtNWithNumSegments"},
      {bags[0], bags[1], bags[2], Int(4)});

  const Input splits = Longs({0, 2, 2, 3});
  Add(list, {"RaggedGather"}, {splits, X({3, 2}), Ints({2, 0, 0})}, {Int("OUTPUT_RAGGED_RANK", 1)},
      {1});
  Add(list, {"RaggedTensorToSparse"}, {splits, X({3, 2})}, {}, {1});
  Add(list, {"RaggedTensorToTensor"}, {Longs({}, {-1}), X({3, 2}), X({2}), splits},
      {{"row_partition_types", std::vector<std::string>{"ROW_SPLITS"}}});
}

void AddImages(List& list) {
  const Input small = Single({1, 2, 3, 1});
  const Input large = Single({1, 4, 2, 1});
  const Input size = Ints({4, 2});
  const Input scale = FixedSingle({2}, {2, 0.7});
  Add(list, {"ResizeBicubic", "ResizeArea"}, {small, size});
  Add(list, {"ResizeBicubicGrad", "ResizeAreaGrad"}, {large, small});
  Add(list, {"ScaleAndTranslate"}, {small, size, scale, scale});
  Add(list, {"ScaleAndTranslateGrad"}, {large, small, scale, scale});
  const Input box = FixedSingle({1, 4}, {0.1, -0.1, 0.8, 0.9});
  Add(list, {"CropAndResize"}, {small, box, Ints({0}), size});
  Add(list, {"CropAndResizeGradImage"}, {large, box, Ints({0}), Ints({1, 2, 3, 1})},
      {{"T", DType::kFloat32}});
  Add(list, {"AdjustContrastv2"}, {X({1, 2, 2, 3}), FixedSingle({}, {0.6})});
}

void AddNumeric(List& list) {
  const Input fraction = {.shape = {3}, .low = 0.2, .high = 0.8};
  const Input order = Fixed({3}, {2, 3, 4});
  Add(list, {"BesselI0", "BesselI1", "BesselI0e", "BesselI1e"}, {X({3})});
  Add(list, {"Igamma", "Igammac", "Zeta", "Polygamma"}, {order, Positive({3})});
  Add(list, {"Betainc"}, {order, order, fraction});
  Add(list, {"Ndtri", "Erfinv"}, {fraction});
  Add(list, {"XlaDynamicUpdateSlice"}, {X({3, 4, 2}), X({2, 1, 2}), Ints({2, 1, 0})});
  Add(list, {"GRUBlockCell"}, {X({2, 1}), X({2, 2}), X({3, 4}), X({3, 2}), X({4}), X({2})}, {},
      {3});
  for (const Dims& shape : {Dims{2, 3, 2}, Dims{2, 3}})
    Add(list, {"Svd"}, {X(shape)}, {}, {0, 1, 2});
  Add(list, {"SelfAdjointEigV2"}, {X({2, 3, 3})}, {}, {0, 1});
}

void AddCollectives(List& list) {
  for (const char* reduction : {"sum", "mean"})
    Add(list, {"CollectiveAllReduce"}, {X({2, 3})}, {{"reduction", reduction}});
  Add(list, {"CollectiveAllGather", "CollectiveBroadcast"}, {X({2, 3})});
}

}  // namespace

std::vector<Sample> Samples() {
  List list;
  for (const auto add :
       {AddElementwise, AddReductions, AddArrays, AddIndexing, AddMatrices, AddConvolutions,
        AddNormalizations, AddSparse, AddImages, AddNumeric, AddCollectives})
    add(list);
  return list;
}

}  // namespace tensorweir::test
