#include "core/formats/tensor_stream/graph_rules.h"

#include "absl/strings/ascii.h"

namespace tensorweir {
namespace {

using Rules = absl::flat_hash_map<std::string, TensorStreamRule>;
// Each pair is tensor_stream's name for an op, and TensorFlow's.
using Names = std::initializer_list<std::pair<const char*, const char*>>;

Expr Int(TensorStreamCall& c, double value) { return c.builder().Scalar(DType::kInt32, value); }
Expr Flat(const Expr& x) { return Op("Reshape", {x, x.builder->Ints({-1})}); }
// tensor_stream takes a number for a shape of one dimension.
Expr AsShape(TensorStreamCall& c, int i) {
  return c.in(i).shape().rank() == 1 ? c.Ints(i) : Flat(c.Ints(i));
}
Expr AllAxes(TensorStreamCall& c) {
  return Op("Range", {Int(c, 0), Op("Rank", {c.in(0)}), Int(c, 1)});
}

void AddElementwise(Rules& rules) {
  for (const char* op : {"Abs", "Square", "Sign", "Neg", "StopGradient", "ZerosLike", "OnesLike"})
    rules[absl::AsciiStrToLower(op)] = [op](TensorStreamCall& c) {
      return c.Result(op, {c.in(0)});
    };
  rules["negate"] = TensorStreamRule(rules["neg"]);
  for (const char* op :
       {"Exp", "Log", "Log1p", "Sin", "Cos", "Tan", "Tanh", "Sigmoid", "Sqrt", "Asin", "Acos",
        "Atan", "Reciprocal", "Rsqrt", "Relu6", "Softmax", "LogSoftmax", "BiasAddGrad"})
    rules[absl::AsciiStrToLower(op)] = [op](TensorStreamCall& c) {
      return c.Result(op, {c.Floats(0)});
    };
  for (const char* op : {"Floor", "Ceil"}) {
    rules[absl::AsciiStrToLower(op)] = [op](TensorStreamCall& c) {
      return c.Result(kFloatTypes.contains(c.in(0).dtype()) ? op : "Identity", {c.in(0)});
    };
  }
  for (const char* op : {"Sub", "Mul", "Pow", "SquaredDifference", "AddN", "FloorDiv", "FloorMod",
                         "Maximum", "Minimum", "Equal", "NotEqual", "Less", "LessEqual", "Greater",
                         "GreaterEqual", "LogicalAnd", "BiasAdd", "RsqrtGrad"})
    rules[absl::AsciiStrToLower(op)] = [op](TensorStreamCall& c) {
      return c.Result(op, c.Alike());
    };
  for (const auto& [name, op] :
       Names{{"add", "AddV2"}, {"mod", "FloorMod"}, {"max", "Maximum"}, {"min", "Minimum"}})
    rules[name] = [op](TensorStreamCall& c) { return c.Result(op, c.Alike()); };
  for (const char* name : {"div", "realdiv"}) {
    rules[name] = [](TensorStreamCall& c) {
      const Exprs inputs = c.Alike();
      return c.Result(kFloatTypes.contains(inputs[0].dtype()) ? "RealDiv" : "FloorDiv", inputs);
    };
  }
  rules["round"] = [](TensorStreamCall& c) {  // Halves go away from zero.
    const Expr x = c.in(0);
    if (!kFloatTypes.contains(x.dtype())) return c.Result(x);
    const Expr size = Op("Abs", {x});
    const Expr whole = Op("Floor", {size});
    const Expr carries = c.As(x.dtype(), Op("GreaterEqual", {size - whole, ScalarLike(x, 0.5)}));
    return c.Result("Mul", {Op("Sign", {x}), whole + carries});
  };
  rules["tanhgrad"] = [](TensorStreamCall& c) {
    return c.Result("TanhGrad", {Op("Tanh", {c.Floats(0)}), Op("OnesLike", {c.Floats(0)})});
  };
  rules["sigmoidgrad"] = [](TensorStreamCall& c) {
    const Expr y = Op("Sigmoid", {c.Floats(0)});
    return c.Result("Mul", {c.As(y.dtype(), c.in(1)), y * (Op("OnesLike", {y}) - y)});
  };
  rules["cast"] = [](TensorStreamCall& c) {
    return c.Result("Cast", {c.in(0)}, {{"DstT", c.type("data_type", c.node().dtype)}});
  };
  for (const char* name : {"where", "select"}) {
    rules[name] = [](TensorStreamCall& c) {
      Exprs inputs = c.Alike(1);
      const bool broadcasts =
          std::ranges::any_of(inputs, [](const Expr& x) { return x.shape().rank() == 0; });
      inputs.insert(inputs.begin(), c.As(DType::kBool, c.in(0)));
      return c.Result(broadcasts ? "SelectV2" : "Select", inputs);
    };
  }
  rules["casegrad"] = [](TensorStreamCall& c) {
    const Expr branches = Op("Size", {c.in(1)}) + Int(c, 1);
    const Expr is_taken =
        Op("Equal", {FirstTrue(c, c.in(1)), Op("FloorMod", {c.Ints(0), branches})});
    return c.Result("SelectV2",
                    {is_taken, c.in(3), c.As(c.in(3).dtype(), Op("ZerosLike", {c.in(2)}))});
  };
}

void AddReductions(Rules& rules) {
  for (const char* op : {"Sum", "Prod", "Mean"}) {
    rules[absl::AsciiStrToLower(op)] = [op = std::string(op)](TensorStreamCall& c) {
      const Expr axes = c.size() > 1 ? c.Ints(1) : AllAxes(c);
      const NamedAttrs attrs = {{"keep_dims", c.attr("keepdims").is_true()}};
      if (op != "Mean" || kFloatTypes.contains(c.in(0).dtype()))
        return c.Result(op, {c.in(0), axes}, attrs);
      const Expr mean = Op(op, {c.As(DType::kFloat64, c.in(0)), axes}, attrs);
      return c.Result("Cast", {Op("Floor", {mean})}, {{"DstT", c.in(0).dtype()}});
    };
  }
  for (const char* op : {"ArgMax", "ArgMin"}) {
    rules[absl::AsciiStrToLower(op)] = [op](TensorStreamCall& c) {
      return c.Result(op, {c.in(0), c.size() > 1 ? c.Ints(1) : Int(c, 0)},
                      {{"output_type", c.type("output_type", DType::kInt32)}});
    };
  }
  rules["cumprod"] = [](TensorStreamCall& c) {
    return c.Result(
        "Cumprod", {c.in(0), Int(c, c.number("axis", 0))},
        {{"exclusive", c.attr("exclusive").is_true()}, {"reverse", c.attr("reverse").is_true()}});
  };
  rules["topk"] = [](TensorStreamCall& c) { return c.Result("TopKV2", {c.in(0), c.Ints(1)}); };
}

// tensor_stream takes logits of any rank, and TensorFlow's op only a matrix.
Expr CrossEntropy(TensorStreamCall& c) {
  Exprs inputs = c.Alike();
  if (inputs[0].shape().rank() == 2) return c.Result("SoftmaxCrossEntropyWithLogits", inputs);
  const Expr shape = ShapeOf(inputs[0]);
  const Expr parts =
      Op("SplitV", {shape, c.builder().Ints({-1, 1}), Int(c, 0)}, {{"num_split", int64_t{2}}});
  const Expr matrix =
      Op("ConcatV2", {Flat(Op("Prod", {parts, Int(c, 0)})), parts.output(1), Int(c, 0)});
  for (Expr& input : inputs) input = Op("Reshape", {input, matrix});
  const Expr losses = Op("SoftmaxCrossEntropyWithLogits", inputs);
  return c.Result("IdentityN",
                  {Op("Reshape", {losses, parts}), Op("Reshape", {losses.output(1), shape})});
}

void AddNetworks(Rules& rules) {
  rules["matmul"] = [](TensorStreamCall& c) {
    const Exprs inputs = c.Alike();
    const bool flips_a = c.attr("transpose_a").is_true();
    const bool flips_b = c.attr("transpose_b").is_true();
    if (std::ranges::all_of(inputs, [](const Expr& x) { return x.shape().rank() == 2; }))
      return c.Result("MatMul", inputs, {{"transpose_a", flips_a}, {"transpose_b", flips_b}});
    return c.Result("BatchMatMulV2", inputs, {{"adj_x", flips_a}, {"adj_y", flips_b}});
  };
  for (const auto& [op, shape_input] :
       {std::pair("Conv2D", -1), {"Conv2DBackpropInput", 0}, {"Conv2DBackpropFilter", 1}}) {
    rules[absl::AsciiStrToLower(op)] = [op, shape_input](TensorStreamCall& c) {
      const DType dtype = c.Floats(c.size() - 1).dtype();
      Exprs inputs;
      for (int i = 0; i < c.size(); ++i)
        inputs.push_back(c.As(i == shape_input ? DType::kInt32 : dtype, c.in(i)));
      if (!c.attr("padding")) c.Fail("the file does not give its padding");
      return c.Result(op, inputs,
                      {{"strides", c.integers("strides")},
                       {"padding", absl::AsciiStrToUpper(c.attr("padding").symbol())}});
    };
  }
  rules["softmaxgrad"] = [](TensorStreamCall& c) {
    const Expr y = Op("Softmax", {c.Floats(0)});
    const Expr dy = c.As(y.dtype(), c.in(1));
    return c.Result("Mul", {dy - Op("Sum", {dy * y, Int(c, -1)}, {{"keep_dims", true}}), y});
  };
  for (const char* name : {"softmaxcrossentropywithlogits", "softmaxcrossentropywithlogitsv2"})
    rules[name] = CrossEntropy;
  rules["sparsesoftmaxcrossentropywithlogits"] = [](TensorStreamCall& c) {
    return c.Result("SparseSoftmaxCrossEntropyWithLogits", {c.Floats(0), c.Ints(1)});
  };
}

// In tensor_stream, an end of -1 stands for the size, and a slice that runs backwards includes its
// end.
Exprs SliceBounds(TensorStreamCall& c, const Expr& shape) {
  const Expr given = AsShape(c, 2);
  const Expr sizes = Op("Slice", {shape, c.builder().Ints({0}), ShapeOf(given)});
  const bool has_strides = c.size() > (c.node().op == "stridedslice" ? 3 : 4);
  const Expr strides = has_strides ? AsShape(c, 3) : Op("OnesLike", {given});
  const auto if_negative = [&](const Expr& x, const Expr& yes, const Expr& no) {
    return Op("SelectV2", {Op("Less", {x, Int(c, 0)}), yes, no});
  };
  const Expr one = Int(c, 1);
  const Expr end = if_negative(given, Op("Maximum", {given + sizes + one, Int(c, 0)}), given);
  // TensorFlow would take -1 for the last element, and takes -size - 1 for the place before the
  // first.
  const Expr before_end = if_negative(end - one, -sizes - one, end - one);
  return {AsShape(c, 1), if_negative(strides, before_end, end), strides};
}

void AddShapes(Rules& rules) {
  for (const char* op : {"Shape", "Size", "Rank"}) {
    rules[absl::AsciiStrToLower(op)] = [op](TensorStreamCall& c) {
      // The gradient of a strided_slice asks for a shape in the type of the data.
      const DType dtype = c.type("out_type", DType::kInt32);
      return kIndexTypes.contains(dtype) ? c.Result(op, {c.in(0)}, {{"out_type", dtype}})
                                         : c.Result(c.As(dtype, Op(op, {c.in(0)})));
    };
  }
  rules["shapen"] = [](TensorStreamCall& c) {
    Exprs shapes;
    for (int i = 0; i < c.size(); ++i)
      shapes.push_back(c.As(c.type("out_type", DType::kInt32), ShapeOf(c.in(i))));
    return c.Result("IdentityN", shapes);
  };
  for (const char* op : {"Reshape", "Tile"})
    rules[absl::AsciiStrToLower(op)] = [op](TensorStreamCall& c) {
      return c.Result(op, {c.in(0), AsShape(c, 1)});
    };
  rules["expanddims"] = [](TensorStreamCall& c) {
    return c.Result("ExpandDims", {c.in(0), c.Ints(1)});
  };
  rules["squeeze"] = [](TensorStreamCall& c) {
    return c.Result("Squeeze", {c.in(0)}, {{"squeeze_dims", c.integers("axis")}});
  };
  rules["transpose"] = [](TensorStreamCall& c) {
    const Expr order =
        c.size() > 1 ? c.Ints(1) : Op("ReverseV2", {AllAxes(c), c.builder().Ints({0})});
    return c.Result("Transpose", {c.in(0), order});
  };
  rules["broadcastgradientargs"] = [](TensorStreamCall& c) {
    return c.Result("BroadcastGradientArgs", {AsShape(c, 0), AsShape(c, 1)});
  };
  rules["broadcasttransform"] = [](TensorStreamCall& c) {
    const Expr shape = Op("BroadcastArgs", {ShapeOf(c.in(0)), ShapeOf(c.in(1))});
    return c.Result("IdentityN",
                    {Op("BroadcastTo", {c.in(0), shape}), Op("BroadcastTo", {c.in(1), shape})});
  };
  rules["invertpermutation"] = [](TensorStreamCall& c) {
    return c.Result("InvertPermutation", {c.in(0)});
  };
  rules["setdiff1d"] = [](TensorStreamCall& c) {
    return c.Result("ListDiff", c.Alike(), {{"out_idx", c.type("index_dtype", DType::kInt32)}});
  };
}

void AddPieces(Rules& rules) {
  for (const char* name : {"concat", "concatv2"}) {
    rules[name] = [](TensorStreamCall& c) {
      Exprs inputs = c.Alike(1);
      if (inputs.size() == 1) return c.Result(inputs[0]);
      inputs.push_back(c.Ints(0));
      return c.Result("ConcatV2", inputs);
    };
  }
  rules["split"] = [](TensorStreamCall& c) {
    if (const std::optional<int64_t> count = c.Known(1))
      return c.Result("Split", {c.Ints(2), c.in(0)}, {{"num_split", *count}});
    if (const int64_t count = c.in(1).shape().size(); count != kUnknown)
      return c.Result("SplitV", {c.in(0), c.Ints(1), c.Ints(2)}, {{"num_split", count}});
    // The gradient of a concat computes its sizes. One more piece takes what nothing picks.
    GraphBuilder& b = c.builder();
    const Expr picked = Op("Slice", {c.Ints(1), b.Ints({0}), b.Ints({c.results_picked})});
    return c.Result("SplitV",
                    {c.in(0), Op("ConcatV2", {picked, b.Ints({-1}), Int(c, 0)}), c.Ints(2)},
                    {{"num_split", c.results_picked + 1}});
  };
  rules["stack"] = [](TensorStreamCall& c) {
    return c.Result("Pack", c.Alike(), {{"axis", c.integer("axis", 0)}});
  };
  rules["unstack"] = [](TensorStreamCall& c) {
    const int64_t axis = c.integer("axis", 0);
    const PartialShape shape = c.in(0).shape();
    const int64_t size = axis >= -shape.rank() && axis < shape.rank() ? shape.dim(axis) : kUnknown;
    const int64_t count = c.integer("num", size == kUnknown ? c.results_picked : size);
    return c.Result("Unpack", {c.in(0)}, {{"axis", axis}, {"num", count}});
  };
  rules["slice"] = [](TensorStreamCall& c) {
    return c.Result("Slice", {c.in(0), AsShape(c, 1), c.builder().Ints(c.integers("size"))});
  };
  rules["stridedslice"] = [](TensorStreamCall& c) {
    const Exprs bounds = SliceBounds(c, ShapeOf(c.in(0)));
    return c.Result("StridedSlice", {c.in(0), bounds[0], bounds[1], bounds[2]});
  };
  rules["stridedslicegrad"] = [](TensorStreamCall& c) {
    const Exprs bounds = SliceBounds(c, c.Ints(0));
    return c.Result("StridedSliceGrad",
                    {c.Ints(0), bounds[0], bounds[1], bounds[2], c.in(c.size() - 1)});
  };
  rules["truncate"] = [](TensorStreamCall& c) {
    if (c.in(1).shape().size() == 0 || c.in(0).shape().rank() == 0) return c.Result(c.in(0));
    return c.Result("Slice", {c.in(0), Op("ZerosLike", {c.Ints(1)}), c.Ints(1)});
  };
  for (const char* name : {"gather", "index"}) {
    rules[name] = [](TensorStreamCall& c) {
      return c.Result("GatherV2", {c.in(0), c.Ints(1), Int(c, c.number("axis", 0))});
    };
  }
  rules["gathergrad"] = [](TensorStreamCall& c) {
    const Expr rows = Op("GatherV2", {AsShape(c, 2), Int(c, 0), Int(c, 0)});
    return c.Result("UnsortedSegmentSum", {c.in(0), c.Ints(1), rows});
  };
  rules["pad"] = [](TensorStreamCall& c) {
    const std::string mode = absl::AsciiStrToUpper(c.attr("mode").symbol());
    return c.Result(mode.empty() || mode == "CONSTANT" ? "Pad" : "MirrorPad", {c.in(0), c.Ints(1)},
                    {{"mode", mode}});
  };
  rules["dynamicpartition"] = [](TensorStreamCall& c) {
    return c.Result("DynamicPartition", {c.in(0), c.Ints(1)},
                    {{"num_partitions", c.integer("num_partitions", 0)}});
  };
  for (const char* name : {"dynamicstitch", "flowdynamicstitch"}) {
    rules[name] = [](TensorStreamCall& c) {
      Exprs inputs;
      for (int i = 0; i < c.size() / 2; ++i) inputs.push_back(c.Ints(i));
      std::ranges::copy(c.Alike(c.size() / 2), std::back_inserter(inputs));
      return c.Result("DynamicStitch", inputs);
    };
  }
}

// The pbtext has no name for some types, which then show in the first element.
DType GuessType(const Tree& value) {
  const Tree* first = &value;
  while (!first->items.empty()) first = first->items[0].get();
  if (first->is_true() || first->text == "false") return DType::kBool;
  return first->number() && !first->integer() ? DType::kFloat32 : DType::kInt64;
}

Expr Constant(TensorStreamCall& c) {
  if (c.size() > 0) return c.Result(c.in(0));  // Version 0.9.8 makes a constant of a constant.
  const Tree& value = c.attr("value");
  const DType dtype = c.node().dtype == DType::kInvalid ? GuessType(value) : c.node().dtype;
  const PartialShape shape = TensorStreamShape(c.attr("shape"));
  const bool is_packed =
      value.is_quoted && shape.is_known() &&
      (dtype != DType::kString || (shape.rank() > 0 && value.text.starts_with("---")));
  absl::StatusOr<Tensor> tensor =
      is_packed ? Unpack(value.text, {dtype, shape.dims()}) : TensorOfLists(value, dtype);
  c.builder().Fail(tensor.status());
  if (!tensor.ok()) return {};
  // Fewer elements than the shape has are followed by the last one.
  const bool fills = shape.is_known() && CheckShape(dtype, shape.dims()).ok() &&
                     shape.size() >= tensor->size() && tensor->size() > 0;
  return c.Result(
      "Const", {},
      {{"value", fills ? Literal{shape.dims(), tensor->Reshaped(shape.size() == tensor->size()
                                                                    ? shape.dims()
                                                                    : Dims{tensor->size()})}
                       : Literal::Of(*tensor)}});
}

// The shape is the first input, if the op has more than its `others`.
Expr WantedShape(TensorStreamCall& c, int others = 0) {
  if (c.size() > others) return AsShape(c, 0);
  if (!c.variable_shape) c.Fail("the file does not give its shape; load it with its checkpoint");
  return c.builder().Wrap(c.variable_shape.edge);
}

Expr Draw(TensorStreamCall& c, const char* op) {
  const DType dtype = kFloatTypes.contains(c.node().dtype) ? c.node().dtype : DType::kFloat32;
  return Op(op, {WantedShape(c)}, {{"dtype", dtype}, {"seed", c.integer("seed", 0)}});
}

Expr Scaled(TensorStreamCall& c, const char* op, double offset, double scale) {
  const Expr x = Draw(c, op);
  return x ? c.Result("AddV2", {scale * x, ScalarLike(x, offset)}) : x;
}

void AddSources(Rules& rules) {
  rules["const"] = Constant;
  rules["placeholder"] = [](TensorStreamCall& c) {
    const DType dtype = c.node().dtype == DType::kInvalid ? DType::kInt64 : c.node().dtype;
    return c.Result("Placeholder", {},
                    {{"dtype", dtype}, {"shape", TensorStreamShape(c.attr("shape"))}});
  };
  rules["fill"] = [](TensorStreamCall& c) {
    return c.Result("Fill", {WantedShape(c, 1), c.in(c.size() - 1)});
  };
  for (const auto& [name, value] : {std::pair("zeros", 0), {"ones", 1}}) {
    rules[name] = [value](TensorStreamCall& c) {
      const DType dtype = c.type("dtype", c.node().dtype);
      return c.Result("Fill", {WantedShape(c),
                               c.builder().Scalar(
                                   kPlainTypes.contains(dtype) ? dtype : DType::kFloat32, value)});
    };
  }
  rules["eye"] = [](TensorStreamCall& c) {
    const DType dtype = kPlainTypes.contains(c.node().dtype) ? c.node().dtype : DType::kFloat32;
    return c.Result("Eye", {c.Ints(0), c.Ints(c.size() - 1)}, {{"dtype", dtype}});
  };
  rules["range"] = [](TensorStreamCall& c) {
    Exprs inputs = c.Alike();
    if (c.size() == 3 && c.Known(1) == 0)
      std::swap(inputs[0], inputs[1]);  // Only a limit was given.
    return c.Result("Range", inputs);
  };
  rules["randomuniform"] = [](TensorStreamCall& c) {
    const double low = c.number("minval", 0);
    const double high = c.number("maxval", 1);
    const DType dtype = c.type("dtype", c.node().dtype);
    if (!kIndexTypes.contains(dtype)) return Scaled(c, "RandomUniform", low, high - low);
    return c.Result(
        "RandomUniformInt",
        {WantedShape(c), c.builder().Scalar(dtype, low), c.builder().Scalar(dtype, high)},
        {{"seed", c.integer("seed", 0)}});
  };
  for (const char* op : {"RandomStandardNormal", "TruncatedNormal"}) {
    rules[absl::AsciiStrToLower(op)] = [op](TensorStreamCall& c) {
      return Scaled(c, op, c.number("mean", 0), c.number("stddev", 1));
    };
  }
  rules["glorotuniform"] = [](TensorStreamCall& c) {
    const Expr x = Draw(c, "RandomUniform");
    if (!x) return x;
    // Fan-in and fan-out are the first and the last size, where a scalar or a vector has ones put
    // before it.
    const Expr shape = WantedShape(c);
    const Expr rank = Op("Size", {shape});
    const Expr padded = Op("ConcatV2", {c.builder().Ints({1, 1}), shape, Int(c, 0)});
    const Expr ends = Op("Pack", {Op("Minimum", {rank, Int(c, 2)}), rank + Int(c, 1)});
    const Expr fans = Op("Sum", {Op("GatherV2", {padded, ends, Int(c, 0)}), Int(c, 0)});
    return c.Result("Mul", {-1 + 2 * x, Op("Sqrt", {6 / c.As(x.dtype(), fans)})});
  };
}

Expr Resized(TensorStreamCall& c, const Expr& image) {
  if (!c.attr("new_shape")) return image;
  const bool is_smooth = c.attr("resample_method").symbol() == "bilinear";
  const Expr batch =
      Op(is_smooth ? "ResizeBilinear" : "ResizeNearestNeighbor",
         {Op("ExpandDims", {image, Int(c, 0)}), c.builder().Ints(c.integers("new_shape"))});
  return c.As(image.dtype(), Op("Squeeze", {batch}, {{"squeeze_dims", Dims{0}}}));
}

void AddEffects(Rules& rules) {
  for (const char* name : {"flowgroup", "noop"})
    rules[name] = [](TensorStreamCall& c) { return c.Result("NoOp", {}, {}, c.input_nodes()); };
  rules["identity"] = [](TensorStreamCall& c) {
    if (c.size() == 0) return c.in(0);
    std::vector<const Node*> controls = c.input_nodes();
    if (controls[0]->outputs.empty()) return c.Result("NoOp", {}, {}, controls);
    Exprs values;
    for (int port = 0; port < std::ssize(controls[0]->outputs); ++port)
      values.push_back(c.in(0).output(port));
    controls.erase(controls.begin());
    return c.Result(values.size() == 1 ? "Identity" : "IdentityN", values, {}, controls);
  };
  rules["print"] = [](TensorStreamCall& c) {
    Exprs inputs = {c.in(0)};
    for (int i = 1; i < c.size(); ++i) inputs.push_back(c.in(i));
    return c.Result("Print", inputs,
                    {{"message", c.attr("message").text}, {"summarize", int64_t{-1}}});
  };
  rules["checknumerics"] = [](TensorStreamCall& c) {
    return c.Result("CheckNumerics", {c.Floats(0)}, {{"message", c.attr("message").text}});
  };
  rules["assertequal"] = [](TensorStreamCall& c) {
    const Expr message =
        c.builder().Constant(Tensor::Of<std::string>({}, {c.attr("message").text}));
    return c.Result("Assert", {Op("All", {Flat(Op("Equal", c.Alike())), Int(c, 0)}), message,
                               c.in(0), c.in(1)});
  };
  for (const auto& [name, op, usual] :
       {std::tuple("decodepng", "DecodePng", 4), {"decodejpg", "DecodeJpeg", 3}}) {
    rules[name] = [op, usual](TensorStreamCall& c) {
      const int64_t channels = c.integer("channels", 0);
      const Expr image =
          Op(op, {c.in(0)}, {{"channels", channels == 0 ? int64_t{usual} : channels}});
      return c.Result("Cast", {Resized(c, image)}, {{"DstT", c.type("data_type", DType::kUint8)}});
    };
  }
  rules["encodepng"] = [](TensorStreamCall& c) {
    return c.Result("EncodePng", {Resized(c, c.As(DType::kUint8, c.in(0)))});
  };
}

}  // namespace

const TensorStreamRule* FindTensorStreamRule(std::string_view op) {
  static const Rules kRules = [] {
    Rules rules;
    for (const auto add :
         {AddElementwise, AddReductions, AddNetworks, AddShapes, AddPieces, AddSources, AddEffects})
      add(rules);
    return rules;
  }();
  const auto found = kRules.find(op);
  return found == kRules.end() ? nullptr : &found->second;
}

bool HasSeveralResults(std::string_view op) {
  static const absl::flat_hash_set<std::string_view> kOps = {"topk",
                                                             "split",
                                                             "unstack",
                                                             "shapen",
                                                             "setdiff1d",
                                                             "dynamicpartition",
                                                             "broadcastgradientargs",
                                                             "broadcasttransform",
                                                             "softmaxcrossentropywithlogits",
                                                             "softmaxcrossentropywithlogitsv2",
                                                             "sparsesoftmaxcrossentropywithlogits"};
  return kOps.contains(op);
}

Expr FirstTrue(TensorStreamCall& c, const Expr& predicates) {
  const Expr flags =
      Op("ConcatV2", {c.As(DType::kInt32, Flat(predicates)), c.builder().Ints({1}), Int(c, 0)});
  return Op("ArgMax", {flags, Int(c, 0)}, {{"output_type", DType::kInt32}});
}

}  // namespace tensorweir
