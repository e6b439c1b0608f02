// Ops that differ from another only in their name, or in how they take an argument.

#include "core/ops/support/op.h"

namespace tensorweir {
namespace {

using Exprs = std::vector<Expr>;
// Changes the inputs and the attributes to those that the present op takes.
using Adapter = std::function<void(GraphBuilder&, const Node&, Exprs& inputs, NamedAttrs& attrs)>;

// A node of this op becomes one of `present`, under the same name.
OpDef& Spelling(OpRegistry& ops, const std::string& signature, const std::string& present,
                const Adapter& adapt = nullptr) {
  return ops.Add(signature)
      .Summary("Another spelling of " + present + ".")
      .Expands([=](GraphBuilder& b, const Node& node, Exprs inputs) -> Exprs {
        NamedAttrs attrs = node.named_attrs();
        if (adapt) adapt(b, node, inputs, attrs);
        return {b.NamedOp(node.name, present, inputs, std::move(attrs))};
      });
}

// An integer attribute becomes the last input.
Adapter AttrAsInput(const char* name, std::optional<DType> dtype = DType::kInt32) {
  return [=](GraphBuilder& b, const Node& node, Exprs& inputs, NamedAttrs&) {
    inputs.push_back(b.Scalar(dtype.value_or(inputs.back().dtype()),
                              static_cast<double>(node.attr<int64_t>(name))));
  };
}

// An input that gave only its shape becomes that shape.
Adapter ShapeAsInput(int input) {
  return [=](GraphBuilder&, const Node&, Exprs& inputs, NamedAttrs&) {
    inputs[input] = ShapeOf(inputs[input]);
  };
}

// Before TensorFlow 1.2, a table's handle was a reference to a string.
void DeclareTables(OpRegistry& ops) {
  const auto table = [&](const std::string& name) -> OpDef& {
    return Spelling(ops, name + "() -> (table_handle: resource)", name + "V2")
        .Optional("container", "")
        .Optional("shared_name", "")
        .Optional("use_node_name_sharing", false)
        .Type("key_dtype", kTensorTypes)
        .Type("value_dtype", kTensorTypes);
  };
  table("HashTable");
  table("MutableHashTable");
  table("MutableHashTableOfTensors").Optional("value_shape", PartialShape(Dims{}));
  const auto use = [&](const std::string& name, const std::string& rest,
                       std::initializer_list<const char*> types) -> OpDef& {
    OpDef& op = Spelling(ops, name + "(table_handle: resource" + rest, name + "V2");
    for (const char* type : types) op.Type(type, kTensorTypes);
    return op;
  };
  use("InitializeTable", ", keys: Tkey, values: Tval)", {"Tkey", "Tval"});
  use("InitializeTableFromTextFile", ", filename: string)", {})
      .Required<int64_t>("key_index")
      .Required<int64_t>("value_index")
      .Optional("vocab_size", int64_t{-1})
      .Optional("delimiter", "\t")
      .Optional("offset", int64_t{0});
  for (const char* name : {"LookupTableImport", "LookupTableInsert"})
    use(name, ", keys: Tin, values: Tout)", {"Tin", "Tout"});
  use("LookupTableFind", ", keys: Tin, default_value: Tout) -> (values: Tout)", {"Tin", "Tout"});
  use("LookupTableSize", ") -> (size: int64)", {});
  use("LookupTableExport", ") -> (keys: Tkeys, values: Tvalues)", {"Tkeys", "Tvalues"});
}

void DeclareDiagonals(OpRegistry& ops) {
  // The first versions knew only the main diagonal, and the second aligned all to the left.
  const auto main_diagonal = [](const Dims& integers, bool pads) {
    return [=](GraphBuilder& b, const Node&, Exprs& inputs, NamedAttrs&) {
      for (const int64_t value : integers)
        inputs.push_back(b.Scalar(DType::kInt32, static_cast<double>(value)));
      if (pads) inputs.push_back(ScalarLike(inputs[0], 0));
    };
  };
  const auto to_the_left = [](GraphBuilder&, const Node&, Exprs&, NamedAttrs& attrs) {
    attrs.emplace_back("align", "LEFT_LEFT");
  };
  const auto both = [&](const std::string& name, const std::string& inputs, const std::string& more,
                        const std::string& output, const Adapter& adapt) {
    const std::string result = ") -> (" + output + ": T)";
    Spelling(ops, name + "(" + inputs + result, name + "V3", adapt).Type("T", kFixedSizeTypes);
    Spelling(ops, name + "V2(" + inputs + ", k: int32" + more + result, name + "V3", to_the_left)
        .Type("T", kTensorTypes);
  };
  both("MatrixDiag", "diagonal: T", ", num_rows: int32, num_cols: int32, padding_value: T",
       "output", main_diagonal({0, -1, -1}, true));
  both("MatrixDiagPart", "input: T", ", padding_value: T", "diagonal", main_diagonal({0}, true));
  both("MatrixSetDiag", "input: T, diagonal: T", "", "output", main_diagonal({0}, false));
}

void DeclareArrays(OpRegistry& ops) {
  Spelling(ops, "DeepCopy(x: T) -> (y: T)", "Identity").Type("T", kTensorTypes);
  Spelling(ops, "ParallelConcat(values: N * T) -> (output: T)", "ConcatV2",
           [](GraphBuilder& b, const Node&, Exprs& inputs, NamedAttrs&) {
             inputs.push_back(b.Scalar(DType::kInt32, 0));
           })
      .Type("T", kTensorTypes);
  Spelling(ops, "Reverse(tensor: T, dims: bool) -> (output: T)", "ReverseV2",
           [](GraphBuilder&, const Node&, Exprs& inputs, NamedAttrs&) {
             inputs[1] = Flatten(Op("Where", {inputs[1]}));
           })
      .Type("T", kTensorTypes);
  const auto square_blocks = [](GraphBuilder& b, const Node& node, Exprs& inputs, NamedAttrs&) {
    inputs.insert(
        inputs.begin() + 1,
        b.Constant(Tensor::Vector(DType::kInt64, Dims(2, node.attr<int64_t>("block_size")))));
  };
  for (const auto& [name, margins, type] :
       {std::tuple("SpaceToBatch", "paddings", "Tpaddings"), {"BatchToSpace", "crops", "Tidx"}}) {
    Spelling(ops, absl::StrCat(name, "(input: T, ", margins, ": ", type, ") -> (output: T)"),
             absl::StrCat(name, "ND"), square_blocks)
        .Type("T", kPlainTypes)
        .Type(type, kIndexTypes, DType::kInt32)
        .Required<int64_t>("block_size")
        .AtLeast(2);
  }
  for (const std::string kind : {"Update", "Add", "Sub"}) {
    Spelling(ops, "Inplace" + kind + "(x: T, i: int32, v: T) -> (y: T)", "TensorScatter" + kind,
             [](GraphBuilder& b, const Node&, Exprs& inputs, NamedAttrs&) {
               inputs[1] = Op("ExpandDims", {inputs[1], b.Scalar(DType::kInt32, 1)});
             })
        .Type("T", kind == "Update" ? kTensorTypes : kNumberTypes);
  }
}

void DeclareMath(OpRegistry& ops) {
  Spelling(ops, "AccumulateNV2(inputs: N * T) -> (sum: T)", "AddN").Type("T", kArithmeticTypes);
  Spelling(ops, "Inv(x: T) -> (y: T)", "Reciprocal").Type("T", kRealOrComplexTypes);
  Spelling(ops, "InvGrad(y: T, dy: T) -> (z: T)", "ReciprocalGrad").Type("T", kRealOrComplexTypes);
  Spelling(ops, "BiasAddV1(value: T, bias: T) -> (output: T)", "BiasAdd").Type("T", kNumberTypes);
  Spelling(ops, "CheckNumericsV2(tensor: T) -> (output: T)", "CheckNumerics")
      .Type("T", kFloatTypes)
      .Required<std::string>("message");
  Spelling(ops, "Bincount(arr: int32, size: int32, weights: T) -> (bins: T)", "DenseBincount",
           [](GraphBuilder&, const Node&, Exprs& inputs, NamedAttrs&) {
             for (int i : {0, 2}) inputs[i] = Flatten(inputs[i]);
           })
      .Type("T", kNumberTypes);
  Spelling(ops, "TopK(input: T) -> (values: T, indices: int32)", "TopKV2", AttrAsInput("k"))
      .Type("T", kNumberTypes)
      .Required<int64_t>("k")
      .Optional("sorted", true);
  Spelling(ops, "InTopK(predictions: float32, targets: T) -> (precision: bool)", "InTopKV2",
           AttrAsInput("k", std::nullopt))
      .Type("T", kIndexTypes, DType::kInt32)
      .Required<int64_t>("k");
  Spelling(ops, "SparseMatMul(a: Ta, b: Tb) -> (product: float32)", "MatMul",
           [](GraphBuilder&, const Node&, Exprs& inputs, NamedAttrs&) {
             for (Expr& input : inputs) input = Cast(input, DType::kFloat32);
           })
      .Type("Ta", kFloatTypes, DType::kFloat32)
      .Type("Tb", kFloatTypes, DType::kFloat32)
      .Optional("transpose_a", false)
      .Optional("transpose_b", false);
  for (const std::string kind : {"Sum", "Prod", "Max", "Min"}) {
    Spelling(ops,
             "Segment" + kind +
                 "V2(data: T, segment_ids: Tindices, num_segments: Tnumsegments) -> (output: T)",
             "UnsortedSegment" + kind)
        .Type("T", kNumberTypes)
        .Type("Tindices", kIndexTypes)
        .Type("Tnumsegments", kIndexTypes, DType::kInt32);
  }
  for (const std::string name : {"FFT", "FFT2D", "FFT3D", "IFFT", "IFFT2D", "IFFT3D"})
    Spelling(ops, "Batch" + name + "(input: complex64) -> (output: complex64)", name);
  for (const auto& [kind, input] : {std::pair("Input", 0), {"Filter", 1}}) {
    const std::string name = absl::StrCat("Conv3DBackprop", kind);
    Spelling(ops, name + "(input: T, filter: T, out_backprop: T) -> (output: T)", name + "V2",
             ShapeAsInput(input))
        .Type("T", kFloatTypes)
        .Required<Dims>("strides")
        .Required<std::string>("padding")
        .Optional("dilations", Dims(5, 1));
  }
}

void Declare(OpRegistry& ops) {
  DeclareTables(ops);
  DeclareDiagonals(ops);
  DeclareArrays(ops);
  DeclareMath(ops);
  // This op could not tell a scalar from an unknown shape.
  Spelling(ops, "Variable() -> (ref: ref dtype)", "VariableV2",
           [](GraphBuilder&, const Node& node, Exprs&, NamedAttrs& attrs) {
             if (node.attr<PartialShape>("shape").rank() == 0)
               attrs.emplace_back("shape", PartialShape());
           })
      .Required<PartialShape>("shape")
      .Type("dtype", kTensorTypes)
      .Optional("container", "")
      .Optional("shared_name", "");
  Spelling(ops, "PlaceholderV2() -> (output: dtype)", "Placeholder")
      .Type("dtype", kTensorTypes)
      .Required<PartialShape>("shape");
}

const OpFamily kFamily(Declare);

}  // namespace
}  // namespace tensorweir
